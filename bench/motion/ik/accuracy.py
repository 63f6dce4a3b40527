"""Measures a solver against the closed form."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from bench.core.seeds import stream
from bench.motion.ik.reach import branches_of, reach
from bench.motion.ik.solver import IkSolver
from bench.motion.ik.training import random_poses


class Guesses(NamedTuple):
    """What ANFIS alone makes of N reachable targets."""

    targets: np.ndarray  # (N, K)
    joints: np.ndarray  # (N, J)
    joint_errors: np.ndarray  # (N, J): the closed form less `joints`
    tool_errors: np.ndarray  # (N,), m

    @property
    def rmse(self) -> np.ndarray:
        """Of each joint, (J,)."""
        return np.sqrt(np.mean(self.joint_errors**2, axis=0))


def guesses(solver: IkSolver, targets: np.ndarray) -> Guesses:
    """Score ANFIS alone on those of `targets` (N, K) that the arm reaches."""
    exact = reach(solver.arm, targets, branches_of(solver.arm, solver.settings.branch))
    targets = targets[exact.reachable]
    alone = replace(solver, measured=None).solve(targets, refine=False)
    errors = solver.arm.difference(exact.joints[exact.reachable], alone.joints)
    return Guesses(targets, alone.joints, errors, alone.error)


def held_out(solver: IkSolver, count: int, seed: int) -> Guesses:
    """Score ANFIS alone on poses from the whole joint range that training never saw."""
    return guesses(
        solver, solver.arm.forward(random_poses(solver.arm, count, stream(seed, 0, "ik/held out")))
    )
