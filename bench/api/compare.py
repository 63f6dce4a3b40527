"""Comparing two runs."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from bench.core.errors import InputError
from bench.core.files import PathLike
from bench.report.comparison import Change, changes, read_metrics

__all__ = ["compare"]


@dataclass(frozen=True)
class Comparison:
    """Every metric of two runs, side by side."""

    metrics: Sequence[Change]

    @property
    def moved(self) -> list[Change]:
        """The metrics that moved beyond their noise, or that the new run lacks."""
        return [change for change in self.metrics if change.status in ("moved", "removed")]


def compare(old: PathLike, new: PathLike, tolerance: float = 1e-6) -> Comparison:
    """Compare two folders of results, or two ``result.json`` files.

    A metric has moved if it differs by more than three standard errors, and by more than the relative
    ``tolerance``. A verdict counts as the metric ``passed``.
    """
    if not 0 <= tolerance < 1:
        raise InputError(f"give a share from 0 to below 1, not {tolerance}", "--tolerance")
    before, after = read_metrics(Path(old)), read_metrics(Path(new))
    if not before.keys() & after.keys():
        raise InputError(f"it shares no scenario with {old}", new)
    return Comparison(list(changes(before, after, tolerance)))
