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
from bench.diagnosis.detector import DETECTORS
from bench.diagnosis.isolation.alarms import MOTION_SIGNALS
from bench.diagnosis.isolation.setup import SetupCheck
from bench.diagnosis.isolation.signatures import load_kernels
from bench.diagnosis.isolation.tracker import AlarmTracker
from bench.diagnosis.reporting.exhibits import finding_sections
from bench.diagnosis.reporting.trace import Trace
from bench.diagnosis.residuals.history import History
from bench.stream.expected import spans_of
from bench.stream.intake import Intake
from bench.stream.judged import JudgedTime

if TYPE_CHECKING:
    from bench.diagnosis.model import MonitorModel

FEWEST_ROWS = 20
"""Fewer usable rows are too few to judge, or to tell the rate from."""
RATE_ROWS = 200
SAME_RATE = (0.6, 1.6)
"""The period of the latest `RATE_ROWS` rows is the calibration's if its ratio to that is between these."""
TOO_SLOW = 8.0
"""At this many times the calibration's period, the limits mean nothing."""
LATE_SECONDS = 2.0
"""A signal that has not come after this long is not provided."""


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
        self._history = History(model.sensors, model.loads)
        self._setup = SetupCheck(self._history)
        self._detectors = [
            DETECTORS.get(name)(model.sensors, limits) for name, limits in model.limits.items()
        ]
        self._tracker = AlarmTracker(self._history, self._detectors)
        self.trace = Trace(model.sensors, self._detectors) if self._traced else None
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
        # The loads are predicted from the motion, so with a wrong set-up their findings mean nothing.
        sound = not self._setup.problems
        return [each for each in self._tracker.findings if sound or each.signal in MOTION_SIGNALS]

    @property
    def rows(self) -> int:
        return self._history.now + 1

    @property
    def judged(self) -> JudgedTime:
        return self._intake.judged

    @property
    def problems(self) -> list[Problem]:
        problems = self._intake.guard.problems + self._setup.problems + self._tracker.problems
        if self._unheard and self.rows > (0 if self._finished else self.model.sensors.rows(LATE_SECONDS)):
            names = " or ".join(signal for signal in SIGNALS if signal in self._unheard)
            message = f"the model was calibrated with {names}, but the log has none, or only zeros"
            blind = len(self._unheard) == self._expected or "position" in self._unheard
            problems.append(Problem("not_provided", message, fatal=blind))
        return problems + self._problems_of_pace()

    def feed(self, block: Samples) -> list[Finding]:
        history = self._history
        for piece in self._intake.pieces(block):
            if piece.restarts:
                self._tracker.close()
            for _ in history.absorb(*piece):
                self._tracker.advance()
                self._note_signals()
                self._setup.advance()
                if self.trace:
                    self.trace.add(history, self._detectors, self._tracker.findings)
        return self._tracker.news()

    def finish(self) -> list[Finding]:
        self._finished = True
        self._intake.guard.finish()
        self._tracker.close()
        self._setup.finish()
        return self._tracker.news()

    def tare(self) -> None:
        for detector in self._detectors:
            detector.tare(self._history.now)

    def sections(self, events: Sequence[Event] = ()) -> list[Section]:
        known = (self.findings, self.problems, self.model.unobservable, self.judged.span[0])
        return finding_sections(*known, trace=self.trace, events=events)

    def _problems_of_pace(self) -> list[Problem]:
        if 0 < self.rows < FEWEST_ROWS and self._finished:
            return [
                Problem("too_short", f"too little to judge: {counted(self.rows, 'usable row')}", fatal=True)
            ]
        time = self._history.rows_until(self._history.now, RATE_ROWS)["time"]
        period = self.model.sensors.period
        if (
            len(time) < FEWEST_ROWS
            or SAME_RATE[0] < (step := float(np.median(np.diff(time)))) / period < SAME_RATE[1]
        ):
            return []
        message = f"the rows come at {1 / step:.4g} Hz, but the limits were calibrated at {1 / period:.4g} Hz"
        return [Problem("other_rate", message, fatal=step > TOO_SLOW * period)]

    def _note_signals(self) -> None:
        rows = self._history.rows
        for signal in tuple(self._unheard):
            values = rows["readings"][rows.latest, self.model.sensors.columns(signal)]
            if (abs(values) > 0).any():
                self._unheard.remove(signal)
