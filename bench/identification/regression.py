"""What every fit to a log shares. The statistics run down the first axis, and pass over NaN."""

import numpy as np

from bench.core.samples import Array

SMOOTHING = 5
"""Windows are averaged over this many, or noise in the acceleration would shrink the inertias."""
ALIKE = 25
"""Model errors persist for about a second, so this many windows count as one observation."""
FEWEST_WINDOWS = SMOOTHING + 1
"""A channel needs more windows than this to get a model. So few only tell its level in one pose."""


def zero_nan(values: Array) -> Array:
    """A copy with zero for NaN, at a tenth of the cost of `numpy.nan_to_num` on a small array."""
    return np.where(np.isnan(values), 0.0, values)


def mean(values: Array) -> Array:
    """The mean, or zero where nothing is left."""
    return np.nansum(values, axis=0) / np.maximum(np.isfinite(values).sum(axis=0), 1)


def rms(values: Array) -> Array:
    """The root mean square."""
    return np.sqrt(mean(np.square(values)))


def smoothed(values: Array, count: int) -> Array:
    """The means of every ``count`` rows in succession. NaN counts as zero."""
    totals = zero_nan(values).cumsum(axis=0)
    return (totals[count:] - totals[:-count]) / count


def trailing_means(values: Array, count: int) -> Array:
    """For each row, the mean of the ``count`` rows that end there. Before the first there are zeros."""
    return smoothed(np.concatenate([np.zeros((count, *values.shape[1:])), values]), count)
