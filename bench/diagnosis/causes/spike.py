"""A sensor gives one wild sample."""

import numpy as np

from bench.diagnosis.cause import CAUSES, Cause
from bench.diagnosis.evidence.readings import NOISE_PEAK, Pattern, Readings
from bench.diagnosis.evidence.shapes import outliers

ALONE = 4.0
"""A spike stands this many times further out than the rows within `NEIGHBOURS` of it."""
NEIGHBOURS = 5


@CAUSES.register("spike")
class Spike(Cause):
    """reading = truth + size, for one sample"""

    kind = "spike"
    advice = "Check the sensor's cable and the bus for transmission errors."
    recurs = True
    precedence = 4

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
