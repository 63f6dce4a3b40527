"""An arm in PyBullet, under effort control."""

import math
import struct
from collections.abc import Callable

import numpy as np

from bench.core.samples import Array
from bench.robots.kinematics import forward
from bench.robots.parameters import PlantParameters
from bench.sim.engine import pybullet
from bench.sim.plants import drives, gears
from bench.sim.plants import table as t
from bench.sim.plants.contract import Plant, Snapshot
from bench.sim.plants.linkage import Linkage
from bench.sim.plants.mechanism import mechanism_of
from bench.sim.plants.surroundings import Surroundings
from bench.sim.plants.world import borrow, give_back
from bench.sim.plants.wrist import Wrist

Advance = Callable[..., None]
"""``advance(command, first, step)`` makes one physics step; ``first`` says that it opens a tick."""


class BulletPlant(Plant):
    """The arm of ``parameters``, with ``rate`` ticks a second. Close it, so that its world is used again."""

    def __init__(self, parameters: PlantParameters, rate: float) -> None:
        self._rate, self._joints = rate, len(parameters.joints)
        self._table, self.state = t.new_table(self._joints)
        self.position, self.velocity, self.effort = self._table[t.POSITION : t.EFFORT + 1]
        self._world, self._open = borrow(mechanism_of(parameters)), True
        self._link_row = t.POSITION
        self.configure(parameters)

    def reset(self, position: Array, velocity: Array | None = None) -> None:
        position, velocity = np.array(position), np.array(0.0 if velocity is None else velocity)
        self.state[:] = 0
        self._table[[t.POSITION, t.LINK_POSITION, t.MOTOR_POSITION]] = position
        self._table[[t.VELOCITY, t.LINK_VELOCITY, t.MOTOR_VELOCITY, t.EARLIER_VELOCITY]] = velocity
        self.brake(False)
        self._place()
        if self._surroundings:
            self._surroundings.check_start()

    def configure(self, parameters: PlantParameters) -> None:
        motion = self._motion.copy()
        link_row = _link_row(parameters)
        if link_row != self._link_row:  # the rotors part from their links, or join them again
            for row in (t.POSITION, t.LINK_POSITION, t.MOTOR_POSITION):
                self._table[row : row + 2] = motion
        if not (parameters.forces or parameters.obstacles):
            self.state[-t.TAIL :] = 0  # no step will write it again
        self._adopt(parameters, self._braked)

    def brake(self, closed: bool = True) -> None:
        self._table[t.BRAKE] = self.parameters.brake_effort * closed

    def save(self) -> Snapshot:
        return Snapshot(self.parameters, self.state.copy(), self._braked)

    def restore(self, snapshot: Snapshot) -> None:
        self.state[:] = snapshot.state
        self._adopt(snapshot.parameters, snapshot.braked)

    def close(self) -> None:
        if self._open:
            self._open = False
            del self.step  # another plant may have the world by the time that a stray call comes
            give_back(self._world)

    def wrench(self, states: Array) -> Array:
        return self._wrist.wrench(states, self._link_row)

    def link_position(self, states: Array) -> Array:
        return states[:, t.columns(self._link_row, self._joints)] + self.parameters.joint_zero

    def tool_pose(self, states: Array) -> tuple[Array, Array]:
        return forward(self._mechanism.tool_chain, states[:, t.columns(self._link_row, self._joints)])

    def contact_force(self, states: Array) -> Array:
        return states[:, t.CONTACT_FORCE].copy()

    @property
    def _motion(self) -> Array:
        """The links' position and velocity, shape (2, J): a view of the table."""
        return self._table[self._link_row : self._link_row + 2]

    @property
    def _braked(self) -> bool:
        return bool(self._table[t.BRAKE].any())

    def _adopt(self, parameters: PlantParameters, braked: bool) -> None:
        self.parameters, self._mechanism = parameters, mechanism_of(parameters)
        self._link_row = _link_row(parameters)
        coupled = len(self._mechanism.order) > self._joints
        self._linkage = Linkage(self._mechanism) if coupled else None
        self._wrist = Wrist(self._mechanism.sensor_chain, self._mechanism.tool, self._rate)
        t.fill_constants(self._table, parameters)
        self.brake(braked)
        self._world.load(self._mechanism)
        self._place()
        self._surroundings = None
        if parameters.forces or parameters.obstacles:
            efforts = self._table[t.OUTSIDE_EFFORT]
            self._surroundings = Surroundings(self._mechanism, parameters, self._motion, efforts, self.state)
        self.step = self._stepper()

    def _place(self) -> None:
        """Give the engine the links' motion."""
        position, velocity = self._motion
        self._world.place(
            *(self._linkage.motion(position, velocity) if self._linkage else (position, velocity))
        )

    def _stepper(self) -> Callable[[Array], None]:
        """The plainest function that makes a tick, so that an arm pays only for what it has."""
        steps = _steps_in(1 / self._rate, 1 / self.parameters.physics_rate)
        step, firsts = 1 / (self._rate * steps), [True] + [False] * (steps - 1)
        set_step, world, advance = pybullet.setTimeStep, self._world.engine.id, self._advancer(step)
        set_step(step, world)
        table, outside, tail = self._table, self._surroundings, self.state[-t.TAIL :]
        fewest_parts = _steps_in(step, gears.GEAR_SECONDS) if self.parameters.flexible else 1
        has_link_rows = self._link_row != t.POSITION

        def in_steps(command: Array) -> None:
            for first in firsts:
                advance(command, first)

        def in_parts_of_steps(command: Array) -> None:
            tail[:] = 0
            for first in firsts:
                parts = max(outside.parts(step), fewest_parts) if outside else fewest_parts
                set_step(step / parts, world)
                for part in range(parts):
                    if outside:
                        outside.act(step / parts, 1 / (steps * parts))
                    advance(command, first and not part, step / parts)
                if has_link_rows:
                    gears.sense(table, step)

        return in_parts_of_steps if outside or has_link_rows else in_steps if steps > 1 else advance

    def _advancer(self, step: float) -> Advance:
        """The innermost function. It uses only local names and positional arguments, for speed."""
        table, body, world = self._table, self._world.body, self._world.engine.id
        joints, leaders = tuple(self._mechanism.order), tuple(self._mechanism.order[: self._joints])
        store, memory = struct.Struct(f"{self._motion.size}d").pack_into, self._motion.data
        bodies, work = self._mechanism.bodies.copy(), np.zeros((self._joints + 3, self._joints))
        prepare = drives.prepare if self._link_row == t.POSITION else gears.prepare
        efforts: Callable[[], list[float]] = table[t.NET_EFFORT].tolist
        if linkage := self._linkage:

            def efforts() -> list[float]:
                self._place()  # or rounding would let the followers creep away
                return linkage.efforts(self._motion[0], self._motion[1], work[self._joints])

        apply, torque_mode = pybullet.setJointMotorControlArray, pybullet.TORQUE_CONTROL
        simulate, read, unused = pybullet.stepSimulation, pybullet.getJointStates, (0.0,) * len(joints)

        def advance(command: Array, first: bool = True, step: float = step) -> None:
            prepare(table, bodies, work, command, step, first)
            apply(body, joints, torque_mode, unused, unused, efforts(), unused, unused, world)
            simulate(world)
            positions, velocities, _, _ = zip(*read(body, leaders, world))  # noqa: B905
            store(memory, 0, *positions, *velocities)

        return advance


def _link_row(parameters: PlantParameters) -> int:
    """Where the table has the links' position. The sensors read that row, unless steps have parts."""
    return t.LINK_POSITION if parameters.flexible or parameters.obstacles else t.POSITION


def _steps_in(span: float, longest: float) -> int:
    return math.ceil(span / longest - 1e-9)
