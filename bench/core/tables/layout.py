"""Finds a table's separator, decimal mark and header from its first rows."""

import re
import statistics
from collections import Counter
from dataclasses import dataclass
from functools import lru_cache

from bench.core.tables.cells import decimal_mark, parse_number
from bench.core.tables.records import split_record

HEAD_ROWS = 100
_HEAD_CHARACTERS = 200_000
_YEAR = re.compile(r"(19|20)\d\d")


@dataclass(frozen=True)
class Layout:
    """How the rows of one file are laid out."""

    separator: str
    decimal: str
    header: tuple[str, ...] | None
    """The name of each of `columns`, or None where the file has no header."""
    columns: tuple[int, ...]
    """Positions in a row of the columns that are not empty and unnamed."""
    width: int
    """Cells in a row."""
    skip: int
    """Rows before the data: titles, comments and the header."""


@lru_cache(maxsize=4)  # A log is opened several times in a row.
def find_layout(records: tuple[str, ...], separator: str | None = None) -> Layout:
    """The layout of a file that begins with `records`, of which there is at least one."""
    count = max(3, min(HEAD_ROWS, _HEAD_CHARACTERS // max(map(len, records))))
    head = [record.removeprefix("# ") for record in records[:count]]  # numpy.savetxt comments its header out
    separator = separator or _find_separator(head)
    rows = [split_record(record, separator) for record in head]
    header = _find_header(rows)
    skip = _first_data_row(rows) if header is None else header + 1
    data = rows[skip:]
    decimal = decimal_mark((cell for row in data for cell in row), separator)
    if header is None:
        width = Counter(map(len, data or rows)).most_common(1)[0][0]
        return Layout(separator, decimal, None, tuple(range(width)), width, skip)
    names = rows[header]
    columns = tuple(c for c, name in enumerate(names) if name or any(row[c] for row in data if c < len(row)))
    return Layout(separator, decimal, tuple(names[c] for c in columns), columns, len(names), skip)


def _numbers(row: list[str]) -> int:
    return sum(parse_number(cell) is not None for cell in row)


def _filled(row: list[str]) -> int:
    return len(row) - row.count("")


def _find_separator(head: list[str]) -> str:
    """The separator that yields the most numbers; spaces only where no other splits most rows."""

    def merit(separator: str) -> tuple[int, int]:
        rows = [row for record in head[-20:] if len(row := split_record(record, separator)) > 1]
        return sum(map(_numbers, rows)), len(rows)

    merits = {separator: merit(separator) for separator in "\t;,"}
    best = max(merits, key=merits.__getitem__)
    numbers, rows = merits[best]
    return (
        best
        if (numbers and 2 * rows >= len(head[-20:])) or merit(" ") <= (numbers, len(head) * rows)
        else " "
    )


def _first_data_row(rows: list[list[str]]) -> int:
    """The first row with over half the usual count of numbers; past the end if no row has any."""
    counts = [_numbers(row) for row in rows]
    usual = statistics.median_high([count for count in counts if count] or [0])
    return next((index for index, count in enumerate(counts) if 2 * count > usual), len(rows))


def _find_header(rows: list[list[str]]) -> int | None:
    """The fullest row above the data. Titles and export details are narrower than the table."""
    first = _first_data_row(rows)
    if first < len(rows) and _names_years(rows[first]) and not any(map(_names_years, rows[first + 1 :])):
        first += 1
    width = statistics.median_low([_filled(row) for row in rows[first:]] or [0])
    wide = [index for index in range(first) if 2 * _filled(rows[index]) > width]
    return max(wide, key=lambda index: len(set(rows[index]) - {""}), default=None)


def _names_years(row: list[str]) -> bool:
    return 0 < sum(bool(_YEAR.fullmatch(cell)) for cell in row) == _numbers(row) < len(row)
