"""Pushes and contacts, as efforts at the joints and as a wrench at the wrist sensor."""

import math

import numpy as np
import pinocchio as pin

from bench.core.errors import InputError
from bench.core.samples import Array
from bench.robots.parameters import PlantParameters
from bench.sim.plants import table as t
from bench.sim.plants.contact import FASTEST_ACCELERATION, Contacts, contact_force, longest_step
from bench.sim.plants.mechanism import Mechanism

LARGEST_START_FORCE = 500.0
"""N. An arm may start pressed against an obstacle, but not harder than this."""


class Surroundings:
    """All that acts on one mechanism from outside. It keeps nothing that changes a result between steps.

    Args:
        motion: The links' position and velocity, shape (2, J), which the plant keeps up to date.
        efforts: Where to write Jᵀf, shape (J,).
        state: The plant's, whose tail gathers the tick's wrench and contact force.
    """

    def __init__(
        self, mechanism: Mechanism, parameters: PlantParameters, motion: Array, efforts: Array, state: Array
    ) -> None:
        self._robot = robot = mechanism.robot
        (self._position, self._velocity), self._efforts, self._state = motion, efforts, state
        self._model = mechanism.model.copy()
        rigid = np.isinf(parameters.stiffness) & (parameters.backlash == 0)
        self._model.armature = parameters.armature * rigid  # an impact does not reach a rotor behind a spring
        self._data = self._model.createData()
        self._tip_body, self._tip = robot.tip_body, pin.SE3(robot.tip_placement)
        self._pushes = []
        for link, point, vector in parameters.forces:
            body = robot.body_of(link)
            in_body = robot.bodies[body].frames[link] @ [*point, 1]
            self._pushes.append((body, in_body[:3], vector, link in robot.tool_links))
        self._contacts = Contacts(robot, parameters.obstacles, self._data) if parameters.obstacles else None
        self._sensed = {robot.body_of(link) for link in robot.tool_links}
        self._near: dict[tuple[int, int], float] = {}  # each pair that may touch in this step: its mobility
        self._checked_at, self._clearance = self._position.copy(), -math.inf

    def check_start(self) -> None:
        """Refuse a pose that lies deep inside an obstacle."""
        if contacts := self._contacts:
            pin.forwardKinematics(self._model, self._data, self._position)
            for body, number in contacts.pairs:
                depth, obstacle = -contacts.touch(body, number).gap, contacts.obstacles[number]
                if depth * obstacle.stiffness > LARGEST_START_FORCE:
                    link = next(iter(self._robot.bodies[body].frames))
                    raise InputError(
                        f"the arm starts with {link!r} {1000 * depth:.3g} mm inside this {obstacle.kind}: "
                        "move it, or start the trajectory elsewhere",
                        key=("obstacles", number),
                    )

    def parts(self, step: float) -> int:
        """Into how many parts to cut the next step: more than one only where a contact may come in it."""
        self._near, contacts = {}, self._contacts
        if not contacts:
            return 1
        margin = step * (abs(self._velocity) @ contacts.reach + FASTEST_ACCELERATION * step / 2)
        if self._clearance - abs(self._position - self._checked_at) @ contacts.reach > margin:
            return 1
        pin.computeJointJacobians(self._model, self._data, self._position)
        touches = [contacts.touch(*pair) for pair in contacts.pairs]
        self._checked_at[:], self._clearance = self._position, min(touch.gap for touch in touches)
        near = [(touch, self._jacobian(touch.body, touch.point)) for touch in touches if touch.gap < margin]
        if not near:
            return 1
        inverse_mass = np.linalg.inv(pin.crba(self._model, self._data, self._position))
        for touch, jacobian in near:
            # The trace is at least the largest eigenvalue, and at most three times it.
            self._near[touch.body, touch.obstacle] = float((jacobian @ inverse_mass * jacobian).sum())
        steps = (longest_step(contacts.obstacles[n], mobility) for (_, n), mobility in self._near.items())
        return math.ceil(step / min(steps))

    def act(self, step: float, share: float) -> None:
        """Find the forces of the next ``step`` seconds, which are ``share`` of a tick."""
        self._efforts[:] = 0
        if not (self._pushes or self._near):
            return
        pin.computeJointJacobians(self._model, self._data, self._position)
        for body, in_body, force, sensed in self._pushes:
            point = self._data.oMi[body].act(in_body)
            self._apply(force, point, self._jacobian(body, point), sensed * share)
        if contacts := self._contacts:
            totals = np.zeros((len(contacts.obstacles), 3))
            for (body, number), mobility in self._near.items():
                touch = contacts.touch(body, number)
                jacobian = self._jacobian(body, touch.point)
                obstacle, velocity = contacts.obstacles[number], jacobian @ self._velocity
                totals[number] += (force := contact_force(obstacle, touch, velocity, mobility, step))
                self._apply(force, touch.point, jacobian, (body in self._sensed) * share)
                self._note(force)
            for total in totals:
                self._note(total)

    def _jacobian(self, body: int, point: Array) -> Array:
        """How a point of a body, given in the world, moves with the joints, shape (3, J)."""
        twists = pin.getJointJacobian(self._model, self._data, body, pin.WORLD).reshape(6, -1)
        return np.asarray(twists[:3] - pin.skew(point) @ twists[3:])

    def _apply(self, force: Array, point: Array, jacobian: Array, sensed_share: float) -> None:
        self._efforts += force @ jacobian
        if sensed_share:
            sensor = self._data.oMi[self._tip_body] * self._tip
            wrench = sensor.actInv(pin.Force(force, pin.skew(point) @ force))
            self._state[t.TOOL_WRENCH] += sensed_share * wrench.vector

    def _note(self, force: Array) -> None:
        self._state[t.CONTACT_FORCE] = max(self._state[t.CONTACT_FORCE], math.sqrt(force @ force))
