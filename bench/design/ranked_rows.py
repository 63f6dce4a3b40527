"""The rows of a ranking, best first."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import overload

import numpy as np


@dataclass(slots=True)
class RankedRow:
    """One alternative's place."""

    name: str
    rank: int
    """From 1. Rows that tie share one, and the next rank is skipped."""
    score: float
    pareto: bool
    """Whether no other row is at least as good in every column, and better in one."""
    wins: float | None
    """The share of resamples in which it came first."""
    weakest: str | None
    """The column in which it lags the best row most."""
    index: int
    """Its position in the table."""


@dataclass(frozen=True, eq=False, repr=False)
class RankedRows(Sequence[RankedRow]):
    """Rows that are made when they are asked for: most readers of a long ranking want only its top.

    Attributes:
        order: The table's row at each place, shape (N,).
        ranks: The rank at each place. The other attributes are in the table's order.
        scaled: The counted ``columns``, from 0 (worst) to 1 (best), shape (N, P).
    """

    order: np.ndarray
    ranks: np.ndarray
    names: Sequence[str]
    scores: np.ndarray
    pareto: np.ndarray
    wins: np.ndarray | None
    columns: Sequence[str]
    scaled: np.ndarray

    def __len__(self) -> int:
        return len(self.order)

    def __iter__(self) -> Iterator[RankedRow]:
        for start in range(0, len(self), 4096):
            yield from self[start : start + 4096]

    @overload
    def __getitem__(self, places: int) -> RankedRow: ...
    @overload
    def __getitem__(self, places: slice) -> list[RankedRow]: ...
    def __getitem__(self, places: int | slice) -> RankedRow | list[RankedRow]:
        if not isinstance(places, slice):
            place = range(len(self))[places]
            return self[place : place + 1][0]
        rows = self.order[places]
        fields = (
            [self.names[row] for row in rows.tolist()],
            self.ranks[places].tolist(),
            self.scores[rows].tolist(),
            self.pareto[rows].tolist(),
            [None] * len(rows) if self.wins is None else self.wins[rows].tolist(),
            _weakest(self.columns, self.scaled[rows]),
            rows.tolist(),
        )
        return list(map(RankedRow, *fields))


def _weakest(columns: Sequence[str], scaled: np.ndarray) -> list[str | None]:
    """For each row, the column in which it is lowest; None for a row that is best in all."""
    labels = [None, *columns]
    return [labels[at] for at in np.column_stack([np.ones(len(scaled)), scaled]).argmin(axis=1).tolist()]
