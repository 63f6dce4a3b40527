"""How the arm truly moved against its plan, and how it stopped, in memory that does not grow with time."""

import math
from collections import deque
from functools import lru_cache

import numpy as np

from bench.core.samples import Array
from bench.experiments.motion.results import Outline, Stop, Tracking
from bench.robots.chain import Chain, chain_of
from bench.robots.kinematics import forward
from bench.sim.record import Block
from bench.sim.rig import Rig

OUTLINE_POINTS = 1000
ERROR, SPEED, FORCE = range(3)
"""The rows of the peaks in each of those points."""
LOST_SHARE = 0.1
"""A healthy arm that is off its plan by this share of a joint's range, or of a turn, is out of control."""
LOST_SHARE_OF_CUSTOM = 0.25
"""The same under a user's controller, which may be meant to be soft."""
UNSTABLE_REVERSALS = 8
"""A healthy drive that swings from one effort limit to the other this often in a second is unstable."""
STANDSTILL_SPEED = 1e-3
"""rad/s or m/s. It is below the noise of a velocity sensor."""


class Tracker:
    """Compares the blocks of an episode of ``ticks`` ticks with its plan.

    Attributes:
        lost: Where the arm first went out of control with no fault or obstacle to blame, or None.
        first_contact: When it first touched an obstacle, or None.
        stopped_at: When the brakes came on. Set it between blocks; the plan no longer counts after it.
        still_since: From when the braked arm has not moved.
    """

    def __init__(self, rig: Rig, ticks: int, is_custom: bool, knows_plan: bool) -> None:
        robot = rig.robot
        self.lost: str | None = None
        self.first_contact: float | None = None
        self.stopped_at: float | None = None
        self.still_since = 0.0
        self._rig, self._is_custom, self._stride = rig, is_custom, math.ceil(ticks / OUTLINE_POINTS)
        share = math.inf if not knows_plan else LOST_SHARE_OF_CUSTOM if is_custom else LOST_SHARE
        self._tolerance = share * np.minimum(robot.upper - robot.lower, 2 * np.pi)
        self._swings = [deque[tuple[float, bool]](maxlen=UNSTABLE_REVERSALS + 1) for _ in robot.joints]
        self._ticks = self._planned_ticks = self._saturated = 0
        self._squared_error = self._braking_distance = 0.0
        # A stop may outlast the duration, so there is room for as many points again.
        self._peaks, self._tool_path = np.zeros((3, 2 * OUTLINE_POINTS)), np.zeros((2 * OUTLINE_POINTS, 3))
        self._pose, self._last_tool = (robot.lower + robot.upper) / 2, np.zeros((0, 3))

    def add(self, block: Block, healthy_until: float) -> None:
        """Take the next block. No fault acts before the stamp ``healthy_until``."""
        if not len(block):
            return
        tool, force = block.tool_position, block.contact_force
        # A misalignment that sets in makes the tool jump, which is no travel.
        steps = _length(np.diff(tool, axis=0, prepend=self._last_tool if self._ticks else tool[:1]))
        steps[block.moved] = 0.0
        points, offsets = np.divmod(np.arange(self._ticks, self._ticks + len(block)), self._stride)
        points = np.minimum(points, len(self._tool_path) - 1)
        self._tool_path[points[offsets == 0]] = tool[offsets == 0]
        np.maximum.at(self._peaks[SPEED], points, steps * self._rig.rate)
        np.maximum.at(self._peaks[FORCE], points, force)
        if self.first_contact is None and force.any():
            self.first_contact = float(block.true.time[(force > 0).argmax()])
        if self.stopped_at is None:
            error = _length(tool - forward(_chain(self._rig), block.planned)[0])
            np.maximum.at(self._peaks[ERROR], points, error)
            self._follow(
                block, min(healthy_until, math.inf if self.first_contact is None else self.first_contact)
            )
        else:
            self._brake(block, steps, self.stopped_at)
        self._ticks += len(block)
        self._last_tool = tool[-1:]

    def summary(self) -> Tracking:
        """The figures so far."""
        points = min(math.ceil(self._ticks / self._stride), len(self._tool_path))
        time = np.arange(points) * self._stride / self._rig.rate
        error, speed, force = self._peaks[:, :points].copy()
        error[math.ceil(self._planned_ticks / self._stride) :] = np.nan
        outline = Outline(time, error, self._tool_path[:points].copy(), self._pose, speed, force)
        peaks: tuple[float, float, float] = tuple(self._peaks.max(axis=1).tolist())
        readings = self._planned_ticks * len(self._pose)
        return Tracking(readings, self._squared_error, self._saturated, *peaks, outline)

    def stop(self, proof: float) -> Stop | None:
        """The stop, if there was one. Standstill counts once it has lasted ``proof`` seconds."""
        if self.stopped_at is None:
            return None
        still_since = max(self.still_since, self.stopped_at)
        stands = (self._ticks + 0.5) / self._rig.rate >= still_since + proof
        return Stop(self.stopped_at, still_since if stands else None, self._braking_distance)

    def _follow(self, block: Block, healthy_until: float) -> None:
        true, planned = block.true, block.planned
        error, effort = true.signals["position"] - planned, true.signals["effort"]
        saturated = np.abs(effort) >= self._rig.nominal.effort_limit
        if self.lost is None and (healthy := int(true.time.searchsorted(healthy_until - 1e-6))):
            losses = [
                *self._strayed(true.time, error[:healthy]),
                *self._swung(true.time, effort, saturated[:healthy]),
            ]
            self.lost = min(losses)[1] if losses else None
        self._squared_error = _sum_in_order(self._squared_error, (error * error).ravel())
        self._saturated += int(np.count_nonzero(saturated))
        self._pose, self._planned_ticks = planned[-1], self._ticks + len(block)

    def _brake(self, block: Block, steps: Array, stopped_at: float) -> None:
        true = block.true
        self._braking_distance = _sum_in_order(self._braking_distance, steps * (true.time > stopped_at))
        moving = true.time[(np.abs(true.signals["velocity"]) > STANDSTILL_SPEED).any(axis=1)]
        self.still_since = max(self.still_since, stopped_at, *(moving[-1:] + 1 / self._rig.rate).tolist())

    def _strayed(self, time: Array, error: Array) -> list[tuple[float, str]]:
        """The first moment, if any, at which a joint was too far from its plan."""
        if not (too_far := np.abs(error) > self._tolerance).any():
            return []
        tick, joint = np.argwhere(too_far)[0]
        what = (
            f"with no fault acting, {self._rig.robot.joints[joint]!r} was {abs(error[tick, joint]):.3g} "
            f"{'m' if self._rig.robot.types[joint] == 'prismatic' else 'rad'} off its trajectory "
            f"at {time[tick]:.3f} s"
        )
        cure = "Try a higher `rate`, a lower `trajectory.speed` or a higher `plant.effort_limit`"
        lost = f"the controller lost the arm: {what}"
        return [(time[tick], lost if self._is_custom else f"the simulation diverged: {what}. {cure}")]

    def _swung(self, time: Array, effort: Array, saturated: np.ndarray) -> list[tuple[float, str]]:
        """The first moment, if any, of a limit cycle, in which an unstable arm stays near its plan."""
        for tick, joint in np.argwhere(saturated).tolist() if self._is_custom else ():
            swings, now, is_upper = self._swings[joint], time.item(tick), bool(effort[tick, joint] > 0)
            if not swings or swings[-1][1] != is_upper:
                swings.append((now, is_upper))
                if len(swings) > UNSTABLE_REVERSALS and now - swings[0][0] <= 1.0:
                    what = f"{self._rig.robot.joints[joint]!r} swung between its effort limits"
                    how = f"{UNSTABLE_REVERSALS} times in the second before {now:.3f} s"
                    return [(now, f"the controller is unstable: with no fault acting, {what} {how}")]
        return []


@lru_cache(maxsize=8)
def _chain(rig: Rig) -> Chain:
    return chain_of(rig.robot)


def _length(vectors: Array) -> Array:
    x, y, z = vectors.T
    return np.sqrt(x * x + y * y + z * z)


def _sum_in_order(total: float, terms: Array) -> float:
    """Adds term by term, so that the lengths of blocks cannot change the rounding. It uses up ``terms``."""
    terms[0] += total
    return float(terms.cumsum()[-1])
