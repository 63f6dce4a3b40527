"""Makes batches of a block of rows, and names the rows and cells that are malformed."""

from collections.abc import Iterator, Sequence
from functools import reduce

import numpy as np

from bench.core.problems import MOST_PLACES, ProblemLog
from bench.core.samples import JOINT_SIGNALS, WRENCH_AXES, Array, Signal
from bench.core.tables import BaseTable, Table
from bench.logs.batches import Batch
from bench.logs.tables.dialect import Clock, Dialect, in_seconds

MALFORMED = "malformed_rows"


class RowReader:
    """The batches in one block of rows.

    Args:
        before: The rows of the blocks before it, from which a fixed rate counts.
    """

    def __init__(self, table: BaseTable, dialect: Dialect, problems: ProblemLog, before: int = 0) -> None:
        self._table, self._dialect, self._before = table, dialect, before
        used = dialect.used_columns
        self._index = {column: index for index, column in enumerate(used)}
        self._cells = table.read(used, dialect.dates)
        self._sound = np.ones(len(table), dtype=bool)
        if isinstance(table, Table):
            self._drop_broken_lines(table, problems)
        if self._cells.text.any():
            self._drop_rows_without_stamps(problems)
            self._report_text(used, problems)

    def batches(self) -> list[Batch]:
        dialect = self._dialect
        signals = {signal: dialect.columns[signal] for signal in JOINT_SIGNALS if signal in dialect.columns}
        empty = self._empty_rows()
        batches = []
        if signals:
            present = reduce(np.logical_or, map(self._filled, signals.values()))
            for joints, rows in _patterns((present | empty[:, None]) & self._sound[:, None], dialect.sparse):
                columns = {signal: [each[joint] for joint in joints] for signal, each in signals.items()}
                names = [dialect.joints[joint] for joint in joints]
                batches.append(self._batch(names, rows, columns, dialect.clock))
        if wrench := dialect.columns.get("wrench"):
            rows = np.flatnonzero((self._filled(wrench).any(axis=1) | empty) & self._sound)
            clock = dialect.wrench_clock or dialect.clock
            batches.append(self._batch(WRENCH_AXES, rows, {"wrench": wrench}, clock))
            batches[-1].frame = dialect.wrench_frame
        return [batch for batch in batches if len(batch.order)]

    def _empty_rows(self) -> np.ndarray:
        """Rows with a stamp and nothing else. They belong to no other stream, so their values are missing."""
        dialect, blank = self._dialect, self._cells.blank
        if dialect.sparse or dialect.unread or not blank.any():
            return np.zeros(len(blank), dtype=bool)
        clock = [self._index[column] for column in dialect.clock_columns]
        empty = np.delete(blank, clock, axis=1).all(axis=1) & ~blank[:, clock].any(axis=1)
        return np.asarray(empty & (self._before > 0 or not empty.all()))  # Else the log has no samples.

    def _drop_broken_lines(self, table: Table, problems: ProblemLog) -> None:
        """Lines with too few or too many cells are cut or run together, and their values may be shifted."""
        expected, widths = table.layout.columns[-1] + 1, self._cells.widths
        self._sound = (widths >= expected) & (widths <= table.layout.width)
        for row in np.flatnonzero(~self._sound).tolist():
            report_row(table, row, f"has {widths[row]} cells, not {expected}", problems)
        if self._sound[-1] and table.records[-1] == self._dialect.cut_record:
            self._sound[-1] = False
            report_row(table, len(table) - 1, "stops in the middle of a number", problems)

    def _drop_rows_without_stamps(self, problems: ProblemLog) -> None:
        """Units, totals or a repeated header."""
        table, text, clock = self._table, self._cells.text, self._dialect.clock_columns
        if clock:
            stamped = ~self._pick(text, clock, False).any(axis=1)
            stamped &= self._filled(clock).any(axis=1) | ~text.any(axis=1)
        else:
            stamped = ~(text | self._cells.blank).all(axis=1)
        for row in np.flatnonzero(self._sound & ~stamped).tolist():
            start = f": {table.records[row][:30]!r}" if isinstance(table, Table) else ""
            report_row(table, row, f"has no stamp{start}", problems)
        self._sound &= stamped

    def _report_text(self, used: list[int], problems: ProblemLog) -> None:
        table, text = self._table, np.argwhere(self._cells.text & self._sound[:, None])
        for count, (row, index) in enumerate(text[: MOST_PLACES + 1].tolist()):
            cell = table.text(used[index])[row]
            place = f"{table.row_name(row)}, {table.label(used[index])}: {cell[:30]!r}"
            cause = "cells are not numbers, and count as missing"
            problems.add("text_cells", cause, place, count=0 if count else len(text))

    def _pick(self, array: np.ndarray, columns: Sequence[int | None], absent: float) -> np.ndarray:
        picked = array[:, [0 if column is None else self._index[column] for column in columns]]
        picked[:, [column is None for column in columns]] = absent
        return picked

    def _filled(self, columns: Sequence[int | None]) -> np.ndarray:
        return ~self._pick(self._cells.blank, columns, True)

    def _batch(
        self, names: Sequence[str], rows: np.ndarray, columns: dict[Signal, list[int | None]], clock: Clock
    ) -> Batch:
        numbers = self._cells.values if len(rows) == len(self._sound) else self._cells.values[rows]
        values = {
            signal: np.ascontiguousarray(self._pick(numbers, each, np.nan))
            for signal, each in columns.items()
        }
        return Batch(tuple(names), rows, self._stamps(numbers, rows, clock), values, dict(columns))

    def _stamps(self, numbers: Array, rows: np.ndarray, clock: Clock) -> Array:
        if not clock:
            return (self._before + rows) / (self._dialect.rate or 1.0)
        return np.asarray(sum(in_seconds(numbers[:, self._index[column]], unit) for column, unit in clock))


def report_row(table: BaseTable, row: int, what: str, problems: ProblemLog) -> None:
    """Note a row that is skipped."""
    cause = "lines are cut short or malformed, and were skipped"
    problems.add(MALFORMED, cause, f"{table.row_name(row)} {what}")


def _patterns(present: np.ndarray, sparse: bool) -> Iterator[tuple[Sequence[int], np.ndarray]]:
    """Each set of joints that rows hold, with those rows. Unless sparse, a row holds all or none."""
    some = np.ones(len(present), bool) if present.all() else present.any(axis=1)  # the first is far quicker
    if not sparse or np.array_equal(some, present.all(axis=1)):
        yield range(present.shape[1]), np.flatnonzero(some)
        return
    patterns, which = np.unique(present, axis=0, return_inverse=True)
    for index in np.flatnonzero(patterns.any(axis=1)):
        yield np.flatnonzero(patterns[index]).tolist(), np.flatnonzero(which == index)
