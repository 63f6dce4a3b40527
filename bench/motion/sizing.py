"""The drives that an arm's masses call for. A URDF's effort limits are often absent, or a placeholder."""

import numpy as np
import pinocchio as pin

from bench.core.samples import Array
from bench.motion.trajectory import is_prismatic, top_speeds
from bench.robots import Robot

SIZING_ACCELERATION = 5.0
"""rad/s² or m/s². A drive is sized to reach this in the worst pose, at top speed, ..."""
SIZING_MARGIN = 3.0
"""... with this factor to spare."""
WRIST_SHARE = 0.1
"""A wrist is sized for the payload that the shoulder can carry: at least this fraction of the shoulder."""


def worst_loads(robot: Robot) -> tuple[Array, Array]:
    """Each joint's largest gravity load, and the effort that its drive would be sized for."""
    model = robot.pinocchio()
    data = model.createData()
    poses = np.random.default_rng(0).uniform(robot.lower, robot.upper, (32, len(robot.joints)))
    gravity = np.array([np.abs(pin.computeGeneralizedGravity(model, data, pose)) for pose in poses])
    inertia = np.array([np.diag(pin.crba(model, data, pose)).copy() for pose in poses])
    need = (gravity + SIZING_ACCELERATION * inertia).max(axis=0)
    need += robot.friction + robot.damping * top_speeds(robot)
    slides = is_prismatic(robot)
    strongest_alike = np.where(slides, need.max(where=slides, initial=0), need.max(where=~slides, initial=0))
    return gravity.max(axis=0), SIZING_MARGIN * np.maximum(need, WRIST_SHARE * strongest_alike)
