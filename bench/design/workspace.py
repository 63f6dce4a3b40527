"""How far, and how much, the tip can reach within the joint limits. Collisions are not considered.

Random poses thin out towards the boundary, so their extent is only a start: both measures search from it.
Each returns one estimate for each replicate.
"""

import numpy as np
from scipy.spatial import KDTree

from bench.design.mobility import UNSPANNED, Mobility
from bench.design.sampling import REPLICATES, replicate_points
from bench.motion.ik.arm import Arm
from bench.motion.ik.newton import refine
from bench.robots.chain import Chain
from bench.robots.kinematics import forward, jacobian

POSES = 2**14
TARGETS = 2**14
CLIMBERS = 8
CLIMBING_STEPS = 100
ATTEMPTS = 3
NEWTON_STEPS = 12
MARGIN = 0.06
"""How far beyond the sampled positions targets are tried, as a share of their extent."""
REACHED = 2e-4
"""A target counts as reached within this share of that extent."""


def reach(chain: Chain, lower: np.ndarray, upper: np.ndarray, mobility: Mobility, seed: int) -> np.ndarray:
    """The tip's greatest distance from the first joint's axis, in metres, by gradient ascent."""
    axis, origin = chain.frames[0, 2:]

    def offsets(q: np.ndarray) -> np.ndarray:
        offset = forward(chain, q)[0] - origin
        return offset - (offset @ axis)[..., None] * axis

    poses = replicate_points(lower, upper, POSES, seed)
    farthest = np.argsort(-np.linalg.norm(offsets(poses), axis=-1))[:, :CLIMBERS]
    q = np.take_along_axis(poses, farthest[..., None], axis=1)
    best, stride = offsets(q), np.full((REPLICATES, CLIMBERS, 1), 0.1)
    for _ in range(CLIMBING_STEPS):
        slope = np.einsum("...i,...ij->...j", best, jacobian(chain, q)[..., :3, :])
        slope[np.where(slope > 0, q >= upper, q <= lower)] = 0
        trial = np.clip(q + stride * slope / (_length(slope) + 1e-300), lower, upper)
        moved = offsets(trial)
        better = _length(moved) > _length(best)
        q, best = np.where(better, trial, q), np.where(better, moved, best)
        stride *= np.where(better, 1.5, 0.4)
    return _length(best).max(axis=(1, 2))


def workspace_volume(
    chain: Chain, lower: np.ndarray, upper: np.ndarray, mobility: Mobility, seed: int
) -> np.ndarray:
    """The share of a box's points that inverse kinematics reaches, times its volume in m³.

    For a tip that stays in a plane it is an area in m², on a line a length, and on a curved surface 0.
    """
    poses = replicate_points(lower, upper, POSES, seed).reshape(-1, chain.size)
    positions = forward(chain, poses)[0]
    centre = positions.mean(axis=0)
    axes = np.linalg.svd(positions - centre, full_matrices=False)[2]
    local = (positions - centre) @ axes.T
    extent, dimensions = np.ptp(local, axis=0), mobility.linear
    if not dimensions or (extent[dimensions:] > 4 * UNSPANNED * extent[0]).any():
        return np.zeros(REPLICATES)
    axes, local, extent = axes[:dimensions], local[:, :dimensions], extent[:dimensions]
    low, high = local.min(axis=0) - MARGIN * extent, local.max(axis=0) + MARGIN * extent
    targets = replicate_points(low, high, TARGETS, seed + 1).reshape(-1, dimensions)

    # The nearest pose may lie on a branch that a joint limit cuts short, so others get a try as well.
    distances, nearest = KDTree(local).query(
        targets, k=ATTEMPTS, distance_upper_bound=2 * MARGIN * extent.max()
    )
    arm, tolerance = Arm(("",) * chain.size, "tip", chain, lower, upper), REACHED * extent.max()
    reached = np.zeros(len(targets), dtype=bool)
    for attempt in range(ATTEMPTS):
        left = np.flatnonzero(~reached & np.isfinite(distances[:, attempt]))
        goals = centre + targets[left] @ axes
        q = refine(arm, goals, poses[nearest[left, attempt]], tolerance, NEWTON_STEPS).joints
        reached[left] = np.linalg.norm((goals - arm.forward(q)) @ axes.T, axis=1) <= tolerance
    return reached.reshape(REPLICATES, -1).mean(axis=1) * np.prod(high - low)


def _length(vectors: np.ndarray) -> np.ndarray:
    return np.linalg.norm(vectors, axis=-1, keepdims=True)
