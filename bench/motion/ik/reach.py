"""Decides from geometry and limits alone which targets an arm reaches, and on which branch."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from bench.core.errors import InputError, unknown
from bench.motion.ik.arm import ShapedArm
from bench.motion.ik.newton import refine
from bench.motion.ik.rows import put, take

MARGIN = 9e-7
"""A target this near the workspace (m) is in it, so that rounding to a micrometre cannot push one out."""


class Reach(NamedTuple):
    reachable: np.ndarray  # (N,)
    branches: np.ndarray  # (N,): positions in `Shape.branches`
    joints: np.ndarray  # (N, J): the closed form, held to the limits
    distances: np.ndarray  # (N,): as `Arm.distances`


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
    count = len(targets)
    joints, distances = np.empty((count, len(arm.joints)), order="F"), np.full(count, np.inf)
    chosen = np.full(count, branches[0])

    def keep_nearer(branch: int, rows: np.ndarray, q: np.ndarray, distance: np.ndarray) -> None:
        nearer = np.flatnonzero(distance < distances[rows])
        rows = rows[nearer]
        put(joints, rows, take(q, nearer))
        distances[rows], chosen[rows] = distance[nearer], branch

    near_misses = []
    for branch in branches:
        rows = np.flatnonzero(distances > MARGIN)
        if not rows.size:
            break
        remaining = take(targets, rows)
        q = arm.within_limits(arm.shape.closed_form(remaining, branch))
        distance = arm.distances(q, remaining)
        keep_nearer(branch, rows, q, distance)
        near = np.flatnonzero((distance > MARGIN) & (distance < 0.01 * arm.length))
        near_misses.append((branch, rows[near], q[near]))

    # Holding one joint to its limit misses by more than need be until the others make up for it. The same
    # goes for a URDF whose axes are not quite parallel. So a near miss is settled on the chain itself.
    for branch, rows, q in near_misses:
        unsettled = distances[rows] > MARGIN
        if unsettled.any():
            settled = refine(arm, targets[rows[unsettled]], q[unsettled], most_steps=25)
            keep_nearer(branch, rows[unsettled], arm.within_limits(settled.joints), settled.distances)
    return Reach(distances <= MARGIN, chosen, joints, distances)
