"""A joint that is not where its encoder says."""

from typing import Literal

from pydantic import Field

from bench.core.samples import Array
from bench.faults.fault import KINDS
from bench.faults.plant import PlantChange, PlantState


@KINDS.register("joint_zero")
class JointZero(PlantChange):
    """Puts each joint's true position `size` (rad or m) beyond its encoder's reading."""

    kind: Literal["joint_zero"] = "joint_zero"
    joints: list[str] = Field(min_length=1)
    """The misaligned joints."""

    @property
    def faulty_joints(self) -> tuple[str, ...]:
        return tuple(self.joints)

    def change(self, state: PlantState, size: Array) -> None:
        state.joint_zero[[state.joints.index(joint) for joint in self.joints]] += size
