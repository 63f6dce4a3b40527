"""Reads CSV files and workbooks as people save them: for logs, trials, tables and targets.

Separators, decimal commas, titles, empty rows and columns, and the letter case of column names make no
difference. A cell that cannot be read is named.
"""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from bench.core.errors import InputError
from bench.core.files import PathLike, check_size
from bench.core.tables.cells import is_ambiguous
from bench.core.tables.layout import HEAD_ROWS, Layout, find_layout
from bench.core.tables.records import Records, read_records, split_record
from bench.core.tables.table import MAX_COLUMNS, BaseTable, Cells, Column, name_key
from bench.core.tables.workbook import WORKBOOK_SEPARATOR, is_workbook

if TYPE_CHECKING:
    from bench.core.tables.parsing import Parser

MAX_TABLE = 200 * 2**20
"""Bytes in a file that is read whole. `read_blocks` has no limit."""
MAX_ROWS = 5_000_000


@dataclass(frozen=True, eq=False)
class Table(BaseTable):
    """The data rows of a CSV file or a workbook, or one block of them."""

    path: Path
    layout: Layout
    records: Records

    def __len__(self) -> int:
        return len(self.records)

    @property
    def header(self) -> tuple[str, ...]:
        return self.layout.header or ()

    @property
    def column_count(self) -> int:
        return len(self.layout.columns)

    @property
    def done(self) -> float:
        return self.records.done

    @property
    def lines(self) -> np.ndarray:
        """The line of the file on which each row starts, counted from 1."""
        return self.records.lines

    def row_name(self, row: int) -> str:
        return f"line {self.lines[row]}"

    def where(self, row: int, column: Column | None = None) -> str:
        """The place of a row or a cell, as in `arms.csv:4, column 'mass' (cell C4)`."""
        place = f"{self.path}:{self.lines[row]}"
        if column is None:
            return place
        position = self.column(column)
        cell = f"{_letters(self.layout.columns[position])}{self.lines[row]}"
        return f"{place}, {self.label(position)} (cell {cell})"

    def cells(self, row: int) -> list[str]:
        """Every cell of a row, stripped, empty columns included."""
        return split_record(self.records[row], self.layout.separator)

    def text(self, column: Column) -> list[str]:
        """A column's cells as stripped text, with accents composed so that equal names compare equal."""
        return self._parser.text(self.layout.columns[self.column(column)]).str.normalize("NFC").to_list()

    def numbers(self, columns: Sequence[Column]) -> np.ndarray:
        """Columns as finite numbers, (rows, columns). A gap, text or a row of extra cells is an error."""
        cells = self.read(columns)
        for row in np.flatnonzero(cells.widths > self.layout.width)[:1]:
            message = f"the row has {cells.widths[row]} cells, but the table has {self.layout.width} columns"
            raise InputError(message, where=self.where(row))
        for row, index in np.argwhere(~np.isfinite(cells.values))[:1]:
            raise InputError(self.complaint(row, columns[index]), where=self.where(row, columns[index]))
        return cells.values

    def read(self, columns: Sequence[Column], dates: Collection[int] = ()) -> Cells:
        positions = self.layout.columns
        return self._parser.cells([positions[self.column(c)] for c in columns], [positions[c] for c in dates])

    def first_cell(self, column: int) -> str:
        return "".join(self.cells(0)[self.layout.columns[column] :][:1]) if len(self) else ""

    def head(self, count: int) -> "Table":
        return replace(self, records=self.records.part(slice(count)))

    def complaint(self, row: int, column: Column) -> str:
        if is_ambiguous(cell := self.text(column)[row], self.layout.decimal):
            return f"{cell!r} may be a decimal or have a thousands mark; save numbers without thousands marks"
        return super().complaint(row, column)

    @cached_property
    def _parser(self) -> "Parser":
        from bench.core.tables.parsing import Parser

        return Parser(self.records, self.layout)


def read_blocks(path: PathLike, *, need_rows: bool = True) -> Iterator[Table]:
    """Yield a file of any size in blocks of rows. It may lack a header."""
    path = Path(path)
    blocks = read_records(path)
    if (first := next(blocks, None)) is None:
        raise InputError("the file is empty", where=path)
    layout = find_layout(
        tuple(first.part(slice(HEAD_ROWS))), WORKBOOK_SEPARATOR if is_workbook(path) else None
    )
    if layout.width > MAX_COLUMNS:
        raise InputError(f"the file has more than {MAX_COLUMNS:,} columns", where=path)
    if layout.skip == len(first) and (need_rows or not layout.header):
        raise InputError("the file has no data rows", where=path)
    yield Table(path, layout, first.part(slice(layout.skip, None)))
    for records in blocks:
        yield Table(path, layout, records)


def read_table(path: PathLike, *, need_header: bool = True, need_rows: bool = True) -> Table:
    """Read a whole CSV or xlsx file. A last row named "Total" that sums the others is left out."""
    path = Path(path)
    check_size(path, MAX_TABLE)
    blocks = read_blocks(path, need_rows=need_rows)
    table = next(blocks)
    if need_header and not table.header:
        raise InputError("no header: the first row must name the columns", where=table.where(0))
    parts, rows, size = [table.records], len(table), 0
    for block in blocks:
        parts.append(block.records)
        rows, size = rows + len(block), size + len(block.records.data)
        if rows > MAX_ROWS or size > MAX_TABLE:
            raise InputError(f"the file has more than {MAX_ROWS:,} rows or {MAX_TABLE:,} bytes", where=path)
    table = replace(table, records=Records.joined(parts))
    return table.head(-1) if _ends_in_total(table) else table


def _ends_in_total(table: Table) -> bool:
    name = next(filter(None, table.cells(-1)), "") if len(table) > 2 else ""
    if name_key(name).rstrip(":") not in ("total", "totals", "sum"):
        return False
    values = table.read(range(table.column_count)).values
    return bool(np.isclose(values[:-1].sum(axis=0), values[-1], rtol=1e-3).any())


def _letters(position: int) -> str:
    """A spreadsheet's name for the column at `position`: A, B, ... Z, AA."""
    return (_letters(position // 26 - 1) if position >= 26 else "") + chr(ord("A") + position % 26)
