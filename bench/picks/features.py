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
GREATEST, KURTOSIS = 3, 7
"""The places of two of them."""
SYMMETRIC_CHANNELS = ("axial force", "twisting torque", "sideways force", "tilting torque", "force", "torque")
CHANNELS = len(SYMMETRIC_CHANNELS) + 10
SYMMETRIC = len(SYMMETRIC_CHANNELS) * STATISTICS
"""This many leading features change neither with a turn about z nor with the sensor's zero."""
COUNT = CHANNELS * STATISTICS
SHARP = 2
PEAKS = [SYMMETRIC_CHANNELS.index(name) * STATISTICS + GREATEST for name in ("force", "torque")]
"""The features that are the largest force and the largest torque."""
IS_TORQUE = np.repeat([name.endswith("torque") for name in SYMMETRIC_CHANNELS], STATISTICS)
IS_SIZED = np.arange(SYMMETRIC) % STATISTICS != KURTOSIS
"""Whether each symmetric feature has its channel's unit."""


def condensed(wrench: Array) -> Array:
    """Means over equal stretches of a wrench (N, 6), transposed: shape (6, at most `BINS`)."""
    bins = min(len(wrench), BINS)
    edges = np.arange(bins + 1) * len(wrench) // bins
    return np.add.reduceat(wrench, edges[:-1]).T / np.diff(edges)


def features(wrench: Array) -> Array:
    """The `COUNT` features of a wrench (N, 6)."""
    raw = condensed(wrench)
    tared = raw - raw[:, : max(int(REST_SHARE * raw.shape[1]), 1)].mean(axis=1, keepdims=True)
    sideways = np.hypot(tared[0::3], tared[1::3])
    channels = np.concatenate(
        [tared[2::3], sideways, _norms(tared), raw, _norms(raw), _norms(raw - _medians(raw)[:, None])]
    )
    values = np.empty((CHANNELS, STATISTICS))
    _describe(np.ascontiguousarray(channels), _medians(channels), values)
    return values.ravel()


def sharp_features(wrench: Array) -> Array:
    """The highest tared Fz and its largest step. They show a graze, which `condensed` smooths away."""
    upward = wrench[:, 2]
    zero = upward[: max(int(REST_SHARE * len(upward)), 1)].mean()
    return np.array([upward.max() - zero, np.abs(upward[1:] - upward[:-1]).max()])


def _norms(axes: Array) -> Array:
    """The sizes of the force and of the torque, shape (2, N)."""
    return np.sqrt(np.square(axes).reshape(2, 3, -1).sum(axis=1))


def _medians(channels: Array) -> Array:
    ordered, count = np.sort(channels), channels.shape[1]  # np.median takes several times as long
    return (ordered[:, count // 2] + ordered[:, (count - 1) // 2]) / 2


@kernel()
def _describe(channels: Array, medians: Array, out: Array) -> None:
    """Write the `STATISTICS` of each channel: of the whole, then of each third."""
    count = channels.shape[1]
    for channel in range(len(channels)):
        signal, row = channels[channel], out[channel]
        _summarise(signal, row)
        for third in range(3):
            start = third * count // 3
            _summarise(signal[start : max((third + 1) * count // 3, start + 1)], row[8 + 4 * third :])
        mean, spread = row[0], row[1]
        fourth = roughness = 0.0
        for i in range(count):
            fourth += (signal[i] - mean) ** 4
            roughness += abs(signal[i] - signal[max(i - 1, 0)])
        row[4], row[5], row[6] = row[3] - row[2], medians[channel], roughness / count
        row[7] = fourth / count / spread**4 if spread > 1e-9 else 0.0


@kernel()
def _summarise(signal: Array, out: Array) -> None:
    """Write the mean, the standard deviation, the least and the greatest value."""
    mean = variance = 0.0
    least = greatest = signal[0]
    for value in signal:
        mean += value / len(signal)
        least, greatest = min(least, value), max(greatest, value)
    for value in signal:
        variance += (value - mean) ** 2 / len(signal)
    out[0], out[1], out[2], out[3] = mean, math.sqrt(variance), least, greatest
