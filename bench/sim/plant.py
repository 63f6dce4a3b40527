"""An arm in PyBullet, under torque control."""

import math
import struct
from collections.abc import Callable
from dataclasses import replace

import pinocchio as pin

from bench.core.samples import Array
from bench.robots import Robot
from bench.sim import drives
from bench.sim.arm import DrivenArm
from bench.sim.engine import Engine, pybullet
from bench.sim.export import Principal, engine_urdf
from bench.sim.mimic import Linkage


class Plant:
    """The true arm. Call `close` when done.

    Attributes:
        tick: ``tick(effort)`` holds the commanded effort (J,) for one tick. `rebuild` replaces this function.
        table: The state and constants of the joints, in the rows that `bench.sim.drives` names.
        position: The present joint positions as the encoders count them, shape (J,). A view of ``table``.
        velocity: Likewise.
    """

    tick: Callable[[Array], None]

    def __init__(self, arm: DrivenArm, rate: float, physics_rate: float, position: Array) -> None:
        self._steps = math.ceil(physics_rate / rate - 1e-9)
        self._step = 1 / (rate * self._steps)
        moving = arm.robot.bodies[1:]
        follows = [bool(body.joint and body.joint.mimic) for body in moving]
        # The engine's joints, leaders first.
        self._order = sorted(range(len(moving)), key=follows.__getitem__)
        self.table = drives.drive_table(arm.robot, columns=len(moving))
        self.position, self.velocity = self.table[drives.STATE, : len(position)]
        self.position[:] = position
        self.engine = Engine(self._step, contacts=False)
        self.body: int | None = None
        self.rebuild(arm)

    def rebuild(self, arm: DrivenArm) -> None:
        """Give the arm another geometry or mass, and keep its motion.

        The body is loaded afresh, because PyBullet can move neither a joint nor a centre of mass.
        """
        self.arm, client, robot = arm, self.engine.client, arm.whole()
        base, *moving = robot.bodies
        masses = [Principal.of(body.inertial) for body in moving]
        if self.body is not None:
            client.removeBody(self.body)
        urdf = engine_urdf(robot, masses)
        self.body = self.engine.load(urdf, useFixedBase=True)
        for link, mass in enumerate(masses):
            client.changeDynamics(self.body, link, mass=mass.mass, localInertiaDiagonal=mass.moments.tolist())
            moving[link] = replace(moving[link], inertial=mass.inertial())
        self.place(self.position, self.velocity)
        self.tick = self._ticker(replace(robot, bodies=(base, *moving)))

    def place(self, position: Array, velocity: Array) -> None:
        """Put the joints at this position and velocity, each of shape (J,)."""
        for column, joint in enumerate(self._order):
            body = self.arm.robot.bodies[joint + 1]
            state = body.position(position), body.multiplier * velocity[body.index]
            self.engine.client.resetJointState(self.body, joint, *state)
            self.table[drives.STATE, column] = state

    def close(self) -> None:
        self.engine.close()

    def _ticker(self, robot: Robot) -> Callable[[Array], None]:
        """The innermost loop. It uses local names and positional arguments only, which are the fastest."""
        table, step, steps = self.table, self._step, range(self._steps)
        body, world = self.body, self.engine.id
        joints = tuple(self._order)
        store, memory = struct.Struct(f"{2 * len(joints)}d").pack_into, table.data
        position, velocity = table[drives.STATE]
        net_effort = table[drives.NET_EFFORT, : len(robot.joints)]
        model = robot.pinocchio()
        data, extra_inertia = model.createData(), model.armature  # a view: the drives write into the model
        linkage = Linkage(robot, self._order, step) if len(joints) > len(robot.joints) else None
        drive, spend, forward_dynamics = drives.drive, drives.spend_on_extra_inertia, pin.aba
        command, torque_mode = pybullet.setJointMotorControlArray, pybullet.TORQUE_CONTROL
        advance, read, unused = pybullet.stepSimulation, pybullet.getJointStates, [0.0] * len(joints)

        def tick(effort: Array) -> None:
            for _ in steps:
                drive(table, effort, step, extra_inertia)
                if linkage:
                    efforts = linkage.efforts(position, velocity, net_effort, extra_inertia)
                else:
                    spend(
                        net_effort,
                        extra_inertia,
                        forward_dynamics(model, data, position, velocity, net_effort),
                    )
                    efforts = net_effort.tolist()
                command(body, joints, torque_mode, unused, unused, efforts, unused, unused, world)
                advance(world)
                positions, velocities, _, _ = zip(*read(body, joints, world))  # noqa: B905
                store(memory, 0, *positions, *velocities)

        return tick
