"""A sensor's readings arrive late."""

from collections.abc import Iterator

import numpy as np

from bench.core.samples import Array, Signal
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
FEWEST_SHIFTED, SHIFT_LEFT = 3, 0.15
"""A delay of so many 10 ms means or more is found by shifting one signal. It may leave this fraction of the
squared error that the best gain and offset leave."""


@CAUSES.register("delay")
class Delay(Cause):
    """reading(t) = truth(t − size). A delay that sets in first shows as a pause of that length."""

    kind = "delay"
    unit = "s"
    advice = "Check the bus load, the driver's filter and the stamps of this signal."
    telling = "a late signal is right whenever the arm stands still"
    precedence = 1
    motion_precedence = 1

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
        return (_shifted(evidence) or _trailing(evidence)) if evidence.has_velocity else None

    @classmethod
    def in_parity(cls, means: Means) -> Iterator[ParitySignature]:
        """A late position is short by size·v. A late velocity has missed size times its change."""
        yield ParitySignature("position", -means.speed, bounds=(0, np.inf))
        yield ParitySignature("velocity", means.speed, smoothness=1, bounds=(0, np.inf))


def _shifted(evidence: MotionEvidence) -> MotionPattern | None:
    """One signal repeats the other's motion later. This holds however much the speed changes meanwhile."""
    means, pause = evidence.means, evidence.pause
    first = (max(evidence.alarm, pause.last) if pause else evidence.alarm) // evidence.mean_rows + 1
    moved, travelled = np.diff(means.position), np.diff(means.travel)
    if len(moved) - first < 2 * FEWEST_ROWS or first <= FEWEST_SHIFTED:
        return None
    # A late signal may make the servo oscillate, and then either one nearly repeats the other.
    fits: list[tuple[float, int, Signal]] = [
        (*_best_shift(moved[first:], travelled), "position"),
        (*_best_shift(travelled[first:], moved), "velocity"),
    ]
    left, shift, signal = min(fits)
    if shift < FEWEST_SHIFTED or left > SHIFT_LEFT:
        return None
    seconds = evidence.mean_rows * evidence.sensors.period
    words = f"The {signal} repeats the other signal's motion {shift * seconds:.3g} s later."
    onset = pause.first if pause else evidence.onset
    return MotionPattern(signal, shift * seconds, words, onset, error=seconds / 2)


def _best_shift(late: Array, timely: Array) -> tuple[float, int]:
    """The squared error that the best shift leaves, over that of a gain and an offset, and the shift.

    Both series end together, and ``timely`` begins earlier.
    """
    count, energies = len(late), np.cumsum(np.r_[0, timely**2])
    errors = (energies[count:] - energies[:-count] - 2 * np.correlate(timely, late) + late @ late)[::-1]
    late, timely = late - late.mean(), timely[-count:] - timely[-count:].mean()
    unshifted = late @ late - (late @ timely) ** 2 / (timely @ timely + 1e-30)
    return (float(errors.min() / unshifted) if unshifted > 1e-20 else np.inf), int(np.argmin(errors))


def _trailing(evidence: MotionEvidence) -> MotionPattern | None:
    """A signal paused, and since then the parity has followed the speed times that pause."""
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
