"""A sensor has turned noisy."""

import numpy as np

from bench.diagnosis.cause import CAUSES, Cause
from bench.diagnosis.evidence.motion import MotionEvidence, MotionPattern
from bench.diagnosis.evidence.readings import Pattern, Readings
from bench.diagnosis.evidence.shapes import noise_in
from bench.diagnosis.residuals.sensors import BRIEF_SECONDS

FEWEST_ROWS = 8
"""Fewer values do not tell noise from a step or a spike."""
MEASURED_SECONDS = 1.0
"""The noise is measured over this long after the alarm, and is over once it has been gone for as long."""
ROUGHER = 2.5
"""Noise counts if it is this many times as strong as before."""
LEAST_SHARE = 0.4
"""Noise can have raised an alarm if its standard deviation is this share of what that takes."""
SMOOTH = 0.4
"""Second differences that correlate more than this from row to row are an oscillation, and no noise."""
VELOCITYS_PART = 0.43
"""The position is to blame if the velocity's noise accounts for less than this fraction of the parity's."""
PEAK = 4.0
"""Noise reaches this many standard deviations, and its random walk `WALK_PEAK` within a second."""
WALK_PEAK = 6.0


@CAUSES.register("noise")
class Noise(Cause):
    """reading = truth + white noise whose standard deviation is the size"""

    kind = "noise"
    advice = "Check the sensor's shielding, grounding and connectors."
    telling = "noise stays while the arm stands still"
    precedence = 3
    motion_precedence = 4

    @classmethod
    def in_readings(cls, readings: Readings) -> Pattern | None:
        start = max(readings.alarm - 2, 0)
        after = readings.values[start : start + max(round(MEASURED_SECONDS / readings.period), FEWEST_ROWS)]
        after = after[np.isfinite(after)]
        if len(after) < FEWEST_ROWS:
            return None
        noise, bends = noise_in(after), np.diff(after, 2)
        # The second differences of white noise alternate, and those of a ringing arm do not.
        if bends[1:] @ bends[:-1] > 0 or noise < max(
            ROUGHER * readings.usual_noise, LEAST_SHARE * readings.excursion
        ):
            return None
        # Page's cumulative sum falls before the noise and after it, and rises while it lasts.
        rough = np.cumsum(np.nan_to_num(abs(np.diff(readings.values, 2)) - noise))
        first = int(np.argmin(rough[: start + 1]))
        last = first + int(np.argmax(rough[first:]))
        over = (len(rough) - last) * readings.period > MEASURED_SECONDS
        return Pattern(
            noise,
            "The signal was several times rougher than before.",
            first + 2,
            last if over else None,
            fit=0.0,
        )

    @classmethod
    def in_motion(cls, evidence: MotionEvidence) -> MotionPattern | None:
        sensors, j, after = evidence.sensors, evidence.joint, evidence.aftermath
        bends = np.diff(evidence.parity[after], 2)
        if len(bends) < FEWEST_ROWS + 2 or bends[1:] @ bends[:-1] > SMOOTH * (bends @ bends):
            return None
        before = slice(max(evidence.onset // 2, 3))
        in_parity, in_velocity = noise_in(evidence.parity[after]), noise_in(evidence.velocity[after])
        rough = in_parity > ROUGHER * max(noise_in(evidence.parity[before]), sensors.row_noise[j])
        # The trapezoid rule and the lag pass this much of the velocity's noise on to the parity's roughness.
        passed_on = float(np.hypot(sensors.period / np.sqrt(12), sensors.lag[j]))
        if rough and in_velocity * passed_on < VELOCITYS_PART * in_parity:
            pattern = MotionPattern(
                "position", in_parity, "The position turned rough, and the velocity did not.", evidence.onset
            )
        elif rough or _walks(evidence, in_velocity, noise_in(evidence.velocity[before])):
            # The controller adds real roughness to the velocity, which the parity does not show.
            size = min(in_velocity, in_parity / passed_on)
            pattern = MotionPattern(
                "velocity", size, "The velocity turned rough, and the position did not.", evidence.onset
            )
        else:
            return None
        if not evidence.could_alarm(pattern.signal, PEAK * pattern.size):
            return None
        return pattern._replace(error=pattern.size / np.sqrt(len(bends)))


def _walks(evidence: MotionEvidence, noise: float, noise_before: float) -> bool:
    """Whether velocity noise made the parity wander. At a high rate, it hardly makes the parity rough."""
    sensors, j = evidence.sensors, evidence.joint
    healthy = sensors.scatter[j] * (1 - sensors.memory[j]) / np.sqrt(BRIEF_SECONDS * sensors.period)
    return (
        noise > PEAK * max(noise_before, healthy)
        and WALK_PEAK * noise * np.sqrt(sensors.period) > evidence.excursion
    )
