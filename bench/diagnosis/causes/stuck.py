"""A sensor repeats one value."""

from bench.diagnosis.cause import CAUSES, Cause
from bench.diagnosis.evidence.readings import Pattern, Readings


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
        return Pattern(seconds, words, first, last if over else None)
