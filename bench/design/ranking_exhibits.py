"""What a report shows of a ranking."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from bench.core.exhibits import Bars, Cell, Exhibit, Heatmap, Panel, Plot, Points, Section, Table, Text
from bench.core.tables import write_table
from bench.design.ranking import Ranking

SHOWN_ROWS = 20
LEADERS = 10
SHOWN_COLUMNS = 20
SHOWN_COMPONENTS = 6
SCATTERED_ROWS = 3_000


def ranking_table(ranking: Ranking, limit: int | None = None) -> tuple[list[str], list[list[Cell]]]:
    """The header and the rows, best first: each one's place, and then its values."""
    table, rows = ranking.table, ranking.rows[:limit]
    values = table.values[[row.index for row in rows]].tolist()
    header = ["name", "rank", "score", "pareto", "wins", "weakest", *table.columns]
    return header, [
        [row.name, row.rank, row.score, row.pareto, row.wins, row.weakest, *own]
        for row, own in zip(rows, values, strict=True)
    ]


def write_ranking(path: Path, ranking: Ranking) -> None:
    """Write every row, best first, as CSV or xlsx."""
    write_table(path, *ranking_table(ranking))


def ranking_sections(ranking: Ranking) -> list[Section]:
    """The order, how it came about, how firm it is, and what to improve."""
    order = Section("Ranking", list(_order(ranking)))
    if not len(ranking.table.counted):
        return [order]
    firmness = Section("How firm the ranking is", list(_firmness(ranking)))
    if len(ranking.table.counted) == 1:  # The score is that column, and there is nothing to trade off.
        return [order, firmness]
    return [
        order,
        Section("How the score is made", list(_components(ranking))),
        firmness,
        Section("What to improve", list(_improvements(ranking))),
    ]


def _order(ranking: Ranking) -> Iterator[Exhibit]:
    yield from map(Text, ranking.notes)
    count, front = len(ranking.rows), sum(row.pareto for row in ranking.rows)
    title = "Best first" if count <= SHOWN_ROWS else f"The best {SHOWN_ROWS} of {count:,}"
    costs = [name for name, sign in zip(ranking.table.columns, ranking.table.signs, strict=True) if sign < 0]
    caption = (
        f"Rows that tie share a rank. On the Pareto front, which no other row beats outright: {front:,}."
    )
    yield Table(
        title,
        *ranking_table(ranking, SHOWN_ROWS),
        caption + (f" Costs: {', '.join(costs)}." if costs else ""),
    )
    if len(ranking.table.counted) > 1:
        yield _trade_off(ranking)


def _trade_off(ranking: Ranking) -> Plot:
    table = ranking.table
    correlation = np.corrcoef(table.scaled(table.values).T) + 2 * np.eye(len(table.counted))
    x, y = table.counted[list(np.unravel_index(correlation.argmin(), correlation.shape))]
    rows = ranking.rows[:: -(-len(ranking.rows) // SCATTERED_ROWS)]
    groups = (
        ("dominated", "muted", 14, [row.index for row in rows if not row.pareto]),
        ("Pareto front", 0, 24, [row.index for row in rows if row.pareto]),
        ("first", "good", 70, [row.index for row in rows if row.rank == 1]),
    )
    layers = [
        Points(table.values[at, x], table.values[at, y], label, colour, size=size)  # type: ignore[arg-type]
        for label, colour, size, at in groups
        if at
    ]
    caption = "The two columns that agree least. The front is that of all columns."
    return Plot("The Pareto front", table.columns[x], [Panel(table.columns[y], layers)], caption)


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
    yield Table("Contribution rates", ["component", "share of variance", "cumulative", "in the score"], rows)
    meaning = "unit eigenvectors" if fit.parameter is None else "each column's correlation with the component"
    yield Heatmap(
        "Loadings",
        fit.loadings[:SHOWN_COLUMNS, : len(shares)].round(3),
        ranking.table.counted_columns[:SHOWN_COLUMNS],
        [str(number + 1) for number in range(len(shares))],
        "loading",
        x_label="component",
        caption=f"Loadings are {meaning}, with costs turned so that more is better.",
    )


def _firmness(ranking: Ranking) -> Iterator[Exhibit]:
    if ranking.resamples:
        best = sorted((row for row in ranking.rows if row.wins), key=lambda row: -(row.wins or 0))[:LEADERS]
        varied = "the sampling error of the values" if ranking.measured else "how much each column counts"
        bars = Bars([row.name for row in best], [100 * (row.wins or 0) for row in best])
        caption = f"{ranking.resamples} bootstrap resamples of {varied}."
        yield Plot("How often each row wins", "", [Panel("% of resamples", [bars])], caption)
    opinions, names = ranking.opinions, ranking.table.names
    yield Table(
        "What each method says",
        ["method", "winner", "tied for first", "agreement", "first component's share", "kernel parameter"],
        [list(opinion.document(names).values()) for opinion in opinions],
        f"Agreement is the rank correlation with the {ranking.settings.method} method.",
    )
    leaders = [row.index for row in ranking.rows[:LEADERS]]
    leaders = list(dict.fromkeys(leaders + [int(opinion.ranks.argmin()) for opinion in opinions]))
    yield Table(
        "Where the methods disagree",
        ["name", *(opinion.method for opinion in opinions)],
        [[names[row], *(int(opinion.ranks[row]) for opinion in opinions)] for row in leaders],
        "The rank by score that each method gives the leading rows, and every method's winner.",
    )


def _improvements(ranking: Ranking) -> Iterator[Exhibit]:
    first = ranking.rows[0].name
    if lags := ranking.improvements:
        header = ["column", "its value", "best value", "gap, as a share of the column's range"]
        yield Table(f"Where {first} lags", header, [list(lag.values()) for lag in lags])
    else:
        yield Text(f"{first} is the best in every column.")
    if negative := ranking.negative_loadings:
        yield Text(
            f"Negative loadings in a component that makes the score: {', '.join(negative)}. "
            "These run against the others, so rows that are strong elsewhere tend to need improving there."
        )
