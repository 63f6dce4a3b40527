"""Turns rows of text into numbers. Polars does the parsing; Python sees only the cells that it refuses."""

from collections.abc import Collection, Sequence
from functools import cached_property

import numpy as np
import polars as pl

from bench.core.tables.cells import parse_number
from bench.core.tables.layout import Layout
from bench.core.tables.records import Records, split_record
from bench.core.tables.table import Cells

_DATE_FORMATS = (
    "%Y-%m-%d %H:%M:%S%.f",
    "%Y-%m-%d %H:%M:%S%.f%#z",
    "%d.%m.%Y %H:%M:%S%.f",
    "%d %b %Y %H:%M:%S%.f",
)
"""The spellings whose order of day and month is beyond doubt."""


class Parser:
    """Parses one block of rows."""

    def __init__(self, records: Records, layout: Layout) -> None:
        self._records, self._layout = records, layout

    def cells(self, positions: Sequence[int], dates: Collection[int]) -> Cells:
        """The cells at these positions of each row."""
        frame, widths = (
            self._typed(set(positions) - set(dates)),
            np.full(len(self._records), self._layout.width),
        )
        if frame is None:
            frame, widths = self._texts(positions), self._widths()
        columns = [frame.get_column(str(at)) for at in positions]
        return as_cells(columns, widths, [at in dates for at in positions], self._layout.decimal)

    def text(self, position: int) -> pl.Series:
        """The stripped cell at this position of each row."""
        return self._texts([position]).to_series().str.strip_chars().fill_null("")

    def _texts(self, positions: Sequence[int]) -> pl.DataFrame:
        cells = {str(at): pl.first().list.get(at, null_on_oob=True) for at in positions}
        return self._split.to_frame().select(**cells)

    def _typed(self, numeric: set[int]) -> pl.DataFrame | None:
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
        return frame if whole and frame.height == rows else None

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
    columns: Sequence[pl.Series], widths: np.ndarray, dated: Sequence[bool], decimal: str = "."
) -> Cells:
    """Columns of any type as numbers. The text in a ``dated`` one is read as dates."""
    shape = (len(widths), len(columns))
    values, blank, text = np.empty(shape, order="F"), np.zeros(shape, bool, "F"), np.zeros(shape, bool, "F")
    for index, column in enumerate(columns):
        if column.dtype == pl.String:
            column, numbers = _parsed(column, dated[index], decimal)
        else:
            numbers = column
        values[:, index] = (
            (_seconds(numbers) if numbers.dtype.is_temporal() else numbers).cast(pl.Float64).to_numpy()
        )
        if numbers.null_count():
            blank[:, index] = column.is_null().to_numpy()
            text[:, index] = numbers.is_null().to_numpy() & ~blank[:, index]
    return Cells(values, blank, text, widths)


def _parsed(cells: pl.Series, dated: bool, decimal: str) -> tuple[pl.Series, pl.Series]:
    """The cells, null where they are blank, and their values, null where they have none."""
    if not dated and decimal == "." and not (numbers := cells.cast(pl.Float64, strict=False)).has_nulls():
        return cells, numbers
    cells = cells.str.strip_chars().replace("", None)
    return cells, _dates(cells) if dated else _numbers(cells, decimal)


def _numbers(cells: pl.Series, decimal: str) -> pl.Series:
    plain = cells.str.replace_many([".", ","], ["?", "."]) if decimal == "," else cells
    numbers = plain.cast(pl.Float64, strict=False)
    if numbers.null_count() == cells.null_count():
        return numbers
    # Thousands marks, a typographic minus and the like.
    refused = cells.filter(numbers.is_null()).drop_nulls().unique()
    odd = {cell: parse_number(cell, decimal) for cell in refused}
    return numbers.fill_null(cells.replace_strict(odd, default=None, return_dtype=pl.Float64))


def _dates(cells: pl.Series) -> pl.Series:
    """A date without a time zone is taken as UTC."""
    plain = cells.str.replace(r"\s*(Z|UTC)$", "").str.replace_many(["T", "/", ","], [" ", "-", "."])
    plain = plain.str.extract(
        r"^((\d{4}-|\d+[. ]\w+[. ]\d{4}).*)"
    )  # A short year could be taken for the day.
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
