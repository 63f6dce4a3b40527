"""A reading that arrives late."""

from typing import Literal

import numpy as np

from bench.core.samples import Array
from bench.faults.fault import KINDS
from bench.faults.sensor import Corruptor, SensorFault

LONGEST_STEP = 60.0
"""Seconds. A longer jump between stamps, like a step back, is a defect of the recording."""


@KINDS.register("delay")
class Delay(SensorFault):
    """Reports the value of `size` seconds ago. As on a link that slows, it first holds for that long."""

    kind: Literal["delay"] = "delay"
    unit = "s"
    signed = False

    def corruptor(self, rng: np.random.Generator) -> Corruptor:
        return _DelayLine(float(np.max(self.size)))


class _DelayLine:
    """Remembers the last `longest` seconds, and interpolates in them."""

    def __init__(self, longest: float) -> None:
        self.longest = longest
        self.last_age = np.full(1, np.nan)
        self.clock = np.zeros(0)
        self.past: Array | None = None

    def __call__(self, values: Array, age: Array, size: Array) -> Array:
        now = self._advance(age[:, 0])
        clock = np.concatenate([self.clock, now])
        past = values.copy() if self.past is None else np.concatenate([self.past, values])
        wanted = now[:, None] - size
        delayed = [np.interp(wanted[:, column], clock, past[:, column]) for column in range(past.shape[1])]
        oldest = max(0, int(clock.searchsorted(clock[-1] - self.longest)) - 1)
        self.clock, self.past = clock[oldest:], past[oldest:]
        return np.array(delayed).T

    def _advance(self, age: Array) -> Array:
        """A strictly rising time for each row, whatever its stamp, as interpolation needs."""
        steps = age - np.concatenate([self.last_age, age[:-1]])
        steps[~((steps > 0) & (steps < LONGEST_STEP))] = 1e-9
        steps[0] += self.clock[-1] if len(self.clock) else 0.0
        self.last_age = age[-1:].copy()
        return steps.cumsum()
