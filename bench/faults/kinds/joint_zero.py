"""A joint that is not where its encoder says."""

from typing import Literal

from bench.core.samples import Array
from bench.faults.fault import KINDS
from bench.faults.plant import LARGEST_SHIFT, JointChange
from bench.robots.parameters import PlantParameters


@KINDS.register("joint_zero")
class JointZero(JointChange):
    """Puts each joint's true position `size` (rad or m) beyond its encoder's reading."""

    kind: Literal["joint_zero"] = "joint_zero"
    unit = "{position}"

    def change(self, state: PlantParameters, size: Array) -> None:
        state.joint_zero[self.columns(state)] += size

    def largest_size(self, arm: PlantParameters) -> float:
        return LARGEST_SHIFT
