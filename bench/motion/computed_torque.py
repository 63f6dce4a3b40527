"""The built-in controller, and the servo that turns another's positions or velocities into efforts."""

import math
from typing import TYPE_CHECKING

import numpy as np
import pinocchio as pin

from bench.core.jit import kernel
from bench.core.samples import Array
from bench.motion.control import SLIP_SPEED, Command, Controller, Gains, Measured, Setpoint, store_command

if TYPE_CHECKING:
    from bench.robots import Robot

# The rows of the controller's table, each (J,): what `_feedback` works out, and its constants.
POSITION, VELOCITY, ACCELERATION, FRICTION = range(4)
POSITION_GAIN, VELOCITY_GAIN, VISCOUS, COULOMB = range(4, 8)
ROWS = 8


@kernel()
def _feedback(
    table: Array, position: Array, velocity: Array, target: Array, speed: Array, acceleration: Array
) -> None:
    for joint in range(len(target)):
        # Where a reading is missing, the controller assumes that all goes to plan.
        table[POSITION, joint] = position[joint] if math.isfinite(position[joint]) else target[joint]
        table[VELOCITY, joint] = velocity[joint] if math.isfinite(velocity[joint]) else speed[joint]
        table[ACCELERATION, joint] = (
            acceleration[joint]
            + table[VELOCITY_GAIN, joint] * (speed[joint] - table[VELOCITY, joint])
            + table[POSITION_GAIN, joint] * (target[joint] - table[POSITION, joint])
        )
        coulomb = table[COULOMB, joint] / math.sqrt(speed[joint] * speed[joint] + SLIP_SPEED**2)
        table[FRICTION, joint] = speed[joint] * (table[VISCOUS, joint] + coulomb)


class ComputedTorque:
    """τ = M(q)·(a* + kd·(v* − v) + kp·(q* − q)) + h(q, v) + friction(v*), on the robot's model.

    Friction is taken at the planned velocity, which has no noise. The controller remembers nothing from one
    tick to the next, so episodes that take turns may share one.
    """

    def __init__(self, robot: "Robot", gains: Gains) -> None:
        self._table = table = np.zeros((ROWS, len(robot.joints)))
        table[POSITION_GAIN], table[VELOCITY_GAIN] = gains
        table[VISCOUS], table[COULOMB] = robot.damping, robot.friction
        model = robot.pinocchio()
        self._motion, self._friction = (model, model.createData(), *table[:FRICTION]), table[FRICTION]

    def __deepcopy__(self, memo: object) -> "ComputedTorque":
        return self

    def update(self, time: float, measured: Measured, setpoint: Setpoint) -> Array:
        _feedback(self._table, measured.position, measured.velocity, *setpoint)
        return pin.rnea(*self._motion) + self._friction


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
