"""A sensor repeats one value."""

import numpy as np

from bench.core.samples import Array, Signal
from bench.diagnosis.cause import CAUSES, Cause
from bench.diagnosis.causes.delay import Delay
from bench.diagnosis.causes.quantization import Quantization
from bench.diagnosis.evidence.motion import DEAD_TRAVEL, MotionEvidence, MotionPattern
from bench.diagnosis.evidence.readings import CLEARLY, NOISE_PEAK, Pattern, Readings
from bench.diagnosis.evidence.shapes import noise_in

BRIEF_ROWS = 3
"""A position that pauses for fewer rows must catch up afterwards, or else a step has cancelled its motion."""


@CAUSES.register("stuck")
class Stuck(Cause):
    """reading = constant. Its size is for how long."""

    kind = "stuck"
    unit = "s"
    advice = "Check the sensor's cable and power, and whether its driver still receives new values."
    telling = "a stuck value does not change under any load"
    precedence = 2
    motion_precedence = 3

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
        elif not over and (
            _jumped(readings.values[: first + 1], readings.usual_noise) or not readings.values[first]
        ):
            alternatives = (Quantization.kind,)  # it may be one step of a grid that is coarser than the load
        return Pattern(seconds, words, first, last if over else None, alternatives)

    @classmethod
    def in_motion(cls, evidence: MotionEvidence) -> MotionPattern | None:
        return _paused(evidence) or _dead(evidence)


def _jumped(values: Array, noise: float) -> bool:
    """Whether the last value came with a jump. A sensor that sticks holds the value that it had."""
    changes = abs(np.diff(values))
    return bool(
        len(changes) and changes[-1] > max(np.nanmax(changes[:-1], initial=0) / 2, NOISE_PEAK * noise)
    )


def _paused(evidence: MotionEvidence) -> MotionPattern | None:
    if evidence.pause is None:
        return None
    signal, first, last, _ = evidence.pause
    during, after = evidence.parity[[last, min(last + 1, len(evidence.time) - 1)]] - evidence.parity[first]
    if signal == "position" and last - first < BRIEF_ROWS and abs(after) > abs(during) / 2:
        return None
    return _held(evidence, signal, first, last)


def _dead(evidence: MotionEvidence) -> MotionPattern | None:
    """A sensor that gives one value from the alarm on, whatever it read before: zero, for instance."""
    alarm = evidence.alarm
    for signal, values in evidence.signals if evidence.has_velocity else ():
        same = values[alarm:] == values[alarm]
        stop = len(values) if same.all() else alarm + int(same.argmin())
        settled = evidence.parity[alarm + evidence.sensors.step_rows : stop]
        if len(settled) and np.ptp(settled) > DEAD_TRAVEL:
            return _held(evidence, signal, min(evidence.onset, alarm), stop - 1)
    return None


def _held(evidence: MotionEvidence, signal: Signal, first: int, last: int) -> MotionPattern:
    seconds, lasting = float(evidence.time[last] - evidence.time[first]), last == len(evidence.time) - 1
    words = f"The {signal} did not change at all for {seconds:.3g} s, while the other signal showed motion."
    end = None if lasting else last
    # A joint that reads zero, or that leapt to its reading, may be within one step of a coarse grid.
    values = dict(evidence.signals)[signal][: max(first, evidence.alarm if lasting else 0) + 1]
    coarse = lasting and (not values[-1] or _jumped(values[: first + 1], noise_in(values[: first + 1])))
    return MotionPattern(
        signal,
        seconds,
        words,
        first,
        end,
        lasting=lasting,
        error=evidence.sensors.period / 2,
        alternatives=(Quantization.kind,) * bool(coarse),
    )
