"""Damped Newton refinement of many poses at once, within the joint limits."""

from typing import NamedTuple

import numpy as np

from bench.motion.ik.arm import Arm
from bench.motion.ik.rows import lengths, put, take

TOLERANCE = 1e-9
"""The distance (m, and rad for the tool angle) at which refinement stops."""


class Refined(NamedTuple):
    joints: np.ndarray  # (N, J)
    distances: np.ndarray  # (N,): as `Arm.distances`
    steps: np.ndarray  # (N,)


def refine(
    arm: Arm, targets: np.ndarray, seeds: np.ndarray, tolerance: float = TOLERANCE, most_steps: int = 60
) -> Refined:
    """Move `seeds` (N, J), or one for all, towards `targets` (N, K). No pose ends farther off than it began.

    A joint that can make a whole turn is left unwrapped, next to its seed.
    """
    lower, upper = arm.bounds
    q = np.asfortranarray(np.clip(np.broadcast_to(seeds, (len(targets), len(arm.joints))), lower, upper))
    targets = np.asfortranarray(targets)
    residuals = arm.residuals(q, targets)
    distances, steps, caution = lengths(residuals), np.zeros(len(q), dtype=int), np.zeros(len(q))
    active = np.flatnonzero(distances > tolerance)
    for _ in range(most_steps):
        if not active.size:
            break
        # Damping by the squared error vanishes at a solution, so even a singular one is reached quickly.
        # Just outside the workspace that is too little, and `caution` adds more after a step that failed.
        pose, residual, distance, care = (take(each, active) for each in (q, residuals, distances, caution))
        step = _step(arm, pose, residual, distance * (0.1 * distance + care) + 1e-15)
        trial = np.clip(pose + step, lower, upper)
        trial_residual = arm.residuals(trial, take(targets, active))
        trial_distance = lengths(trial_residual)

        better = trial_distance <= distance * (1 + 1e-12)
        put(q, active, np.where(better[:, None], trial, pose))
        put(residuals, active, np.where(better[:, None], trial_residual, residual))
        distances[active] = np.where(better, trial_distance, distance)
        caution[active] = np.where(better, care / 8, np.maximum(4 * care, 0.1))
        steps[active] += 1
        active = active[(distances[active] > tolerance) & (lengths(step) > 1e-11)]
    return Refined(q, distances, steps)


def _step(arm: Arm, q: np.ndarray, residuals: np.ndarray, damping: np.ndarray) -> np.ndarray:
    """The solution of (JᵀJ + damping·I) step = Jᵀ residual, less the joints that push against a limit."""
    jacobian = np.ascontiguousarray(arm.jacobian(q).T)  # (J, K, N): NumPy is fast along a long last axis
    descent = (jacobian * residuals.T).sum(axis=1)
    lower, upper = arm.bounds
    free = np.where(descent > 0, upper[:, None] > q.T, lower[:, None] < q.T)
    jacobian *= free[:, None]
    normal = np.einsum("ikn,jkn->ijn", jacobian, jacobian)
    for joint in range(len(normal)):
        normal[joint, joint] += damping
    return _solve(normal, descent * free).T


def _solve(matrices: np.ndarray, vectors: np.ndarray) -> np.ndarray:
    """Solve positive definite systems (J, J, N) in place. `np.linalg.solve` is slow on many tiny ones."""
    for row in range(len(vectors) - 1):
        factors = matrices[row + 1 :, row] / matrices[row, row]
        matrices[row + 1 :, row + 1 :] -= factors[:, None] * matrices[row, row + 1 :]
        vectors[row + 1 :] -= factors * vectors[row]
    for row in reversed(range(len(vectors))):
        vectors[row] /= matrices[row, row]
        vectors[:row] -= matrices[:row, row] * vectors[row]
    return vectors
