"""Writes an arm as the URDF that PyBullet loads: one link a rigid body, with no meshes and no limits."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from bench.core.samples import Array
from bench.robots import Robot
from bench.robots.spatial import Inertial, placement

# The engine divides by each body's inertia, so a bare frame or a point mass gets these.
LEAST_MASS = 1e-6
LEAST_INERTIA = 1e-9


class Principal(NamedTuple):
    """A body as PyBullet wants it: mass, the (4, 4) frame of its principal axes, and three moments."""

    mass: float
    frame: Array
    moments: Array

    @classmethod
    def of(cls, inertial: Inertial) -> "Principal":
        moments, axes = np.linalg.eigh(inertial.inertia)
        frame = np.eye(4)
        frame[:3, :3], frame[:3, 3] = axes * np.sign(np.linalg.det(axes)), inertial.centre
        return cls(max(inertial.mass, LEAST_MASS), frame, np.maximum(moments, LEAST_INERTIA))

    def inertial(self) -> Inertial:
        return Inertial(self.mass, np.zeros(3), np.diag(self.moments)).moved(self.frame)


def engine_urdf(robot: Robot, masses: list[Principal], visuals: Sequence[str] = ()) -> str:
    """PyBullet's joint i moves ``robot.bodies[i + 1]``.

    Args:
        robot: The geometry.
        masses: One for each moving body.
        visuals: For each body, the base first, its ``<visual>`` elements.
    """
    return "\n".join(['<robot name="arm">', *_elements(robot, masses, visuals), "</robot>"])


def origin(frame: Array) -> str:
    """The ``<origin>`` of a (4, 4) placement."""
    rotation = frame[:3, :3]
    # Roll and pitch are taken from what yaw leaves, which stays exact where pitch is a right angle.
    yaw = np.arctan2(rotation[1, 0], rotation[0, 0])
    rest = placement(rpy=(0, 0, -yaw))[:3, :3] @ rotation
    rpy = np.arctan2(-rest[1, 2], rest[1, 1]), np.arctan2(-rest[2, 0], rest[0, 0]), yaw
    return f'<origin xyz="{words(frame[:3, 3])}" rpy="{words(rpy)}"/>'


def _elements(robot: Robot, masses: list[Principal], visuals: Sequence[str]) -> Iterator[str]:
    for number, mass in enumerate([Principal(0.0, np.eye(4), np.zeros(3)), *masses]):
        # The moments are set after loading: the parser would zero any that break the triangle inequality.
        yield (
            f'<link name="{number}"><inertial>{origin(mass.frame)}<mass value="{words([mass.mass])}"/>'
            '<inertia ixx="1" iyy="1" izz="1" ixy="0" ixz="0" iyz="0"/></inertial>'
            f"{''.join(visuals[number : number + 1])}</link>"
        )
    for number, body in enumerate(robot.bodies):
        if body.joint:
            kind = "prismatic" if body.joint.type == "prismatic" else "continuous"
            # To PyBullet, a lower limit above the upper means none. The drives model the stops.
            yield (
                f'<joint name="{number}" type="{kind}"><parent link="{body.parent}"/><child link="{number}"/>'
                f'{origin(body.placement)}<axis xyz="{words(body.joint.axis)}"/>'
                '<limit lower="1" upper="-1"/></joint>'
            )


def words(numbers: Iterable[float]) -> str:
    """Numbers as an attribute holds them, to the last digit."""
    return " ".join(repr(float(number)) for number in numbers)
