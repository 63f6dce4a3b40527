"""What a report shows of a sweep."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, fields, replace
from numbers import Real
from typing import Any

from bench.core.errors import Key
from bench.core.exhibits import Card, Cell, Exhibit, Folded, Line, Note, Panel, Plot, Section, Table, Text
from bench.core.findings import Finding
from bench.core.outcome import Outcome
from bench.core.units import NUMBER, Label, Quantity, metric_label
from bench.diagnosis.reporting.wording import moment, size_text, subject
from bench.scenario.loading import Point, Scenario, value_text
from bench.scenario.overrides import parse_key

MAX_CURVES = 8
DECADES = 20
"""A setting whose values span this ratio is drawn on a logarithmic axis."""


@dataclass(frozen=True)
class Trial:
    """A point of a sweep, counted from 1, and what came of it."""

    number: int
    point: Point
    outcome: Outcome
    passed: bool
    in_full: bool = False

    @property
    def settings(self) -> str:
        """The swept values, with their units."""
        return self.settings_but("")

    def settings_but(self, left_out: str) -> str:
        return ", ".join(f"{key}={self.text(key)}" for key in self.point.values if key != left_out)

    def text(self, key: str) -> str:
        return self._spelt(self.point.values[key], parse_key(key))

    def unit(self, key: str) -> str:
        return self.point.experiment.unit_of(parse_key(key))

    def _spelt(self, value: Any, key: Key) -> str:
        if isinstance(value, Mapping):
            return "{" + ", ".join(f"{k}: {self._spelt(item, (*key, k))}" for k, item in value.items()) + "}"
        if isinstance(value, list):
            return "[" + ", ".join(self._spelt(item, (*key, at)) for at, item in enumerate(value)) + "]"
        unit = self.point.experiment.unit_of(key) if _is_number(value) else NUMBER
        return str(Quantity(value, unit)) if unit else value_text(value)


def point_title(number: int) -> str:
    """The title of a point's own section."""
    return f"Point {number}"


def brief(sections: Sequence[Section]) -> list[Section]:
    """The sections without their long plots. Findings keep their close-ups."""
    kept = [
        replace(
            section, exhibits=[each for each in section.exhibits if isinstance(each, Table | Card | Text)]
        )
        for section in sections
    ]
    return [section for section in kept if section.exhibits]


@dataclass(frozen=True)
class SweepReport:
    """The sections of a sweep's report, for the metrics called ``names``."""

    scenario: Scenario
    trials: Sequence[Trial]
    names: Sequence[str]
    meanings: Mapping[str, str]

    def sections(self) -> list[Section]:
        failures_first = sorted(self.trials, key=lambda trial: trial.passed)
        overview: list[Exhibit] = [self._table(failures_first), *self._findings(failures_first)]
        plots, expect = list(self._plots()), self.scenario.frame.bounds
        overview += [plot for plot in plots if not expect or plot.panels[0].metric in expect]
        if others := [plot for plot in plots if expect and plot.panels[0].metric not in expect]:
            overview.append(Folded("Plots of the other metrics", others))
        shown = [trial for trial in failures_first if trial.outcome.sections]
        shown.sort(key=lambda trial: not trial.in_full)
        briefs = [Folded(point_title(each.number), _own(each)) for each in shown if not each.in_full]
        return [
            Section("Sweep", overview),
            *(Section(point_title(each.number), _own(each)) for each in shown if each.in_full),
            *([Section("The other points", briefs)] if briefs else []),
        ]

    def _label(self, name: str) -> Label:
        return metric_label(name, self.meanings.get(name))

    def _values(self, name: str) -> set[float | None]:
        return {trial.outcome.metrics.get(name) for trial in self.trials}

    def _table(self, trials: Sequence[Trial]) -> Table:
        """A column for each metric that is expected or that varies."""
        expect = self.scenario.frame.bounds
        names = [name for name in self.names if name in expect]
        names += [name for name in self.names if name not in expect and len(self._values(name)) > 1]
        keys, judged = list(trials[0].point.values), bool(expect) or not trials[0].passed
        rows: list[list[Cell]] = [
            [
                _link(trial),
                *map(trial.text, keys),
                *[trial.passed] * judged,
                *map(trial.outcome.metrics.get, names),
            ]
            for trial in trials
        ]
        columns = ["Point", *keys, *["Passed"] * judged, *map(self._label, names)]
        caption = "The other metrics are the same at every point." * (len(names) < len(self.names))
        failed = [index for index, trial in enumerate(trials) if not trial.passed]
        return Table("Every point", columns, rows, caption, failed)

    def _findings(self, trials: Sequence[Trial]) -> Iterator[Table]:
        """What the monitor said at each point, for the kinds of scenario that have one."""
        rows: list[list[Cell]] = []
        for trial in trials:
            if "findings" in trial.outcome.details:
                found = [_finding_cells(record) for record in trial.outcome.details["findings"]]
                rows += [[_link(trial), *cells] for cells in found or [["no finding", None, None, None]]]
        if rows:
            columns = ["Point", "Finding", "Size", "Episode", "Detected at"]
            yield Table("The findings at each point", columns, rows)

    def _plots(self) -> Iterator[Plot]:
        """Each metric that varies, against the numeric key with the most values; a curve for the rest."""
        sweep = {key: self.scenario.frame.sweep[key] for key in self.trials[0].point.values}
        numeric = [key for key, values in sweep.items() if len(values) > 1 and all(map(_is_number, values))]
        if not numeric:
            return
        across = max(numeric, key=lambda key: len(sweep[key]))
        curves: dict[str, list[Trial]] = {}
        for trial in sorted(self.trials, key=lambda trial: trial.point.values[across]):
            curves.setdefault(trial.settings_but(across), []).append(trial)
        caption = f"The first {MAX_CURVES} of {len(curves)} combinations." if len(curves) > MAX_CURVES else ""
        axis = Label(across, " or ".join(dict.fromkeys(trial.unit(across) for trial in self.trials)))
        spans_decades = 0 < DECADES * min(sweep[across]) <= max(sweep[across])
        for name in self.names:
            if len(self._values(name) - {None}) > 1:
                lines = [
                    Line(
                        [trial.point.values[across] for trial in curve],
                        [trial.outcome.metrics.get(name) for trial in curve],  # type: ignore[arg-type]
                        label,
                        markers=True,
                    )
                    for label, curve in list(curves.items())[:MAX_CURVES]
                ]
                panel = Panel(self._label(name), lines, metric=name)
                yield Plot("", axis, [panel], caption, log_x=spans_decades)


def _own(trial: Trial) -> list[Exhibit]:
    outcome = trial.outcome
    told = [f"With {trial.settings}.", outcome.summary, outcome.incomplete or outcome.failed]
    return [Text(" ".join(filter(None, told))), *outcome.sections]


def _link(trial: Trial) -> Note:
    return Note(str(trial.number), within=point_title(trial.number))


def _finding_cells(record: Mapping[str, Any]) -> list[Cell]:
    finding = Finding(**{each.name: record[each.name] for each in fields(Finding) if each.name in record})
    return [subject(finding), size_text(finding) or None, record.get("episode"), moment(finding.time)]


def _is_number(value: object) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool)
