"""The numbers that the drives' kernels share: one row a quantity, and one column a joint.

They stand in one table because each further argument of a compiled function costs a tenth of a microsecond.
"""

import numpy as np

from bench.core.samples import Array
from bench.motion.trajectory import travel_limits
from bench.robots.parameters import PlantParameters

# The constants, ...
ARMATURE, FRICTION, LOAD_FRICTION, DAMPING, ROOT_FRICTION, PRESLIDING = range(6)
EFFORT_LIMIT, SPEED_LIMIT, DELIVERED, BRAKE = range(6, 10)
LOWER, UPPER, STOP_STIFFNESS = range(10, 13)
GEAR_STIFFNESS, HALF_PLAY, MOTOR_ENCODER = range(13, 16)
# ... what a step passes between its kernels, ...
NET_EFFORT, OUTSIDE_EFFORT, ROTOR_EFFORT, ROTOR_INERTIA, GEAR_EFFORT, GEAR_INERTIA = range(16, 22)
# ... and the state. A rigid arm without obstacles needs no LINK or MOTOR: its motion is in the first two.
POSITION, VELOCITY, EFFORT, EARLIER_VELOCITY, MOTOR_ACCELERATION, FRICTION_STATE, LOAD = range(22, 29)
LINK_POSITION, LINK_VELOCITY, MOTOR_POSITION, MOTOR_VELOCITY, MOTOR_TRAVEL = range(29, 34)
ROWS = 34

# After the table, the state goes on with what acted from outside in the last tick.
TOOL_WRENCH, CONTACT_FORCE = slice(-7, -1), -1
TAIL = 7

STOP_GIVE = 0.003
"""How far a hard stop yields to the drive's full effort, as a fraction of the joint's range."""
RIGID_GEAR_GIVE = 1e-4
"""rad or m. How far a gear with play, but with no stiffness of its own, yields to the rated effort."""


def new_table(joints: int) -> tuple[Array, Array]:
    """The table (ROWS, J), and the plant's state (S,), which shares its memory."""
    memory = np.zeros(ROWS * joints + TAIL)
    return memory[:-TAIL].reshape(ROWS, joints), memory[POSITION * joints :]


def columns(row: int, joints: int) -> slice:
    """Where a row of the table stands in the state."""
    return slice((row - POSITION) * joints, (row - POSITION + 1) * joints)


def fill_constants(table: Array, parameters: PlantParameters) -> None:
    """Write all but the brake."""
    robot = parameters.robot
    table[ARMATURE] = parameters.armature
    for body in robot.bodies:
        if body.joint and body.joint.mimic:
            table[ARMATURE, body.index] += body.multiplier**2 * body.joint.armature
    table[FRICTION], table[LOAD_FRICTION] = parameters.friction, parameters.load_friction
    table[DAMPING], table[ROOT_FRICTION] = parameters.damping, parameters.root_friction
    table[PRESLIDING], table[DELIVERED] = parameters.presliding, 1 - parameters.torque_loss
    table[EFFORT_LIMIT], table[SPEED_LIMIT] = parameters.effort_limit, robot.velocity_limit
    table[LOWER], table[UPPER] = travel_limits(robot)
    table[STOP_STIFFNESS] = parameters.effort_limit / (STOP_GIVE * (robot.upper - robot.lower))
    rigid = np.where(parameters.backlash > 0, parameters.rated_effort / RIGID_GEAR_GIVE, np.inf)
    table[GEAR_STIFFNESS] = np.where(np.isfinite(parameters.stiffness), parameters.stiffness, rigid)
    table[HALF_PLAY], table[MOTOR_ENCODER] = parameters.backlash / 2, parameters.motor_encoder
    table[NET_EFFORT:POSITION] = 0
