"""A table of alternatives, and what of it a ranking can use."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import compress
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from bench.core.errors import InputError, unknown
from bench.core.tables import name_key
from bench.design.rankers import Criteria
from bench.design.settings import RankingSettings

MAX_COLUMNS = 1_000
CONSTANT = 1e-12
"""A column that varies by less than this share of its size varies by rounding only."""


@dataclass(frozen=True)
class Alternatives:
    """N named rows with C named columns, of which P count."""

    names: Sequence[str]
    columns: Sequence[str]
    values: np.ndarray
    """(N, C), as given."""
    signs: np.ndarray
    """(C,): 1 for a benefit, −1 for a cost."""
    weights: np.ndarray
    """(C,)"""
    constant: np.ndarray
    """(C,)"""

    @property
    def counted(self) -> np.ndarray:
        """The positions (P,) of the columns that vary and have weight."""
        return np.flatnonzero(~self.constant & (self.weights > 0))

    @property
    def counted_columns(self) -> list[str]:
        return [self.columns[column] for column in self.counted]

    @property
    def constant_columns(self) -> list[str]:
        return list(compress(self.columns, self.constant))

    @cached_property
    def benefits(self) -> np.ndarray:
        """The counted columns (N, P), with costs negated."""
        return (self.values * self.signs)[:, self.counted]

    @property
    def rounding(self) -> float:
        """How far rounding in the table can move a column that is scaled from 0 to 1."""
        return float(np.finfo(float).eps / np.ptp(_to_order_one(self.benefits), axis=0).min(initial=1.0))

    def scaled(self, values: np.ndarray) -> np.ndarray:
        """Values (..., N, C) as (..., N, P), on the scale where the table's worst is 0 and its best is 1."""
        size = np.abs(self.benefits).max(axis=0)
        own = self.benefits / size
        return ((values * self.signs)[..., self.counted] / size - own.min(axis=0)) / np.ptp(own, axis=0)

    def criteria(self, groups: tuple[list[str], list[str]] | None = None) -> Criteria:
        """The table as a method sees it."""
        weights = self.weights[self.counted]
        rows = (self._rows(groups[0]), self._rows(groups[1])) if groups else None
        if rows and not (len(rows[0]) and len(rows[1]) and set(rows[0]).isdisjoint(rows[1])):
            raise InputError("each of the two groups needs a row, and they may share none", key=("groups",))
        return Criteria(self.scaled(self.values), weights / weights.max(initial=0.0), rows)

    def _rows(self, wanted: list[str]) -> np.ndarray:
        for name in set(wanted).difference(self.names):
            raise InputError(f"no row is named {name!r}", key=("groups",))
        return np.flatnonzero(np.isin(self.names, wanted))


def alternatives_of(
    names: Sequence[str], columns: Sequence[str], values: ArrayLike, settings: RankingSettings
) -> Alternatives:
    """Check a table (N, C), and the columns that the settings name."""
    table = np.asarray(values, dtype=float)
    if table.shape != (len(names), len(columns)) or not table.size:
        raise InputError(
            f"expected a value for each of {len(names)} rows and {len(columns)} columns, and at least one; "
            f"got the shape {table.shape}"
        )
    check_columns(columns)
    for row, column in np.argwhere(~np.isfinite(table))[:1]:
        raise InputError(f"row {names[row]!r} has no finite value in the column {columns[column]!r}")
    signs, weights = signs_and_weights(columns, settings)
    return Alternatives(
        names, columns, table, signs, weights, np.ptp(_to_order_one(table), axis=0) <= CONSTANT
    )


def signs_and_weights(columns: Sequence[str], settings: RankingSettings) -> tuple[np.ndarray, np.ndarray]:
    """For each column: −1 if it is a cost and else 1, and its weight. Names match in any letter case."""
    signs, weights = np.ones(len(columns)), np.ones(len(columns))
    for name in settings.costs:
        signs[_position(columns, name, "costs")] = -1
    for name, weight in settings.weights.items():
        weights[_position(columns, name, "weights")] = weight
    if not weights.any():
        raise InputError("every column has the weight 0", key=("weights",))
    return signs, weights


def check_columns(columns: Sequence[str], where: Path | None = None) -> None:
    """Refuse column names that are too many, empty or repeated."""
    if len(columns) > MAX_COLUMNS:
        raise InputError(f"the table has {len(columns):,} columns; the limit is {MAX_COLUMNS:,}", where)
    if "" in columns:
        raise InputError(f"column {columns.index('') + 2} has no name", where)
    name, count = Counter(columns).most_common(1)[0]
    if count > 1:
        raise InputError(f"{count} columns are named {name!r}; give each its own name", where)


def _position(columns: Sequence[str], name: str, key: str) -> int:
    matches = [at for at, column in enumerate(columns) if column == name] or [
        at for at, column in enumerate(columns) if name_key(column) == name_key(name)
    ]
    if len(matches) != 1:
        raise InputError(unknown("column", name, columns), key=(key,))
    return matches[0]


def _to_order_one(values: np.ndarray) -> np.ndarray:
    """Each column over its largest size, so that no difference can overflow."""
    size = np.abs(values).max(axis=0)
    return values / np.where(size > 0, size, 1.0)
