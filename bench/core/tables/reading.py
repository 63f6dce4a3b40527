"""Reads CSV files and workbooks as people save them: for logs, trials, tables and targets.

Separators, decimal commas, titles, empty rows and columns, and the letter case of column names make no
difference. A cell that cannot be read is named.
"""

import math
import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from bench.core.display import listed
from bench.core.errors import InputError
from bench.core.files import PathLike, check_size
from bench.core.tables.cells import is_ambiguous, parse_number
from bench.core.tables.layout import Layout, find_layout
from bench.core.tables.records import WORKBOOK_SEPARATOR, is_workbook, read_records, split_record

MAX_TABLE = 200 * 2**20
"""Bytes in a file that is read whole. `read_blocks` has no limit."""
MAX_ROWS = 5_000_000
MAX_COLUMNS = 16_384

Column = str | int
"""A column's name, or its position counted from 0."""


class Cells(NamedTuple):
    """Columns read as numbers, with whatever was not one marked."""

    values: np.ndarray
    """(rows, columns); NaN where a cell is blank or text."""
    blank: np.ndarray
    """(rows, columns)"""
    text: np.ndarray
    """(rows, columns)"""
    widths: np.ndarray
    """(rows,): cells in each row, not counting blank ones beyond the table's width."""


def name_key(name: str) -> str:
    """What two spellings of one name share: letter case, Unicode form and word separators are dropped."""
    return re.sub(r"[\s_-]+", "_", unicodedata.normalize("NFKC", name).strip().casefold())


@dataclass(frozen=True)
class Table:
    """The data rows of a file, or one block of them."""

    path: Path
    layout: Layout
    lines: list[int]
    """The line of the file on which each row starts, counted from 1."""
    records: list[str]

    def __len__(self) -> int:
        return len(self.records)

    @property
    def header(self) -> tuple[str, ...]:
        """The column names as written; empty where the file has none."""
        return self.layout.header or ()

    def find(self, name: str) -> int | None:
        """The position of the first column of this name, in any letter case, or None."""
        if name in self.header:
            return self.header.index(name)
        keys = [name_key(other) for other in self.header]
        return keys.index(name_key(name)) if name_key(name) in keys else None

    def column(self, column: Column) -> int:
        """The position of a column that must exist."""
        count = len(self.layout.columns)
        if isinstance(column, int):
            if 0 <= column < count:
                return column
            raise InputError(f"no column {column}: there are {count}, counted from 0", where=self.path)
        position = self.find(column)
        if position is not None:
            return position
        if not self.header:
            raise InputError(f"no header row, so no column {column!r}", where=self.path)
        raise InputError(
            f"no column named {column!r}; the columns are {listed(self.header)}", where=self.path
        )

    def label(self, column: int) -> str:
        """A column as a message names it."""
        return f"column {self.header[column]!r}" if self.header else f"column {column}"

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
        at = self.layout.columns[self.column(column)]
        separator = self.layout.separator
        rows = (
            split_record(record, separator)
            if '"' in record or separator == " "
            else record.split(separator, at + 1)
            for record in self.records
        )
        return [unicodedata.normalize("NFC", row[at].strip()) if at < len(row) else "" for row in rows]

    def numbers(self, columns: Sequence[Column]) -> np.ndarray:
        """Columns as finite numbers, (rows, columns). A gap, text or a row of extra cells is an error."""
        cells = self.read(columns)
        for row in np.flatnonzero(cells.widths > self.layout.width)[:1]:
            message = f"the row has {cells.widths[row]} cells, but the table has {self.layout.width} columns"
            raise InputError(message, where=self.where(row))
        for row, index in np.argwhere(~np.isfinite(cells.values))[:1]:
            raise InputError(self.complaint(row, columns[index]), where=self.where(row, columns[index]))
        return cells.values

    def read(self, columns: Sequence[Column]) -> Cells:
        """Columns as numbers, marking instead of refusing what is not one."""
        positions = [self.layout.columns[self.column(column)] for column in columns]
        values = self._read_clean(positions)
        if values is None:
            return self._read_each(positions)
        nothing = np.zeros(values.shape, dtype=bool)
        return Cells(values, nothing, nothing, np.full(len(self), self.layout.width))

    def head(self, count: int) -> "Table":
        """The first rows; with a negative count, all but the last."""
        return replace(self, lines=self.lines[:count], records=self.records[:count])

    def complaint(self, row: int, column: Column) -> str:
        """Why a cell is not a finite number."""
        cell = replace(self, records=[self.records[row]]).text(column)[0]
        if not cell:
            return "the cell is empty; expected a number"
        if is_ambiguous(cell, self.layout.decimal):
            return f"{cell!r} may be a decimal or have a thousands mark; save numbers without thousands marks"
        return f"{cell[:60]!r} is not a finite number"

    def _read_clean(self, positions: list[int]) -> np.ndarray | None:
        """NumPy's parser, where every row is whole and every wanted cell is a plain number."""
        records, separator = self.records, self.layout.separator
        if not records or len(self.cells(0)) != self.layout.width:
            return None
        every = len(set(positions)) == self.layout.width  # then NumPy compares the rows' widths itself
        if not every and len({record.count(separator) for record in records}) > 1:
            return None
        if self.layout.decimal == ",":
            if separator == "," or any("." in record for record in records):
                return None
            records = [record.replace(",", ".") for record in records]
        try:
            delimiter = None if separator == " " else separator
            values = np.loadtxt(
                records,
                delimiter=delimiter,
                usecols=None if every else positions,
                comments=None,
                quotechar='"',
                ndmin=2,
            )
        except ValueError:
            return None
        if len(values) != len(records):
            return None
        return values.take(positions, axis=1) if every else values

    def _read_each(self, positions: list[int]) -> Cells:
        shape, width = (len(self), len(positions)), self.layout.width
        values, widths = np.full(shape, np.nan), np.empty(len(self), dtype=int)
        blank, text = np.ones(shape, dtype=bool), np.zeros(shape, dtype=bool)
        for row in range(len(self)):
            cells = self.cells(row)
            widths[row] = len(cells) if any(cells[width:]) else min(len(cells), width)
            cells += [""] * (width - len(cells))
            wanted = [cells[at] for at in positions]
            numbers = [parse_number(cell, self.layout.decimal) if cell else math.nan for cell in wanted]
            values[row], blank[row] = numbers, [not cell for cell in wanted]
            if None in numbers:
                text[row] = [number is None for number in numbers]
        return Cells(values, blank, text, widths)


def read_blocks(path: PathLike) -> Iterator[Table]:
    """Yield a file of any size in blocks of rows. It may lack a header; one without data rows is an error."""
    path = Path(path)
    blocks = read_records(path)
    lines, records = next(blocks, ([], []))
    if not records:
        raise InputError("the file is empty", where=path)
    layout = find_layout(records, WORKBOOK_SEPARATOR if is_workbook(path) else None)
    if layout.width > MAX_COLUMNS:
        raise InputError(f"the file has more than {MAX_COLUMNS:,} columns", where=path)
    if layout.skip == len(records):
        raise InputError("the file has no data rows", where=path)
    yield Table(path, layout, lines[layout.skip :], records[layout.skip :])
    for lines, records in blocks:
        yield Table(path, layout, lines, records)


def read_table(path: PathLike, *, need_header: bool = True) -> Table:
    """Read a whole CSV or xlsx file. A last row named "Total" that sums the others is left out."""
    path = Path(path)
    check_size(path, MAX_TABLE)
    blocks = read_blocks(path)
    table = next(blocks)
    if need_header and not table.header:
        raise InputError("no header: the first row must name the columns", where=table.where(0))
    for block in blocks:
        table.lines.extend(block.lines)
        table.records.extend(block.records)
        if len(table) > MAX_ROWS:
            raise InputError(f"the file has more than {MAX_ROWS:,} rows", where=path)
    return table.head(-1) if _ends_in_total(table) else table


def _ends_in_total(table: Table) -> bool:
    name = next(filter(None, table.cells(-1)), "")
    if len(table) < 3 or name_key(name).rstrip(":") not in ("total", "totals", "sum"):
        return False
    values = table.read(range(len(table.layout.columns))).values
    return bool(np.isclose(values[:-1].sum(axis=0), values[-1], rtol=1e-3).any())


def _letters(position: int) -> str:
    """A spreadsheet's name for the column at `position`: A, B, ... Z, AA."""
    return (_letters(position // 26 - 1) if position >= 26 else "") + chr(ord("A") + position % 26)
