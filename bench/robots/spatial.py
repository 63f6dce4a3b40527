"""Rigid placements, as 4×4 matrices, and the mass properties of rigid bodies."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np


def placement(xyz: Sequence[float] = (0, 0, 0), rpy: Sequence[float] = (0, 0, 0)) -> np.ndarray:
    """The (4, 4) placement of a URDF `<origin>`: metres, and roll, pitch and yaw about fixed axes."""
    sr, sp, sy = map(math.sin, rpy)
    cr, cp, cy = map(math.cos, rpy)
    return np.array(
        [
            [cy * cp, cy * sp * sr - sy * cr, cy * sp * cr + sy * sr, xyz[0]],
            [sy * cp, sy * sp * sr + cy * cr, sy * sp * cr - cy * sr, xyz[1]],
            [-sp, cp * sr, cp * cr, xyz[2]],
            [0.0, 0.0, 0.0, 1.0],
        ]
    )


def rotations_of(quaternions: np.ndarray) -> np.ndarray:
    """The rotations (..., 3, 3) of quaternions (..., 4), given as x, y, z, w and of any length but 0."""
    unit = quaternions / np.linalg.norm(quaternions, axis=-1, keepdims=True)
    cross = np.cross(np.eye(3), unit[..., None, :3])
    return np.eye(3) + 2 * unit[..., 3, None, None] * cross + 2 * cross @ cross


def roll_pitch_yaw(rotation: np.ndarray) -> list[float]:
    """The angles from which `placement` makes a rotation (3, 3), exact also at a pitch of ±90°."""
    yaw = math.atan2(rotation[1, 0], rotation[0, 0]) if math.hypot(*rotation[:2, 0]) > 1e-14 else 0.0
    rest = placement(rpy=(0, 0, -yaw))[:3, :3] @ rotation
    return [math.atan2(-rest[1, 2], rest[1, 1]), math.atan2(-rest[2, 0], rest[0, 0]), yaw]


def joint_motion(kind: str, axis: np.ndarray, position: float) -> np.ndarray:
    """The (4, 4) motion of a joint that slides along, or turns about, the unit vector `axis`."""
    motion = np.eye(4)
    if kind == "prismatic":
        motion[:3, 3] = position * axis
    elif position:
        cross = np.cross(np.eye(3), axis)
        motion[:3, :3] += math.sin(position) * cross + (1 - math.cos(position)) * cross @ cross
    return motion


@dataclass(frozen=True, eq=False)
class Inertial:
    """Mass (kg), its centre (m, (3,)) and the inertia about that centre (kg·m², (3, 3)), in one frame."""

    mass: float
    centre: np.ndarray
    inertia: np.ndarray

    @classmethod
    def none(cls) -> "Inertial":
        """The mass properties of a bare frame."""
        return cls(0.0, np.zeros(3), np.zeros((3, 3)))

    def moved(self, frame: np.ndarray) -> "Inertial":
        """The same body, seen from a frame in which its own has the (4, 4) placement `frame`."""
        rotation = frame[:3, :3]
        return Inertial(
            self.mass, rotation @ self.centre + frame[:3, 3], rotation @ self.inertia @ rotation.T
        )

    def __add__(self, other: "Inertial") -> "Inertial":
        """Both bodies welded together."""
        mass = self.mass + other.mass
        if mass == 0:
            return Inertial(0.0, self.centre, self.inertia + other.inertia)
        gap = other.centre - self.centre
        parallel_axis = self.mass * other.mass / mass * (gap @ gap * np.eye(3) - np.outer(gap, gap))
        centre = self.centre + other.mass / mass * gap
        return Inertial(mass, centre, self.inertia + other.inertia + parallel_axis)
