"""Identifies a misaligned arm from measured pairs of joint and tool positions."""

from dataclasses import dataclass, replace

import numpy as np

from bench.core.errors import InputError
from bench.motion.ik.arm import ShapedArm
from bench.motion.ik.rows import lengths
from bench.robots.spatial import placement

MIN_PAIRS = 20
MAX_PAIRS = 100_000

# The units (m, rad) of the fitted errors. Where the pairs cannot tell a sideways shift from a joint's
# zero, the larger unit takes the blame: zeros drift more than links bend.
_SHIFT, _TURN = 0.001, 0.03
_LARGEST = 0.7  # m or rad: an arm that is further from its URDF is another arm


@dataclass(frozen=True)
class Calibration:
    """How well an arm explains the pairs: median distances (m) between measured and computed positions."""

    pairs: int
    nominal_error: float
    fitted_error: float


def calibrate(arm: ShapedArm, q: np.ndarray, measured: np.ndarray) -> tuple[ShapedArm, Calibration]:
    """Fit joint zeros, link offsets and the base's place to poses `q` (N, J) and `measured` targets (N, K).

    Parallel axes stay parallel, so the arm keeps its shape. `measured` may lack its last column, phi.
    """
    if not MIN_PAIRS <= len(q) <= MAX_PAIRS:
        raise InputError(f"{len(q):,} measured pairs were given; it takes {MIN_PAIRS} to {MAX_PAIRS:,}")
    scales = _error_scales(arm)
    errors = np.zeros(np.count_nonzero(scales))
    columns = measured.shape[1]
    targets = np.zeros((len(q), len(arm.coordinates)))
    targets[:, :columns] = measured

    def misfit(errors: np.ndarray, q: np.ndarray = q, targets: np.ndarray = targets) -> np.ndarray:
        return _misaligned(arm, scales, errors).residuals(q, targets)[:, :columns]

    def slopes(errors: np.ndarray, q: np.ndarray = q, targets: np.ndarray = targets) -> np.ndarray:
        nudges = 1e-4 * np.eye(len(errors))
        changes = [
            misfit(errors - nudge, q, targets) - misfit(errors + nudge, q, targets) for nudge in nudges
        ]
        return np.stack(changes, axis=-1) / 2e-4

    anywhere = np.random.default_rng(0).uniform(arm.lower, arm.upper, (200, len(arm.joints)))
    if _rank(slopes(errors), 1e-5) < _rank(slopes(errors, anywhere, arm.forward(anywhere)), 1e-4):
        raise InputError(
            "the pairs do not pin the arm down: move every joint, each on its own, over its range"
        )

    for _ in range(10):
        residuals = misfit(errors)
        # Huber's weights, so that a few mistyped rows do not bend the arm.
        distances = lengths(residuals) + 1e-12
        weights = np.sqrt(np.minimum(1, 3 * np.median(distances) / distances))[:, None]
        system = (slopes(errors) * weights[..., None]).reshape(-1, len(errors))
        errors += np.linalg.lstsq(system, (residuals * weights).ravel(), rcond=1e-7)[0]
        if not (plausible := np.abs(errors * scales[scales > 0]).max() < _LARGEST):
            break

    before, after = (
        float(np.median(lengths(misfit(each)[:, arm.positions]))) for each in (0 * errors, errors)
    )
    if after > 0.02 * arm.length or not plausible:
        raise InputError(
            f"the pairs do not fit this arm: they are typically {before:.3g} m from where the URDF puts "
            f"its {arm.point}. Are they in metres and radians, in the frame of its root link?"
        )
    return _misaligned(arm, scales, errors), Calibration(len(q), before, after)


def _error_scales(arm: ShapedArm) -> np.ndarray:
    """For each of the chain's frames, the size of an error in x, y, z, roll, pitch and yaw; 0 for none."""
    scales = np.tile([_SHIFT, _SHIFT, _SHIFT, 0, 0, _TURN], (len(arm.chain.frames), 1))
    scales[-1] *= (0.1, 0.1, 0.1, 0, 0, 0)  # unless phi is measured, a shift here would pass for a turn
    if len(arm.joints) == 3 and "phi" not in arm.coordinates:
        scales[0, 3:5] = _TURN  # a tilted base; it would take a planar arm, or phi, out of its plane
    return scales


def _misaligned(arm: ShapedArm, scales: np.ndarray, errors: np.ndarray) -> ShapedArm:
    moves = np.zeros_like(scales)
    moves[scales > 0] = errors * scales[scales > 0]
    frames = arm.chain.frames.copy()
    for frame, move in zip(frames, moves, strict=True):
        frame[3] += move[:3] @ frame[:3]
        frame[:3] = placement(rpy=move[3:])[:3, :3].T @ frame[:3]
    return replace(arm, chain=arm.chain._replace(frames=frames))


def _rank(slopes: np.ndarray, tolerance: float) -> int:
    sizes = np.linalg.svd(slopes.reshape(-1, slopes.shape[-1]), compute_uv=False)
    return int((sizes > tolerance * sizes[0]).sum())
