"""The compiled dynamics against Pinocchio's."""

import numpy as np
import pinocchio as pin
import pytest

from bench.robots import Robot, load_robot
from bench.robots.newton_euler import body_table, forward_dynamics, inverse_dynamics


def arm(name):
    if name != "mimic":
        return load_robot(name)
    mimic = '<child link="wrist_body"/><mimic joint="elbow" multiplier="-0.4" offset="0.2"/>'
    text = load_robot("puma560").urdf.replace('<child link="wrist_body"/>', mimic)
    return Robot.from_urdf(text.replace('<axis xyz="0 0 1"/>', '<axis xyz="0.6 0 0.8"/>', 2), "tool0")


@pytest.mark.parametrize("name", ["puma560", "scara", "planar3", "mimic"])
def test_both_directions_agree_with_pinocchio(name):
    robot, rng = arm(name), np.random.default_rng(0)
    model, table, joints = robot.pinocchio(), body_table(robot), len(robot.joints)
    data, rotors = model.createData(), model.armature.copy()
    for position, velocity, acceleration in rng.uniform(-2, 2, (20, 3, joints)):
        expected, effort = pin.rnea(model, data, position, velocity, acceleration).copy(), np.empty(joints)
        inverse_dynamics(table, position, velocity, acceleration, effort)
        assert effort + rotors * acceleration == pytest.approx(expected, abs=1e-10)
        found = forward_dynamics(table, position, velocity, expected, rotors, np.empty((joints + 2, joints)))
        assert found == pytest.approx(acceleration, abs=1e-9)
