"""A sensor reads too high or too low by a constant."""

from collections.abc import Iterator

import numpy as np

from bench.diagnosis.cause import CAUSES, Cause
from bench.diagnosis.causes.drift import Drift, velocity_jumped
from bench.diagnosis.causes.gear_backlash import GearBacklash
from bench.diagnosis.evidence.loads import LoadEvidence, Signature
from bench.diagnosis.evidence.motion import ONE_JUMP, Means, MotionEvidence, MotionPattern, ParitySignature
from bench.diagnosis.evidence.shapes import noise_in, velocity_made_jump
from bench.diagnosis.isolation.alarms import GOOD_FIT

SETTLED_ROWS = 5
"""A jump's size is the median of this many rows after it."""
GRADUAL = 10.0
"""Whether a step took several rows shows only if it is this many times the parity's noise."""
ACCELERATION_MEANS = 5
"""The acceleration is taken over this many 10 ms means."""


@CAUSES.register("bias")
class Bias(Cause):
    """reading = truth + size"""

    kind = "bias"
    advice = "Check the sensor's zero and its mounting against a known pose or load."
    telling = "a bias keeps its size and sign whichever way the joint moves, and with no load on the tool"
    settles = True
    motion_precedence = 9

    @classmethod
    def in_loads(cls, evidence: LoadEvidence) -> Iterator[Signature]:
        words = "A constant offset of the {signal} explains the loads best."
        yield Signature(np.ones((*evidence.residual.shape, 1)), words, by_channel=True)

    @classmethod
    def in_motion(cls, evidence: MotionEvidence) -> MotionPattern | None:
        """Without a velocity, a jump that is nothing else is a bias."""
        if evidence.has_velocity:
            return None
        jumps, onset = evidence.parity, evidence.onset
        before = jumps[max(0, onset - evidence.sensors.step_rows - 1) : onset]
        size = float(np.median(jumps[onset : onset + SETTLED_ROWS]) - before[0])
        words = "Position jumped off its smooth course, and stayed there."
        return MotionPattern(
            "position", size, words, onset, fit=GOOD_FIT, lasting=False, error=noise_in(jumps)
        )

    @classmethod
    def in_parity(cls, means: Means) -> Iterator[ParitySignature]:
        yield ParitySignature("position", np.ones(len(means.time)), plain=True)
        if means.lag > 1:  # otherwise it is a drift of the position, unless the velocity shows its edge
            yield ParitySignature("velocity", -means.time, smoothness=1, plain=True, head_start=means.lag)

    @classmethod
    def behind_fit(cls, evidence: MotionEvidence, kind: str, fitted: MotionPattern) -> MotionPattern | None:
        if (kind, fitted.signal) == (cls.kind, "position"):
            return _step(evidence, fitted)
        if step := _beside_filter(evidence, fitted):
            return step
        if (kind, fitted.signal) == (Drift.kind, "position") and velocity_jumped(evidence, fitted):
            words = "The velocity jumped, and has outrun the position since."
            return fitted._replace(signal="velocity", size=-fitted.size, evidence=words, alternatives=())
        return None


def _step(evidence: MotionEvidence, fitted: MotionPattern) -> MotionPattern:
    """A step is over at once. One that took several rows may be a gear's first crossing, and is followed."""
    reach = evidence.sensors.step_rows
    steps = np.diff(evidence.parity[max(fitted.onset - reach, 0) : fitted.onset + reach + 1]) / fitted.size
    clear = abs(fitted.size) > GRADUAL * evidence.sensors.row_noise[evidence.joint]
    if clear and steps.max(initial=0) < ONE_JUMP * steps.sum():
        return fitted._replace(alternatives=(*fitted.alternatives, GearBacklash.kind))
    return fitted._replace(lasting=False)


def _beside_filter(evidence: MotionEvidence, fitted: MotionPattern) -> MotionPattern | None:
    """A jump, after which the parity moves no more than the velocity's filter makes it.

    That error follows the acceleration. In a swinging motion, so does the position, and a gain seems to fit.
    """
    sensors, j, means = evidence.sensors, evidence.joint, evidence.means
    before = max(evidence.onset - sensors.step_rows - 1, 0)
    changes = np.diff(evidence.parity[before : evidence.alarm + SETTLED_ROWS])
    changes -= np.median(changes)
    row = int(np.argmax(abs(changes)))
    onset, size = before + row + 1, float(changes[row])
    first, count = -(-onset // evidence.mean_rows), ACCELERATION_MEANS
    if len(means.time) <= first + 2 * count or abs(size) < GRADUAL * noise_in(evidence.parity):
        return None
    if velocity_made_jump(evidence.velocity, onset, sensors.lag[j], size):
        return None
    speed = np.diff(means.travel[first:]) / (evidence.mean_rows * sensors.period)
    acceleration = (speed[count:] - speed[:-count]) / (count * evidence.mean_rows * sensors.period)
    if np.ptp(means.parity[first:]) > 2 * sensors.filter_error[j] * np.ptp(acceleration):
        return None
    words = "Position jumped, and has kept that offset as far as the filtered velocity can show."
    return MotionPattern(
        "position", size, words, onset, fit=fitted.fit, lasting=False, error=noise_in(evidence.parity)
    )
