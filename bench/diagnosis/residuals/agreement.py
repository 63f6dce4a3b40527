"""Whether each joint's position and velocity tell of the same motion at all, and if not, how they differ.

Over `SPAN_SECONDS`, the position's change Δq is fitted by least squares on the integrated velocity w and on
the velocity's change, which stands for its lag: Δq = g·w + τ·Δv. A wrong sign or unit shows in g. If the fit
is poor, another joint's w is added, which shows swapped and coupled joints.
"""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from bench.core.buffer import Tracks
from bench.core.samples import Array
from bench.diagnosis.residuals.sensors import SensorModel
from bench.identification.regression import rms

SPAN_SECONDS = 0.24
FEWEST_WINDOWS = 40
LEAST_MOTION = 4e-3
"""A joint whose RMS change over the span is smaller, in rad or m, has not moved enough to be checked."""
DEAD = 0.02
"""A sensor that shows less than this fraction of the other's motion is dead."""
POOR_FIT = 0.25
"""The signals disagree if the fit leaves this fraction of the motion, by RMS. Real arms leave under 0.1."""
COUPLING = 0.02
"""A smaller fraction than this is not worth explaining by another joint..."""
COUPLING_LEFT = 0.2
"""...which must leave at most this fraction of it."""
COUPLING_WINDOWS = 120
"""Over fewer windows, about 5 s, any two smooth motions may look alike."""
GAINS = (0.8, 1.25)
"""A gain outside these bounds is a wrong unit or gear ratio."""
UNITS = {"degrees per second": math.radians(1), "revolutions per minute": math.tau / 60, "thousandths": 1e-3}
"""The gain of a velocity in each of these units."""
SAME_GAIN = 0.05
"""Gains that differ by less than this fraction are the same."""
TRUSTED = 0.7
"""The fit is repeated on this fraction of the windows in motion, so that a passing fault stands out of it."""
FAR_APART = 0.03
"""The signals have parted if they differ by this many rad or m in one span, and by `STANDS_OUT` times more
than they usually do."""
STANDS_OUT = 30.0
ODD_ONE = 10.0
"""A joint is broken if its signals differ this many times more than any other moving joint's..."""
ODD_LEAST = 1e-3
"""...and by at least this many rad or m in a span, by RMS."""


class Disagreement(NamedTuple):
    """What is wrong with one joint. ``of_setup`` says that no fault of a sensor can cause it."""

    message: str
    of_setup: bool = False


def disagreements(segments: Sequence[Tracks], sensors: SensorModel) -> Iterator[Disagreement]:
    """What the windows of some segments show, joint by joint."""
    count = sensors.windows(SPAN_SECONDS)
    tables = [
        np.array([position, (position - windows["parity"]) / sensors.gain, velocity])
        for windows in segments
        for position, velocity in [
            [windows["readings"][:, sensors.columns(name)] for name in ("position", "velocity")]
        ]
    ]
    moved, way, change = np.concatenate([table[:, count:] - table[:, :-count] for table in tables], axis=1)
    leftovers = {}
    for j, joint in enumerate(sensors.joints):
        known = np.isfinite(moved[:, j] + way[:, j] + change[:, j])
        if known.sum() < FEWEST_WINDOWS or max(rms(moved[known, j]), rms(way[known, j])) < LEAST_MOTION:
            continue
        found, leftovers[joint] = _compare(
            moved[known, j], np.nan_to_num(way[known]), change[known, j], j, sensors.joints
        )
        if found:
            yield found
    ranked = sorted(leftovers, key=leftovers.__getitem__)
    if len(ranked) > 2 and leftovers[ranked[-1]] > max(ODD_ONE * leftovers[ranked[-2]], ODD_LEAST):
        times = leftovers[ranked[-1]] / max(leftovers[ranked[-2]], ODD_LEAST / 100)
        yield Disagreement(
            f"position and velocity of {ranked[-1]} differ {times:.0f} times more than any other joint's"
        )


def _compare(
    moved: Array, ways: Array, change: Array, j: int, joints: Sequence[str]
) -> tuple[Disagreement | None, float]:
    """One joint's disagreement, and the RMS that its fit leaves. ``ways`` has every joint's: (F, J)."""
    joint, size = joints[j], float(rms(moved))
    if size < DEAD * rms(ways[:, j]):
        slower = f"the position of {joint} stands still while its velocity shows motion: its encoder is dead"
        if not size or rms(_fit(np.c_[ways[:, j], change], moved)[1]) > POOR_FIT * size:
            return Disagreement(slower), 0.0
    if not ways[:, j].any() or rms(ways[:, j]) < 1e-9:
        return Disagreement(f"the velocity of {joint} stays zero while its position moves"), 0.0
    causes = np.c_[ways[:, j], change]
    (gain, _), left = _fit(causes, moved)
    if (
        rms(left) > COUPLING * size
        and len(moved) >= COUPLING_WINDOWS
        and (coupled := _coupling(moved, ways, change, j, joints))
    ):
        return coupled, 0.0
    moving = np.maximum(abs(moved), abs(ways[:, j])) >= LEAST_MOTION
    trusted = abs(left) <= np.quantile(abs(left[moving]), TRUSTED)
    apart = abs(moved - causes @ _fit(causes[trusted], moved[trusted])[0])
    if rms(left) > POOR_FIT * size or apart.max() > max(FAR_APART, STANDS_OUT * np.quantile(apart, TRUSTED)):
        by = f"by up to {apart.max():.2g} rad or m in {SPAN_SECONDS:g} s"
        return Disagreement(f"the position and the velocity of {joint} disagree, {by}"), 0.0
    return (None if GAINS[0] < gain < GAINS[1] else _wrong_gain(gain, joint)), float(rms(left))


def _fit(causes: Array, effect: Array) -> tuple[Array, Array]:
    """The least-squares coefficients, and what they leave."""
    coefficients = np.asarray(np.linalg.lstsq(causes, effect)[0], float)
    return coefficients, effect - causes @ coefficients


def _coupling(moved: Array, ways: Array, change: Array, j: int, joints: Sequence[str]) -> Disagreement | None:
    """The other joint whose velocity explains what the joint's own velocity and a steady drift leave."""
    own = np.c_[ways[:, j], change, np.ones(len(moved))]
    fits = [_fit(np.c_[own, way], moved) for way in ways.T]
    other = min(range(len(joints)), key=lambda k: float(rms(fits[k][1])))
    (gain, *_, share), left = fits[other]
    if not rms(left) < COUPLING_LEFT * rms(fits[j][1]) or rms(fits[j][1]) < COUPLING * rms(moved):
        return None
    if abs(gain) < POOR_FIT:
        message = (
            f"the position of {joints[j]} follows the velocity of {joints[other]}, so their columns are "
            "swapped; correct their order in the driver, or under `columns` in the profile"
        )
    else:
        message = (
            f"the position of {joints[j]} also follows {share:.2g} times the velocity of {joints[other]}, so "
            "the joints are coupled and one signal is the motors'; have the driver report both for the joints"
        )
    return Disagreement(message, of_setup=True)


def _wrong_gain(gain: float, joint: str) -> Disagreement:
    cure = "; correct the wrong one with `scale` in the profile"
    for unit, factor in UNITS.items():
        if abs(gain / factor - 1) < SAME_GAIN:
            cure = f"put `scale: {{velocity: {factor:.6g}}}` in the profile"
            return Disagreement(f"the velocity of {joint} is in {unit}; {cure}", of_setup=True)
    if abs(gain * math.radians(1) - 1) < SAME_GAIN:
        return Disagreement(f"the position of {joint} is in degrees, and its velocity is not{cure}", True)
    if abs(gain + 1) < SAME_GAIN:
        return Disagreement(f"the position and the velocity of {joint} have opposite signs{cure}")
    return Disagreement(f"the position of {joint} moves {gain:.3g} times as far as its velocity says{cure}")
