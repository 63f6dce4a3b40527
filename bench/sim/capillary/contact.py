"""One tube and the gripper above it: the contact physics of a pick."""

import math
from typing import Any

import numpy as np

from bench.core.picks import Label
from bench.core.samples import Array
from bench.sim.capillary.bodies import HINGE_LINKS, SEGMENTS, gripper_urdf, rack_urdf
from bench.sim.capillary.conditions import RATE, Tube
from bench.sim.capillary.gripper import COLLET, SCALE, Gripper, built_in_gripper
from bench.sim.capillary.hinges import Hinges, stable_substeps
from bench.sim.closable import Closable
from bench.sim.engine import Engine, pybullet

CONTACT_STIFFNESS = 1e5
"""N/m."""
CONTACT_DAMPING = 50.0
"""N·s/m."""
RACK_GRIP = 1.0
"""The friction that holds a tube in its socket, in newtons."""
RACK_DEPTH = 0.010
"""A tube that has risen this far is out of the rack, and held."""
BRUSH = 2.0
"""A pick that pushes up with fewer newtons than this has slid past the tube: it is missed."""
RUINED = 1.0
"""The plastic rotation, in radians, of a tube that has folded. One that buckles turns by about 1.5."""

# PyBullet numbers a body's links and joints alike, in the order of its URDF.
_SOCKET = 0
_HINGES = list(range(1, 1 + 2 * SEGMENTS))


class PickWorld(Closable):
    """A small world with the tube's tip at its origin. The gripper stays upright. Close it after use.

    The tube keeps its bends from one attempt to the next.

    Args:
        left_over: The last tube, if it is still in the gripper.
        substeps: Physics steps for each sample. A stiff tube gets more.
        gripper: By default, the built-in one.
    """

    def __init__(
        self, tube: Tube, left_over: Tube | None = None, substeps: int = 1, gripper: Gripper | None = None
    ) -> None:
        gripper, substeps = gripper or built_in_gripper(), max(substeps, stable_substeps(tube))
        self._engine = Engine(1 / (RATE * substeps), gravity=0)
        self._substeps = substeps
        self._gripper = self._load(gripper_urdf(gripper, left_over), tube.friction, fixed=False)
        self._springs, self._height = gripper.springs, gripper.height
        client = self._engine.client
        joints = [client.getJointInfo(self._gripper, k) for k in range(client.getNumJoints(self._gripper))]
        number = {joint[12].decode(): joint[0] for joint in joints}
        self._collet, self._sprung = number[COLLET], [number[spring.link] for spring in gripper.springs]
        self._hanging = [number[link] for link in HINGE_LINKS] if left_over else []
        # The collet is all that gives way. What the sensor holds rigidly counts as the body.
        self._yields = np.zeros(len(joints) + 1, bool)
        for _ in joints:
            for joint in joints:
                self._yields[joint[0]] = joint[2] != pybullet.JOINT_FIXED or self._yields[joint[16]]
        self._rack = self._load(rack_urdf(tube), tube.friction, fixed=True)
        self._engine.client.setJointMotorControl2(
            self._rack, _SOCKET, pybullet.VELOCITY_CONTROL, force=RACK_GRIP * SCALE
        )
        self._hinges = Hinges(tube)
        self._left_over = Hinges(left_over) if left_over else None
        self._reach = (left_over.length if left_over else 0) + 0.001
        self._sensor: list[float] | None = None  # where the gripper is; None while it is out of reach
        self._lift = 0.0
        self.begin_attempt()

    def begin_attempt(self) -> None:
        """Forget what was touched so far."""
        self._peak = 0.0
        self._on_body = self._on_collet = 0.0

    @property
    def held(self) -> bool:
        """Whether the jaws have drawn the tube out of the rack."""
        return self._lift > RACK_DEPTH

    @property
    def ruined(self) -> bool:
        """Whether the tube has folded."""
        return self._hinges.yielded > RUINED

    @property
    def truth(self) -> Label:
        """What this attempt touched."""
        if self._peak < BRUSH and not self.held:
            return "missed"
        if self._left_over:
            return "occupied"
        if self.held:
            return "normal"
        # A soft tube folds under the collet too. Like one that the body has struck, it is lost.
        return "large_offset" if self._on_body > self._on_collet or self.ruined else "small_offset"

    def follow(self, face: Array) -> Array:
        """Move the centre of the gripper's face through positions (N, 3); return the wrenches (N, 6)."""
        contacts = []
        heights = face[:, 2].tolist()
        for row, target in enumerate(((face + np.array([0, 0, self._height])) * SCALE).tolist()):
            if self.held or heights[row] > self._reach + self._lift:
                self._sensor = None  # nothing can touch, so nothing is stepped
                continue
            start = self._sensor or self._settle(target)
            velocity = [(end - begin) * RATE for begin, end in zip(start, target, strict=True)]
            self._sensor = target
            for _ in range(self._substeps):
                contacts += [_contact(row, point) for point in self._step(velocity) if point[9] > 0]
        return self._wrenches(np.array(contacts).reshape(-1, 17), face)

    def pose(self) -> tuple[Array, float]:
        """The tube's centre line from foot to tip, shape (`SEGMENTS` + 1, 3), and the collet's retreat."""
        client = self._engine.client
        links = client.getLinkStates(self._rack, _HINGES[1::2], computeForwardKinematics=True)
        joints = np.array([link[4] for link in links])
        tip = 2 * np.array(links[-1][0]) - joints[-1]
        return np.vstack([joints, tip]) / SCALE, client.getJointState(self._gripper, self._collet)[0] / SCALE

    def _load(self, urdf: str, friction: float, *, fixed: bool) -> int:
        client = self._engine.client
        body = self._engine.load(urdf, useFixedBase=fixed)
        client.changeDynamics(body, -1, maxJointVelocity=100 * SCALE)
        for link in range(-1, client.getNumJoints(body)):
            # Bullet multiplies two surfaces' frictions, adds their dampings, and has the springs in series.
            client.changeDynamics(
                body,
                link,
                lateralFriction=math.sqrt(friction),
                contactStiffness=2 * CONTACT_STIFFNESS,
                contactDamping=CONTACT_DAMPING / 2,
            )
        return body

    def _settle(self, sensor: list[float]) -> list[float]:
        """Bring the gripper within reach. Everything has come to rest while it was away."""
        client = self._engine.client
        client.resetBasePositionAndOrientation(self._gripper, sensor, (0, 0, 0, 1))
        for joint, angle in zip(_HINGES, self._hinges.rest, strict=True):
            client.resetJointState(self._rack, joint, angle)
        if self._left_over:
            for joint, angle in zip(self._hanging, self._left_over.rest, strict=True):
                client.resetJointState(self._gripper, joint, angle)
        return sensor

    def _step(self, velocity: list[float]) -> Any:
        """Apply the springs, advance one step, and return the gripper's contact points."""
        world = self._engine.id
        joints = self._sprung + self._hanging
        states = pybullet.getJointStates(self._gripper, joints, world)
        forces = [
            -spring.preload - spring.stiffness * state[0] - spring.damping * state[1]
            for spring, state in zip(self._springs, states, strict=False)
        ]
        if self._left_over:
            forces += self._left_over.moments(states[len(self._sprung) :])
        socket, *hinges = pybullet.getJointStates(self._rack, [_SOCKET, *_HINGES], world)
        self._lift = max(socket[0] / SCALE, 0)
        for body, driven, efforts in (
            (self._gripper, joints, forces),
            (self._rack, _HINGES, self._hinges.moments(hinges)),
        ):
            pybullet.setJointMotorControlArray(
                body, driven, pybullet.TORQUE_CONTROL, forces=efforts, physicsClientId=world
            )
        pybullet.resetBaseVelocity(self._gripper, velocity, (0, 0, 0), world)
        pybullet.stepSimulation(world)
        return pybullet.getContactPoints(self._gripper, physicsClientId=world)

    def _wrenches(self, contacts: Array, face: Array) -> Array:
        """Sum the contact forces of each row about the sensor's origin, and note which part bore them."""
        rows, links = contacts[:, :2].astype(int).T
        sizes, directions = contacts[:, 5:8], contacts[:, 8:].reshape(-1, 3, 3)  # one normal, two of friction
        forces = np.einsum("nk,nkj->nj", sizes, directions) / (SCALE * self._substeps)
        levers = contacts[:, 2:5] / SCALE - face[rows] - (0, 0, self._height)
        wrenches = np.zeros((len(face), 6))
        np.add.at(wrenches, rows, np.hstack([forces, np.cross(levers, forces)]))
        self._peak = max(self._peak, wrenches[:, 2].max(initial=0))
        self._on_body += np.abs(forces[~self._yields[links], 2]).sum()
        self._on_collet += np.abs(forces[self._yields[links], 2]).sum()
        return wrenches

    def close(self) -> None:
        """Free the world."""
        self._engine.close()


def _contact(row: int, point: Any) -> tuple[float, ...]:
    """A contact point as 17 numbers: row, link, place, three forces (normal first) and their directions."""
    return (row, point[3], *point[5], point[9], point[10], point[12], *point[7], *point[11], *point[13])
