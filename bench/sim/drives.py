"""What PyBullet leaves out in torque mode: saturation, friction, rotor inertia and hard stops.

With rotor inertia A, the arm obeys (M + A)·a = τ − h. The engine knows only M, so it is given τ − A·a,
with a from Pinocchio. Friction and stops are forces −c·v, taken at the *end* of the step so that they cannot
overshoot however light the link: −c·(v + a·dt) is one more force −c·v and one more inertia c·dt.

The kernels share one table, with a column for each joint, because every further argument costs time.
"""

import math

import numpy as np

from bench.core.jit import kernel
from bench.core.samples import Array
from bench.motion.control import SLIP_SPEED
from bench.motion.trajectory import travel_limits
from bench.robots import Robot

# The rows that the engine reports, ...
POSITION, VELOCITY = range(2)
STATE = slice(2)
# ... those that each step reads and writes, ...
EFFORT_OFFSET, EFFORT, NET_EFFORT = range(2, 5)
# ... and the constants.
ARMATURE, FRICTION, DAMPING, EFFORT_LIMIT, SPEED_LIMIT, LOWER, UPPER, STOP_STIFFNESS = range(5, 13)
ROWS = 13

OVERSPEED = 0.2
"""A motor's effort fades to nothing over this share above its speed limit."""
STOP_GIVE = 0.003
"""How far a hard stop yields to the drive's full effort, as a share of the joint's range."""
STOP_SECONDS = 0.02
"""A stop's damping over its stiffness."""


def drive_table(robot: Robot, columns: int) -> Array:
    """The table of an arm at rest. Its first J columns are the independent joints."""
    table = np.zeros((ROWS, columns))
    table[ARMATURE:, : len(robot.joints)] = (
        robot.armature,
        robot.friction,
        robot.damping,
        robot.effort_limit,
        robot.velocity_limit,
        *travel_limits(robot),
        robot.effort_limit / (STOP_GIVE * (robot.upper - robot.lower)),
    )
    return table


@kernel()
def drive(table: Array, command: Array, step: float, extra_inertia: Array) -> None:
    """Turn the commanded effort (J,) into EFFORT and NET_EFFORT, and fill ``extra_inertia`` (J,)."""
    for joint in range(len(command)):
        row = table[:, joint]
        position, velocity = row[POSITION], row[VELOCITY]
        wanted = command[joint] + row[EFFORT_OFFSET]
        available = row[EFFORT_LIMIT]
        if wanted * velocity > 0:
            available *= min(max(1 - (abs(velocity) / row[SPEED_LIMIT] - 1) / OVERSPEED, 0.0), 1.0)
        row[EFFORT] = 0.0 if math.isnan(wanted) else min(max(wanted, -available), available)

        resistance = row[DAMPING] + row[FRICTION] / math.sqrt(velocity * velocity + SLIP_SPEED**2)
        past_stop = position - min(max(position, row[LOWER]), row[UPPER])
        if past_stop != 0:
            resistance += row[STOP_STIFFNESS] * (STOP_SECONDS + step)
        row[NET_EFFORT] = row[EFFORT] - row[STOP_STIFFNESS] * past_stop - resistance * velocity
        extra_inertia[joint] = row[ARMATURE] + resistance * step


@kernel()
def spend_on_extra_inertia(net_effort: Array, extra_inertia: Array, acceleration: Array) -> None:
    """Leave in ``net_effort`` the part that accelerates the links."""
    for joint in range(len(acceleration)):
        net_effort[joint] -= extra_inertia[joint] * acceleration[joint]
