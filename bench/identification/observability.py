"""What an arm's loads cannot tell about it."""

import numpy as np

from bench.robots import Robot


def why_no_dynamics(robot: Robot | None) -> str | None:
    """Why the robot's motion cannot be turned into loads, if it cannot."""
    if robot is None:
        return "there is no URDF"
    if len(robot.bodies) != len(robot.joints) + 1:
        return "the arm has coupled joints"
    return None


def zero_is_hidden(robot: Robot) -> np.ndarray:
    """For each joint, whether the dynamics are the same whatever its zero, shape (J,).

    That holds for a first joint that slides or is vertical, and for a vertical slide on vertical joints.
    """
    slides, upright = np.array(robot.types) == "prismatic", always_upright(robot)
    hidden = slides & upright
    hidden[0] = slides[0] or upright[0]
    return hidden


def always_upright(robot: Robot) -> np.ndarray:
    """For each joint, whether its axis is vertical in every pose, shape (J,)."""
    upright, rotation, level = [], np.eye(3), True
    for body in robot.chain:
        assert body.joint is not None
        rotation = rotation @ body.placement[:3, :3]
        vertical = abs(rotation[2] @ body.joint.axis) > 0.999
        upright.append(level and vertical)
        level &= vertical or body.joint.type == "prismatic"
    return np.array(upright, bool)
