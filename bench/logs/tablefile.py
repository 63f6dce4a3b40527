"""Logs that are tables: reads them in batches, and writes copies with changed values."""

import itertools
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from bench.core.errors import InputError
from bench.core.files import writing
from bench.core.problems import MOST_PLACES, ProblemLog
from bench.core.samples import JOINT_SIGNALS, WRENCH_AXES, Array, Signal
from bench.core.tables import Cells, Table, read_blocks
from bench.core.tables.cells import parse_number
from bench.core.tables.records import is_workbook, join_record
from bench.logs.batches import Batch, Change
from bench.logs.dialects import Clock, Dialect, find_dialect
from bench.logs.profile import Profile
from bench.logs.topics import report_wrench_left_out
from bench.logs.units import SECONDS_PER

BAG_SUFFIXES = (".bag", ".mcap", ".db3")
_TRIAL_ROWS = 200


class TableFile:
    """A CSV file or a workbook, as a `Source`."""

    def __init__(self, path: Path, profile: Profile, joints: tuple[str, ...]) -> None:
        self._path = path
        head = next(read_blocks(path)).head(_TRIAL_ROWS)
        self._dialect = dialect = find_dialect(head, profile, joints)
        if profile.time_unit:
            dialect.clock = [(c, unit or SECONDS_PER[profile.time_unit]) for c, unit in dialect.clock]
        _refuse_text_columns(head, dialect)
        dialect.cut_record = None if is_workbook(path) else _line_cut_in_a_number(path)
        self.format, self.effort_unit, self.topics = dialect.format, dialect.effort_unit, dialect.topics
        self.has_joints = bool(dialect.joints) or dialect.first_name is not None
        self.units: dict = {}
        self.rows = 0

    def read(self, problems: ProblemLog) -> Iterator[tuple[list[Batch], float]]:
        report_wrench_left_out(self._dialect.remark, problems)
        self.rows = characters = 0
        size = self._path.stat().st_size
        for table in read_blocks(self._path):
            self.rows += len(table)
            characters += sum(map(len, table.records)) + len(table)
            yield _batches(table, self._dialect, problems), min(characters / size, 1.0)

    def copies_to(self, out: Path) -> bool:
        return not is_workbook(self._path) and not is_workbook(out) and out.suffix.lower() not in BAG_SUFFIXES

    def copy(self, out: Path, change: Change) -> None:
        with (
            writing(out) as draft,
            self._path.open(encoding="utf-8", newline="") as original,
            draft.open("w", encoding="utf-8", newline="") as copy,
        ):
            done = 0
            for table in read_blocks(self._path):
                for row, record in _changed_records(table, self._dialect, change):
                    copy.writelines(itertools.islice(original, table.lines[row] - 1 - done))
                    *_, last = itertools.islice(original, 1 + table.records[row].count("\n"))
                    copy.write(record + last[len(last.rstrip("\r\n")) :])
                    done = table.lines[row] + table.records[row].count("\n")
            copy.writelines(original)


def _refuse_text_columns(head: Table, dialect: Dialect) -> None:
    """A stray word is a problem to report, but a column full of text is the wrong column or notation."""
    cells = head.read(dialect.used_columns)
    for index in np.flatnonzero(cells.text.sum(axis=0) > max(1, len(head) / 4))[:1]:
        row, column = int(cells.text[:, index].argmax()), dialect.used_columns[index]
        hint = "; stamps must be seconds" if column in dialect.clock_columns else ""
        raise InputError(head.complaint(row, column) + hint, head.where(row, column))


def _line_cut_in_a_number(path: Path) -> str | None:
    """The last line, if it has no line end and its last number has fewer decimals than those above."""
    with path.open("rb") as file:
        file.seek(max(path.stat().st_size - 2**16, 0))
        tail = file.read().decode(errors="replace")
    lines = tail.splitlines()[1:][-50:]
    if tail.endswith(("\n", "\r")) or len(lines) < 10:
        return None
    *usual, last = (len(match[1]) if (match := re.search(r"[.,](\d+)$", line[-40:])) else 0 for line in lines)
    slack = 0 if min(usual) == max(usual) else 3  # shortest round-trip printing drops a few digits by chance
    return lines[-1] if last < min(usual) - slack else None


def _batches(table: Table, dialect: Dialect, problems: ProblemLog) -> list[Batch]:
    if dialect.first_name is None:
        return _Reader(table, dialect, problems).batches()
    batches = []
    for rows, part, its_dialect in _by_names(table, dialect, dialect.first_name, problems):
        batches += [replace(b, order=rows[b.order]) for b in _Reader(part, its_dialect, problems).batches()]
    return batches


class _Reader:
    """The batches in one block of rows."""

    def __init__(self, table: Table, dialect: Dialect, problems: ProblemLog) -> None:
        self._table, self._dialect = table, dialect
        used = dialect.used_columns
        self._index = {column: index for index, column in enumerate(used)}
        self._cells = cells = table.read(used)
        self._whole = _whole_rows(table, cells, problems)
        stamped = ~self._pick(cells.text, dialect.clock_columns, False).any(axis=1)
        stamped &= self._filled(dialect.clock_columns).any(axis=1) | ~cells.text.any(axis=1)
        for row in np.flatnonzero(self._whole & ~stamped).tolist():  # units, totals, a repeated header
            _report_row(table, row, f"has no stamp: {table.records[row][:30]!r}", problems)
        self._whole &= stamped
        if self._whole[-1] and table.records[-1] == dialect.cut_record:
            self._whole[-1] = False
            _report_row(table, len(table) - 1, "stops in the middle of a number", problems)
        _report_text(table, used, cells, self._whole, problems)

    def batches(self) -> list[Batch]:
        dialect = self._dialect
        signals = {signal: dialect.columns[signal] for signal in JOINT_SIGNALS if signal in dialect.columns}
        batches = []
        if signals:
            present = np.logical_or.reduce([self._filled(columns) for columns in signals.values()])
            for joints, rows in _patterns(present & self._whole[:, None], dialect.sparse):
                columns = {signal: [each[joint] for joint in joints] for signal, each in signals.items()}
                batches.append(
                    self._batch([dialect.joints[joint] for joint in joints], rows, columns, dialect.clock)
                )
        if wrench := dialect.columns.get("wrench"):
            rows = np.flatnonzero(self._filled(wrench).any(axis=1) & self._whole)
            batches.append(
                self._batch(WRENCH_AXES, rows, {"wrench": wrench}, dialect.wrench_clock or dialect.clock)
            )
            batches[-1].frame = dialect.wrench_frame
        return [batch for batch in batches if len(batch.order)]

    def _pick(self, array: np.ndarray, columns: Sequence[int | None], absent: float) -> np.ndarray:
        picked = array.take([0 if column is None else self._index[column] for column in columns], axis=1)
        picked[:, [column is None for column in columns]] = absent
        return picked

    def _filled(self, columns: Sequence[int | None]) -> np.ndarray:
        return ~self._pick(self._cells.blank, columns, True)

    def _batch(
        self, names: Sequence[str], rows: np.ndarray, columns: dict[Signal, list[int | None]], clock: Clock
    ) -> Batch:
        numbers = self._cells.values[rows]
        time = sum(_seconds(numbers[:, self._index[column]], unit) for column, unit in clock)
        values = {signal: self._pick(numbers, each, np.nan) for signal, each in columns.items()}
        return Batch(tuple(names), rows, np.asarray(time), values, dict(columns))


def _patterns(present: np.ndarray, sparse: bool) -> Iterator[tuple[Sequence[int], np.ndarray]]:
    """Each set of joints that rows hold, with those rows. Unless sparse, a row holds all or none."""
    if not sparse:
        yield range(present.shape[1]), np.flatnonzero(present.any(axis=1))
        return
    patterns, which = np.unique(present, axis=0, return_inverse=True)
    for index in np.flatnonzero(patterns.any(axis=1)):
        yield np.flatnonzero(patterns[index]).tolist(), np.flatnonzero(which == index)


def _seconds(stamps: Array, unit: float | None) -> Array:
    if unit is None:
        # Dates since 1970 lie far enough apart in ms, µs and ns to tell which it is.
        typical = np.median(np.nan_to_num(stamps, posinf=0, neginf=0)) if len(stamps) else 0
        unit = 1e-9 if typical > 1e17 else 1e-6 if typical > 1e14 else 1e-3 if typical > 1e11 else 1.0
    return stamps / round(1 / unit)


def _whole_rows(table: Table, cells: Cells, problems: ProblemLog) -> np.ndarray:
    """Rows with too few or too many cells are cut or run together, and their values may be shifted."""
    expected = table.layout.columns[-1] + 1
    whole = (cells.widths >= expected) & (cells.widths <= table.layout.width)
    for row in np.flatnonzero(~whole).tolist():
        _report_row(table, row, f"has {cells.widths[row]} cells, not {expected}", problems)
    return whole


def _report_row(table: Table, row: int, what: str, problems: ProblemLog) -> None:
    cause = "lines are cut short or malformed, and were skipped"
    problems.add("malformed_rows", cause, f"line {table.lines[row]} {what}")


def _report_text(
    table: Table, used: list[int], cells: Cells, whole: np.ndarray, problems: ProblemLog
) -> None:
    text = np.argwhere(cells.text & whole[:, None])
    for count, (row, index) in enumerate(text[: MOST_PLACES + 1].tolist()):
        cell = table.cells(row)[table.layout.columns[used[index]]]
        place = f"line {table.lines[row]}, {table.label(used[index])}: {cell[:30]!r}"
        cause = "cells are not numbers, and count as missing"
        problems.add("text_cells", cause, place, count=0 if count else len(text))


def _by_names(
    table: Table, dialect: Dialect, first: int, problems: ProblemLog
) -> Iterator[tuple[np.ndarray, Table, Dialect]]:
    """Split a ``rostopic`` export by the joints that rows name: its header fits the first message only."""
    shapes: dict[tuple[tuple[str, ...], int], list[int]] = defaultdict(list)
    count = sum(name.startswith("field.name") for name in table.header)
    for row in range(len(table)):
        cells = table.cells(row)[first:]
        usual = len(cells) + first == table.layout.width and parse_number(cells[count - 1]) is None
        named = (
            cells[:count] if usual else itertools.takewhile(lambda cell: parse_number(cell) is None, cells)
        )
        shapes[tuple(named), len(cells)].append(row)
    in_header = [signal for signal in JOINT_SIGNALS if f"field.{signal}0" in table.header]
    for (names, width), rows in shapes.items():
        arrays, rest = divmod(width - len(names), len(names) or width + 1)
        if rest or not 0 < arrays <= 3 or (len(names) == count and arrays != len(in_header)):
            for row in rows:
                _report_row(table, row, f"has {len(names)} names and {width - len(names)} values", problems)
            continue
        starts = range(first + len(names), first + width, len(names))
        signals = zip(in_header if arrays == len(in_header) else JOINT_SIGNALS, starts, strict=False)
        columns: dict[Signal, list[int | None]] = {s: [*range(at, at + len(names))] for s, at in signals}
        layout = replace(table.layout, header=None, columns=tuple(range(first + width)), width=first + width)
        part = Table(
            table.path, layout, [table.lines[row] for row in rows], [table.records[row] for row in rows]
        )
        yield np.array(rows), part, replace(dialect, joints=names, columns=columns)


def _changed_records(table: Table, dialect: Dialect, change: Change) -> Iterator[tuple[int, str]]:
    """The rows that ``change`` alters, in order. Other cells keep their text."""
    batches = _batches(table, dialect, ProblemLog())
    before = [{signal: values.copy() for signal, values in batch.values.items()} for batch in batches]
    change(batches)
    edits: dict[int, list[tuple[int, float]]] = defaultdict(list)
    for batch, old in zip(batches, before, strict=True):
        for signal, values in batch.values.items():
            rows, channels = np.nonzero((values != old[signal]) & ~np.isnan(old[signal]))
            changes = zip(
                batch.order[rows].tolist(), channels.tolist(), values[rows, channels].tolist(), strict=True
            )
            for row, channel, value in changes:
                edits[row].append((batch.slots[signal][channel] or 0, value))
    layout = table.layout
    for row in sorted(edits):
        cells = table.cells(row)
        for column, value in edits[row]:
            at = layout.columns[column] if dialect.first_name is None else column
            cells[at] = repr(value).replace(".", layout.decimal)
        yield row, join_record(cells, layout.separator)
