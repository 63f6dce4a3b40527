"""The settings of a simulated arm and its sensors."""

from collections.abc import Sequence
from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from bench.core.errors import InputError, under, unknown
from bench.core.samples import Array
from bench.core.settings import Settings
from bench.core.units import FRACTION, Unit

Amount = Annotated[float, Field(ge=0, le=1e9)]
Positive = Annotated[float, Field(gt=0, le=1e9)]
PerJoint = Amount | dict[str, Amount]
"""One number for every joint, or numbers by joint name; a joint that is not named keeps its default."""


def per_joint(
    setting: float | dict[str, float] | None, joints: Sequence[str], default: Array | float
) -> Array:
    """A `PerJoint` setting as an array of shape (J,)."""
    values = np.full(len(joints), default, float)
    if isinstance(setting, dict):
        for joint, value in setting.items():
            if joint not in joints:
                raise InputError(unknown("joint", joint, joints), key=(joint,))
            values[joints.index(joint)] = value
    elif setting is not None:
        values[:] = setting
    return values


def check_joint_names(settings: Settings, joints: Sequence[str]) -> None:
    """Refuse any `PerJoint` value, at any depth of ``settings``, that names a joint that the arm lacks."""
    for key, value in settings:
        with under(key):
            if isinstance(value, Settings):
                check_joint_names(value, joints)
            elif isinstance(value, dict):
                per_joint(value, joints, 0.0)


class PlantSettings(Settings):
    """The simulated arm. Drive values default to a twin's, the URDF's, or else typical ones."""

    friction: PerJoint | None = None
    """Coulomb friction, N·m or N. Typical: 3% of the rated effort."""
    load_friction: PerJoint | None = None
    """Further Coulomb friction, as a fraction of the effort that the gear carries. Default: none."""
    root_friction: PerJoint | None = None
    """Friction at 1 rad/s or m/s that grows with the square root of the speed, N·m or N. Default: none."""
    presliding: PerJoint | None = None
    """The travel over which Coulomb friction reverses (Dahl), rad or m. Default: 0, for no memory."""
    damping: PerJoint | None = None
    """Viscous friction, N·m·s/rad or N·s/m. Typical: 2% of the rated effort per rad/s."""
    armature: PerJoint | None = None
    """The rotor's inertia as the joint feels it, kg·m² or kg. Typical: 1% of the rated effort per rad/s²."""
    effort_limit: Positive | dict[str, Positive] | None = None
    """The effort at which the drive saturates, N·m or N."""
    brake_effort: Positive | dict[str, Positive] | None = None
    """The friction of the closed brake, N·m or N. Default: the rated effort, or 1.5 × gravity if more."""
    stiffness: Positive | dict[str, Positive] | None = None
    """Of the gear between rotor and link, N·m/rad or N/m. Default: rigid."""
    backlash: PerJoint | None = None
    """The full width of the play between rotor and link, rad or m. Default: none."""
    encoder: Literal["link", "motor"] = "link"
    """The side of the gear on which position is measured. Velocity is always the motor's."""
    tool_mass: Annotated[Amount, Unit("kg")] = 0.0
    """A known mass on the wrist sensor, in kg, besides any links that the URDF has from the tip on."""
    tool_center: Annotated[tuple[float, float, float], Unit("m")] = (0.0, 0.0, 0.0)
    """Where that mass is, in the tip frame, m."""
    mass_error: Annotated[float, Unit(FRACTION)] = Field(default=0.03, ge=0, lt=1)
    """Each body's mass and rotor inertia differ from the controller's model by up to this fraction."""
    friction_error: Annotated[float, Unit(FRACTION)] = Field(default=0.15, ge=0, le=1)
    """Each joint's friction differs from the controller's model by up to this fraction."""
    serial_number: int = Field(default=0, ge=0)
    """Fixes those differences. They do not follow `seed`, so every episode and run has the same arm."""
    physics_rate: Annotated[float, Unit("Hz")] = Field(default=200.0, gt=0, le=100_000)
    """The least number of physics steps a second. A tick always has at least one."""
