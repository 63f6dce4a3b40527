"""Where the ranking methods disagree."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from bench.core.errors import InputError
from bench.design.alternatives import Alternatives
from bench.design.rankers import RANKERS, Fit
from bench.design.settings import RankingSettings
from bench.design.ties import competition_ranks, level_ties, tie_tolerance

KERNEL_ROWS = 1_200
"""On larger tables a kernel method is too slow to run unasked."""


@dataclass(frozen=True)
class Opinion:
    """One method's view of a table."""

    method: str
    ranks: np.ndarray
    """(N,), in the table's order."""
    agreement: float
    """The rank correlation with the chosen method; NaN if either ties every row."""
    contribution: float
    """The first component's share of the variance."""
    parameter: float | None

    def winner(self, names: Sequence[str]) -> str:
        """The name of the best row; of several, the first in the alphabet."""
        return min(names[row] for row in np.flatnonzero(self.ranks == 1).tolist())

    def document(self, names: Sequence[str]) -> dict[str, Any]:
        return {
            "method": self.method,
            "winner": self.winner(names),
            "tied_for_first": int(np.sum(self.ranks == 1)),
            "agreement": self.agreement,
            "contribution": self.contribution,
            "parameter": self.parameter,
        }


def compare_methods(
    table: Alternatives, settings: RankingSettings, fit: Fit, scores: np.ndarray
) -> list[Opinion]:
    """The chosen method, with its `fit` and `scores` (N,), and then each other one that takes the table."""
    chosen = competition_ranks(scores)
    opinions = [_opinion(settings.method, fit, chosen, chosen)]
    if not len(table.counted):
        return opinions
    criteria = table.criteria(settings.groups)
    defaults = settings.model_copy(update={"parameter": None, "scaling": None})
    for method, ranker in RANKERS.all().items():
        if method == settings.method or ("kpca" in method and len(scores) > KERNEL_ROWS):
            continue
        try:
            other = ranker(criteria, defaults)
        except InputError:
            continue  # its limits are no reason to withhold the ranking that was asked for
        levelled = level_ties(other.score(criteria.values, criteria.weights), tie_tolerance(table, other))
        opinions.append(_opinion(method, other, competition_ranks(levelled), chosen))
    return opinions


def rank_correlation(first: np.ndarray, second: np.ndarray) -> float:
    """Spearman's coefficient of two sets of competition ranks (N,); NaN if either ties every row."""
    if first.max() == 1 or second.max() == 1:
        return np.nan
    middles = [ranks + (np.bincount(ranks)[ranks] - 1) / 2 for ranks in (first, second)]
    return float(np.corrcoef(middles)[0, 1])


def _opinion(method: str, fit: Fit, ranks: np.ndarray, chosen: np.ndarray) -> Opinion:
    contribution = float(fit.contributions[0]) if len(fit.contributions) else np.nan
    return Opinion(method, ranks, rank_correlation(ranks, chosen), contribution, fit.parameter)
