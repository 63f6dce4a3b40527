"""The rows of a CSV file or a workbook, as lines of text with their line numbers."""

import csv
import io
import warnings
import zipfile
from collections.abc import Iterable, Iterator
from pathlib import Path

from bench.core.errors import InputError
from bench.core.files import reading
from bench.core.tables.cells import parse_number

MAX_LINE = 2**20
"""Characters in one row."""
MAX_WORKBOOK = 100 * 2**20
"""Bytes in a workbook once it is unzipped."""
MAX_WORKBOOK_CELLS = 3_000_000
WORKBOOK_SEPARATOR = "\t"

_BLOCK = 2**19
_EMPTY = ' \t,;"\0'

Records = tuple[list[int], list[str]]
"""Line numbers, counted from 1, and the rows that start on them. Empty rows are left out."""


def is_workbook(path: Path) -> bool:
    """Whether a file is named as an Excel workbook."""
    return path.suffix.lower() in (".xlsx", ".xlsm")


def read_records(path: Path) -> Iterator[Records]:
    """Yield the rows of a file in blocks of about half a megabyte."""
    with reading(path):
        yield from _workbook_records(path) if is_workbook(path) else _text_records(path)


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
    first = 1
    with path.open(encoding="utf-8-sig") as file:
        while text := file.read(_BLOCK):
            # Three lines more, so that even the widest header has data beside it.
            text += "".join(file.readline(MAX_LINE + 1) for _ in range(3))
            if _ends_in_quotes(text):
                text += _rest_of_cell(file)
            lines = text.removesuffix("\n").split("\n")
            longest = max(lines, key=len)
            if len(longest) > MAX_LINE:
                message = f"the line is longer than {MAX_LINE:,} characters; this is not a table"
                raise InputError(message, where=f"{path}:{first + lines.index(longest)}")
            numbered = _join_quoted(lines, first) if '"' in text else enumerate(lines, first)
            kept = [pair for pair in numbered if pair[1].strip(_EMPTY)]
            first += len(lines)
            if kept:
                yield [number for number, _ in kept], [record for _, record in kept]


def _ends_in_quotes(text: str) -> bool:
    return text.count('"') % 2 == 1


def _rest_of_cell(file: io.TextIOBase, most_lines: int = 20) -> str:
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


def _workbook_records(path: Path) -> Iterator[Records]:
    """The first sheet that holds a table of numbers, or else the first sheet."""
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # openpyxl warns of styles and extensions that it skips
            sheets = _sheets(path)
    except (InputError, OSError):
        raise
    except Exception as error:  # openpyxl raises whatever its zip and XML parsers do
        raise InputError(f"not a readable .xlsx workbook ({error})", where=path) from None
    rows = max(sheets, key=lambda sheet: min(_rows_with_numbers(sheet), 2), default={})
    if rows:
        width = max(map(len, rows.values()))
        padded = (row + [""] * (width - len(row)) for row in rows.values())
        yield list(rows), [join_record(row, WORKBOOK_SEPARATOR) for row in padded]


def _rows_with_numbers(sheet: dict[int, list[str]]) -> int:
    head = list(sheet.values())[:50]
    return sum(len(row) > 1 and any(parse_number(cell) is not None for cell in row) for row in head)


def _sheets(path: Path) -> list[dict[int, list[str]]]:
    import openpyxl

    with zipfile.ZipFile(path) as archive:
        if sum(entry.file_size for entry in archive.infolist()) > MAX_WORKBOOK:
            raise InputError(f"unzips to over {MAX_WORKBOOK >> 20} MB; save it as CSV", where=path)
    sheets: list[dict[int, list[str]]] = []
    with path.open("rb") as file:
        for sheet in openpyxl.load_workbook(file, read_only=True, data_only=True).worksheets:
            sheet.reset_dimensions()  # many programs write a wrong size
            sheets.append({})
            width, walked = 1, 0
            for number, row in enumerate(sheet.iter_rows(values_only=True), 1):
                cells = ["" if cell is None else str(cell).strip() for cell in row]
                while cells and not cells[-1]:
                    cells.pop()
                width = max(width, len(cells))
                walked += 1 + len(row)  # formatted cells are there even when empty
                if walked > 4 * MAX_WORKBOOK_CELLS or width * len(sheets[-1]) > MAX_WORKBOOK_CELLS:
                    raise InputError(f"has over {MAX_WORKBOOK_CELLS:,} cells; save it as CSV", where=path)
                if cells:
                    sheets[-1][number] = cells
    return sheets
