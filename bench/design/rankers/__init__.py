"""Ranking methods, one module each. A method is a function from `Criteria` to a `Fit`."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from bench.core.registry import Registry

if TYPE_CHECKING:
    from bench.design.settings import RankingSettings

ENOUGH = 0.85
"""The share of the variance that the components in use should carry."""


@dataclass(frozen=True)
class Criteria:
    """A table as a method sees it: at least two rows, no constant column, and no units."""

    values: np.ndarray
    """(N, P): each column runs from 0, its worst, to 1, its best."""
    weights: np.ndarray
    """(P,): positive, and the largest is 1."""
    groups: tuple[np.ndarray, np.ndarray] | None = None
    """The rows of two labelled groups."""
    chosen: bool = True
    """False where the method only gives a second opinion. A slow one may then decline, by an `InputError`."""


@dataclass(frozen=True)
class Fit:
    """A method, fitted to a table."""

    score: Callable[[np.ndarray, np.ndarray], np.ndarray]
    """Scores (N,), higher is better, from values and weights like the table's. Resampling varies them."""
    loadings: np.ndarray
    """(P, K): what each column has to do with each component."""
    contributions: np.ndarray
    """(K,): each component's share of the variance."""
    used: int = 1
    """How many leading components make the score."""
    parameter: float | None = None
    """The parameter of a kernel, whose scores cost time and memory in N²."""
    notes: tuple[str, ...] = ()
    """What the reader should know, in sentences."""


Ranker = Callable[[Criteria, "RankingSettings"], Fit]

RANKERS: Registry[Ranker] = Registry("ranking method", "bench.design.rankers", "bench.rankers")
