"""Straight lines and circles of the tool, turned into joint motion by inverse kinematics."""

from typing import Annotated, Literal, Self

import numpy as np
from pydantic import Field, PrivateAttr, model_validator

from bench.core.errors import InputError, Key, under
from bench.core.samples import Array
from bench.core.settings import Settings
from bench.core.units import Unit
from bench.motion.ik.arm import POSE, ShapedArm
from bench.motion.ik.solutions import quaternion_mistake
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

PIECES = 256
"""Cubic pieces in the joint path of one move."""
STRIDE = 8
"""Every so many of those are solved one from the other, on an arm without a closed form."""

Point = list[Annotated[float, Field(ge=-1e6, le=1e6)]]


class Circle(Settings):
    """A circle in the plane of the first two coordinates, anticlockwise from its far end along the first."""

    center: Point
    """A position, or a full pose whose orientation the tool keeps."""
    radius: Annotated[float, Unit("m")] = Field(gt=0, le=1e6)
    """Metres."""


@TRAJECTORIES.register("cartesian")
class Cartesian(Trajectory):
    """The tool follows straight lines between points, and stops at each, or goes round a circle."""

    kind: Literal["cartesian"] = "cartesian"
    points: list[Point] | None = Field(default=None, min_length=2, max_length=200)
    """In the root link's frame: x, y, z (or what `bench ik train` takes for this arm), or full poses with
    qx, qy, qz, qw after those. Between poses the tool turns evenly, the shorter way."""
    circle: Circle | None = None
    """In place of `points`."""
    speed: Annotated[float, Unit("m/s")] = Field(default=0.5, gt=0, le=10)
    """The tool's top speed, m/s. A move is slower where a joint would pass 80% of its speed limit."""
    pause: Annotated[float, Unit("s")] = Field(default=0.2, ge=0)
    """Seconds at rest before each move."""
    repeat: bool = True
    """Whether to return to the first point and start again, or to stay at the last."""
    branch: str | None = None
    """For positions on an arm that ANFIS learns. Default: the first branch that reaches the whole path."""
    start: Point | None = None
    """For full poses or any other arm: joint positions near which to begin. Default: for least motion."""

    _pieces: Array | None = PrivateAttr(default=None)  # (4, PIECES, moves, J), highest power first
    _distances: Array | None = PrivateAttr(default=None)  # (moves,): metres that the tool travels

    @model_validator(mode="after")
    def _one_path(self) -> Self:
        if (self.points is None) == (self.circle is None):
            raise ValueError("give either 'points' or 'circle'")
        return self

    def check(self, robot: Robot) -> None:
        from bench.motion.ik import paths

        arm = paths.tool_arm(robot, self._has_poses)
        given: dict[Key, list[float]] = {("points", at): point for at, point in enumerate(self.points or [])}
        if self.circle:
            given["circle", "center"] = self.circle.center
        for key, point in given.items():
            if len(point) != len(arm.coordinates):
                wanted = f"{len(arm.coordinates)} numbers ({', '.join(arm.coordinates)})"
                other = "like the first" if self._has_poses else "or 7 for a full pose"
                raise InputError(f"a point of this arm needs {wanted} {other}, not {len(point)}", key=key)
            if self._has_poses and (mistake := quaternion_mistake(np.array([point]))):
                raise InputError(mistake[1], key=key)
        if isinstance(arm, ShapedArm):
            if self.start:
                raise InputError(
                    f"this arm's pose is chosen by 'branch': {', '.join(arm.shape.branches)}", key=("start",)
                )
            paths.branch_for(arm, self._path(), self.branch)
            return
        if self.branch:
            raise InputError("this arm has no named branches; choose its pose with 'start'", key=("branch",))
        if self.start is not None:
            with under("start"):
                if len(self.start) != len(robot.joints):
                    raise InputError(f"expected a position for each of {', '.join(robot.joints)}")
                check_within_limits(robot, np.array([self.start]), "it")
        paths.check_reachable(robot, arm, self._path()[::STRIDE])

    def prepared(self, robot: Robot) -> Self:
        from scipy.interpolate import CubicSpline

        from bench.motion.ik import paths

        arm, path = paths.tool_arm(robot, self._has_poses), self._path()
        if isinstance(arm, ShapedArm):
            q = paths.follow_by_anfis(robot, arm, path, self.branch)
        else:
            q = paths.follow_by_newton(robot, arm, path, self.start, STRIDE)
        check_within_limits(robot, q, "following the path")
        if self.repeat and np.abs(q[-1] - q[0]).max() > 1e-4:
            raise InputError("one lap winds a joint by a whole turn, so it cannot repeat", key=("repeat",))
        rows = np.arange(PIECES + 1)[:, None] + np.arange(0, len(path) - 1, PIECES)
        spline = CubicSpline(np.linspace(0, 1, PIECES + 1), q[rows])
        halfway = (np.arange(PIECES) + 0.5) / PIECES
        paths.check_on_path(arm, np.vstack(spline(halfway).swapaxes(0, 1)), self._path(2 * PIECES)[1::2])
        copy = self.model_copy()
        steps = np.linalg.norm(np.diff(path[:, arm.positions], axis=0), axis=1)
        copy._pieces, copy._distances = spline.c, steps.reshape(-1, PIECES).sum(axis=1)
        return copy

    def plan(self, robot: Robot, rng: np.random.Generator) -> Reference:
        if self._pieces is None or self._distances is None:
            return self.prepared(robot).plan(robot, rng)
        pieces, distances = self._pieces, self._distances
        by_joints = (np.abs(pieces[2]) / (0.8 * top_speeds(robot))).max(axis=(0, 2))
        timetable = Timetable(np.maximum(distances / self.speed, by_joints), self.pause, self.repeat)

        def reference(time: Array) -> Setpoints:
            move, duration, elapsed = timetable.locate(time)
            done, rate, change = quintic(np.zeros(1), np.ones(1), duration, elapsed)
            piece = np.minimum((done * PIECES).astype(int), PIECES - 1)
            (a, b, c, d), s = pieces[:, piece[:, 0], move], done - piece / PIECES
            slope, bend = (3 * a * s + 2 * b) * s + c, 6 * a * s + 2 * b
            return Setpoints(((a * s + b) * s + c) * s + d, slope * rate, slope * change + bend * rate**2)

        return reference

    @property
    def _has_poses(self) -> bool:
        first = self.circle.center if self.circle else (self.points or [[]])[0]
        return len(first) == len(POSE)

    def _path(self, pieces: int = PIECES) -> Array:
        """The path at the ends of the `pieces` of every move: (moves · pieces + 1, K)."""
        if self.circle:
            angles = np.linspace(0, 2 * np.pi, pieces + 1)
            path = np.tile(self.circle.center, (pieces + 1, 1))
            path[:, :2] += self.circle.radius * np.column_stack([np.cos(angles), np.sin(angles)])
            return path
        corners = list(self.points or [])
        if self.repeat and corners[-1] != corners[0]:
            corners.append(corners[0])
        moves = np.linspace(corners[:-1], corners[1:], pieces, endpoint=False, axis=1)
        path = np.vstack([*moves, corners[-1]])
        if self._has_poses:
            from scipy.spatial.transform import Rotation, Slerp

            turn = Slerp(np.arange(len(corners)), Rotation.from_quat(np.array(corners)[:, 3:]))
            path[:, 3:] = turn(np.arange(len(path)) / pieces).as_quat(canonical=True)
        return path
