"""Play between a motor and its link."""

from typing import Literal

from bench.core.samples import Array
from bench.faults.fault import KINDS
from bench.faults.plant import LARGEST_SHIFT, JointChange
from bench.robots.parameters import PlantParameters


@KINDS.register("gear_backlash")
class GearBacklash(JointChange):
    """Adds play between motor and link, whose full width is `size` (rad or m)."""

    kind: Literal["gear_backlash"] = "gear_backlash"
    unit = "{position}"
    signed = False

    def change(self, state: PlantParameters, size: Array) -> None:
        state.backlash[self.columns(state)] += size

    def largest_size(self, arm: PlantParameters) -> float:
        return LARGEST_SHIFT
