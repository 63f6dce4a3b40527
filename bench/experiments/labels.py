"""Reads a user's labelled events, and another tool's findings."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from bench.core.display import listed
from bench.core.errors import InputError, unknown
from bench.core.findings import Event, Finding
from bench.core.samples import SIGNALS, WRENCH_AXES, Array, Signal
from bench.core.tables import Table, name_key, read_table
from bench.experiments.scoring import UNKNOWN
from bench.logs.tables.dialect import read_stamps

NO_EVENT = {"", "false", "no", "none", "normal", "healthy", "ok"}
"""The words in a label column that mean the same as zero."""
SOME_EVENT = {"true", "yes"}
"""The words that mark an event without naming its kind, as any number but zero does."""
EDGE = 1.0
"""Seconds. A stamp this far outside a log still belongs to it, since labels are often rounded."""


class Recording(NamedTuple):
    """A log as labels refer to it: its path, its first and last stamp, and its joints."""

    path: Path
    start: float
    end: float
    joints: tuple[str, ...]


def events_of_labels(stamps: Array, labels: Sequence[str]) -> list[Event]:
    """An event for each unbroken stretch of rows whose label is not zero. A word gives the event's kind."""
    words, which = np.unique(np.asarray(labels, str), return_inverse=True)
    kinds = [_kind_of_label(word) for word in words]
    marked = np.array([kind is not None for kind in kinds], bool)[which]
    edges = np.flatnonzero(np.diff(marked, prepend=False, append=False)).reshape(-1, 2)
    return [
        Event(float(stamps[first]), float(stamps[after - 1]), (), None, kinds[which[first]] or "")
        for first, after in edges
    ]


def read_events(path: Path, recordings: Sequence[Recording]) -> list[list[Event]]:
    """Each recording's events, from the columns ``start`` and ``end``, and any of kind, joints and signal."""
    table = read_table(path, need_rows=False)
    events: list[list[Event]] = [[] for _ in recordings]
    starts, ends = _stamps(table, "start"), read_stamps(table, "end")
    for row, owner, keys in _rows(table, recordings, starts):
        end = None if np.isnan(ends[row]) else float(ends[row])  # A blank end: it lasted.
        if end is not None and end < starts[row]:
            raise InputError("the event ends before it starts", table.where(row, "end"))
        events[owner].append(Event(float(starts[row]), end, keys["joints"], keys["signal"], keys["kind"]))
    return events


def read_findings(path: Path, recordings: Sequence[Recording]) -> list[list[Finding]]:
    """Each recording's findings, from the column ``time`` or ``start`` and any kind, joints and signal."""
    table = read_table(path, need_rows=False)
    findings: list[list[Finding]] = [[] for _ in recordings]
    column = "start" if table.find("time") is None and table.find("start") is not None else "time"
    times = _stamps(table, column)
    for row, owner, keys in _rows(table, recordings, times):
        signal: Signal = keys["signal"] or "position"
        kind = keys["kind"] or UNKNOWN
        findings[owner].append(Finding(float(times[row]), keys["joints"], signal, kind, number=row))
    return findings


def _stamps(table: Table, column: str) -> Array:
    stamps = read_stamps(table, column)
    for row in np.flatnonzero(~np.isfinite(stamps))[:1]:
        raise InputError(table.complaint(row, column), table.where(row, column))
    return stamps


def _word(cell: str) -> str:
    """A kind as it is compared: ``Gear backlash.`` is ``gear_backlash``."""
    return name_key(cell.strip().rstrip(".!"))


def _kind_of_label(label: str) -> str | None:
    word = _word(label)
    try:
        return "" if np.nan_to_num(float(label)) else None
    except ValueError:
        return None if word in NO_EVENT else "" if word in SOME_EVENT else word


def _rows(table: Table, recordings: Sequence[Recording], stamps: Array) -> list[tuple[int, int, Mapping]]:
    """For each row that concerns one of the recordings: its number, that recording's, and its words."""
    texts = {
        name: [""] * len(table) if table.find(name) is None else table.text(name)
        for name in ("log", "kind", "joints", "signal")
    }
    rows: list[tuple[int, int, Mapping]] = []
    for row, stamp in enumerate(stamps.tolist()):
        if (owner := _owner(recordings, texts["log"][row], stamp, table.where(row))) is None:
            continue
        keys = {
            "kind": _word(texts["kind"][row]),
            "joints": _chosen(table, row, "joints", texts, (*recordings[owner].joints, *WRENCH_AXES)),
            "signal": next(iter(_chosen(table, row, "signal", texts, SIGNALS)), None),
        }
        rows.append((row, owner, keys))
    if len(table) and not rows:
        names = listed([recording.path.name for recording in recordings])
        raise InputError(f"its column 'log' names none of the logs, which are {names}", table.path)
    return rows


def _chosen(
    table: Table, row: int, column: str, texts: Mapping[str, Sequence[str]], choices: Sequence[str]
) -> tuple[str, ...]:
    """The names in one cell, as ``choices`` spells them."""
    spelt, cell = {name_key(choice): choice for choice in choices}, texts[column][row]
    words = [cell] if name_key(cell) in spelt else re.findall(r"""[^\s,;|+\[\]'"]+""", cell)
    for word in words:
        if name_key(word) not in spelt:
            raise InputError(unknown(column.removesuffix("s"), word, choices), table.where(row, column))
    return tuple(spelt[name_key(word)] for word in words)


def _owner(recordings: Sequence[Recording], log: str, stamp: float, where: str) -> int | None:
    """The recording that a row belongs to, or None if it names a log that was not given."""
    named = [
        place
        for place, each in enumerate(recordings)
        if not log or log == each.path.stem or each.path.parts[-len(Path(log).parts) :] == Path(log).parts
    ]
    if not named:
        return None
    holding = [i for i in named if recordings[i].start - EDGE <= stamp <= recordings[i].end + EDGE]
    if len(holding) > 1:
        raise InputError(
            f"several logs hold the stamp {stamp:.3f} s; name the right one in a column 'log'", where
        )
    if not holding:
        first = recordings[named[0]]
        raise InputError(
            f"the stamp {stamp:.3f} s is in no log: {first.path.name} runs from {first.start:.3f} s to "
            f"{first.end:.3f} s. Give times in seconds on the log's own clock",
            where,
        )
    return holding[0]
