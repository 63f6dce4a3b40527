"""The contract of a change to the plant, which a simulator applies to its parameters."""

from abc import abstractmethod
from collections.abc import Collection, Iterator
from typing import Literal, get_args

from pydantic import Field

from bench.core.samples import Array
from bench.faults.fault import Fault, Place
from bench.robots.parameters import PlantParameters

Axis = Literal["x", "y", "z", "roll", "pitch", "yaw"]

LARGEST_SHIFT = 0.1
"""m or rad. A search moves a frame no further, since anybody would see that."""


class PlantChange(Fault):
    """A fault that changes the arm itself, so that it needs a simulator."""

    @abstractmethod
    def change(self, state: PlantParameters, size: Array) -> None:
        """Add this change to ``state``. ``size`` has the shape of `sizes`, with the ramp applied."""


class JointChange(PlantChange):
    """A change to some joints."""

    joints: list[str] = Field(min_length=1)
    """The joints that it strikes."""

    @property
    def faulty_joints(self) -> tuple[str, ...]:
        return tuple(self.joints)

    @classmethod
    def places(cls, arm: PlantParameters, signals: Collection[str]) -> Iterator[Place]:
        return ({"joints": [joint]} for joint in arm.joints)

    def columns(self, state: PlantParameters) -> list[int]:
        """Where each of the joints stands in the arm's arrays."""
        return [state.joints.index(joint) for joint in self.joints]


class FrameShift(PlantChange):
    """A frame that has moved along or about some of its axes."""

    axes: list[Axis] = Field(default=["x"], min_length=1)
    """The directions of the shift: x, y and z in metres; roll, pitch and yaw in radians."""

    unit = "{position}"

    @property
    def channels(self) -> tuple[str, ...]:
        return tuple(self.axes)

    @property
    def components(self) -> list[int]:
        """Where each of the axes stands in a shift of six numbers."""
        return [get_args(Axis).index(axis) for axis in self.axes]

    @classmethod
    def places(cls, arm: PlantParameters, signals: Collection[str]) -> Iterator[Place]:
        return ({"axes": [axis]} for axis in get_args(Axis))

    def largest_size(self, arm: PlantParameters) -> float:
        return LARGEST_SHIFT
