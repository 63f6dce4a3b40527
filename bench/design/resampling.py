"""How far a ranking can be trusted: its scores under resampling, and the ties that follow."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from bench.core.seeds import stream
from bench.design.rankers import Criteria, Fit

RESAMPLES = 200
FEWEST_RESAMPLES = 20
KERNEL_BUDGET = 25_000_000
"""Kernel entries that resampling computes unless asked for more: about a second's work."""
TIED_ERRORS = 2.5
"""Rows tie within this many standard errors: 95%, for an error estimated from eight replicates."""


def default_count(fit: Fit, rows: int) -> int:
    """How many resamples are worth their time."""
    count = RESAMPLES if fit.parameter is None else min(RESAMPLES, KERNEL_BUDGET // rows**2)
    return count if count >= FEWEST_RESAMPLES else 0


def over_columns(
    fit: Fit, criteria: Criteria, columns: Sequence[str], count: int, seed: int
) -> Iterator[np.ndarray]:
    """Scores under a Bayesian bootstrap of the columns: what if they mattered more, or less?"""
    draws = np.column_stack([stream(seed, 0, f"resample/{name}").exponential(size=count) for name in columns])
    for weights in draws * criteria.weights:
        yield fit.score(criteria.values, weights / weights.max())


def over_replicates(
    fit: Fit, criteria: Criteria, replicates: np.ndarray, count: int, seed: int
) -> Iterator[np.ndarray]:
    """Scores under a bootstrap of independent estimates (R, N, P) of the table: what if we measured again?"""
    for chosen in stream(seed, 0, "resample").integers(len(replicates), size=(count, len(replicates))):
        yield fit.score(replicates[chosen].mean(axis=0), criteria.weights)


def win_shares(draws: Iterable[np.ndarray], rows: int, tolerance: float) -> np.ndarray:
    """The share of the draws of scores (N,) that each row wins. Rows that tie split a win."""
    wins = np.zeros(rows)
    for scores in draws:
        best = np.flatnonzero(scores >= scores.max() - tolerance * max(np.ptp(scores), 1))
        wins[best] += 1 / len(best)
    return wins / wins.sum()


def tie_leaders(scores: np.ndarray, resampled: np.ndarray) -> np.ndarray:
    """For each of the scores (N,), best first, the position of the first in its group of ties.

    A group runs from its leader to the last row that cannot be told from it. Differences are paired across
    `resampled` (draws, N), since rows that were measured on the same points err together.
    """
    own = resampled - resampled.mean(axis=1, keepdims=True)
    widest = 2 * TIED_ERRORS * own.std(axis=0).max()
    leaders, leader, rising = np.empty(len(scores), dtype=int), 0, -scores
    while leader < len(scores):
        near = slice(leader, np.searchsorted(rising, rising[leader] + widest, side="right"))
        errors = np.std(own[:, near] - own[:, [leader]], axis=0)
        end = leader + 1 + np.flatnonzero(scores[leader] - scores[near] <= TIED_ERRORS * errors)[-1]
        leaders[leader:end], leader = leader, end
    return leaders
