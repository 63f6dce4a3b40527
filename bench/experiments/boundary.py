"""Finds where along one number a verdict changes, in few trials.

A coarse scan comes first, because a larger value need not be a worse one. Each change between two
neighbouring values is then narrowed by bisection. While no change has been seen, the scan is refined.
``bench search``, the detectability map and the fault coverage all search this way.
"""

import math
from bisect import bisect_left
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Generic, Protocol, TypeVar

import numpy as np

SCAN_POINTS = 7
"""With five bisections after them, these resolve three decades to 5%."""
ROUND_NUMBERS = (1, 1.5, 2, 3, 5, 7)
"""The sizes of a `Ladder` in each decade."""
NEAR_ZERO = 1e-6
"""A relative tolerance can never be met at zero, so bisection also ends at this fraction of the range."""


class Axis(Protocol):
    """The values that may be tried."""

    def grid(self, count: int) -> list[float]:
        """At most ``count`` evenly spread values in ascending order, both ends included."""

    def between(self, low: float, high: float) -> float | None:
        """The value midway between two others, or None if they are close enough."""

    def width(self, low: float, high: float) -> float:
        """How far apart two values are, on the scale on which `grid` is even."""


@dataclass(frozen=True)
class Interval:
    """Any number from ``low`` to ``high``, or with ``whole`` any integer.

    Two values are close enough once they differ by the fraction ``tolerance``.
    """

    low: float
    high: float
    tolerance: float
    whole: bool = False

    @property
    def logarithmic(self) -> bool:
        """Whether it spans a decade or more on one side of zero."""
        return self.low * self.high > 0 and not 0.1 < self.low / self.high < 10

    def grid(self, count: int) -> list[float]:
        values = (np.geomspace if self.logarithmic else np.linspace)(self.low, self.high, count).tolist()
        inner = (self._rounded(values[i], values[i + 1] - values[i]) for i in range(1, count - 1))
        return sorted({self.low, *inner, self.high})

    def between(self, low: float, high: float) -> float | None:
        span = self.high - self.low
        scale = min(abs(low), abs(high), math.inf if self.logarithmic else span / 2)
        if high - low <= max(self.tolerance * scale, 0 if self.logarithmic else NEAR_ZERO * span, self.whole):
            return None
        middle = math.copysign(math.sqrt(low * high), low) if self.logarithmic else (low + high) / 2
        return min(max(self._rounded(middle, high - low), low + self.whole), high - self.whole)

    def width(self, low: float, high: float) -> float:
        return abs(math.log(high / low)) if self.logarithmic else high - low

    def _rounded(self, value: float, step: float) -> float:
        """A number that is short enough to type, within half a percent of ``step`` of ``value``."""
        return round(value) if self.whole else round(value, 2 - math.floor(math.log10(step)))


@dataclass(frozen=True)
class Ladder:
    """A few fixed values, in ascending order."""

    values: Sequence[float]

    @classmethod
    def of_round_numbers(cls, low: float, high: float) -> "Ladder":
        """The `ROUND_NUMBERS` of each decade from ``low`` to ``high``, which must both be positive."""
        powers = range(math.floor(math.log10(low)), math.floor(math.log10(high)) + 1)
        values = (float(f"{number}e{power}") for power in powers for number in ROUND_NUMBERS)
        return cls([value for value in values if low <= value <= high])

    def grid(self, count: int) -> list[float]:
        return sorted({self.values[round(place)] for place in np.linspace(0, len(self.values) - 1, count)})

    def between(self, low: float, high: float) -> float | None:
        steps = int(self.width(low, high))
        return self.values[bisect_left(self.values, low) + steps // 2] if steps > 1 else None

    def width(self, low: float, high: float) -> float:
        return bisect_left(self.values, high) - bisect_left(self.values, low)


class Trial(Protocol):
    """What came of one value."""

    @property
    def verdict(self) -> Hashable:
        """Such as passed or failed. There may be more than two."""

    @property
    def margin(self) -> float | None:
        """How far the verdict was from changing, in any unit and with either sign; None if unknown."""


T = TypeVar("T", bound=Trial)


@dataclass(frozen=True)
class Exploration(Generic[T]):
    """The trials that were made, by their values in ascending order."""

    trials: dict[float, T]

    @property
    def changes(self) -> list[tuple[float, float]]:
        """Each pair of neighbouring values whose verdicts differ."""
        trials = self.trials
        return [(low, high) for low, high in pairwise(trials) if trials[low].verdict != trials[high].verdict]


def explore(
    attempt: Callable[[float], T], axis: Axis, most_trials: int, *, first_only: bool = False
) -> Exploration[T]:
    """Find the changes of verdict along ``axis``, or with ``first_only`` the lowest, in ``most_trials``."""
    made: dict[float, T] = {}
    for value in axis.grid(min(SCAN_POINTS, most_trials)):
        made[value] = attempt(value)
        if first_only and made[value].verdict != made[min(made)].verdict:
            break
    while True:
        found = Exploration(dict(sorted(made.items())))
        gaps = found.changes[: 1 if first_only else None] or _by_promise(found.trials, axis)
        untried = (middle for gap in gaps if (middle := axis.between(*gap)) is not None)
        if len(made) >= most_trials or (chosen := next(untried, None)) is None:
            return found
        made[chosen] = attempt(chosen)


def _by_promise(trials: dict[float, T], axis: Axis) -> list[tuple[float, float]]:
    """The gaps between the trials, with the likeliest to hide another verdict first.

    That is the widest gap. Every other time, it is one beside the trial that came closest to a change.
    """
    gaps = sorted(pairwise(trials), key=lambda gap: -axis.width(*gap))
    margins = {value: abs(trial.margin) for value, trial in trials.items() if trial.margin is not None}
    if len(trials) % 2 and len(set(margins.values())) > 1:
        closest = min(margins, key=margins.__getitem__)
        gaps.sort(key=lambda gap: closest not in gap)
    return gaps
