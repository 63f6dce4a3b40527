"""Ranks the rows of a table, with what it takes to defend the order."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from bench.core.display import counted
from bench.design import resampling
from bench.design.alternatives import Alternatives, alternatives_of
from bench.design.comparison import Opinion, compare_methods
from bench.design.components import UNCORRELATED
from bench.design.pareto import dense_ranks, pareto_front
from bench.design.ranked_rows import RankedRow, RankedRows
from bench.design.rankers import RANKERS, Criteria, Fit
from bench.design.settings import RankingSettings
from bench.design.ties import competition_ranks, level_ties, tie_tolerance

LISTED = 5


@dataclass(frozen=True)
class Ranking:
    """The rows of a table, best first, and how they came to be so."""

    rows: RankedRows
    scores: np.ndarray
    """(N,), in the table's order."""
    table: Alternatives
    settings: RankingSettings
    fit: Fit
    resamples: int
    measured: bool
    """Whether resampling and ties come from the table's sampling error, rather than from its columns."""
    remarks: Sequence[str] = ()
    """Columns of the file that hold words, and so are not in the table."""

    @property
    def winners(self) -> list[RankedRow]:
        """The rows of rank 1."""
        return self.rows[: np.count_nonzero(self.rows.ranks == 1)]

    @property
    def summary(self) -> str:
        """The result in a sentence."""
        winners, among, method = (
            self.winners,
            f"of {len(self.rows):,}",
            f"by the {self.settings.method} method",
        )
        if len(winners) == 1:
            wins = winners[0].wins
            steadiness = "" if wins is None else f", and wins {wins:.0%} of resamples"
            return f"{winners[0].name} ranks first {among} {method}{steadiness}."
        within = ", within sampling error" if self.measured else ""
        names = _listed([row.name for row in winners])
        return f"{len(winners):,} {among} rows tie for first {method}{within}: {names}."

    @property
    def notes(self) -> list[str]:
        """What a reader should know before trusting the order."""
        table, notes = self.table, []
        if constant := table.constant_columns:
            notes.append(f"Left out, because every row has the same value: {_listed(constant)}.")
        if self.remarks:
            notes.append(f"Left out, because they hold no number: {_listed(self.remarks)}.")
        notes += self.fit.notes
        settings = self.settings
        if self.fit.parameter is None and (
            settings.parameter is not None or settings.scaling or settings.groups
        ):
            notes.append("No kernel was used, so the parameter, scaling and groups had no effect.")
        if not any(row.pareto for row in self.winners):
            notes.append(
                "Another row is at least as good as the winner in every column. Use the default method."
            )
        if rivals := [
            each.method for each in self.opinions if each.ranks[self.rows[0].index] > len(self.winners)
        ]:
            notes.append(f"These methods would choose another row: {', '.join(rivals)}.")
        if self.settings.resamples is None and not self.resamples:
            notes.append("A kernel on this many rows is slow to resample: set resamples to count wins.")
        return notes

    @property
    def negative_loadings(self) -> list[str]:
        """The columns that a component in use counts against a row: grey PCA's attributes to improve."""
        negative = (self.fit.loadings[:, : self.fit.used] < -UNCORRELATED).any(axis=1)
        return [self.table.counted_columns[at] for at in np.flatnonzero(negative).tolist()]

    @property
    def improvements(self) -> list[dict[str, Any]]:
        """Where the first row lags a column's best, by `gap` (a share of its range), widest first."""
        table, first = self.table, self.rows[0].index
        scaled = table.scaled(table.values)
        lags = [
            {
                "column": table.columns[column],
                "value": float(table.values[first, column]),
                "best": float(table.values[own.argmax(), column]),
                "gap": float(1 - own[first]),
            }
            for column, own in zip(table.counted, scaled.T, strict=True)
            if own[first] < 1
        ]
        return sorted(lags, key=lambda lag: -lag["gap"])

    @cached_property
    def opinions(self) -> list[Opinion]:
        """What every method makes of the table."""
        return compare_methods(self.table, self.settings, self.fit, self.scores)

    def document(self) -> dict[str, Any]:
        """Everything, for JSON."""
        table = self.table
        return {
            "method": self.settings.method,
            "ranking": [
                {
                    "name": r.name,
                    "rank": r.rank,
                    "score": r.score,
                    "pareto": r.pareto,
                    "wins": r.wins,
                    "weakest": r.weakest,
                }
                for r in self.rows
            ],
            "constant_columns": table.constant_columns,
            "contributions": self.fit.contributions.tolist(),
            "loadings": dict(zip(table.counted_columns, self.fit.loadings.tolist(), strict=True)),
            "components_used": self.fit.used,
            "parameter": self.fit.parameter,
            "resamples": self.resamples,
            "improve": self.improvements,
            "negative_loadings": self.negative_loadings,
            "methods": [opinion.document(table.names) for opinion in self.opinions],
            "notes": self.notes,
        }


def rank_rows(
    names: Sequence[str],
    columns: Sequence[str],
    values: ArrayLike,
    settings: RankingSettings | None = None,
    replicates: np.ndarray | None = None,
) -> Ranking:
    """Rank N named rows on their `values` (N, C). More is better, except in `settings.costs`.

    Args:
        replicates: Independent estimates (R, N, C) whose mean is `values`. Rows that they cannot tell
            apart then tie.

    Example:
        >>> ranking = rank_rows(["a", "b"], ["reach", "payload"], [[1, 5], [2, 9]])
        >>> [row.name for row in ranking.rows]
        ['b', 'a']
    """
    settings = settings or RankingSettings()
    table = alternatives_of(names, columns, values, settings)
    criteria = table.criteria(settings.groups)
    fit = _fit(criteria, settings)
    tolerance = tie_tolerance(table, fit)
    scores = level_ties(fit.score(criteria.values, criteria.weights), tolerance)
    dense = dense_ranks(table.benefits)
    order = _best_first(scores, dense, names)

    count = resampling.default_count(fit, len(names)) if settings.resamples is None else settings.resamples
    ranks = competition_ranks(scores)[order]
    if not len(table.counted):
        draws: Any = [scores] * count
    elif replicates is None:
        draws = resampling.over_columns(fit, criteria, table.counted_columns, count, settings.seed)
    else:
        draws = list(
            resampling.over_replicates(fit, criteria, table.scaled(replicates), count, settings.seed)
        )
        if count > 1:
            ranks = 1 + resampling.tie_leaders(scores[order], np.array(draws)[:, order])
    wins = resampling.win_shares(draws, len(names), tolerance) if count else None
    rows = RankedRows(
        order, ranks, names, scores, pareto_front(dense), wins, table.counted_columns, criteria.values
    )
    return Ranking(rows, scores, table, settings, fit, count, replicates is not None)


def _fit(criteria: Criteria, settings: RankingSettings) -> Fit:
    if not criteria.values.size:
        return Fit(lambda values, weights: np.zeros(len(values)), np.empty((0, 0)), np.empty(0), used=0)
    return RANKERS.get(settings.method)(criteria, settings)


def _best_first(scores: np.ndarray, dense: np.ndarray, names: Sequence[str]) -> np.ndarray:
    """By score; then by the sum of the columns' ranks, which puts a dominated row second; then by name."""
    order = np.argsort(-scores)
    equal = np.diff(scores[order]) == 0
    tied = np.flatnonzero(np.r_[equal, False] | np.r_[False, equal])
    sums = dense.sum(axis=1)
    order[tied] = sorted(order[tied].tolist(), key=lambda row: (-scores[row], -sums[row], names[row]))
    return order


def _listed(names: Sequence[str]) -> str:
    more = f"; and {counted(len(names) - LISTED, 'other')}" if len(names) > LISTED else ""
    return "; ".join(names[:LISTED]) + more
