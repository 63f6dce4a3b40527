"""A sensor's readings arrive late."""

from collections.abc import Iterator

import numpy as np

from bench.core.samples import Array
from bench.diagnosis.cause import CAUSES, Cause
from bench.diagnosis.evidence.loads import LoadEvidence, Signature
from bench.diagnosis.evidence.motion import Means, MotionEvidence, MotionPattern, ParitySignature
from bench.diagnosis.evidence.readings import CLEARLY, Pattern, Readings

LAGS = (0.08, 0.2, 0.5)
"""Seconds. A delay of the loads near one of these is fitted as a multiple of that one's effect."""
SAME_DELAY = 2.5
"""The delay that the parity shows must be within this factor of the pause that began it..."""
TRAILING_SHARE = 0.3
"""...and explain this fraction of the parity after it, over at least `FEWEST_ROWS` rows."""
FEWEST_ROWS = 6


@CAUSES.register("delay")
class Delay(Cause):
    """reading(t) = truth(t − size). A delay that sets in first shows as a pause of that length."""

    kind = "delay"
    unit = "s"
    advice = "Check the bus load, the driver's filter and the stamps of this signal."
    telling = "a late signal is right whenever the arm stands still"
    precedence = 1
    motion_precedence = 2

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

    @classmethod
    def in_motion(cls, evidence: MotionEvidence) -> MotionPattern | None:
        if evidence.pause is None:
            return None
        signal, first, last, seconds = evidence.pause
        pause = evidence.sensors.rows(seconds)
        after = slice(last + 2 + pause, None)
        speed, parity = evidence.mid_speed[after], evidence.parity[after]
        if len(speed) < pause + FEWEST_ROWS:
            return None
        speed, parity = speed - speed.mean(), parity - parity.mean()
        delay = float(speed @ parity / (speed @ speed + 1e-30)) * (-1 if signal == "position" else 1)
        explains = delay**2 * (speed @ speed) > TRAILING_SHARE * (parity @ parity)
        if not (explains and seconds / SAME_DELAY < delay < seconds * SAME_DELAY):
            return None
        words = f"The {signal} paused, and has trailed by {delay:.3g} s since."
        return MotionPattern(
            signal, delay, words, first, error=max(abs(delay - seconds), evidence.sensors.period) / 2
        )

    @classmethod
    def in_parity(cls, means: Means) -> Iterator[ParitySignature]:
        """A late position is short by size·v. A late velocity has missed size times its change."""
        yield ParitySignature("position", -means.speed, bounds=(0, np.inf))
        yield ParitySignature("velocity", means.speed, smoothness=1, bounds=(0, np.inf))
