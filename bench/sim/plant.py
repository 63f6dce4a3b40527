"""An arm in PyBullet, under torque control."""

import math
import struct
from collections.abc import Callable
from dataclasses import replace

import numpy as np
import pinocchio as pin

from bench.core.samples import Array
from bench.sim import drives
from bench.sim.arm import Arm
from bench.sim.engine import Engine, pybullet
from bench.sim.export import Principal, engine_urdf
from bench.sim.mimic import Linkage
from bench.sim.window import aim_camera, visuals


class Plant:
    """The true arm. Call `close` when done.

    Attributes:
        tick: ``tick(effort)`` holds the commanded effort (J,) for one tick. `rebuild` replaces this function.
        table: The state and constants of the joints, in the rows that `bench.sim.drives` names.
        position: The present joint positions as the encoders count them, shape (J,). A view of ``table``.
        velocity: Likewise.
    """

    tick: Callable[[Array], None]

    def __init__(
        self, arm: Arm, rate: float, physics_rate: float, position: Array, gui: bool = False
    ) -> None:
        self._steps = math.ceil(physics_rate / rate - 1e-9)
        self._step = 1 / (rate * self._steps)
        self._gui = gui
        moving = arm.robot.bodies[1:]
        follows = [bool(body.joint and body.joint.mimic) for body in moving]
        self._order = sorted(
            range(len(moving)), key=follows.__getitem__
        )  # the engine's joints, leaders first
        self.table = drives.drive_table(arm.robot, columns=max(len(moving) + 1, 6))
        self.position, self.velocity = self.table[: drives.REACTION, : len(position)]
        self.position[:] = position
        self.engine = Engine(self._step, gui=gui)
        self.body: int | None = None
        self.rebuild(arm)
        if gui:
            aim_camera(self.engine, arm.robot)

    def rebuild(self, arm: Arm) -> None:
        """Give the arm another geometry or mass, and keep its motion.

        The body is loaded afresh, because PyBullet can move neither a joint nor a centre of mass.
        """
        self.arm, client = arm, self.engine.client
        robot = arm.robot
        masses = [Principal.of(body.inertial) for body in robot.bodies[1:]]
        # A sensor that carries nothing reads exactly zero, and its link would cost a quarter of each step.
        tool = [Principal.of(arm.tool)] if arm.tool.mass > 0 else []
        if self.body is not None:
            client.removeBody(self.body)
        urdf = engine_urdf(robot, masses + tool, visuals(robot) if self._gui else [])
        self.body = self.engine.load(urdf, useFixedBase=True)
        for link, mass in enumerate(masses + tool):
            client.changeDynamics(self.body, link, mass=mass.mass, localInertiaDiagonal=mass.moments.tolist())
        if tool:
            self.engine.add_wrench_sensor(self.body, len(masses))
        self._sensor_axes = tool[0].frame[:3, :3] if tool else np.eye(3)
        self.place(self.position, self.velocity)

        bodies = [
            replace(body, inertial=m.inertial()) for body, m in zip(robot.bodies[1:], masses, strict=True)
        ]
        twin = replace(arm, robot=replace(robot, bodies=(robot.bodies[0], *bodies)))
        self.tick = self._ticker(replace(twin, tool=tool[0].inertial()) if tool else twin)

    def place(self, position: Array, velocity: Array) -> None:
        """Put the joints at this position and velocity, each of shape (J,)."""
        for column, joint in enumerate(self._order):
            body = self.arm.robot.bodies[joint + 1]
            state = (
                body.multiplier * position[body.index] + body.offset,
                body.multiplier * velocity[body.index],
            )
            self.engine.client.resetJointState(self.body, joint, *state)
            self.table[: drives.REACTION, column] = state

    def wrench(self, reactions: Array) -> Array:
        """What acts on the tool, in the tip frame, from (N, 6) copies of the table's REACTION row."""
        # PyBullet gives the wrench of the arm on the tool, along the tool's principal axes.
        axes = self._sensor_axes
        if not self.arm.tool.mass:
            return np.zeros_like(reactions)
        return -(reactions.reshape(-1, 2, 1, 3) * axes).sum(axis=-1).reshape(-1, 6)

    def close(self) -> None:
        self.engine.close()

    def _ticker(self, twin: Arm) -> Callable[[Array], None]:
        """The innermost loop. It uses local names and positional arguments only, which are the fastest."""
        table, step, steps, body, world = (
            self.table,
            self._step,
            range(self._steps),
            self.body,
            self.engine.id,
        )
        joints, count = tuple(self._order), len(twin.robot.joints)
        reported = (*joints, len(joints)) if twin.tool.mass > 0 else joints
        padding = f"{8 * (table.shape[1] - len(reported))}x"
        store = struct.Struct(f"{len(reported)}d{padding}" * 2 + "6d").pack_into
        position, velocity = table[: drives.REACTION, : len(joints)]
        net_effort = table[drives.NET_EFFORT, :count]
        model = twin.whole().pinocchio()
        data, extra_inertia = model.createData(), model.armature  # a view: the drives write into the model
        linkage = Linkage(twin.whole(), self._order, step) if len(joints) > count else None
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
                positions, velocities, reactions, _ = zip(*read(body, reported, world))  # noqa: B905
                store(table, 0, *positions, *velocities, *reactions[-1])

        return tick
