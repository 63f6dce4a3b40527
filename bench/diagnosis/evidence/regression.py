"""Weighted least squares from an unknown onset on: the generalised likelihood ratio test for a change.

With the residual r and a fault's effect E, both in units of the noise, a fault that began at window k
explains χ² = mᵀG⁻¹m, where m = Σ Eᵀr and G = Σ EᵀE run from k to the end. Its sizes are G⁻¹m, and their
covariance is G⁻¹ (Willsky and Jones, 1976). Effects that are known to be there are projected out first.
"""

from typing import NamedTuple

import numpy as np

from bench.core.samples import Array

RIDGE = 1e-7
"""This share of a Gram matrix's trace keeps effects that cannot be told apart from blowing up."""
NOISE_ALLOWANCE = 2.0
"""A fit is perfect if it leaves no more than this many times the χ² of noise alone."""


class Fits(NamedTuple):
    """For each onset: the χ² explained, the P sizes, and their Gram matrix."""

    explained: Array
    sizes: Array
    gram: Array


class Regression:
    """Fits effects to a residual of F windows and C channels.

    Args:
        residual: Shape (F, C), without NaN.
        weight: One over its noise; zero where it is not to count.
        known: Q effects of unknown size that are there in any case, shape (F, C, Q).
        onsets: The change began in one of the first this many windows.

    Attributes:
        residual: What ``known`` leaves of it, in units of the noise.
        total: The χ² that there is to explain.
        noise: The χ² that noise alone would give.
    """

    def __init__(self, residual: Array, weight: Array, known: Array, onsets: int) -> None:
        self.weight, self.onsets = weight, onsets
        columns = (known * weight[..., None]).reshape(weight.size, -1)
        columns = columns / (np.linalg.norm(columns, axis=0) + 1e-30)
        strengths, directions = np.linalg.eigh(columns.T @ columns)
        basis = columns @ (directions[:, strengths > RIDGE] / np.sqrt(strengths[strengths > RIDGE]))
        scaled = (residual * weight).ravel()
        self.residual = (scaled - basis @ (scaled @ basis)).reshape(weight.shape)
        self._basis = basis.reshape(*weight.shape, -1)
        self.total = float(np.square(self.residual).sum())
        self.noise = float(np.count_nonzero(weight))

    def share(self, explained: float) -> float:
        """How much of the residual above its noise a fit explains."""
        left = self.total - explained - NOISE_ALLOWANCE * self.noise
        return float(explained / (explained + max(left, 0) + 1e-12))

    def fit(self, effects: Array, columns: slice = slice(None)) -> Fits:
        """Fit ``effects`` (F, C, P) from each possible onset on. They are zero outside ``columns``."""
        residual, basis = self.residual[:, columns], self._basis[:, columns]
        effects = effects[:, columns] * self.weight[:, columns, None]
        across = effects.swapaxes(1, 2)
        gram, moment, overlap = (
            np.cumsum(products[::-1], axis=0)[::-1][: self.onsets]
            for products in (across @ effects, across @ residual[..., None], across @ basis)
        )
        ridge = RIDGE * np.trace(gram, axis1=1, axis2=2)[:, None, None] + 1e-12
        gram = gram - overlap @ overlap.swapaxes(1, 2) + ridge * np.eye(gram.shape[-1])
        sizes = np.linalg.solve(gram, moment)
        explained = (sizes * moment).sum(axis=(1, 2))
        # A fault begins within a window, so the window before the first full one may hold any share of it.
        before = slice(self.onsets - 1)
        left = residual[before] + (basis[before] @ (overlap[1:].swapaxes(1, 2) @ sizes[1:]))[..., 0]
        explained[1:] += _explained_in_part(left, (effects[before] @ sizes[1:])[..., 0])
        return Fits(explained, sizes[..., 0], gram)


def _explained_in_part(residual: Array, effect: Array) -> Array:
    """The χ² of each row of ``residual`` that the best share, from 0 to 1, of that of ``effect`` explains."""
    overlap, energy = (residual * effect).sum(axis=1), np.square(effect).sum(axis=1) + 1e-30
    share = np.clip(overlap / energy, 0, 1)
    return share * (2 * overlap - share * energy)
