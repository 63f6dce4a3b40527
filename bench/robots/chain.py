"""A robot's geometry from base to tip, as the plain arrays that compiled kernels take."""

from typing import NamedTuple

import numpy as np

from bench.robots.robot import Robot
from bench.robots.spatial import joint_motion


class Chain(NamedTuple):
    """M moving joints, each turning about or sliding along its own z axis, driven by J independent ones."""

    frames: np.ndarray
    """(M + 1, 4, 3): the x, y and z axes and the origin of each joint, then the tip, in the frame before."""
    prismatic: np.ndarray
    """(M,) booleans."""
    drivers: np.ndarray
    """(M,) the independent joint that moves each one: itself, or the joint that it mimics."""
    gears: np.ndarray
    """(M,) how far each moves for one unit of its driver."""
    size: int
    """J."""


def chain_of(robot: Robot) -> Chain:
    """The chain whose joint positions are in the order of `robot.joints`."""
    bodies = robot.chain
    frames, prismatic = [], []
    undo = np.eye(4)
    for body in bodies:
        assert body.joint is not None  # only the base has none
        aligned = turn_z_to(body.joint.axis)
        offset = joint_motion(body.joint.type, body.joint.axis, body.offset)
        frames.append(undo @ body.placement @ offset @ aligned)
        prismatic.append(body.joint.type == "prismatic")
        undo = aligned.T
    frames.append(undo @ robot.tip_placement)
    return Chain(
        np.ascontiguousarray(np.array(frames)[:, :3].swapaxes(1, 2)),
        np.array(prismatic, dtype=bool),
        np.array([body.index for body in bodies], dtype=np.int64),
        np.array([body.multiplier for body in bodies], dtype=float),
        len(robot.joints),
    )


def turn_z_to(axis: np.ndarray) -> np.ndarray:
    """A (4, 4) rotation whose third column is the unit vector `axis`. It is exact for ±x, ±y and ±z."""
    x, y, z = axis.tolist()
    sign = 1.0 if z >= 0 else -1.0
    a = -1 / (sign + z)
    return np.array(
        [
            [1 + sign * x * x * a, x * y * a, x, 0],
            [sign * x * y * a, sign + y * y * a, y, 0],
            [-sign * x, -y, z, 0],
            [0, 0, 0, 1],
        ]
    )
