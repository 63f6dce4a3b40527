"""Where values fall along an axis, and its ticks."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from bench.core.samples import Array

LARGEST = 1e100
"""Larger values are not drawn: they are garbage, and their ratios would overflow."""
FINEST = 1e-11
"""A range that is a smaller fraction of its values than this is rounding, and is drawn as a constant."""
VISIBLE_FRACTION = 0.1
"""Plots share a scale only if the data of each still cover this much of it."""


@dataclass(frozen=True)
class Tick:
    """A text at a fraction of the way along an axis."""

    at: float
    text: str


@dataclass(frozen=True)
class Scale:
    """An axis from ``low`` to ``high``."""

    low: float
    high: float
    log: bool = False

    @classmethod
    def around(cls, values: Iterable[ArrayLike], log: bool = False, margin: float = 0.05) -> "Scale":
        """The axis that holds every value that can be drawn, with a ``margin`` of its length at each end."""
        flat = np.concatenate([np.empty(0), *(np.ravel(np.asarray(each, float)) for each in values)])
        flat = flat[abs(flat) < LARGEST]
        positive = flat[flat > 1 / LARGEST]
        log = log and len(positive) > 0
        flat = np.log10(positive) if log else flat
        low, high = (float(flat.min()), float(flat.max())) if len(flat) else (0.0, 1.0)
        constant = high - low <= max(FINEST * abs(high), 1 / LARGEST)
        pad = (abs(high) / 10 if abs(high) > 1 / LARGEST else 1.0) if constant else margin * (high - low)
        pad = min(pad, 1.0) if log else pad
        return cls(10 ** (low - pad), 10 ** (high + pad), True) if log else cls(low - pad, high + pad)

    def fraction(self, values: ArrayLike) -> Array:
        """How far along the axis values lie: 0 at ``low`` and 1 at ``high``; NaN if they cannot be drawn."""
        points, ends = np.asarray(values, float), np.array([self.low, self.high])
        points = np.where(abs(points) < LARGEST, points, np.nan)
        if self.log:
            points, ends = np.log10(np.where(points > 1 / LARGEST, points, np.nan)), np.log10(ends)
        return np.asarray((points - ends[0]) / (ends[1] - ends[0]))

    def stretched(self, length: float) -> "Scale":
        """The linear axis of that length about the same middle."""
        middle = (self.low + self.high) / 2
        return Scale(middle - length / 2, middle + length / 2)

    def ticks(self, most: int = 5) -> list[Tick]:
        """Round values along the axis."""
        values = self._decades(most) if self.log and self.high > 5 * self.low else self._multiples(most)
        places = self.fraction(values)
        return [Tick(at, f"{value:.13g}") for value, at in zip(values, places, strict=True) if 0 <= at <= 1]

    def _multiples(self, most: int) -> list[float]:
        rough = (self.high - self.low) / most
        decade = 10.0 ** math.floor(math.log10(rough))
        step = next(factor * decade for factor in (1, 2, 5, 10) if factor * decade >= 0.85 * rough)
        return [step * count for count in range(math.ceil(self.low / step), math.floor(self.high / step) + 1)]

    def _decades(self, most: int) -> list[float]:
        powers = range(math.floor(math.log10(self.low)), math.ceil(math.log10(self.high)) + 1)
        factors = (1, 2, 5) if self.high < 100 * self.low else (1,)
        step = math.ceil(math.log10(self.high / self.low) / most)
        return [factor * 10.0**power for power in powers[::step] for factor in factors]


def common(scales: Sequence[Scale]) -> Scale | None:
    """One scale for several plots, or None if it would flatten the data of any."""
    if len({scale.log for scale in scales}) > 1:
        return None
    whole = Scale(min(each.low for each in scales), max(each.high for each in scales), scales[0].log)
    covered = min(np.ptp(whole.fraction([each.low, each.high])) for each in scales)
    return whole if covered >= VISIBLE_FRACTION else None


def category_ticks(names: Sequence[str], most: int) -> list[Tick]:
    """Some of the names of equal cells along an axis, each at its cell's middle."""
    step = math.ceil(len(names) / most) or 1
    return [Tick((index + 0.5) / len(names), str(names[index])) for index in range(0, len(names), step)]
