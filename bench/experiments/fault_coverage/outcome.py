"""The metrics, the report and the files of a coverage study."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from bench.core.display import cell_text, counted
from bench.core.exhibits import Colour, Folded, Heatmap, Note, Section, Table, Text
from bench.core.outcome import Outcome
from bench.core.tables import write_table
from bench.core.units import NUMBER, Label, Quantity, metric_label
from bench.diagnosis.reporting.wording import fault_name
from bench.experiments.fault_coverage.cells import Cell, Range
from bench.experiments.fault_coverage.study import Effect, Study
from bench.experiments.motion.results import TRACKING_METRICS
from bench.experiments.reproduction import write_scenario

TABLE_FILE = "fmea.csv"
MISSED_FOLDER = "missed"
FAILURE_MODES = "Failure modes and effects"
COLOURS: Mapping[Effect, Colour] = dict(zip(Effect, ("muted", "good", "bad"), strict=True))
NAMED_IN_SUMMARY = 4


def write_files(folder: Path, home: Path, cells: Sequence[Cell], motion: Mapping[str, Any]) -> list[Cell]:
    """Write the table, and a scenario for each missed cell. Returns the cells with their scenarios' names."""
    written, taken = [], Counter[str]()
    for cell in cells:
        if cell.missed:
            stem = re.sub(r"\W+", "_", _name(cell).replace(" on ", " ")).lower()
            taken[stem] += 1
            name = f"{MISSED_FOLDER}/{stem}{f'-{taken[stem]}' if taken[stem] > 1 else ''}.yaml"
            own = {
                "description": f"A fault that does harm before any stop: {_name(cell)}.",
                "faults": [cell.fault],
            }
            write_scenario(folder / name, home / MISSED_FOLDER, {**motion, **own})
            cell = replace(cell, scenario=name)
        written.append(cell)
    header = (
        *(
            "joint",
            "signal",
            "kind",
            "verdict",
            "unit",
            "smallest_tried",
            "largest_tried",
            "smallest_harmful",
        ),
        *("stopped_in_time", "harmful_and_missed", "effect", "stopped_after_s", "trials", "scenario"),
    )
    rows = [
        (
            *(
                cell.joint,
                cell.signal,
                cell.kind,
                cell.verdict,
                cell.unit,
                *cell.sizes,
                cell.smallest_harmful,
            ),
            *(_spans(cell.stopped, NUMBER), _spans(cell.missed, NUMBER), _effect(cell), cell.stopped_after),
            *(cell.trials, cell.scenario),
        )
        for cell in written
    ]
    write_table(folder / TABLE_FILE, header, rows)
    return written


def outcome(study: Study, cells: Sequence[Cell]) -> Outcome:
    harmless, stopped, missed = ([cell for cell in cells if cell.effect == effect] for effect in Effect)
    harmful = len(stopped) + len(missed)
    metrics = {
        "covered": 1 - len(missed) / len(cells),
        "harmful_covered": len(stopped) / harmful if harmful else None,
        "missed": len(missed),
    }
    summary = (
        f"Of {counted(len(cells), 'pair')} of fault and joint, {len(missed)} can do harm before a stop, "
        f"{len(stopped)} are stopped in time, and {len(harmless)} are harmless."
    )
    if missed:
        more = f" and {len(missed) - NAMED_IN_SUMMARY} more" if len(missed) > NAMED_IN_SUMMARY else ""
        summary += f" Missed: {', '.join(map(_name, missed[:NAMED_IN_SUMMARY]))}{more}."
    tables = [
        *([_table("Harmful and missed", missed)] if missed else []),
        *([_table("Stopped in time", stopped)] if stopped else []),
    ]
    folded = (
        [Folded(counted(len(harmless), "harmless cell"), [_harmless_table(harmless)])] if harmless else []
    )
    sections = [
        Section("Which faults slip through", [_heat_map(cells), Text(_scope(study, cells))]),
        Section(FAILURE_MODES, [*tables, *folded]),
    ]
    notes = dict.fromkeys(metrics, Note(f"{counted(len(missed), 'cell')} can do harm", FAILURE_MODES))
    if not harmful:
        notes["harmful_covered"] = Note("no fault that was tried does harm", FAILURE_MODES)
    return Outcome(summary, metrics, sections, {"cells": cells, "scope": _scope(study, cells)}, notes=notes)


def _name(cell: Cell) -> str:
    return fault_name(cell.kind, cell.signal, (cell.joint,) if cell.joint else ())


def _spans(ranges: Sequence[Range], unit: str) -> str:
    ends = [dict.fromkeys(str(Quantity(size, unit)) for size in span) for span in ranges]
    return "; ".join(" to ".join(span) for span in ends)


def _effect(cell: Cell) -> str:
    """Such as ``tool error 0.012 m``."""
    labels = {name: metric_label(name, TRACKING_METRICS.get(name)) for name in cell.harm}
    texts = (
        "the arm is lost"
        if value is None
        else f"{labels[name].name.lower()} {Quantity(value, labels[name].unit)}"
        for name, value in cell.harm.items()
    )
    return ", ".join(dict.fromkeys(texts))


def _scope(study: Study, cells: Sequence[Cell]) -> str:
    labels = {name: metric_label(name, TRACKING_METRICS.get(name)) for name in study.harm}
    harm = " or ".join(
        f"{labels[name].name.lower()} {side} {Quantity(bound, labels[name].unit)}"
        for name, bounds in study.harm.items()
        for side, bound in (("below", bounds.min), ("above", bounds.max))
        if bound is not None
    )
    first, last = map(cell_text, study.window)
    return (
        f"Harm is {harm}. In {sum(cell.trials for cell in cells):,} trials, one fault at a time began "
        f"between {first} s and {last} s of one motion that lasts {cell_text(study.watch.duration)} s. "
        "Other motions, sizes outside each cell's range, longer exposure and simultaneous faults were "
        "not tried. This is evidence from a simulation for a safety case, and certifies nothing."
    )


def _heat_map(cells: Sequence[Cell]) -> Heatmap:
    rows = list(dict.fromkeys(fault_name(cell.kind, cell.signal) for cell in cells))
    columns = list(dict.fromkeys(cell.joint or "whole arm" for cell in cells))
    values, labels = np.full((len(rows), len(columns)), np.nan), [[""] * len(columns) for _ in rows]
    for cell in sorted(cells, key=lambda cell: cell.effect):  # Where two share a square, the worse is drawn.
        row, column = rows.index(fault_name(cell.kind, cell.signal)), columns.index(cell.joint or "whole arm")
        size = cell.missed[0][0] if cell.missed else cell.smallest_harmful
        values[row, column] = cell.effect
        labels[row][column] = "harmless" if size is None else str(Quantity(size, cell.unit))
    caption = (
        "A missed cell gives the smallest size that was missed, and a stopped one the smallest harmful size."
    )
    categories = [(str(effect), COLOURS[effect]) for effect in Effect]
    return Heatmap("", values, rows, columns, labels=labels, categories=categories, caption=caption)


def _table(title: str, cells: Sequence[Cell]) -> Table:
    is_missed = bool(cells[0].missed)
    columns = ["Failure mode", "Harmful from", "Stopped in time", "Effect", Label("Brakes on after", "s")]
    rows: list[list[Any]] = [
        [
            _name(cell),
            Quantity(cell.smallest_harmful, cell.unit),
            _spans(cell.stopped, cell.unit) or None,
            _effect(cell),
            "never" if cell.stopped_after is None else cell.stopped_after,
            *([_spans(cell.missed, cell.unit), cell.scenario] if is_missed else []),
        ]
        for cell in cells
    ]
    if not is_missed:
        caption = "The effect is that of the smallest harmful fault, had nothing stopped the arm."
        return Table(title, columns, rows, caption)
    caption = "The effect is that of the smallest missed fault. Its scenario file repeats it."
    return Table(title, [*columns, "Missed", "Scenario"], rows, caption, marked=range(len(rows)))


def _harmless_table(cells: Sequence[Cell]) -> Table:
    return Table("", ("Failure mode", "Sizes tried"), [(_name(c), _spans([c.sizes], c.unit)) for c in cells])
