"""Which errors of a linkage can be told apart, and whether a set of poses shows them all."""

import numpy as np

from bench.motion.alignment.linkage import BASE, SHIFTS, TOOL, TURNS, Linkage

Error = tuple[int, int]
"""A position in `Linkage.errors`."""

_NEGLIGIBLE = 2e-3  # of a unit error's effect; URDFs that round π to 3.14 make axes this far from parallel
_PART = 0.05  # an error that accounts for less of another's effect is not named beside it


def mounting(linkage: Linkage, groups: int) -> np.ndarray:
    """The errors of the base and the tool. Measured points alone say nothing of the tool's turns."""
    errors = np.zeros(linkage.errors.shape, dtype=bool)
    errors[BASE], errors[TOOL, SHIFTS], errors[TOOL, TURNS] = True, True, groups > 1
    return errors


def confounded(
    linkage: Linkage, q: np.ndarray, groups: int, tiers: list[np.ndarray]
) -> dict[Error, list[Error]]:
    """Each error whose effect at poses `q` earlier ones can mimic, with those; none if it has no effect.

    `tiers` mark the errors, those that take the blame first.
    """
    order = [(int(frame), int(part)) for tier in tiers for frame, part in np.argwhere(tier)]
    effects = dict(zip(sorted(order), _effects(linkage, q, groups, np.any(tiers, axis=0)).T, strict=True))
    distinct: list[Error] = []
    found = {}
    for error in order:
        basis = np.reshape([effects[other] for other in distinct], (len(distinct), len(effects[error]))).T
        parts = np.linalg.lstsq(basis, effects[error], rcond=None)[0]
        size = np.linalg.norm(effects[error])
        if np.linalg.norm(effects[error] - basis @ parts) > _NEGLIGIBLE:
            distinct.append(error)
        else:
            large = np.abs(parts) * np.linalg.norm(basis, axis=0) > max(_PART * size, _NEGLIGIBLE)
            found[error] = [other for other, named in zip(distinct, large, strict=True) if named]
    return found


def coverage(linkage: Linkage, q: np.ndarray, anywhere: np.ndarray, groups: int, free: np.ndarray) -> float:
    """The least ratio, over all mixes of the `free` errors, of their effect at `q` to that at `anywhere`."""
    whitening = np.linalg.inv(np.linalg.qr(_effects(linkage, anywhere, groups, free), mode="r"))
    return float(np.linalg.svd(_effects(linkage, q, groups, free) @ whitening, compute_uv=False)[-1])


def _effects(linkage: Linkage, q: np.ndarray, groups: int, free: np.ndarray) -> np.ndarray:
    """(3·G·N, P): RMS motions of the tool for each error, with lengths in units of the arm's size."""
    frames, twists = linkage.place(q, free)
    size = np.linalg.norm(linkage.chain.frames[1:, 3], axis=1).sum() or np.ptp(frames[:, :3, 3], axis=0).max()
    twists[:, SHIFTS, np.argwhere(free)[:, 1] >= 3] /= size or 1.0
    return twists[:, : 3 * groups].reshape(-1, twists.shape[2]) / np.sqrt(len(q))
