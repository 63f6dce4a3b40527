"""The rows of a CSV file or a workbook, as lines of text with their line numbers."""

import csv
import io
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import IO

import numpy as np

from bench.core.errors import InputError
from bench.core.files import reading
from bench.core.tables.packing import open_text
from bench.core.tables.workbook import WORKBOOK_SEPARATOR, is_workbook, workbook_rows

MAX_LINE = 2**20
"""Bytes in one row."""

_FIRST_BLOCK, _BLOCK = 2**18, 2**22
"""Characters read at a time. Opening a log reads its start alone, while Polars gains from long blocks."""
_KEPT_MEMORY = 30 * 2**20
"""Bytes. It is just under the most that glibc lets its threshold for mmap rise to."""
_EMPTY = ' \t,;"\0'
_MAY_START_EMPTY_ROW = np.isin(np.arange(256), list(f"{_EMPTY}\n".encode()))
_BREAK_IN_CELL = "\r"
"""Stands for a line break inside a cell, so that every row is one line. Reading leaves no other."""


@dataclass(frozen=True, eq=False)
class Records:
    """Rows of text, none of them empty.

    Attributes:
        data: The rows in UTF-8, each ended by a line feed.
        bounds: Where each row starts in ``data``, and then where the last one ends, shape (N + 1,).
        lines: The line of the file on which each row starts, counted from 1, shape (N,).
        done: The share of the file that has been read with them.
    """

    data: bytes
    bounds: np.ndarray
    lines: np.ndarray
    done: float = 1.0

    @classmethod
    def of(cls, rows: Iterable[tuple[int, str]]) -> "Records":
        """From line numbers and rows, leaving out the empty ones."""
        kept = [(line, row.replace("\n", _BREAK_IN_CELL)) for line, row in rows if row.strip(_EMPTY)]
        data = "".join(f"{row}\n" for _, row in kept).encode(errors="replace")
        return cls(data, _bounds(data), np.array([line for line, _ in kept], dtype=int))

    @classmethod
    def joined(cls, parts: Sequence["Records"]) -> "Records":
        data = b"".join(part.data for part in parts)
        return cls(data, _bounds(data), np.concatenate([part.lines for part in parts]))

    def __len__(self) -> int:
        return len(self.lines)

    def __getitem__(self, row: int) -> str:
        start, end = self.bounds[:-1][row], self.bounds[1:][row]
        return self.data[start : end - 1].decode().replace(_BREAK_IN_CELL, "\n")

    def __iter__(self) -> Iterator[str]:
        return (row.replace(_BREAK_IN_CELL, "\n") for row in self.data.decode().split("\n")[:-1])

    def part(self, rows: slice) -> "Records":
        """Some neighbouring rows."""
        start, stop, _ = rows.indices(len(self))
        bounds = self.bounds[start : stop + 1]
        return Records(self.data[bounds[0] : bounds[-1]], bounds - bounds[0], self.lines[rows], self.done)


def read_records(path: Path) -> Iterator[Records]:
    """Yield the rows of a CSV file, gzipped or not, or of a workbook, in blocks of a few megabytes."""
    with reading(path):
        if is_workbook(path):
            rows = workbook_rows(path).items()
            blocks: Iterable[Records] = [
                Records.of((n, join_record(row, WORKBOOK_SEPARATOR)) for n, row in rows)
            ]
        else:
            blocks = _text_records(path)
        yield from filter(len, blocks)


def split_record(record: str, separator: str) -> list[str]:
    """The stripped cells of one row. The separator " " stands for any run of white space."""
    if '"' not in record:
        return record.split() if separator == " " else [cell.strip() for cell in record.split(separator)]
    text = record.strip() if separator == " " else record
    try:
        return [cell.strip() for cell in next(csv.reader([text], delimiter=separator, skipinitialspace=True))]
    except csv.Error:  # quotes that do not pair up: the row is one cell of text, and is reported as such
        return [record]


def join_record(cells: Iterable[object], separator: str) -> str:
    """One row as text, quoted where needed, without its line end."""
    text = io.StringIO()
    csv.writer(text, delimiter=separator).writerow(cells)
    return text.getvalue().removesuffix("\r\n")


def _text_records(path: Path) -> Iterator[Records]:
    first, size = 1, _FIRST_BLOCK
    # Once glibc has freed this much at a time, it keeps each block's memory and saves its page faults.
    np.empty(_KEPT_MEMORY, np.uint8)
    with open_text(path) as (file, share_read):
        while text := file.read(size):
            # Three lines more, so that even the widest header has data beside it.
            text += "".join(file.readline(MAX_LINE + 1) for _ in range(3))
            quoted = '"' in text
            if quoted and _ends_in_quotes(text):
                text += _rest_of_cell(file)
            data = (text if text.endswith("\n") else f"{text}\n").encode()
            bounds = _bounds(data)
            records = Records(data, bounds, first + np.arange(len(bounds) - 1))
            for line in records.lines[np.diff(bounds) > MAX_LINE + 1][:1]:
                message = f"the line is longer than {MAX_LINE:,} characters; this is not a table"
                raise InputError(message, where=f"{path}:{line}")
            if quoted:
                records = Records.of(_join_quoted(list(records), first))
            elif _MAY_START_EMPTY_ROW[np.frombuffer(data, np.uint8)[bounds[:-1]]].any():
                records = Records.of(enumerate(records, first))
            first, size = first + len(bounds) - 1, _BLOCK
            yield replace(records, done=share_read())


def _bounds(data: bytes) -> np.ndarray:
    return np.concatenate([[0], np.flatnonzero(np.frombuffer(data, np.uint8) == ord("\n")) + 1])


def _ends_in_quotes(text: str) -> bool:
    return text.count('"') % 2 == 1


def _rest_of_cell(file: IO[str], most_lines: int = 20) -> str:
    rest = ""
    for _ in range(most_lines):
        rest += file.readline(MAX_LINE + 1)
        if _ends_in_quotes(rest):
            break
    return rest


def _join_quoted(lines: list[str], first: int, most_lines: int = 20) -> Iterator[tuple[int, str]]:
    """Join the lines of a cell that holds line breaks. A quote inside a cell, as in `12" arm`, opens none."""
    start = 0
    while start < len(lines):
        end, line = start, lines[start]
        if _ends_in_quotes(line) and _opens_cell(line):
            ahead = range(start + 1, min(start + most_lines, len(lines)))
            end = next((index for index in ahead if _ends_in_quotes(lines[index])), start)
        yield first + start, "\n".join(lines[start : end + 1])
        start = end + 1


def _opens_cell(line: str) -> bool:
    before = line.replace('""', "").rpartition('"')[0].rstrip(" ")
    return not before or before[-1] in ",;\t"
