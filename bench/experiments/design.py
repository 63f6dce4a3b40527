"""The `design` scenario kind."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import Annotated, ClassVar, Literal

import numpy as np
from pydantic import Field, field_validator

from bench.core.errors import InputError, Key, under, unknown
from bench.core.exhibits import Note
from bench.core.files import write_text
from bench.core.outcome import Outcome
from bench.core.settings import refusal
from bench.core.uncertainty import standard_error
from bench.core.units import NUMBER, Metric, metric_label
from bench.design.constraints import MAX_DESIGNS, Bounds, Grid, grid_of
from bench.design.dimensions import Dimension, Template
from bench.design.settings import INDICES, MEASURES, RANKING_FILES, RankingSettings, Sampling, index_meanings
from bench.experiments.base import KINDS, Context, Experiment
from bench.robots.source import RobotSettings

ORDINALS = ("first", "second", "third")

Count = Annotated[int, Field(ge=1, le=MAX_DESIGNS)]


@KINDS.register("design")
class Design(Experiment, RobotSettings, Sampling):
    """Sweep an arm's dimensions, rank the designs on their global indices, and write the winner's URDF."""

    metrics: ClassVar[Mapping[str, str]] = {
        "designs": Metric(NUMBER, "How many designs meet the constraints, and were ranked"),
        "pareto_designs": Metric(
            NUMBER, "How many of them no other design beats outright", "Unbeaten designs"
        ),
        "tied_winners": Metric(NUMBER, "How many share first place, within sampling error"),
        "on_edge": Metric(
            NUMBER, "In how many dimensions the winner lies on the edge of the range", "Dimensions on an edge"
        ),
        **{
            f"{place}_dimension": Metric("m or rad", f"The winner's value of the {place} dimension")
            for place in ORDINALS
        },
        **INDICES,
        **MEASURES,
    }

    kind: Literal["design"] = "design"
    dimensions: dict[str, Dimension] = Field(min_length=1)
    """What to vary, under names of your choice. Every combination is a design."""
    grid: Count | list[Count] = 11
    """How many values each range gives: one number for all, or one for each dimension."""
    constraints: dict[str, Bounds] = Field(default_factory=dict)
    """Bounds on an index or measure, such as `reach`, or on a sum of dimensions, such as `upper + fore`."""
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
        self._grid()
        self._template()
        with under("ranking"):
            signs_and_weights(self.indices, self.ranking)

    def unit_of(self, key: Key) -> str:
        name = str(key[1]) if len(key) > 1 else ""
        if key[0] == "constraints" and name not in self.dimensions and name in INDICES | MEASURES:
            return (INDICES | MEASURES)[name].unit
        if key[0] in ("dimensions", "constraints"):
            return next((each.unit for own, each in self.dimensions.items() if own in name), NUMBER)
        return super().unit_of(key)

    def run(self, context: Context) -> Outcome:
        from bench.design.kernel_study import kernels_compared
        from bench.design.ranking import rank_rows
        from bench.design.ranking_exhibits import ranking_sections, write_ranking
        from bench.design.study_exhibits import designs_section, limits_text, winners_text

        template, grid, units = (
            self._template(),
            self._grid(),
            [each.unit for each in self.dimensions.values()],
        )
        replicates, meanings, unmet = self._estimate(context, template, grid)
        if unmet:
            return Outcome(unmet, {"designs": 0}, [designs_section(grid, np.empty(0), units)], failed=unmet)
        designs = grid.values[grid.feasible].tolist()
        with under("ranking"):
            ranking = rank_rows(
                self._names(grid), self.indices, replicates.mean(axis=0), self.ranking, replicates
            )
        headings = {name: metric_label(name, meanings[name]) for name in self.indices}
        ranking = replace(ranking, headings=headings, titles=self._names(grid, with_units=True))
        best = ranking.rows[0].index
        on_grid = int(grid.feasible[best])
        if context.folder:
            write_text(context.folder / "winner.urdf", template.urdf(designs[best]))
            for name in RANKING_FILES:
                write_ranking(context.folder / name, ranking)

        metrics = {
            "designs": len(designs),
            "pareto_designs": sum(row.pareto for row in ranking.rows),
            "tied_winners": len(ranking.winners),
            "on_edge": len(grid.edges(on_grid)),
            **{f"{place}_dimension": value for place, value in zip(ORDINALS, designs[best], strict=False)},
            **dict(zip(self.indices, ranking.table.values[best].tolist(), strict=True)),
        }
        meanings = {name: meanings[name] for name in self.indices}
        for place, name, unit in zip(ORDINALS, self.dimensions, units, strict=False):
            meanings[f"{place}_dimension"] = Metric(unit, f"The winner's {name}", f"Best {name}")
        details = {
            "winner": dict(zip(self.dimensions, designs[best], strict=True)),
            "edges": grid.edges(on_grid),
            "binding_constraints": grid.binding(on_grid),
        }
        kernels = [kernels_compared(ranking)] if self.compare_kernels else []
        sections = [designs_section(grid, ranking.scores, units), *ranking_sections(ranking, kernels)]
        return Outcome(
            winners_text(grid, ranking, units) + limits_text(grid, on_grid, units),
            metrics,
            sections,
            details | ranking.document(),
            dict(zip(self.indices, standard_error(replicates[:, best]).tolist(), strict=True)),
            notes={name: Note("", sections[name in self.indices].title) for name in metrics},
            meanings=meanings,
        )

    def _template(self) -> Template:
        robot = self.load_robot()
        with under("dimensions"):
            return Template(robot, self.dimensions)

    def _grid(self) -> Grid:
        counts = self.grid if isinstance(self.grid, list) else [self.grid] * len(self.dimensions)
        return grid_of(self.dimensions, counts, self.constraints, INDICES | MEASURES)

    def _names(self, grid: Grid, with_units: bool = False) -> list[str]:
        """Each feasible design by the values that set it apart: ``d2=0.1, a3=-0.005``."""
        varied = np.flatnonzero(np.ptp(grid.values, axis=0)).tolist() or range(len(grid.names))
        form = "{name}\xa0=\xa0{value:.6g}\xa0{unit}" if with_units else "{name}={value:.12g}"
        units = [each.unit for each in self.dimensions.values()]
        return [
            ", ".join(form.format(name=grid.names[at], value=design[at], unit=units[at]) for at in varied)
            for design in grid.values[grid.feasible].tolist()
        ]

    def _estimate(
        self, context: Context, template: Template, grid: Grid
    ) -> tuple[np.ndarray, dict[str, Metric], str]:
        """Measure the designs, and rule out of `grid` those whose indices break a constraint.

        Returns the estimates (R, N, indices) of the others, what each index means, and if none is left, why.
        """
        from bench.design.study import batches, estimate_designs, settle_constants, widest_mobility

        sampling = Sampling(samples=self.samples, measure=self.measure, norm=self.norm)
        measured, designs = grid.feasible, grid.values[grid.feasible].tolist()
        mobility = widest_mobility(template, designs)
        meanings = index_meanings(mobility.linear)
        bounded = [name for name in self.constraints if name in meanings and name not in self.dimensions]
        names = list(dict.fromkeys([*self.indices, *bounded]))
        estimate = partial(estimate_designs, template, mobility, names, sampling, self.seed)
        replicates = np.concatenate(
            list(context.map(estimate, batches(designs, names, sampling), "designs")), axis=1
        )
        for name in bounded:
            values, bounds = replicates[..., names.index(name)].mean(axis=0), self.constraints[name]
            label, left = metric_label(name, meanings[name]), values[np.isin(measured, grid.feasible)]
            words = bounds.words(label.name.lower(), label.unit)
            grid.rule_out(measured[~bounds.hold(values)], words)
            if not len(grid.feasible):
                span = f"{left.min():.4g} to {left.max():.4g} {label.unit}".rstrip()
                return replicates, meanings, f"No design has {words}: it runs from {span}."
        kept = replicates[:, np.isin(measured, grid.feasible), : len(self.indices)]
        return settle_constants(kept), meanings, ""
