"""Damped Newton refinement of many poses, each from its own seed, within the joint limits."""

from typing import NamedTuple

import numpy as np

from bench.core.jit import kernel
from bench.motion.ik.arm import Arm, as_rows
from bench.motion.ik.descent import TOLERANCE, Problem, descend, errors, goal_of, workspace


class Refined(NamedTuple):
    joints: np.ndarray  # (N, J)
    distances: np.ndarray  # (N,): metres, with a radian counted as `Arm.lever`
    steps: np.ndarray  # (N,)


def refine(
    arm: Arm, targets: np.ndarray, seeds: np.ndarray, tolerance: float = TOLERANCE, most_steps: int = 60
) -> Refined:
    """Move `seeds` (N, J), or one for all, towards `targets` (N, K). No pose ends farther off than it began.

    A joint that can make a whole turn is left unwrapped, next to its seed.
    """
    q = np.array(np.broadcast_to(seeds, (len(targets), len(arm.joints))), dtype=float, order="C")
    found = _refine(arm.problem, as_rows(targets, arm.coordinates), q, float(tolerance), most_steps)
    return Refined(q, found[0], found[1].astype(int))


def misses(arm: Arm, q: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """How far poses `q` (N, J) leave the arm from `targets` (N, K): (2, N), in metres and in radians."""
    return _misses(arm.problem, as_rows(targets, arm.coordinates), as_rows(q, arm.joints))


@kernel()
def _refine(arm: tuple, targets: np.ndarray, q: np.ndarray, tolerance: float, steps: int) -> np.ndarray:
    problem = Problem(*arm)
    found, work = np.empty((2, len(q))), workspace(problem)
    for row in range(len(q)):
        goal = goal_of(problem, targets[row])
        found[0, row], found[1, row] = descend(problem, goal, q[row], work, tolerance, steps, steps)
    return found


@kernel()
def _misses(arm: tuple, targets: np.ndarray, q: np.ndarray) -> np.ndarray:
    problem = Problem(*arm)
    found, work = np.empty((2, len(q))), workspace(problem)
    for row in range(len(q)):
        found[0, row], found[1, row] = errors(problem, goal_of(problem, targets[row]), q[row], work)
    return found
