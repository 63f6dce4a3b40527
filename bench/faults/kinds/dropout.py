"""A reading that goes missing."""

from typing import Literal

import numpy as np

from bench.faults.fault import KINDS
from bench.faults.sensor import Corruptor, Outage


@KINDS.register("dropout")
class Dropout(Outage):
    """Reports NaN, for `size` seconds if given. On a ramp, more and more samples go missing."""

    kind: Literal["dropout"] = "dropout"

    def corruptor(self, rng: np.random.Generator) -> Corruptor:
        return lambda values, age, size: np.where(rng.random(values.shape) < size, np.nan, values)
