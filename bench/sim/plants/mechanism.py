"""An arm's rigid bodies as they truly are: misaligned, and with the tool and any payload."""

from dataclasses import replace
from functools import cached_property

import numpy as np
import pinocchio as pin

from bench.core.samples import Array
from bench.robots.chain import chain_of
from bench.robots.newton_euler import body_table
from bench.robots.parameters import PlantParameters
from bench.robots.spatial import Inertial, joint_motion, placement
from bench.sim.export import Principal, engine_urdf

KEPT = 8
"""How many mechanisms a process remembers. A campaign needs the healthy one, and a few changed ones."""


class Mechanism:
    """All that follows from geometry and mass, which is costly to derive. It is never changed.

    Attributes:
        robot: The bodies, placed so that joint positions are as the encoders count them.
        masses: The moving bodies as PyBullet takes them.
        urdf: The bodies for PyBullet.
        order: The engine's joints, the independent ones first.
        bodies: The bodies for the compiled dynamics, which write to a copy.
        sensor_chain: The kinematics up to the wrist sensor, which stays at the URDF's tip frame.
        tool_chain: The kinematics up to the true tool.
        tool: What the wrist sensor carries, in its frame.
    """

    def __init__(self, parameters: PlantParameters) -> None:
        robot, tool_shift = parameters.robot, _shift(parameters.tool)
        bodies = list(robot.bodies)
        for number, body in enumerate(bodies):
            if body.joint:
                slip = body.multiplier * parameters.joint_zero[body.index]
                mount = _shift(parameters.base) if body.parent == 0 else np.eye(4)
                moved = mount @ body.placement @ joint_motion(body.joint.type, body.joint.axis, slip)
                bodies[number] = replace(body, placement=moved)
        payload = Inertial(parameters.payload_mass, parameters.payload_center, np.zeros((3, 3)))
        self.tool = (parameters.tool_inertial + payload).moved(tool_shift)
        robot = replace(robot, bodies=tuple(bodies)).carrying(self.tool)
        self.masses = [Principal.of(body.inertial) for body in robot.bodies[1:]]
        self.robot = robot.with_inertials({n: mass.inertial() for n, mass in enumerate(self.masses, 1)})
        self.urdf = engine_urdf(self.robot, self.masses)
        follows = [bool(body.joint and body.joint.mimic) for body in robot.bodies[1:]]
        self.order = sorted(range(len(follows)), key=follows.__getitem__)
        self.bodies = body_table(self.robot)
        self.sensor_chain = chain_of(robot)
        last = bodies[robot.tip_body]
        bodies[robot.tip_body] = replace(last, frames={robot.tip: robot.tip_placement @ tool_shift})
        self.tool_chain = chain_of(replace(robot, bodies=tuple(bodies)))

    @cached_property
    def model(self) -> pin.Model:
        """The bodies for Pinocchio."""
        return self.robot.pinocchio()


_known: dict[tuple[object, ...], Mechanism] = {}


def mechanism_of(parameters: PlantParameters) -> Mechanism:
    """The mechanism of these parameters: the same object as before, if they were seen of late."""
    key = parameters.robot, parameters.tool_inertial, parameters.set_up().tobytes()
    _known[key] = mechanism = _known.pop(key, None) or Mechanism(parameters)
    for oldest in list(_known)[:-KEPT]:
        _known.pop(oldest, None)
    return mechanism


def _shift(six: Array) -> Array:
    """The (4, 4) placement of x, y, z, roll, pitch and yaw."""
    return placement(six[:3].tolist(), six[3:].tolist())
