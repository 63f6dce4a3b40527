"""Turns rows of text into numbers. Polars does the parsing; Python sees only the cells that it refuses."""

from collections.abc import Collection, Sequence
from functools import cached_property

import numpy as np
import polars as pl

from bench.core.tables.cells import parse_number
from bench.core.tables.layout import Layout
from bench.core.tables.records import Records, split_record
from bench.core.tables.table import Cells

_DATE_FORMATS = ("%Y-%m-%d %H:%M:%S%.f", "%Y-%m-%d %H:%M:%S%.f%#z", "%d.%m.%Y %H:%M:%S%.f")
"""The spellings whose order of day and month is beyond doubt."""


class Parser:
    """Parses one block of rows."""

    def __init__(self, records: Records, layout: Layout) -> None:
        self._records, self._layout = records, layout

    def cells(self, positions: Sequence[int], dates: Collection[int]) -> Cells:
        """The cells at these positions of each row."""
        columns = self._typed(set(positions) - set(dates))
        if columns is None:
            return as_cells(
                [self.text(at) for at in positions], self._widths(), positions, dates, self._layout.decimal
            )
        widths = np.full(len(self._records), self._layout.width)
        return as_cells([columns[at] for at in positions], widths, positions, dates, self._layout.decimal)

    def text(self, position: int) -> pl.Series:
        """The stripped cell at this position of each row."""
        return self._split.list.get(position, null_on_oob=True).str.strip_chars().fill_null("")

    def _typed(self, numeric: set[int]) -> list[pl.Series] | None:
        """Every column in one call, or None unless all rows are whole and all ``numeric`` cells plain."""
        data, rows, layout = self._records.data, len(self._records), self._layout
        if layout.decimal == "," and (layout.separator == "," or b"." in data):
            return None  # A point may then be a thousands mark.
        schema = {str(at): pl.Float64 if at in numeric else pl.String for at in range(layout.width)}
        try:
            frame = pl.read_csv(
                data,
                has_header=False,
                schema=schema,
                separator=layout.separator,
                decimal_comma=layout.decimal == ",",
            )
        except pl.exceptions.PolarsError:
            return None
        columns = frame.get_columns()
        if layout.separator == " ":
            whole = not any(column.null_count() for column in columns)
        else:  # Polars refuses a long row, but fills a short one with nulls.
            separators = rows * (layout.width - 1)
            whole = not columns[-1].null_count() or (
                b'"' not in data and data.count(layout.separator.encode()) == separators
            )
        return columns if whole and frame.height == rows else None

    @cached_property
    def _split(self) -> pl.Series:
        separator = self._layout.separator
        if b'"' in self._records.data:
            return pl.Series(
                [split_record(row, separator) for row in self._records], dtype=pl.List(pl.String)
            )
        rows = pl.Series(list(self._records), dtype=pl.String)
        return rows.str.extract_all(r"\S+") if separator == " " else rows.str.split(separator)

    def _widths(self) -> np.ndarray:
        widths = self._split.list.len().to_numpy().astype(int)
        beyond = self._split.list.slice(self._layout.width).list.join("").str.strip_chars()
        return np.where((beyond != "").to_numpy(), widths, np.minimum(widths, self._layout.width))


def as_cells(
    columns: Sequence[pl.Series],
    widths: np.ndarray,
    positions: Sequence[int],
    dates: Collection[int],
    decimal: str = ".",
) -> Cells:
    """Columns of any type as numbers. Text is read as dates where its position is among ``dates``."""
    shape = (len(widths), len(columns))
    values, blank, text = np.empty(shape, order="F"), np.zeros(shape, bool, "F"), np.zeros(shape, bool, "F")
    for index, (position, column) in enumerate(zip(positions, columns, strict=True)):
        numbers = column
        if column.dtype == pl.String:
            column = column.str.strip_chars().replace("", None)
            numbers = _dates(column) if position in dates else _numbers(column, decimal)
        if numbers.dtype.is_temporal():
            numbers = _seconds(numbers)
        values[:, index] = numbers.cast(pl.Float64).to_numpy()
        if numbers.null_count():
            blank[:, index] = column.is_null().to_numpy()
            text[:, index] = numbers.is_null().to_numpy() & ~blank[:, index]
    return Cells(values, blank, text, widths)


def _numbers(cells: pl.Series, decimal: str) -> pl.Series:
    plain = cells
    if decimal == ",":
        plain = cells.str.replace(".", "?", literal=True).str.replace(",", ".", literal=True)
    numbers = plain.cast(pl.Float64, strict=False)
    if numbers.null_count() == cells.null_count():
        return numbers
    # Thousands marks, a typographic minus and the like.
    odd = {
        cell: parse_number(cell, decimal) for cell in cells.filter(numbers.is_null()).drop_nulls().unique()
    }
    return numbers.fill_null(cells.replace_strict(odd, default=None, return_dtype=pl.Float64))


def _dates(cells: pl.Series) -> pl.Series:
    """A date without a time zone is taken as UTC."""
    plain = cells.str.replace(r"\s*(Z|UTC)$", "").str.replace_many(["T", "/", ","], [" ", "-", "."])
    plain = plain.str.extract(r"^((\d{4}-|\d+\.\d+\.\d{4}).*)")  # A short year could be taken for the day.
    dates = pl.repeat(None, len(cells), dtype=pl.Datetime("ns"), eager=True)
    for form in _DATE_FORMATS:
        if dates.null_count() > cells.null_count():
            found = plain.str.to_datetime(form, time_unit="ns", strict=False)
            dates = dates.fill_null(found.dt.replace_time_zone(None))
    return dates


def _seconds(column: pl.Series) -> pl.Series:
    """Dates as seconds since 1970, and durations or times of day as seconds."""
    if column.dtype == pl.Duration:
        return column.dt.total_nanoseconds() / 1e9
    return column.cast(pl.Int64) / 1e9 if column.dtype == pl.Time else column.dt.epoch("ns") / 1e9
