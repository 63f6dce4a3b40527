import pickle

import numpy as np
import pinocchio as pin
import pytest
from scipy.spatial.transform import Rotation

from bench.core.errors import InputError
from bench.core.settings import parse
from bench.motion.trajectories.cartesian import Cartesian
from bench.robots import Robot, load_robot
from bench.robots.chain import chain_of
from bench.robots.kinematics import forward

TIME = np.arange(0, 25, 2e-3)


def follow(robot, **settings):
    trajectory = parse(Cartesian, settings)
    trajectory.check(robot)
    return pickle.loads(pickle.dumps(trajectory.prepared(robot))).plan(robot, np.random.default_rng(0))(TIME)


def tool_path(robot, setpoints):
    """Also checks what every trajectory must do."""
    q, velocity, acceleration = setpoints
    assert not velocity[0].any()
    assert np.gradient(q, TIME, axis=0)[1:-1] == pytest.approx(velocity[1:-1], abs=2e-3)
    assert np.gradient(velocity, TIME, axis=0)[1:-1] == pytest.approx(acceleration[1:-1], abs=0.3)
    assert (np.abs(velocity) <= robot.velocity_limit).all()
    model = robot.pinocchio()
    data, points = model.createData(), []
    for pose in q:
        pin.framesForwardKinematics(model, data, pose)
        points.append(data.oMf[model.getFrameId(robot.tip)].translation.copy())
    return np.array(points)


def test_a_square_is_drawn_straight_at_the_speed_asked_for():
    robot = load_robot("planar2")
    points = tool_path(
        robot, follow(robot, points=[[0.2, 0.9], [0.7, 0.9], [0.7, 1.4], [0.2, 1.4]], speed=0.4)
    )
    assert np.abs(points[:, :2] - (0.45, 1.15)).max(axis=1) == pytest.approx(0.25, abs=1e-7)
    assert np.ptp(points[:, :2], axis=0) == pytest.approx(0.5)
    assert np.linalg.norm(np.gradient(points, TIME, axis=0), axis=1).max() == pytest.approx(0.4, rel=1e-3)


def assert_circle(robot, center, **settings):
    points = tool_path(robot, follow(robot, circle={"center": center, "radius": 0.1}, speed=10, **settings))
    assert np.linalg.norm(points - center, axis=1) == pytest.approx(0.1, abs=1e-6)
    assert np.ptp(points, axis=0) == pytest.approx([0.2, 0.2, 0], abs=1e-4)


@pytest.mark.parametrize("name", ["scara", "puma560"])
def test_circles_slow_down_for_the_joints(name):
    assert_circle(load_robot(name), [0.4, 0.1, 0.25])


@pytest.mark.parametrize(
    "file",
    ["erd__ur5_robot", "erd__panda", "robotics-toolbox__kinovaGen3", "ros-industrial__lbr_iiwa_14_r820"],
)
def test_arms_without_a_closed_form_repeat_a_circle_without_drifting(data, file):
    assert_circle(load_robot(data / f"urdf/plain/{file}.urdf"), [0.45, 0.1, 0.4])


def test_start_chooses_the_pose_of_an_arm_without_a_closed_form(data):
    robot, start = load_robot(data / "urdf/plain/erd__ur5_robot.urdf"), [0, -1.2, 1.4, -1.8, -1.57, 0]
    q = follow(robot, points=[[0.6, 0.1, 0.3], [0.5, -0.2, 0.4]], start=start).position
    assert q[0] == pytest.approx(start, abs=0.2)
    with pytest.raises(InputError, match=r"cannot reach x = 0\.9"):
        follow(robot, points=[[0.6, 0.1, 0.3], [2, 0.1, 0.3]], start=start)


@pytest.mark.parametrize("file", ["erd__ur5_robot", "erd__panda", "ros-industrial__irb2400"])
def test_full_poses_turn_the_tool_evenly_along_the_line(data, file):
    robot, far = load_robot(data / f"urdf/plain/{file}.urdf"), 0.5 * ("irb" in file)
    down, tilted = Rotation.from_euler("xy", [[np.pi, 0], [np.pi, 0.6]])
    points = [[0.4 + far, -0.1, 0.4 + far, *down.as_quat()], [0.5 + far, 0.2, 0.4 + far, *-tilted.as_quat()]]
    setpoints = follow(robot, points=points)
    done = (tool_path(robot, setpoints)[::50, 1] + 0.1) / 0.3
    turns = Rotation.from_matrix(forward(chain_of(robot), setpoints.position[::50])[1]) * down.inv()
    assert np.ptp(done) == pytest.approx(1)
    assert turns.as_rotvec() == pytest.approx(np.outer(done, [0, 0.6, 0]), abs=1e-5)


def test_the_branch_is_one_that_reaches_the_whole_path():
    robot, near = load_robot("scara"), [0.5, 0, 0.2]
    assert (follow(robot, points=[near, [0.4, 0.2, 0.3]]).position[:, 1] > 0).all()
    assert (follow(robot, points=[near, [0.4, 0.2, 0.3]], branch="left").position[:, 1] < 0).all()
    behind = follow(robot, points=[[0, -0.5, 0.2], [-0.35, -0.35, 0.2]], repeat=False)
    assert (behind.position[:, 1] < 0).all()
    assert not behind.velocity[-1000:].any()


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({}, "either 'points' or 'circle'"),
        ({"points": [[0.5, 0, 0.2], [0.5, 0.1]]}, r"points.1: .* 3 numbers \(x, y, z\)"),
        ({"points": [[0.5, 0, 0.2], [0.9, 0, 0.2]]}, "cannot reach x = 0.65"),
        ({"points": [[0, 0.5, 0.2], [0, -0.5, 0.2]]}, "cannot reach"),
        ({"circle": {"center": [0.4, 0, 0.2], "radius": 0.1}, "branch": "up"}, "right, left"),
        ({"circle": {"center": [0.4, 0, 0.2], "radius": 0.1}, "start": [0, 1, 0]}, "chosen by 'branch'"),
    ],
)
def test_an_impossible_path_is_refused_before_running(settings, cause):
    with pytest.raises(InputError, match=cause):
        parse(Cartesian, settings).check(load_robot("scara"))


def test_a_path_that_winds_a_joint_or_flips_it_is_refused():
    planar = load_robot("planar2").urdf.replace('"revolute"', '"continuous"')
    around = {"center": [0, 0], "radius": 1.2}
    with pytest.raises(InputError, match="winds a joint"):
        follow(Robot.from_urdf(planar), circle=around)
    once = follow(Robot.from_urdf(planar), circle=around, repeat=False, speed=2).position
    assert once[-1] - once[0] == pytest.approx([2 * np.pi, 0], abs=1e-6)
    folding = Robot.from_urdf(planar.replace('"0.7 0 0"', '"1 0 0"'))
    with pytest.raises(InputError, match="would have to jump"):
        follow(folding, points=[[1, 0.001], [-0.9, 0.001]])
