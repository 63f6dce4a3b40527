"""The motion of one pick: across to the tube, down onto it, and up again."""

import numpy as np

from bench.core.samples import Array
from bench.motion.trajectory import quintic
from bench.sim.capillary.conditions import RATE
from bench.sim.capillary.settings import TIP, CellSettings, draw

HOVER = 0.001
INSERTION = 0.008
"""How far the face goes down past a tip, in metres."""
TRAVEL = 0.3
"""The part of `CellSettings.window` for which the arm moves to the tube, before each stroke."""
LEAD = 0.25
"""The part of it by which a pick's window opens before the lift is half-way down."""


def pick_ticks(cell: CellSettings) -> int:
    """The samples of one pick."""
    return round((TRAVEL + 1) * cell.window * RATE)


def half_way(cell: CellSettings) -> float:
    """The position of the lift joint in the middle of its stroke."""
    return TIP + (cell.clearance - INSERTION) / 2


def move(cell: CellSettings, distance: Array, start: float, seconds: float) -> Array:
    """Position, velocity and acceleration of a move by ``distance`` (J,) in a pick: shape (3, N, J)."""
    time = np.arange(pick_ticks(cell)) / RATE - start
    return np.array(quintic(np.zeros_like(distance), distance, seconds, time))


def stroke(cell: CellSettings, rng: np.random.Generator) -> Array:
    """The lift joint through one pick, shape (3, N): fast down, slowly on, fast up, and a short rest."""
    seconds, clearance = draw(cell.stroke_time, rng), cell.clearance
    legs = (
        (HOVER - clearance, 0.0, 0.22),
        (-HOVER - INSERTION, 0.18, 0.36),
        (INSERTION + clearance, 0.58, 0.3),
    )
    moves = [
        move(cell, np.array([rise]), TRAVEL * cell.window + start * seconds, part * seconds)
        for rise, start, part in legs
    ]
    lift = np.sum(moves, axis=0)[..., 0]
    lift[0] += TIP + clearance
    return lift
