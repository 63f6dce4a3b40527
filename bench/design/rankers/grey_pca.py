"""Grey relational PCA, for tables with too few rows to estimate correlations."""

import numpy as np

from bench.design.components import direct, equal_weights
from bench.design.rankers import ENOUGH, RANKERS, Criteria, Fit
from bench.design.settings import RankingSettings
from bench.learn.pca import decompose

DISTINGUISHING = 0.5
"""The coefficient ρ: a smaller one tells close columns further apart."""


@RANKERS.register("grey-pca")
def grey_pca(criteria: Criteria, settings: RankingSettings) -> Fit:
    """PCA on the columns' grey relational degrees, with components up to 85% summed by contribution."""
    degrees = relational_degrees(criteria.values)
    components = direct(decompose(degrees), equal_weights(len(degrees)))
    used = components.count_for(ENOUGH)
    coefficients, notes = components.blend(used, components.eigenvalues.sum())

    def score(values: np.ndarray, weights: np.ndarray) -> np.ndarray:
        return values @ (coefficients * weights)

    return Fit(score, components.vectors, components.contributions, used, notes=notes)


def relational_degrees(values: np.ndarray) -> np.ndarray:
    """How closely each pair of the columns of (N, P) runs together: (P, P), and 1 for identical ones.

    Differences are judged against the largest in the whole table, which keeps the matrix semi-definite.
    """
    largest = np.ptp(values, axis=1).max()
    if largest < 1e-9:  # columns that differ only by rounding
        return np.ones((values.shape[1],) * 2)
    scale = DISTINGUISHING * largest
    return np.array(
        [np.mean(scale / (np.abs(values - column[:, None]) + scale), axis=0) for column in values.T]
    )
