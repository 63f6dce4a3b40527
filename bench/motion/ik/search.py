"""Searches the joint ranges for a pose that meets a target, near a start: descents from many seeds."""

import math

import numpy as np

from bench.core.jit import kernel
from bench.motion.ik.arm import FULL
from bench.motion.ik.descent import (
    LOWER,
    OVERRUN,
    TOLERANCE,
    UPPER,
    Pose,
    Problem,
    copy,
    descend,
    errors,
    goal_of,
    inlined,
    scalar,
    usable,
    workspace,
    wrap_towards,
)

SEEDS = 512
"""The most descents for one target. A pose in a corner of the joint ranges can take hundreds."""
ANGLE_PER_METRE = 10.0
"""A tolerance of 1 µm allows 10 µrad, which is what a quaternion with six decimals needs."""

_STEPS = 200
_PATIENCE = 2
_NEIGHBOURHOOD = 1.0  # rad or m: a descent that ends this near its start is taken to be the nearest solution
_RIVALS = 48  # otherwise so many solutions are compared; an arm of six joints has up to 16 different ones
_INEXACT = 4  # with no start, so many solutions within the tolerance are compared unless one is exact
_SLIDES = 40  # the most moves of a redundant arm along its self-motion


@kernel()
def search(
    arm: tuple, seeds: np.ndarray, targets: np.ndarray, starts: np.ndarray, tolerance: float, kept: int
) -> np.ndarray:
    """Solve `targets` (N, K), near `starts` (N, J) or (1, J); with none, (0, J), take the first solution.

    Descents begin at the start and then at `seeds` (S, J), but with the start's first `kept` joints. Returns
    (N, J + 3): the joints, the error in metres and in radians, and 1 if both are within the tolerance. If a
    target or a start is unusable, the result has no rows. `arm` holds the fields of a `Problem`.
    """
    problem, count, size = Problem(*arm), len(targets), seeds.shape[1]
    if not (usable(targets, problem.orientation == FULL) and _near_limits(problem, starts)):
        return np.empty((0, size + 3))
    answers, work, trial = np.empty((count, size + 3)), workspace(problem), np.empty(size)
    redundant = size > problem.axes[0].sum() + (0, 1, 3)[problem.orientation]
    for row in range(count):
        goal, q = goal_of(problem, targets[row]), answers[row, :size]
        start = starts[min(row, len(starts) - 1)] if len(starts) else seeds[0]
        tries = seeds[: 1 if _out_of_range(problem, goal, tolerance) else len(seeds)]
        _solve(problem, goal, start, len(starts) > 0, redundant, tries, kept, tolerance, q, trial, work)
        distance, angle = errors(problem, goal, q, work)
        answers[row, size], answers[row, size + 1] = distance, angle
        answers[row, size + 2] = _within(distance, angle, tolerance)
    return answers


@scalar
def _solve(
    problem: Problem,
    goal: Pose,
    start: np.ndarray,
    nearest: bool,
    redundant: bool,
    seeds: np.ndarray,
    kept: int,
    tolerance: float,
    best: np.ndarray,
    trial: np.ndarray,
    work: np.ndarray,
) -> None:
    """Write to `best` the solution nearest to `start` among those found, or else the least wrong pose."""
    least_error, least_cost, found = math.inf, math.inf, 0
    for attempt in range(len(seeds)):
        for joint in range(len(trial)):
            trial[joint] = start[joint] if attempt == 0 or joint < kept else seeds[attempt, joint]
        error, _ = descend(problem, goal, trial, work, TOLERANCE, _STEPS, _PATIENCE)
        travel = wrap_towards(problem, trial, start)
        solved = error <= tolerance or (
            error <= (1 + ANGLE_PER_METRE * problem.lever) * tolerance
            and _within(*errors(problem, goal, trial, work), tolerance)
        )
        cost = travel if nearest else error
        if (solved and cost < least_cost) or (not found and error < least_error):
            least_error, least_cost = error, cost if solved else math.inf
            copy(trial, best)
        found += solved
        if least_cost <= (_NEIGHBOURHOOD if nearest else TOLERANCE) or found == (
            _RIVALS if nearest else _INEXACT
        ):
            break
    if least_error > TOLERANCE:  # a descent gives up early, so finish the best
        descend(problem, goal, best, work, TOLERANCE, _STEPS, 8 * _PATIENCE)
        wrap_towards(problem, best, start)
    if found and nearest and redundant:
        _slide_towards(problem, goal, start, best, trial, work)


@scalar
def _slide_towards(
    problem: Problem, goal: Pose, start: np.ndarray, q: np.ndarray, trial: np.ndarray, work: np.ndarray
) -> None:
    """Bring a solution nearer to `start`: move part of the way, and descend back onto the target."""
    travel, stride = wrap_towards(problem, q, start), 0.5
    for _ in range(_SLIDES):
        for joint in range(len(q)):
            trial[joint] = q[joint] + stride * (start[joint] - q[joint])
        error, _ = descend(problem, goal, trial, work, TOLERANCE, _STEPS, _PATIENCE)
        gain = travel - wrap_towards(problem, trial, start)
        if error <= TOLERANCE and gain > 0:
            copy(trial, q)
            travel -= gain
        else:
            stride /= 4
        if (error <= TOLERANCE and abs(gain) <= 1e-3 * travel) or stride < 0.01:
            break


@inlined
def _within(distance: float, angle: float, tolerance: float) -> bool:
    return distance <= tolerance and angle <= ANGLE_PER_METRE * tolerance


@inlined
def _out_of_range(problem: Problem, goal: Pose, tolerance: float) -> bool:
    """Whether the target is farther from the first joint than all links laid end to end."""
    squared = 0.0
    for axis in range(3):
        squared += problem.axes[0, axis] * (goal.position[axis] - problem.frames[0, 3, axis]) ** 2
    return math.sqrt(squared) > problem.span + tolerance


@scalar
def _near_limits(problem: Problem, starts: np.ndarray) -> bool:
    for start in starts:
        for joint, value in enumerate(start):
            lower, upper = problem.limits[LOWER, joint] - OVERRUN, problem.limits[UPPER, joint] + OVERRUN
            if not (math.isfinite(value) and lower <= value <= upper):
                return False
    return True
