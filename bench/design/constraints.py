"""The requirements that a design must meet, and the designs of a grid that meet them."""

import itertools
import math
import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from pydantic import model_validator

from bench.core.errors import InputError, unknown
from bench.core.settings import Settings
from bench.design.dimensions import Dimension, Value

MAX_DESIGNS = 20_000
_SLACK = 1e-6  # of a bound, or of 1: sums round, and a reach is found by a search
_SIGN = re.compile(r"\s*(\+)\s*|\s+([-−])\s+")
_TERM = re.compile(r"(?:(\d+(?:\.\d*)?|\.\d+)\s*\*\s*)?(.*)", re.DOTALL)


class Bounds(Settings):
    """What a sum of dimensions or an index must be, in its own unit."""

    min: Value | None = None
    """The least."""
    max: Value | None = None
    """The most."""
    equal: Value | None = None
    """A fixed sum. The last dimension that it names then follows from the others, within its range."""

    @model_validator(mode="after")
    def _is_a_range_or_a_value(self) -> Self:
        if (self.equal is None) == (self.min is None and self.max is None):
            raise ValueError("give min, max or both, or else equal")
        if self.low > self.high:
            raise ValueError("min is above max")
        return self

    @property
    def low(self) -> float:
        return next(value for value in (self.equal, self.min, -math.inf) if value is not None)

    @property
    def high(self) -> float:
        return next(value for value in (self.equal, self.max, math.inf) if value is not None)

    def hold(self, values: np.ndarray) -> np.ndarray:
        slack = _SLACK * np.maximum(np.abs(values), 1)
        return (self.low - slack <= values) & (values <= self.high + slack)

    def words(self, name: str, unit: str) -> str:
        """As in ``reach ≥ 1.5 m``."""
        sides = {"=": self.low} if self.low == self.high else {"≥": self.min, "≤": self.max}
        parts = [f"{sign} {value:g} {unit}".rstrip() for sign, value in sides.items() if value is not None]
        return f"{name} {' and '.join(parts)}"


@dataclass(frozen=True, eq=False)
class Grid:
    """Every combination of the values of D dimensions, and why some are ruled out.

    A dimension that follows from a fixed sum has one place on its axis.
    """

    names: list[str]
    choices: list[list[float]]
    values: np.ndarray
    """(N, D), in the order of `itertools.product`."""
    ruled_out: np.ndarray
    """(N,): the first requirement that each design breaks, in words, or an empty string."""

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(map(len, self.choices))

    @property
    def feasible(self) -> np.ndarray:
        """The positions of the designs that meet every requirement."""
        return np.flatnonzero(self.ruled_out == "")

    def rule_out(self, designs: np.ndarray, reason: str) -> None:
        """Give `reason` to those of the positions `designs` that have none yet."""
        self.ruled_out[np.intersect1d(designs, self.feasible)] = reason

    def edges(self, design: int) -> dict[str, str]:
        """The dimensions in which a design has the `lowest` or the `highest` of several values."""
        found = {}
        for name, choices, value in zip(self.names, self.choices, self.values[design], strict=True):
            if len(choices) > 1 and value in (min(choices), max(choices)):
                found[name] = "lowest" if value == min(choices) else "highest"
        return found

    def binding(self, design: int) -> list[str]:
        """The requirements that rule out a design's next neighbours."""
        cell, reasons = np.unravel_index(design, self.shape), []
        for axis, choices in enumerate(self.choices):
            line = np.moveaxis(self.ruled_out.reshape(self.shape), axis, -1)[cell[:axis] + cell[axis + 1 :]]
            order = np.argsort(choices).tolist()
            at = order.index(cell[axis])
            reasons += line[order[max(at - 1, 0) : at + 2]].tolist()
        return list(dict.fromkeys(filter(None, reasons)))


def grid_of(
    dimensions: Mapping[str, Dimension],
    counts: Sequence[int],
    constraints: Mapping[str, Bounds],
    indices: Collection[str],
) -> Grid:
    """The designs, less those that break a constraint on dimensions. Those on `indices` come later."""
    names, specs = list(dimensions), list(dimensions.values())
    sums = {
        key: _terms(key, dimensions, indices) for key in constraints if key in names or key not in indices
    }
    for key in constraints.keys() - sums.keys():
        if constraints[key].low == constraints[key].high:
            raise InputError("no design meets an index exactly; give min or max", key=("constraints", key))
    weights = {key: np.array([terms.get(name, 0.0) for name in names]) for key, terms in sums.items()}
    following: dict[str, int] = {}
    for key in (key for key in sums if constraints[key].low == constraints[key].high):
        for at in map(names.index, reversed(sums[key])):
            trial = following | {key: at}
            system = np.array([weights[each][list(trial.values())] for each in trial])
            if specs[at].range and np.linalg.matrix_rank(system) == len(trial):
                following = trial
                break

    solved = list(following.values())
    choices = [[0.0] if at in solved else spec.choices(counts[at]) for at, spec in enumerate(specs)]
    if (count := math.prod(map(len, choices))) > MAX_DESIGNS:
        raise InputError(
            f"the study has {count:,} designs; the limit is {MAX_DESIGNS:,}", key=("dimensions",)
        )
    values = np.array(list(itertools.product(*choices)))
    grid = Grid(names, choices, values, np.full(count, "", dtype=object))
    if following:
        system = np.array([weights[key] for key in following])
        left = np.array([constraints[key].low for key in following]) - values @ system.T
        values[:, solved] = np.linalg.solve(system[:, solved], left.T).T.round(12) + 0
    for key, at in following.items():
        within = Bounds(min=min(specs[at].range or ()), max=max(specs[at].range or ()))
        _apply(grid, within, values[:, at], names[at], specs[at].unit, key)
    for key, terms in sums.items():
        _apply(grid, constraints[key], values @ weights[key], key, dimensions[next(iter(terms))].unit, key)
    return grid


def _apply(grid: Grid, bounds: Bounds, values: np.ndarray, name: str, unit: str, key: str) -> None:
    left = values[grid.feasible]
    grid.rule_out(np.flatnonzero(~bounds.hold(values)), bounds.words(name, unit))
    if not len(grid.feasible):
        message = (
            f"no design has {bounds.words(name, unit)}: it runs from {left.min():g} to {left.max():g} {unit}"
        )
        raise InputError(message, key=("constraints", key))


def _terms(text: str, dimensions: Mapping[str, Dimension], indices: Collection[str]) -> dict[str, float]:
    """The factor of each dimension in a sum such as ``a + b - 2*c``."""
    parts = [text] if text in dimensions else list(filter(None, _SIGN.split(text.strip())))
    terms: dict[str, float] = {}
    for sign, term in itertools.zip_longest(["+", *parts[1::2]], parts[::2], fillvalue=""):
        factor, name = ("", term) if term in dimensions else _TERM.findall(term)[0]
        if name not in dimensions:
            what, choices = (
                ("dimension", dimensions) if parts[1:] else ("dimension or index", [*dimensions, *indices])
            )
            raise InputError(unknown(what, name, choices), key=("constraints", text))
        terms[name] = terms.get(name, 0.0) + float(factor or 1) * (1 if sign == "+" else -1)
    if len({dimensions[name].unit for name in terms}) > 1:
        raise InputError("a sum cannot mix lengths and angles", key=("constraints", text))
    return terms
