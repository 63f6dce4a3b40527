"""Recognises the rows that calibrated a model, under any file name or format, whole or in part."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from bench.core.samples import Samples

MARKS_PER_RUN = 2048
"""An excerpt is recognised if it holds about a thousandth of a run, or more."""


def fingerprint(runs: Iterable[Samples]) -> NDArray[np.uint64]:
    """The hashes of some rows of each run. Taking the smallest spreads them evenly over it."""
    return np.concatenate([np.unique(_row_hashes(run))[:MARKS_PER_RUN] for run in runs])


def shares_rows(marks: NDArray[np.uint64], run: Samples) -> bool:
    """Whether ``run`` holds rows that gave ``marks``. Two runs may start alike, so one is not enough."""
    return len(np.intersect1d(marks, _row_hashes(run))) > 1


def _row_hashes(run: Samples) -> NDArray[np.uint64]:
    """A hash for each two rows in succession, whatever the stamps and the order of the columns.

    Single rows of quantised noise would match by chance. Positions count only if there is nothing else,
    because unwrapping shifts them. Single precision survives a trip through text.
    """
    signals = run.signals
    changing = [signals[name] for name in ("velocity", "effort") if name in signals]
    changing = [values for values in changing if np.nan_to_num(values).any()]
    tables = [np.hstack(changing)] if changing else [signals["position"]] if "position" in signals else []
    if run.wrench is not None:
        tables.append(run.wrench)
    hashes = [np.zeros(0, np.uint64)]
    for table in tables:
        with np.errstate(over="ignore"):
            bits = (np.nan_to_num(table).astype(np.float32) + np.float32(0)).view(np.uint32).astype(np.uint64)
        mixed = bits * np.uint64(0x9E3779B97F4A7C15)
        sums = ((mixed ^ (mixed >> np.uint64(29))) * np.uint64(0xBF58476D1CE4E5B9)).sum(axis=1)
        pairs = sums[:-1] * np.uint64(0x94D049BB133111EB) + sums[1:]
        hashes.append(pairs[sums[:-1] != sums[1:]])  # a repeated row is in every log of an arm at rest
    return np.concatenate(hashes)
