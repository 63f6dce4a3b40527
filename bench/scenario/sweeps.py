"""One outcome from the outcomes of a sweep's points."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from numbers import Real

from bench.core.exhibits import Cell, Exhibit, Line, Panel, Plot, Section, Table, Text
from bench.core.outcome import Outcome
from bench.scenario.expectations import meets
from bench.scenario.loading import Point, Scenario, value_text

MAX_CURVES = 8


def combine(scenario: Scenario, outcomes: Iterable[Outcome]) -> tuple[Outcome, list[Outcome]]:
    """The sweep's outcome, with each metric at its worst; and the points' own, less their sections.

    The report shows one point in full: the first that failed, or else the first.
    """
    kept: list[Outcome] = []
    passes: list[bool] = []
    for point, outcome in zip(scenario.points, outcomes, strict=True):
        passed = not outcome.incomplete and meets(scenario.frame.bounds, outcome.metrics)
        if not passes or (not passed and all(passes)):
            example = _in_full(point, outcome)
        passes.append(passed)
        kept.append(replace(outcome, sections=()))
    pairs = list(zip(scenario.points, kept, strict=True))
    worst = {name: _worst(name, kept, name in scenario.experiment.costs) for name in _metric_names(kept)}
    summary = (
        f"A sweep of {len(kept):,} points, of which {sum(passes):,} pass. Each metric is its worst point's."
    )
    records = [
        {
            "values": point.values,
            "passed": passed,
            "metrics": outcome.metrics,
            "standard_errors": outcome.standard_errors,
            **outcome.details,
        }
        for (point, outcome), passed in zip(pairs, passes, strict=True)
    ]
    metrics = {name: outcome.metrics.get(name) for name, outcome in worst.items()}
    errors = {name: own.standard_errors[name] for name, own in worst.items() if name in own.standard_errors}
    sections = [Section("Sweep", [_table(pairs, passes), *_plots(scenario, pairs)]), *example]
    unfinished = (f"At {point.label}: {own.incomplete}" for point, own in pairs if own.incomplete)
    return Outcome(summary, metrics, sections, {"points": records}, errors, next(unfinished, None)), kept


def _in_full(point: Point, outcome: Outcome) -> list[Section]:
    return [Section(f"One point in full: {point.label}", [Text(outcome.summary)]), *outcome.sections]


def _metric_names(outcomes: Iterable[Outcome]) -> list[str]:
    return list(dict.fromkeys(name for outcome in outcomes for name in outcome.metrics))


def _worst(name: str, outcomes: list[Outcome], is_cost: bool) -> Outcome:
    def badness(outcome: Outcome) -> float:
        value = outcome.metrics.get(name)
        return float("inf") if value is None else value if is_cost else -value

    return max(outcomes, key=badness)


def _table(pairs: list[tuple[Point, Outcome]], passes: list[bool]) -> Table:
    names = _metric_names(outcome for _, outcome in pairs)
    rows: list[list[Cell]] = [
        [*map(value_text, point.values.values()), passed, *map(outcome.metrics.get, names)]
        for (point, outcome), passed in zip(pairs, passes, strict=True)
    ]
    failures_first = [row for _, row in sorted(zip(passes, rows, strict=True), key=lambda pair: pair[0])]
    return Table("Every point", [*pairs[0][0].values, "passed", *names], failures_first)


def _plots(scenario: Scenario, pairs: list[tuple[Point, Outcome]]) -> Iterator[Exhibit]:
    """Each metric that varies, against the numeric key with the most values; a curve for the other keys."""
    sweep = {key: scenario.frame.sweep[key] for key in pairs[0][0].values}
    numeric = [key for key, values in sweep.items() if len(values) > 1 and all(map(_is_number, values))]
    if not numeric:
        return
    across = max(numeric, key=lambda key: len(sweep[key]))
    curves: dict[str, list[tuple[Point, Outcome]]] = {}
    for point, outcome in sorted(pairs, key=lambda pair: pair[0].values[across]):
        others = {key: value for key, value in point.values.items() if key != across}
        curves.setdefault(replace(point, values=others).label, []).append((point, outcome))
    caption = f"The first {MAX_CURVES} of {len(curves)} combinations." if len(curves) > MAX_CURVES else ""
    for name in _metric_names(outcome for _, outcome in pairs):
        if len({outcome.metrics.get(name) for _, outcome in pairs} - {None}) > 1:
            lines = [
                Line(
                    [point.values[across] for point, _ in curve],
                    [outcome.metrics.get(name) for _, outcome in curve],  # type: ignore[arg-type]
                    label,
                    markers=True,
                )
                for label, curve in list(curves.items())[:MAX_CURVES]
            ]
            spans_decades = 0 < 20 * min(sweep[across]) <= max(sweep[across])
            yield Plot(name, across, [Panel(name, lines)], caption, log_x=spans_decades)


def _is_number(value: object) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool)
