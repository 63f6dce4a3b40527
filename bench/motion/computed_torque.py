"""The built-in controller, and the servo that turns another's positions or velocities into efforts."""

import math

import numpy as np

from bench.core.jit import kernel
from bench.core.samples import Array
from bench.motion.control import SLIP_SPEED, Command, Controller, Gains, Measured, Setpoint, store_command
from bench.robots import Robot
from bench.robots.newton_euler import body_table, inverse_dynamics

# The rows of the controller's table, each (J,): what `_effort` works out, and its constants.
POSITION, VELOCITY, ACCELERATION, EFFORT = range(4)
POSITION_GAIN, VELOCITY_GAIN, ARMATURE, VISCOUS, COULOMB = range(4, 9)
ROWS = 9


@kernel()
def _effort(
    table: Array, bodies: Array, position: Array, velocity: Array, target: Array, speed: Array, planned: Array
) -> None:
    for joint in range(table.shape[1]):
        # Where a reading is missing, the controller assumes that all goes to plan.
        table[POSITION, joint] = position[joint] if math.isfinite(position[joint]) else target[joint]
        table[VELOCITY, joint] = velocity[joint] if math.isfinite(velocity[joint]) else speed[joint]
        table[ACCELERATION, joint] = (
            planned[joint]
            + table[VELOCITY_GAIN, joint] * (speed[joint] - table[VELOCITY, joint])
            + table[POSITION_GAIN, joint] * (target[joint] - table[POSITION, joint])
        )
    inverse_dynamics(bodies, table[POSITION], table[VELOCITY], table[ACCELERATION], table[EFFORT])
    for joint in range(table.shape[1]):
        coulomb = table[COULOMB, joint] / math.sqrt(speed[joint] * speed[joint] + SLIP_SPEED**2)
        friction = speed[joint] * (table[VISCOUS, joint] + coulomb)
        table[EFFORT, joint] += table[ARMATURE, joint] * table[ACCELERATION, joint] + friction


class ComputedTorque:
    """τ = M(q)·(a* + kd·(v* − v) + kp·(q* − q)) + h(q, v) + friction(v*), on the robot's model.

    Friction is taken at the planned velocity, which has no noise. The controller remembers nothing from one
    tick to the next, so episodes that take turns may share one. Each call overwrites the last one's answer.
    """

    def __init__(self, robot: Robot, gains: Gains) -> None:
        self._table = table = np.zeros((ROWS, len(robot.joints)))
        table[POSITION_GAIN], table[VELOCITY_GAIN] = gains
        table[ARMATURE:] = robot.pinocchio().armature, robot.damping, robot.friction
        self._bodies, self._answer = body_table(robot), table[EFFORT]

    def __deepcopy__(self, memo: object) -> "ComputedTorque":
        return self

    def update(self, time: float, measured: Measured, setpoint: Setpoint) -> Array:
        target, speed, acceleration = setpoint
        _effort(self._table, self._bodies, measured.position, measured.velocity, target, speed, acceleration)
        return self._answer


class Servo:
    """Follows the positions or velocities that ``source`` commands, as a drive's own control loop does.

    A position's speed is its difference from the last one, and a velocity is integrated from the first
    measured position. A difference of speeds is mostly noise, so it is fed forward only as far as the
    plan's acceleration bears it out.
    """

    def __init__(self, source: Controller, command: Command, drive: Controller, rate: float) -> None:
        self._source, self._is_position, self._drive, self._rate = source, command == "position", drive, rate
        self._last: tuple[Array, Array] | None = None

    def update(self, time: float, measured: Measured, setpoint: Setpoint) -> Array:
        if self._last is None:
            start = np.where(np.isfinite(measured.position), measured.position, setpoint.position)
            self._last = start, np.zeros(len(start))
        (last_position, last_speed), rate = self._last, self._rate
        # The source may change the arrays that it is given.
        readings = _State(measured.position.copy(), measured.velocity.copy())
        bounds = np.minimum(setpoint.acceleration, 0.0), np.maximum(setpoint.acceleration, 0.0)
        wanted = np.empty(len(last_position))
        store_command(self._source.update(time, measured, setpoint), wanted)
        speed = (wanted - last_position) * rate if self._is_position else wanted
        position = wanted if self._is_position else last_position + (last_speed + speed) / (2 * rate)
        acceleration = np.minimum(np.maximum((speed - last_speed) * rate, bounds[0]), bounds[1])
        self._last = position, speed
        if self._is_position:  # a backward difference is the speed of half a tick ago
            speed = speed + acceleration / (2 * rate)
        return self._drive.update(time, readings, Setpoint(position, speed, acceleration))


class _State:
    """Readings of the position and the velocity alone."""

    effort = wrench = None

    def __init__(self, position: Array, velocity: Array) -> None:
        self.position, self.velocity = position, velocity
