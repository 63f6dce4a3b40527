"""An offset that grows steadily."""

from typing import Literal

import numpy as np

from bench.faults.fault import KINDS
from bench.faults.sensor import Corruptor, SensorFault


@KINDS.register("drift")
class Drift(SensorFault):
    """Adds an offset that grows by `size` each second."""

    kind: Literal["drift"] = "drift"
    additive = True
    unit = "{signal}/s"

    def corruptor(self, rng: np.random.Generator) -> Corruptor:
        return lambda values, age, size: values + size * age
