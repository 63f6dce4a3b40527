"""The residual that the classifiers learn from: how far each position stepped away from its velocity."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from bench.core.samples import Array, Samples
from bench.diagnosis.fitting.sensors import fit_sensors
from bench.diagnosis.residuals.history import History
from bench.diagnosis.residuals.sensors import SensorModel
from bench.robots import Robot

SATURATION = 5.0
"""A feature levels off at this many times the largest healthy step, so faults of any size look alike."""


@dataclass(frozen=True, eq=False)
class ParityFeatures:
    """One feature a joint, from 0 to 1.

    Attributes:
        sensors: How healthy position and velocity relate.
        healthy_step: The largest step of the parity on healthy runs, rad or m, shape (J,).
    """

    sensors: SensorModel
    healthy_step: Array

    @classmethod
    def fit(cls, healthy: Sequence[Samples], robot: Robot) -> ParityFeatures:
        """Learn from unbroken healthy runs."""
        sensors = fit_sensors([(run, _unbroken(run)) for run in healthy], robot)
        steps = [parity_steps(History(sensors), run, _unbroken(run)) for run in healthy]
        return cls(sensors, np.maximum(np.abs(np.concatenate(steps)).max(axis=0), 1e-6))

    def squash(self, steps: Array) -> Array:
        """The features of ``steps`` (N, J)."""
        return np.tanh(np.abs(steps) / (SATURATION * self.healthy_step))

    def of_episode(self, run: Samples) -> Array:
        """For each row, the features of the largest steps so far: a bias shows once, but it stays."""
        return np.maximum.accumulate(self.squash(parity_steps(History(self.sensors), run, _unbroken(run))))


def parity_steps(history: History, block: Samples, starts: np.ndarray) -> Array:
    """Add a block to ``history``, and return each row's change of the parity, shape (N, J)."""
    steps = [np.zeros((0, len(block.joints)))]
    for first in range(0, len(block), history.room):
        rows = slice(first, first + history.room)
        history.append(block.take(rows, slice(0)), starts[rows])
        steps.append(np.diff(history.rows["parity"][history.rows.start - 1 : history.rows.stop], axis=0))
    return np.concatenate(steps)


def _unbroken(run: Samples) -> np.ndarray:
    return np.arange(len(run)) == 0
