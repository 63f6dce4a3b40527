"""Finds the smallest fault of one kind on one channel that is isolated often enough."""

import pickle
from collections.abc import Callable, Sequence
from copy import deepcopy
from dataclasses import dataclass
from functools import lru_cache
from math import ceil

import numpy as np

from bench.core.samples import Signal
from bench.diagnosis.custom import CustomModel
from bench.diagnosis.protocol import Monitor
from bench.diagnosis.screened import ScreenedModel
from bench.experiments.boundary import Ladder, explore
from bench.experiments.detectability.moments import Moment
from bench.experiments.detectability.settings import MapSettings
from bench.experiments.scoring import match
from bench.faults import KINDS, Fault, Injector, SensorFault

DECADES = 6
"""How far below the largest size the search goes."""
MOST_SIZES = 16
"""How many sizes are tried in one cell."""
CACHE_BYTES = 150 * 2**20
"""Enough for every moment's monitor at 100 Hz, and for the hardest ones at 1 kHz."""
MOVING = 0.2
"""A joint moves if it is faster than this share of its RMS speed."""


@dataclass(frozen=True)
class Target:
    """One cell of the map, and the largest size worth trying in it."""

    signal: Signal
    channel: str
    kind: str
    largest: float

    def fault(self, size: float) -> Fault:
        channels = {"axes" if self.signal == "wrench" else "joints": [self.channel]}
        return KINDS.get(self.kind).model_validate(
            {"kind": self.kind, "signal": self.signal, "size": size, **channels}
        )


@dataclass(frozen=True)
class Smallest:
    """The smallest size that passed, and the delay of each trial that isolated it; None if none passed."""

    size: float | None
    delays: tuple[float, ...]
    trials: int
    margin = None

    @property
    def verdict(self) -> bool:
        return self.size is not None


def find_smallest(
    moments: Sequence[Moment], settings: MapSettings, seed: int, targets: Sequence[Target]
) -> list[Smallest]:
    """Search each of ``targets``. They share their warm monitors, as many as `CACHE_BYTES` allows."""
    # A user's detector need not be picklable, so its size is unknown.
    is_custom = isinstance(moments[0].model, CustomModel | ScreenedModel)
    room = None if is_custom else CACHE_BYTES // len(pickle.dumps(moments[0].warm_monitor()))
    warm = lru_cache(room)(Moment.warm_monitor)
    return [
        _smallest(_Trials(_suitable(moments, target)[: settings.trials], warm, target, settings.share, seed))
        for target in targets
    ]


def _smallest(trials: "_Trials") -> Smallest:
    """A fault that is too large may be blamed on several joints, so only a band of sizes may pass."""
    sizes = Ladder(ladder(trials.target.largest))
    tried = explore(trials.attempt, sizes, MOST_SIZES, first_only=True).trials.values()
    return next((each for each in tried if each.verdict), Smallest(None, (), len(trials.moments)))


def _suitable(moments: Sequence[Moment], target: Target) -> list[Moment]:
    """A fault that reshapes a reading, such as stuck or delay, is tried while its joint moves."""
    kind = KINDS.get(target.kind)
    if target.signal == "wrench" or (issubclass(kind, SensorFault) and kind.additive):
        return list(moments)
    speeds = np.array([moment.speed(target.channel) for moment in moments])
    slowest = MOVING * np.sqrt(np.mean(speeds**2))
    return [moment for moment, speed in zip(moments, speeds, strict=True) if speed >= slowest]


def ladder(largest: float) -> Sequence[float]:
    """The sizes that may be tried, in ascending order."""
    return Ladder.of_round_numbers(largest / 10**DECADES, largest).values


class _Trials:
    """Tries one fault at many moments."""

    def __init__(
        self,
        moments: list[Moment],
        warm: Callable[[Moment], Monitor],
        target: Target,
        share: float,
        seed: int,
    ) -> None:
        self.moments = list(enumerate(moments))
        self.warm, self.target, self.seed = warm, target, seed
        self.misses_allowed = len(moments) - ceil(round(share * len(moments), 9))

    def attempt(self, size: float) -> Smallest:
        """Run the trials at one size, until so many have missed that it cannot pass."""
        fault, delays, misses = self.target.fault(size), [], 0
        for place in range(len(self.moments)):
            if (delay := self._delay(fault, *self.moments[place])) is not None:
                delays.append(delay)
                continue
            # Hard moments go to the front, where they rule out the next size soonest.
            self.moments.insert(0, self.moments.pop(place))
            if (misses := misses + 1) > self.misses_allowed:
                return Smallest(None, (), len(self.moments))
        return Smallest(size, tuple(delays), len(self.moments))

    def _delay(self, fault: Fault, number: int, moment: Moment) -> float | None:
        """Seconds until the fault is isolated; None if it is missed or the first finding is wrong."""
        monitor = deepcopy(self.warm(moment))
        injector = Injector([fault], moment.segment.joints, self.seed, number, origin=moment.start)
        for block in moment.blocks:
            if raised := monitor.feed(injector.apply(block)):
                found = match(raised, injector.events, moment.within).faults[0]
                return found.delay if found.isolated else None
        return None
