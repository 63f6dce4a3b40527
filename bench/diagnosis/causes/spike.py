"""A sensor gives one wild sample."""

import numpy as np

from bench.diagnosis.cause import CAUSES, Cause
from bench.diagnosis.evidence.motion import CAUSED, MotionEvidence, MotionPattern
from bench.diagnosis.evidence.readings import NOISE_PEAK, Pattern, Readings
from bench.diagnosis.evidence.shapes import noise_in, outliers

ALONE = 4.0
"""A spike stands this many times further out than the rows within `NEIGHBOURS` of it."""
NEIGHBOURS = 5

MOST = 0.6
"""A position's spike is this fraction of the parity's excursion, or more."""
PASSED_ON = (0.6, 2.5)
"""A velocity's spike moves the parity by between these multiples of what its size predicts."""


@CAUSES.register("spike")
class Spike(Cause):
    """reading = truth + size, for one sample"""

    kind = "spike"
    advice = "Check the sensor's cable and the bus for transmission errors."
    recurs = True
    precedence = 4
    motion_precedence = 5

    @classmethod
    def in_readings(cls, readings: Readings) -> Pattern | None:
        known = np.flatnonzero(np.isfinite(readings.values))
        if len(known) <= NEIGHBOURS:
            return None
        spikes = outliers(readings.values[known])
        peak = int(np.argmax(abs(spikes) * (known <= readings.alarm) * ~readings.jolted[known]))
        around = np.sort(abs(spikes[max(peak - NEIGHBOURS, 0) : peak + NEIGHBOURS + 1]))
        if peak + NEIGHBOURS >= len(known) or abs(spikes[peak]) <= max(
            readings.excursion, NOISE_PEAK * readings.usual_noise, ALONE * around[-2]
        ):
            return None
        if readings.jolted[row := int(known[peak])]:
            return None
        return Pattern(float(spikes[peak]), "One value stood far off its neighbours.", row, row)

    @classmethod
    def in_motion(cls, evidence: MotionEvidence) -> MotionPattern | None:
        # The last two rows of each series have too few neighbours to be judged.
        upto, period = slice(evidence.alarm + evidence.sensors.step_rows + 3), evidence.sensors.period
        in_position = outliers(evidence.parity[upto])[:-2]
        # A joint that accelerates would hide a spike in the slope of its velocity.
        velocity = evidence.velocity[upto]
        slope = np.median(np.nan_to_num(np.diff(velocity[-2 * NEIGHBOURS :])))
        in_velocity = np.nan_to_num(outliers(velocity - slope * np.arange(len(velocity)))[:-2])
        in_velocity[: max(evidence.onset - NEIGHBOURS, 0)] = 0
        row = int(np.argmax(abs(in_velocity)))
        # It moves the parity by T·size for good, and in its own row by (T/2 + τ)·size. The larger is clearer.
        lag = evidence.sensors.lag[evidence.joint]
        seconds, rows = (period / 2 + lag, 1) if lag > period / 2 else (period, 2)
        parted = np.diff(evidence.parity[max(row - 1, 0) : row + rows]).sum()
        expected = -in_velocity[row] * seconds
        if abs(expected) > CAUSED * evidence.excursion and PASSED_ON[0] < parted / expected < PASSED_ON[1]:
            words = "One velocity stood far off its neighbours, and the position did not follow."
            size, error = (
                float(-parted / seconds),
                float(evidence.sensors.row_noise[evidence.joint] / seconds),
            )
            return MotionPattern("velocity", size, words, row, row, lasting=False, error=error)
        row = int(np.argmax(abs(in_position)))
        if abs(in_position[row]) <= MOST * evidence.excursion:
            return None
        words, error = "One position stood far off its neighbours.", noise_in(evidence.parity)
        return MotionPattern("position", float(in_position[row]), words, row, row, lasting=False, error=error)
