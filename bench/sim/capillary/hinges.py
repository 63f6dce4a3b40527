"""How a tube bends: springs between its segments, which yield past the plastic moment."""

import math
from collections.abc import Sequence

import numpy as np

from bench.sim.capillary.bodies import SEGMENTS
from bench.sim.capillary.conditions import Tube
from bench.sim.capillary.gripper import SCALE

DAMPING = 1e-4 * SCALE**2
STIFFEST_HINGE = 0.29
"""N·m/rad. A hinge's spring is explicit, so a stiffer one needs a step shorter than 1 ms to stay stable."""


def _hinge_stiffness(tube: Tube) -> float:
    return tube.stiffness * SEGMENTS / (tube.length - tube.radius)


def stable_substeps(tube: Tube) -> int:
    """The fewest physics steps a millisecond for this tube. Its frequencies grow as √stiffness."""
    return math.ceil(math.sqrt(_hinge_stiffness(tube) / STIFFEST_HINGE))


class Hinges:
    """The hinges of one tube, in world units. Each is a pair of joints, about x and about y.

    Attributes:
        rest: The angle of each joint without load. It starts as the tube's bow.
        yielded: The plastic rotation so far, summed over the hinges, in radians.
    """

    def __init__(self, tube: Tube) -> None:
        stiffness = _hinge_stiffness(tube) * SCALE**2
        self._stiffness = [2 * stiffness] + [stiffness] * (SEGMENTS - 1)  # the first bends half a segment
        self._plastic_moment = tube.plastic_moment * SCALE**2
        # A parabola through both ends, so that bow does not move the tip.
        parabola = 4 * (1 - (2 * np.arange(SEGMENTS) + 1) / SEGMENTS)
        turns = np.diff((np.outer(parabola, tube.bow) + tube.lean) / tube.length, axis=0, prepend=0)
        self.rest: list[float] = np.column_stack([-turns[:, 1], turns[:, 0]]).ravel().tolist()
        self.yielded = 0.0

    def moments(self, states: Sequence[Sequence[float]]) -> list[float]:
        """The moment on each joint, given its (angle, speed). An overloaded hinge takes a new rest angle."""
        rest = self.rest
        moments: list[float] = []
        for i, stiffness in enumerate(self._stiffness):
            x, y = 2 * i, 2 * i + 1
            bend_x, bend_y = states[x][0] - rest[x], states[y][0] - rest[y]
            bend = math.hypot(bend_x, bend_y)
            if (excess := bend - self._plastic_moment / stiffness) > 0:
                rest[x] += bend_x * excess / bend
                rest[y] += bend_y * excess / bend
                self.yielded += excess
            moments += (
                stiffness * (rest[x] - states[x][0]) - DAMPING * states[x][1],
                stiffness * (rest[y] - states[y][0]) - DAMPING * states[y][1],
            )
        return moments
