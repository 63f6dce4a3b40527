"""The range of what a recogniser was taught. A classifier names even a crash, and this overrules it."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from bench.core.samples import Array
from bench.picks import features

PASSING_LABEL = "normal"
"""Calling a failure by this label lets it pass, so its class gets the tightest envelope."""
SLACK, SLACK_OF_FEW = 0.35, 12.0
"""A feature may leave the range of a class of n trials by SLACK + SLACK_OF_FEW / n of that range."""
OTHER_CLASSES = 4.0
"""A failure takes more forms than a success, so its class gets this many times the slack."""
LEAST_RANGE = 0.5
"""Is added to each range, on the asinh scale, so that a feature that hardly varied still has room."""
RESOLUTION = 0.1
"""Features are linear below this fraction of their class's usual peak, so that noise does not count."""
USUAL_SPREAD = 0.25
"""A peak force within this fraction of its class's median is a usual one."""
PEAK_FACTOR, PEAK_FACTOR_OF_FEW = 2.0, 60.0
"""Of N trials in all, no peak may exceed the highest by PEAK_FACTOR + PEAK_FACTOR_OF_FEW / N times."""


@dataclass(frozen=True, eq=False)
class Envelope:
    """Bounds on the D features that depend neither on direction nor on the sensor's zero, for C classes.

    Attributes:
        lowest: Shape (C, D); so is ``highest``.
        taught_peaks: The highest force and torque of any training trial, shape (2,).
        peak_limits: The highest that a trial may have.
        usual_forces: The median peak force of each class, shape (C,).
    """

    lowest: Array
    highest: Array
    taught_peaks: Array
    peak_limits: Array
    usual_forces: Array

    @classmethod
    def fit(cls, values: Array, classes: NDArray, labels: tuple[str, ...]) -> Envelope:
        """From rows of `features.features` (N, at least D), and their class numbers (N,)."""
        values, peaks = values[:, : features.SYMMETRIC], values[:, features.PEAKS]
        bounds = []
        for number, label in enumerate(labels):
            own = classes == number
            usual = np.maximum(np.median(peaks[own], axis=0), RESOLUTION * np.median(peaks, axis=0))
            scale = RESOLUTION * usual[features.IS_TORQUE.astype(int)] + 1e-12
            low, high = np.arcsinh(np.array([values[own].min(axis=0), values[own].max(axis=0)]) / scale)
            slack = (SLACK + SLACK_OF_FEW / own.sum()) * (
                1 if label.lower() == PASSING_LABEL else OTHER_CLASSES
            )
            room = np.minimum(slack * (high - low + LEAST_RANGE), 100.0)  # or sinh would overflow
            bounds.append(
                np.where(features.IS_SIZED, scale * np.sinh([low - room, high + room]), [[-np.inf], [np.inf]])
            )
        lowest, highest = np.swapaxes(bounds, 0, 1)
        taught = peaks.max(axis=0)
        limits = taught * (PEAK_FACTOR + PEAK_FACTOR_OF_FEW / len(values)) + 1e-9
        forces = [np.median(peaks[classes == number, 0]) for number in range(len(labels))]
        return cls(lowest, highest, taught, limits, np.array(forces))

    def objection(self, row: Array, number: int, label: str) -> str:
        """Why a trial with these features is not one of the class that it is nearest to; empty if it is."""
        peaks = zip(
            ("force", "torque"),
            ("N", "N·m"),
            row[features.PEAKS],
            self.taught_peaks,
            self.peak_limits,
            strict=True,
        )
        for name, unit, peak, taught, limit in peaks:
            if peak > limit:
                return f"its {name} reached {peak:.3g} {unit}, and none taught exceeded {taught:.3g} {unit}"
        row = row[: features.SYMMETRIC]
        if not (outside := (row < self.lowest[number]) | (row > self.highest[number])).any():
            return ""
        channel = features.SYMMETRIC_CHANNELS[int(outside.argmax()) // features.STATISTICS]
        return f"it is nearest to {label!r}, but its {channel} is unlike that of any such trial"

    def is_usual(self, wrench: Array, number: int) -> bool:
        """Whether a trial's peak force is close to the median of a class."""
        peak, usual = features.features(wrench)[features.PEAKS[0]], self.usual_forces[number]
        return bool(abs(peak - usual) <= USUAL_SPREAD * usual)

    def check(self, classes: int) -> None:
        """Raise `ValueError` unless the arrays fit this many classes."""
        shapes = [array.shape for array in vars(self).values() if array.dtype == float]
        if shapes != [(classes, features.SYMMETRIC)] * 2 + [(2,)] * 2 + [(classes,)]:
            raise ValueError("its envelope has the wrong shape")
