"""An outlier that lasts one sample."""

from typing import Literal, Self

import numpy as np
from pydantic import Field, model_validator

from bench.core.findings import Event
from bench.core.samples import Array
from bench.faults.fault import KINDS, STAMP_TOLERANCE
from bench.faults.sensor import Corruptor, SensorFault


@KINDS.register("spike")
class Spike(SensorFault):
    """Adds `size` to the one sample at `start`, and again every `period` seconds if given."""

    kind: Literal["spike"] = "spike"
    period: float | None = Field(default=None, ge=1e-6)
    """Seconds between spikes; one spike if absent."""
    additive = True

    @model_validator(mode="after")
    def _ramp_needs_period(self) -> Self:
        if self.ramp and self.period is None:
            raise ValueError("a single spike cannot ramp: give it a period")
        return self

    def event(self, start: float, end: float | None) -> Event:
        return super().event(start, start if self.period is None else end)

    def corruptor(self, rng: np.random.Generator) -> Corruptor:
        last_cycle = np.full((1, 1), -1.0)

        def spike(values: Array, age: Array, size: Array) -> Array:
            nonlocal last_cycle
            cycle = np.floor((age + STAMP_TOLERANCE) / (self.period or np.inf))
            begins = cycle != np.concatenate([last_cycle, cycle[:-1]])
            last_cycle = cycle[-1:]
            return values + begins * size

        return spike
