"""The contract of a change to the plant, which a simulator applies to geometry and mass."""

from abc import abstractmethod
from dataclasses import dataclass, field
from typing import Literal, get_args

import numpy as np
from pydantic import Field

from bench.core.samples import Array
from bench.faults.fault import Fault

Axis = Literal["x", "y", "z", "roll", "pitch", "yaw"]


@dataclass(eq=False)
class PlantState:
    """How the real arm differs from its URDF at one moment.

    Attributes:
        joints: The names of the J joints.
        joint_zero: True position minus encoder reading, rad or m, shape (J,).
        base: Shift of the base in the world: x, y, z (m), roll, pitch, yaw (rad).
        tool: Shift of the tool in the tip frame, likewise.
        payload_mass: A point mass on the tool, kg.
        payload_center: Its position in the tip frame, m, shape (3,).
    """

    joints: tuple[str, ...]
    joint_zero: Array
    base: Array = field(default_factory=lambda: np.zeros(6))
    tool: Array = field(default_factory=lambda: np.zeros(6))
    payload_mass: float = 0.0
    payload_center: Array = field(default_factory=lambda: np.zeros(3))


class PlantChange(Fault):
    """A fault that changes the arm itself, so that it needs a simulator."""

    @abstractmethod
    def change(self, state: PlantState, size: Array) -> None:
        """Add this change to ``state``. ``size`` has the shape of `sizes`, with the ramp applied."""


class FrameShift(PlantChange):
    """A frame that has moved along or about some of its axes."""

    axes: list[Axis] = Field(default=["x"], min_length=1)
    """The directions of the shift: x, y and z in metres; roll, pitch and yaw in radians."""

    @property
    def channels(self) -> tuple[str, ...]:
        return tuple(self.axes)

    @property
    def components(self) -> list[int]:
        """Where each of the axes stands in a shift of six numbers."""
        return [get_args(Axis).index(axis) for axis in self.axes]
