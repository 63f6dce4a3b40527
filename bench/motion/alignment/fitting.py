"""Fits a linkage's errors to measurements by Gauss–Newton steps, with wild rows set aside.

The fit minimises Σ ‖residual / noise‖² + Σ (error / prior)². Some link errors move the tool exactly as joint
zeros do. Their prior, the typical size of a link error, is learnt from those that can be measured (MacKay,
"Bayesian interpolation", 1992), so the error bar of a zero includes what the links could hide.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from bench.motion.alignment.linkage import SHIFTS, TURNS, Linkage
from bench.robots.spatial import rotations_of

LEAST_NOISE = 1e-6  # m or rad: better than any tracker, and it keeps exact data from making the fit singular
_FLAT = 10.0  # m or rad: the prior of the base and the tool, of which nothing is known
_ZERO_PRIOR = (
    0.3  # m or rad: so far above a link's that the zero takes the blame where the two are confounded
)
_FIRST_LINK_PRIOR = 0.01  # m or rad
_LEAST_LINK_PRIOR = 5e-5  # m or rad: what machining leaves, so that no error bar assumes perfect links
_CAUCHY = 3.0  # a row at this many times the median distance counts half
_WILD = 30.0  # χ² of three coordinates, which a sound row passes once in a million
_MEDIAN_CHI2 = 2.366  # of three coordinates
_STEPS = 50
_SETTLED = 0.02  # steps end when one moves the tool by this fraction of the noise
_ROUNDS = 5  # of setting wild rows aside and fitting again


class Measurements(NamedTuple):
    """N poses of an arm, and where a point or a frame on its tool was seen, in any fixed frame."""

    q: np.ndarray  # (N, J)
    points: np.ndarray  # (N, 3)
    rotations: np.ndarray | None = None  # (N, 3, 3)

    @classmethod
    def of(cls, q: np.ndarray, rows: np.ndarray) -> "Measurements":
        """From rows of x, y, z, with or without a quaternion after them."""
        return cls(q, rows[:, :3], rotations_of(rows[:, 3:]) if rows.shape[1] > 3 else None)

    @property
    def groups(self) -> int:
        """How many sets of three numbers a row has: a position, and perhaps an orientation."""
        return 1 if self.rotations is None else 2


@dataclass(frozen=True, eq=False)
class Fit:
    """A linkage, and how it stands to N rows of G groups."""

    linkage: Linkage
    free: np.ndarray  # (M + 2, 6): the P errors that are fitted
    priors: np.ndarray  # (P,)
    weights: np.ndarray  # (N,)
    noise: np.ndarray  # (G,): of one coordinate, in m and in rad
    residuals: np.ndarray  # (N, G, 3)
    slopes: np.ndarray  # (N, G, 3, P)
    covariance: np.ndarray  # (P, P)

    @property
    def distances(self) -> np.ndarray:
        """(N,): metres from each measured point to the linkage's."""
        return np.linalg.norm(self.residuals[:, 0], axis=1)

    @property
    def freedom(self) -> float:
        """The degrees of freedom that are left to estimate the noise of positions."""
        return max(
            3 * self.weights.sum() - float(self.weights @ np.einsum("naa->n", self.leverage()[:, 0])), 1.0
        )

    def leverage(self) -> np.ndarray:
        """(N, G, 3, 3): the covariance of each row's prediction, over that of the noise."""
        return self.slopes @ self.covariance @ self.slopes.swapaxes(2, 3) / self.noise[:, None, None] ** 2

    def left_out(self) -> tuple[np.ndarray, np.ndarray]:
        """Each row's residual (N, G, 3) under a fit without it, (I − wH)⁻¹r, and its χ² (N, G)."""
        leverage, weights = self.leverage(), self.weights[:, None, None, None]
        without = np.linalg.inv(np.eye(3) - weights * leverage)
        residuals = without @ self.residuals[..., None]
        chi2 = residuals.swapaxes(2, 3) @ np.linalg.solve(np.eye(3) + without @ leverage, residuals)
        return residuals[..., 0], chi2[..., 0, 0] / self.noise**2


def first_guess(linkage: Linkage, seen: Measurements) -> Linkage:
    """The linkage with its base where the tip's path best matches the measured points (Kabsch's method)."""
    nominal, _ = linkage.place(seen.q, np.zeros(linkage.errors.shape, dtype=bool))
    off_centre = np.linalg.norm(seen.points - np.median(seen.points, axis=0), axis=1)
    near = off_centre <= 3 * np.median(off_centre)
    ours, theirs = nominal[near, :3, 3], seen.points[near]
    base, tool = np.eye(4), np.eye(4)
    base[:3, :3] = _nearest_rotation((theirs - theirs.mean(axis=0)).T @ (ours - ours.mean(axis=0)))
    base[:3, 3] = theirs.mean(axis=0) - base[:3, :3] @ ours.mean(axis=0)
    if seen.rotations is not None:
        tool[:3, :3] = _nearest_rotation(
            ((base[:3, :3] @ nominal[:, :3, :3]).swapaxes(1, 2) @ seen.rotations).sum(axis=0)
        )
    return replace(linkage, base=base, tool=tool)


def robust_fit(linkage: Linkage, seen: Measurements, free: np.ndarray) -> Fit:
    """Fit the `free` errors with Cauchy's weights, under which a far row has little say."""
    priors = np.where(linkage.links, _FIRST_LINK_PRIOR, np.where(linkage.zeros, _ZERO_PRIOR, _FLAT))[free]
    for _ in range(_STEPS):
        residuals, slopes = linearised(linkage, seen, free)
        distances = np.linalg.norm(residuals, axis=2)
        typical = np.maximum(np.median(distances, axis=0), LEAST_NOISE)
        weights = 1 / (1 + ((distances / (_CAUCHY * typical)) ** 2).sum(axis=1))
        noise = np.maximum(typical / np.sqrt(_MEDIAN_CHI2), LEAST_NOISE)
        fit, settled = _stepped(Fit(linkage, free, priors, weights, noise, residuals, slopes, np.empty(0)))
        linkage = fit.linkage
        if settled:
            break
    return fit


def final_fit(fit: Fit, seen: Measurements) -> Fit:
    """From a robust fit: least squares on the sound rows, with the noise and the links' prior learnt."""
    sound = _sound(fit)
    for _ in range(_ROUNDS):
        fit = replace(fit, weights=sound.astype(float))
        for _ in range(_STEPS):
            residuals, slopes = linearised(fit.linkage, seen, fit.free)
            fit, settled = _stepped(replace(fit, residuals=residuals, slopes=slopes))
            before, fit = fit, _with_scales_learnt(fit)
            if settled and np.allclose(fit.priors, before.priors, rtol=0.02, atol=0):
                break
        fit, sound = _stepped(fit)[0], _sound(before)
        if (sound == fit.weights).all():
            break
    return fit


def linearised(linkage: Linkage, seen: Measurements, free: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """What was measured less what the linkage gives, (N, G, 3), and the latter's slopes, (N, G, 3, P)."""
    frames, twists = linkage.place(seen.q, free)
    residuals = [seen.points - frames[:, :3, 3]]
    if seen.rotations is not None:
        from scipy.spatial.transform import Rotation

        residuals.append(Rotation.from_matrix(seen.rotations @ frames[:, :3, :3].swapaxes(1, 2)).as_rotvec())
    return np.stack(residuals, axis=1), twists.reshape(len(frames), 2, 3, -1)[:, : seen.groups]


def _stepped(fit: Fit) -> tuple[Fit, bool]:
    """The fit after one Gauss–Newton step, and whether that step was negligible."""
    scale = np.sqrt(fit.weights)[:, None, None] / fit.noise[:, None]
    system = (fit.slopes * scale[..., None]).reshape(-1, len(fit.priors))
    covariance = np.linalg.inv(system.T @ system + np.diag(fit.priors**-2))
    pull = system.T @ (fit.residuals * scale).ravel() - fit.linkage.errors[fit.free] / fit.priors**2
    step = covariance @ pull
    moved = fit.linkage.moved(fit.free, step)
    stepped = replace(fit, linkage=moved, covariance=covariance, residuals=fit.residuals - fit.slopes @ step)
    return stepped, bool(np.sqrt(np.mean((system @ step) ** 2)) < _SETTLED)


def _with_scales_learnt(fit: Fit) -> Fit:
    """MacKay's update: a variance is a sum of squares over the degrees of freedom that it is left with."""
    used = fit.weights @ np.einsum("ngaa->ng", fit.leverage())
    squares = fit.weights @ (fit.residuals**2).sum(axis=2)
    noise = np.maximum(np.sqrt(squares / np.maximum(3 * fit.weights.sum() - used, 1)), LEAST_NOISE)
    priors, measured = fit.priors.copy(), 1 - np.diag(fit.covariance) / fit.priors**2
    for parts in (SHIFTS, TURNS):
        group = np.zeros_like(fit.free)
        group[:, parts] = fit.linkage.links[:, parts]
        if (own := group[fit.free]).any():
            variance = (fit.linkage.errors[fit.free][own] ** 2).sum() / max(measured[own].sum(), 1e-3)
            priors[own] = max(np.sqrt(variance), _LEAST_LINK_PRIOR)
    return replace(fit, noise=noise, priors=priors)


def _sound(fit: Fit) -> np.ndarray:
    """(N,): the rows that the others predict, to within the noise that the median row shows."""
    _, chi2 = fit.left_out()
    typical = np.maximum(np.median(chi2, axis=0) / _MEDIAN_CHI2, 1.0)
    return (chi2 <= _WILD * typical).all(axis=1)


def _nearest_rotation(matrix: np.ndarray) -> np.ndarray:
    left, _, right = np.linalg.svd(matrix)
    return left * (1, 1, np.linalg.det(left @ right)) @ right
