"""The motion of one pick: across to the tube, down onto it, and up again."""

import numpy as np
from numpy.polynomial import Polynomial

from bench.core.samples import Array
from bench.sim.capillary.conditions import RATE

TIP = 0.05
"""The position of the lift joint at which the gripper's face is level with the tubes' tips, in metres."""
CLEARANCE = 0.038
"""The face's height above the tips between picks. A tube left in the gripper just clears them."""
HOVER = 0.001
INSERTION = 0.008
"""How far the face goes down past a tip."""
HALF_WAY = TIP + (CLEARANCE - INSERTION) / 2
TRAVEL = 0.3
"""The seconds before each stroke in which the arm moves to the tube."""
TICKS = round((TRAVEL + 1.0) * RATE)
"""The samples of one pick."""

_QUINTIC = Polynomial([0, 0, 0, 10, -15, 6])


def move(start: float, seconds: float) -> Array:
    """Position, velocity and acceleration of a smooth move from 0 to 1 during a pick, shape (3, `TICKS`)."""
    progress = np.clip((np.arange(TICKS) / RATE - start) / seconds, 0, 1)
    return np.array([_QUINTIC.deriv(order)(progress) / seconds**order for order in range(3)])


def stroke(rng: np.random.Generator) -> Array:
    """The lift joint's `move` through one pick, at a speed drawn here: fast down, slowly on, fast up."""
    pace = rng.uniform(0.9, 1.1)
    legs = (
        (0.0, 0.22, HOVER - CLEARANCE),
        (0.18, 0.36, -HOVER - INSERTION),
        (0.58, 0.3, INSERTION + CLEARANCE),
    )
    lift = np.sum(
        [rise * move(TRAVEL + start * pace, seconds * pace) for start, seconds, rise in legs], axis=0
    )
    lift[0] += TIP + CLEARANCE
    return lift
