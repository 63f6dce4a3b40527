"""Logs that are tables: reads them in batches, and writes copies with changed values."""

import gzip
import itertools
import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from bench.core.display import listed
from bench.core.errors import InputError
from bench.core.files import writing
from bench.core.problems import ProblemLog
from bench.core.samples import Array
from bench.core.tables import BaseTable, Table, read_blocks
from bench.core.tables.packing import is_gzip, open_text
from bench.core.tables.records import join_record
from bench.core.tables.workbook import is_workbook
from bench.logs.batches import Batch, Change, Source
from bench.logs.profile import Profile
from bench.logs.tables.dialect import STAMPS_HINT, Dialect
from bench.logs.tables.exports import split_by_names
from bench.logs.tables.guessing import looks_like_a_signal
from bench.logs.tables.known import find_dialect
from bench.logs.tables.rows import MALFORMED, RowReader
from bench.logs.topics import report_wrench_left_out
from bench.logs.writing import is_csv_name

_TRIAL_ROWS = 200

Blocks = Callable[[], Iterator[BaseTable]]
"""Yields a table from its start, a block of rows at a time."""


class TableSource(Source):
    """A table of text or of arrays, as a `Source`."""

    def __init__(self, blocks: Blocks, format: str, profile: Profile, joints: tuple[str, ...]) -> None:
        super().__init__()
        self._blocks = blocks
        head = next(blocks()).head(_TRIAL_ROWS)
        self._dialect = dialect = find_dialect(head, profile, joints)
        _refuse_text_columns(head, dialect)
        self.format, self.effort_unit = dialect.format or format, dialect.effort_unit
        self.topics, self.units = dialect.topics, dialect.units
        self.has_joints = bool(dialect.joints) or dialect.first_name is not None
        self.unread = head.names(dialect.unread) + head.left_out()
        # Other programs log much that is no signal of ours, and a profile's author has made a choice.
        chosen = dialect.format or dialect.mapped
        self._misnamed = [] if chosen else [name for name in self.unread if looks_like_a_signal(name)]

    def read(self, problems: ProblemLog) -> Iterator[tuple[list[Batch], float]]:
        report_wrench_left_out(self._dialect.remark, problems)
        if self._misnamed:
            cause = "columns that look like signals were not read; name them like elbow.position, or map them"
            problems.add(
                "unread_columns", f"{cause} in a profile", listed(self._misnamed), count=len(self._misnamed)
            )
        self.rows = before = samples = 0
        for table in self._blocks():
            batches = _batches(table, self._dialect, problems, before)
            before += len(table)
            samples += sum(len(batch.order) for batch in batches if batch.is_wrench != self.has_joints)
            self.rows = samples + sum(each.count for each in problems.problems() if each.kind == MALFORMED)
            yield batches, table.done

    def labels(self, column: str) -> tuple[Array, list[str]]:
        stamps, cells, before = [], [], 0
        for table in self._blocks():
            text = table.text(column)
            batches = _batches(table, self._dialect, ProblemLog(), before)
            if main := [batch for batch in batches if batch.is_wrench != self.has_joints]:
                rows = np.concatenate([batch.order for batch in main])
                stamps.append(np.concatenate([batch.time for batch in main])[np.argsort(rows)])
                cells += [text[row] for row in np.sort(rows).tolist()]
            before += len(table)
        return np.concatenate(stamps), cells


class TextFile(TableSource):
    """A CSV file or a workbook."""

    def __init__(self, path: Path, profile: Profile, joints: tuple[str, ...]) -> None:
        super().__init__(lambda: read_blocks(path), "CSV", profile, joints)
        self._path = path
        if not is_workbook(path) and not is_gzip(path):
            self._dialect.cut_record = _line_cut_in_a_number(path)

    def copies_to(self, out: Path) -> bool:
        return not is_workbook(self._path) and (is_csv_name(out) or not out.suffix)

    def copy(self, out: Path, change: Change) -> None:
        create = gzip.open if out.suffix.lower() == ".gz" else open
        with (
            writing(out) as draft,
            open_text(self._path, verbatim=True) as (original, _),
            create(draft, "wt", encoding="utf-8", newline="") as copy,
        ):
            done = before = 0
            for table in read_blocks(self._path):
                for row, record in _changed_records(table, self._dialect, change, before):
                    copy.writelines(itertools.islice(original, table.lines[row] - 1 - done))
                    *_, last = itertools.islice(original, 1 + table.records[row].count("\n"))
                    copy.write(record + last[len(last.rstrip("\r\n")) :])
                    done = table.lines[row] + table.records[row].count("\n")
                before += len(table)
            copy.writelines(original)


def _refuse_text_columns(head: BaseTable, dialect: Dialect) -> None:
    """A stray word is a problem to report, but a column full of text is the wrong column or notation."""
    cells = head.read(dialect.used_columns, dialect.dates)
    for index in np.flatnonzero(cells.text.sum(axis=0) > max(1, len(head) / 4))[:1]:
        row, column = int(cells.text[:, index].argmax()), dialect.used_columns[index]
        hint = f"; {STAMPS_HINT}" if column in dialect.clock_columns else ""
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


def _batches(table: BaseTable, dialect: Dialect, problems: ProblemLog, before: int) -> list[Batch]:
    if dialect.first_name is None or not isinstance(table, Table):
        return RowReader(table, dialect, problems, before).batches()
    return [
        replace(batch, order=rows[batch.order])
        for rows, part, its_dialect in split_by_names(table, dialect, dialect.first_name, problems)
        for batch in RowReader(part, its_dialect, problems).batches()
    ]


def _changed_records(
    table: Table, dialect: Dialect, change: Change, before: int
) -> Iterator[tuple[int, str]]:
    """The rows that ``change`` alters, in order. Other cells keep their text."""
    batches = _batches(table, dialect, ProblemLog(), before)
    clean = [{signal: values.copy() for signal, values in batch.values.items()} for batch in batches]
    change(batches)
    edits: dict[int, list[tuple[int, float]]] = defaultdict(list)
    for batch, old in zip(batches, clean, strict=True):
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
