"""The residual that the classifiers learn from: how far each position stepped at one sample."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from bench.core.samples import Array, Samples, Signal
from bench.diagnosis.fitting.sensors import fit_sensors
from bench.diagnosis.residuals.history import History
from bench.diagnosis.residuals.sensors import SensorModel
from bench.robots import Robot

Residual = Literal["parity", "jumps"]
"""The track of a `History` that shows a step: against integrated velocity, or off the position's course."""

SATURATION = 5.0
"""A feature levels off at this many times the largest healthy step, so faults of any size look alike."""
REACTION_SECONDS = 0.1
"""The time constant with which the arm's reaction to a step dies away."""


@dataclass(frozen=True, eq=False)
class StepFeatures:
    """One feature a joint, from 0 to 1.

    Attributes:
        sensors: How healthy position and velocity relate.
        healthy_step: The largest step of the residual on healthy runs, rad or m, shape (J,).
    """

    sensors: SensorModel
    healthy_step: Array
    residual: Residual = "parity"

    @classmethod
    def fit(cls, healthy: Sequence[Samples], robot: Robot, derived: bool) -> StepFeatures:
        """Learn from unbroken healthy runs. A `derived` velocity jumps with the position, and is unused."""
        sensors = fit_sensors([(run, _unbroken(run)) for run in healthy], robot)
        residual: Residual = "jumps" if derived or sensors.derived.any() else "parity"
        steps = [_changes(History(sensors), residual, run, _unbroken(run)) for run in healthy]
        return cls(sensors, np.maximum(np.abs(np.concatenate(steps)).max(axis=0), 1e-6), residual)

    @property
    def signals(self) -> tuple[Signal, ...]:
        """What a stream must hold."""
        return ("position", "velocity") if self.residual == "parity" else ("position",)

    @property
    def delay(self) -> int:
        """The rows after a step at which it shows."""
        return int(self.residual == "jumps")

    def squash(self, steps: Array) -> Array:
        """The features of ``steps`` (N, J)."""
        return np.tanh(np.abs(steps) / (SATURATION * self.healthy_step))

    def of_episode(self, run: Samples) -> Array:
        """For each row, the features of the largest steps so far: a bias shows once, but it stays."""
        return np.maximum.accumulate(self.squash(Steps(self).of(run, _unbroken(run))))


class Steps:
    """The steps of one stream, block by block."""

    def __init__(self, features: StepFeatures) -> None:
        self._features, self._history = features, History(features.sensors)
        self._rows, self._peak = 0, -math.inf

    def of(self, block: Samples, starts: np.ndarray) -> Array:
        """Each row's step (N, J). ``starts`` marks the rows before which the stream broke."""
        steps = _changes(self._history, self._features.residual, block, starts)
        return steps if self._features.residual == "parity" else self._without_reactions(steps)

    def _without_reactions(self, steps: Array) -> Array:
        """Keep the rows whose largest step stands above what is left of every earlier one.

        The controller answers a step with a jerk of the whole arm. A measured velocity would explain that
        motion, but position alone shows it as smaller steps, of healthy joints too.
        """
        rows = self._rows + np.arange(len(steps))
        sizes = np.log(np.abs(steps / self._features.healthy_step).max(axis=1) + 1e-9)
        sizes += rows * (self._features.sensors.period / REACTION_SECONDS)  # lets the earlier ones decay
        peaks = np.maximum.accumulate(np.append(self._peak, sizes))
        self._rows, self._peak = self._rows + len(steps), peaks[-1]
        return steps * (sizes > peaks[:-1])[:, None]


def _changes(history: History, track: Residual, block: Samples, starts: np.ndarray) -> Array:
    """Add a block to ``history``, and return each row's change of a track, shape (N, J)."""
    steps = [np.zeros((0, len(block.joints)))]
    for first in range(0, len(block), history.room):
        rows = slice(first, first + history.room)
        history.append(block.take(rows, slice(0)), starts[rows])
        steps.append(np.diff(history.rows[track][history.rows.start - 1 : history.rows.stop], axis=0))
    return np.concatenate(steps)


def _unbroken(run: Samples) -> np.ndarray:
    return np.arange(len(run)) == 0
