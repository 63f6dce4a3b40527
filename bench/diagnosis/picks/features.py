"""The default recogniser's features: statistics of all six axes, at any rate and length."""

import math

import numpy as np

from bench.core.jit import kernel
from bench.core.samples import Array

BINS = 125
"""A longer trial is averaged down to this many rows, which is also its low-pass filter."""
REST_SHARE = 0.05
"""The start of a trial that gives the sensor's zero."""
STATISTICS = 20
SYMMETRIC_CHANNELS = 6
CHANNELS = SYMMETRIC_CHANNELS + 10
SYMMETRIC = SYMMETRIC_CHANNELS * STATISTICS
"""This many leading features change neither with a turn about z nor with the sensor's zero."""
COUNT = CHANNELS * STATISTICS


@kernel()
def condensed(wrench: Array) -> Array:
    """Means over equal stretches of a wrench (N, 6), transposed: shape (6, at most `BINS`)."""
    bins = min(len(wrench), BINS)
    means = np.zeros((6, bins))
    for i in range(bins):
        start, end = i * len(wrench) // bins, (i + 1) * len(wrench) // bins
        for row in range(start, end):
            for axis in range(6):
                means[axis, i] += wrench[row, axis] / (end - start)
    return means


@kernel()
def _describe(signal: Array, out: Array) -> None:
    """Write the `STATISTICS` of one channel: of the whole, then of each third."""
    count = len(signal)
    mean, spread = signal.mean(), signal.std()
    fourth = roughness = 0.0
    extreme = 0
    for i in range(count):
        fourth += (signal[i] - mean) ** 4
        roughness += abs(signal[i] - signal[max(i - 1, 0)])
        if abs(signal[i]) > abs(signal[extreme]):
            extreme = i
    out[0], out[1], out[2], out[3] = mean, spread, signal.min(), signal.max()
    out[4] = out[3] - out[2]
    out[5] = np.median(signal)
    out[6] = roughness / count
    out[7] = fourth / count / spread**4 if spread > 1e-9 else 0.0
    for third in range(3):
        start = third * count // 3
        part = signal[start : max((third + 1) * count // 3, start + 1)]
        at = 8 + 4 * third
        out[at], out[at + 1], out[at + 2], out[at + 3] = part.mean(), part.std(), part.min(), part.max()


@kernel()
def features(wrench: Array) -> Array:
    """The `COUNT` features of a wrench (N, 6)."""
    raw = condensed(wrench)
    bins = raw.shape[1]
    channels = np.empty((CHANNELS, bins))
    zero, middle = np.empty(6), np.empty(6)
    for axis in range(6):
        zero[axis] = raw[axis, : max(int(REST_SHARE * bins), 1)].mean()
        middle[axis] = np.median(raw[axis])
    for i in range(bins):
        fx, fy, fz = raw[0, i] - zero[0], raw[1, i] - zero[1], raw[2, i] - zero[2]
        tx, ty, tz = raw[3, i] - zero[3], raw[4, i] - zero[4], raw[5, i] - zero[5]
        channels[0, i], channels[1, i] = fz, tz
        channels[2, i], channels[3, i] = math.sqrt(fx**2 + fy**2), math.sqrt(tx**2 + ty**2)
        channels[4, i], channels[5, i] = math.sqrt(fx**2 + fy**2 + fz**2), math.sqrt(tx**2 + ty**2 + tz**2)
        for half in range(2):
            whole = centred = 0.0
            for axis in range(3 * half, 3 * half + 3):
                channels[6 + axis, i] = raw[axis, i]
                whole += raw[axis, i] ** 2
                centred += (raw[axis, i] - middle[axis]) ** 2
            channels[12 + half, i], channels[14 + half, i] = math.sqrt(whole), math.sqrt(centred)
    values = np.empty(COUNT)
    for channel in range(CHANNELS):
        _describe(channels[channel], values[channel * STATISTICS : (channel + 1) * STATISTICS])
    return values
