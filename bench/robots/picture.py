"""A robot as a report draws it."""

from collections.abc import Sequence

import numpy as np

from bench.core.exhibits import ArmPicture, Box, Plane, Solid, Sphere
from bench.core.samples import Array
from bench.robots.obstacles import Obstacle
from bench.robots.robot import Robot
from bench.robots.spatial import joint_motion


def arm_picture(
    robot: Robot,
    pose: Array,
    flagged: Sequence[str] = (),
    path: Array | None = None,
    obstacles: Sequence[Obstacle] = (),
) -> ArmPicture:
    """The arm at ``pose`` (J,), with the ``flagged`` joints marked, and the tool's ``path`` (N, 3)."""
    frame = np.eye(4)
    points, names, axes = [frame[:3, 3]], [], []
    for body in robot.chain:
        assert body.joint is not None  # only the base has none
        frame = frame @ body.placement @ joint_motion(body.joint.type, body.joint.axis, body.position(pose))
        points.append(frame[:3, 3])
        names.append(body.joint.name)
        axes.append(frame[:3, :3] @ body.joint.axis)
    points.append((frame @ robot.tip_placement)[:3, 3])
    solids = [_solid(obstacle) for obstacle in obstacles]
    return ArmPicture(robot.name, np.array(points), names, flagged, path, np.array(axes), obstacles=solids)


def _solid(obstacle: Obstacle) -> Solid:
    if obstacle.size:
        return Box(obstacle.center, obstacle.size, obstacle.frame[:3, :3])
    if obstacle.radius:
        return Sphere(obstacle.center, obstacle.radius)
    return Plane(obstacle.center, obstacle.frame[:3, 2])
