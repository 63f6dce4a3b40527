"""A sensor repeats one value."""

import numpy as np

from bench.core.samples import Array
from bench.diagnosis.cause import CAUSES, Cause
from bench.diagnosis.causes.delay import Delay
from bench.diagnosis.causes.quantization import Quantization
from bench.diagnosis.evidence.readings import CLEARLY, NOISE_PEAK, Pattern, Readings


@CAUSES.register("stuck")
class Stuck(Cause):
    """reading = constant. Its size is for how long."""

    kind = "stuck"
    unit = "s"
    advice = "Check the sensor's cable and power, and whether its driver still receives new values."
    telling = "a stuck value does not change under any load"
    precedence = 2

    @classmethod
    def in_readings(cls, readings: Readings) -> Pattern | None:
        if readings.freeze is None:
            return None
        first, last = readings.freeze
        seconds, over = (last - first) * readings.period, last + 1 < len(readings.values)
        words = "The value did not change at all, while the load did."
        alternatives: tuple[str, ...] = ()
        if over and readings.lag_after_hold() > -CLEARLY:
            alternatives = (Delay.kind,)  # the load changes too little to show whether it has caught up
        elif not over and (_jumped(readings.values[: first + 1], readings.usual_noise) or not readings.values[first]):
            alternatives = (Quantization.kind,)  # it may be one step of a grid that is coarser than the load
        return Pattern(seconds, words, first, last if over else None, alternatives)


def _jumped(values: Array, noise: float) -> bool:
    """Whether the last value came with a jump. A sensor that sticks holds the value that it had."""
    changes = abs(np.diff(values))
    return bool(len(changes) and changes[-1] > max(np.nanmax(changes[:-1], initial=0), NOISE_PEAK * noise))
