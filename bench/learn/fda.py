"""Fisher's discriminant analysis, and two measures of how well classes separate."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from bench.core.samples import Array
from bench.learn.pca import decompose

RIDGE = 1e-9
"""The share of the total variance that is added to a scatter matrix, so that it can be inverted."""


def scatter(values: Array, classes: NDArray) -> tuple[Array, Array]:
    """The within-class and between-class scatter matrices (D, D) of rows (N, D)."""
    _, index = np.unique(classes, return_inverse=True)
    means = np.array([values[index == k].mean(axis=0) for k in range(index.max() + 1)])[index]
    within, between = values - means, means - values.mean(axis=0)
    return within.T @ within + _ridge(values) * len(values), between.T @ between


def fisher_directions(values: Array, classes: NDArray) -> Array:
    """Unit columns (D, at most classes − 1) that maximise between- over within-class scatter, best first."""
    within, between = scatter(values, classes)
    whiten = np.linalg.inv(np.linalg.cholesky(within))
    directions = whiten.T @ decompose(whiten @ between @ whiten.T).vectors
    return directions / np.linalg.norm(directions, axis=0)


def separability(values: Array, classes: NDArray) -> float:
    """|S_b| / |S_w|: the criterion that `fisher_directions` maximises."""
    within, between = scatter(values, classes)
    return float(np.linalg.det(between) / np.linalg.det(within))


@dataclass(frozen=True, eq=False)
class Gaussians:
    """A normal distribution for each of C classes: priors (C,), means (C, D) and covariances (C, D, D)."""

    priors: Array
    means: Array
    covariances: Array

    @classmethod
    def fit(cls, values: Array, classes: NDArray) -> Gaussians:
        """Estimate them from rows (N, D), for the classes in sorted order."""
        groups = [values[classes == name] for name in np.unique(classes)]
        means = np.array([group.mean(axis=0) for group in groups])
        deviations = [group - mean for group, mean in zip(groups, means, strict=True)]
        covariances = np.array([each.T @ each / max(len(each) - 1, 1) for each in deviations])
        covariances += _ridge(values)
        return cls(np.array([len(group) for group in groups]) / len(values), means, covariances)

    def log_joint(self, values: Array) -> Array:
        """log(prior × density) of each row (N, D) under each class, up to a constant: shape (N, C)."""
        deviations = values[:, None] - self.means
        distances = np.einsum("nci,cij,ncj->nc", deviations, np.linalg.inv(self.covariances), deviations)
        return np.log(self.priors) - (distances + np.linalg.slogdet(self.covariances)[1]) / 2

    def bayes_error(self) -> float:
        """The error of the best possible classifier, were the classes truly normal. For D of 1 or 2."""
        # Each class is integrated on a grid of its own, since one may be far narrower than another.
        dimensions = self.means.shape[1]
        grid = np.stack(np.meshgrid(*[np.linspace(-7, 7, 280)] * dimensions), axis=-1).reshape(-1, dimensions)
        weights = np.exp(-(grid**2).sum(axis=1) / 2)
        error = 0.0
        for k, prior in enumerate(self.priors):
            points = self.means[k] + grid @ np.linalg.cholesky(self.covariances[k]).T
            error += prior * weights[self.log_joint(points).argmax(axis=1) != k].sum() / weights.sum()
        return float(error)


def _ridge(values: Array) -> Array:
    return RIDGE * (values.var(axis=0).sum() or 1.0) * np.eye(values.shape[1])
