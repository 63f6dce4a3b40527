"""A sensor has turned noisy."""

import numpy as np

from bench.diagnosis.cause import CAUSES, Cause
from bench.diagnosis.evidence.readings import Pattern, Readings
from bench.diagnosis.evidence.shapes import noise_in

FEWEST_ROWS = 8
"""Fewer values do not tell noise from a step or a spike."""
MEASURED_SECONDS = 1.0
"""The noise is measured over this long after the alarm, and is over once it has been gone for as long."""
ROUGHER = 2.5
"""Noise counts if it is this many times as strong as before."""
LEAST_SHARE = 0.4
"""Noise can have raised an alarm if its standard deviation is this share of what that takes."""


@CAUSES.register("noise")
class Noise(Cause):
    """reading = truth + white noise whose standard deviation is the size"""

    kind = "noise"
    advice = "Check the sensor's shielding, grounding and connectors."
    telling = "noise stays while the arm stands still"
    precedence = 3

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
            noise, "The signal was several times rougher than before.", first + 2, last if over else None, fit=0.0
        )
