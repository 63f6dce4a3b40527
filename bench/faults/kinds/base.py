"""An arm that is not where it was installed."""

from typing import Literal

from bench.core.samples import Array
from bench.faults.fault import KINDS
from bench.faults.plant import FrameShift
from bench.robots.parameters import PlantParameters


@KINDS.register("base")
class Base(FrameShift):
    """Moves the base by `size` (m or rad) along or about `axes` of the world."""

    kind: Literal["base"] = "base"

    def change(self, state: PlantParameters, size: Array) -> None:
        state.base[self.components] += size
