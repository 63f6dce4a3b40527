"""A sensor's readings arrive late."""

from collections.abc import Iterator

import numpy as np

from bench.core.samples import Array
from bench.diagnosis.cause import CAUSES, Cause
from bench.diagnosis.evidence.loads import LoadEvidence, Signature
from bench.diagnosis.evidence.readings import CLEARLY, Pattern, Readings

LAGS = (0.08, 0.2, 0.5)
"""Seconds. A delay of the loads near one of these is fitted as a multiple of that one's effect."""


@CAUSES.register("delay")
class Delay(Cause):
    """reading(t) = truth(t − size). A delay that sets in first shows as a pause of that length."""

    kind = "delay"
    unit = "s"
    advice = "Check the bus load, the driver's filter and the stamps of this signal."
    telling = "a late signal is right whenever the arm stands still"
    precedence = 1

    @classmethod
    def in_readings(cls, readings: Readings) -> Pattern | None:
        if readings.freeze is None or readings.lag_after_hold() <= CLEARLY:
            return None
        first, last = readings.freeze
        seconds = (last - first) * readings.period
        return Pattern(
            seconds, f"The value paused, and has trailed the load by {seconds:.3g} s since.", first
        )

    @classmethod
    def in_loads(cls, evidence: LoadEvidence) -> Iterator[Signature]:
        time, expected = evidence.time, evidence.expected
        for lag in LAGS:

            def seconds(sizes: Array, age: float, lag: float = lag) -> float:
                return float(lag * sizes[0]) if 0 < sizes[0] < 2 else np.nan

            late = np.column_stack([np.interp(time - lag, time, column) for column in expected.T])
            words = "The {signal} trails the load by {size:.3g} s."
            yield Signature((late - expected)[..., None], words, 2.5, seconds, by_channel=True)
