"""How well the arm followed its plan, in memory that does not grow with time."""

import math

import numpy as np

from bench.core.samples import Array
from bench.experiments.motion.results import Outline, Tracking
from bench.robots import Robot
from bench.robots.chain import chain_of
from bench.robots.kinematics import forward
from bench.sim.loop import Block

OUTLINE_POINTS = 1000
LOST_SHARE = 0.1
"""A healthy arm that is off its plan by this share of a joint's range, or of a turn, is out of control."""


class Tracker:
    """Compares the blocks of an episode of ``ticks`` ticks with its plan.

    Attributes:
        lost: Where the arm first lost its trajectory with no fault to blame, or None.
    """

    def __init__(self, robot: Robot, ticks: int, rate: float) -> None:
        self.lost: str | None = None
        self._joints, self._chain, self._effort_limit = robot.joints, chain_of(robot), robot.effort_limit
        self._tolerance = LOST_SHARE * np.minimum(robot.upper - robot.lower, 2 * np.pi)
        self._rate, self._stride = rate, math.ceil(ticks / OUTLINE_POINTS)
        self._ticks, self._saturated, self._squared_error = 0, 0, 0.0
        self._tool_error = np.zeros(OUTLINE_POINTS)
        self._tool_path = np.zeros((OUTLINE_POINTS, 3))
        self._pose = (robot.lower + robot.upper) / 2

    def add(self, block: Block, healthy_until: float) -> None:
        """Take the next block. No fault acts before the stamp ``healthy_until``."""
        if not len(block):
            return
        true = block.true.signals
        error = true["position"] - block.planned
        self._note_loss(block.true.time, error[: block.true.time.searchsorted(healthy_until - 1e-6)])
        squares = (error * error).ravel()
        squares[0] += self._squared_error
        self._squared_error = float(squares.cumsum()[-1])  # in order, so that block lengths cannot change it
        self._saturated += int(np.count_nonzero(np.abs(true["effort"]) >= self._effort_limit))

        x, y, z = (block.tool_position - forward(self._chain, block.planned)[0]).T
        points, offsets = np.divmod(np.arange(self._ticks, self._ticks + len(block)), self._stride)
        np.maximum.at(self._tool_error, points, np.sqrt(x * x + y * y + z * z))
        self._tool_path[points[offsets == 0]] = block.tool_position[offsets == 0]
        self._pose = block.planned[-1].copy()
        self._ticks += len(block)

    def summary(self) -> Tracking:
        """The figures so far."""
        points = math.ceil(self._ticks / self._stride)
        time = np.arange(points) * self._stride / self._rate
        outline = Outline(time, self._tool_error[:points].copy(), self._tool_path[:points].copy(), self._pose)
        readings = self._ticks * len(self._joints)
        return Tracking(
            readings, self._squared_error, self._saturated, float(self._tool_error.max()), outline
        )

    def _note_loss(self, time: Array, error: Array) -> None:
        if self.lost is None and (too_far := np.abs(error) > self._tolerance).any():
            tick, joint = np.argwhere(too_far)[0]
            self.lost = (
                f"the simulation diverged: with no fault acting, {self._joints[joint]!r} was "
                f"{abs(error[tick, joint]):.3g} off its trajectory at {time[tick]:.3f} s. "
                "Try a higher `rate`, a lower `trajectory.speed` or a higher `plant.effort_limit`"
            )
