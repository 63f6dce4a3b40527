"""A trajectory goal as plain data, and the reasons for which one is rejected."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from bench.core.display import listed
from bench.core.errors import InputError

ZERO_VELOCITY = float(np.finfo(np.float32).eps)
"""rad/s or m/s. The last point's velocity must be below this, as in ``joint_trajectory_controller``."""


class Point(NamedTuple):
    """One ``JointTrajectoryPoint``. An array that is not given is empty."""

    time_from_start: float
    positions: Sequence[float]
    velocities: Sequence[float] = ()
    accelerations: Sequence[float] = ()
    effort: Sequence[float] = ()


class Tolerance(NamedTuple):
    """The largest error of one joint, in SI units. 0 leaves the default in force, and -1 means no limit."""

    position: float = 0.0
    velocity: float = 0.0


@dataclass(frozen=True, eq=False)
class Goal:
    """A ``JointTrajectory``, with the tolerances of a ``FollowJointTrajectory`` goal.

    Attributes:
        start: When the points' times begin to count, on the episode's clock. None means on arrival.
        path_tolerance: By joint, for as long as the trajectory lasts.
        goal_tolerance: By joint, once it is over.
        goal_time_tolerance: The seconds that the arm then has to meet ``goal_tolerance``; 0 is forever.
    """

    joints: Sequence[str]
    points: Sequence[Point]
    start: float | None = None
    path_tolerance: Mapping[str, Tolerance] = field(default_factory=dict)
    goal_tolerance: Mapping[str, Tolerance] = field(default_factory=dict)
    goal_time_tolerance: float = 0.0

    def check(self, joints: Sequence[str], now: float) -> None:
        """Raise `InputError` if a controller of these ``joints`` must reject the goal at the time ``now``."""
        if sorted(self.joints) != sorted(joints):
            named = listed(self.joints) if self.joints else "no joint"
            raise InputError(f"it names {named}, but must name each of {listed(joints)} once")
        if not self.points:
            raise InputError("it has no points")
        for number, point in enumerate(self.points):
            _check_point(number, point, len(joints))
        for number, (before, point) in enumerate(pairwise(self.points), 1):
            if point.time_from_start <= before.time_from_start:
                raise InputError(f"the time of point {number} is not after that of the point before it")
        last = self.points[-1]
        if any(abs(velocity) > ZERO_VELOCITY for velocity in last.velocities):
            raise InputError("the velocity of its last point is not zero")
        if self.start is not None and (late := now - self.start - last.time_from_start) > 0:
            raise InputError(f"by its stamp, it ended {late:.3f} s ago")
        for name, tolerance in (*self.path_tolerance.items(), *self.goal_tolerance.items()):
            if name not in joints:
                raise InputError(f"it has a tolerance for {name!r}, which is not one of {listed(joints)}")
            if not all(limit >= 0 or limit == -1 for limit in tolerance):
                raise InputError(f"a tolerance of {name!r} is not positive, 0 for the default or -1 for none")


def _check_point(number: int, point: Point, joints: int) -> None:
    for name in ("positions", "velocities", "accelerations"):
        values = getattr(point, name)
        if len(values) != joints and (len(values) or name == "positions"):
            raise InputError(f"point {number} has {len(values)} {name} for {joints} joints")
        if not np.isfinite(values).all():
            raise InputError(f"the {name} of point {number} are not all finite")
    if len(point.effort):
        raise InputError(f"point {number} has an effort, which this controller cannot follow")
