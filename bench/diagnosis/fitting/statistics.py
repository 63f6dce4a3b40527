"""Statistics down the first axis that pass over NaN, and give zero where nothing is left."""

import numpy as np

from bench.core.samples import Array
from bench.identification.regression import rms

EXTREME_SIGMAS = 3.5
"""Gaussian noise passes this many standard deviations about once in 2,000 values."""


def largest(values: Array) -> Array:
    """The largest magnitude."""
    return np.fmax.reduce(abs(values), axis=0, initial=0.0)


def extreme(values: Array) -> Array:
    """The largest magnitude, or the one that a longer calibration would have shown, if that is more."""
    return np.maximum(largest(values), EXTREME_SIGMAS * rms(values))
