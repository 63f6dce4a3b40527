"""Rigid-body dynamics for compiled kernels, which cannot call Pinocchio. Tests compare the two.

These are the recursive Newton-Euler and composite-rigid-body algorithms of Featherstone's Rigid Body Dynamics
Algorithms. Spatial vectors are taken in world axes about the world's origin, so that inertias simply add.
"""

import math

import numpy as np

from bench.core.jit import subroutine
from bench.core.samples import Array
from bench.robots.lanes import Vector, add_scaled, combine, compiled, cross, dot, inlined, scaled
from bench.robots.robot import Robot

GRAVITY = 9.81

# A table has a row for each body, the base first. Its columns are the body's constants: numbers, ...
PARENT, JOINT, MULTIPLIER, OFFSET, SLIDES, MASS = range(6)
# ... vectors in its own axes, and its placement in its parent's (three axes and an origin), ...
AXIS, CENTRE, INERTIA, PLACEMENT = 6, 9, 12, 21
# ... and what each call works out: its pose, spatial vectors (angular part first), and its spatial inertia.
POSE, MOTION_AXIS, VELOCITY, ACCELERATION, FORCE = 33, 45, 51, 57, 63
TOTAL_MASS, FIRST_MOMENT, SECOND_MOMENT = 69, 70, 73
COLUMNS = 82

Spatial = tuple[Vector, Vector]


def body_table(robot: Robot) -> Array:
    """The robot's bodies, without rotors or friction. The functions below also use it as their work space."""
    table = np.zeros((len(robot.bodies), COLUMNS))
    table[0, POSE : POSE + 9], table[0, ACCELERATION + 5] = np.eye(3).ravel(), GRAVITY
    for row, body in zip(table, robot.bodies, strict=True):
        if joint := body.joint:
            mass, slides = body.inertial, joint.type == "prismatic"
            row[:AXIS] = body.parent, body.index, body.multiplier, body.offset, slides, mass.mass
            row[AXIS:POSE] = np.r_[
                joint.axis, mass.centre, mass.inertia.ravel(), body.placement[:3].T.ravel()
            ]
    return table


@compiled
def inverse_dynamics(
    table: Array, position: Array, velocity: Array, acceleration: Array, effort: Array
) -> None:
    """Write M(q)·a + h(q, v) into ``effort``. The four arrays have shape (J,)."""
    for body in range(1, len(table)):
        joint, gear = int(table[body, JOINT]), table[body, MULTIPLIER]
        _place(table, body, gear * position[joint] + table[body, OFFSET])
        _accelerate(table, body, gear * velocity[joint], gear * acceleration[joint])
    for joint in range(len(effort)):
        effort[joint] = 0.0
    for body in range(len(table) - 1, 0, -1):
        power = _power(_spatial(table, body, MOTION_AXIS), _spatial(table, body, FORCE))
        effort[int(table[body, JOINT])] += table[body, MULTIPLIER] * power
        _pass_to_parent(table, body, FORCE, FORCE + 6)


@compiled
def forward_dynamics(
    table: Array, position: Array, velocity: Array, effort: Array, extra_inertia: Array, work: Array
) -> Array:
    """The a of (M(q) + diag(extra_inertia))·a = effort − h(q, v), as a row of ``work``, shape (J + 2, J)."""
    joints = len(effort)
    work[:] = 0.0
    acceleration = work[joints]
    inverse_dynamics(table, position, velocity, work[joints + 1], acceleration)
    for body in range(len(table) - 1, 0, -1):
        force = _momentum(table, body, _spatial(table, body, MOTION_AXIS))
        row, above = int(table[body, JOINT]), body
        while above > 0:
            column, gears = int(table[above, JOINT]), table[body, MULTIPLIER] * table[above, MULTIPLIER]
            entry = gears * _power(_spatial(table, above, MOTION_AXIS), force)
            work[row, column] += entry
            if above != body:
                work[column, row] += entry
            above = int(table[above, PARENT])
        _pass_to_parent(table, body, TOTAL_MASS, COLUMNS)
    for joint in range(joints):
        work[joint, joint] += extra_inertia[joint]
        acceleration[joint] = effort[joint] - acceleration[joint]
    _solve(work, acceleration)
    return acceleration


@inlined
def _place(table: Array, body: int, travel: float) -> None:
    """The body's pose, its joint's motion axis, and its spatial inertia."""
    parent = int(table[body, PARENT])
    origin = _sum(
        _vector(table, parent, POSE + 9), _times(table, parent, POSE, _vector(table, body, PLACEMENT + 9))
    )
    x = _times(table, parent, POSE, _vector(table, body, PLACEMENT))
    y = _times(table, parent, POSE, _vector(table, body, PLACEMENT + 3))
    z = cross(x, y)
    axis = combine(x, y, z, _vector(table, body, AXIS))
    if table[body, SLIDES]:
        origin = add_scaled(origin, travel, axis)
        _store_spatial(table, body, MOTION_AXIS, ((0.0, 0.0, 0.0), axis))
    else:
        sine, cosine = math.sin(travel), math.cos(travel)
        x, y = _turned(x, axis, sine, cosine), _turned(y, axis, sine, cosine)
        z = cross(x, y)
        _store_spatial(table, body, MOTION_AXIS, (axis, cross(origin, axis)))
    _store_spatial(table, body, POSE, (x, y))
    _store_spatial(table, body, POSE + 6, (z, origin))

    mass, centre = table[body, MASS], _sum(origin, combine(x, y, z, _vector(table, body, CENTRE)))
    table[body, TOTAL_MASS] = mass
    _store(table, body, FIRST_MOMENT, scaled(mass, centre))
    for row, unit in enumerate(((x[0], y[0], z[0]), (x[1], y[1], z[1]), (x[2], y[2], z[2]))):
        about_centre = combine(x, y, z, _times(table, body, INERTIA, unit))
        _store(table, body, SECOND_MOMENT + 3 * row, add_scaled(about_centre, -mass * centre[row], centre))
        table[body, SECOND_MOMENT + 4 * row] += mass * dot(centre, centre)


@inlined
def _accelerate(table: Array, body: int, speed: float, acceleration: float) -> None:
    """v = vₚ + S·q̇, a = aₚ + S·q̈ + v × S·q̇, and f = I·a + v ×* I·v."""
    parent, (turn, slide) = int(table[body, PARENT]), _spatial(table, body, MOTION_AXIS)
    spin, flow = _spatial(table, parent, VELOCITY)
    spin, flow = add_scaled(spin, speed, turn), add_scaled(flow, speed, slide)
    spin_up, push = _spatial(table, parent, ACCELERATION)
    spin_up = add_scaled(add_scaled(spin_up, acceleration, turn), speed, cross(spin, turn))
    push = add_scaled(
        add_scaled(push, acceleration, slide), speed, _sum(cross(spin, slide), cross(flow, turn))
    )
    _store_spatial(table, body, VELOCITY, (spin, flow))
    _store_spatial(table, body, ACCELERATION, (spin_up, push))
    (angular, linear), (moment, force) = (
        _momentum(table, body, (spin, flow)),
        _momentum(table, body, (spin_up, push)),
    )
    moment = _sum(moment, _sum(cross(spin, angular), cross(flow, linear)))
    _store_spatial(table, body, FORCE, (moment, _sum(force, cross(spin, linear))))


@inlined
def _momentum(table: Array, body: int, motion: Spatial) -> Spatial:
    """The body's spatial inertia times a motion."""
    first = _vector(table, body, FIRST_MOMENT)
    angular = _sum(_times(table, body, SECOND_MOMENT, motion[0]), cross(first, motion[1]))
    return angular, add_scaled(cross(motion[0], first), table[body, TOTAL_MASS], motion[1])


@inlined
def _solve(matrix: Array, vector: Array) -> None:
    """Gaussian elimination in place. A positive definite matrix needs no pivoting."""
    size = len(vector)
    for pivot in range(size):
        for row in range(pivot + 1, size):
            factor = matrix[row, pivot] / matrix[pivot, pivot]
            for column in range(pivot + 1, size):
                matrix[row, column] -= factor * matrix[pivot, column]
            vector[row] -= factor * vector[pivot]
    for row in range(size - 1, -1, -1):
        for column in range(row + 1, size):
            vector[row] -= matrix[row, column] * vector[column]
        vector[row] /= matrix[row, row]


@subroutine
def _pass_to_parent(table: Array, body: int, first: int, end: int) -> None:
    parent = int(table[body, PARENT])
    if parent > 0:
        for column in range(first, end):
            table[parent, column] += table[body, column]


@inlined
def _turned(vector: Vector, axis: Vector, sine: float, cosine: float) -> Vector:
    """Rodrigues' formula."""
    return combine(vector, cross(axis, vector), axis, (cosine, sine, (1 - cosine) * dot(axis, vector)))


@inlined
def _power(motion: Spatial, force: Spatial) -> float:
    return dot(motion[0], force[0]) + dot(motion[1], force[1])


@inlined
def _sum(one: Vector, other: Vector) -> Vector:
    return add_scaled(one, 1.0, other)


@inlined
def _times(table: Array, body: int, at: int, vector: Vector) -> Vector:
    """The matrix whose columns are stored from ``at`` on, times a vector."""
    return combine(
        _vector(table, body, at), _vector(table, body, at + 3), _vector(table, body, at + 6), vector
    )


@subroutine
def _vector(table: Array, body: int, at: int) -> Vector:
    return table[body, at], table[body, at + 1], table[body, at + 2]


@subroutine
def _spatial(table: Array, body: int, at: int) -> Spatial:
    return _vector(table, body, at), _vector(table, body, at + 3)


@subroutine
def _store(table: Array, body: int, at: int, vector: Vector) -> None:
    table[body, at], table[body, at + 1], table[body, at + 2] = vector


@subroutine
def _store_spatial(table: Array, body: int, at: int, value: Spatial) -> None:
    _store(table, body, at, value[0])
    _store(table, body, at + 3, value[1])
