"""Couples mimic joints to the joints that they follow, which PyBullet does not."""

from dataclasses import replace

import numpy as np
import pinocchio as pin

from bench.core.samples import Array
from bench.robots import Robot


class Linkage:
    """Keeps B moving bodies on J degrees of freedom. Arrays follow ``order``, leaders first."""

    def __init__(self, robot: Robot, order: list[int], step: float) -> None:
        moving = robot.bodies[1:]
        self._order, self._unorder, self._step = np.array(order), np.argsort(order), step
        self._gears = np.zeros((len(moving), len(robot.joints)))
        self._gears[range(len(moving)), [body.index for body in moving]] = [
            body.multiplier for body in moving
        ]
        self._offsets = np.array([body.offset for body in moving])
        self._model = _uncoupled(robot).pinocchio()
        self._model.armature[:] = 0
        self._data = self._model.createData()

    def efforts(
        self, position: Array, velocity: Array, net_effort: Array, extra_inertia: Array
    ) -> list[float]:
        """The engine's efforts (B,), from its state (B,) and the drives' effort and inertia (J,)."""
        gears, leaders = self._gears, len(net_effort)
        every_position, every_velocity = position[self._unorder], velocity[self._unorder]
        mass = pin.crba(self._model, self._data, every_position)
        bias = pin.nonLinearEffects(self._model, self._data, every_position, every_velocity)
        reduced_mass = gears.T @ mass @ gears + np.diag(extra_inertia)
        acceleration = gears @ np.linalg.solve(reduced_mass, net_effort - gears.T @ bias)
        # Rounding would let the followers creep away.
        acceleration += 0.2 / self._step * (gears @ velocity[:leaders] - every_velocity)
        acceleration += 0.01 / self._step**2 * (gears @ position[:leaders] + self._offsets - every_position)
        efforts: list[float] = (mass @ acceleration + bias)[self._order].tolist()
        return efforts


def _uncoupled(robot: Robot) -> Robot:
    """The same bodies, each with a degree of freedom of its own."""
    bodies, names = [robot.bodies[0]], list[str]()
    for body in robot.bodies:
        if body.joint:
            bodies.append(replace(body, joint=replace(body.joint, mimic=None), index=len(names)))
            names.append(body.joint.name)
    return replace(robot, joints=tuple(names), bodies=tuple(bodies))
