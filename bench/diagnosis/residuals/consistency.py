"""The two running residuals of a joint's position: against its velocity, and against its own course.

The first is a parity relation, an equation between sensors that holds whatever the arm does. Over a step of
T seconds, with the trapezoid rule, a gain g and a lag τ from the calibration, the parity grows by

    e = Δq − g·T·(v₀ + v₁)/2 − τ·(v₁ − v₀).

An error δ of the step's duration adds g·v·δ to every joint's e at once, which tells it from a fault.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from bench.core.jit import subroutine
from bench.core.samples import Array
from bench.diagnosis.residuals.sensors import SensorModel

REPEAT_SECONDS = 0.2
"""A driver may publish the same sample again for this long. By then the guard has called it frozen."""
REPEAT_SPEED = 1e-3
"""A joint that repeats its sample at more than this many rad/s has not been read again."""
NOISE_SIGMAS = 4.0
"""An error within this many standard deviations is noise or jitter."""
HARDEST = 12.0
"""Between two rows, any arm may have accelerated at this many rad/s², or at twice its usual most..."""
SLOWEST_TOP_SPEED = 2.0
"""...and moved at twice its top speed, which is taken to be at least this many rad/s."""
SLIP_PERIODS = 3.0
"""The duration of a step may be wrong by so many periods, and so may the sum over about `SLIP_ROWS` rows.
More than that is no slip of the clock, but a wrong gain."""
SLIP_ROWS = 50
SLIP_TOLERANCE = 0.12
"""A slip must explain each joint's error to within this fraction."""
STEADY_JITTER = 0.06
"""Slips are taken off only where the stamps scatter by less than this fraction of a period. With more, a slip
cannot be told from jitter, which the limits then allow for."""


class Rows(NamedTuple):
    """The tracks of a buffer of rows, each of shape (N,) or (N, J) but ``readings``.

    Attributes:
        age: The rows since the segment began.
        starts: Whether rows were lost before a row.
        blind: Whether no velocity has come so far.
        parity: The running sum of the parity's errors.
        jumps: The running sum of the position's departures from its course, one row late.
        course: The speed of that course, which a jump does not disturb.
        speed: The best estimate of the joint's speed.
        excess_acceleration: By how much any joint lately exceeded its usual acceleration, rad/s².
    """

    time: Array
    age: Array
    starts: Array
    readings: Array
    blind: Array
    parity: Array
    jumps: Array
    course: Array
    speed: Array
    excess_acceleration: Array


class Constants(NamedTuple):
    """What the kernels need of a `SensorModel`. ``noise`` is that of one step's error.

    Sensors that have not been fitted yet are not ``steady``, because an unknown lag can pass for a slip.
    """

    period: float
    stamp_scatter: float
    longest_step: float
    steady: bool
    fastest: float
    hardest: float
    wraps: Array
    gain: Array
    lag: Array
    noise: Array
    usual_acceleration: Array

    @classmethod
    def of(cls, sensors: SensorModel) -> "Constants":
        return cls(
            *(sensors.period, sensors.stamp_scatter, sensors.longest_step),
            steady=bool(sensors.resolution.any() and sensors.stamp_scatter < STEADY_JITTER * sensors.period),
            fastest=2 * float(sensors.top_speed.max(initial=SLOWEST_TOP_SPEED)),
            hardest=float((2 * sensors.usual_acceleration).max(initial=HARDEST)),
            wraps=sensors.wraps,
            gain=sensors.gain,
            lag=sensors.lag,
            noise=sensors.row_noise + 1e-9,
            usual_acceleration=sensors.usual_acceleration,
        )


_JOINT = np.dtype(
    [
        (name, float)
        for name in ("time", "position", "velocity", "effort", "error", "speed", "elapsed", "slack")
    ]
)


class ParityState(NamedTuple):
    """What `add_parity` carries from row to row.

    Attributes:
        joints: For each joint, its last fresh sample, and of the step up to it: the parity's error (NaN if
            there was no step), the mean speed, the duration, and the error that lost rows could explain.
        slips: The recent sum of the clock's slips in seconds, and the rows since an irregular step.
    """

    joints: np.ndarray
    slips: Array

    @classmethod
    def empty(cls, count: int) -> "ParityState":
        joints = np.zeros(count, _JOINT)
        joints["time"] = np.nan
        return cls(joints, np.array([0.0, SLIP_ROWS]))


@subroutine
def add_parity(rows: Rows, start: int, stop: int, constants: Constants, state: ParityState) -> None:
    """Add up the parity's errors, less the slips of the clock and what lost rows could explain."""
    time, readings, parity, starts, age = rows.time, rows.readings, rows.parity, rows.starts, rows.age
    (joints, slips), count = state, len(state.joints)
    for row in range(start, stop):
        suspect = False
        for j in range(count):
            sample = (time[row], readings[row, j], readings[row, count + j], readings[row, 2 * count + j])
            _step(joints[j], sample, j, constants)
            suspect |= abs(joints[j].error) > 2 * NOISE_SIGMAS * constants.noise[j]
        slips[0] *= 1 - 1 / SLIP_ROWS
        slips[1] = 0 if time[row] - time[row - 1] > constants.longest_step else slips[1] + 1
        slip = _slip(constants, state) if suspect and constants.steady else 0.0
        slips[0] += slip
        broke = starts[row] != 0 or age[row] == 0
        for j in range(count):
            error = joints[j].error - slip * joints[j].speed
            if broke or joints[j].slack:
                error = _across_gap(error, joints[j], j, broke, age[row] == 0, constants)
            parity[row, j] = parity[row - 1, j] + (0.0 if math.isnan(error) else error)


@subroutine
def _step(joint: Any, sample: tuple[float, ...], j: int, constants: Constants) -> None:
    """Work out one joint's step up to a sample, unless that has nothing new."""
    time, position, velocity, effort = sample
    elapsed, moved, change = time - joint.time, position - joint.position, velocity - joint.velocity
    repeated = moved == change == 0 and abs(velocity) > REPEAT_SPEED and not abs(effort - joint.effort) > 0
    joint.error = np.nan
    if math.isnan(position + velocity) or (repeated and 0 < elapsed < REPEAT_SECONDS):
        return
    joint.time, joint.position, joint.velocity, joint.effort = time, position, velocity, effort
    if elapsed > 0:
        joint.speed, joint.elapsed = constants.gain[j] * (velocity - change / 2), elapsed
        joint.error = moved - elapsed * joint.speed - constants.lag[j] * change
        # Full acceleration for half of the time, and full braking after it, leave the trapezoid by a·T²/4.
        swerve = elapsed * min(abs(change) / 2 + constants.hardest * elapsed / 4, constants.fastest)
        joint.slack = swerve if elapsed > constants.longest_step and not repeated else 0.0


@subroutine
def _slip(constants: Constants, state: ParityState) -> float:
    """By how much the step's duration was wrong, as when a packet is resent or skipped; otherwise zero.

    The estimate δ = Σ(e·v/σ²) / Σ(v²/σ²) is rounded to whole periods, so that the stamps' jitter still
    cancels from row to row. It must explain every joint's error, and two joints must vouch for it. One is
    enough if the stream was irregular just now.
    """
    pull = information = elapsed = 0.0
    for j in range(len(state.joints)):
        joint = state.joints[j]
        if not math.isnan(joint.error):
            pull += joint.error * joint.speed / constants.noise[j] ** 2
            information += (joint.speed / constants.noise[j]) ** 2
            elapsed = joint.elapsed
    period, estimate, witnesses = constants.period, pull / information, 0
    slip = period * np.rint(estimate / period)
    whole = abs(estimate - slip) < SLIP_TOLERANCE * period + NOISE_SIGMAS * constants.stamp_scatter
    if not (slip and whole and elapsed + slip > period / 2):
        return 0.0
    for j in range(len(state.joints)):
        joint = state.joints[j]
        shift, noise = estimate * joint.speed, NOISE_SIGMAS * math.sqrt(2) * constants.noise[j]
        if abs(joint.error - shift) > noise + SLIP_TOLERANCE * abs(shift):
            return 0.0
        witnesses += not math.isnan(joint.error) and abs(shift) > noise
    believed = witnesses > 1 or state.slips[1] < SLIP_ROWS
    return slip if believed and abs(state.slips[0] + slip) <= SLIP_PERIODS * period else 0.0


@subroutine
def _across_gap(error: float, joint: Any, j: int, broke: bool, restarts: bool, constants: Constants) -> float:
    """What counts of an error where the motion between two rows is unknown.

    Noise and jitter must pass, to cancel in the next row, and so must a jump that no motion explains. Over a
    gap so long that a segment ``restarts``, a small error is mostly the unknown motion, and would be a step.
    """
    if abs(error) < NOISE_SIGMAS * (constants.noise[j] + constants.stamp_scatter * abs(joint.speed)):
        return 0.0 if restarts else error
    if constants.wraps[j]:
        error -= 2 * math.pi * np.rint(error / (2 * math.pi))
    # Where the stream broke, the clock may have leapt, so the joint need not have moved at all.
    way = joint.speed * joint.elapsed if broke else 0.0
    return error if joint.slack and abs(error + way / 2) > joint.slack + abs(way) / 2 else 0.0


@subroutine
def add_jumps(rows: Rows, start: int, stop: int, constants: Constants) -> None:
    """Add up the position's change less the median of the three speeds around it, one row late.

    This stands in for the parity where there is no velocity. An abrupt start or stop adds nothing. Around
    lost rows, only a change that no motion explains counts.
    """
    time, position, period = rows.time, rows.readings, constants.period
    for row in range(start, stop):
        whole = rows.starts[row] + rows.starts[row - 1] + rows.starts[row - 2] == 0
        elapsed = time[row - 1] - time[row - 2]
        lost = elapsed > constants.longest_step
        for j in range(rows.jumps.shape[1]):
            moved = position[row - 1, j] - position[row - 2, j]
            before = (position[row - 2, j] - position[row - 3, j]) / (time[row - 2] - time[row - 3])
            after = (position[row, j] - position[row - 1, j]) / (time[row] - time[row - 1])
            course, jump = rows.course[row - 1, j], 0.0
            if 0 < rows.age[row] < 3 and math.isfinite(after):
                course = after  # there is no median yet, and jitter is taken off along the course
            if whole and math.isfinite(before + moved + after):
                course = min(max(moved / elapsed, min(before, after)), max(before, after))
                jump = moved - course * elapsed
                if lost and abs(jump) < abs(course) * (elapsed - period) + constants.hardest * elapsed**2 / 4:
                    jump = 0.0
            elif lost or (elapsed > 0 and not rows.starts[row - 1]):
                # The arm may be faster than ever before, if a step next to this one shows it too.
                fastest = constants.fastest
                for speed, broke in ((before, rows.starts[row - 2]), (after, rows.starts[row])):
                    if not broke and speed * moved > 0:
                        fastest = max(fastest, 2 * abs(speed))
                jump = moved - 2 * math.pi * np.rint(moved / (2 * math.pi)) * constants.wraps[j]
                jump = jump if abs(jump) > fastest * max(elapsed, period) else 0.0
            rows.course[row, j], rows.jumps[row, j] = course, rows.jumps[row - 1, j] + jump
