"""Ranks the rows of a table, with what it takes to defend the order."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from bench.core.display import counted
from bench.core.units import NUMBER, Label
from bench.design import resampling
from bench.design.alternatives import Alternatives, alternatives_of
from bench.design.comparison import Opinion, compare_methods
from bench.design.components import UNCORRELATED
from bench.design.pareto import dense_ranks, pareto_front
from bench.design.placing import Placing, place
from bench.design.ranked_rows import RankedRow, RankedRows
from bench.design.rankers import RANKERS, Criteria, Fit
from bench.design.settings import RankingSettings
from bench.design.ties import tie_tolerance

LISTED = 5


@dataclass(frozen=True)
class Ranking:
    """The rows of a table, best first, and how they came to be so."""

    rows: RankedRows
    placing: Placing
    table: Alternatives
    settings: RankingSettings
    fit: Fit
    resamples: int
    replicates: np.ndarray | None
    """Independent estimates of the table. If there are some, resampling and ties come from their scatter."""
    remarks: Sequence[str] = ()
    """Columns of the file that hold words, and so are not in the table."""
    headings: Mapping[str, Label] = field(default_factory=dict)
    """For people: columns in plain words, with their units."""
    titles: Sequence[str] = ()
    """For people: each row's name with its units, if that differs."""

    @property
    def scores(self) -> np.ndarray:
        """(N,), in the table's order."""
        return self.placing.scores

    @property
    def measured(self) -> bool:
        return self.replicates is not None

    def title(self, row: int) -> str:
        """What people are shown for a row of the table."""
        return (self.titles or self.table.names)[row]

    def heading(self, column: str) -> Label:
        """What people are shown for a column. A user's own column has its unit, if any, in its name."""
        return self.headings.get(column, Label(column, NUMBER))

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
            return f"{self.title(winners[0].index)} ranks first {among} {method}{steadiness}."
        within = ", within sampling error" if self.measured else ""
        names = _listed([self.title(row.index) for row in winners])
        return f"{len(winners):,} {among} rows tie for first {method}{within}: {names}."

    @property
    def notes(self) -> list[str]:
        """What a reader should know before trusting the order."""
        table, notes = self.table, []
        if constant := table.constant_columns:
            names = [self.heading(name).name for name in constant]
            notes.append(f"Left out, because every row has the same value: {_listed(names)}.")
        if self.remarks:
            notes.append(f"Left out, because they are not criteria: {_listed(self.remarks)}.")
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
        winners = self.placing.ranks == 1
        if rivals := [each.method for each in self.opinions if each.ranks[winners].min() > 1]:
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
        return compare_methods(
            self.table, self.settings, self.fit, self.placing, self.replicates, self.resamples
        )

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
    dense = dense_ranks(table.benefits)
    count = resampling.default_count(fit, len(names)) if settings.resamples is None else settings.resamples
    scores, order, ranks, measured = placing = place(
        table, criteria, fit, dense, replicates, count, settings.seed
    )

    if not len(table.counted):
        draws: Any = [scores] * count
    elif replicates is None:
        draws = resampling.over_columns(fit, criteria, table.counted_columns, count, settings.seed)
    else:
        draws = measured
    wins = resampling.win_shares(draws, len(names), tie_tolerance(table, fit)) if count else None
    rows = RankedRows(
        order, ranks[order], names, scores, pareto_front(dense), wins, table.counted_columns, criteria.values
    )
    return Ranking(rows, placing._replace(draws=[]), table, settings, fit, count, replicates)


def _fit(criteria: Criteria, settings: RankingSettings) -> Fit:
    if not criteria.values.size:
        return Fit(lambda values, weights: np.zeros(len(values)), np.empty((0, 0)), np.empty(0), used=0)
    return RANKERS.get(settings.method)(criteria, settings)


def _listed(names: Sequence[str]) -> str:
    more = f"; and {counted(len(names) - LISTED, 'other')}" if len(names) > LISTED else ""
    return "; ".join(names[:LISTED]) + more
