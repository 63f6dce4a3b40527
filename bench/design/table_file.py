"""Reads a table of alternatives from CSV or xlsx."""

import re
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from bench.core.errors import InputError
from bench.core.tables import Table, name_key, read_table
from bench.design.alternatives import check_columns

MAX_ROWS = 1_000_000
"""So that a ranking fits in a worksheet."""
_DIGIT = re.compile(r"\d")
_MEASURE = re.compile(r"[^\w\s]{0,2}\s*\d[\d.,]*\s*[^\d\s]{0,4}$")
_SAMPLE_ROWS = 100
_NAME_TITLES = ("name", "arm", "robot", "design", "model", "alternative")
_ID_NAMES = ("", "#", "id", "no", "nr", "number", "index", "row", "rank")
_CHANCE_ROWS = 5
"""In a table no longer than this, a criterion may run 1, 2, 3 by chance."""


class TableFile(NamedTuple):
    names: list[str]
    columns: list[str]
    values: np.ndarray
    """(names, columns)"""
    remarks: list[str]
    """The columns that were left out, because they hold words or only number the rows."""


def read_alternatives(path: Path) -> TableFile:
    """Read a table that has its names in any one text column, or numbers for names in its first."""
    table = read_table(path)
    if len(table) > MAX_ROWS:
        raise InputError(f"the table has {len(table):,} rows; the limit is {MAX_ROWS:,}", path)
    if len(table.header) < 2:
        raise InputError("expected a column of names and at least one of numbers; found one column", path)
    table = _without_units(table)
    named_by = _name_column(table)
    columns = [
        at for at in range(len(table.header)) if at != named_by and not _counts_rows(table, at, named_by)
    ]
    check_columns([table.header[at] for at in columns], path)
    names = table.text(named_by)
    if "" in names:
        raise InputError("the cell is empty; expected the row's name", table.where(names.index(""), named_by))
    numeric = [at for at in columns if not _holds_remarks(table, at)] or columns
    remarks = [
        name or "the unnamed first column"
        for at, name in enumerate(table.header)
        if at not in (named_by, *numeric)
    ]
    return TableFile(names, [table.header[at] for at in numeric], table.numbers(numeric), remarks)


def _without_units(table: Table) -> Table:
    """A first row with neither a name nor a number holds the columns' units."""
    if len(table) < 2 or np.isfinite(table.head(1).read(range(len(table.header))).values).any():
        return table
    rest = replace(table, records=table.records.part(slice(1, None)))
    return table if table.first_cell(_name_column(rest)) else rest


def _name_column(table: Table) -> int:
    """The text column that is titled as one of names, or else the first that tells all the rows apart."""
    cells = table.head(_SAMPLE_ROWS).read(range(len(table.header)))
    worded = np.flatnonzero(cells.text.sum(axis=0) > np.isfinite(cells.values).sum(axis=0)).tolist()
    if titled := [at for at in worded if name_key(table.header[at]) in _NAME_TITLES]:
        return titled[0]
    # Cells such as "5 kg" are a criterion, badly typed.
    worded = [at for at in worded if at == 0 or not _MEASURE.match(table.first_cell(at))]
    telling = (at for at in worded if len(set(table.text(at)) - {""}) == len(table))
    return next(telling, 0 if not worded or _counts_rows(table, 0, worded[0]) else worded[0])


def _counts_rows(table: Table, column: int, named_by: int) -> bool:
    """Whether a column before the names only numbers the rows, as pandas' index or an ID does."""
    if column > 0 or named_by == 0:
        return False
    values = table.read([column]).values[:, 0]
    in_order = values[0] in (0, 1) and bool((np.diff(values) == 1).all())
    return name_key(table.header[0]).rstrip(".") in _ID_NAMES or (in_order and len(table) > _CHANCE_ROWS)


def _holds_remarks(table: Table, column: int) -> bool:
    """Whether a column has text but no digit. One of cells such as "5 kg" is a criterion, badly typed."""
    if _DIGIT.search(table.first_cell(column)):
        return False
    text = "".join(table.text(column))
    return bool(text) and not _DIGIT.search(text)
