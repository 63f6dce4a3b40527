"""What all tables have in common, whether their cells are text or come from arrays."""

import re
import unicodedata
from abc import ABC, abstractmethod
from collections.abc import Collection, Sequence
from functools import cached_property
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np

from bench.core.display import listed
from bench.core.errors import InputError
from bench.core.tables.cells import parse_number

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


class BaseTable(ABC):
    """The data rows of a file, or one block of them."""

    path: Path

    @abstractmethod
    def __len__(self) -> int: ...

    @property
    @abstractmethod
    def header(self) -> tuple[str, ...]:
        """The column names as written; empty where the file has none."""

    @property
    @abstractmethod
    def column_count(self) -> int: ...

    @property
    @abstractmethod
    def done(self) -> float:
        """The share of the file that has been read with these rows."""

    @abstractmethod
    def read(self, columns: Sequence[Column], dates: Collection[int] = ()) -> Cells:
        """Columns as numbers, marking instead of refusing what is not one.

        Args:
            dates: The columns whose text is to be read as dates, in seconds since 1970.
        """

    @abstractmethod
    def text(self, column: Column) -> list[str]:
        """A column's cells as stripped text."""

    @abstractmethod
    def head(self, count: int) -> Self:
        """The first rows; with a negative count, all but the last."""

    @abstractmethod
    def row_name(self, row: int) -> str:
        """A row as a message names it, such as ``line 12``."""

    def names(self, columns: Sequence[int] | None = None) -> list[str]:
        """Some or all columns, as a list for people names them."""
        chosen = range(self.column_count) if columns is None else columns
        return [self.header[column] if self.header else f"column {column}" for column in chosen]

    def labels(self, array: str) -> Sequence[str]:
        """The names that the file gives to the columns of an array, apart from its header."""
        return ()

    def left_out(self) -> list[str]:
        """The file's arrays that do not fit into the table. `column` says why."""
        return []

    def first_cell(self, column: int) -> str:
        """The text in the first row, where a file of text may have a row of units."""
        return ""

    def holds_dates(self, column: int) -> bool:
        """Whether more of a column's cells are dates than numbers."""
        if parse_number(self.first_cell(column)) is not None or not (text := self.read([column]).text).any():
            return False
        return bool(self.read([column], [column]).text.sum() < text.sum())

    def where(self, row: int, column: Column | None = None) -> str:
        """The place of a row or a cell, for an error."""
        cell = "" if column is None else f", {self.label(self.column(column))}"
        return f"{self.path}, {self.row_name(row)}{cell}"

    def complaint(self, row: int, column: Column) -> str:
        """Why a cell is not a finite number."""
        cell = self.text(column)[row]
        return f"{cell[:60]!r} is not a finite number" if cell else "the cell is empty; expected a number"

    def find(self, name: str) -> int | None:
        """The position of the first column of this name, in any letter case, or None."""
        return self.header.index(name) if name in self.header else self._by_key.get(name_key(name))

    def column(self, column: Column) -> int:
        """The position of a column that must exist."""
        if isinstance(column, int):
            if 0 <= column < self.column_count:
                return column
            raise InputError(f"no column {column}: there are {self.column_count}, counted from 0", self.path)
        if (position := self.find(column)) is not None:
            return position
        if not self.header:
            raise InputError(f"no header row, so no column {column!r}", self.path)
        raise InputError(f"no column named {column!r}; the columns are {listed(self.header)}", self.path)

    def label(self, column: int) -> str:
        """A column as a message names it."""
        return f"column {self.header[column]!r}" if self.header else f"column {column}"

    @cached_property
    def _by_key(self) -> dict[str, int]:
        return {name_key(name): position for position, name in reversed(list(enumerate(self.header)))}
