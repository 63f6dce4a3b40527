"""The rigid-body terms from which efforts and the wrench are predicted, from Pinocchio."""

from copy import copy
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pinocchio as pin

from bench.core.samples import Array
from bench.robots import Robot

NEXT, LAST = np.array([1, 2, 0]), np.array([2, 0, 1])
"""The axes in a cross product, which `numpy.cross` takes several times as long over on a few vectors."""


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


class Point(NamedTuple):
    """A place on a link, in the frame of the body with that number."""

    link: str
    body: int
    place: Array


class Dynamics:
    """A robot's equations of motion. Every argument called ``position`` and so on has shape (F, J).

    With ``base_axes``, the wrench is given in the axes of the base, not in those of the tip.
    """

    def __init__(self, robot: Robot, base_axes: bool) -> None:
        self._base_axes = base_axes
        self._model = robot.pinocchio()
        self._data = self._model.createData()
        self._tip_placement = pin.SE3(robot.tip_placement)
        self.parameters = np.concatenate([link.toDynamicParameters() for link in self._model.inertias[1:]])
        """The URDF's inertial parameters, shape (10 J,)."""
        self.reach = sum(float(np.linalg.norm(body.placement[:3, 3])) for body in robot.chain[1:]) or 1.0
        """The length of the arm when it is stretched out, in m."""
        self.points = _points(robot)
        """Where a push is looked for."""
        self._bodies = np.array([point.body for point in self.points])
        self._places = np.array([[*point.place, 1] for point in self.points])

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
        """What a mass at the tip, its moment along each tip axis and its inertia add to the loads.

        The shapes are (F, J, 10) for the torques and (F, 6, 10) for the wrench.
        """
        tip, nudge = self._tip_placement, 1e-4
        places = tip.translation + nudge * np.vstack([np.zeros(3), tip.rotation.T])
        loads = np.column_stack(
            [pin.Inertia(1, place, np.zeros((3, 3))).toDynamicParameters() for place in places]
        )
        loads[:, 1:] = (loads[:, 1:] - loads[:, :1]) / nudge
        loads = np.hstack([loads, np.eye(10)[:, 4:]])
        wrench = -tip.action.T @ terms.tool @ loads
        if terms.axes is not None:
            wrench = ((terms.axes @ tip.rotation)[:, None] @ wrench.reshape(-1, 2, 3, 10)).reshape(-1, 6, 10)
        return terms.regressor[..., -10:] @ loads, wrench

    def gravity(self, position: Array) -> Array:
        """The torques that hold the URDF's arm still, shape (F, J)."""
        torques = [pin.computeGeneralizedGravity(self._model, self._data, q).copy() for q in position]
        return np.reshape(torques, position.shape)

    def tip_axes(self, position: Array) -> Array:
        """The tip's axes in those of the base, shape (F, 3, 3)."""
        axes = np.empty((len(position), 3, 3))
        for frame, q in enumerate(position):
            pin.forwardKinematics(self._model, self._data, q)
            axes[frame] = self._data.oMi[len(q)].rotation
        return axes @ self._tip_placement.rotation

    def force_response(self, position: Array) -> tuple[Array, Array]:
        """What a force in base axes on each of `points` adds to the torques and the wrench.

        The shapes are (F, J, points, 3) and (F, 6, points, 3). The torques are −Jᵀ·force, and the wrench
        feels only the last point, which is the tip.
        """
        model, data, count = self._model, self._data, position.shape[1]
        bodies, places = self._bodies, self._places
        jacobians, poses = np.empty((len(position), 6, count)), np.empty((len(position), count + 1, 4, 4))
        for frame, q in enumerate(position):
            jacobians[frame] = pin.computeJointJacobians(model, data, q).reshape(6, count)
            poses[frame] = [data.oMi[body].homogeneous for body in range(count + 1)]
        world = np.einsum("fpab,pb->fpa", poses[:, bodies, :3], places)
        twists = jacobians.swapaxes(1, 2)[:, :, None]
        moves = np.arange(1, count + 1)[:, None] <= bodies
        spin, lever = twists[..., 3:], world[:, None]
        swept = spin[..., NEXT] * lever[..., LAST] - spin[..., LAST] * lever[..., NEXT]
        torques = -(twists[..., :3] + swept) * moves[..., None]
        wrench = np.zeros((len(position), 6, len(bodies), 3))
        tip = poses[:, -1, :3, :3] @ self._tip_placement.rotation
        wrench[:, :3, -1] = np.eye(3) if self._base_axes else tip.swapaxes(1, 2)
        return torques, wrench


def _points(robot: Robot) -> list[Point]:
    """The middle and the far end of each link that has a length, and then the tip."""
    ends = [body.placement[:3, 3] for body in robot.bodies[2:]] + [robot.tip_placement[:3, 3]]
    points = [
        Point(next(iter(body.frames)), number, share * end)
        for number, (body, end) in enumerate(zip(robot.bodies[1:], ends, strict=True), 1)
        for share in ((0.5, 1.0) if number < len(ends) else (0.5,))
        if end.any()
    ]
    return [*points, Point(robot.tip, len(ends), ends[-1])]
