"""Scores that differ only by rounding are equal, or a change of unit could reorder them."""

import numpy as np

from bench.design.alternatives import Alternatives
from bench.design.rankers import Fit


def tie_tolerance(table: Alternatives, fit: Fit) -> float:
    """The share of the scores' range that rounding can account for."""
    return max(1e-11 if fit.parameter is None else 1e-9, min(100 * table.rounding, 1e-6))


def level_ties(scores: np.ndarray, tolerance: float) -> np.ndarray:
    """The scores (N,), with each run of neighbours within the tolerance raised to its highest."""
    order = np.argsort(-scores)
    apart = -np.diff(scores[order], prepend=np.inf) > tolerance * max(np.ptp(scores), 1)
    levelled = np.empty(len(scores))
    levelled[order] = scores[order][apart][np.cumsum(apart) - 1]
    return levelled


def competition_ranks(scores: np.ndarray) -> np.ndarray:
    """One more than the number of higher scores, for each of (N,): 1, 2, 2, 4."""
    _, place, counts = np.unique(-scores, return_inverse=True, return_counts=True)
    return (1 + np.cumsum(counts) - counts)[place]
