"""The metrics and the report of a detectability map."""

from collections.abc import Sequence
from itertools import groupby
from operator import attrgetter

import numpy as np

from bench.core.display import cell_text, counted
from bench.core.exhibits import Exhibit, Folded, Heatmap, Note, Section, Table, Text
from bench.core.outcome import Outcome
from bench.core.units import FRACTION, Label, Metric
from bench.diagnosis.reporting.exhibits import FINDING_COLUMNS, finding_row, finding_sections
from bench.experiments.detectability.chart import Cell, DetectabilityMap
from bench.experiments.detectability.settings import HEADLINE_CELLS, METRICS

CELL_COLUMNS = (
    "Joint",
    "Signal",
    "Kind",
    "Smallest",
    Label("Delay", "s"),
    Label("Isolated", FRACTION),
    "Trials",
)
MAP, FALSE_ALARMS = "The smallest fault that is isolated", "False alarms"
SHORTEST_DELAY = 0.01
"""Seconds. The heat map's logarithmic colours start here."""


def outcome(chart: DetectabilityMap) -> Outcome:
    """The map as a result. Its details are what ``bench detectability --json`` prints."""
    found = [cell for cell in chart.cells if cell.size is not None]
    alarms = len(chart.false_alarms)
    hardest = {name: _hardest(chart.cells, *column) for name, column in HEADLINE_CELLS.items()}
    metrics = {
        "coverage": len(found) / len(chart.cells),
        **{name: cell.size if cell else None for name, cell in hardest.items()},
        "detection_delay": max((cell.delay or 0.0 for cell in found), default=None),
        "false_alarms": alarms,
        "false_alarms_per_hour": chart.false_alarms_per_hour,
        "false_alarms_per_hour_bound": chart.false_alarms_per_hour_bound,
    }
    summary = (
        f"The monitor isolates {len(found)} of {counted(len(chart.cells), 'sort')} of fault within "
        f"{chart.settings.within:g} s. It raised {counted(alarms, 'false alarm')} in {_duration(chart)} "
        f"of healthy data: at most {chart.false_alarms_per_hour_bound:,.1f} an hour, with 95% confidence."
    )
    sections = [
        Section(MAP, _heat_map(chart)),
        Section(FALSE_ALARMS, _false_alarms(chart)),
        *finding_sections([], [], chart.unobservable)[1:],
        Section("Cell by cell", _tables(chart.cells)),
    ]
    details = {
        "basis": chart.basis,
        "hours": chart.hours,
        "within": chart.settings.within,
        "cells": chart.cells,
        "findings": [{"log": name, **vars(finding)} for name, finding in chart.false_alarms],
        "unobservable": chart.unobservable,
    }
    errors = {"false_alarms": alarms**0.5, "false_alarms_per_hour": alarms**0.5 / chart.hours}
    notes = {name: Note("", FALSE_ALARMS if name.startswith("false_alarms") else MAP) for name in metrics}
    units = {name: Metric(cell.unit, METRICS[name]) for name, cell in hardest.items() if cell}
    return Outcome(summary, metrics, sections, details, errors, notes=notes, meanings=units)


def grids(cells: Sequence[Cell]) -> dict[str, list[list[Cell]]]:
    """For each signal, a row of cells for each joint."""
    return {
        signal: [list(row) for _, row in groupby(of_signal, attrgetter("joint"))]
        for signal, of_signal in groupby(cells, attrgetter("signal"))
    }


def size_text(cell: Cell) -> str:
    """Such as ``1.5 mrad`` or ``0.2%``, and a dash for no size."""
    if cell.size is None:
        return "–"
    if not cell.unit:
        return f"{100 * cell.size:g}%"
    scale, prefix = (1e6, "µ") if cell.size < 1e-4 else (1e3, "m") if cell.size < 0.1 else (1, "")
    if cell.unit.startswith("unit"):
        scale, prefix = 1, ""
    return f"{cell_text(cell.size * scale)} {prefix}{cell.unit}"


def _hardest(cells: Sequence[Cell], signal: str, kind: str) -> Cell | None:
    """The joint that needs the largest such fault, or one on which no size is isolated."""
    column = [cell for cell in cells if (cell.signal, cell.kind) == (signal, kind)]
    return max(column, key=lambda cell: cell.size or np.inf, default=None)


def _duration(chart: DetectabilityMap) -> str:
    minutes = 60 * chart.hours
    return f"{60 * minutes:.3g} s" if minutes < 2 else f"{minutes:,.1f} min"


def _heat_map(chart: DetectabilityMap) -> list[Exhibit]:
    settings = chart.settings
    rows = [row for rows in grids(chart.cells).values() for row in rows]
    delays = np.array([[cell.delay for cell in row] for row in rows], float)
    return [
        Text(
            f"Each cell gives the smallest fault that was first reported on exactly its joint within "
            f"{settings.within:g} s, at {settings.share:.0%} or more of {settings.trials} random moments. "
            f"Its colour is the longest delay at that size. Grey: no size was. {chart.basis}"
        ),
        Heatmap(
            "",
            np.maximum(delays, SHORTEST_DELAY),
            [f"{row[0].signal}: {row[0].joint}" for row in rows],
            [cell.kind for cell in rows[0]],
            Label("Longest delay", "s"),
            labels=[[size_text(cell) for cell in row] for row in rows],
            log=True,
        ),
    ]


def _false_alarms(chart: DetectabilityMap) -> list[Exhibit]:
    exhibits: list[Exhibit] = [
        Text(
            f"{counted(len(chart.false_alarms), 'finding')} in {_duration(chart)} of healthy data: "
            f"{chart.false_alarms_per_hour:,.1f} an hour for all cells together, and at most "
            f"{chart.false_alarms_per_hour_bound:,.1f} with 95% confidence. "
            "Showing less than one an hour takes three quiet hours."
        )
    ]
    if chart.false_alarms:
        rows = [(name, *finding_row(finding)) for name, finding in chart.false_alarms]
        exhibits.append(Table("", ("Run", *FINDING_COLUMNS), rows))
    return exhibits


def _tables(cells: Sequence[Cell]) -> list[Exhibit]:
    tables: list[Exhibit] = []
    if missed := [(c.joint, c.signal, c.kind, c.reason) for c in cells if c.size is None]:
        tables.append(Table("Not isolated", (*CELL_COLUMNS[:3], "Reason"), missed))
    for signal in dict.fromkeys(cell.signal for cell in cells if cell.size is not None):
        rows = [
            (c.joint, c.signal, c.kind, size_text(c), c.delay, c.isolation_rate, c.trials)
            for c in cells
            if c.signal == signal and c.size is not None
        ]
        tables.append(Folded(f"Isolated faults of {signal}", [Table("", CELL_COLUMNS, rows)]))
    return tables
