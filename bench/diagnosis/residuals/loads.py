"""Predicts the efforts and the wrench from the arm's motion, with the doubt that calibration left."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from bench.core.buffer import Tracks
from bench.core.samples import Array
from bench.diagnosis.residuals.sensors import checked
from bench.identification.friction import DRIVE_TERMS, drive_terms
from bench.robots import Robot

if TYPE_CHECKING:
    from bench.identification.dynamics import Dynamics, Terms

EFFORTS, WRENCH = slice(None, -6), slice(-6, None)
"""Where the J efforts and the six axes of the wrench are in an array of the loads."""
DRAWS = 5
"""Besides the best coefficients, a model keeps this many random deviations that fit the calibration too.
Their predictions part on motion that it did not cover, and the limits widen by that much."""
TOOL_TERMS = 30
COULOMB = DRIVE_TERMS.index("coulomb")
"""The friction terms are this one and those after it."""
BREAKAWAY = 1.7
"""A joint at rest may hold this many times its Coulomb friction."""
MOST_COULOMB_DOUBT = 2.5
"""That friction is in doubt by at most this many times itself. It is so on a joint that was idle in the
calibration, where the friction is a guess, and what the joint held was taken for an offset."""
FRICTION_DOUBT = np.array([0.08, 0.08, 0.35, 0.35])
"""The share by which each friction term may change. As the gears warm up, the viscous ones change most."""


@dataclass(frozen=True, eq=False)
class LoadModel:
    """Linear models of each effort and each axis of the wrench.

    Attributes:
        robot: The arm, or None if its dynamics are unknown. The wrench is then taken to be constant.
        units: The unit of each joint's position, and that of its effort.
        links: Coefficients of the rigid-body regressor, shape (J, 1 + DRAWS, 10 J).
        drives: Coefficients of `drive_terms`, shape (J, 1 + DRAWS, 6).
        tool: Coefficients of `tool_terms`, shape (6, 1 + DRAWS, TOOL_TERMS).
        tool_centre: The mean of those terms in the calibration, shape (TOOL_TERMS,).
        base_axes: Whether the wrench is in the axes of the base, not of the tool, shape (1,).
        gain: Effort for each N·m or N, with its sign, shape (J,). Zero where the effort has no model.
        gravity: How much of the URDF's gravity torque the driver takes out of the effort, shape (J,).
        scatter: The residuals' noise in one window, as it adds up over a second, shape (J + 6,).
        presliding: The travel over which friction reverses, shape (J,). Zero where it does so at once.
        ripple: The strongest white noise of each effort and axis in the calibration, shape (J + 6,).
    """

    robot: Robot | None
    units: tuple[tuple[str, str], ...]
    links: Array
    drives: Array
    tool: Array
    tool_centre: Array
    base_axes: Array
    gain: Array
    gravity: Array
    scatter: Array
    presliding: Array
    ripple: Array

    def __post_init__(self) -> None:
        for name, shape in _shapes(len(self.gain)).items():
            object.__setattr__(self, name, checked(name, getattr(self, name), shape))

    @classmethod
    def blank(cls, robot: Robot | None, units: tuple[tuple[str, str], ...]) -> "LoadModel":
        """A model that predicts zero."""
        return cls(robot, units, **{name: np.zeros(shape) for name, shape in _shapes(len(units)).items()})

    def arrays(self) -> dict[str, Array]:
        """Every array, by the name of its field."""
        return {field.name: getattr(self, field.name) for field in fields(self)[2:]}

    def __getstate__(self) -> Mapping[str, Any]:
        return {"robot": self.robot, "units": self.units, **self.arrays()}

    @cached_property
    def dynamics(self) -> "Dynamics":
        """The robot's equations of motion."""
        from bench.identification.dynamics import Dynamics

        assert self.robot is not None
        return Dynamics(self.robot, bool(self.base_axes[0]))

    @cached_property
    def _has_tool(self) -> bool:
        return bool(self.tool.any())

    @cached_property
    def _coulomb_doubt(self) -> Array:
        return _doubt(self.drives[:, 1:, COULOMB])

    def motion(self, windows: Tracks) -> tuple[Array, Array, Array]:
        """The position, speed and acceleration in ``windows``."""
        return windows["readings"][:, : len(self.gain)], windows["speed"], windows["acceleration"]

    def predict(self, windows: Tracks, one_pose: bool = False) -> tuple[Array, Array]:
        """The efforts and the wrench in each window, and by how much each may be off. Both are (F, J + 6).

        A model of ``one_pose`` is there to feel pushes in it, and so takes its guess of friction on trust.
        """
        joints = len(self.gain)
        if self.robot is None:
            return (np.zeros((len(windows["age"]), joints + 6)),) * 2
        motion = self.motion(windows)
        rigid = self.rigid(self.dynamics.terms(*motion, with_tool=self._has_tool))
        drive = drive_terms(motion[1], motion[2], windows["direction"], rigid[:, :joints, 0])
        if one_pose:  # the noise of a resting joint's speed would otherwise count as unknown motion
            drive[..., 1:] *= 1 - windows["rest"][..., None]
        friction = np.einsum("fjt,jt->fj", drive[..., COULOMB:], FRICTION_DOUBT * self.drives[:, 0, COULOMB:])
        rigid[:, :joints] += np.einsum("fjt,jdt->fjd", drive, self.drives)
        predicted, slack = rigid[..., 0], _doubt(rigid[..., 1:])
        if self.gravity.any():
            predicted[:, :joints] -= self.gravity * self.dynamics.gravity(motion[0])
        coulomb = self.coulomb(predicted[:, :joints])
        if not one_pose:
            coulomb = np.hypot(coulomb, np.minimum(self._coulomb_doubt, MOST_COULOMB_DOUBT * coulomb))
        slack[:, :joints] += BREAKAWAY * windows["rest"] * coulomb + abs(friction)
        return predicted, slack

    def coulomb(self, load: Array) -> Array:
        """Each joint's Coulomb friction under a ``load`` (..., J), both in the efforts' unit."""
        return abs(self.drives[:, 0, COULOMB] + self.drives[:, 0, COULOMB + 1] * abs(load))

    def payload_effects(self, terms: "Terms") -> Array:
        """What a mass at the tip, its three moments and its six inertias add to the loads: (F, J + 6, 10)."""
        torques, wrench = self.dynamics.payload_response(terms)
        return np.concatenate([self.gain[:, None] * torques, wrench], axis=1)

    def rigid(self, terms: "Terms") -> Array:
        """What the links and the tool add to each effort and axis, for every draw: (F, J + 6, 1 + DRAWS)."""
        efforts = np.einsum("fjp,jdp->fjd", terms.regressor, self.links)
        wrench = np.einsum("ft,adt->fad", tool_terms(terms) - self.tool_centre, self.tool)
        return np.concatenate([efforts, wrench], axis=1)


def upgraded(arrays: Mapping[str, Array]) -> dict[str, Array]:
    """The arrays of a version 1 model file, with zeros for those that it lacks."""
    shapes = _shapes(len(arrays["gain"]))
    return {name: np.zeros(shapes[name]) for name in ("presliding", "ripple")} | dict(arrays)


def joint_units(robot: Robot | None, joints: int, effort_unit: str | None) -> tuple[tuple[str, str], ...]:
    """Each joint's unit of position and of effort. Without a URDF, the joints are taken to turn."""
    slides = [kind == "prismatic" for kind in robot.types] if robot else [False] * joints
    units = (("m", "N") if each else ("rad", "N·m") for each in slides)
    return tuple((position, "A" if effort_unit == "A" else effort) for position, effort in units)


def tool_terms(terms: "Terms") -> Array:
    """The terms in which any load on the last link is linear, however the sensor is mounted: (F, TOOL_TERMS).

    They are the forces of a mass and its moments, the torques of those moments, and the sensor's own offset.
    """
    columns = np.zeros((len(terms.tool), 3, TOOL_TERMS // 3))
    columns[..., :4], columns[..., 4:7] = terms.tool[:, :3, :4], terms.tool[:, 3:, 1:4]
    columns[..., 7:] = np.eye(3)
    if terms.axes is not None:
        columns = np.einsum("fab,fbc->fac", terms.axes, columns)
    return columns.reshape(-1, TOOL_TERMS)


def _doubt(deviations: Array) -> Array:
    """Three standard deviations, from the `DRAWS` along the last axis."""
    return np.asarray(3 * np.sqrt(np.square(deviations).sum(axis=-1) / DRAWS))


def _shapes(joints: int) -> dict[str, tuple[int, ...]]:
    return {
        "links": (joints, 1 + DRAWS, 10 * joints),
        "drives": (joints, 1 + DRAWS, len(DRIVE_TERMS)),
        "tool": (6, 1 + DRAWS, TOOL_TERMS),
        "tool_centre": (TOOL_TERMS,),
        "base_axes": (1,),
        "gain": (joints,),
        "gravity": (joints,),
        "presliding": (joints,),
        "scatter": (joints + 6,),
        "ripple": (joints + 6,),
    }
