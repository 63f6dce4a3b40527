"""What a report shows of a ranking."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from bench.core.exhibits import (
    Bars,
    Cell,
    Exhibit,
    Folded,
    Heatmap,
    Panel,
    Plot,
    Points,
    Section,
    Table,
    Text,
)
from bench.core.tables import write_table
from bench.core.units import FRACTION, NUMBER, Label, Quantity
from bench.design.ranking import Ranking

PLACE_COLUMNS = ("name", "rank", "score", "pareto", "wins", "weakest")
SHOWN_ROWS = 20
LEADERS = 10
SHOWN_COLUMNS = 20
SHOWN_COMPONENTS = 6
SCATTERED_ROWS = 3_000


def write_ranking(path: Path, ranking: Ranking) -> None:
    """Write every row, best first, as CSV or xlsx: its place, and then its values."""
    values = ranking.table.values
    rows = (
        [row.name, row.rank, row.score, row.pareto, row.wins, row.weakest, *values[row.index].tolist()]
        for row in ranking.rows
    )
    write_table(path, [*PLACE_COLUMNS, *ranking.table.columns], rows)


def ranking_sections(ranking: Ranking, method: Sequence[Exhibit] = ()) -> list[Section]:
    """The order, how firm it is, what to improve, and how it came about, with more on the `method`."""
    order = Section("Ranking", list(_order(ranking)))
    if not len(ranking.table.counted):
        return [order]
    firmness = Section("How firm the ranking is", list(_firmness(ranking)))
    if len(ranking.table.counted) == 1:  # The score is that column, and there is nothing to trade off.
        return [order, firmness, *[Section("Method", method)] * bool(method)]
    return [
        order,
        firmness,
        Section("What to improve", list(_improvements(ranking))),
        Section("Method", [Folded("How the score is made", list(_components(ranking))), *method]),
    ]


def _order(ranking: Ranking) -> Iterator[Exhibit]:
    count, front = len(ranking.rows), sum(row.pareto for row in ranking.rows)
    title = "Best first" if count <= SHOWN_ROWS else f"The best {SHOWN_ROWS} of {count:,}"
    table = ranking.table
    costs = [
        ranking.heading(name).name for name, sign in zip(table.columns, table.signs, strict=True) if sign < 0
    ]
    caption = (
        f"Rows that tie share a rank. A row is unbeaten, or on the Pareto front, if no other is as good in "
        f"every column and better in one: {front:,} are."
        + (f" Less is better in: {', '.join(costs)}." if costs else "")
    )
    header = ["Name", *_plain("Rank", "Score"), "Unbeaten", Label("Resamples won", FRACTION), "Weakest in"]
    rows: list[list[Cell]] = [
        [
            *(ranking.title(row.index), row.rank, row.score, row.pareto, row.wins),
            row.weakest and ranking.heading(row.weakest).name,
            *table.values[row.index].tolist(),
        ]
        for row in ranking.rows[:SHOWN_ROWS]
    ]
    yield Table(title, [*header, *map(ranking.heading, table.columns)], rows, caption)
    yield from map(Text, ranking.notes)
    if len(ranking.table.counted) > 1:
        yield _trade_off(ranking)


def _plain(*names: str) -> list[Label]:
    return [Label(name, NUMBER) for name in names]


def _trade_off(ranking: Ranking) -> Plot:
    table = ranking.table
    correlation = np.corrcoef(table.scaled(table.values).T) + 2 * np.eye(len(table.counted))
    x, y = table.counted[list(np.unravel_index(correlation.argmin(), correlation.shape))]
    rows = ranking.rows[:: -(-len(ranking.rows) // SCATTERED_ROWS)]
    groups = (
        ("Beaten", "muted", 14, [row.index for row in rows if not row.pareto]),
        ("Pareto front", 0, 24, [row.index for row in rows if row.pareto]),
        ("First", "good", 70, [row.index for row in rows if row.rank == 1]),
    )
    layers = [
        Points(table.values[at, x], table.values[at, y], label, colour, size=size)  # type: ignore[arg-type]
        for label, colour, size, at in groups
        if at
    ]
    caption = "The two columns that agree least. The front is that of all columns."
    across, up = (ranking.heading(table.columns[at]) for at in (x, y))
    return Plot("The Pareto front", across, [Panel(up, layers)], caption)


def _components(ranking: Ranking) -> Iterator[Exhibit]:
    fit = ranking.fit
    shares = fit.contributions[:SHOWN_COMPONENTS]
    if not len(shares):
        return
    names = [f"component {number + 1}" for number in range(len(shares))]
    rows: list[list[Cell]] = [
        [name, float(share), float(total), number < fit.used]
        for number, (name, share, total) in enumerate(zip(names, shares, shares.cumsum(), strict=True))
    ]
    header = [
        "Component",
        Label("Variance explained", FRACTION),
        Label("Cumulative", FRACTION),
        "In the score",
    ]
    yield Table("Contribution rates", header, rows)
    meaning = "unit eigenvectors" if fit.parameter is None else "each column's correlation with the component"
    yield Heatmap(
        "Loadings",
        fit.loadings[:SHOWN_COLUMNS, : len(shares)].round(3),
        [ranking.heading(name).name for name in ranking.table.counted_columns[:SHOWN_COLUMNS]],
        [str(number + 1) for number in range(len(shares))],
        Label("Loading", NUMBER),
        x_label="Component",
        caption=f"Loadings are {meaning}, with costs turned so that more is better.",
    )


def _firmness(ranking: Ranking) -> Iterator[Exhibit]:
    if ranking.resamples:
        best = sorted((row for row in ranking.rows if row.wins), key=lambda row: -(row.wins or 0))[:LEADERS]
        varied = "the sampling error of the values" if ranking.measured else "how much each column counts"
        bars = Bars([ranking.title(row.index) for row in best], [100 * (row.wins or 0) for row in best])
        caption = f"{ranking.resamples} bootstrap resamples of {varied}."
        yield Plot("How often each row wins", "", [Panel(Label("Resamples won", "%"), [bars])], caption)
    opinions = ranking.opinions
    header = [
        "Method",
        "Winner",
        *_plain("Tied for first", "Agreement"),
        Label("First component's variance", FRACTION),
    ]
    rows: list[list[Cell]] = [
        [
            each.method,
            ranking.title(each.first),
            int(np.sum(each.ranks == 1)),
            each.agreement,
            each.contribution,
            each.parameter,
        ]
        for each in opinions
    ]
    ties = " Rows tie within sampling error." * ranking.measured
    caption = (
        "A method is named as for --method: pca is principal component analysis, and kpca its kernel form. "
        f"Agreement is the rank correlation with the {ranking.settings.method} method.{ties}"
    )
    yield Table("What each method says", [*header, *_plain("Kernel parameter")], rows, caption)
    leaders = dict.fromkeys([row.index for row in ranking.rows[:LEADERS]] + [each.first for each in opinions])
    ranks = Table(
        "",
        ["Name", *_plain(*(opinion.method for opinion in opinions))],
        [[ranking.title(row), *(int(opinion.ranks[row]) for opinion in opinions)] for row in leaders],
        "The rank that each method gives the leading rows, and every method's winner.",
    )
    yield Folded("Where the methods disagree", [ranks])


def _improvements(ranking: Ranking) -> Iterator[Exhibit]:
    first = ranking.title(ranking.rows[0].index)
    if lags := ranking.improvements:
        header = ["Column", "Its value", "Best value", Label("Gap, of the column's range", FRACTION)]
        rows: list[list[Cell]] = []
        for lag in lags:
            heading = ranking.heading(lag["column"])
            rows.append(
                [heading.name, *(Quantity(lag[key], heading.unit) for key in ("value", "best")), lag["gap"]]
            )
        yield Table(f"Where {first} lags", header, rows)
    else:
        yield Text(f"{first} is the best in every column.")
    if negative := [ranking.heading(name).name for name in ranking.negative_loadings]:
        yield Text(
            f"These columns run against the others (they have negative loadings), so rows that are strong "
            f"elsewhere tend to need improving in them: {', '.join(negative)}."
        )
