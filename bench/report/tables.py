"""Tables, and the width below which each is shown as a stack of rows, so that no cell is ever cut."""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import zip_longest

from bench.core.exhibits import Cell, Note, Table
from bench.core.units import Quantity, column_text

OPEN_ROWS = 20
"""The rows of a longer table are folded away from here on."""
MAX_ROWS = 500
WIDTHS = range(20, 130, 5)
"""The widths at which a table may begin to stack, in digits. A laptop's page has the last."""
HEADING_SIZE = 0.85
"""The width of a heading's letter, in digits."""
HALF_PAGE = 62
LONGEST_WORD = 24
"""A longer word may be broken anywhere."""
PROSE = 22
"""Sentences get a column at least this wide."""
PADDING = 2
SHORT_TEXT = 4


@dataclass(frozen=True)
class GridCell:
    """``paint`` is the CSS of a coloured cell."""

    text: str
    is_number: bool = False
    note: Note | None = None
    paint: str = ""


@dataclass(frozen=True)
class Grid:
    """A table as text. A ``compact`` one has short values, over which long headings stand upright."""

    columns: Sequence[str]
    rows: Sequence[Sequence[GridCell]]
    marked: frozenset[int] = frozenset()
    left_out: int = 0
    compact: bool = False

    @property
    def upright(self) -> bool:
        return self.compact and any(len(name) > SHORT_TEXT for name in self.columns[1:])

    @property
    def numeric(self) -> list[bool]:
        """Whether each column holds only numbers."""
        return [all(cell.is_number for cell in cells) for _, cells in self._by_column()]

    @property
    def least_widths(self) -> list[int]:
        """How many characters each column needs if its text wraps, with its padding."""
        return [
            (PADDING // 2 if self.compact else PADDING)
            + max(
                [
                    0 if self.upright else math.ceil(HEADING_SIZE * _longest_word(name)),
                    *map(_least_width, cells),
                ]
            )
            for name, cells in self._by_column()
        ]

    @property
    def stacks_below(self) -> int:
        return min(max(math.ceil(sum(self.least_widths) / WIDTHS.step) * WIDTHS.step, WIDTHS[0]), WIDTHS[-1])

    @property
    def is_broad(self) -> bool:
        """Whether it reads better on the whole width of the page."""
        unwrapped = sum(PADDING + max(len(cell.text) for cell in cells) for _, cells in self._by_column())
        return max(unwrapped, self.stacks_below) > HALF_PAGE

    def parts(self) -> Iterator["Grid"]:
        """The table, or if no page is wide enough for it, several that each repeat its first column."""
        widths = self.least_widths
        groups = [[0]]
        for index, width in enumerate(widths[1:], 1):
            if len(groups[-1]) > 1 and sum(widths[each] for each in groups[-1]) + width > WIDTHS[-1]:
                groups.append([0])
            groups[-1].append(index)
        for group in groups:
            rows = [[row[index] for index in group] for row in self.rows]
            yield replace(self, columns=[self.columns[index] for index in group], rows=rows)

    def _by_column(self) -> list[tuple[str, Sequence[GridCell]]]:
        return list(zip(self.columns, zip(*self.rows, strict=True), strict=False))


def grid_of(table: Table) -> Grid:
    """The table's first `MAX_ROWS` rows."""
    rows = [
        [_cell(name, value) for name, value in zip_longest(table.columns, row[: len(table.columns)])]
        for row in table.rows[:MAX_ROWS]
    ]
    columns = [str(name) for name in table.columns]
    return Grid(columns, rows, frozenset(table.marked), len(table.rows) - len(rows))


def _cell(heading: str, value: Cell) -> GridCell:
    is_number = isinstance(value, Quantity) or not isinstance(value, str | bool | Note)
    return GridCell(column_text(heading, value), is_number, value if isinstance(value, Note) else None)


def _least_width(cell: GridCell) -> int:
    return (
        len(cell.text) if cell.is_number else max(_longest_word(cell.text), min(len(cell.text) // 3, PROSE))
    )


def _longest_word(text: str) -> int:
    return min(max(map(len, re.split(r"\s+|(?<=_)|(?<=[A-Za-z]-)", text))), LONGEST_WORD)
