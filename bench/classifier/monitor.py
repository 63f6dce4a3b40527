"""Runs a trained classifier on a stream."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from bench.classifier.features import Steps
from bench.classifier.model import joints_of
from bench.core.exhibits import Section
from bench.core.findings import Event, Finding, Problem
from bench.core.samples import Array, Samples
from bench.diagnosis.reporting.exhibits import finding_sections
from bench.stream.intake import Intake
from bench.stream.judged import JudgedTime

if TYPE_CHECKING:
    from bench.classifier.model import ClassifierModel

QUIET_SECONDS = 1.0
"""A joint that jumps again sooner than this is still in the same event."""
SLOWEST = 1.5
"""Rows further apart than this many of the training's periods cannot be judged."""
EVIDENCE = {
    "parity": "The classifier matched the step of position against velocity to a bias on these joints.",
    "jumps": "The classifier matched the step of position off its course to a bias on these joints.",
}
ADVICE = "Check the encoder's coupling and cable, and the joint's zero."


class ClassifierMonitor:
    """Classifies each row that steps beyond the healthy ones. `bench.diagnosis.protocol` has the methods."""

    def __init__(self, model: "ClassifierModel") -> None:
        self.model = model
        self.reset()

    def reset(self) -> None:
        self.findings: list[Finding] = []
        sensors = self.model.features.sensors
        channels = dict.fromkeys(self.model.features.signals, self.model.watched)
        self._intake = Intake(self.model.joints, replace(sensors.watched, channels=channels))
        self._steps = Steps(self.model.features)
        self._last_jump = dict.fromkeys(self.model.watched, -np.inf)
        self._last_stamp = -np.inf
        self._seen = self.rows = 0
        self._finished = self._velocity_heard = False

    @property
    def judged(self) -> JudgedTime:
        return self._intake.judged

    @property
    def problems(self) -> list[Problem]:
        problems = self._intake.guard.problems
        if (self._finished or self._seen >= 100) and self.rows <= self._seen / 2:
            needs = f"the {' and '.join(self.model.features.signals)} of {', '.join(self.model.watched)}"
            rate = 1 / self.model.features.sensors.period
            message = f"the classifier needs {needs} at {rate:.4g} Hz or more, and too few rows have them"
            problems.append(Problem("unfit_stream", message, count=self._seen - self.rows, fatal=True))
        return problems

    def feed(self, block: Samples) -> list[Finding]:
        known = len(self.findings)
        for samples, starts, _ in self._intake.pieces(block):
            if len(samples):
                self._count_judged(samples)
                self._classify(samples.time, self._steps.of(samples, starts))
        return self.findings[known:]

    def finish(self) -> list[Finding]:
        self._intake.guard.finish()
        self._finished = True
        return []

    def tare(self) -> None:
        """The classifier does not read the wrench, so there is no baseline to take."""

    def sections(self, events: Sequence[Event] = ()) -> list[Section]:
        return finding_sections(self.findings, self.problems, self.model.unobservable)

    def _count_judged(self, samples: Samples) -> None:
        steps = np.diff(samples.time, prepend=self._last_stamp)
        self._seen, self._last_stamp = self._seen + len(samples), samples.time[-1]
        signals = self.model.features.signals
        if not set(signals) <= set(samples.signals):
            return
        whole = np.isfinite(np.sum([samples.signals[name] for name in signals], axis=0))
        judged = whole[:, self.model.columns].any(axis=1) & (
            steps < SLOWEST * self.model.features.sensors.period
        )
        if "velocity" in signals:  # one that has only ever been zero is a placeholder
            moving = (np.abs(samples.signals["velocity"]) > 0).any(axis=1)
            heard = np.logical_or.accumulate(moving) | self._velocity_heard
            judged, self._velocity_heard = judged & heard, bool(heard[-1])
        self.rows += int(np.count_nonzero(judged))

    def _classify(self, time: Array, steps: Array) -> None:
        features, columns = self.model.features, self.model.columns
        suspects = np.flatnonzero((np.abs(steps) > features.healthy_step)[:, columns].any(axis=1))
        if len(suspects):
            labels = self.model.classifier.predict(features.squash(steps[suspects])[:, columns])
            for row, label in zip(suspects[labels > 0], labels[labels > 0], strict=True):
                self._note_jump(float(time[row]), joints_of(label, self.model.watched), steps[row])

    def _note_jump(self, time: float, joints: tuple[str, ...], steps: Array) -> None:
        new = tuple(joint for joint in joints if abs(time - self._last_jump[joint]) > QUIET_SECONDS)
        self._last_jump |= dict.fromkeys(joints, time)
        if new:
            size = tuple(float(steps[self.model.joints.index(joint)]) for joint in new)
            unit = ", ".join(self.model.units[self.model.watched.index(joint)] for joint in new)
            evidence = EVIDENCE[self.model.features.residual]
            self.findings.append(
                Finding(
                    time,
                    new,
                    "position",
                    "bias",
                    size,
                    evidence,
                    len(self.findings),
                    unit=unit,
                    advice=ADVICE,
                )
            )
