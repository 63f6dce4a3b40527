"""A trajectory that replays a log. It stands here because `bench.motion` lies below the log readers."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal, Self

import numpy as np
from pydantic import Field, PrivateAttr

from bench.core.errors import InputError, under
from bench.core.samples import Array, concatenate
from bench.core.settings import FilePath
from bench.motion.trajectory import TRAJECTORIES, Reference, Setpoints, Trajectory, check_within_limits
from bench.robots import Robot

if TYPE_CHECKING:
    from scipy.interpolate import CubicSpline

EASE_SECONDS = 0.1
"""The time constant with which the arm catches up with a log that starts in motion, and stops after it."""
LONGEST_GAP = 2.0
"""Seconds. Nobody knows how the arm moved during a longer gap."""


@TRAJECTORIES.register("recorded")
class Recorded(Trajectory):
    """The arm repeats the joint positions in a log, and then stays where it ends."""

    kind: Literal["recorded"] = "recorded"
    log: FilePath
    """A CSV file or a bag, with a position for each of the robot's joints."""
    profile: Literal["ur", "franka"] | FilePath | None = None
    """Describes the log's columns or topics."""
    speed: float = Field(default=1.0, ge=0.01, le=10)
    """2 plays it twice as fast."""
    smoothing: float = Field(default=0.03, ge=0.002, le=1)
    """The deviation of the Gaussian filter that keeps the log's noise out of the acceleration, in seconds."""

    _playback: "_Playback | None" = PrivateAttr(None)

    def check(self, robot: Robot) -> None:
        self._read(robot)

    def prepared(self, robot: Robot) -> Self:
        from scipy.interpolate import CubicSpline
        from scipy.ndimage import gaussian_filter1d

        time, position = self._read(robot)
        grid = np.linspace(0, time[-1], int(4 * time[-1] / self.smoothing) + 4)
        even = np.column_stack([np.interp(grid, time, column) for column in position.T])
        # Mirrored through its end points, a log keeps its first and last speed under the filter.
        padded = np.pad(even, ((16, 16), (0, 0)), mode="reflect", reflect_type="odd")
        smooth = gaussian_filter1d(padded, 4, axis=0)[16:-16]
        copy = self.model_copy()
        copy._playback = _Playback(CubicSpline(grid / self.speed, smooth))
        return copy

    def plan(self, robot: Robot, rng: np.random.Generator) -> Reference:
        return self._playback or self.prepared(robot).plan(robot, rng)

    def _read(self, robot: Robot) -> tuple[Array, Array]:
        """The log's sound rows: seconds from the first (N,), and positions (N, J)."""
        from bench.logs import open_log
        from bench.stream.guard import StreamGuard

        with under("log"):
            guard = StreamGuard()
            blocks = [
                guard.feed(block).samples for block in open_log(self.log, self.profile, robot.joints).blocks()
            ]
            samples = concatenate(blocks) if blocks else None
            if samples is None or samples.position is None:
                raise InputError("the log holds no positions", self.log)
            whole = np.isfinite(samples.position).all(axis=1)
            time, position = samples.time[whole], samples.position[whole]
            if len(time) < 2:
                raise InputError(
                    f"fewer than two rows hold a position for all of {', '.join(robot.joints)}", self.log
                )
            steps = np.diff(time)
            for row in np.flatnonzero((steps <= 0) | (steps > LONGEST_GAP))[:1]:
                raise InputError(
                    f"the stamps jump by {steps[row]:.3g} s, {time[row] - time[0]:.3f} s into the log: "
                    "cut it there to replay it",
                    self.log,
                )
            check_within_limits(robot, position, "the log", margin=0.01)
        return time - time[0], position


@dataclass(frozen=True, eq=False)
class _Playback:
    spline: "CubicSpline"

    def __call__(self, time: Array) -> Setpoints:
        end = self.spline.x[-1]
        playing = (time <= end)[:, None]
        within = np.minimum(time, end)
        logged = np.array(
            [self.spline(within), self.spline(within, 1) * playing, self.spline(within, 2) * playing]
        )
        catching_up = self.spline(0.0, 1) * _nudge(time)
        coasting = self.spline(end, 1) * _nudge(time - within) * ~playing
        return Setpoints(*(logged - catching_up + coasting))


def _nudge(time: Array) -> Array:
    """A motion that leaves 0 at unit speed and returns: position, velocity and acceleration, (3, N, 1)."""
    age = time[:, None] / EASE_SECONDS
    return np.exp(-age) * np.array([age * EASE_SECONDS, 1 - age, (age - 2) / EASE_SECONDS])
