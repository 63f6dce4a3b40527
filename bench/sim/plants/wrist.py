"""The tool's weight and inertia at the wrist sensor, from the motion that the engine computed.

PyBullet's own joint sensor is right at rest only. In motion it counts velocity terms twice: on a UR5 with
2 kg it was off by up to 5 N. This is the outward pass of the recursive Newton-Euler algorithm instead.
"""

import math

import numpy as np

from bench.core.jit import kernel
from bench.core.samples import Array
from bench.robots.chain import Chain
from bench.robots.lanes import Vector, add_scaled, cross, dot, scaled
from bench.robots.newton_euler import GRAVITY
from bench.robots.spatial import Inertial
from bench.sim.plants import table as t

# The rows of the packed tool: its inertia about its centre of mass, that centre, and (mass, 0, 0).
CENTRE, MASS = 3, 4


class Wrist:
    """The sensor at the end of ``chain``, which carries ``tool``, on an arm that ticks at ``rate``."""

    def __init__(self, chain: Chain, tool: Inertial, rate: float) -> None:
        packed = np.vstack([tool.inertia, tool.centre, [tool.mass, 0, 0]])
        self._constants = chain.frames, chain.prismatic, chain.drivers, chain.gears, packed, rate
        self._joints = chain.size

    def wrench(self, states: Array, link_row: int) -> Array:
        """The wrench (N, 6) in ``states`` (N, S), whose links' position is in ``link_row`` of the table."""
        position, joints = (link_row - t.POSITION) * self._joints, self._joints
        earlier = (t.EARLIER_VELOCITY - t.POSITION) * joints
        wrench = np.empty((len(states), 6))
        _wrench(wrench, states, position, position + joints, earlier, *self._constants)
        return wrench


@kernel()
def _wrench(
    wrench: Array,
    states: Array,
    position: int,
    velocity: int,
    earlier_velocity: int,
    frames: Array,
    prismatic: Array,
    drivers: Array,
    gears: Array,
    tool: Array,
    rate: float,
) -> None:
    centre = _row(tool, CENTRE)
    for row, state in enumerate(states):
        for axis in range(6):
            wrench[row, axis] = state[axis - t.TAIL]
        if tool[MASS, 0] == 0:
            continue
        # Angular velocity, angular acceleration, and the origin's acceleration with gravity, in local axes.
        spin, spin_up, push = (0.0, 0.0, 0.0), (0.0, 0.0, 0.0), (0.0, 0.0, GRAVITY)
        for link in range(len(frames)):
            push = _times(frames[link], _at(_row(frames[link], 3), spin, spin_up, push))
            spin, spin_up = _times(frames[link], spin), _times(frames[link], spin_up)
            if link == len(drivers):
                break
            joint, gear = drivers[link], gears[link]
            travel, speed = gear * state[position + joint], gear * state[velocity + joint]
            acceleration = (speed - gear * state[earlier_velocity + joint]) * rate
            if prismatic[link]:
                push = _at((0.0, 0.0, travel), spin, spin_up, push)
                push = add_scaled(push, 1.0, (2 * speed * spin[1], -2 * speed * spin[0], acceleration))
            else:
                sine, cosine = math.sin(travel), math.cos(travel)
                spin, spin_up = _turned(spin, sine, cosine), _turned(spin_up, sine, cosine)
                push = _turned(push, sine, cosine)
                spin_up = add_scaled(spin_up, 1.0, (speed * spin[1], -speed * spin[0], acceleration))
                spin = spin[0], spin[1], spin[2] + speed
        force = scaled(tool[MASS, 0], _at(centre, spin, spin_up, push))
        moment = add_scaled(_times(tool, spin_up), 1.0, cross(spin, _times(tool, spin)))
        moment = add_scaled(moment, 1.0, cross(centre, force))
        for axis in range(3):
            wrench[row, axis] -= force[axis]
            wrench[row, 3 + axis] -= moment[axis]


@kernel()
def _at(point: Vector, spin: Vector, spin_up: Vector, origin: Vector) -> Vector:
    """The acceleration of a body's ``point``, given that of its ``origin``."""
    return add_scaled(add_scaled(origin, 1.0, cross(spin_up, point)), 1.0, cross(spin, cross(spin, point)))


@kernel()
def _row(matrix: Array, row: int) -> Vector:
    return matrix[row, 0], matrix[row, 1], matrix[row, 2]


@kernel()
def _times(matrix: Array, vector: Vector) -> Vector:
    """The first three rows of ``matrix`` times ``vector``."""
    return dot(_row(matrix, 0), vector), dot(_row(matrix, 1), vector), dot(_row(matrix, 2), vector)


@kernel()
def _turned(vector: Vector, sine: float, cosine: float) -> Vector:
    """The vector in axes that have turned about z."""
    return cosine * vector[0] + sine * vector[1], cosine * vector[1] - sine * vector[0], vector[2]
