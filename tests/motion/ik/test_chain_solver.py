"""Inverse kinematics for any chain. Pinocchio's forward kinematics is the independent truth."""

import numpy as np
import pinocchio as pin
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from bench.core.errors import InputError
from bench.motion.ik.chain_solver import ChainSolver
from bench.motion.ik.settings import IkSettings
from bench.motion.ik.training import train_solver
from bench.robots import Robot, load_robot

MAKERS = {
    "urdf/plain/erd__panda.urdf": {},
    "urdf/plain/erd__ur5_robot.urdf": {},
    "urdf/plain/oems__dual_panda.urdf": {"tip": "panda_2_hand_tcp"},
    "urdf/plain/oems__open_manipulator.urdf": {},
    "urdf/plain/oems__panda.urdf": {},
    "urdf/plain/robotics-toolbox__kinovaGen3.urdf": {},
    "urdf/plain/robotics-toolbox__puma560_robot.urdf": {},
    "urdf/plain/ros-industrial__irb2400.urdf": {},
    "urdf/plain/ros-industrial__kr16_2.urdf": {},
    "urdf/plain/ros-industrial__lbr_iiwa_14_r820.urdf": {},
    "urdf/plain/ros-industrial__ur10.urdf": {},
    "urdf/plain/ros-industrial__ur10e.urdf": {},
    "urdf/plain/ros-industrial__ur5e.urdf": {},
    "urdf/xacro/scara_description/config/scara.config.xacro": {},
    "urdf/xacro/ur_description/urdf/ur.urdf.xacro": {"xacro_args": {"ur_type": "ur3e"}},
    "tiago/tiago_48_schunk.urdf": {},
}


def poses_of(robot, q):
    """(N, 7): x, y, z and the quaternion of the tip."""
    model = robot.pinocchio()
    data, frame, rows = model.createData(), model.getFrameId(robot.tip), []
    for pose in np.atleast_2d(q):
        pin.framesForwardKinematics(model, data, np.array(pose))
        rows.append(pin.SE3ToXYZQUAT(data.oMf[frame]))
    return np.array(rows)


def met(robot, answers, targets, tolerance=1e-6):
    """Which answers put the tip at their targets. Also checks the limits, and the errors that they report."""
    assert ((robot.lower <= answers.joints) & (answers.joints <= robot.upper)).all()
    reached = poses_of(robot, answers.joints)
    distances, angles = np.linalg.norm(reached[:, :3] - targets[:, :3], axis=1), np.zeros(len(targets))
    if targets.shape[1] == 7:
        angles = (Rotation.from_quat(reached[:, 3:]) * Rotation.from_quat(targets[:, 3:]).inv()).magnitude()
    assert answers.error == pytest.approx(distances, abs=1e-9)
    assert answers.angle_error == pytest.approx(angles, abs=1e-6)
    return (distances <= tolerance) & (angles <= tolerance)


def random_poses(robot, count, seed=1):
    return np.random.default_rng(seed).uniform(robot.lower, robot.upper, (count, len(robot.joints)))


@pytest.mark.acceptance
@pytest.mark.parametrize("file", MAKERS)
def test_reachable_poses_and_positions_are_solved_on_makers_arms(data, size, file):
    robot = load_robot(data / file, **MAKERS[file])
    solver, targets = ChainSolver(robot), poses_of(robot, random_poses(robot, size(1000, 50_000)))
    for rows in (targets, targets[:, :3]):
        answers = solver.solve(rows)
        assert answers.reachable.mean() >= 0.9995
        assert met(robot, answers, rows).mean() >= 0.9995
    assert solver.solve(targets.round(6)).reachable.mean() >= 0.995


@pytest.mark.acceptance
@pytest.mark.parametrize("name", ["erd__ur5_robot", "erd__panda", "ros-industrial__irb2400"])
def test_poses_on_limits_and_at_singularities_are_solved(data, size, name):
    robot = load_robot(data / f"urdf/plain/{name}.urdf")
    q = random_poses(robot, size(1000, 20_000))
    pick = np.random.default_rng(2).integers(9, size=q.shape)
    q = np.select([pick == 0, pick == 1, pick == 2], [robot.lower, robot.upper, 0.0], q).clip(
        robot.lower, robot.upper
    )
    targets = poses_of(robot, q)
    assert met(robot, ChainSolver(robot).solve(targets), targets, 1e-5).mean() >= 0.998


@given(st.integers(1, 9), st.integers(0, 10**6))
def test_any_chain(serial, count, seed):
    """With skew axes, slides and uneven limits."""
    rng, joints = np.random.default_rng(seed), []
    for kind in rng.choice(["revolute", "revolute", "revolute", "prismatic"], count):
        lower, span = (rng.uniform(-4, 1), rng.uniform(1, 8)) if kind == "revolute" else (-0.1, 0.5)
        joints.append(
            (kind, rng.uniform(-0.3, 0.3, 3), rng.uniform(-3, 3, 3), rng.normal(size=3), lower, lower + span)
        )
    robot = Robot.from_urdf(serial(joints, rng.uniform(-0.2, 0.2, 3)))
    targets = poses_of(robot, random_poses(robot, 50))
    for rows in (targets, targets[:, :3]):
        assert met(robot, ChainSolver(robot).solve(rows), rows).all()


def test_a_mimic_joint_follows_its_leader():
    text = load_robot("planar3").urdf.replace(
        '<child link="hand"/>', '<child link="hand"/><mimic joint="elbow" multiplier="-0.5" offset="0.2"/>'
    )
    robot = Robot.from_urdf(text)
    targets = poses_of(robot, random_poses(robot, 100))
    assert len(robot.joints) == 2 and met(robot, ChainSolver(robot).solve(targets), targets).all()


@pytest.mark.parametrize("name", ["erd__ur5_robot", "erd__panda", "ros-industrial__kr16_2"])
@pytest.mark.parametrize("spread", [0.05, 0.5, 2.0])
def test_the_answer_is_as_near_to_the_start_as_a_known_solution(data, name, spread):
    robot = load_robot(data / f"urdf/plain/{name}.urdf")
    q = random_poses(robot, 300)
    targets, starts = (
        poses_of(robot, q),
        np.random.default_rng(3).normal(q, spread).clip(robot.lower, robot.upper),
    )
    answers = ChainSolver(robot).solve(targets, starts)
    assert met(robot, answers, targets).all()
    travel = np.linalg.norm(answers.joints - starts, axis=1)
    assert np.mean(travel <= 1.02 * np.linalg.norm(q - starts, axis=1)) >= 0.98


def test_a_continuous_joint_stays_next_to_a_start_that_has_wound_on():
    robot = Robot.from_urdf(load_robot("planar2").urdf.replace('"revolute"', '"continuous"'))
    target = poses_of(robot, [0.5, 1.0])
    assert ChainSolver(robot).solve(target, [13, 1]).joints[0] == pytest.approx([0.5 + 4 * np.pi, 1])
    assert ChainSolver(robot).solve(target).joints[0] == pytest.approx([0.5, 1])


def test_an_unreachable_position_or_orientation_is_said_to_be_so():
    robot = load_robot("scara")
    targets = poses_of(robot, [[0.3, 1.0, 0.1]] * 3)
    targets[1, 0] += 5
    targets[2, 3:] = (Rotation.from_quat(targets[2, 3:]) * Rotation.from_euler("x", np.pi)).as_quat()
    answers = ChainSolver(robot).solve(targets)
    assert answers.reachable.tolist() == met(robot, answers, targets).tolist() == [True, False, False]


@pytest.mark.parametrize(
    ("targets", "start", "cause"),
    [
        ([0.4, 0.1, 0.2, 0], None, "x,y,z or x,y,z,qx,qy,qz,qw"),
        ([0.4, np.nan, 0.2], None, "y of target 1 is nan"),
        ([0.4, 0.1, 0.2, 0, 0, 0, 0], None, "length of 1, not 0"),
        ([0.4, 0.1, 0.2], [0, 1], "each start must be 3 numbers"),
        ([0.4, 0.1, 0.2], [0, 45, 0], "the start of 'elbow' is 45"),
        ([0.4, 0.1, 0.2], [[0, 1, 0]] * 2, "1 targets, but 2 starts"),
    ],
)
def test_mistakes_are_named(targets, start, cause):
    with pytest.raises(InputError, match=cause):
        ChainSolver(load_robot("scara")).solve(targets, start)


def test_a_model_meets_a_full_pose_with_all_joints_and_keeps_to_its_branch(trained):
    robot = load_robot("puma560")
    targets = poses_of(robot, random_poses(robot, 300))
    answers = trained("puma560").solve(targets)
    assert answers.joint_names == robot.joints and met(robot, answers, targets).all()
    up = train_solver(robot, IkSettings(branch="front-up", rules=9)).solve(targets)
    assert set(up.branch[up.reachable]) == {"front-up"}
    assert up.reachable[answers.branch == "front-up"].all() and not up.reachable.all()
