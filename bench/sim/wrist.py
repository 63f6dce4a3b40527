"""The true wrench at the wrist: the tool's weight and inertia, from the motion that the engine computed.

PyBullet's own joint sensor is right at rest only. In motion it counts velocity terms twice: on a UR5 with
2 kg it was off by up to 5 N.
"""

from dataclasses import replace

import numpy as np
import pinocchio as pin

from bench.core.samples import Array
from bench.robots.spatial import Inertial
from bench.sim.arm import DrivenArm


class Wrist:
    """The load on the sensor at an arm's tip."""

    def __init__(self, arm: DrivenArm) -> None:
        self._loaded = arm.tool.mass > 0
        weightless = tuple(replace(body, inertial=Inertial.none()) for body in arm.robot.bodies)
        self._model = replace(arm, robot=replace(arm.robot, bodies=weightless)).whole().pinocchio()
        self._data, self._body = self._model.createData(), arm.robot.tip_body
        self._to_tip = pin.SE3(arm.robot.tip_placement).inverse().toDualActionMatrix()

    def wrench(self, position: Array, velocity: Array, acceleration: Array) -> Array:
        """What acts on the tool besides the arm, in the tip frame, shape (N, 6), from joint motion (N, J)."""
        held = np.zeros((len(position), 1, 6))
        if not self._loaded:
            return held[:, 0]
        forces = self._data.f
        for row, motion in zip(held, zip(position, velocity, acceleration, strict=True), strict=True):
            pin.rnea(self._model, self._data, *motion)
            row[0] = forces[self._body].vector
        return -(held * self._to_tip).sum(axis=-1)  # unlike `@`, it rounds alike for any N
