"""The `design` scenario kind."""

import itertools
import math
from collections.abc import Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, Annotated, ClassVar, Literal

import numpy as np
from pydantic import Field, field_validator

from bench.core.errors import InputError, under, unknown
from bench.core.exhibits import Heatmap, Line, Panel, Plot, Section
from bench.core.files import write_text
from bench.core.outcome import Outcome
from bench.core.settings import refusal
from bench.core.uncertainty import standard_error
from bench.design.dimensions import Dimension, Template
from bench.design.settings import INDICES, MEASURES, RANKING_FILES, RankingSettings, Sampling
from bench.experiments.base import KINDS, Context, Experiment
from bench.robots.source import RobotSettings

if TYPE_CHECKING:
    from bench.design.ranking import Ranking

MAX_DESIGNS = 20_000
ORDINALS = ("first", "second", "third")

Count = Annotated[int, Field(ge=1, le=MAX_DESIGNS)]


@KINDS.register("design")
class Design(Experiment, RobotSettings, Sampling):
    """Sweep an arm's dimensions, rank the designs on their global indices, and write the winner's URDF."""

    metrics: ClassVar[Mapping[str, str]] = {
        "designs": "How many designs were ranked",
        "pareto_designs": "How many of them no other design beats outright",
        "tied_winners": "How many share first place, within sampling error",
        **{f"{place}_dimension": f"The winner's value of the {place} dimension" for place in ORDINALS},
        **INDICES,
        **MEASURES,
    }

    kind: Literal["design"] = "design"
    dimensions: dict[str, Dimension] = Field(min_length=1)
    """What to vary, under names of your choice. Every combination is a design."""
    grid: Count | list[Count] = 11
    """How many values each range gives: one number for all, or one for each dimension."""
    indices: list[str] = Field(default_factory=lambda: list(INDICES), min_length=1)
    """What to rank on: any of the six global indices, manipulability, reach and workspace_volume."""
    ranking: RankingSettings = Field(default_factory=RankingSettings)
    """How to rank the designs. Costs and weights name indices."""
    compare_kernels: bool = True
    """Whether the report compares kernels by contribution rate, stability and time."""

    @field_validator("indices")
    @classmethod
    def _are_known(cls, names: list[str]) -> list[str]:
        for position, name in enumerate(names):
            if name not in INDICES | MEASURES:
                raise refusal(unknown("index", name, INDICES | MEASURES), position)
        return list(dict.fromkeys(names))

    def check(self) -> None:
        from bench.design.alternatives import signs_and_weights

        if isinstance(self.grid, list) and len(self.grid) != len(self.dimensions):
            raise InputError(
                f"give one number, or one for each of the {len(self.dimensions)} dimensions", key=("grid",)
            )
        if (count := math.prod(map(len, self._choices()))) > MAX_DESIGNS:
            raise InputError(
                f"the study has {count:,} designs; the limit is {MAX_DESIGNS:,}", key=("dimensions",)
            )
        self._template()
        with under("ranking"):
            signs_and_weights(self.indices, self.ranking)

    def run(self, context: Context) -> Outcome:
        from bench.design.kernel_study import kernel_section
        from bench.design.ranking import rank_rows
        from bench.design.ranking_exhibits import ranking_sections, write_ranking

        template, designs = self._template(), list(itertools.product(*self._choices()))
        replicates = self._estimate(context, template, designs)
        names = self._names(designs)
        with under("ranking"):
            ranking = rank_rows(names, self.indices, replicates.mean(axis=0), self.ranking, replicates)
        best = ranking.rows[0].index
        if context.folder:
            write_text(context.folder / "winner.urdf", template.urdf(designs[best]))
            for name in RANKING_FILES:
                write_ranking(context.folder / name, ranking)

        metrics = {
            "designs": len(designs),
            "pareto_designs": sum(row.pareto for row in ranking.rows),
            "tied_winners": len(ranking.winners),
            **{f"{place}_dimension": value for place, value in zip(ORDINALS, designs[best], strict=False)},
            **dict(zip(self.indices, ranking.table.values[best].tolist(), strict=True)),
        }
        sections = [Section("The designs", [self._landscape(ranking)]), *ranking_sections(ranking)]
        return Outcome(
            ranking.summary,
            metrics,
            [*sections, kernel_section(ranking)] if self.compare_kernels else sections,
            {"winner": dict(zip(self.dimensions, designs[best], strict=True)), **ranking.document()},
            dict(zip(self.indices, standard_error(replicates[:, best]).tolist(), strict=True)),
        )

    def _template(self) -> Template:
        robot = self.load_robot()
        with under("dimensions"):
            return Template(robot, self.dimensions)

    def _choices(self) -> list[list[float]]:
        counts = self.grid if isinstance(self.grid, list) else [self.grid] * len(self.dimensions)
        return [
            dimension.choices(count)
            for dimension, count in zip(self.dimensions.values(), counts, strict=True)
        ]

    def _names(self, designs: Sequence[Sequence[float]]) -> list[str]:
        """Each design by the values that set it apart: ``d2=0.1, a3=-0.005``."""
        labels = list(self.dimensions)
        varied = [at for at, values in enumerate(self._choices()) if len(values) > 1] or range(len(labels))
        return [", ".join(f"{labels[at]}={design[at]:.12g}" for at in varied) for design in designs]

    def _estimate(
        self, context: Context, template: Template, designs: Sequence[Sequence[float]]
    ) -> np.ndarray:
        from bench.design.study import batches, estimate_designs, settle_constants, widest_mobility

        sampling = Sampling(samples=self.samples, measure=self.measure, norm=self.norm)
        mobility = widest_mobility(template, designs)
        estimate = partial(estimate_designs, template, mobility, self.indices, sampling, self.seed)
        parts = context.map(estimate, batches(designs, self.indices, sampling), "designs")
        return settle_constants(np.concatenate(list(parts), axis=1))

    def _landscape(self, ranking: "Ranking") -> Heatmap | Plot:
        """The score over the two dimensions with the most values, at the best of the others."""
        names, choices = list(self.dimensions), self._choices()
        scores = ranking.scores.reshape([len(values) for values in choices])
        varied = [at for at, values in enumerate(choices) if len(values) > 1]
        shown = sorted(sorted(varied, key=lambda at: -len(choices[at]))[:2]) or [0]
        scores = scores.max(axis=tuple(at for at in range(len(names)) if at not in shown))
        caption = "Higher is better." + (
            " Other dimensions are at their best." if len(names) > len(shown) else ""
        )
        if len(shown) == 1:
            order = np.argsort(choices[shown[0]])
            line = Line(np.array(choices[shown[0]])[order], scores[order], markers=True)
            return Plot("Score", names[shown[0]], [Panel("score", [line])], caption)
        rows, columns = ([f"{value:.4g}" for value in choices[at]] for at in shown)
        return Heatmap(
            "Score", scores, rows, columns, "score", names[shown[0]], names[shown[1]], caption=caption
        )
