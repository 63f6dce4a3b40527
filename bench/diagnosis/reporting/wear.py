"""The verdict on several logs of one arm, and its friction, backlash and payload over their dates."""

import re
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass
from datetime import UTC, datetime
from pathlib import Path

import numpy as np

from bench.core.display import counted
from bench.core.exhibits import Exhibit, Folded, Layer, Line, Note, Panel, Plot, Section, Table, Text
from bench.core.outcome import Check, Outcome, Result
from bench.core.units import NUMBER, Label, Metric, Quantity
from bench.diagnosis.condition import Condition
from bench.diagnosis.reporting.wording import UNIX_STAMPS, facts, subject

LOGS, WEAR = "Log by log", "Wear over time"
DAY = 86_400.0
DATE_IN_NAME = re.compile(
    r"(?<!\d)(20\d\d)[-_.]?(\d\d)[-_.]?(\d\d)(?:[-_T ](\d\d)[-_:.]?(\d\d)[-_:.]?(\d\d)?)?(?!\d)"
)
"""A date with the year first, as ``ros2 bag record`` and most loggers write it, and perhaps a time."""
STANDARD_ERRORS = 2
"""The half-length of an error bar."""
METRICS = {
    "logs": Metric(NUMBER, "The logs that were judged."),
    "findings": Metric(NUMBER, "Findings in all logs."),
    "problems": Metric(NUMBER, "Defects of the recordings."),
    "samples": Metric(NUMBER, "Rows that were judged."),
}


@dataclass(frozen=True)
class JudgedLog:
    """One log's verdict, its first stamp, and the arm's condition in it if the model can measure that."""

    path: Path
    result: Result
    start: float
    condition: Condition | None

    @property
    def date(self) -> datetime | None:
        """From its stamps if they are Unix time, or else from its name. Copying changes a file's date."""
        if UNIX_STAMPS[0] <= self.start < UNIX_STAMPS[1]:
            return datetime.fromtimestamp(self.start, UTC)
        for found in DATE_IN_NAME.finditer(self.path.name):
            with suppress(ValueError):
                year, month, day, hour, minute, second = (int(part or 0) for part in found.groups())
                return datetime(year, month, day, hour, minute, second, tzinfo=UTC)
        return None


def judge_together(logs: Sequence[JudgedLog]) -> Result:
    """A finding in any log is a fault found. Otherwise, one log that was not judged rules out healthy."""
    dates = [date for log in logs if (date := log.date)]
    ordered = sorted(logs, key=lambda log: log.date or 0) if len(dates) == len(logs) else logs
    faulty = [log for log in ordered if log.result.exit_code == 1]
    unjudged = [log for log in ordered if log.result.outcome.incomplete]
    summary = f"Of {counted(len(logs), 'log')}, {len(logs) - len(faulty) - len(unjudged)} are healthy"
    summary += f", {len(unjudged)} could not be judged" * bool(unjudged)
    summary += f", and {len(faulty)} have findings, first {faulty[0].path.name}." if faulty else "."
    checks = [
        Check(
            str(log.path),
            log.result.passed,
            log.result.outcome.incomplete or log.result.outcome.summary,
            Note("see its row", LOGS),
        )
        for log in ordered
        if faulty or not log.result.outcome.incomplete
    ]
    metrics = {name: sum(log.result.metrics.get(name) or 0 for log in logs) for name in METRICS} | {
        "logs": len(logs)
    }
    reason = (
        f"in {unjudged[0].path}, {unjudged[0].result.outcome.incomplete}" if unjudged and not faulty else None
    )
    sections = [Section(WEAR, _wear(ordered)), Section(LOGS, _tables(ordered))]
    outcome = Outcome(summary, metrics, sections, _details(ordered), incomplete=reason)
    return Result(counted(len(logs), "log"), outcome, checks, words=logs[0].result.words, meanings=METRICS)


def _details(logs: Sequence[JudgedLog]) -> dict[str, object]:
    own = [log.result.outcome.details for log in logs]
    return {
        "judged": {
            signal: min(each["judged"].get(signal, 0.0) for each in own) for signal in own[0]["judged"]
        },
        **{
            key: [
                {"log": log.path, **asdict(item)} for log in logs for item in log.result.outcome.details[key]
            ]
            for key in ("findings", "problems")
        },
        "unobservable": own[0]["unobservable"],
        "logs": [
            {
                "log": log.path,
                "date": log.date and log.date.isoformat(),
                "exit_code": log.result.exit_code,
                "judged": details["judged"],
                **(asdict(log.condition) if log.condition else {}),
            }
            for log, details in zip(logs, own, strict=True)
        ],
    }


def _wear(logs: Sequence[JudgedLog]) -> list[Exhibit]:
    dates = [date for log in logs if (date := log.date)]
    if len(dates) == len(logs):
        places = [(date - dates[0]).total_seconds() / DAY for date in dates]
        axis, caption = Label(f"Time since {dates[0]:%Y-%m-%d %H:%M}", "days"), ""
    else:
        places, axis = list(range(1, len(logs) + 1)), Label("Log, in the order given", NUMBER)
        caption = "Not every log has a date: that takes Unix stamps, or a name such as arm-2026-03-01.csv. "
    caption += f"Bars span ±{STANDARD_ERRORS} standard errors. A joint that hardly moved has no point."
    quantities: dict[str, Callable[[Condition], Mapping[str, Quantity]]] = {
        "Friction": lambda condition: condition.friction,
        "Backlash": lambda condition: condition.backlash,
        "Payload": lambda condition: {"payload": condition.payload} if condition.payload else {},
    }
    plots: list[Exhibit] = []
    tables: list[Exhibit] = []
    for title, pick in quantities.items():
        estimates = [pick(log.condition) if log.condition else {} for log in logs]
        if panels := _panels(title, places, estimates):
            names = list(dict.fromkeys(name for each in estimates for name in each))
            rows = [[log.path.name, *map(each.get, names)] for log, each in zip(logs, estimates, strict=True)]
            values = Folded(
                f"{title} in numbers", [Table("", ("Log", *names), rows, "± is one standard error.")]
            )
            plots.append(Plot(title, axis, panels, "" if plots else caption))
            tables.append(values)
    return [*plots, *tables] or [
        Text("This monitor measures no wear. That takes a model that was calibrated with a URDF.")
    ]


def _panels(title: str, places: Sequence[float], estimates: Sequence[Mapping[str, Quantity]]) -> list[Panel]:
    """A panel for each unit, with a curve for each joint."""
    layers: dict[str, list[Layer]] = {}
    for colour, name in enumerate(dict.fromkeys(name for each in estimates for name in each)):
        known = [(x, each[name]) for x, each in zip(places, estimates, strict=True) if name in each]
        x, value, error = np.array(
            [(x, each.value, STANDARD_ERRORS * (each.error or 0)) for x, each in known]
        ).T
        bars = np.column_stack([value - error, value + error, np.full(len(x), np.nan)]).ravel()
        curves = [Line(x, value, name, colour, markers=True), Line(np.repeat(x, 3), bars, colour=colour)]
        layers.setdefault(known[0][1].unit, []).extend(curves)
    return [Panel(Label(title, unit), curves) for unit, curves in layers.items()]


def _tables(logs: Sequence[JudgedLog]) -> list[Exhibit]:
    rows = [
        (
            str(log.path),
            f"{log.date:%Y-%m-%d %H:%M}" if log.date else None,
            log.result.verdict,
            log.result.outcome.incomplete or log.result.outcome.summary,
        )
        for log in logs
    ]
    marked = [place for place, log in enumerate(logs) if not log.result.passed]
    caption = "For the signals around a finding, diagnose its log alone."
    tables: list[Exhibit] = [Table("", ("Log", "Date", "Verdict", "Result"), rows, caption, marked=marked)]
    headings = ("Detected", "Size", "Check next")
    findings = [
        (log.path.name, subject(finding), *map(facts(finding, log.start).get, headings))
        for log in logs
        for finding in log.result.outcome.details["findings"]
    ]
    return [*tables, Table("Findings", ("Log", "Finding", *headings), findings)] if findings else tables
