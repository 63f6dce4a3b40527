"""One tube, and the dimensions for which the contact model was calibrated."""

from dataclasses import dataclass

import numpy as np

TUBE_LENGTH = 0.030
"""How far a tube stands out of the rack, in metres."""
TUBE_RADIUS = 0.00075
RATE = 1000
"""Samples a second, of the joints and of the wrench."""


@dataclass(frozen=True)
class Tube:
    """One tube, in SI units.

    Attributes:
        stiffness: The bending stiffness EI.
        plastic_moment: The moment at which it bends for good.
        friction: The coefficient against the gripper and the rack.
        bow: How far its middle stands from the line between its ends, as (x, y).
        lean: How far its tip stands from the axis of its foot, as (x, y).
        length: The free length.
        radius: The outer radius.
    """

    stiffness: float = 1.9e-3
    plastic_moment: float = 0.047
    friction: float = 0.4
    bow: tuple[float, float] = (1e-4, 0.0)
    lean: tuple[float, float] = (0.0, 0.0)
    length: float = TUBE_LENGTH
    radius: float = TUBE_RADIUS


def any_direction(rng: np.random.Generator, distance: float) -> tuple[float, float]:
    """A horizontal vector of the given length."""
    angle = rng.uniform(0, 2 * np.pi)
    return float(distance * np.cos(angle)), float(distance * np.sin(angle))
