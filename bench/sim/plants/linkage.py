"""Couples mimic joints to the joints that they follow, which PyBullet does not."""

from dataclasses import replace

import numpy as np

from bench.core.samples import Array
from bench.robots import Robot
from bench.robots.newton_euler import body_table, inverse_dynamics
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
        self._bodies = body_table(_uncoupled(mechanism.robot))

    def motion(self, position: Array, velocity: Array) -> tuple[Array, Array]:
        """The position and velocity (B,) of every body, from the leaders' (J,)."""
        return self._gears @ position + self._offsets, self._gears @ velocity

    def efforts(self, position: Array, velocity: Array, acceleration: Array) -> list[float]:
        """The efforts, in the engine's order, that make every body follow the leaders' motion (J,)."""
        efforts = np.empty(len(self._order))
        inverse_dynamics(self._bodies, *self.motion(position, velocity), self._gears @ acceleration, efforts)
        return list(efforts[self._order].tolist())


def _uncoupled(robot: Robot) -> Robot:
    """The same bodies, each with a degree of freedom of its own."""
    bodies, names = [robot.bodies[0]], list[str]()
    for body in robot.bodies:
        if body.joint:
            bodies.append(
                replace(
                    body, joint=replace(body.joint, mimic=None), index=len(names), multiplier=1.0, offset=0.0
                )
            )
            names.append(body.joint.name)
    return replace(robot, joints=tuple(names), bodies=tuple(bodies))
