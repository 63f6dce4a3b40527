"""All that a simulator knows of one arm. Settings fill it, faults change it, and a fit returns it."""

from dataclasses import dataclass, field, fields, replace
from typing import Any, NamedTuple, Self

import numpy as np

from bench.core.samples import Array
from bench.robots.obstacles import Obstacle
from bench.robots.robot import Robot
from bench.robots.spatial import Inertial


class Force(NamedTuple):
    """A force from outside: ``vector`` (3,) in N and in the world's axes, at ``point`` (3,) of ``link``."""

    link: str
    point: Array
    vector: Array


@dataclass(eq=False)
class PlantState:
    """How the arm's geometry and payload differ from its URDF at one moment.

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

    def set_up(self) -> Array:
        """The same as one vector, in metres, radians and hundreds of kilograms."""
        return np.concatenate(
            [self.joint_zero, self.base, self.tool, self.payload_center, [self.payload_mass / 100]]
        )


@dataclass(eq=False, kw_only=True)
class PlantParameters(PlantState):
    """An arm with its drives, its tool and its surroundings.

    Arrays have shape (J,). Units are those of a revolute joint; a prismatic one has N, m and kg.

    Attributes:
        robot: The geometry, the limits and the links' masses, without the tool.
        tool_inertial: What the wrist sensor carries, in the tip frame.
        rated_effort: The effort that a drive in each joint's place would be sized for, N·m.
        effort_limit: The effort at which the drive saturates, N·m.
        brake_effort: The friction of the closed brake, N·m.
        armature: The rotor's inertia as the joint feels it, kg·m².
        friction: Coulomb friction, N·m.
        load_friction: Further Coulomb friction for each N·m that the gear carries.
        damping: Viscous friction, N·m·s/rad.
        root_friction: Friction that grows with the square root of the speed, N·m/√(rad/s).
        presliding: The travel over which Coulomb friction reverses, rad; 0 for friction without memory.
        torque_loss: The fraction of the reported effort that does not reach the joint.
        stiffness: Of the gear between rotor and link, N·m/rad; infinite for a rigid one.
        backlash: The full width of the gear's play, rad.
        motor_encoder: Whether position is measured at the rotor, and not at the link.
        forces: What pushes on the arm.
        obstacles: What the arm can touch.
        physics_rate: The least number of physics steps a second.
    """

    robot: Robot
    tool_inertial: Inertial
    rated_effort: Array
    effort_limit: Array
    brake_effort: Array
    armature: Array
    friction: Array
    load_friction: Array
    damping: Array
    root_friction: Array
    presliding: Array
    torque_loss: Array
    stiffness: Array
    backlash: Array
    motor_encoder: bool = False
    forces: tuple[Force, ...] = ()
    obstacles: tuple[Obstacle, ...] = ()
    physics_rate: float

    @property
    def flexible(self) -> bool:
        """Whether any rotor can move against its link."""
        return bool(self.backlash.any() or np.isfinite(self.stiffness).any())

    def copy(self) -> Self:
        """A copy whose arrays a fault may change in place."""
        arrays: dict[str, Any] = {k: v.copy() for k, v in vars(self).items() if isinstance(v, np.ndarray)}
        return replace(self, **arrays)

    def set_up_as(self, other: PlantState) -> Self:
        """These parameters with the geometry and payload of ``other``."""
        return replace(self, **{each.name: getattr(other, each.name) for each in fields(PlantState)})

    def same_as(self, other: Self) -> bool:
        """Whether every value is the same. Robots and tools count as the same only if they are one object."""
        return self is other or all(map(_same, vars(self).values(), vars(other).values()))

    def model(self) -> Robot:
        """The arm as a controller models it: with the tool welded on, and with these drives."""
        return self.robot.carrying(self.tool_inertial).with_joints(
            armature=self.armature,
            friction=self.friction,
            damping=self.damping,
            effort_limit=self.effort_limit,
        )


def _same(one: object, other: object) -> bool:
    if one is other:
        return True
    if isinstance(one, np.ndarray) and isinstance(other, np.ndarray):
        return one.tobytes() == other.tobytes()
    if isinstance(one, tuple) and isinstance(other, tuple):
        return len(one) == len(other) and all(map(_same, one, other))
    return one == other
