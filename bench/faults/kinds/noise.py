"""Added white noise."""

from typing import Literal

import numpy as np

from bench.faults.fault import KINDS
from bench.faults.sensor import Corruptor, SensorFault


@KINDS.register("noise")
class Noise(SensorFault):
    """Adds white Gaussian noise whose standard deviation is `size`."""

    kind: Literal["noise"] = "noise"
    additive = True
    signed = False

    def corruptor(self, rng: np.random.Generator) -> Corruptor:
        return lambda values, age, size: values + size * rng.standard_normal(values.shape)
