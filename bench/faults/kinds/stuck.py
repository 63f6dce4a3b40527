"""A reading that stops changing."""

from typing import Literal

import numpy as np

from bench.core.samples import Array
from bench.faults.fault import KINDS
from bench.faults.sensor import Corruptor, Outage


@KINDS.register("stuck")
class Stuck(Outage):
    """Repeats the value read at `start`, for `size` seconds if given. A ramp fades the motion out."""

    kind: Literal["stuck"] = "stuck"

    def corruptor(self, rng: np.random.Generator) -> Corruptor:
        held = np.full(len(self.channels), np.nan)

        def stick(values: Array, age: Array, size: Array) -> Array:
            for column in np.isnan(held).nonzero()[0]:
                held[column] = values[np.isfinite(values[:, column]).argmax(), column]
            # A missing value stays missing, because NaN survives the product.
            return held + (1 - size) * (values - held)

        return stick
