"""Point-to-point motion through joint positions that the user lists."""

from typing import Literal

import numpy as np
from pydantic import Field

from bench.core.errors import InputError, under
from bench.core.samples import Array
from bench.motion.trajectory import (
    TRAJECTORIES,
    Reference,
    Setpoints,
    Timetable,
    Trajectory,
    check_within_limits,
    quintic,
    top_speeds,
)
from bench.robots import Robot


@TRAJECTORIES.register("waypoints")
class Waypoints(Trajectory):
    """The arm moves from one list of joint positions to the next, and stops at each."""

    kind: Literal["waypoints"] = "waypoints"
    points: list[list[float]] = Field(min_length=1)
    """The positions, from base to tip. The arm starts at the first; with only one, it stands still."""
    speed: float = Field(default=0.5, gt=0, le=1)
    """The share of its speed limit that the slowest joint of a move reaches."""
    pause: float = Field(default=0.2, ge=0)
    """Seconds at rest before each move."""
    repeat: bool = True
    """Whether to return to the first point and start again, or to stay at the last."""

    def check(self, robot: Robot) -> None:
        for number, point in enumerate(self.points):
            with under("points", number):
                if len(point) != len(robot.joints):
                    raise InputError(
                        f"a waypoint needs {len(robot.joints)} positions ({', '.join(robot.joints)}), "
                        f"not {len(point)}"
                    )
                check_within_limits(robot, np.array([point]), "this waypoint")

    def plan(self, robot: Robot, rng: np.random.Generator) -> Reference:
        points = np.array([*self.points, self.points[0 if self.repeat else -1]])
        at_top_speed = (np.abs(np.diff(points, axis=0)) / top_speeds(robot)).max(axis=1)
        timetable = Timetable(at_top_speed / self.speed, self.pause, self.repeat)

        def reference(time: Array) -> Setpoints:
            move, duration, elapsed = timetable.locate(time)
            return quintic(points[move], points[move + 1], duration, elapsed)

        return reference
