"""Trains the ANFIS networks of an inverse-kinematics solver."""

import numpy as np

from bench.core.errors import InputError
from bench.core.progress import track
from bench.core.seeds import stream
from bench.learn.anfis_training import share_rules, train
from bench.learn.sugeno import Sugeno
from bench.motion.ik.arm import ShapedArm, shaped_arm
from bench.motion.ik.calibration import calibrate
from bench.motion.ik.reach import branch_of, branches_of, unlimited
from bench.motion.ik.settings import IkSettings
from bench.motion.ik.solver import IkSolver, Inputs
from bench.robots import Robot


def train_solver(
    robot: Robot,
    settings: IkSettings | None = None,
    seed: int = 0,
    pairs: tuple[np.ndarray, np.ndarray] | None = None,
) -> IkSolver:
    """Learn the inverse kinematics of `robot`, on every branch that its limits and `settings` admit.

    With `pairs` of measured joint positions (N, J) and targets (N, K), the arm is first fitted to them, and
    the fitted arm takes the URDF's place in training, refinement and reachability.
    """
    settings = settings or IkSettings()
    arm, measured, calibration = shaped_arm(robot), None, None
    branches = branches_of(arm, settings.branch)
    if pairs is not None:
        arm, measured, calibration = calibrate(robot, arm, *pairs)

    pool = random_poses(arm, 4 * len(arm.shape.branches) * settings.samples, stream(seed, 0, "ik/training"))
    on_branch = branch_of(arm, pool)
    samples = {branch: pool[on_branch == branch][: settings.samples] for branch in branches}
    admitted = [branch for branch in branches if len(samples[branch])]
    if not admitted:
        others = ", ".join(arm.shape.branches[branch] for branch in np.unique(on_branch))
        raise InputError(f"the joint limits rule out the branch {settings.branch!r}; they admit: {others}")
    inputs = Inputs(arm, settings.inputs)
    networks = {
        branch: _train_branch(inputs, samples[branch], branch, settings)
        for branch in track(admitted, "Training ANFIS", len(admitted))
    }
    return IkSolver(robot, arm, settings, networks, calibration, measured)


def random_poses(arm: ShapedArm, count: int, rng: np.random.Generator) -> np.ndarray:
    """Poses (count, J), uniform over the joint ranges."""
    return rng.uniform(arm.lower, arm.upper, (count, len(arm.joints)))


def _train_branch(inputs: Inputs, q: np.ndarray, branch: int, settings: IkSettings) -> list[Sugeno]:
    arm = inputs.arm
    targets = arm.forward(q)
    features = inputs.features(targets, branch)
    polar = settings.inputs == "polar"
    if polar:
        # Add whole turns, so that a joint jumps by 2π exactly where a polar angle does.
        unwrapped = unlimited(arm, targets, branch)[1]
        q = unwrapped + arm.difference(q, unwrapped)
    networks = []
    for group in inputs.groups:
        # By symmetry, a polar angle enters linearly, and a sliding joint needs a single rule.
        rules = settings.rules if arm.turning[group.joints].any() else 1
        counts = share_rules(rules, len(q), len(group.features), divided=1 if polar else None)
        learnt, _ = train(
            features[:, group.features], q[:, group.joints], counts, settings.trainer, settings.epochs
        )
        networks.append(learnt)
    return networks
