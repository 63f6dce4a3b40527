"""Forces from outside the arm, as efforts at the joints and as a wrench at the wrist sensor."""

import numpy as np
import pinocchio as pin

from bench.core.samples import Array
from bench.robots.parameters import PlantParameters
from bench.sim.plants.mechanism import Mechanism


class Surroundings:
    """The pushes on one mechanism."""

    def __init__(self, mechanism: Mechanism, parameters: PlantParameters) -> None:
        robot = mechanism.robot
        self._model, self._data = mechanism.model, mechanism.model.createData()
        self._tip_body, self._tip = robot.tip_body, pin.SE3(robot.tip_placement)
        self._pushes = []
        for link, point, vector in parameters.forces:
            body = robot.body_of(link)
            in_body = robot.bodies[body].frames[link] @ [*point, 1]
            self._pushes.append((body, in_body[:3], vector, link in robot.tool_links))

    def act(self, position: Array, efforts: Array, wrench: Array, share: float) -> None:
        """Write Jᵀf to ``efforts`` (J,), and add ``share`` of what the sensor feels to ``wrench`` (6,)."""
        model, data = self._model, self._data
        pin.computeJointJacobians(model, data, position)
        efforts[:] = 0
        for body, point, vector, sensed in self._pushes:
            force = pin.Force(vector, np.cross(data.oMi[body].act(point), vector))
            efforts += force.vector @ pin.getJointJacobian(model, data, body, pin.WORLD).reshape(6, -1)
            if sensed:
                wrench += share * (data.oMi[self._tip_body] * self._tip).actInv(force).vector
