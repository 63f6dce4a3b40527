"""Robot arms from URDF: their joints, rigid bodies and kinematics."""

from bench.robots.robot import Robot, builtin_robots, load_robot

__all__ = ["Robot", "builtin_robots", "load_robot"]
