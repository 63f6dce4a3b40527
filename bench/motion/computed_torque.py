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

    A position's speed is its difference from the last one. A velocity is integrated from the first measured
    position. Acceleration is not fed forward, since differences of differences would mostly be noise.
    """

    def __init__(self, source: Controller, command: Command, drive: Controller, rate: float) -> None:
        self._source, self._is_position, self._drive, self._rate = source, command == "position", drive, rate
        self._position: Array | None = None

    def update(self, time: float, measured: Measured, setpoint: Setpoint) -> Array:
        if self._position is None:
            self._position = np.where(np.isfinite(measured.position), measured.position, setpoint.position)
        # The source may change the arrays that it is given.
        readings = _State(measured.position.copy(), measured.velocity.copy())
        wanted, still = np.zeros((2, len(self._position)))
        store_command(self._source.update(time, measured, setpoint), wanted)
        if self._is_position:
            target = Setpoint(wanted, (wanted - self._position) * self._rate, still)
            self._position = wanted
        else:
            target = Setpoint(self._position, wanted, still)
            self._position = self._position + wanted / self._rate
        return self._drive.update(time, readings, target)


class _State:
    """Readings of the position and the velocity alone."""

    effort = wrench = None

    def __init__(self, position: Array, velocity: Array) -> None:
        self.position, self.velocity = position, velocity
