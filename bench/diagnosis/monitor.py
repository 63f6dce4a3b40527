"""The monitor: the one piece of code that judges a simulation, a log and live topics."""

from collections.abc import Sequence
from copy import deepcopy
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from bench.core.display import counted
from bench.core.exhibits import Section
from bench.core.findings import Event, Finding, Problem
from bench.core.samples import SIGNALS, Samples
from bench.diagnosis.causes.signatures import load_kernels
from bench.diagnosis.detector import DETECTORS
from bench.diagnosis.isolation.tracker import AlarmTracker
from bench.diagnosis.reporting.exhibits import finding_sections, trace_sections
from bench.diagnosis.reporting.trace import Trace
from bench.diagnosis.residuals.agreement import disagreements
from bench.diagnosis.residuals.history import History
from bench.stream.expected import spans_of
from bench.stream.intake import Intake
from bench.stream.judged import JudgedTime

if TYPE_CHECKING:
    from bench.diagnosis.model import MonitorModel

FEWEST_ROWS = 20
SETUP_SECONDS = 10.0
SETUP_PARITY = 0.01
"""The set-up is checked over each `SETUP_SECONDS` in which a parity moved by this many rad or m."""
LONGEST_CHUNK = 4096
"""Longer blocks are worked through in chunks of this many rows, which stay in the processor's cache."""


class ResidualMonitor:
    """Judges one stream by its residuals. See `bench.diagnosis.protocol.Monitor` for the methods.

    `copy.deepcopy` gives an independent monitor in the same state, which shares the model.
    """

    def __init__(self, model: "MonitorModel", trace: bool = False) -> None:
        self.model = model
        self._traced = trace
        # Both would otherwise load in mid-stream, and stall a live node.
        load_kernels()
        if model.loads.robot:
            _ = model.loads.dynamics
        self.reset()

    def reset(self) -> None:
        model = self.model
        spans = spans_of(model.joints, model.robot, model.profile)
        self._intake = Intake(model.joints, replace(model.sensors.watched, spans=spans))
        self._setup: list[Problem] = []
        self._history = History(model.sensors, model.loads)
        self._detectors = [
            DETECTORS.get(name)(model.sensors, limits) for name, limits in model.limits.items()
        ]
        self._tracker = AlarmTracker(self._history, self._detectors)
        self._trace = Trace(model.sensors, self._detectors) if self._traced else None
        self._unheard = {signal for signal in SIGNALS if model.sensors.has(signal).any()}
        self._expected = len(self._unheard)
        self._finished = False

    def __deepcopy__(self, memo: dict[int, Any]) -> "ResidualMonitor":
        memo.update({id(shared): shared for shared in (self.model, self.model.sensors, self.model.loads)})
        twin = object.__new__(ResidualMonitor)
        vars(twin).update(deepcopy(vars(self), memo))
        return twin

    @property
    def findings(self) -> list[Finding]:
        return list(self._tracker.findings)

    @property
    def rows(self) -> int:
        return self._history.now + 1

    @property
    def judged(self) -> JudgedTime:
        return self._intake.judged

    @property
    def problems(self) -> list[Problem]:
        problems = self._intake.guard.problems + self._setup + self._tracker.problems
        if self._unheard and self.rows > (0 if self._finished else self.model.sensors.rows(2.0)):
            names = " or ".join(signal for signal in SIGNALS if signal in self._unheard)
            message = f"the model was calibrated with {names}, but the log has none, or only zeros"
            blind = len(self._unheard) == self._expected or "position" in self._unheard
            problems.append(Problem("not_provided", message, fatal=blind))
        return problems + self._problems_of_pace()

    def feed(self, block: Samples) -> list[Finding]:
        history, chunk = self._history, min(self.model.sensors.rows(SETUP_SECONDS), LONGEST_CHUNK)
        for samples, starts, restarts in self._intake.pieces(block):
            if restarts:
                self._tracker.close()
                history.restart()
            if samples.wrench is not None and len(samples.wrench):
                history.hear_wrench(samples.stamps("wrench"), samples.wrench)
            for first in range(0, len(samples), chunk):
                rows = slice(first, first + chunk)
                history.append(
                    samples if len(samples) <= chunk else samples.take(rows, slice(0)), starts[rows]
                )
                self._tracker.advance()
                self._note_signals()
                every = self.model.sensors.rows(SETUP_SECONDS)
                if (due := history.now // every * every) > history.now - min(chunk, len(samples) - first):
                    self._check_setup(due)
                if self._trace:
                    self._trace.add(history, self._detectors)
        return self._tracker.news()

    def finish(self) -> list[Finding]:
        self._finished = True
        self._intake.guard.finish()
        self._tracker.close()
        self._check_setup(self._history.now)
        return self._tracker.news()

    def tare(self) -> None:
        for detector in self._detectors:
            detector.tare(self._history.now)

    def sections(self, events: Sequence[Event] = ()) -> list[Section]:
        sections = finding_sections(self.findings, self.problems, self.model.unobservable)
        if self._trace:
            sections[1:1] = trace_sections(self._trace, self.findings, events)
        return sections

    def _problems_of_pace(self) -> list[Problem]:
        if 0 < self.rows < FEWEST_ROWS and self._finished:
            return [
                Problem("too_short", f"too little to judge: {counted(self.rows, 'usable row')}", fatal=True)
            ]
        time = self._history.rows_until(self._history.now, 200)["time"]
        period = self.model.sensors.period
        if len(time) < FEWEST_ROWS or 0.6 < (step := float(np.median(np.diff(time)))) / period < 1.6:
            return []
        message = f"the rows come at {1 / step:.4g} Hz, but the limits were calibrated at {1 / period:.4g} Hz"
        return [Problem("other_rate", message, fatal=step > 8 * period)]

    def _check_setup(self, row: int) -> None:
        """Look for swapped columns, coupled joints and other units in the windows up to ``row``."""
        sensors = self.model.sensors
        if self._setup or row <= 0:
            return
        windows = self._history.windows_until(row, sensors.windows(SETUP_SECONDS))
        if len(windows["parity"]) and np.ptp(windows["parity"], axis=0).max(initial=0) > SETUP_PARITY:
            wrong = [each.message for each in disagreements([windows], sensors) if each.of_setup]
            self._setup = [Problem("setup_mismatch", message, fatal=True) for message in wrong[:1]]

    def _note_signals(self) -> None:
        rows = self._history.rows
        for signal in tuple(self._unheard):
            values = rows["readings"][rows.latest, self.model.sensors.columns(signal)]
            if (abs(values) > 0).any():
                self._unheard.remove(signal)
