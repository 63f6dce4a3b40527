"""Writes tables that a spreadsheet opens without running anything in them."""

import csv
import math
from collections.abc import Iterable, Sequence
from pathlib import Path

from bench.core.files import PathLike, writing
from bench.core.jsontext import plain
from bench.core.tables.cells import parse_number
from bench.core.tables.workbook import is_workbook

FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def write_table(path: PathLike, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Write a workbook if `path` ends in .xlsx, and else CSV: whole, or not at all.

    None and NaN are blank. Text stays text: in CSV, text that a spreadsheet would run as a formula
    gains a leading apostrophe.
    """
    path = Path(path)
    cells = (plain(row) for part in ([header], rows) for row in part)
    with writing(path) as draft:
        (_write_workbook if is_workbook(path) else _write_csv)(draft, cells)


def _write_csv(path: Path, rows: Iterable[list[object]]) -> None:
    with path.open("w", encoding="utf-8", errors="replace", newline="") as file:
        csv.writer(file, lineterminator="\n").writerows(map(defused, row) for row in rows)


def defused(cell: object) -> object:
    """A CSV cell that no spreadsheet takes for a formula."""
    if not isinstance(cell, str) or not cell.startswith(FORMULA_STARTS):
        return cell
    number = parse_number(cell)
    return cell if number is not None and math.isfinite(number) else f"'{cell}"


def _write_workbook(path: Path, rows: Iterable[list[object]]) -> None:
    from openpyxl import Workbook
    from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE, WriteOnlyCell

    book = Workbook(write_only=True)
    sheet = book.create_sheet()

    def typed(value: object) -> object:
        if not isinstance(value, str):
            return value
        cell = WriteOnlyCell(sheet, ILLEGAL_CHARACTERS_RE.sub("\N{REPLACEMENT CHARACTER}", value))
        cell.data_type = "s"  # openpyxl would store "=1+1" as a formula
        return cell

    for row in rows:
        sheet.append([typed(value) for value in row])
    book.save(path)
