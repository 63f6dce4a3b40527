"""The shipped URDFs against the published parameters."""

import csv

import numpy as np
import pinocchio as pin
import pytest

from bench.robots import load_robot


def turn(axis, angle):
    return pin.SE3(pin.utils.rotate(axis, angle), np.zeros(3))


def slide(x=0.0, z=0.0):
    return pin.SE3(np.eye(3), np.array([x, 0, z]))


def tool_pose(name, pose):
    model = pin.buildModelFromXML(load_robot(name).urdf)
    data = model.createData()
    pin.framesForwardKinematics(model, data, np.array(pose))
    return data.oMf[model.getFrameId("tool0")].homogeneous


def test_the_puma_has_its_modified_dh_geometry_and_limits():
    pose, expected = np.random.default_rng(0).uniform(-1, 1, 6), pin.SE3.Identity()
    twists = np.radians([0, -90, 0, 90, -90, 90])
    rows = zip(twists, [0, 0, 0.4318, -0.02032, 0, 0], [0, 0.14909, 0, 0.43307, 0, 0], pose, strict=True)
    for twist, a, d, angle in rows:
        expected = expected * turn("x", twist) * slide(x=a) * turn("z", angle) * slide(z=d)
    assert tool_pose("puma560", pose) == pytest.approx(expected.homogeneous, abs=1e-12)
    robot = load_robot("puma560")
    assert robot.tip == "tool0"
    assert np.degrees(robot.lower) == pytest.approx([-160, -225, -45, -110, -100, -266])
    assert np.degrees(robot.upper) == pytest.approx([160, 45, 225, 170, 100, 266])


def test_the_puma_has_the_gravity_torques_of_the_standard_dh_parameters(data):
    theirs, frame = pin.Model(), pin.SE3.Identity()
    with (data / "puma560/corke_standard_dh.csv").open() as file:
        for number, text in enumerate(csv.DictReader(file)):
            row = {key: float(value) for key, value in text.items()}
            theirs.addJoint(number, pin.JointModelRZ(), frame, f"joint{number}")
            frame = slide(row["a"], row["d"]) * turn("x", np.radians(row["alpha_deg"]))
            centre = np.array([row["rx"], row["ry"], row["rz"]])
            theirs.appendBodyToJoint(number + 1, pin.Inertia(row["m"], centre, np.zeros((3, 3))), frame)
    ours = pin.buildModelFromXML(load_robot("puma560").urdf)
    turned = np.pi * np.array([0, 1, 1, 0, 0, 0])  # between the two conventions' zero poses
    for pose in np.random.default_rng(0).uniform(-3, 3, (50, 6)):
        expected = pin.computeGeneralizedGravity(theirs, theirs.createData(), pose + turned)
        found = pin.computeGeneralizedGravity(ours, ours.createData(), pose)
        # Of up to 46 N·m. The two sources put link 4's centre of mass 38 mm apart, which is 0.31 N·m.
        assert found == pytest.approx(expected, abs=0.32)


@pytest.mark.parametrize(
    ("name", "lengths", "upper"),
    [("planar2", [1, 0.7], [90, 180]), ("planar3", [1, 0.7, 0.5], [60, 90, 180])],
)
def test_the_planar_arms_have_their_lengths_and_limits(name, lengths, upper):
    pose = [0.3, 0.9, 1.4][: len(lengths)]
    tip = lengths @ np.exp(1j * np.cumsum(pose))
    assert tool_pose(name, pose)[:3, 3] == pytest.approx([tip.real, tip.imag, 0])
    assert np.degrees(load_robot(name).upper) == pytest.approx(upper)
    assert not load_robot(name).lower.any()


def test_the_scara_turns_twice_and_lifts():
    assert load_robot("scara").joints == ("shoulder", "elbow", "lift")
    assert tool_pose("scara", [0, np.pi / 2, 0.1])[:3, 3] == pytest.approx([0.35, 0.3, 0.25])
