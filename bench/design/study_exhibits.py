"""What a report shows of a design study, beside its ranking."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from bench.core.exhibits import Exhibit, Heatmap, Line, Panel, Plot, Section, Table
from bench.core.units import NUMBER, Label, Quantity
from bench.design.constraints import Grid
from bench.design.ranking import Ranking

SCORE = Label("Score", NUMBER)


def winners_text(grid: Grid, ranking: Ranking, units: Sequence[str]) -> str:
    """Who ranks first. Designs that tie are given by the span of each dimension, and not one by one."""
    tied = grid.values[grid.feasible[[row.index for row in ranking.winners]]]
    if len(tied) == 1:
        return ranking.summary
    spans = [
        f"{name} = {Quantity(low, unit)}"
        if low == high
        else f"{name} from {low:.4g} to {Quantity(high, unit)}"
        for name, unit, low, high, varied in zip(
            grid.names, units, tied.min(axis=0), tied.max(axis=0), np.ptp(grid.values, axis=0), strict=True
        )
        if varied
    ]
    return (
        f"{len(tied):,} of {len(ranking.rows):,} designs tie for first by the {ranking.settings.method} "
        f"method, within sampling error: {', '.join(spans)}."
    )


def limits_text(grid: Grid, best: int, units: Sequence[str]) -> str:
    """What keeps the design at `best` from being better, in sentences that follow others."""
    text = ""
    if edges := grid.edges(best):
        places = [
            f"{name} is at its {edges[name]}, {Quantity(value, unit)}"
            for name, value, unit in zip(grid.names, grid.values[best].tolist(), units, strict=True)
            if name in edges
        ]
        text += f" The winner lies on the edge of its range ({'; '.join(places)}): a wider one may do better."
    if binding := grid.binding(best):
        text += f" Designs next to it are ruled out by {'; '.join(binding)}."
    return text


def designs_section(grid: Grid, scores: np.ndarray, units: Sequence[str]) -> Section:
    """The `scores` of the feasible designs over their dimensions, and what ruled out the others."""
    exhibits: list[Exhibit] = [_landscape(grid, scores, units)] if len(scores) else []
    if reasons := Counter(filter(None, grid.ruled_out)):
        header = ["Requirement", Label("Designs ruled out", NUMBER)]
        exhibits.append(Table("Constraints", header, list(reasons.items()), "Each is counted once."))
    return Section("The designs", exhibits)


def _landscape(grid: Grid, feasible_scores: np.ndarray, units: Sequence[str]) -> Heatmap | Plot:
    """The score over the two dimensions with the most values, at the best of the others."""
    choices, labels = grid.choices, [Label(*pair) for pair in zip(grid.names, units, strict=True)]
    scores = np.full(len(grid.values), np.nan)
    scores[grid.feasible] = feasible_scores
    varied = [at for at, values in enumerate(choices) if len(values) > 1]
    shown = sorted(sorted(varied, key=lambda at: -len(choices[at]))[:2]) or [0]
    scores = np.fmax.reduce(scores.reshape(grid.shape), axis=tuple(set(range(len(choices))) - set(shown)))
    caption = "Higher is better." + " Other dimensions are at their best." * (len(varied) > len(shown))
    caption += " A design that is ruled out has no score." * bool(np.isnan(scores).any())
    if len(shown) == 1:
        values = np.array(choices[shown[0]]) if varied else grid.values[:, 0]
        line = Line(np.sort(values), scores[np.argsort(values)], markers=True)
        return Plot("Score", labels[shown[0]], [Panel(SCORE, [line])], caption)
    rows, columns = ([f"{value:.4g}" for value in choices[at]] for at in shown)
    return Heatmap("Score", scores, rows, columns, SCORE, labels[shown[0]], labels[shown[1]], caption=caption)
