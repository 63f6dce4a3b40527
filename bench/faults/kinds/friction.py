"""A joint that has become stiff, as with a worn bearing or lost grease."""

from typing import Literal

from bench.core.samples import Array
from bench.faults.fault import KINDS
from bench.faults.plant import JointChange
from bench.robots.parameters import PlantParameters


@KINDS.register("friction")
class Friction(JointChange):
    """Adds Coulomb friction of `size` (N·m or N), which acts against the motion."""

    kind: Literal["friction"] = "friction"
    unit = "{effort}"
    signed = False

    def change(self, state: PlantParameters, size: Array) -> None:
        state.friction[self.columns(state)] += size

    def largest_size(self, arm: PlantParameters) -> float:
        return float(arm.effort_limit[self.columns(arm)].max())  # the joint has seized
