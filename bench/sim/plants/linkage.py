"""Couples mimic joints to the joints that they follow, which PyBullet does not."""

from dataclasses import replace

import numpy as np
import pinocchio as pin

from bench.core.samples import Array
from bench.robots import Robot
from bench.sim.plants.mechanism import Mechanism


class Linkage:
    """Keeps B moving bodies on J degrees of freedom. Only the leaders' motion is state."""

    def __init__(self, mechanism: Mechanism) -> None:
        moving = mechanism.robot.bodies[1:]
        self._order = mechanism.order
        self._gears = np.zeros((len(moving), len(mechanism.robot.joints)))
        for row, body in zip(self._gears, moving, strict=True):
            row[body.index] = body.multiplier
        self._offsets = np.array([body.offset for body in moving])
        self._model = _uncoupled(mechanism.robot).pinocchio()
        self._model.armature[:] = 0
        self._data = self._model.createData()

    def motion(self, position: Array, velocity: Array) -> tuple[Array, Array]:
        """The position and velocity (B,) of every body, from the leaders' (J,)."""
        return self._gears @ position + self._offsets, self._gears @ velocity

    def dynamics(
        self, position: Array, velocity: Array, net_effort: Array, extra_inertia: Array
    ) -> tuple[Array, list[float]]:
        """The leaders' acceleration (J,), and the efforts that make the engine's joints follow it."""
        gears, (every_position, every_velocity) = self._gears, self.motion(position, velocity)
        mass = pin.crba(self._model, self._data, every_position)
        bias = pin.nonLinearEffects(self._model, self._data, every_position, every_velocity)
        reduced_mass = gears.T @ mass @ gears + np.diag(extra_inertia)
        acceleration = np.linalg.solve(reduced_mass, net_effort - gears.T @ bias)
        return acceleration, (mass @ gears @ acceleration + bias)[self._order].tolist()


def _uncoupled(robot: Robot) -> Robot:
    """The same bodies, each with a degree of freedom of its own."""
    bodies, names = [robot.bodies[0]], list[str]()
    for body in robot.bodies:
        if body.joint:
            bodies.append(replace(body, joint=replace(body.joint, mimic=None), index=len(names)))
            names.append(body.joint.name)
    return replace(robot, joints=tuple(names), bodies=tuple(bodies))
