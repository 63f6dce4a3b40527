"""Numbers in the cells of a table, as people and spreadsheets spell them."""

import re
from collections.abc import Iterable

_DECIMAL_COMMA = re.compile(r"[-+−]?(\d+|[1-9]\d{0,2}(\.\d{3})+),\d+([eE][-+]?\d+)?")
_DECIMAL_POINT = re.compile(r"[-+−]?(\d*|[1-9]\d{0,2}(,\d{3})+)\.\d+([eE][-+]?\d+)?")
_SPACED = re.compile(r"[-+−]?[1-9]\d{0,2}([ ']\d{3})+([.,]\d+)?")
_PLAIN = str.maketrans("−－．’\u00a0\u202f\u2009", "--.'   ")
_EITHER = re.compile(r"[-+−]?[1-9]\d{0,2}[.,]\d{3}")


def is_ambiguous(cell: str, decimal: str) -> bool:
    """Whether a cell such as `1,234` may hold a thousands mark, in a file whose decimal mark is `decimal`."""
    return decimal not in cell and _EITHER.fullmatch(cell) is not None


def parse_number(cell: str, decimal: str | None = None) -> float | None:
    """The number in a stripped cell, or None. With the file's `decimal` mark, an ambiguous cell is None."""
    if not cell or "_" in cell or (decimal and is_ambiguous(cell, decimal)):
        return None
    if not cell.isascii():
        cell = cell.translate(_PLAIN)
    if (" " in cell or "'" in cell) and _SPACED.fullmatch(cell):
        cell = cell.replace(" ", "").replace("'", "")
    if "," in cell:
        if _DECIMAL_COMMA.fullmatch(cell):
            cell = cell.replace(".", "").replace(",", ".")
        elif _DECIMAL_POINT.fullmatch(cell):
            cell = cell.replace(",", "")
    try:
        return float(cell)
    except ValueError:
        return None


def decimal_mark(cells: Iterable[str], separator: str) -> str:
    """The decimal mark that a sample of a file's cells uses."""
    cells = list(cells)
    commas = [cell for cell in cells if _DECIMAL_COMMA.fullmatch(cell)]
    points = [cell for cell in cells if _DECIMAL_POINT.fullmatch(cell)]
    sure_commas, sure_points = (
        sum(not _EITHER.fullmatch(cell) for cell in some) for some in (commas, points)
    )
    if sure_commas != sure_points:
        return "," if sure_commas > sure_points else "."
    # A spreadsheet separates with semicolons exactly where its locale has decimal commas.
    return "," if separator == ";" and commas else "."
