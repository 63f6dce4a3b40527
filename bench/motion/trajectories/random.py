"""Smooth random motion of every joint."""

from functools import lru_cache
from typing import Literal

import numpy as np
from pydantic import Field

from bench.core.samples import Array
from bench.motion.trajectory import TRAJECTORIES, Reference, Setpoints, Trajectory, top_speeds
from bench.robots import Robot

KNOT_SECONDS = (1.0, 2.0)
"""The shortest and longest time between a joint's random targets."""
KNOTS_PER_PAGE = 64


@TRAJECTORIES.register("random")
class RandomMotion(Trajectory):
    """Each joint wanders about the middle of its range, on a cubic B-spline through random targets."""

    kind: Literal["random"] = "random"
    speed: float = Field(default=0.7, gt=0, le=1)
    """The share of each joint's speed limit that is never exceeded."""
    reach: float = Field(default=0.8, gt=0, le=1)
    """The share of each joint's range that may be used, of at most one turn."""

    def plan(self, robot: Robot, rng: np.random.Generator) -> Reference:
        # A B-spline stays among its targets, and is never faster than the straight line between two.
        speed = self.speed * top_speeds(robot)
        span = self.reach * np.minimum(robot.upper - robot.lower, 2 * np.pi)
        interval = np.clip(span / speed, *KNOT_SECONDS)
        interval *= np.linspace(1.0, 0.85, len(span))  # or joints would turn round together
        span = np.minimum(span, speed * interval)
        middle = (robot.lower + robot.upper) / 2
        return _Spline(int(rng.integers(2**63)), middle - span / 2, span, interval)


class _Spline:
    """Targets are drawn a page at a time from the page's own seed, so no past is kept."""

    def __init__(self, key: int, lowest: Array, span: Array, interval: Array) -> None:
        self._key, self._lowest, self._span, self._interval = key, lowest, span, interval

    def __call__(self, time: Array) -> Setpoints:
        planned = np.empty((3, len(time), len(self._span)))
        for joint, interval in enumerate(self._interval):
            knots = time / interval
            piece = knots.astype(int)
            part = knots - piece
            first, last = piece[0], piece[-1]
            cubics = self._cubics(joint, first, last)
            c0, c1, c2, c3 = np.repeat(
                cubics, np.diff(piece.searchsorted(np.arange(first, last + 2))), axis=1
            )
            planned[0, :, joint] = c0 + part * (c1 + part * (c2 + part * c3))
            planned[1, :, joint] = (c1 + part * (2 * c2 + part * 3 * c3)) / interval
            planned[2, :, joint] = (c2 + part * 3 * c3) * (2 / interval**2)
        return Setpoints(*planned)

    def _cubics(self, joint: int, first: int, last: int) -> Array:
        """The coefficients of the pieces ``first`` to ``last``, lowest power first, shape (4, pieces)."""
        pages = range(first // KNOTS_PER_PAGE, (last + 3) // KNOTS_PER_PAGE + 1)
        draws = np.concatenate([_page(self._key, joint, page) for page in pages])
        draws = draws[first % KNOTS_PER_PAGE :][: last - first + 4]
        targets = self._lowest[joint] + self._span[joint] * draws
        a, b, c, d = targets[:-3], targets[1:-2], targets[2:-1], targets[3:]
        return np.array([(a + 4 * b + c) / 6, (c - a) / 2, (a - 2 * b + c) / 2, (d - a + 3 * (b - c)) / 6])


@lru_cache(maxsize=256)
def _page(key: int, joint: int, page: int) -> Array:
    # The arcsine law favours the ends of the range, which the spline's averaging would never reach.
    draws = np.random.default_rng([key, joint, page]).beta(0.5, 0.5, KNOTS_PER_PAGE)
    if page == 0:
        draws[:2] = draws[2]  # start at rest
    return draws
