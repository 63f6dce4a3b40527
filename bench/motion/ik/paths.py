"""Joint positions along a path of the tool, with no jump from one sample to the next."""

import numpy as np

from bench.core.errors import InputError
from bench.motion.ik.arm import MARGIN, Arm, PoseArm, ShapedArm, shaped_arm
from bench.motion.ik.chain_solver import ChainSolver
from bench.motion.ik.newton import misses, refine
from bench.motion.ik.reach import branches_of, reach
from bench.motion.ik.settings import IkSettings
from bench.motion.ik.training import train_solver
from bench.robots import Robot
from bench.robots.chain import chain_of

_PATH_TOLERANCE = 1e-4  # m: the most that interpolation between samples may take the tool off its path
_STARTS = 32  # poses from which an arm without a closed form looks for the path's first point


def tool_arm(robot: Robot, poses: bool) -> Arm:
    """The arm that places the robot's tip at full `poses`, or else a `ShapedArm` if it has a closed form."""
    if poses:
        return PoseArm(robot.joints, robot.tip, chain_of(robot), robot.lower, robot.upper)
    try:
        arm = shaped_arm(robot)
        if arm.point == robot.tip:
            return arm
    except InputError:
        pass
    return Arm.of(robot)


def branch_for(arm: ShapedArm, path: np.ndarray, branch: str | None) -> str:
    """The first branch, or else the named one, that reaches all of `path` (N, K)."""
    farthest = 0
    for candidate in branches_of(arm, branch):
        reachable = reach(arm, path, [candidate]).reachable
        if reachable.all():
            return arm.shape.branches[candidate]
        farthest = max(farthest, int(reachable.argmin()))
    raise InputError(
        f"on one branch and within its limits, the arm cannot reach {spell(arm, path[farthest])}"
    )


def follow_by_anfis(robot: Robot, arm: ShapedArm, path: np.ndarray, branch: str | None) -> np.ndarray:
    """Refined ANFIS answers (N, J) for `path`. Wrist joints, which cannot move the tip, stay nearest to 0."""
    solver = train_solver(robot, IkSettings(branch=branch_for(arm, path, branch)))
    solved = solver.solve(path).joints
    solved[:, arm.turning] = np.unwrap(solved[:, arm.turning], axis=0)
    q = np.tile(np.clip(0, robot.lower, robot.upper), (len(path), 1))
    q[:, : len(arm.joints)] = solved
    return q


def check_reachable(robot: Robot, arm: Arm, path: np.ndarray) -> None:
    """Refuse a `path` (N, K) at its first point that no pose within the limits reaches."""
    solver = ChainSolver(robot)
    for target in path:
        if not solver.solve(target).reachable[0]:
            raise InputError(f"within its limits, the arm cannot reach {spell(arm, target)}")


def check_on_path(arm: Arm, q: np.ndarray, path: np.ndarray) -> None:
    """Refuse interpolated poses `q` (N, J) that miss their targets on `path` (N, K)."""
    distances, angles = misses(arm, q[:, : len(arm.joints)], path)
    errors = np.hypot(distances, arm.lever * angles)
    if errors.max() > _PATH_TOLERANCE:
        place = spell(arm, path[errors.argmax()])
        raise InputError(f"the joints would have to jump near {place}: keep the path clear of singularities")


def follow_by_newton(
    robot: Robot, arm: Arm, path: np.ndarray, start: list[float] | None, stride: int
) -> np.ndarray:
    """Joint positions (N, J) for `path` on any arm, by the smallest steps from a pose near `start`.

    Every `stride`-th sample is solved from the one before it, and those between are then solved together.
    """
    from scipy.interpolate import CubicSpline

    if start is None:
        middle, half = (arm.lower + arm.upper) / 2, np.minimum((arm.upper - arm.lower) / 2, np.pi)
        seeds = middle + half * np.random.default_rng(0).uniform(-0.6, 0.6, (_STARTS, len(middle)))
    else:
        seeds = np.array([start])
    seeds = ChainSolver(robot).solve(np.tile(path[0], (len(seeds), 1)), seeds).joints
    knots = path[::stride]
    tracks = np.empty((len(knots), *seeds.shape))
    for number, target in enumerate(knots):
        step = refine(arm, np.tile(target, (tracks.shape[1], 1)), tracks[number - 1] if number else seeds)
        tracks[number] = step.joints
        if step.distances.max() > MARGIN:
            tracks = tracks[:, step.distances <= MARGIN]
        if not tracks.size:
            raise InputError(f"without a jump of its joints, the arm cannot reach {spell(arm, target)}")
    coarse = tracks[:, np.argmin([_awkwardness(arm, each) for each in tracks.swapaxes(0, 1)])]
    if np.allclose(path[0], path[-1]):
        # A redundant arm ends a loop in another pose than it began in. Spread that drift over the loop.
        coarse -= np.linspace(0, 1, len(coarse))[:, None] * arm.difference(coarse[-1], coarse[0])
    rows = np.arange(len(path))
    return refine(arm, path, CubicSpline(rows[::stride], coarse)(rows)).joints


def spell(arm: Arm, target: np.ndarray) -> str:
    """A target as a message names it."""
    return ", ".join(f"{name} = {value:.4g}" for name, value in zip(arm.coordinates, target, strict=True))


def _awkwardness(arm: Arm, track: np.ndarray) -> float:
    """Large for a track (N, J) that moves its joints far, or comes near a limit."""
    off_centre = np.abs(2 * track - arm.lower - arm.upper) / (arm.upper - arm.lower)
    outside = 1e3 * (off_centre.max() > 1)
    return float(np.abs(np.diff(track, axis=0)).sum() * (1 + 10 * off_centre.max() ** 4 + outside))
