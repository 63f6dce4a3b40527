import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bench.core.errors import InputError
from bench.motion.ik.arm import wrap
from bench.motion.ik.newton import refine
from bench.motion.ik.settings import IkSettings
from bench.motion.ik.training import train_solver
from bench.robots import Robot, load_robot
from bench.robots.kinematics import jacobian

ARMS = ["planar2", "planar3", "scara", "puma560"]
O, Z = (0, 0, 0), (0, 0, 1)  # noqa: E741
PUMA_STRETCHED = np.pi / 2 + np.arctan2(0.02032, 0.43307)


def poses(solver, count, seed=7):
    return np.random.default_rng(seed).uniform(
        solver.arm.lower, solver.arm.upper, (count, len(solver.joints))
    )


def hard_poses(solver, count):
    """A third of all joint values lie on a limit."""
    q, pick = poses(solver, count), np.random.default_rng(8).integers(6, size=(count, len(solver.joints)))
    return np.where(pick == 0, solver.arm.lower, np.where(pick == 1, solver.arm.upper, q))


def misses(truth, solver, q, targets, link="tool0"):
    """Also checks the limits."""
    assert ((solver.arm.lower <= q) & (q <= solver.arm.upper)).all()
    gaps = truth(solver.robot.urdf, q, solver.coordinates, link) - targets
    if "phi" in solver.coordinates:
        gaps[:, -1] = wrap(gaps[:, -1])
    return np.linalg.norm(gaps, axis=1)


@pytest.mark.acceptance
@pytest.mark.parametrize(("name", "bound"), [("planar2", 0.002), ("planar3", 0.003)])
def test_anfis_alone_over_the_whole_joint_range(truth, size, name, bound):
    for seed in range(size(1, 10)):
        solver = train_solver(load_robot(name), seed=seed)
        q = poses(solver, size(5000, 50_000))
        errors = solver.solve(truth(solver.robot.urdf, q, solver.coordinates), refine=False).joints - q
        assert solver.most_rules <= 49
        assert 1e-7 < np.sqrt(np.mean(errors**2, axis=0)).max() <= bound  # a closed form would be exact


@pytest.mark.acceptance
def test_anfis_alone_on_the_papers_patch(trained):
    x, y = (axis.ravel() for axis in np.meshgrid(np.linspace(0, 0.2, 21), np.linspace(0.8, 1, 21)))
    elbow = np.arccos((x**2 + y**2 - 1.49) / 1.4)
    shoulder = np.arctan2(y, x) - np.arctan2(0.7 * np.sin(elbow), 1 + 0.7 * np.cos(elbow))
    paper = train_solver(load_robot("planar2"), IkSettings(inputs="cartesian", trainer="hybrid"))
    for solver, low, high in ((trained("planar2"), 0, 0.0005), (paper, 0.0005, 0.01)):
        answers = solver.solve(np.column_stack([x, y]), refine=False)
        assert low < np.abs(answers.joints - np.column_stack([shoulder, elbow])).max() <= high


@pytest.mark.acceptance
@pytest.mark.parametrize("name", ARMS)
def test_reachable_targets_are_solved_singular_ones_too(trained, truth, size, name):
    solver = trained(name)
    q = hard_poses(solver, size(10_000, 200_000))
    near = np.random.default_rng(9).choice([0, 1e-7, 1e-5, 1e-3], len(q[::4]))
    if name == "puma560":
        q[::4, 2] = PUMA_STRETCHED + near
        # The wrist centre straight above or below the shoulder.
        along = 0.4318 - 0.02032 * np.cos(q[1::4, 2]) + 0.43307 * np.sin(q[1::4, 2])
        across = 0.02032 * np.sin(q[1::4, 2]) + 0.43307 * np.cos(q[1::4, 2])
        q[1::4, 1] = np.arctan2(along, -across) % np.pi - np.pi + near
    else:
        q[::4, 1] = near
    q = np.clip(q, solver.arm.lower, solver.arm.upper)
    if name == "puma560":
        singular = np.abs(np.linalg.det(jacobian(solver.arm.chain, q)[:, :3])) < 1e-3
        assert singular[::4].all() and singular[1::4].all()
    targets = truth(solver.robot.urdf, q, solver.coordinates)

    answers = solver.solve(targets)
    assert answers.reachable.all()
    assert misses(truth, solver, answers.joints, targets).max() <= 1e-6
    # The same without the closed form to fall back on.
    newton = refine(solver.arm, targets, solver.solve(targets, refine=False).joints)
    assert np.mean(misses(truth, solver, newton.joints, targets) <= 1e-6) >= 0.9999
    assert solver.solve(targets.round(6)).reachable.all()


@pytest.mark.acceptance
@pytest.mark.parametrize("name", ARMS)
def test_no_unreachable_target_is_called_reachable(trained, truth, size, name):
    solver, rng = trained(name), np.random.default_rng(3)
    targets = truth(solver.robot.urdf, hard_poses(solver, size(6000, 100_000)), solver.coordinates)
    targets += rng.normal(size=targets.shape) * 10 ** rng.uniform(-6, 0, (len(targets), 1))
    refined, alone = solver.solve(targets), solver.solve(targets, refine=False)
    assert 0.1 < refined.reachable.mean() < 0.95
    assert (refined.reachable == alone.reachable).all()
    assert (misses(truth, solver, refined.joints, targets)[refined.reachable] <= 1e-6).all()
    for answers in (refined, alone):
        reported = np.hypot(answers.error, answers.angle_error)
        assert reported == pytest.approx(misses(truth, solver, answers.joints, targets), abs=1e-9)


def test_reachability_does_not_depend_on_the_quality_of_the_model(trained, truth):
    poor = train_solver(load_robot("puma560"), IkSettings(rules=1, inputs="cartesian"))
    targets = np.random.default_rng(0).uniform(-1, 1, (2000, 3))
    good, alone, refined = trained("puma560").solve(targets), poor.solve(targets, False), poor.solve(targets)
    assert (alone.reachable == good.reachable).all()
    assert np.median(alone.error[good.reachable]) > 0.05
    assert refined.joints == pytest.approx(good.joints, abs=1e-4)


def test_the_default_prefers_one_branch_and_a_chosen_branch_is_kept_to(trained, truth):
    solver = trained("scara")
    q = poses(solver, 2000)
    targets = truth(solver.robot.urdf, q)
    answers = solver.solve(targets)
    assert answers.joints[q[:, 1] > 0] == pytest.approx(q[q[:, 1] > 0], abs=1e-4)
    assert ((answers.joints[:, 1] > 0) == (answers.branch == "right")).all()
    assert 0 < np.mean(answers.branch == "left") < 0.25

    left = train_solver(solver.robot, IkSettings(branch="left")).solve(targets)
    assert left.joints[q[:, 1] < 0] == pytest.approx(q[q[:, 1] < 0], abs=1e-4)
    assert (left.joints[:, 1] <= 1e-6).all()
    assert not left.reachable.all()
    with pytest.raises(InputError, match="rule out the branch 'left'; they admit: right"):
        train_solver(load_robot("planar2"), IkSettings(branch="left"))


@pytest.mark.parametrize("branch", ["front-up", "front-down", "back-up", "back-down"])
def test_the_pumas_branches_are_what_their_names_say(truth, branch):
    robot, target = load_robot("puma560"), np.array([0.1, 0.5, 0.5])
    answer = train_solver(robot, IkSettings(branch=branch, rules=9)).solve(target)
    assert answer.reachable.all()
    ahead = np.array([np.cos(answer.joints[0, 0]), np.sin(answer.joints[0, 0]), 0])
    elbow = truth(robot.urdf, answer.joints, link="forearm")[0]
    above = elbow[2] > target[2] * (elbow @ ahead) / (target @ ahead)
    assert f"{'front' if target @ ahead > 0 else 'back'}-{'up' if above else 'down'}" == branch


@given(st.sampled_from(["RR", "RRR", "RRP", "PRR", "RPR", "RRPR", "elbow"]), st.integers(0, 10**6))
def test_any_arm_of_a_supported_shape(serial, truth, kinds, seed):
    """With offsets, turned zeros, reversed axes, uneven limits, and a tilted base where phi allows one."""
    rng, joints = np.random.default_rng(seed), []
    for number, kind in enumerate("RRR" if kinds == "elbow" else kinds):
        rpy = [0, 0, rng.uniform(-3, 3)]
        if number == 0 and kinds not in ("RRR", "RRPR"):
            rpy[0] = rng.choice([0, np.pi, np.pi / 2, 0.4])
        if number == 1 and kinds == "elbow":
            rpy[0] = rng.choice([np.pi / 2, -1.57])
        lower, span = (rng.uniform(-4, 1), rng.uniform(1, 8)) if kind == "R" else (-0.1, 0.4)
        axis, name = (0, 0, rng.choice([-1, 1])), {"R": "revolute", "P": "prismatic"}[kind]
        joints.append((name, rng.uniform(-0.5, 0.5, 3), rpy, axis, lower, lower + span))
    solver = train_solver(Robot.from_urdf(serial(joints, rng.uniform(0.1, 0.4, 3))), IkSettings(samples=800))
    targets = truth(solver.robot.urdf, hard_poses(solver, 500), solver.coordinates)
    answers = solver.solve(targets)
    assert answers.reachable.all()
    assert misses(truth, solver, answers.joints, targets).max() <= 1e-6
    assert np.median(solver.solve(targets, refine=False).error) < 1e-3


@pytest.mark.parametrize("flip", [np.pi, 3.14])
def test_equal_links_fold_onto_the_base_and_a_rounded_pi_is_still_parallel(serial, truth, flip):
    joints = [
        ("revolute", O, O, Z, 0.5, 2),
        ("revolute", (0.4, 0, 0), (flip, 0, 0), Z, -np.pi, np.pi),
        ("prismatic", (0.4, 0, 0), O, Z, 0, 0.3),
    ]
    solver = train_solver(Robot.from_urdf(serial(joints, O)))
    q = poses(solver, 2000)
    q[0] = 1, np.pi, 0
    targets = truth(solver.robot.urdf, q)
    answers = solver.solve(targets)
    assert answers.reachable.all()
    assert misses(truth, solver, answers.joints, targets).max() <= 1e-6


@pytest.mark.parametrize(
    ("file", "link", "point"),
    [
        ("plain/ros-industrial__irb2400.urdf", "link_5", "wrist centre"),
        ("plain/ros-industrial__kr16_2.urdf", "link_5", "wrist centre"),
        ("xacro/scara_description/config/scara.config.xacro", "tool0", "tool0"),
    ],
)
def test_makers_arms(data, truth, file, link, point):
    solver = train_solver(load_robot(data / "urdf" / file))
    targets = truth(solver.robot.urdf, hard_poses(solver, 2000), link=link)
    assert solver.arm.point == point
    assert misses(truth, solver, solver.solve(targets).joints, targets, link).max() <= 1e-6


@pytest.mark.parametrize(
    "file", ["erd__ur5_robot", "erd__panda", "oems__open_manipulator", "ros-industrial__lbr_iiwa_14_r820"]
)
def test_makers_arms_of_other_shapes_are_refused(data, file):
    with pytest.raises(InputError, match="do not meet in one point"):
        train_solver(load_robot(data / f"urdf/plain/{file}.urdf"))


@pytest.mark.parametrize(
    ("axes", "tool", "reason"),
    [
        ([Z], (1, 0, 0), "1 turning"),
        ([Z] * 4, (1, 0, 0), "4 turning"),
        ([Z, Z], O, "no length"),
        ([Z, (0, 1, 0)], (1, 0, 0), "not all parallel"),
        ([Z, (0, 1, 0), (1, 0, 0)], (1, 1, 0), "second and third axes"),
        ([Z, (0, 1, 1), (0, 1, 1)], (1, 0, 0), "not perpendicular"),
    ],
)
def test_other_shapes_are_refused_with_the_reason(serial, axes, tool, reason):
    with pytest.raises(InputError, match=reason):
        train_solver(
            Robot.from_urdf(serial([("revolute", (1, 0, 0), O, axis, -1, 1) for axis in axes], tool))
        )


def test_poses_give_phi_and_must_lie_in_a_planar_arms_plane(trained, truth):
    solver, q = trained("planar3"), np.array([[0.5, 1.0, 2.5]] * 2)
    positions = truth(solver.robot.urdf, q) + np.array([O, (0, 0, 0.1)])
    answers = solver.solve_poses(positions, [(0, 0, np.sin(2), np.cos(2))] * 2)
    assert answers.joints[0] == pytest.approx(q[0])
    assert answers.reachable.tolist() == [True, False]
    assert answers.error == pytest.approx([0, 0.1], abs=1e-8)
    with pytest.raises(InputError, match="all zeros"):
        solver.solve_poses(positions[0], (0, 0, 0, 0))


def test_arrays_of_targets_are_checked(trained):
    assert trained("planar2").solve(np.empty((0, 2))).joints.shape == (0, 2)
    for targets in ([[1, np.nan]], [[1, 2, 3]], [[1e300, 0]], [["a", "b"]]):
        with pytest.raises(InputError):
            trained("planar2").solve(targets)
