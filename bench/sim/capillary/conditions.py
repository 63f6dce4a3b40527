"""The cell's dimensions, and what differs from one tube to the next."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

TUBE_LENGTH = 0.030
"""How far a tube stands out of the rack, in metres."""
TUBE_RADIUS = 0.00075
SENSOR_HEIGHT = 0.060
"""From the gripper's face up to the sensor's origin, as in ``capillary_gripper.urdf``."""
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
    """

    stiffness: float = 1.9e-3
    plastic_moment: float = 0.047
    friction: float = 0.4
    bow: tuple[float, float] = (1e-4, 0.0)
    lean: tuple[float, float] = (0.0, 0.0)
    length: float = TUBE_LENGTH

    @classmethod
    def draw(cls, rng: np.random.Generator, *, left_over: bool = False) -> Tube:
        """A tube from the batch. One ``left_over`` in the gripper has been cut, and sits askew."""
        return cls(
            stiffness=cls.stiffness * rng.uniform(0.9, 1.1),
            plastic_moment=cls.plastic_moment * rng.uniform(0.9, 1.1),
            friction=cls.friction * rng.uniform(0.9, 1.1),
            bow=any_direction(rng, rng.uniform(7.5e-5, 3e-4)),
            lean=any_direction(rng, rng.uniform(7e-4, 1.7e-3)) if left_over else (0.0, 0.0),
            length=rng.uniform(0.032, 0.037) if left_over else TUBE_LENGTH,
        )


def any_direction(rng: np.random.Generator, distance: float) -> tuple[float, float]:
    """A horizontal vector of the given length."""
    angle = rng.uniform(0, 2 * np.pi)
    return float(distance * np.cos(angle)), float(distance * np.sin(angle))
