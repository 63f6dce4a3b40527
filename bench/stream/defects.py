"""Kernels that tell, row by row, whether an arm can have measured a joint row.

A row is an array (3, J) of positions, velocities and efforts, with NaN for what is not there.
"""

import math
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from bench.core.jit import subroutine
from bench.core.samples import Array
from bench.stream.stamps import LATEST_STAMP

ABSURD = 1e7
"""No signal is this large in any unit."""
NEAR = 0.2
"""Two poses of one instant that differ by less than this, in rad or m, may be of the same arm."""
FASTEST = 4.0
"""rad/s. Over at most `LONGEST_REACH` seconds, an arm is taken to move no faster."""
LONGEST_REACH = 0.25
FAR_LEAP = 1.0
"""A leap of this many rad, together with one of as many rad/s, is no encoder's fault."""
WILD_LEAP = 10.0
"""Nor is a leap of this many rad on several joints."""
LOOK_AHEAD = 4
"""The rows that are awaited before the first row, or a leap of most joints, is believed."""
STEADY_ROWS = 3
"""A misframed packet leaves plausible numbers too, so after garbage this many rows must agree."""
ZERO_POSE = 1e-3
"""A pose within this many rad of zero, plus the way of `ZERO_REACH` seconds, may be followed by zeros."""
ZERO_REACH = 0.04
MOVING = 5e-3
"""A joint moves if its velocity is above this many rad/s, and its position keeps going the same way."""
SLIDING = 0.05
"""Without a velocity, it moves if its position goes one way at this many rad/s for `STREAK_ROWS` rows."""
STREAK_ROWS = 7
SLOW_PERIOD = 0.03
"""With rows further apart than this many seconds, a joint can stop between two of them."""


class Defect(IntEnum):
    NONE = 0
    CORRUPT = 1
    FOREIGN = 2
    REPEATED = 3
    UNDECIDED = 4


FLAGS = np.dtype(
    [("good_time", float), ("time", float), ("steady_rows", int)]
    + [(name, bool) for name in ("garbled", "conflict", "has_velocity")]
)


class Memory(NamedTuple):
    """What is known of the rows before.

    Attributes:
        flags: One record of `FLAGS`: the stamps of ``good`` and ``before``, whether garbage came and how many
            rows have agreed since, and whether a second publisher and a velocity have shown themselves.
        good: The last row without a defect.
        before: The last row.
        rejected: The last row that was garbage.
        streak: For how many rows each joint has been moving, signed as its direction, shape (J,).
    """

    flags: np.ndarray
    good: Array
    before: Array
    rejected: Array
    streak: Array

    @classmethod
    def empty(cls, joints: int) -> "Memory":
        good, before, rejected = np.full((3, 3, joints), np.nan)
        return cls(
            np.array([(np.nan, np.nan, 0, False, False, False)], FLAGS),
            good,
            before,
            rejected,
            np.zeros(joints),
        )


@subroutine
def classify(time: Array, rows: Array, index: int, memory: Memory) -> tuple[Defect, bool, bool]:
    """Judge ``rows[index]``, and remember it unless it must wait for more rows.

    Returns its defect, whether it differs from the row before, and whether it is the first real row after the
    zeros that a driver sends while it starts.
    """
    flags, row = memory.flags[0], rows[index]
    defect = _defect(time, rows, index, memory)
    if defect == Defect.UNDECIDED:
        return defect, False, False
    changed, leaves_zeros = not _same(row, memory.before), False
    if defect == Defect.NONE:
        leaves_zeros = _is_zero(memory.good) and _far_from_zero(row, abs(time[index] - flags.good_time))
        if changed:
            _follow_motion(row, time[index] - flags.good_time, time[index] - flags.time, memory)
        _copy(row, memory.good)
    if defect == Defect.NONE or defect == Defect.REPEATED:
        flags.good_time = time[index]
    _copy(row, memory.before)
    flags.time = time[index]
    return defect, changed, leaves_zeros


@subroutine
def _defect(time: Array, rows: Array, index: int, memory: Memory) -> Defect:
    flags, row, good, now = memory.flags[0], rows[index], memory.good, time[index]
    size, elapsed = largest(row), abs(now - flags.good_time)
    if math.isnan(size) or not abs(now) < LATEST_STAMP:
        return Defect.CORRUPT
    if size >= ABSURD:
        return _garbage(row, memory)
    if flags.garbled:
        steady = _leaps(row, memory.before, _reach(now - flags.time)) == 0
        flags.steady_rows = flags.steady_rows + 1 if steady else 0
        back = not math.isnan(elapsed) and _leaps(row, good, _reach(elapsed)) == 0
        flags.garbled = flags.steady_rows < STEADY_ROWS and not back
        return Defect.CORRUPT if flags.garbled else Defect.NONE
    if math.isnan(elapsed):
        return _first_defect(time, rows, index, memory)
    if size == 0:
        flags.conflict |= _far_from_zero(good, elapsed)
        return Defect.FOREIGN if flags.conflict else Defect.NONE
    if _same(row, good):
        return Defect.REPEATED if now != flags.time and _is_moving(memory) else Defect.NONE
    leaps = _leaps(row, good, _reach(elapsed))
    if (leaps or (flags.conflict and _same(row, memory.rejected))) and _is_bare(row) and not _is_bare(good):
        return _defect_of_leap(time, rows, index, memory)
    if leaps < max(2, row.shape[1] / 2) or elapsed > LONGEST_REACH or _is_zero(good):
        return Defect.NONE
    # An encoder's fault, however large, leaves the velocity alone.
    wild = _leaps(row, good, WILD_LEAP) > 0
    for j in range(row.shape[1]):
        wild |= abs(row[1, j] - good[1, j]) > FAR_LEAP
    if wild and _leaps(row, good, FAR_LEAP) >= max(2, row.shape[1] / 2):
        return _garbage(row, memory)
    most = leaps > 2 or leaps == row.shape[1]
    return _defect_of_leap(time, rows, index, memory) if most else Defect.NONE


@subroutine
def _first_defect(time: Array, rows: Array, index: int, memory: Memory) -> Defect:
    """Nothing vouches for the first row but the rows after it."""
    if index + LOOK_AHEAD >= len(time):
        return Defect.UNDECIDED
    row = rows[index]
    for later in range(index + LOOK_AHEAD - 1, index + LOOK_AHEAD + 1):
        size, elapsed = largest(rows[later]), abs(time[later] - time[index])
        if not 0 < size < ABSURD or not elapsed < 2 * LOOK_AHEAD * LONGEST_REACH:
            return Defect.NONE
        if largest(row) == 0:
            if not _far_from_zero(rows[later], elapsed) or _leaps(row, rows[later], FASTEST * elapsed) == 0:
                return Defect.NONE
        elif _leaps(row, rows[later], NEAR + FASTEST * elapsed) < max(2, row.shape[1] / 2):
            return Defect.NONE
    if largest(row) > 0:
        return Defect.CORRUPT
    memory.flags[0].conflict = True
    return Defect.FOREIGN


@subroutine
def _defect_of_leap(time: Array, rows: Array, index: int, memory: Memory) -> Defect:
    """A leap is the encoders' if they stay there, and the stream's if the arm is back within a few rows."""
    flags, row = memory.flags[0], rows[index]
    for later in range(index + 1, index + LOOK_AHEAD + 1):
        if later == len(time):
            return Defect.UNDECIDED
        back = _leaps(rows[later], memory.good, _reach(time[later] - flags.good_time)) == 0
        if back and largest(rows[later][:1]) > 0 and not _same(rows[later], row):
            foreign = _same(row, memory.rejected) or (_is_bare(row) and not _is_bare(memory.good))
            flags.conflict |= foreign
            _copy(row, memory.rejected)
            return Defect.FOREIGN if foreign else Defect.CORRUPT
    return Defect.NONE


@subroutine
def _garbage(row: Array, memory: Memory) -> Defect:
    flags = memory.flags[0]
    if largest(row) < ABSURD and _same(row, memory.rejected):
        return Defect.FOREIGN
    flags.garbled, flags.steady_rows = True, 0
    _copy(row, memory.rejected)
    return Defect.CORRUPT


@subroutine
def _follow_motion(row: Array, elapsed: float, step: float, memory: Memory) -> None:
    streak, flags = memory.streak, memory.flags[0]
    flags.has_velocity = flags.has_velocity or largest(row[1:2]) > 0
    for j in range(len(streak)):
        moved = row[0, j] - memory.good[0, j]
        if flags.has_velocity:
            # Some drives report one count of velocity at rest, so the position must agree, if it is known.
            agrees = not moved * row[1, j] <= 0
            streak[j] = min(abs(streak[j]) + 2, STREAK_ROWS) if agrees else max(abs(streak[j]) - 1, 0)
        elif abs(moved) > SLIDING * elapsed and step < SLOW_PERIOD:
            streak[j] = (streak[j] if streak[j] * moved > 0 else 0) + math.copysign(1, moved)
        else:
            streak[j] = 0


@subroutine
def _is_moving(memory: Memory) -> bool:
    moving = False
    for j in range(len(memory.streak)):
        if memory.flags[0].has_velocity:
            moving |= abs(memory.good[1, j]) > MOVING and memory.streak[j] > 2
        else:
            moving |= abs(memory.streak[j]) >= STREAK_ROWS
    return moving


@subroutine
def largest(row: Array) -> float:
    """The largest magnitude, or NaN if no value is there."""
    size = -1.0
    for value in row.flat:
        size = abs(value) if abs(value) > size else size
    return size if size >= 0 else np.nan


@subroutine
def _is_zero(row: Array) -> bool:
    return not abs(row[0, 0]) > 0 and largest(row) == 0


@subroutine
def _same(row: Array, other: Array) -> bool:
    for index in range(row.size):
        one, two = row.flat[index], other.flat[index]
        if one != two and not (math.isnan(one) and math.isnan(two)):
            return False
    return True


@subroutine
def _copy(row: Array, into: Array) -> None:
    for index in range(row.size):
        into.flat[index] = row.flat[index]


@subroutine
def _is_bare(row: Array) -> bool:
    """Whether a row has positions alone, as those of joint_state_publisher do."""
    return not largest(row[1:]) > 0


@subroutine
def _reach(elapsed: float) -> float:
    return NEAR + FASTEST * min(abs(elapsed), LONGEST_REACH)


@subroutine
def _leaps(row: Array, other: Array, reach: float) -> int:
    """How many joints are further apart than ``reach``, not counting the turn or two of a wrap."""
    count = 0
    for j in range(row.shape[1]):
        apart = abs(row[0, j] - other[0, j])
        count += apart > reach and abs(apart - 2 * math.pi) > reach and abs(apart - 4 * math.pi) > reach
    return count


@subroutine
def _far_from_zero(row: Array, elapsed: float) -> bool:
    """Whether an arm cannot have moved between this row and the pose of all zeros."""
    speed = largest(row[1:2])
    return largest(row[:1]) > ZERO_POSE + (FASTEST if math.isnan(speed) else speed) * min(
        2 * elapsed, ZERO_REACH
    )
