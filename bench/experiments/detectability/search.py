"""Finds the smallest fault of one kind on one channel that is isolated often enough."""

import pickle
from collections.abc import Callable, Sequence
from copy import deepcopy
from dataclasses import dataclass
from functools import lru_cache
from math import ceil, floor, log10

import numpy as np

from bench.core.samples import Signal
from bench.diagnosis.protocol import Monitor
from bench.experiments.detectability.moments import Moment
from bench.experiments.detectability.settings import MapSettings
from bench.experiments.scoring import match
from bench.faults import KINDS, Fault, Injector, SensorFault

RUNGS = (1, 1.5, 2, 3, 5, 7)
"""The sizes tried in each decade."""
DECADES = 6
"""How far below the largest size the search goes."""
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


def find_smallest(
    moments: Sequence[Moment], settings: MapSettings, seed: int, targets: Sequence[Target]
) -> list[Smallest]:
    """Search each of ``targets``. They share their warm monitors, as many as `CACHE_BYTES` allows."""
    room = CACHE_BYTES // len(pickle.dumps(moments[0].warm_monitor()))
    warm = lru_cache(room)(Moment.warm_monitor)
    return [
        _climb(_Trials(_suitable(moments, target)[: settings.trials], warm, target, settings.share, seed))
        for target in targets
    ]


def _climb(trials: "_Trials") -> Smallest:
    """Climb a ladder of sizes until one passes. Every trial is run at the size that is returned."""
    sizes = ladder(trials.target.largest)
    for size in sizes[_first_rung(trials, sizes) :]:
        if delays := trials.run_all(size):
            return Smallest(size, delays, len(trials.moments))
    return Smallest(None, (), len(trials.moments))


def _suitable(moments: Sequence[Moment], target: Target) -> list[Moment]:
    """A fault that reshapes a reading, such as stuck or delay, is tried while its joint moves."""
    kind = KINDS.get(target.kind)
    if target.signal == "wrench" or (issubclass(kind, SensorFault) and kind.additive):
        return list(moments)
    speeds = np.array([moment.speed(target.channel) for moment in moments])
    slowest = MOVING * np.sqrt(np.mean(speeds**2))
    return [moment for moment, speed in zip(moments, speeds, strict=True) if speed >= slowest]


def ladder(largest: float) -> list[float]:
    """Round sizes up to ``largest``, in ascending order."""
    top = floor(log10(largest))
    sizes = (float(f"{rung}e{power}") for power in range(top - DECADES, top + 1) for rung in RUNGS)
    return [size for size in sizes if largest / 10**DECADES <= size <= largest]


def _first_rung(trials: "_Trials", sizes: list[float]) -> int:
    """Descend a decade at a time to a size that is too small, which saves most of the climb."""
    first = None
    for rung in range(len(sizes) - 1, -1, -len(RUNGS)):
        if trials.might_pass(sizes[rung]):
            first = max(rung - len(RUNGS) + 1, 0)
        elif first is not None:
            break
    # A fault that is too large may be blamed on several joints, so a band between two probes may still pass.
    return max(len(sizes) - 2 * len(RUNGS), 0) if first is None else first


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

    def might_pass(self, size: float) -> bool:
        """False if the first few trials already rule this size out."""
        fault = self.target.fault(size)
        return any(self._delay(fault, *each) is not None for each in self.moments[: self.misses_allowed + 1])

    def run_all(self, size: float) -> tuple[float, ...]:
        """The delays if enough trials isolate the fault, and otherwise nothing."""
        fault, delays, misses = self.target.fault(size), [], 0
        for place in range(len(self.moments)):
            if (delay := self._delay(fault, *self.moments[place])) is not None:
                delays.append(delay)
                continue
            # Hard moments go to the front, where they rule out the next size soonest.
            self.moments.insert(0, self.moments.pop(place))
            if (misses := misses + 1) > self.misses_allowed:
                return ()
        return tuple(delays)

    def _delay(self, fault: Fault, number: int, moment: Moment) -> float | None:
        """Seconds until the fault is isolated; None if it is missed or the first finding is wrong."""
        monitor = deepcopy(self.warm(moment))
        injector = Injector([fault], moment.segment.joints, self.seed, number, origin=moment.start)
        for block in moment.blocks:
            if raised := monitor.feed(injector.apply(block)):
                verdict = match(raised, injector.events).verdicts[0]
                return verdict.delay if verdict.isolated else None
        return None
