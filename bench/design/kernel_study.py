"""The global-performance paper's three comparisons of kernels, redone on a table."""

import time
from collections.abc import Iterator

import numpy as np

from bench.core.errors import InputError
from bench.core.exhibits import Cell, Exhibit, Folded, Line, Panel, Plot, Table, Text
from bench.core.units import FRACTION, NUMBER, Label
from bench.design.comparison import rank_correlation
from bench.design.kernel_pca import KernelMethod, spread_rows
from bench.design.rankers import Criteria
from bench.design.rankers.kpca_gaussian import GAUSSIAN
from bench.design.rankers.kpca_polynomial import POLYNOMIAL
from bench.design.rankers.kpca_sigmoid import SIGMOID
from bench.design.rankers.kpca_similarity import SIMILARITY
from bench.design.rankers.pca import pca
from bench.design.ranking import Ranking
from bench.design.settings import RankingSettings, Scaling
from bench.design.ties import competition_ranks, level_ties

KERNELS = {"polynomial": POLYNOMIAL, "gaussian": GAUSSIAN, "sigmoid": SIGMOID, "similarity": SIMILARITY}
SOURCE = (
    "Comprehensive evaluation of robotic global performance based on modified principal component analysis"
)
PUBLISHED = {"polynomial": (30, 0.8684), "similarity": (60, 0.90405)}
"""The paper's parameter for a kernel, and the contribution rate that it reports on its own PUMA table."""
PUBLISHED_PCA = 0.44014
PARAMETERS = range(10, 101, 10)
ROW_COUNTS = (121, 400, 700, 1071)
TIMED_COLUMNS = 6
STUDIED_ROWS = 300


def kernels_compared(ranking: Ranking) -> Folded:
    """Contribution rates, stability over the parameter, and time against the number of rows."""
    title, table = "Kernels compared", ranking.table
    if not len(table.counted):
        return Folded(title, [Text("No column varies, so there is nothing to compare.")])
    whole = table.criteria()
    rows = spread_rows(whole.values, STUDIED_ROWS)
    varying = np.ptp(whole.values[rows], axis=0) > 0
    criteria = Criteria(whole.values[rows][:, varying], whole.weights[varying])
    exhibits = [
        _contributions(criteria),
        *_stability(criteria, [ranking.title(row) for row in rows]),
        _times(),
    ]
    if len(rows) < len(table.names):
        exhibits.insert(0, Text(f"On {len(rows):,} rows, spread evenly from the worst to the best."))
    return Folded(title, [Text(f"This repeats the comparisons in “{SOURCE}”."), *exhibits])


def inverted_share(values: np.ndarray, scores: np.ndarray) -> float | None:
    """Of the pairs in which one row beats another in every column, the share that `scores` (N,) reverses."""
    beats = np.ones((len(values),) * 2, dtype=bool)
    for column in values.T:
        beats &= column[:, None] > column
    return float((scores[:, None] < scores)[beats].mean()) if beats.any() else None


def _contributions(criteria: Criteria) -> Table:
    linear = pca(criteria, RankingSettings())
    inverted = inverted_share(criteria.values, linear.score(criteria.values, criteria.weights))
    rows: list[list[Cell]] = [
        ["none (PCA)", "z-score", None, linear.contributions[0], PUBLISHED_PCA, inverted]
    ]
    for name, method in KERNELS.items():
        rows.append([name, *_trial(criteria, method, method.scaling, None, None)])
        if name in PUBLISHED:
            rows.append([f"{name}, as published", *_trial(criteria, method, "z-score", *PUBLISHED[name])])
    return Table(
        "The first component's contribution rate",
        [
            "Kernel",
            "Scaling",
            Label("Parameter", NUMBER),
            *(
                Label(name, FRACTION)
                for name in ("Variance explained", "Published, on their table", "Pairs reversed")
            ),
        ],
        rows,
        "Parameters are the swarm's, or else as published. The last column counts the pairs, one row "
        "better than the other in every column, that the method puts the wrong way round: a high "
        "contribution rate does not make a ranking right.",
    )


def _trial(
    criteria: Criteria,
    method: KernelMethod,
    scaling: Scaling,
    parameter: float | None,
    published: float | None,
) -> list[Cell]:
    try:
        fit = method.fit(criteria, RankingSettings(scaling=scaling, parameter=parameter))
    except InputError:  # a pole, or an overflow
        return [scaling, parameter, None, published, None]
    scores = level_ties(fit.score(criteria.values, criteria.weights), 1e-9)
    contribution = fit.contributions[0] if fit.used else None
    return [scaling, fit.parameter, contribution, published, inverted_share(criteria.values, scores)]


def _stability(criteria: Criteria, names: list[str]) -> Iterator[Exhibit]:
    for name, (published, _) in PUBLISHED.items():
        method = KERNELS[name]
        try:
            scores = {
                value: method.scores(criteria.values, criteria.weights, value, method.scaling)
                for value in PARAMETERS
            }
        except InputError as error:
            yield Text(f"The {name} kernel cannot be compared: {error.message}.")
            continue
        ranks = {value: competition_ranks(level_ties(own, 1e-9)) for value, own in scores.items()}
        rows: list[list[Cell]] = [
            [value, own.max(), names[own.argmax()], rank_correlation(ranks[value], ranks[published])]
            for value, own in scores.items()
        ]
        header = [
            Label(name, NUMBER)
            for name in (
                method.parameter_name.capitalize(),
                "Best score",
                "Winner",
                f"Rank correlation with {published}",
            )
        ]
        yield Table(f"Stability of the {name} kernel over its {method.parameter_name}", header, rows)


def _times() -> Plot:
    values, weights = (
        np.random.default_rng(0).random((max(ROW_COUNTS), TIMED_COLUMNS)),
        np.ones(TIMED_COLUMNS),
    )

    def milliseconds(method: KernelMethod, parameter: float, count: int) -> float:
        start = time.process_time()
        method.scores(values[:count], weights, parameter, method.scaling)
        return 1e3 * (time.process_time() - start)

    lines = []
    for name, (parameter, _) in PUBLISHED.items():
        times = [min(milliseconds(KERNELS[name], parameter, count) for _ in range(2)) for count in ROW_COUNTS]
        lines.append(Line(ROW_COUNTS, times, name, markers=True))
    caption = f"Scoring random rows of {TIMED_COLUMNS} columns at the published parameters, in this run."
    return Plot(
        "Time against the number of rows",
        Label("Rows", NUMBER),
        [Panel(Label("CPU time", "ms"), lines)],
        caption,
    )
