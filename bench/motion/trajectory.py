"""The contract of a trajectory kind, and the pieces that kinds share."""

from abc import abstractmethod
from collections.abc import Callable
from typing import Annotated, NamedTuple, Self

import numpy as np

from bench.core.errors import InputError
from bench.core.registry import Registry
from bench.core.samples import Array
from bench.core.settings import ByKind, Settings
from bench.robots import Robot


class Setpoints(NamedTuple):
    """Where the joints should be at N moments, in SI units. Each array has shape (N, J)."""

    position: Array
    velocity: Array
    acceleration: Array


Reference = Callable[[Array], Setpoints]
"""A planned motion. Times (N,) ascend from 0 s, and each row must depend on its own time alone."""


class Trajectory(Settings):
    """How the arm moves. A kind is a subclass that is registered in `TRAJECTORIES`."""

    kind: str
    """One of the trajectories that `bench list` shows."""

    def check(self, robot: Robot) -> None:
        """Raise `InputError`, with a key below the trajectory's, if this arm cannot do it."""

    def prepared(self, robot: Robot) -> Self:
        """A picklable copy that holds whatever all episodes share, so that `plan` reads no file."""
        return self

    @abstractmethod
    def plan(self, robot: Robot, rng: np.random.Generator) -> Reference:
        """The motion of one episode, for as long as it is asked for."""


TRAJECTORIES: Registry[type[Trajectory]] = Registry(
    "trajectory", "bench.motion.trajectories", "bench.trajectories"
)

TrajectorySpec = Annotated[Trajectory, ByKind(TRAJECTORIES)]
"""The type of a settings field that holds a trajectory of any registered kind."""

QUINTIC_PEAK_SPEED = 1.875
"""The top speed of a `quintic` move, as a multiple of its mean speed."""
SHORTEST_MOVE = 0.4
"""Seconds. It keeps the acceleration of a short move within reason."""


def top_speeds(robot: Robot) -> Array:
    """Each joint's speed limit, shape (J,), but at most 4 rad/s or 1 m/s: many URDFs give none, or 1000."""
    return np.minimum(robot.velocity_limit, np.where(is_prismatic(robot), 1.0, 4.0))


def is_prismatic(robot: Robot) -> np.ndarray:
    """Whether each joint slides, shape (J,)."""
    return np.array(robot.types) == "prismatic"


def travel_limits(robot: Robot) -> tuple[Array, Array]:
    """The lowest and highest position of each joint, infinite for a continuous one."""
    endless = np.array(robot.types) == "continuous"
    return np.where(endless, -np.inf, robot.lower), np.where(endless, np.inf, robot.upper)


def check_within_limits(robot: Robot, positions: Array, what: str, margin: float = 1e-6) -> None:
    """Refuse ``positions`` (N, J) if any lies more than ``margin`` outside a joint's limits."""
    lower, upper = travel_limits(robot)
    for row, joint in np.argwhere((positions < lower - margin) | (positions > upper + margin))[:1]:
        raise InputError(
            f"{what} puts {robot.joints[joint]!r} at {positions[row, joint]:g}, "
            f"outside its limits of {lower[joint]:g} to {upper[joint]:g}"
        )


def quintic(start: Array, end: Array, duration: float | Array, time: Array) -> Setpoints:
    """A move that begins and ends at rest, and holds still before and after.

    Args:
        start: The first position, shape (J,), or (N, J) for a move of its own in each row.
        end: The last position, likewise.
        duration: Seconds; one number, or shape (N, 1).
        time: Seconds since the move began, shape (N,).
    """
    done = np.clip(time[:, None] / duration, 0.0, 1.0)
    left, distance = 1 - done, end - start
    return Setpoints(
        start + distance * (done * done * done * (10 + done * (6 * done - 15))),
        distance * (30 * (done * left) ** 2 / duration),
        distance * (60 * done * left * (left - done) / duration**2),
    )


class Timetable:
    """When each of a series of `quintic` moves takes place.

    Args:
        at_top_speed: The seconds that each move would take at its top speed throughout, shape (moves,).
        pause: Seconds at rest before each move.
        repeat: Whether the series starts again after its last move.
    """

    def __init__(self, at_top_speed: Array, pause: float, repeat: bool) -> None:
        self._durations = np.maximum(QUINTIC_PEAK_SPEED * at_top_speed, SHORTEST_MOVE)
        self._arrivals = np.cumsum(self._durations + pause)
        self._repeat = repeat

    def locate(self, time: Array) -> tuple[np.ndarray, Array, Array]:
        """At each time (N,): the number of the move (N,), its duration (N, 1), and seconds into it (N,)."""
        time = time % self._arrivals[-1] if self._repeat else time
        move = self._arrivals[:-1].searchsorted(time)
        return move, self._durations[move, None], time - (self._arrivals - self._durations)[move]
