"""Lets the built-in controller expect friction that has memory, or that grows with the load.

A real servo's integrator goes on pushing against some of the friction of its last move. Without this, a
controller would let that friction relax at every stop, and a twin's efforts at rest would be wrong.
"""

import numpy as np

from bench.core.jit import kernel
from bench.core.samples import Array
from bench.identification.friction import dahl_step, friction_effort
from bench.motion.control import SLIP_SPEED, Controller, Measured, Setpoint
from bench.robots.parameters import PlantParameters

ARMATURE, FRICTION, LOAD_FRICTION, DAMPING, ROOT_FRICTION, PRESLIDING, STATE = range(7)

STANDSTILL = 0.002
"""rad/s or m/s. A recorded plan moves more slowly than this when only an encoder's last digit flickers."""
HELD_AT_REST = 0.5
"""The fraction of friction that is held at rest. A real UR10e holds anything from none of it to all."""


def compensated(controller: Controller, arm: PlantParameters, rate: float) -> Controller:
    """The computed-torque ``controller`` of one episode, with all of ``arm``'s known friction."""
    if arm.presliding.any() or arm.load_friction.any() or arm.root_friction.any():
        return _Compensated(controller, arm, rate)
    return controller


class _Compensated:
    def __init__(self, controller: Controller, arm: PlantParameters, rate: float) -> None:
        self._controller, self._tick = controller, 1 / rate
        drives = arm.armature, arm.friction, arm.load_friction, arm.damping, arm.root_friction, arm.presliding
        self._table = np.array([*drives, np.zeros(len(arm.joints))])

    def update(self, time: float, measured: Measured, setpoint: Setpoint) -> Array:
        effort: Array = self._controller.update(time, measured, setpoint)
        _replace_friction(self._table, setpoint.velocity, setpoint.acceleration, self._tick, effort)
        return effort


@kernel()
def _replace_friction(table: Array, velocity: Array, acceleration: Array, tick: float, effort: Array) -> None:
    """Take the plain friction out of ``effort``, and put in the whole of it along the plan."""
    for joint in range(len(effort)):
        own, speed = table[:, joint], velocity[joint]
        direction = speed / np.hypot(speed, SLIP_SPEED)
        effort[joint] -= own[FRICTION] * direction + own[DAMPING] * speed
        load = effort[joint] - own[ARMATURE] * acceleration[joint]
        if own[PRESLIDING] > 0 and abs(speed) < STANDSTILL:
            direction = own[STATE] = min(max(own[STATE], -HELD_AT_REST), HELD_AT_REST)
            speed = 0.0
        elif own[PRESLIDING] > 0:
            direction = own[STATE] = dahl_step(own[STATE], speed * tick, own[PRESLIDING])
        effort[joint] += friction_effort(
            direction, speed, load, own[FRICTION], own[LOAD_FRICTION], own[DAMPING], own[ROOT_FRICTION]
        )
