"""What a report shows of a monitor's work."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

import numpy as np

from bench.core.display import cell_text
from bench.core.exhibits import Band, Layer, Line, Panel, Plot, Rule, Section, Table, Text
from bench.core.findings import Event, Finding, Problem
from bench.core.samples import Array, Signal
from bench.core.units import FRACTION, Label
from bench.diagnosis.protocol import Unobservable

if TYPE_CHECKING:
    from bench.diagnosis.reporting.trace import Trace

FINDINGS = "Findings"
SIGNALS = "Signals and residuals"
"""The titles of sections, for notes to link to."""
MOST_MARKS = 20
SCORE_RANGE = 3.0
"""Scores are drawn up to this many times their limit, so that the healthy part stays readable."""
FINDING_COLUMNS = ("Time (s)", "Joints", "Signal", "Kind", "Size", "Evidence")

Layout = tuple[tuple[Signal, slice, str], ...]
_JOINT_PANELS: Layout = (
    ("position", slice(None), "Position (rad, m)"),
    ("velocity", slice(None), "Velocity (rad/s, m/s)"),
    ("effort", slice(None), "Effort"),
)
_WRENCH_PANELS: Layout = (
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
    findings: Sequence[Finding],
    problems: Sequence[Problem],
    unobservable: Sequence[Unobservable],
    start: float = 0.0,
    judged: Mapping[str, float] | None = None,
) -> list[Section]:
    """The findings with the recording's problems, and then what the monitor cannot see."""
    caption = (
        "A size is in the signal's unit; per second for a drift, a share for a gain, "
        "s for a delay or a stuck sensor, kg for a payload."
    )
    found: list[Table | Text] = [
        Table("", FINDING_COLUMNS, [finding_row(each) for each in findings], caption)
        if findings
        else Text("The monitor raised no finding.")
    ]
    if problems:
        rows = [(problem.kind, problem.count, problem.message) for problem in problems]
        found.append(Table("Problems of the recording", ("Problem", "Count", "Place and cause"), rows))
    if judged:
        found.append(Table("Time judged", ("Signal", Label("Judged", FRACTION)), list(judged.items())))
    sections = [Section(FINDINGS, found)]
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
    joints = _signal_panels(trace, _JOINT_PANELS, time - origin, readings, marks)
    wrench = _signal_panels(trace, _WRENCH_PANELS, time - origin - trace.wrench_delay, readings, marks)
    joints_scored, wrench_scored = (
        _score_panels(trace, is_wrench, origin, marks) for is_wrench in (False, True)
    )
    caption = (
        f"Each residual is divided by its limit at that moment, and cut off at ±{SCORE_RANGE:g}. "
        "Beyond ±1 it raises an alarm."
    )
    plots = [
        Plot("What the joints reported", axis, joints),
        Plot("Their residuals against the limits", axis, joints_scored, caption),
    ]
    # An unloaded sensor shows nothing but its noise.
    forces = readings[:, trace.sensors.columns("wrench")]
    named = [each.signal for each in findings] + [each.signal for each in events]
    if not joints or (abs(forces) > 1).any() or "wrench" in named:
        plots += [
            Plot("The wrench", axis, wrench),
            Plot("Its residual against the limit", axis, wrench_scored),
        ]
    return [Section(SIGNALS, [plot for plot in plots if plot.panels])]


def _signal_panels(
    trace: "Trace", layout: Layout, time: Array, readings: Array, marks: list[Layer]
) -> list[Panel]:
    panels = []
    for signal, part, label in layout:
        values = readings[:, trace.sensors.columns(signal)][:, part]
        if (abs(values) > 0).any():
            panels.append(
                Panel(
                    label, [*_lines(time, values, trace.sensors.names(signal)[part], part.start or 0), *marks]
                )
            )
    return panels


def _score_panels(trace: "Trace", is_wrench: bool, origin: float, marks: list[Layer]) -> list[Panel]:
    panels, limits, edge = [], [Rule("y", 1, "limit", "ink"), Rule("y", -1, "", "ink")], 1.05 * SCORE_RANGE
    for title, (channels, outline) in trace.scores.items():
        time, scores = outline.curves()
        # A detector that only scored the first few rows was standing in for a signal that came late.
        scored = time[(abs(scores) > 0).any(axis=1)]
        if len(scored) and np.ptp(scored) > 0.5 and (channels[0][0] == "wrench") == is_wrench:
            lines = _lines(
                time - origin, np.clip(scores, -SCORE_RANGE, SCORE_RANGE), [name for _, name in channels]
            )
            panels.append(Panel(title, [*lines, *limits, *marks], y_limits=(-edge, edge)))
    return panels


def _lines(time: Array, values: Array, names: Sequence[str], first_colour: int = 0) -> list[Line]:
    return [Line(time, values[:, index], name, first_colour + index) for index, name in enumerate(names)]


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
