"""A wrong scale."""

from typing import Literal

import numpy as np

from bench.faults.fault import KINDS
from bench.faults.sensor import Corruptor, SensorFault


@KINDS.register("gain")
class Gain(SensorFault):
    """Multiplies by 1 + `size`: 0.1 reads 10% high, and -2 flips the sign."""

    kind: Literal["gain"] = "gain"
    unit = ""

    def corruptor(self, rng: np.random.Generator) -> Corruptor:
        return lambda values, age, size: values * (1 + size)
