"""Reads a table of alternatives from CSV or xlsx."""

import re
from pathlib import Path
from typing import NamedTuple

import numpy as np

from bench.core.errors import InputError
from bench.core.tables import Table, read_table
from bench.core.tables.cells import parse_number
from bench.design.alternatives import check_columns

MAX_ROWS = 1_000_000
"""So that a ranking fits in a worksheet."""
_DIGIT = re.compile(r"\d")


class TableFile(NamedTuple):
    names: list[str]
    columns: list[str]
    values: np.ndarray
    """(names, columns)"""
    remarks: list[str]
    """The columns that were left out, because they hold words and no number."""


def read_alternatives(path: Path) -> TableFile:
    """Read a table whose first column names its rows."""
    table = read_table(path)
    if len(table) > MAX_ROWS:
        raise InputError(f"the table has {len(table):,} rows; the limit is {MAX_ROWS:,}", path)
    if len(table.header) < 2:
        raise InputError("expected a column of names and at least one of numbers; found one column", path)
    check_columns(table.header[1:], path)
    names, columns = table.text(0), list(range(1, len(table.header)))
    if "" in names:
        raise InputError("the cell is empty; expected the row's name", table.where(names.index(""), 0))
    # Where the rows are named by numbers, a column of words may be the names, out of place.
    numbered = all(parse_number(name, table.layout.decimal) is not None for name in names)
    numeric = columns if numbered else [at for at in columns if not _holds_remarks(table, at)] or columns
    try:
        values = table.numbers(numeric)
    except InputError as error:
        hint = ". Only the first column may name the rows" if numbered else ""
        raise InputError(error.message + hint, error.where) from None
    remarks = [table.header[at] for at in columns if at not in numeric]
    return TableFile(names, [table.header[at] for at in numeric], values, remarks)


def _holds_remarks(table: Table, column: int) -> bool:
    """Whether a column has text but no digit. One of cells such as "5 kg" is a criterion, badly typed."""
    first = table.cells(0)[table.layout.columns[column] :][:1]
    if _DIGIT.search("".join(first)):
        return False
    text = "".join(table.text(column))
    return bool(text) and not _DIGIT.search(text)
