"""Runs a trained classifier on a stream."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from bench.core.exhibits import Section
from bench.core.findings import Event, Finding, Problem
from bench.core.samples import Array, Samples
from bench.diagnosis.classifier.features import parity_steps
from bench.diagnosis.classifier.model import joints_of
from bench.diagnosis.exhibits import finding_sections
from bench.diagnosis.history import History
from bench.diagnosis.stream import StreamGuard

if TYPE_CHECKING:
    from bench.diagnosis.classifier.model import ClassifierModel

QUIET_SECONDS = 1.0
"""A joint that jumps again sooner than this is still in the same event."""
SLOWEST = 1.5
"""Rows further apart than this many of the training's periods cannot be judged."""


class ClassifierMonitor:
    """Classifies each row whose step is beyond the healthy ones. It is a `bench.diagnosis.protocol.Monitor`."""

    def __init__(self, model: "ClassifierModel") -> None:
        self.model = model
        self.reset()

    def reset(self) -> None:
        self.findings: list[Finding] = []
        self._guard = StreamGuard()
        self._history = History(self.model.features.sensors)
        self._last_jump = dict.fromkeys(self.model.watched, -np.inf)
        self._last_stamp = -np.inf
        self._rows = self._judged = 0
        self._finished = False

    @property
    def problems(self) -> list[Problem]:
        problems = self._guard.problems
        if (self._finished or self._rows >= 100) and self._judged <= self._rows / 2:
            needs = f"the position and velocity of {', '.join(self.model.watched)}"
            rate = 1 / self.model.features.sensors.period
            message = f"the classifier needs {needs} at {rate:.4g} Hz or more, and too few rows have them"
            problems.append(Problem("unfit_stream", message, count=self._rows - self._judged, fatal=True))
        return problems

    def feed(self, block: Samples) -> list[Finding]:
        checked, starts, _ = self._guard.feed(block)
        if not len(checked):
            return []
        rows, features, columns = (
            _kinematics(checked, self.model.joints),
            self.model.features,
            self.model.columns,
        )
        self._count_judged(rows)
        steps = parity_steps(self._history, rows, starts)
        suspects = np.flatnonzero((np.abs(steps) > features.healthy_step)[:, columns].any(axis=1))
        known = len(self.findings)
        if len(suspects):
            labels = self.model.classifier.predict(features.squash(steps[suspects])[:, columns])
            for row, label in zip(suspects[labels > 0], labels[labels > 0], strict=True):
                self._note_jump(float(rows.time[row]), joints_of(label, self.model.watched), steps[row])
        return self.findings[known:]

    def finish(self) -> list[Finding]:
        self._guard.finish()
        self._finished = True
        return []

    def tare(self) -> None:
        """The classifier does not read the wrench, so there is no baseline to take."""

    def sections(self, events: Sequence[Event] = ()) -> list[Section]:
        return finding_sections(self.findings, self.problems, self.model.unobservable)

    def _count_judged(self, rows: Samples) -> None:
        timely = np.diff(rows.time, prepend=self._last_stamp) < SLOWEST * self.model.features.sensors.period
        whole = np.isfinite(sum(rows.signals.values(), np.zeros(1))[:, self.model.columns]).all(axis=1)
        self._rows, self._last_stamp = self._rows + len(rows), rows.time[-1]
        self._judged += int(np.count_nonzero(timely & whole))

    def _note_jump(self, time: float, joints: tuple[str, ...], steps: Array) -> None:
        new = tuple(joint for joint in joints if abs(time - self._last_jump[joint]) > QUIET_SECONDS)
        self._last_jump |= dict.fromkeys(joints, time)
        if new:
            size = tuple(float(steps[self.model.joints.index(joint)]) for joint in new)
            evidence = (
                "The classifier matched the step of position against velocity to a bias on these joints."
            )
            self.findings.append(Finding(time, new, "position", "bias", size, evidence, len(self.findings)))


def _kinematics(block: Samples, joints: tuple[str, ...]) -> Samples:
    """The position and velocity of ``joints``, in their order; NaN where the block lacks them."""
    signals = np.full((2, len(block), len(joints)), np.nan)
    present = [joint for joint in joints if joint in block.joints]
    for signal, values in zip(signals, (block.position, block.velocity), strict=True):
        if values is not None:
            signal[:, list(map(joints.index, present))] = values[:, list(map(block.joints.index, present))]
    return Samples(block.time, joints, *signals)
