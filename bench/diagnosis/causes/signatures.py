"""Fits the trace that each kind of position or velocity fault leaves in a joint's parity.

This is a generalised likelihood ratio test over kind, onset and size. The parity's noise is white noise from
the position plus a random walk from the velocity, so both it and each signature are whitened first.
"""

from typing import NamedTuple

import numpy as np

from bench.core.jit import kernel
from bench.core.samples import Array, Signal
from bench.diagnosis.residuals.sensors import SOFTEST, SensorModel

SIGNATURES: tuple[tuple[Signal, str], ...] = (
    ("position", "bias"),
    ("position", "drift"),
    ("position", "gain"),
    ("position", "delay"),
    ("velocity", "gain"),
    ("velocity", "delay"),
    ("velocity", "drift"),
)
PLAINER = 2
"""The first this many win a near tie: on a joint that hardly moves, the others look just like them."""


class Fit(NamedTuple):
    """The best signature. ``share`` is the part of the parity, above its noise, that it explains."""

    signal: Signal
    kind: str
    size: float
    onset: int
    share: float


def best_signature(
    time: Array,
    parity: Array,
    position: Array,
    speed: Array,
    latest_onset: int,
    sensors: SensorModel,
    joint: int,
) -> Fit:
    """The signature that fits ``parity`` best. All arrays have shape (N,), and hold no NaN."""
    memory, scatter = sensors.memory[joint], sensors.scatter[joint]
    series = np.array([time, position, speed])
    whitened = whiten(parity, memory)
    stride = max(1, latest_onset // 24)
    sharpest = int(np.argmax(abs(whitened[1 : latest_onset + 1]))) + 1
    onsets = np.unique(np.r_[1:latest_onset:stride, max(1, latest_onset - 6) : latest_onset + 1, sharpest])
    fits = []
    for signature in range(len(SIGNATURES)):
        _, _, onset = _fit(whitened, series, signature, onsets, memory)
        nearby = np.arange(max(1, onset - stride), min(latest_onset, onset + stride) + 1)
        fits.append(_fit(whitened, series, signature, nearby, memory))
    explained, total = np.array([fit[0] for fit in fits]), float(whitened @ whitened)
    noise = (total - explained.max()) / len(whitened)
    # An arm that bends leaves a parity that follows its motion, as these signatures do.
    explained[PLAINER:] -= (4 + 40 * sensors.flex[joint] / SOFTEST) * noise + 0.3 * max(
        total - explained.max() - 2 * len(whitened) * scatter**2, 0
    )
    best = int(np.argmax(explained))
    energy, size, onset = fits[best]
    signal, kind = SIGNATURES[best]
    if (signal, kind) == ("position", "gain") and size < 1:
        size /= 1 - size  # it was fitted on the position as measured
    return Fit(
        signal,
        kind,
        size,
        onset,
        energy / (energy + max(total - energy - 4 * len(whitened) * scatter**2, 0) + 1e-30),
    )


def load_kernels() -> None:
    """Load or compile this module's kernels now, rather than at the first alarm."""
    _fit(whiten(np.zeros(2), 0.0), np.zeros((3, 2)), 0, np.ones(1, np.int64), 0.0)


@kernel()
def whiten(values: Array, memory: float) -> Array:
    """The innovations of a random walk under white noise."""
    innovations = np.zeros(len(values))
    for i in range(1, len(values)):
        innovations[i] = values[i] - values[i - 1] + memory * innovations[i - 1]
    return innovations


@kernel()
def _fit(
    whitened: Array, series: Array, signature: int, onsets: np.ndarray, memory: float
) -> tuple[float, float, int]:
    """The energy that one of `SIGNATURES` explains at the best of ``onsets``, its size, and that onset."""
    best = (0.0, 0.0, onsets[-1])
    for onset in onsets:
        before = innovation = product = energy = 0.0
        for i in range(onset, len(whitened)):
            elapsed, position, speed = series[0, i] - series[0, onset - 1], series[1, i], series[2, i]
            value = (
                1.0,
                elapsed,
                position,
                -speed,
                series[1, onset - 1] - position,
                speed - series[2, onset - 1],
                -(elapsed**2) / 2,
            )[signature]
            innovation, before = value - before + memory * innovation, value
            product += innovation * whitened[i]
            energy += innovation**2
        # No delay is negative. A velocity gain near −1 would "explain" any step of a joint at rest.
        least = 0.0 if signature in (3, 5) else -0.8 if signature == 4 else -np.inf
        if energy > 0 and product**2 / energy > best[0] and product / energy > least:
            best = (product**2 / energy, product / energy, onset)
    return best
