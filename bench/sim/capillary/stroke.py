"""The motion of one pick: across to the tube, down onto it, and up again."""

import numpy as np

from bench.core.samples import Array
from bench.motion.trajectory import quintic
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


def move(distance: Array, start: float, seconds: float) -> Array:
    """Position, velocity and acceleration of a move by ``distance`` (J,) in a pick: shape (3, `TICKS`, J)."""
    return np.array(quintic(np.zeros_like(distance), distance, seconds, np.arange(TICKS) / RATE - start))


def stroke(rng: np.random.Generator) -> Array:
    """The lift joint through one pick, shape (3, `TICKS`): fast down, slowly on, fast up; its pace varies."""
    pace = rng.uniform(0.9, 1.1)
    legs = (
        (HOVER - CLEARANCE, 0.0, 0.22),
        (-HOVER - INSERTION, 0.18, 0.36),
        (INSERTION + CLEARANCE, 0.58, 0.3),
    )
    moves = [move(np.array([rise]), TRAVEL + start * pace, seconds * pace) for rise, start, seconds in legs]
    lift = np.sum(moves, axis=0)[..., 0]
    lift[0] += TIP + CLEARANCE
    return lift
