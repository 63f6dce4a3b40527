"""The rigid-body terms from which efforts and the wrench are predicted, from Pinocchio."""

from copy import copy
from dataclasses import dataclass

import numpy as np
import pinocchio as pin

from bench.core.samples import Array
from bench.robots import Robot


@dataclass(frozen=True)
class Terms:
    """The terms of F frames.

    Attributes:
        regressor: Maps the ten inertial parameters of every link to the joint torques, shape (F, J, 10 J).
        tool: Maps the last link's ten to the wrench that moves it, in its frame, shape (F, 6, 10).
        axes: The last link's axes in those of the wrench, shape (F, 3, 3); None if the wrench turns with it.
    """

    regressor: Array
    tool: Array
    axes: Array | None


class Dynamics:
    """A robot's equations of motion. Every argument called ``position`` and so on has shape (F, J).

    With ``base_axes``, the wrench is given in the axes of the base, not in those of the tip.
    """

    def __init__(self, robot: Robot, base_axes: bool) -> None:
        self._base_axes = base_axes
        self._model = robot.pinocchio()
        self._data = self._model.createData()
        self._tip = self._model.getFrameId(robot.tip)
        self._tip_placement = pin.SE3(robot.tip_placement)
        self.parameters = np.concatenate([link.toDynamicParameters() for link in self._model.inertias[1:]])
        """The URDF's inertial parameters, shape (10 J,)."""
        self.reach = sum(float(np.linalg.norm(body.placement[:3, 3])) for body in robot.chain[1:]) or 1.0

    def terms(self, position: Array, speed: Array, acceleration: Array, with_tool: bool = True) -> Terms:
        """The terms of each frame. Without ``with_tool``, the tool's are left at zero to save time."""
        model, data, count = self._model, self._data, position.shape[1]
        regressor, tool = np.empty((len(position), count, 10 * count)), np.zeros((len(position), 6, 10))
        for frame, state in enumerate(zip(position, speed, acceleration, strict=True)):
            regressor[frame] = pin.computeJointTorqueRegressor(model, data, *state)
            if with_tool:
                tool[frame] = pin.jointBodyRegressor(model, data, count)
        if not (with_tool and self._base_axes):
            return Terms(regressor, tool, None)
        axes = np.empty((len(position), 3, 3))
        for frame, q in enumerate(position):
            pin.forwardKinematics(model, data, q)
            axes[frame] = data.oMi[count].rotation
        return Terms(regressor, tool, axes)

    def tilted(self, tilt: Array) -> "Dynamics":
        """The same arm with its base turned by the rotation vector ``tilt``."""
        twin = copy(self)
        twin._model = self._model.copy()
        twin._model.gravity = pin.Motion(pin.exp3(-tilt) @ self._model.gravity.linear, np.zeros(3))
        return twin

    def payload_response(self, terms: Terms) -> tuple[Array, Array]:
        """What a mass at the tip, and its moment along each tip axis, add to the torques and the wrench.

        The shapes are (F, J, 4) and (F, 6, 4).
        """
        tip, nudge = self._tip_placement, 1e-4
        places = tip.translation + nudge * np.vstack([np.zeros(3), tip.rotation.T])
        loads = np.column_stack(
            [pin.Inertia(1, place, np.zeros((3, 3))).toDynamicParameters() for place in places]
        )
        loads[:, 1:] = (loads[:, 1:] - loads[:, :1]) / nudge
        wrench = -tip.action.T @ terms.tool @ loads
        if terms.axes is not None:
            wrench = ((terms.axes @ tip.rotation)[:, None] @ wrench.reshape(-1, 2, 3, 4)).reshape(-1, 6, 4)
        return terms.regressor[..., -10:] @ loads, wrench

    def gravity(self, position: Array) -> Array:
        """The torques that hold the URDF's arm still, shape (F, J)."""
        torques = [pin.computeGeneralizedGravity(self._model, self._data, q).copy() for q in position]
        return np.reshape(torques, position.shape)

    def force_response(self, position: Array) -> tuple[Array, Array]:
        """What a force on the tip, in base axes, adds to the torques (F, J, 3) and the forces (F, 3, 3)."""
        torques, forces = np.empty((*position.shape, 3)), np.empty((len(position), 3, 3))
        for frame, q in enumerate(position):
            jacobian = pin.computeFrameJacobian(
                self._model, self._data, q, self._tip, pin.LOCAL_WORLD_ALIGNED
            )
            torques[frame] = -jacobian.reshape(6, -1)[:3].T
            forces[frame] = np.eye(3) if self._base_axes else self._data.oMf[self._tip].rotation.T
        return torques, forces
