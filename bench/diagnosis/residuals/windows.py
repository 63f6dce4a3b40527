"""Kernels for windows: the means over a few rows on which the slow residuals are computed."""

import math

import numpy as np

from bench.core.jit import kernel, subroutine
from bench.core.samples import Array
from bench.identification.observations import CREEP, LONGEST_WINDOW


@kernel()
def average(values: Array, lasts: np.ndarray, count: int) -> Array:
    """The mean of the ``count`` rows that end at each index in ``lasts``. NaN if one of them is."""
    means = np.zeros((len(lasts), values.shape[1]))
    for i in range(len(lasts)):
        for row in range(lasts[i] - count + 1, lasts[i] + 1):
            for column in range(values.shape[1]):
                means[i, column] += values[row, column]
        for column in range(values.shape[1]):
            means[i, column] /= count
    return means


@kernel()
def summarise_motion(
    time: Array, speed: Array, excess_acceleration: Array, lasts: np.ndarray, count: int, period: float
) -> Array:
    """For each window: speed, acceleration, direction, the share spent at rest, and excess acceleration.

    The shape is (5, F, J). The acceleration is NaN in a window that lost many rows.
    """
    summary = np.zeros((5, len(lasts), speed.shape[1]))
    for i in range(len(lasts)):
        last = lasts[i]
        elapsed = time[last] - time[last - count]
        if elapsed > LONGEST_WINDOW * count * period:
            elapsed = np.nan
        for j in range(speed.shape[1]):
            total = direction = rest = peak = 0.0
            for row in range(last - count + 1, last + 1):
                total += speed[row, j]
                direction += min(max(speed[row, j] * (1 / CREEP), -1.0), 1.0)
                rest += abs(speed[row, j]) < 2 * CREEP
                peak = max(peak, excess_acceleration[row])
            summary[0, i, j] = total / count
            summary[1, i, j] = (speed[last, j] - speed[last - count, j]) / elapsed
            summary[2, i, j] = direction / count
            summary[3, i, j] = rest / count
            summary[4, i, j] = peak
    return summary


@kernel()
def roughness(values: Array, first_column: int, lasts: np.ndarray, count: int) -> Array:
    """For each window, the mean size of the second difference of the columns from ``first_column`` on."""
    means = np.zeros((len(lasts), values.shape[1] - first_column))
    for i in range(len(lasts)):
        for row in range(lasts[i] - count + 1, lasts[i] + 1):
            for c in range(means.shape[1]):
                column = first_column + c
                bend = values[row, column] - 2 * values[row - 1, column] + values[row - 2, column]
                means[i, c] += abs(bend) * (1 / count)
    return means


@kernel()
def moving_means(values: Array, age: Array, start: int, stop: int, count: int, back: int) -> Array:
    """For each window from ``start`` up to ``stop``, the mean of ``count`` windows that end ``back`` earlier.

    Early in a segment the window moves up to the segment's start. What it lacks counts as zero, as NaN does.
    """
    means = np.empty((stop - start, values.shape[1]))
    for window in range(start, stop):
        for column in range(values.shape[1]):
            means[window - start, column] = moving_mean(values, column, age, window, count, back)
    return means


@subroutine
def moving_mean(values: Array, column: int, age: Array, window: int, count: int, back: int) -> float:
    """One of the `moving_means`."""
    first, total = window - int(age[window]), 0.0
    last = min(window, max(window - back, first + count - 1))
    for source in range(max(first, last - count + 1), last + 1):
        total += 0.0 if math.isnan(values[source, column]) else values[source, column]
    return total / count


@kernel(allocates=False)
def blank_unavailable(wrench: Array) -> None:
    """Turn each row of exact zeros, which a driver sends when it has no wrench, into NaN."""
    for row in range(len(wrench)):
        zeros = 0
        for axis in range(6):
            zeros += wrench[row, axis] == 0
        if zeros == 6:
            for axis in range(6):
                wrench[row, axis] = np.nan
