"""A constant offset."""

from dataclasses import replace
from typing import Literal

import numpy as np

from bench.core.findings import Event
from bench.faults.fault import KINDS
from bench.faults.sensor import Corruptor, SensorFault


@KINDS.register("bias")
class Bias(SensorFault):
    """Adds `size`, in the signal's unit."""

    kind: Literal["bias"] = "bias"
    additive = True

    def corruptor(self, rng: np.random.Generator) -> Corruptor:
        return lambda values, age, size: values + size

    def event(self, start: float, end: float | None) -> Event:
        # While it ramps, a bias is a drift, and no monitor can know that it will level off.
        return replace(super().event(start, end), kind="drift" if self.ramp else self.kind)
