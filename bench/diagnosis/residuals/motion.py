"""The residuals of position and velocity, row by row.

Each kernel fills the rows from ``start`` up to ``stop`` of a buffer. They run in sequence and carry their
state in arrays, so the result does not depend on how the stream is cut.
"""

import math

import numpy as np

from bench.core.buffer import RollingBuffer
from bench.core.jit import kernel, subroutine
from bench.core.samples import Array
from bench.diagnosis.residuals.consistency import Constants, ParityState, Rows, add_jumps, add_parity
from bench.diagnosis.residuals.sensors import BRIEF_SECONDS, SensorModel

LONGEST_LAG = 0.015
"""A velocity that trails by more seconds than this is no use to the dynamics."""
WRAP_TOLERANCE = 0.5
"""A jump within this many radians of a full turn is a wrap, on a joint that can wrap."""
SLOPE_SECONDS = 0.03
"""Without a timely velocity, the speed is the slope of the position over this long."""
RINGING_SECONDS = 0.15
"""The time constant with which an arm stops ringing after a hard stop."""
HIDDEN_ACCELERATION = 4.0
"""Lost rows may hide a hard stop, so they count as an excess acceleration of this many rad/s²..."""
HIDING_SECONDS = (0.015, 1.0)
"""...if the time between the rows around them is within these bounds."""
NEGLIGIBLE = 1e-6
"""A smaller excess acceleration, in rad/s², is zero. Subnormal numbers would be slow."""


class MotionResiduals:
    """Fills the `tracks` of a buffer whose ``time``, ``age``, ``starts`` and ``readings`` have been set."""

    def __init__(self, sensors: SensorModel) -> None:
        count = len(sensors.joints)
        self._constants = Constants.of(sensors)
        self._timely_gain = np.where(abs(sensors.lag) < LONGEST_LAG, sensors.gain, np.nan)
        self._unwrapped = np.array([np.full(count, np.nan), np.zeros(count)])
        self._heard = np.zeros(2, bool)
        self._parity = ParityState.empty(count)

    @staticmethod
    def tracks(count: int) -> dict[str, tuple[int, ...]]:
        """The shape of one row of each track, for ``count`` joints. `Rows` says what they hold."""
        per_joint = dict.fromkeys(("parity", "jumps", "course", "speed"), (count,))
        return per_joint | dict.fromkeys(("blind", "excess_acceleration"), ())

    def update(self, buffer: RollingBuffer) -> None:
        """Unwrap the positions of the buffer's latest rows, and work out their residuals."""
        rows, span = Rows(*map(buffer.__getitem__, Rows._fields)), (buffer.start, buffer.stop)
        _update(rows, *span, self._constants, self._timely_gain, self._unwrapped, self._heard, self._parity)


@kernel(allocates=False)
def _update(
    rows: Rows,
    start: int,
    stop: int,
    constants: Constants,
    timely_gain: Array,
    unwrapped: Array,
    heard: np.ndarray,
    parity: ParityState,
) -> None:
    _unwrap(rows.readings[start:stop], constants.wraps, unwrapped[0], unwrapped[1])
    _blank_placeholders(rows, start, stop, heard)
    add_parity(rows, start, stop, constants, parity)
    add_jumps(rows, start, stop, constants)
    _track_motion(rows, start, stop, constants, timely_gain)


@subroutine
def _unwrap(readings: Array, wraps: Array, last: Array, turns: Array) -> None:
    """``last`` is each joint's last position, and ``turns`` what has been added to it, in radians."""
    for row in range(len(readings)):
        for j in range(len(wraps)):
            moved = readings[row, j] + turns[j] - last[j]
            if wraps[j] and abs(abs(moved) - 2 * math.pi) < WRAP_TOLERANCE:
                turns[j] -= math.copysign(2 * math.pi, moved)
            readings[row, j] += turns[j]
            if not math.isnan(readings[row, j]):
                last[j] = readings[row, j]


@subroutine
def _blank_placeholders(rows: Rows, start: int, stop: int, heard: np.ndarray) -> None:
    """Blank the velocity and the effort for as long as each has only been zero: it is not provided."""
    joints = rows.parity.shape[1]
    for row in range(start, stop):
        for signal in range(len(heard)):
            if not heard[signal]:
                first = (signal + 1) * joints
                for column in range(first, first + joints):
                    heard[signal] |= abs(rows.readings[row, column]) > 0
                for column in range(first, first if heard[signal] else first + joints):
                    rows.readings[row, column] = np.nan
        rows.blind[row] = not heard[0]


@subroutine
def _track_motion(rows: Rows, start: int, stop: int, constants: Constants, gain: Array) -> None:
    """Estimate each joint's speed, and by how much the arm lately exceeded its usual accelerations.

    A joint whose ``gain`` is NaN has no timely velocity, and gets the slope of its position instead.
    """
    time, age, readings, period, joints = rows.time, rows.age, rows.readings, constants.period, len(gain)
    brief, long = max(1, round(BRIEF_SECONDS / period)), max(1, round(SLOPE_SECONDS / period))
    decay = math.exp(-period / RINGING_SECONDS)
    for row in range(start, stop):
        excess = rows.excess_acceleration[row - 1] * decay
        if max(constants.longest_step, HIDING_SECONDS[0]) < time[row] - time[row - 1] < HIDING_SECONDS[1]:
            excess = max(excess, HIDDEN_ACCELERATION)
        back = int(min(long, age[row]))
        per_second = 1 / max(time[row] - time[row - brief], brief * period)
        for j in range(joints):
            estimate = gain[j] * readings[row, joints + j]
            if math.isnan(estimate):
                estimate = (readings[row, j] - readings[row - back, j]) / (time[row] - time[row - back])
            rows.speed[row, j] = estimate if math.isfinite(estimate) else rows.speed[row - 1, j]
            acceleration = abs(readings[row, joints + j] - readings[row - brief, joints + j]) * per_second
            if age[row] >= brief and acceleration - constants.usual_acceleration[j] > excess:
                excess = acceleration - constants.usual_acceleration[j]
        rows.excess_acceleration[row] = excess if excess > NEGLIGIBLE else 0.0
