"""The work of one tick between the plant and Pinocchio: read the sensors, and choose an acceleration.

The kernels take the plant's table (see `bench.sim.drives`), the servo's, and a block's trace.
"""

import math

import numpy as np

from bench.core.jit import kernel
from bench.core.samples import Array
from bench.sim.drives import EFFORT, EFFORT_OFFSET, POSITION, VELOCITY

# The layers of a trace, each (N, J). The readings start out as the sensors' noise; the offsets are faults.
PLANNED_POSITION, PLANNED_VELOCITY, PLANNED_ACCELERATION, PLANNED_FRICTION = range(4)
READ_POSITION, READ_VELOCITY, POSITION_OFFSET, VELOCITY_OFFSET = range(4, 8)
TRUE_POSITION, TRUE_VELOCITY, TRUE_EFFORT = range(8, 11)
LAYERS = 11

# The rows of the servo's table, each (J,): the arguments of the inverse dynamics, ...
USED_POSITION, USED_VELOCITY, WANTED_ACCELERATION = range(3)
# ... the memory of a derived velocity, ...
LAST_POSITION, DERIVED_VELOCITY = range(3, 5)
# ... and the constants. A velocity is measured where SMOOTHING_GAIN is 0.
POSITION_STEP, VELOCITY_STEP, POSITION_GAIN, VELOCITY_GAIN, SMOOTHING_GAIN, RATE = range(5, 11)
ROWS = 11


@kernel(inline="always")
def _rounded(value: float, step: float) -> float:
    return np.rint(value / step) * step if step > 0 else value


@kernel(inline="always")
def read_position(tick: int, plant: Array, servo: Array, trace: Array) -> None:
    """Note the truth, and read the encoders."""
    for joint in range(servo.shape[1]):
        now = trace[:, tick, joint]
        now[TRUE_POSITION], now[TRUE_VELOCITY] = plant[POSITION, joint], plant[VELOCITY, joint]
        now[TRUE_EFFORT] = plant[EFFORT, joint]
        now[READ_POSITION] = _rounded(now[TRUE_POSITION] + now[READ_POSITION], servo[POSITION_STEP, joint])
        now[READ_POSITION] += now[POSITION_OFFSET]


@kernel(inline="always")
def read_velocity(tick: int, servo: Array, trace: Array) -> None:
    """Read the velocity sensors, or differentiate the encoders' readings."""
    for joint in range(servo.shape[1]):
        now, own = trace[:, tick, joint], servo[:, joint]
        velocity = now[TRUE_VELOCITY]
        if own[SMOOTHING_GAIN] > 0:
            difference = (now[READ_POSITION] - own[LAST_POSITION]) * own[RATE]
            velocity = own[DERIVED_VELOCITY] + own[SMOOTHING_GAIN] * (difference - own[DERIVED_VELOCITY])
            own[LAST_POSITION] = now[READ_POSITION]
            if math.isfinite(velocity):
                own[DERIVED_VELOCITY] = velocity
        now[READ_VELOCITY] = (
            _rounded(velocity + now[READ_VELOCITY], own[VELOCITY_STEP]) + now[VELOCITY_OFFSET]
        )


@kernel(inline="always")
def control(tick: int, plant: Array, servo: Array, trace: Array) -> None:
    """Apply the feedback law. Where a reading is missing, the controller assumes that all goes to plan."""
    for joint in range(servo.shape[1]):
        now, own = trace[:, tick, joint], servo[:, joint]
        position, velocity = now[READ_POSITION], now[READ_VELOCITY]
        own[USED_POSITION] = position if math.isfinite(position) else now[PLANNED_POSITION]
        own[USED_VELOCITY] = velocity if math.isfinite(velocity) else now[PLANNED_VELOCITY]
        own[WANTED_ACCELERATION] = (
            now[PLANNED_ACCELERATION]
            + own[VELOCITY_GAIN] * (now[PLANNED_VELOCITY] - own[USED_VELOCITY])
            + own[POSITION_GAIN] * (now[PLANNED_POSITION] - own[USED_POSITION])
        )
        plant[EFFORT_OFFSET, joint] = now[PLANNED_FRICTION]


@kernel()
def read_and_control(tick: int, plant: Array, servo: Array, trace: Array) -> None:
    """All three in one call, for a tick in which no fault comes between them."""
    read_position(tick, plant, servo, trace)
    read_velocity(tick, servo, trace)
    control(tick, plant, servo, trace)
