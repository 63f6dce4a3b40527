"""The cells of an Excel workbook, as text."""

import warnings
import zipfile
from pathlib import Path

from bench.core.errors import InputError
from bench.core.tables.cells import parse_number

MAX_WORKBOOK = 100 * 2**20
"""Bytes in a workbook once it is unzipped."""
MAX_WORKBOOK_CELLS = 3_000_000
WORKBOOK_SEPARATOR = "\t"


def is_workbook(path: Path) -> bool:
    """Whether a file is named as an Excel workbook."""
    return path.suffix.lower() in (".xlsx", ".xlsm")


def workbook_rows(path: Path) -> dict[int, list[str]]:
    """The rows, by number, of the first sheet that holds a table of numbers, or else of the first sheet."""
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # openpyxl warns of styles and extensions that it skips
            sheets = _sheets(path)
    except (InputError, OSError):
        raise
    except Exception as error:  # openpyxl raises whatever its zip and XML parsers do
        raise InputError(f"not a readable .xlsx workbook ({error})", where=path) from None
    rows = max(sheets, key=lambda sheet: min(_rows_with_numbers(sheet), 2), default={})
    width = max(map(len, rows.values()), default=0)
    return {number: row + [""] * (width - len(row)) for number, row in rows.items()}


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
