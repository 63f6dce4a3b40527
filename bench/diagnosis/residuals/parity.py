"""Kernels that compare each joint's position with its velocity, row by row.

Each fills the rows from ``start`` up to ``stop`` of a buffer. They run in sequence and carry their state in
arrays, so the result does not depend on how the stream is cut.
"""

import math

import numpy as np

from bench.core.jit import kernel
from bench.core.samples import Array

REPEAT_SECONDS = 0.2
"""A driver may publish the same sample again for this long. By then the guard has called it frozen."""
HIDDEN_JOLT = 4.0
"""Lost rows may hide anything, so they count as a excess_acceleration of this many rad/s²."""


@kernel()
def admit(readings: Array, blind: Array, start: int, stop: int, wraps: Array, state: Array) -> None:
    """Unwrap positions, and blank a signal for as long as it has only been zero: it is not provided.

    ``state`` is (3, J): the last position, the turns added to it, and whether velocity and effort were seen.
    """
    joints = len(wraps)
    for row in range(start, stop):
        for j in range(joints):
            position = readings[row, j] + state[1, j]
            if wraps[j] and abs(abs(position - state[0, j]) - 2 * math.pi) < 0.5:
                state[1, j] -= math.copysign(2 * math.pi, position - state[0, j])
                position = readings[row, j] + state[1, j]
            readings[row, j] = position
            if not math.isnan(position):
                state[0, j] = position
        for signal in (1, 2):
            if state[2, signal - 1] == 0:
                for column in range(signal * joints, (signal + 1) * joints):
                    if abs(readings[row, column]) > 0:
                        state[2, signal - 1] = 1
            if state[2, signal - 1] == 0:
                for column in range(signal * joints, (signal + 1) * joints):
                    readings[row, column] = np.nan
        blind[row] = 1 - state[2, 0]


@kernel()
def accumulate_parity(
    time: Array,
    age: Array,
    starts: Array,
    readings: Array,
    parity: Array,
    start: int,
    stop: int,
    gain: Array,
    lag: Array,
    noise: Array,
    longest_step: float,
    stamp_scatter: float,
    last: Array,
) -> None:
    """Add up the position's change less the change that the velocity accounts for.

    ``last`` is (J, 4): the stamp, position, velocity and effort of each joint's last fresh sample.
    """
    joints = len(gain)
    for row in range(start, stop):
        for j in range(joints):
            parity[row, j] = parity[row - 1, j]
            if age[row] == 0:
                last[j, 0] = -np.inf
            position, velocity = readings[row, j], readings[row, joints + j]
            effort = readings[row, 2 * joints + j]
            elapsed, moved, change = time[row] - last[j, 0], position - last[j, 1], velocity - last[j, 2]
            repeated = moved == change == 0 and abs(velocity) > 1e-3 and not abs(effort - last[j, 3]) > 0
            if math.isnan(position + velocity) or (repeated and elapsed < REPEAT_SECONDS):
                continue
            last[j, 0], last[j, 1], last[j, 2], last[j, 3] = time[row], position, velocity, effort
            if math.isinf(elapsed):
                continue
            error = moved - gain[j] * elapsed * (velocity - change / 2) - lag[j] * change
            if elapsed > longest_step and not repeated:
                # The motion between the two rows is unknown. Noise and jitter must pass, to cancel in the
                # next row, and so must a jump that no motion explains, unless the stream broke there.
                small = abs(error) < 4 * noise[j] + 3 * stamp_scatter * abs(velocity)
                huge = abs(error) > elapsed * (abs(change) / 2 + 3 * elapsed) and not starts[row]
                if not (small or huge):
                    continue
            parity[row, j] += error


@kernel()
def accumulate_jumps(
    time: Array, starts: Array, readings: Array, jumps: Array, start: int, stop: int
) -> None:
    """Add up the position's change less the median of three speeds around it, one row late.

    This stands in for the parity where there is no velocity. An abrupt start or stop adds nothing.
    """
    for row in range(start, stop):
        whole = starts[row] + starts[row - 1] + starts[row - 2] == 0
        elapsed = time[row - 1] - time[row - 2]
        for j in range(jumps.shape[1]):
            before = (readings[row - 2, j] - readings[row - 3, j]) / (time[row - 2] - time[row - 3])
            during = (readings[row - 1, j] - readings[row - 2, j]) / elapsed
            after = (readings[row, j] - readings[row - 1, j]) / (time[row] - time[row - 1])
            jumps[row, j] = jumps[row - 1, j]
            if whole and math.isfinite(before + during + after):
                median = min(max(during, min(before, after)), max(before, after))
                jumps[row, j] += (during - median) * elapsed


@kernel()
def track_motion(
    time: Array,
    age: Array,
    readings: Array,
    speed: Array,
    excess_acceleration: Array,
    start: int,
    stop: int,
    gain: Array,
    usual: Array,
    period: float,
    longest_step: float,
) -> None:
    """Estimate each joint's speed, and by how much the arm lately exceeded its ``usual`` accelerations.

    A joint whose ``gain`` is NaN has no timely velocity, and gets the slope of its position instead.
    """
    joints = len(gain)
    brief, long = max(1, round(0.01 / period)), max(1, round(0.03 / period))
    decay = math.exp(-period / 0.15)  # a jolted arm rings for about this long
    for row in range(start, stop):
        excess = excess_acceleration[row - 1] * decay if excess_acceleration[row - 1] > 1e-6 else 0.0
        if max(longest_step, 0.015) < time[row] - time[row - 1] < 1:
            excess = max(excess, HIDDEN_JOLT)
        back = int(min(long, age[row]))
        per_second = 1 / max(time[row] - time[row - brief], brief * period)
        for j in range(joints):
            estimate = gain[j] * readings[row, joints + j]
            if math.isnan(estimate):
                estimate = (readings[row, j] - readings[row - back, j]) / (time[row] - time[row - back])
            speed[row, j] = estimate if math.isfinite(estimate) else speed[row - 1, j]
            acceleration = abs(readings[row, joints + j] - readings[row - brief, joints + j]) * per_second
            if age[row] >= brief and acceleration - usual[j] > excess:
                excess = acceleration - usual[j]
        excess_acceleration[row] = excess
