"""Follows one goal at a time, and decides how each one ends."""

from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Literal

import numpy as np

from bench.core.errors import InputError
from bench.core.samples import Array
from bench.motion.goals.goal import Goal, Point, Tolerance
from bench.motion.goals.spline import Spline
from bench.motion.trajectory import travel_limits
from bench.robots import Robot

STOPPED_VELOCITY = 0.01
"""rad/s or m/s. The default goal tolerance of velocity; every other tolerance defaults to no limit."""

SUCCESSFUL, INVALID_GOAL, PATH_TOLERANCE_VIOLATED, GOAL_TOLERANCE_VIOLATED = 0, -1, -4, -5
"""The error codes of ``FollowJointTrajectory``."""

Status = Literal["succeeded", "aborted", "canceled", "rejected"]


@dataclass(frozen=True)
class GoalResult:
    """How a goal ended, and when on the episode's clock."""

    status: Status
    code: int
    message: str
    time: float


@dataclass(frozen=True, eq=False)
class _Active:
    """The goal that is being followed. Its limits have a row for position and one for velocity."""

    goal: Goal
    path_limits: Array
    goal_limits: Array
    on_result: Callable[[GoalResult], None]


class GoalFollower:
    """Holds ``pose`` until a goal comes. Call `observe` after every tick.

    Attributes:
        plan: The present `Reference`. A goal, a cancel or an abort replaces it.
        counts: How many goals have ended with each status.
        now: The time of the latest tick.
        desired: The planned position and velocity at that time, while there is a goal, shape (2, J).
    """

    def __init__(self, robot: Robot, pose: Array, on_any_result: Callable[[GoalResult], None]) -> None:
        self.joints = robot.joints
        self.counts: Counter[Status] = Counter()
        self.desired = self._error = np.zeros((2, len(pose)))
        self._continuous = np.isinf(travel_limits(robot)[0])
        self._on_any_result = on_any_result
        self._active: _Active | None = None
        self.now, self._position = 0.0, pose
        self.plan = Spline([Point(0.0, pose.tolist())])

    def admit(self, goal: Goal) -> bool:
        """Whether the goal is valid. One that is not counts as rejected, and changes nothing."""
        try:
            goal.check(self.joints, self.now)
        except InputError as error:
            self._record(GoalResult("rejected", INVALID_GOAL, str(error), self.now))
            return False
        return True

    def begin(self, goal: Goal, on_result: Callable[[GoalResult], None] = lambda result: None) -> None:
        """Follow a goal that was admitted, from the present setpoint. It pre-empts the one before."""
        self._end("aborted", INVALID_GOAL, "a new goal pre-empted it")
        now, order = self.now, [list(goal.joints).index(joint) for joint in self.joints]
        start = now if goal.start is None else goal.start
        points = [
            Point(start + time, *([values[i] for i in order] if len(values) else () for values in arrays))
            for time, *arrays in goal.points
        ]
        position, velocity, acceleration = (values[0] for values in self.plan(np.array([now])))
        # A continuous joint reaches the first point by the shorter way round.
        turns = np.round((position - points[0].positions) / (2 * np.pi)) * self._continuous
        points = [each._replace(positions=(each.positions + 2 * np.pi * turns).tolist()) for each in points]
        if points[0].time_from_start > now:
            points.insert(0, Point(now, position, velocity, acceleration))
        self.plan = Spline(points)
        self._active = _Active(
            goal,
            self._limits(goal.path_tolerance, Tolerance(np.inf, np.inf)),
            self._limits(goal.goal_tolerance, Tolerance(np.inf, STOPPED_VELOCITY)),
            on_result,
        )

    def cancel(self) -> None:
        """End the present goal, if there is one, and hold the measured position."""
        self._give_up("canceled", SUCCESSFUL, "the client canceled it")

    def abort(self, reason: str) -> None:
        """The same, for a cause outside the goal, such as a stop of the arm."""
        self._give_up("aborted", INVALID_GOAL, reason)

    def observe(self, time: float, position: Array, velocity: Array) -> None:
        """Judge the present goal by a tick's measurements, each of shape (J,)."""
        self.now, self._position = time, np.where(np.isfinite(position), position, self._position)
        if not (active := self._active):
            return
        self.desired = np.concatenate(self.plan(np.array([time]))[:2])
        self._error = self.desired - (position, velocity)
        if (overtime := time - self.plan.end) < 0:
            if violation := self._violation(active.path_limits):
                self._give_up("aborted", PATH_TOLERANCE_VIOLATED, f"path tolerance: {violation}")
        elif not (violation := self._violation(active.goal_limits)):
            self._end("succeeded", SUCCESSFUL, "the goal was reached")
        elif 0 < active.goal.goal_time_tolerance < overtime:
            self._give_up("aborted", GOAL_TOLERANCE_VIOLATED, f"goal tolerance: {violation}")

    def _limits(self, given: Mapping[str, Tolerance], default: Tolerance) -> Array:
        limits = np.array([given.get(joint, Tolerance()) for joint in self.joints], dtype=float)
        return np.select([limits == 0, limits < 0], [np.array(default), np.inf], limits).T

    def _violation(self, limits: Array) -> str | None:
        """The first error beyond its limit. A missing reading meets no limit."""
        for row, joint in np.argwhere(~(np.abs(self._error) <= limits) & np.isfinite(limits))[:1]:
            signal, error = Tolerance._fields[row], self._error[row, joint]
            return (
                f"the {signal} of {self.joints[joint]!r} is off by {error:.3g}, over {limits[row, joint]:g}"
            )
        return None

    def _give_up(self, status: Status, code: int, message: str) -> None:
        if self._active:
            self.plan = Spline([Point(self.now, self._position.tolist())])
            self._end(status, code, message)

    def _end(self, status: Status, code: int, message: str) -> None:
        if active := self._active:
            self._active = None
            self._record(result := GoalResult(status, code, message, self.now))
            active.on_result(result)

    def _record(self, result: GoalResult) -> None:
        self.counts[result.status] += 1
        self._on_any_result(result)
