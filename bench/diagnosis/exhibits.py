"""What a report shows of a monitor's work."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from bench.core.display import cell_text
from bench.core.exhibits import Band, Layer, Line, Panel, Plot, Rule, Section, Table, Text
from bench.core.findings import Event, Finding, Problem
from bench.core.samples import Array, Signal
from bench.diagnosis.protocol import Unobservable

if TYPE_CHECKING:
    from bench.diagnosis.trace import Trace

MOST_MARKS = 20
SCORE_RANGE = 3.0
"""Scores are drawn up to this many times their limit, so that the healthy part stays readable."""
FINDING_COLUMNS = ("Time (s)", "Joints", "Signal", "Kind", "Size", "Evidence")

_PANELS: tuple[tuple[Signal, slice, str], ...] = (
    ("position", slice(None), "Position (rad, m)"),
    ("velocity", slice(None), "Velocity (rad/s, m/s)"),
    ("effort", slice(None), "Effort"),
    ("wrench", slice(3), "Force (N)"),
    ("wrench", slice(3, 6), "Torque (N·m)"),
)


def finding_row(finding: Finding) -> tuple[str, ...]:
    """A finding's cells under `FINDING_COLUMNS`."""
    joints, sizes = ", ".join(finding.joints) or "–", ", ".join(map(cell_text, finding.size)) or "–"
    return f"{finding.time:.3f}", joints, finding.signal, finding.kind, sizes, finding.evidence


def blind_spot(item: Unobservable) -> str:
    """What cannot be seen, in a few words: ``position bias from the start on shoulder``."""
    kinds = ", ".join(item.kinds) or "faults"
    words = [
        item.signal,
        kinds,
        item.from_start and "from the start",
        item.joints and f"on {', '.join(item.joints)}",
    ]
    return " ".join(word for word in words if isinstance(word, str))


def finding_sections(
    findings: Sequence[Finding], problems: Sequence[Problem], unobservable: Sequence[Unobservable]
) -> list[Section]:
    """The findings with the recording's problems, and then what the monitor cannot see."""
    caption = "A size has the unit of its fault: the signal's for a bias, per second for a drift, a share for a gain."
    found: list[Table | Text] = [
        Table("", FINDING_COLUMNS, [finding_row(each) for each in findings], caption)
        if findings
        else Text("The monitor raised no finding.")
    ]
    if problems:
        rows = [(problem.kind, problem.count, problem.message) for problem in problems]
        found.append(Table("Problems of the recording", ("Problem", "Count", "Place and cause"), rows))
    sections = [Section("Findings", found)]
    if unobservable:
        table = Table("", ("Fault", "Reason"), [(blind_spot(item), item.reason) for item in unobservable])
        sections.append(Section("What the monitor cannot see", [table]))
    return sections


def trace_sections(trace: "Trace", findings: Sequence[Finding], events: Sequence[Event]) -> list[Section]:
    """The signals, and the residuals against their limits, with findings marked and faults shaded."""
    time, readings = trace.readings.curves()
    if not len(time):
        return []
    # Stamps since 1970 would leave no digits for the axis.
    origin = float(time[0]) if abs(time[0]) > 1e5 else 0.0
    axis = f"Time since {origin:.3f} (s)" if origin else "Time (s)"
    marks = _marks(findings, events, origin, float(time.max()))
    signals = []
    for signal, part, label in _PANELS:
        values, names = readings[:, trace.sensors.columns(signal)][:, part], trace.sensors.names(signal)[part]
        if (abs(values) > 0).any():
            delay = trace.wrench_delay if signal == "wrench" else 0
            signals.append(Panel(label, [*_lines(time - origin - delay, values, names), *marks]))
    limits, residuals = [Rule("y", 1, "limit", "ink"), Rule("y", -1, "", "ink")], []
    for title, (channels, outline) in trace.scores.items():
        time, scores = outline.curves()
        if (abs(scores) > 0).any():
            lines = _lines(
                time - origin, np.clip(scores, -SCORE_RANGE, SCORE_RANGE), [name for _, name in channels]
            )
            residuals.append(
                Panel(title, [*lines, *limits, *marks], y_limits=(-1.05 * SCORE_RANGE, 1.05 * SCORE_RANGE))
            )
    caption = f"Each residual is divided by its limit at that moment, and cut off at ±{SCORE_RANGE:g}. Beyond ±1 it raises an alarm."
    plots = {
        "Signals": Plot("What the sensors reported", axis, signals),
        "Residuals": Plot("Residuals against their limits", axis, residuals, caption),
    }
    return [Section(title, [plot]) for title, plot in plots.items() if plot.panels]


def _lines(time: Array, values: Array, names: Sequence[str]) -> list[Line]:
    return [Line(time, values[:, index], name, index) for index, name in enumerate(names)]


def _marks(findings: Sequence[Finding], events: Sequence[Event], origin: float, end: float) -> list[Layer]:
    bands = [
        Band(
            "x",
            event.start - origin,
            (end if event.end is None else event.end) - origin,
            "" if index else "fault",
        )
        for index, event in enumerate(events[:MOST_MARKS])
    ]
    rules = [
        Rule("x", each.time - origin, "" if index else "finding")
        for index, each in enumerate(findings[:MOST_MARKS])
    ]
    return [*bands, *rules]
