"""The read stage of a tick: check the arm, log its state, and read the position and the velocity."""

import math
from collections.abc import Callable, Mapping

import numpy as np

from bench.core.jit import kernel, subroutine
from bench.core.samples import Array, Signal
from bench.faults import Injector
from bench.motion.trajectory import travel_limits
from bench.sim.rig import Rig
from bench.sim.sensors import HISTORY, Sensor, reading

FED_BACK: tuple[Signal, ...] = ("position", "velocity")
"""The signals that every controller reads. The others are computed when they are asked for."""
RUNAWAY_SPEED = 99.0
"""rad/s or m/s. At 100, PyBullet clamps the speed and its results are no longer physics."""

# A trace has the shape (LAYERS, 2, N, J): position, then velocity.
POSITION, VELOCITY = range(2)
READING = 0
"""What the sensors report. It starts out as their noise."""
HANDED = 1
"""The controller's own copy of that. It starts out as the offsets that faults add."""
LAG = 2
LAYERS = 3

# The rows of `Feedback.table`, each (J,). Below them lie the tables of the two sensors.
COMMAND, LOWEST, HIGHEST = range(3)
RATE, SMOOTHING_GAIN, LAST_POSITION, DERIVED_VELOCITY = range(3, 7)
VELOCITY_TABLE = 7
"""Holds the row at which the velocity sensor's table begins."""
POSITION_TABLE = 8

Read = Callable[[int, Array, Array, Array, Array], bool]
"""Takes a row, the plant's state, `Feedback.table`, the log of states and the trace. False if unsound."""


@subroutine
def _is_sound(state: Array, table: Array, joint: int) -> bool:
    return (
        math.isfinite(table[COMMAND, joint])
        and table[LOWEST, joint] < state[joint] < table[HIGHEST, joint]
        and abs(state[table.shape[1] + joint]) < RUNAWAY_SPEED
    )


@subroutine
def _read_position(row: int, state: Array, table: Array, states: Array, trace: Array) -> bool:
    for joint in range(table.shape[1]):
        if not _is_sound(state, table, joint):
            return False
    for column in range(len(state)):
        states[row, column] = state[column]
    sensor = table[POSITION_TABLE : int(table[VELOCITY_TABLE, 0])]
    for joint in range(table.shape[1]):
        _report(trace, POSITION, row, joint, sensor, state[joint])
    return True


@subroutine
def _read_velocity(row: int, state: Array, table: Array, trace: Array) -> None:
    sensor = table[int(table[VELOCITY_TABLE, 0]) :]
    for joint in range(table.shape[1]):
        velocity = state[table.shape[1] + joint]
        if table[SMOOTHING_GAIN, joint] > 0:
            position, before = trace[READING, POSITION, row, joint], table[DERIVED_VELOCITY, joint]
            difference = (position - table[LAST_POSITION, joint]) * table[RATE, joint]
            velocity = before + table[SMOOTHING_GAIN, joint] * (difference - before)
            table[LAST_POSITION, joint] = position
            if math.isfinite(velocity):
                table[DERIVED_VELOCITY, joint] = velocity
        _report(trace, VELOCITY, row, joint, sensor, velocity)


@subroutine
def _report(trace: Array, signal: int, row: int, joint: int, sensor: Array, value: float) -> None:
    lag = trace[LAG, signal, row, joint] if len(sensor) > HISTORY else 0.0
    value = reading(sensor, joint, value, trace[READING, signal, row, joint], lag)
    value += trace[HANDED, signal, row, joint]
    trace[READING, signal, row, joint] = trace[HANDED, signal, row, joint] = value


@kernel()
def read_unfaulted(row: int, state: Array, table: Array, states: Array, trace: Array) -> bool:
    """The `Read` of a tick in which no fault comes between its parts."""
    if not _read_position(row, state, table, states, trace):
        return False
    _read_velocity(row, state, table, trace)
    return True


class Feedback:
    """The sensors of position and velocity, with their faults, and the command that was last given.

    They share one table because every further argument of a compiled call costs a tick some time.
    """

    def __init__(self, rig: Rig, sensors: Mapping[Signal, Sensor], injector: Injector, start: Array) -> None:
        self._joints, self._injector = rig.robot.joints, injector
        self._sensors = position, velocity = sensors["position"], sensors["velocity"]
        self.table = table = np.vstack(
            [np.zeros((POSITION_TABLE, len(start))), position.table, velocity.table]
        )
        lower, upper = travel_limits(rig.robot)
        table[LOWEST], table[HIGHEST] = lower - (upper - lower) / 2, upper + (upper - lower) / 2
        table[RATE], table[LAST_POSITION] = rig.rate, start
        table[VELOCITY_TABLE] = POSITION_TABLE + len(position.table)
        if rig.sensors.velocity.source == "derived":
            table[SMOOTHING_GAIN] = 1 / (1 + rig.sensors.velocity.smoothing * rig.rate)

    def new_trace(self, rows: int) -> Array:
        """The trace of the next ticks, with their noise drawn."""
        trace = np.zeros((LAYERS, len(FED_BACK), rows, len(self._joints)))
        for signal, sensor in enumerate(self._sensors):
            trace[READING, signal] = sensor.noise(rows)
            if len(sensor.table) > HISTORY:
                trace[LAG, signal] = sensor.lags(rows)[:, None]
        return trace

    def reader(self, time: Array, trace: Array, rows: slice) -> Read:
        """The read stage for some ``rows`` of a trace, whose ticks fall at ``time``."""
        injector, last = self._injector, time[rows.stop - 1]
        if last < injector.next_active(time[rows.start], FED_BACK):
            return read_unfaulted
        if all(injector.is_additive(signal) for signal in FED_BACK):
            for signal, name in enumerate(FED_BACK):
                injector.corrupt(name, time[rows], trace[HANDED, signal, rows])
            return read_unfaulted
        first = time.searchsorted(injector.next_active(time[rows.start], FED_BACK))
        positions, velocities = trace[READING]

        def read_with_faults(row: int, state: Array, table: Array, states: Array, trace: Array) -> bool:
            if row < first:
                return read_unfaulted(row, state, table, states, trace)
            if not _read_position(row, state, table, states, trace):
                return False
            now = time.item(row)
            injector.corrupt_row("position", now, positions[row])
            _read_velocity(row, state, table, trace)
            injector.corrupt_row("velocity", now, velocities[row])
            trace[HANDED, :, row] = trace[READING, :, row]
            return True

        return read_with_faults

    def bad_command(self) -> str | None:
        """What is wrong with the last command, if anything."""
        for joint, value in zip(self._joints, self.table[COMMAND].tolist(), strict=True):
            if not math.isfinite(value):
                return f"its command for {joint!r} was {'NaN' if math.isnan(value) else 'infinite'}"
        return None

    def divergence(self, state: Array) -> str:
        """Which joint has left the bounds of sound physics."""
        count = len(self._joints)
        joint = next(joint for joint in range(count) if not _is_sound(state, self.table, joint))
        return f"{self._joints[joint]!r} was at {state[joint]:.3g} with a speed of {state[count + joint]:.3g}"
