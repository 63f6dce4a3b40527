"""How far a ranking can be trusted: its scores under resampling, and the ties that follow."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from bench.core.seeds import stream
from bench.core.tables import name_key
from bench.design.rankers import Criteria, Fit

RESAMPLES = 200
FEWEST_RESAMPLES = 20
KERNEL_BUDGET = 25_000_000
"""Kernel entries that resampling computes unless asked for more: about a second's work."""
PAIRED_ROWS = 256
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
    # Each column's draws go by its name, so that neither its place nor its spelling changes the result.
    streams = (stream(seed, 0, f"resample/{name_key(name)}") for name in columns)
    draws = np.column_stack([each.exponential(size=count) for each in streams])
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

    A group runs from its leader to the last row that none in between beats beyond doubt.
    """
    beaten_by = _nearest_superior(scores, resampled)
    leaders, leader = np.empty(len(scores), dtype=int), 0
    while leader < len(scores):
        end = 1 + np.flatnonzero(beaten_by < leader)[-1]
        leaders[leader:end], leader = leader, end
    return leaders


def _nearest_superior(scores: np.ndarray, resampled: np.ndarray) -> np.ndarray:
    """For each row, the last position above it whose score is higher beyond its error; −1 if none is.

    Differences are paired across `resampled` (draws, N): rows measured on the same points err together.
    """
    noise = resampled - resampled.mean(axis=1, keepdims=True)
    noise = (noise - noise.mean(axis=0)) / np.sqrt(len(noise))
    variances = (noise**2).sum(axis=0)
    beyond_doubt = np.searchsorted(-scores, -scores - 2 * TIED_ERRORS * np.sqrt(variances.max())) - 1
    nearest = np.empty(len(scores), dtype=int)
    for start in range(0, len(scores), PAIRED_ROWS):
        rows = np.arange(start, min(start + PAIRED_ROWS, len(scores)))
        above = np.arange(max(beyond_doubt[start], 0), rows[-1] + 1)
        paired = variances[above, None] + variances[rows] - 2 * noise[:, above].T @ noise[:, rows]
        beats = scores[above, None] - scores[rows] > TIED_ERRORS * np.sqrt(paired.clip(0))
        nearest[rows] = np.where(beats, above[:, None], -1).max(axis=0)
    return nearest
