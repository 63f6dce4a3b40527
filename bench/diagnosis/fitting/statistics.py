"""Statistics down the first axis that pass over NaN, and give zero where nothing is left."""

import numpy as np

from bench.core.samples import Array


def mean(values: Array) -> Array:
    """The mean."""
    return np.nansum(values, axis=0) / np.maximum(np.isfinite(values).sum(axis=0), 1)


def rms(values: Array) -> Array:
    """The root mean square."""
    return np.sqrt(mean(np.square(values)))


def largest(values: Array) -> Array:
    """The largest magnitude."""
    return np.fmax.reduce(abs(values), axis=0, initial=0.0)


def extreme(values: Array) -> Array:
    """The largest magnitude, or the one that a longer calibration would have shown, if that is more."""
    return np.maximum(largest(values), 3.5 * rms(values))


def smoothed(values: Array, count: int) -> Array:
    """The means of every ``count`` rows in succession. NaN counts as zero."""
    totals = np.nancumsum(values, axis=0)
    return (totals[count:] - totals[:-count]) / count
