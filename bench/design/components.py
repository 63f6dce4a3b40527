"""What ranking methods share: which way a component points, and scores that are linear in the columns."""

from dataclasses import dataclass

import numpy as np

from bench.design.rankers import Criteria, Fit
from bench.learn.pca import Components, principal_components, standardize

SAME_EIGENVALUE = 1e-8
UNCORRELATED = 1e-7
NO_DIRECTION = "A component that only contrasts columns has no better end, so it counts for nothing."


@dataclass(frozen=True)
class Directed(Components):
    """Components whose positive end is the better one."""

    directed: np.ndarray
    """(K,): False where neither end is better."""

    @property
    def scoring(self) -> np.ndarray:
        """The vectors, with zeros for those that have no direction."""
        return self.vectors * self.directed

    def first(self) -> tuple[int, tuple[str, ...]]:
        """The position of the first component with a direction, and a note if others had to be skipped."""
        return int(self.directed.argmax()), () if self.directed[0] else (NO_DIRECTION,)

    def blend(self, count: int, total: float) -> tuple[np.ndarray, tuple[str, ...]]:
        """Σ λ·v / total over the first `count` components, and a note if that leaves nothing."""
        blended = self.scoring[:, :count] @ self.eigenvalues[:count] / total
        return blended, () if self.directed[:count].any() else (NO_DIRECTION,)


def direct(components: Components, better: np.ndarray) -> Directed:
    """Turn each vector towards `better` (D,), a vector of about unit length.

    Among vectors of one eigenvalue any basis is valid, and the solver's depends on the order of rows and
    columns. They are rotated so that the first takes all of `better` and the rest none.
    """
    eigenvalues, vectors = components.eigenvalues, components.vectors.copy()
    steps = np.flatnonzero(-np.diff(eigenvalues) > SAME_EIGENVALUE * eigenvalues[0]) + 1
    for same in np.split(np.arange(len(eigenvalues)), steps):
        if len(same) > 1:
            along = better @ vectors[:, same]
            vectors[:, same] = vectors[:, same] @ np.linalg.qr(along[:, None], mode="complete")[0]
    along = better @ vectors
    return Directed(eigenvalues, vectors * np.where(along < 0, -1, 1), np.abs(along) > UNCORRELATED)


def equal_weights(count: int) -> np.ndarray:
    """The unit vector that favours no column. A component near it follows the mean score."""
    return np.full(count, count**-0.5)


def correlation_components(criteria: Criteria) -> Directed:
    """The principal components of the z-scores, each correlating positively with their mean."""
    return direct(principal_components(standardize(criteria.values)), equal_weights(len(criteria.weights)))


def fit_on_z_scores(
    criteria: Criteria, components: Components, coefficients: np.ndarray, used: int, notes: tuple[str, ...]
) -> Fit:
    """The fit whose score is the z-scores times `coefficients` (P,), times the weights."""
    mean, slopes = criteria.values.mean(axis=0), coefficients / criteria.values.std(axis=0, ddof=1)

    def score(values: np.ndarray, weights: np.ndarray) -> np.ndarray:
        return values @ (slopes * weights) - mean @ (slopes * weights)

    return Fit(score, components.vectors, components.contributions, used, notes=notes)
