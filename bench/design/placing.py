"""The places that one method gives the rows of a table, with ties for rounding and for sampling error."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from bench.design import resampling
from bench.design.alternatives import Alternatives
from bench.design.rankers import Criteria, Fit
from bench.design.ties import competition_ranks, level_ties, tie_tolerance


class Placing(NamedTuple):
    scores: np.ndarray
    """(N,), in the table's order."""
    order: np.ndarray
    """The table's row at each place."""
    ranks: np.ndarray
    """(N,), in the table's order. Rows that tie share one."""
    draws: list[np.ndarray]
    """The scores under each resample of the sampling error, if the table has one."""


def place(
    table: Alternatives,
    criteria: Criteria,
    fit: Fit,
    dense: np.ndarray,
    replicates: np.ndarray | None,
    resamples: int,
    seed: int,
) -> Placing:
    """Score and rank the rows. With `replicates` (R, N, C), rows that those cannot tell apart tie."""
    scores = level_ties(fit.score(criteria.values, criteria.weights), tie_tolerance(table, fit))
    order, ranks, draws = _best_first(scores, dense, table.names), competition_ranks(scores), []
    if replicates is not None and len(table.counted):
        draws = list(resampling.over_replicates(fit, criteria, table.scaled(replicates), resamples, seed))
        if resamples > 1:
            ranks[order] = 1 + resampling.tie_leaders(scores[order], np.array(draws)[:, order])
    return Placing(scores, order, ranks, draws)


def _best_first(scores: np.ndarray, dense: np.ndarray, names: Sequence[str]) -> np.ndarray:
    """By score; then by the sum of the columns' ranks, which puts a dominated row second; then by name."""
    order = np.argsort(-scores)
    equal = np.diff(scores[order]) == 0
    tied = np.flatnonzero(np.r_[equal, False] | np.r_[False, equal])
    sums = dense.sum(axis=1)
    order[tied] = sorted(order[tied].tolist(), key=lambda row: (-scores[row], -sums[row], names[row]))
    return order
