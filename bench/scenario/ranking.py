"""Ranking the points of a sweep on their metrics."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import Any

from pydantic import Field

from bench.core.errors import InputError, unknown
from bench.core.exhibits import Section, Text
from bench.core.outcome import Outcome
from bench.design.settings import RankingSettings


class SweepRanking(RankingSettings):
    """How a sweep's points are ranked. Metrics of which less is better count as costs already."""

    metrics: list[str] = Field(min_length=1)
    """The metrics to rank on."""

    def check_names(self, metrics: Collection[str]) -> None:
        """Refuse names that are not among the metrics."""
        named = {"metrics": self.metrics, "costs": self.costs, "weights": list(self.weights)}
        for key, names in named.items():
            choices = list(metrics) if key == "metrics" else self.metrics
            for name in names:
                if name not in choices:
                    raise InputError(unknown("metric", name, choices), key=(key,))
                if names.count(name) > 1:
                    raise InputError(f"{name!r} is named twice", key=(key,))

    def added_to(
        self, outcome: Outcome, points: Sequence[tuple[str, Outcome]], costs: frozenset[str]
    ) -> Outcome:
        """The sweep's outcome, led by the ranking of those of its labelled points that have every metric."""
        from bench.design.ranking import rank_rows
        from bench.design.ranking_exhibits import ranking_sections

        rows = {label: own.metrics for label, own in points if self._can_rank(own)}
        left_out = [label for label, _ in points if label not in rows]
        sections: list[Section] = []
        details: dict[str, Any] = {"ranking": []}
        summary = "No point has every metric that ranks them."
        if rows:
            all_costs = [name for name in self.metrics if name in costs or name in self.costs]
            values: Any = [[metrics[name] for name in self.metrics] for metrics in rows.values()]
            ranking = rank_rows(
                list(rows), self.metrics, values, self.model_copy(update={"costs": all_costs})
            )
            sections, details, summary = ranking_sections(ranking), ranking.document(), ranking.summary
        if left_out:
            sections.append(
                Section("Not ranked", [Text(f"These points lack a metric: {'; '.join(left_out)}.")])
            )
        return replace(
            outcome,
            summary=f"{outcome.summary} {summary}",
            sections=[*sections, *outcome.sections],
            details={**outcome.details, **details, "unranked": left_out},
        )

    def _can_rank(self, outcome: Outcome) -> bool:
        return not (outcome.incomplete or outcome.failed) and all(
            outcome.metrics.get(name) is not None for name in self.metrics
        )
