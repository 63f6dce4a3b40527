"""For an arm with a closed form: geometry decides what is reached, ANFIS guesses, and Newton refines."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from bench.core.errors import InputError, unknown
from bench.core.jit import kernel
from bench.learn.inference import infer
from bench.motion.ik.arm import MARGIN, ShapedArm, as_rows
from bench.motion.ik.closed_form import closed_form
from bench.motion.ik.descent import (
    TOLERANCE,
    Pose,
    Problem,
    copy,
    descend,
    errors,
    goal_of,
    scalar,
    usable,
    workspace,
    wrap_towards,
)
from bench.motion.ik.shapes import Geometry

BRANCH, RULES, FIRST_INPUT, INPUTS, OUTPUTS, FIRST_JOINT = range(6)
"""The columns of `Networks.wiring`. The joints that a network's outputs go to follow from `FIRST_JOINT`."""

_NEAR_MISS = 0.01  # of the arm's span: the closed form is at most this wrong about a reachable target
_STRAYED = 0.02  # rad: a refined guess this far from the closed form has left the branch
_STEPS = 60


class Networks(NamedTuple):
    """The ANFIS networks of an arm, as the arrays that compiled code takes."""

    tables: np.ndarray
    """(networks, rows, rules): each `Sugeno.table`, padded with zeros."""
    wiring: np.ndarray
    """(networks, FIRST_JOINT + 4) integers."""
    polar: bool
    """Whether they take the closed form's features, or the target as it is."""


_NO_NETWORKS = Networks(np.zeros((0, 1, 1)), np.zeros((0, FIRST_JOINT + 4), dtype=np.int64), True)


class Reach(NamedTuple):
    reachable: np.ndarray  # (N,)
    branches: np.ndarray  # (N,): positions in `Shape.branches`
    joints: np.ndarray  # (N, J): the closed form, held to the limits


def branches_of(arm: ShapedArm, name: str | None) -> list[int]:
    """The positions in `Shape.branches` of the named branch, or of all."""
    names = arm.shape.branches
    if name is None:
        return list(range(len(names)))
    if name not in names:
        raise InputError(unknown("branch", name, names), key=("branch",))
    return [names.index(name)]


def reach(arm: ShapedArm, targets: np.ndarray, branches: Sequence[int]) -> Reach:
    """Solve `targets` (N, K) in closed form, each on the first of `branches` that reaches it."""
    rows = as_rows(targets, arm.coordinates)
    answers, chosen = solve(arm.problem, arm.geometry, tuple(_NO_NETWORKS), np.array(branches), rows, False)
    return Reach(answers[:, -1] > 0, chosen, answers[:, :-3])


def unlimited(arm: ShapedArm, targets: np.ndarray, branch: int) -> tuple[np.ndarray, np.ndarray]:
    """The features (N, 4) of `targets` (N, K), and their closed form (N, J) whatever the limits."""
    return _unlimited(arm.problem, arm.geometry, as_rows(targets, arm.coordinates), branch)


def branch_of(arm: ShapedArm, q: np.ndarray) -> np.ndarray:
    """The branch (N,) that each pose is on, as a position in `Shape.branches`."""
    targets = arm.forward(q)
    answers = [unlimited(arm, targets, branch)[1] for branch in branches_of(arm, None)]
    return np.argmin([np.linalg.norm(arm.difference(q, answer), axis=1) for answer in answers], axis=0)


@kernel()
def solve(
    arm: tuple, geometry: tuple, anfis: tuple, branches: np.ndarray, targets: np.ndarray, refine: bool
) -> tuple[np.ndarray, np.ndarray]:
    """The answers for `targets` (N, K), as `search.search` gives them, and the branch (N,) of each.

    `arm`, `geometry` and `anfis` are the fields of a `Problem`, a `Geometry` and `Networks`.
    """
    problem, shape, networks = Problem(*arm), Geometry(*geometry), Networks(*anfis)
    count, size = len(targets) if usable(targets, False) else 0, problem.limits.shape[1]
    answers, chosen, work = np.empty((count, size + 3)), np.empty(count, dtype=np.int64), workspace(problem)
    features, outputs, trial = np.empty(4), np.empty(4), np.empty(size)
    zero, firing = np.zeros(size), np.empty(networks.tables.shape[2])
    for row in range(count):
        goal, q = goal_of(problem, targets[row]), answers[row, :size]
        chosen[row], reachable = _reach(problem, shape, goal, branches, features, q, trial, zero, work)
        inputs = features if networks.polar else targets[row]
        # Outside the workspace ANFIS gives nonsense, so it is not asked.
        if reachable and _guess(networks, chosen[row], inputs, trial, outputs, firing):
            wrap_towards(problem, trial, zero)
            # A poor guess can end at a limit or on another branch. The closed form then answers.
            if not refine or (
                descend(problem, goal, trial, work, TOLERANCE, _STEPS, _STEPS)[0] <= MARGIN
                and wrap_towards(problem, trial, q) <= _STRAYED
            ):
                copy(trial, q)
        answers[row, size], answers[row, size + 1] = errors(problem, goal, q, work)
        answers[row, size + 2] = reachable
    return answers, chosen


@scalar
def _reach(
    problem: Problem,
    shape: Geometry,
    goal: Pose,
    branches: np.ndarray,
    features: np.ndarray,
    q: np.ndarray,
    trial: np.ndarray,
    zero: np.ndarray,
    work: np.ndarray,
) -> tuple[int, bool]:
    """The first branch that reaches `goal`, or else the nearest miss, whose pose goes to `q`."""
    least, chosen = math.inf, branches[0]
    for settle in range(2):
        for branch in branches:
            closed_form(shape, goal, branch, features, trial)
            wrap_towards(problem, trial, zero)
            distance, angle = errors(problem, goal, trial, work)
            error = math.sqrt(distance**2 + angle**2)
            # Holding one joint to its limit misses by more than need be until the others make up for it. The
            # same goes for axes that are not quite parallel. So a near miss is settled on the chain itself.
            if settle and error < _NEAR_MISS * problem.span:
                error, _ = descend(problem, goal, trial, work, TOLERANCE, _STEPS, _STEPS)
                wrap_towards(problem, trial, zero)
            if error < least:
                least, chosen = error, branch
                copy(trial, q)
            if least <= MARGIN:
                return chosen, True
        if least >= _NEAR_MISS * problem.span:
            break
    return chosen, False


@scalar
def _guess(
    networks: Networks,
    branch: int,
    inputs: np.ndarray,
    q: np.ndarray,
    outputs: np.ndarray,
    firing: np.ndarray,
) -> bool:
    """Write to `q` what the networks of `branch` make of `inputs`. False if the branch has none."""
    trained = False
    for number, wiring in enumerate(networks.wiring):
        if wiring[BRANCH] == branch:
            own = inputs[wiring[FIRST_INPUT] : wiring[FIRST_INPUT] + wiring[INPUTS]]
            infer(networks.tables[number], wiring[RULES], own, outputs[: wiring[OUTPUTS]], firing)
            for output in range(wiring[OUTPUTS]):
                q[wiring[FIRST_JOINT + output]] = outputs[output]
            trained = True
    return trained


@kernel()
def _unlimited(
    arm: tuple, geometry: tuple, targets: np.ndarray, branch: int
) -> tuple[np.ndarray, np.ndarray]:
    problem, shape = Problem(*arm), Geometry(*geometry)
    features, q = np.empty((len(targets), 4)), np.empty((len(targets), problem.limits.shape[1]))
    for row in range(len(targets)):
        closed_form(shape, goal_of(problem, targets[row]), branch, features[row], q[row])
    return features, q
