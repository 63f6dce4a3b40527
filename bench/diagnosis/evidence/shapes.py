"""Faults that show in the shape of one channel's values, all of shape (N,)."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from bench.core.samples import Array


def grid_step(values: Array, resolution: float) -> float:
    """The step of the grid on which the values lie, if it is much coarser than ``resolution``; else zero."""
    changes = abs(np.diff(values))
    moves = changes[changes > 1e-12]
    if len(moves) < 3:
        return 0.0
    gaps = np.diff(np.unique(np.append(changes[np.isfinite(changes)], 0)))
    gaps = gaps[gaps > 2.5 * resolution + 1e-12]
    # Values that change by one constant amount are a ramp, not a staircase.
    if (
        not len(gaps)
        or moves.min() < 0.9 * gaps.min()
        or np.nanmax(changes) - np.nanmin(changes) < 0.9 * gaps.min()
    ):
        return 0.0
    step = moves.sum() / np.round(moves / gaps.min()).sum()
    on_grid = abs(moves / step - np.round(moves / step)).max() < 0.05
    return float(step) if on_grid and step > 3.5 * resolution else 0.0


def noise_in(values: Array) -> float:
    """The standard deviation of the white noise on a smooth signal. Steps, spikes and NaN do not count."""
    bends = abs(np.diff(values, 2))
    bends = bends[np.isfinite(bends)]
    usual = bends[bends <= 5 * np.median(bends)] if len(bends) else np.zeros(1)
    return float(np.sqrt(np.mean(usual**2) / 6))


def outliers(values: Array) -> Array:
    """Each value less the median of the five around it. A spike stands out; a step or a slope does not."""
    return values - np.sort(sliding_window_view(np.pad(values, 2, mode="edge"), 5), axis=1)[:, 2]


def repeats(values: Array) -> tuple[np.ndarray, np.ndarray]:
    """The first and the last index of each stretch in which the value repeats exactly."""
    same = np.concatenate([[False], values[1:] == values[:-1], [False]])
    edges = np.flatnonzero(same[1:] != same[:-1])
    return edges[::2], edges[1::2]


def velocity_made_jump(velocity: Array, row: int, lag: float, jump: float) -> bool:
    """Whether the parity's ``jump`` into a row is due to a jump of the velocity, times its lag."""
    usual = np.median(np.diff(velocity[max(row - 2, 0) : row + 2]))
    return bool(abs(lag * (velocity[row] - velocity[row - 1] - usual)) > abs(jump) / 2)
