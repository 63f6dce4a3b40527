"""A bent or slipped tool."""

from typing import Literal

from bench.core.samples import Array
from bench.faults.fault import KINDS
from bench.faults.plant import FrameShift
from bench.robots.parameters import PlantParameters


@KINDS.register("tool")
class Tool(FrameShift):
    """Moves the tool by `size` (m or rad) along or about `axes` of the tip frame."""

    kind: Literal["tool"] = "tool"

    def change(self, state: PlantParameters, size: Array) -> None:
        state.tool[self.components] += size
