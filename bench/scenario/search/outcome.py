"""What a search found, in words, as data and as a report."""

from itertools import groupby, pairwise

import numpy as np

from bench.core.display import counted
from bench.core.exhibits import Band, Exhibit, Layer, Line, Panel, Plot, Points, Rule, Section, Table, Text
from bench.core.outcome import Outcome
from bench.core.units import FRACTION, Label, Metric, Quantity, metric_label
from bench.experiments.boundary import Exploration
from bench.scenario.search.trials import Run, SettingSearch

FAILING_SCENARIO = "failing.yaml"
RUNS = "Every run"


def first_failure(found: Exploration[Run]) -> tuple[Run | None, Run | None]:
    """The runs that fail and pass on the two sides of the lowest change, or else the lowest that fails."""
    runs = [found.trials[value] for value in (found.changes[0] if found.changes else list(found.trials)[:1])]
    failing = next((run for run in runs if not run.verdict), None)
    return failing, failing and next((run for run in runs if run.verdict), None)


def reasons(run: Run) -> str:
    """Why a run did not pass."""
    unmet = [check.message for check in run.result.checks if not check.passed]
    new = [text for place, text in enumerate(unmet) if not any(text in earlier for earlier in unmet[:place])]
    return run.result.outcome.incomplete or "; ".join(new)


def outcome(search: SettingSearch, found: Exploration[Run]) -> Outcome:
    failing, passing = first_failure(found)
    values = {
        "value": failing.value if failing else None,
        "passing_value": passing.value if passing else None,
    }
    details = {
        **values,
        "runs": len(found.trials),
        "key": search.key,
        "unit": search.unit,
        "failing_ranges": _failing_ranges(found),
        "not_covered": _not_covered(search, found),
        "trials": [
            {"value": run.value, "passed": run.verdict, "margin": run.margin, "metrics": run.result.metrics}
            for run in found.trials.values()
        ],
    }
    meanings = {
        "value": Metric(search.unit, f"The value of {search.key} that fails", "Fails at"),
        "passing_value": Metric(search.unit, "The nearest value that passes", "Passes at"),
    }
    sections = [
        Section("Margin along the setting", [*_plots(search, found), Text(_not_covered(search, found))]),
        Section(RUNS, [_table(search, found)]),
    ]
    metrics = {name: value for name, value in values.items() if value is not None}
    return Outcome(_summary(search, found), metrics, sections, details, meanings=meanings)


def _summary(search: SettingSearch, found: Exploration[Run]) -> str:
    failing, passing = first_failure(found)
    runs, span = counted(len(found.trials), "run"), span_text(search, search.axis.low, search.axis.high)
    if failing is None:
        return f"It passed in all {runs} with {search.key} {span}."
    if passing is None:
        return f"It failed in all {runs} with {search.key} {span}."
    fails, passes = (Quantity(run.value, search.unit) for run in (failing, passing))
    seen = " and ".join(span_text(search, *ends) for ends in _failing_ranges(found))
    return f"It fails with {search.key} = {fails}, and passes with {passes}. Of {runs}, those {seen} failed."


def span_text(search: SettingSearch, low: float, high: float) -> str:
    start, end = Quantity(low, search.unit), Quantity(high, search.unit)
    return f"at {start}" if low == high else f"from {start} to {end}"


def _failing_ranges(found: Exploration[Run]) -> list[tuple[float, float]]:
    groups = groupby(found.trials, key=lambda value: found.trials[value].verdict)
    stretches = [list(values) for passed, values in groups if not passed]
    return [(values[0], values[-1]) for values in stretches]


def _not_covered(search: SettingSearch, found: Exploration[Run]) -> str:
    text = f"Not covered: values outside the range, and seeds other than {search.scenario.experiment.seed}."
    gaps = [gap for gap in pairwise(found.trials) if search.axis.between(*gap) is not None]
    if any(gap in found.changes for gap in gaps):
        text += " The runs ran out before every change was narrowed to the tolerance: raise --max-runs."
    if gaps:
        widest = span_text(search, *max(gaps, key=lambda gap: search.axis.width(*gap)))
        text += f" Another verdict could lie between two runs; the widest such gap is {widest}."
    return text


def _plots(search: SettingSearch, found: Exploration[Run]) -> list[Exhibit]:
    runs, values = list(found.trials.values()), np.array(list(found.trials), float)
    passed = np.array([run.verdict for run in runs])
    bands = [Band("x", *ends, "fails", "bad") for ends in _failing_ranges(found)]

    def curve(heights: list[float | None]) -> list[Layer]:
        y = np.array(heights, float)
        marks = [
            Points(values[passed], y[passed], "passed", "good", size=30),
            Points(values[~passed], y[~passed], "failed", "bad", size=30),
        ]
        return [Line(values, y, colour="muted"), *marks]

    # Far into failure, the margin would flatten the part of the curve where it changes sign.
    margins = [None if run.margin is None else max(run.margin, -1.0) for run in runs]
    panels = [Panel(Label("Margin", FRACTION), [*bands, *curve(margins), Rule("y", 0.0)])]
    for name, bounds in search.scenario.frame.bounds.items():
        heights = [run.result.metrics.get(name) for run in runs]
        limits = [Rule("y", bound, "bound") for bound in (bounds.min, bounds.max) if bound is not None]
        if len(set(heights)) > 1:
            label = metric_label(name, runs[0].result.meanings.get(name))
            positive = all(each is None or each > 0 for each in heights)
            panels.append(
                Panel(label, [*curve(heights), *limits], log_y=positive and search.axis.logarithmic)
            )
    caption = (
        "The margin is the distance to the tightest expectation, as a fraction of its bound, and is drawn "
        "no lower than −100%. A run in which a metric has no value has no point."
    )
    log_x = search.axis.logarithmic and search.axis.low > 0
    return [Plot("", Label(search.key, search.unit), panels, caption, log_x=log_x)]


def _table(search: SettingSearch, found: Exploration[Run]) -> Table:
    runs, names = list(found.trials.values()), list(search.scenario.frame.bounds)
    labels = [metric_label(name, runs[0].result.meanings.get(name)) for name in names]
    rows = [
        (run.value, run.result.verdict, *map(run.result.metrics.get, names), reasons(run)) for run in runs
    ]
    failed = [place for place, run in enumerate(runs) if not run.verdict]
    return Table("", (Label(search.key, search.unit), "Verdict", *labels, "Why"), rows, marked=failed)
