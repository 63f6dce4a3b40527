import numpy as np
import pytest

from bench.core.errors import InputError
from bench.motion.ik.solver import IkSolver
from bench.motion.ik.training import train_solver
from bench.robots import load_robot

# How each arm as built differs from its URDF.
EDITS = {
    "planar2": {'"1 0 0"': '"1.005 0 0"', '"0.7 0 0"': '"0.695 0 0"'},
    "planar3": {'"1 0 0"': '"0.995 0 0"', '"0.7 0 0"': '"0.705 0 0"', '"0.5 0 0"': '"0.505 0 0"'},
    "scara": {'"0.35 0 0.07"': '"0.355 0 0.07"', '"0 0 0.44" rpy="0 0 0"': '"0 0.01 0.44" rpy="0.01 0 0"'},
    "puma560": {'"0.4318 0 0"': '"0.4368 0 0"', '"0 0.14909 0"': '"0 0.144 0.003"'},
}


@pytest.fixture
def built(truth, trained):
    """built(name) is the nominal solver, the misaligned arm's forward kinematics, and a source of poses."""

    def build(name):
        nominal, rng = trained(name), np.random.default_rng(4)
        urdf, arm = nominal.robot.urdf, nominal.arm
        for old, new in EDITS[name].items():
            assert old in urdf
            urdf = urdf.replace(old, new)
        zeros = np.radians([2, -2, 2][: len(arm.joints)]) * arm.turning
        return (
            nominal,
            lambda q: truth(urdf, q + zeros, nominal.coordinates),
            lambda count: rng.uniform(arm.lower, arm.upper, (count, len(arm.joints))),
        )

    return build


def noisy(values):
    return np.random.default_rng(5).normal(values, 1e-4)


@pytest.mark.acceptance
@pytest.mark.parametrize("name", EDITS)
def test_measured_pairs_cut_the_tool_error_refined_or_not(built, size, tmp_path, name):
    nominal, real, poses = built(name)
    q = poses(500)
    train_solver(nominal.robot, pairs=(q, noisy(real(q))[:, nominal.arm.positions])).save(tmp_path / "model")
    solver, targets = IkSolver.load(tmp_path / "model"), real(poses(size(1000, 20_000)))

    def error(answers):
        return np.median(np.linalg.norm((real(answers.joints) - targets)[:, nominal.arm.positions], axis=1))

    for refine in (False, True):
        answers = solver.solve(targets, refine)
        assert error(answers) < min(error(nominal.solve(targets)) / 5, 1e-4)
        assert answers.reachable.mean() > 0.98


def test_a_few_wild_rows_do_not_bend_the_arm(built):
    nominal, real, poses = built("planar2")
    q, unseen = poses(200), poses(200)
    measured = noisy(real(q))
    measured[:6] += 0.3
    arm = train_solver(nominal.robot, pairs=(q, measured)).arm
    assert np.abs(arm.forward(unseen) - real(unseen)).max() < 1e-4


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda q, real: (q[:5], real(q[:5])), "too few poses"),
        (lambda q, real: (q, 1000 * real(q)), "metres and radians"),
        (lambda q, real: (np.degrees(q), real(q)), "metres and radians"),
        (lambda q, real: (q[:, ::-1], real(q)), "do not fit"),
        (lambda q, real: (q * (1, 0), real(q * (1, 0))), "move every joint"),
    ],
)
def test_useless_pairs_are_refused(built, spoil, cause):
    _, real, poses = built("planar2")
    with pytest.raises(InputError, match=cause):
        train_solver(load_robot("planar2"), pairs=spoil(poses(100), real))
