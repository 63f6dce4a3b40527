import numpy as np
import pytest

from bench.core.uncertainty import standard_error
from bench.design.arm_indices import measure_arm
from bench.design.dexterity import DexterityMeter
from bench.design.indices import estimate
from bench.design.isotropy import local_indices
from bench.design.matrices import eigenvalue_sizes
from bench.design.mobility import mobility_of
from bench.design.sampling import replicate_points
from bench.design.settings import INDICES, Sampling
from bench.robots import Robot, load_robot
from bench.robots.chain import chain_of
from bench.robots.kinematics import hessian, jacobian

X, Y, Z = "1 0 0", "0 1 0", "0 0 1"


def arm(*joints, tool="0.3 0 0", base="0 0 0"):
    """A chain of (type, offset, axis) joints, each from −2 to 2, on a base turned by ``base``."""
    parts = ['<robot name="arm"><link name="l0"/>']
    for number, (kind, offset, axis) in enumerate([*joints, ("fixed", tool, X)]):
        parts.append(
            f'<link name="l{number + 1}"/><joint name="j{number}" type="{kind}"><parent link="l{number}"/>'
            f'<child link="l{number + 1}"/><origin xyz="{offset}" rpy="{"0 0 0" if number else base}"/>'
            f'<axis xyz="{axis}"/><limit lower="-2" upper="2" effort="1" velocity="1"/></joint>'
        )
    return Robot.from_urdf("".join(parts) + "</robot>")


def turning(offset, axis):
    return "revolute", offset, axis


GANTRY = [("prismatic", "0 0 0", axis) for axis in (X, Y, Z)]
PLANAR = [turning("0 0 0", Z), turning("0.5 0 0", Z), turning("0.4 0 0", Z), turning("0.3 0 0", Z)]
ARMS = {
    "puma560": (lambda: load_robot("puma560"), (3, 3, 3, 3)),
    "scara": (lambda: load_robot("scara"), (3, 1, 2, 2)),
    "planar2": (lambda: load_robot("planar2"), (2, 1, 2, 2)),
    "redundant, in a tilted plane": (lambda: arm(*PLANAR, base="0.4 0.3 0"), (2, 1, 3, 3)),
    "four links on a turntable": (lambda: arm(turning("0 0 0", X), *PLANAR), (3, 2, 2, 3)),
    "pan and tilt": (lambda: arm(turning("0 0 0", Z), turning("0 0 0.2", Y)), (2, 2, 2, 2)),
    "gantry": (lambda: arm(*GANTRY), (3, 0, 0, 0)),
    "one joint": (lambda: arm(turning("0 0 0", Z)), (1, 1, 1, 1)),
    "bare wrist": (lambda: arm(*(turning("0 0 0", axis) for axis in (Z, Y, X)), tool="0 0 0"), (0, 3, 0, 0)),
}


def by_svd(robot, q, ranks, frobenius):
    """The definitions, written out with NumPy's SVD and pseudo-inverse."""
    chain = chain_of(robot)
    full, layers = jacobian(chain, q), hessian(chain, q)[..., :3, :3]
    statics = np.linalg.pinv(full.swapaxes(1, 2), rcond=1e-11)
    matrices = (full[:, :3], full[:, 3:], statics[:, :3], statics[:, 3:], layers[:, 0], layers[:, 1])
    for matrix, rank in zip(matrices, ranks[:2] * 2 + ranks[2:], strict=True):
        values = np.linalg.svd(matrix, compute_uv=False)[:, :rank]
        if rank < 2:
            yield np.ones(len(q))
        elif frobenius:
            yield rank / np.sqrt((values**2).sum(axis=1) * (values**-2).sum(axis=1))
        else:
            yield values[:, -1] / values[:, 0]


def assert_matches_svd(robot, ranks, frobenius=False):
    q = np.random.default_rng(1).uniform(robot.lower, robot.upper, (300, len(robot.joints)))
    ours = local_indices(chain_of(robot), mobility_of(robot), q, frobenius)[:6]
    difference = np.abs(ours - list(by_svd(robot, q, ranks, frobenius)))
    assert np.median(difference, axis=1).max() < 1e-10
    assert difference.max() < 3e-4  # beside a singularity, a Gram matrix's cubic keeps four digits
    assert ours.mean(axis=1).min() > 0.005


@pytest.mark.parametrize("frobenius", [False, True])
@pytest.mark.parametrize("name", ARMS)
def test_local_indices_are_those_of_the_svd_on_the_axes_spanned(name, frobenius):
    build, ranks = ARMS[name]
    assert mobility_of(build())[:4] == ranks
    assert_matches_svd(build(), ranks, frobenius)


@pytest.mark.parametrize(
    ("file", "tip", "ranks"),
    [
        ("erd__ur5_robot", "tool0", (3, 3, 3, 3)),
        ("erd__panda", "panda_hand", (3, 3, 3, 3)),
        ("robotics-toolbox__kinovaGen3", "end_effector_link", (3, 3, 3, 3)),
        ("oems__open_manipulator", "end_effector_link", (3, 2, 3, 3)),
    ],
)
def test_local_indices_of_real_arms(data, file, tip, ranks):
    assert_matches_svd(load_robot(data / f"urdf/plain/{file}.urdf", tip), ranks)


def test_a_planar_arm_with_a_rounded_half_turn_is_still_planar():
    urdf = load_robot("planar3").urdf.replace('xyz="1 0 0" rpy="0 0 0"', 'xyz="1 0 0" rpy="3.14 0 0"')
    assert "3.14 0 0" in urdf
    bent = measure_arm(Robot.from_urdf(urdf), Sampling(samples=1024))
    assert bent.axes["linear_velocity"] == 2
    assert bent.indices["linear_velocity"] > 0.3
    assert bent.workspace_volume > 2


def test_an_exactly_singular_pose_scores_zero_and_never_nan():
    robot = load_robot("puma560")
    local = local_indices(chain_of(robot), mobility_of(robot), np.zeros((1, 6)))[:, 0]
    assert np.isfinite(local).all()
    assert local[1] < 1e-6
    assert local[6] < 1e-6


@pytest.mark.parametrize("values", [(3, -2, 1), (1, 1, 1), (0, 0, 0), (5, 1e-6, -1e-3), (-1, -1, 2)])
def test_closed_form_eigenvalues(values):
    rotation = np.linalg.qr(np.random.default_rng(0).normal(size=(3, 3)))[0]
    matrix = tuple(map(tuple, (rotation * values @ rotation.T).tolist()))
    np.testing.assert_allclose(eigenvalue_sizes(matrix), sorted(np.abs(values))[::-1], rtol=1e-7, atol=1e-10)


def test_two_links_have_the_analytic_measures():
    planar = measure_arm(load_robot("planar2"), Sampling())
    assert planar.reach == pytest.approx(1.7, abs=1e-6)
    assert planar.manipulability == pytest.approx(0.7 * 2 / np.pi, abs=1e-4)
    assert planar.workspace_volume == pytest.approx(np.pi / 2 * 0.7 * 2, rel=0.01)


def test_volumes_of_a_box_a_shell_and_a_curved_surface():
    box = measure_arm(arm(*GANTRY), Sampling(samples=16))
    assert box.workspace_volume == pytest.approx(64, rel=0.02)
    shell = arm(("continuous", "0 0 0", Z), ("continuous", "0 0 0", Y), ("continuous", "0.5 0 0", Y))
    expected = 4 / 3 * np.pi * (0.8**3 - 0.2**3)
    assert measure_arm(shell, Sampling(samples=16)).workspace_volume == pytest.approx(expected, rel=0.015)
    assert measure_arm(ARMS["pan and tilt"][0](), Sampling(samples=16)).workspace_volume == 0


def test_the_puma_reaches_as_far_as_its_geometry_says():
    expected = np.hypot(0.14909, 0.4318 + np.hypot(0.02032, 0.43307))
    assert measure_arm(load_robot("puma560"), Sampling(samples=16)).reach == pytest.approx(expected, abs=1e-6)


def test_the_stated_error_is_the_scatter_between_seeds():
    robot = load_robot("puma560")
    study = [chain_of(robot)], (robot.lower, robot.upper), mobility_of(robot), list(INDICES)
    runs = np.array([estimate(*study, Sampling(samples=1024), seed)[:, 0] for seed in range(60)])
    stated = np.sqrt(np.mean([standard_error(run) ** 2 for run in runs], axis=0))
    np.testing.assert_allclose(stated, runs.mean(axis=1).std(axis=0, ddof=1), rtol=0.3)


def test_any_number_of_samples_stays_in_the_limits():
    points = replicate_points(np.array([-1.0, 2]), np.array([0.0, 5]), 1001, seed=0)
    assert points.shape == (8, 126, 2)
    assert (points >= [-1, 2]).all()
    assert (points <= [0, 5]).all()


def test_the_meter_warns_at_the_wrist_and_elbow_singularities_only():
    meter = DexterityMeter(load_robot("puma560"))
    easy = [0.3, -0.6, 0.2, 0.4, 0.9, 0.1]
    assert not meter.measure(easy).near_singularity
    assert meter.measure([*easy[:4], 0.01, 0.1]).near_singularity
    planar = DexterityMeter(load_robot("planar2"))
    assert planar.measure([0.5, 0.01]).near_singularity
    assert planar.measure([0.5, 2.0]).manipulability == pytest.approx(0.7 * np.sin(2.0))
    assert not planar.measure([0.5, 2.0]).near_singularity
    assert np.isnan(planar.measure([np.nan, 0]).dexterity)


@pytest.mark.parametrize("name", ARMS)
def test_the_meter_and_the_kernel_agree_on_manipulability(name):
    robot = ARMS[name][0]()
    q = np.random.default_rng(2).uniform(robot.lower, robot.upper, (5, len(robot.joints)))
    poses = [DexterityMeter(robot).measure(pose) for pose in q]
    batched = local_indices(chain_of(robot), mobility_of(robot), q)[6]
    np.testing.assert_allclose([pose.manipulability for pose in poses], batched, rtol=1e-6)
    assert all(0 < pose.dexterity <= 1 for pose in poses)
