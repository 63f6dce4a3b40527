"""Where the ranking methods disagree."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from bench.core.errors import InputError
from bench.design.alternatives import Alternatives
from bench.design.pareto import dense_ranks
from bench.design.placing import Placing, place
from bench.design.rankers import RANKERS, Fit
from bench.design.settings import RankingSettings
from bench.design.ties import competition_ranks

KERNEL_RESAMPLES = 40
"""Enough to size a second opinion's ties, where each resample costs an eigendecomposition."""


@dataclass(frozen=True)
class Opinion:
    """One method's view of a table."""

    method: str
    ranks: np.ndarray
    """(N,), in the table's order, with ties as in the ranking itself."""
    first: int
    """The row that it puts first."""
    agreement: float
    """The rank correlation with the chosen method; NaN if either ties every row."""
    contribution: float
    """The first component's share of the variance."""
    parameter: float | None

    def document(self, names: Sequence[str]) -> dict[str, Any]:
        return {
            "method": self.method,
            "winner": names[self.first],
            "tied_for_first": int(np.sum(self.ranks == 1)),
            "agreement": self.agreement,
            "contribution": self.contribution,
            "parameter": self.parameter,
        }


def compare_methods(
    table: Alternatives,
    settings: RankingSettings,
    fit: Fit,
    chosen: Placing,
    replicates: np.ndarray | None,
    resamples: int,
) -> list[Opinion]:
    """The chosen method, with its `fit` and its places, and then each other one that takes the table."""
    opinions = [_opinion(settings.method, fit, chosen, chosen)]
    if not len(table.counted):
        return opinions
    criteria, dense = replace(table.criteria(settings.groups), chosen=False), dense_ranks(table.benefits)
    defaults = settings.model_copy(update={"parameter": None, "scaling": None})
    for method, ranker in RANKERS.all().items():
        if method == settings.method:
            continue
        try:
            other = ranker(criteria, defaults)
            count = resamples if other.parameter is None else min(resamples, KERNEL_RESAMPLES)
            placing = place(table, criteria, other, dense, replicates, count, settings.seed)
        except InputError:
            continue  # its limits are no reason to withhold the ranking that was asked for
        opinions.append(_opinion(method, other, placing, chosen))
    return opinions


def rank_correlation(first: np.ndarray, second: np.ndarray) -> float:
    """Spearman's coefficient of two sets of competition ranks (N,); NaN if either ties every row."""
    if first.max() == 1 or second.max() == 1:
        return np.nan
    middles = [ranks + (np.bincount(ranks)[ranks] - 1) / 2 for ranks in (first, second)]
    return float(np.corrcoef(middles)[0, 1])


def _opinion(method: str, fit: Fit, own: Placing, chosen: Placing) -> Opinion:
    contribution = float(fit.contributions[0]) if len(fit.contributions) else np.nan
    agreement = rank_correlation(competition_ranks(own.scores), competition_ranks(chosen.scores))
    return Opinion(method, own.ranks, int(own.order[0]), agreement, contribution, fit.parameter)
