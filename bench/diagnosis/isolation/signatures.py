"""Fits the trace that each fault of position or velocity would leave in a joint's parity.

This is a generalised likelihood ratio test over kind, onset and size. The parity's noise is white noise from
the position plus a random walk from the velocity, so the parity r and each signature s are whitened first.
A signature then explains the energy (s·r)²/(s·s), at the size (s·r)/(s·s).
"""

from typing import NamedTuple

import numpy as np

from bench.core.jit import kernel
from bench.core.samples import Array
from bench.diagnosis.cause import CAUSES, Cause
from bench.diagnosis.evidence.motion import MotionEvidence, ParitySignature
from bench.diagnosis.residuals.sensors import SOFTEST

COARSE_ONSETS = 24
"""So many evenly spaced onsets are tried, and the last `LATE_ONSETS`; then every one near the best."""
LATE_ONSETS = 6
LEAD, BENDING_LEAD = 4.0, 40.0
"""A signature that is not plain must lead by this χ², and by up to the second more on a soft arm, whose
bending leaves a parity that follows its motion as those signatures do..."""
MISFIT_LEAD = 0.3
"""...and by this fraction of what no signature explains."""
NOISE_ROOM = 2.0
"""Real noise may have this many times the calibration's standard deviation before it counts as a misfit."""
TIE = 4.0
"""Another cause fits as well if it trails by less than this χ², or by less than `TIE_SHARE` of the misfit."""
TIE_SHARE = 0.3


class Fit(NamedTuple):
    """The best signature.

    Attributes:
        onset: An index into the evidence's means.
        share: The fraction of the parity, above its noise, that it explains.
        rivals: The other kinds that fit the same signal as well.
    """

    cause: type[Cause]
    signature: ParitySignature
    size: float
    error: float
    onset: int
    share: float
    rivals: tuple[str, ...]


def best_signature(evidence: MotionEvidence, latest_onset: int) -> Fit:
    """The signature of any cause that fits the parity best, with an onset no later than that mean."""
    sensors, j, means = evidence.sensors, evidence.joint, evidence.means
    whitened = whiten(means.parity, sensors.memory[j])
    candidates = [(cause, each) for cause in CAUSES.all().values() for each in cause.in_parity(means)]
    fits = np.array([_best_onset(whitened, each, latest_onset, sensors.memory[j]) for _, each in candidates])
    total, healthy = float(whitened @ whitened), len(whitened) * sensors.scatter[j] ** 2
    left = max(total - fits[:, 0].max(), 0.0)
    noise, misfit = left / len(whitened), max(left - NOISE_ROOM * healthy, 0)
    lead = (LEAD + BENDING_LEAD * sensors.flex[j] / SOFTEST) * noise + MISFIT_LEAD * misfit
    merits = fits[:, 0] - lead * np.array([not each.plain for _, each in candidates])
    best = int(np.argmax(merits))
    (cause, signature), (energy, size, onset) = candidates[best], fits[best]
    error = abs(size) * np.sqrt(noise / energy) if energy else np.nan
    if signature.of_measured:
        size, error = size / (1 - size), error / (1 - size) ** 2
    rivals = [
        other.kind
        for (other, each), explained in zip(candidates, fits[:, 0], strict=True)
        if other is not cause
        and each.signal == signature.signal
        and explained > energy - TIE * noise - TIE_SHARE * misfit
    ]
    share = energy / (energy + max(total - energy - NOISE_ROOM**2 * healthy, 0) + 1e-30)
    return Fit(cause, signature, float(size), float(error), int(onset), float(share), tuple(rivals))


def load_kernels() -> None:
    """Load or compile this module's kernels now, rather than at the first alarm."""
    _best_onset(whiten(np.zeros(2), 0.0), ParitySignature("position", np.zeros(2)), 1, 0.0)


def _best_onset(
    whitened: Array, signature: ParitySignature, latest: int, memory: float
) -> tuple[float, float, int]:
    stride = max(1, latest // COARSE_ONSETS)
    sharpest = int(np.argmax(abs(whitened[1 : latest + 1]))) + 1
    onsets = np.unique(np.r_[1:latest:stride, max(1, latest - LATE_ONSETS) : latest + 1, sharpest])
    form = (
        np.ascontiguousarray(signature.shape, float),
        signature.smoothness,
        signature.head_start,
        np.array(signature.bounds, float),
    )
    _, _, onset = _fit(whitened, *form, onsets, memory)
    return _fit(whitened, *form, np.arange(max(1, onset - stride), min(latest, onset + stride) + 1), memory)


@kernel()
def whiten(values: Array, memory: float) -> Array:
    """The innovations of a random walk under white noise: e[i] = x[i] − x[i−1] + memory·e[i−1]."""
    innovations = np.zeros(len(values))
    for i in range(1, len(values)):
        innovations[i] = values[i] - values[i - 1] + memory * innovations[i - 1]
    return innovations


@kernel(allocates=False)
def _fit(
    whitened: Array,
    shape: Array,
    smoothness: int,
    head_start: float,
    bounds: Array,
    onsets: np.ndarray,
    memory: float,
) -> tuple[float, float, int]:
    """The energy that a signature explains at the best of ``onsets``, its size, and that onset."""
    best = (0.0, 0.0, onsets[-1])
    for onset in onsets:
        level = shape[onset - 1] if smoothness > 0 else 0.0
        level -= head_start * (shape[max(onset - 1, 1)] - shape[max(onset - 2, 0)])
        slope = shape[onset] - shape[onset - 1] if smoothness > 1 else 0.0
        before = innovation = product = energy = 0.0
        for i in range(onset, len(whitened)):
            value = shape[i] - level - slope * (i - onset + 1)
            innovation, before = value - before + memory * innovation, value
            product += innovation * whitened[i]
            energy += innovation**2
        if energy > 0 and product**2 / energy > best[0] and bounds[0] < product / energy < bounds[1]:
            best = (product**2 / energy, product / energy, onset)
    return best
