"""Principal component analysis, linear and on a kernel matrix."""

from dataclasses import dataclass

import numpy as np

NEGLIGIBLE = 1e-10
"""An eigenvalue below this share of the largest is rounding error."""
DENSE_ROWS = 300
"""Above this size, iterating for a few eigenvectors beats computing them all."""


@dataclass(frozen=True)
class Components:
    """Eigenvalues (K,), positive and largest first, with their unit eigenvectors as columns (D, K)."""

    eigenvalues: np.ndarray
    vectors: np.ndarray

    @property
    def contributions(self) -> np.ndarray:
        """Each component's share of the variance, shape (K,)."""
        return self.eigenvalues / self.eigenvalues.sum()

    def count_for(self, share: float) -> int:
        """The fewest leading components that together carry `share` (0 to 1) of the variance."""
        needed = int(np.searchsorted(np.cumsum(self.contributions), share - NEGLIGIBLE)) + 1
        return min(needed, len(self.eigenvalues))


def decompose(matrix: np.ndarray, leading: int | None = None) -> Components:
    """The components of a symmetric matrix (D, D), each vector turned to a sum that is not negative.

    Args:
        leading: Keep at most this many. Contributions are then shares of those kept.
    """
    if leading is not None and len(matrix) > DENSE_ROWS and matrix.any():
        from scipy.sparse.linalg import eigsh

        start = np.random.default_rng(0).standard_normal(len(matrix))
        eigenvalues, vectors = eigsh(matrix, leading, which="LA", v0=start, tol=1e-13)
    else:
        eigenvalues, vectors = np.linalg.eigh(matrix)
    kept = np.flatnonzero(eigenvalues > NEGLIGIBLE * np.abs(eigenvalues).max(initial=0))[::-1][:leading]
    vectors = vectors[:, kept]
    return Components(eigenvalues[kept], vectors * np.where(vectors.sum(axis=0) < 0, -1, 1))


def principal_components(values: np.ndarray) -> Components:
    """The components of the covariance of rows (N, D). Project with `(values - mean) @ vectors`."""
    centred = values - values.mean(axis=0)
    return decompose(centred.T @ centred / max(len(values) - 1, 1))


def standardize(values: np.ndarray) -> np.ndarray:
    """Z-scores of each column of (N, D), by the sample standard deviation. No column may be constant."""
    return (values - values.mean(axis=0)) / values.std(axis=0, ddof=1)


def centre_kernel(matrix: np.ndarray) -> np.ndarray:
    """Move the origin of a kernel matrix's feature space to the samples' mean, in place."""
    means = matrix.mean(axis=0)
    matrix -= means
    matrix -= (means - means.mean())[:, None]
    return matrix
