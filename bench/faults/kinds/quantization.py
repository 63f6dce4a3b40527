"""Lost resolution."""

from typing import Literal

import numpy as np

from bench.core.samples import Array
from bench.faults.fault import KINDS
from bench.faults.sensor import Corruptor, SensorFault

FINEST_STEP = 1e-12
"""Below this, as at the foot of a ramp, values pass unchanged."""


@KINDS.register("quantization")
class Quantization(SensorFault):
    """Rounds to the nearest multiple of `size`."""

    kind: Literal["quantization"] = "quantization"
    signed = False

    def corruptor(self, rng: np.random.Generator) -> Corruptor:
        def quantize(values: Array, age: Array, size: Array) -> Array:
            step = np.maximum(size, FINEST_STEP)
            return np.where(size > FINEST_STEP, np.rint(values / step) * step, values)

        return quantize
