"""The answers of an inverse-kinematics solver, and the checks of what it is asked."""

from dataclasses import dataclass
from typing import Any, NoReturn

import numpy as np
from numpy.typing import ArrayLike

from bench.core.errors import InputError
from bench.motion.ik.arm import AXES, LARGEST, POSE, QUATERNION, UNIT_LENGTH, as_rows


@dataclass(eq=False, slots=True)
class Solutions:
    """The answers for N targets."""

    reachable: np.ndarray
    """(N,): whether a pose within the limits meets the target."""
    joints: np.ndarray
    """(N, J), always within the limits. For an unreachable target, a pose that leans towards it."""
    error: np.ndarray
    """(N,): metres from the target to where `joints` put the tool."""
    angle_error: np.ndarray
    """(N,): radians from the target's orientation or phi; 0 where a target has neither."""
    branch: np.ndarray
    """(N,) names; empty for a solver without named branches."""
    joint_names: tuple[str, ...]
    """The columns of `joints`."""

    @staticmethod
    def of(answers: np.ndarray, branch: np.ndarray, joint_names: tuple[str, ...]) -> "Solutions":
        """From the rows that the compiled solvers return."""
        columns = answers.T
        return Solutions(
            columns[-1].astype(bool), answers[:, :-3], columns[-3], columns[-2], branch, joint_names
        )

    def records(self, most: int | None = None) -> list[dict[str, Any]]:
        """The first `most` answers, or all, as plain values."""
        names = ("reachable", "joints", "error", "angle_error", "branch")
        columns = [getattr(self, name)[:most].tolist() for name in names]
        return [dict(zip(names, row, strict=True)) for row in zip(*columns, strict=True)]


def pose_rows(positions: ArrayLike, quaternions: ArrayLike | None) -> np.ndarray:
    """Targets (N, 7) from positions and quaternions of any length but 0, or (N, 3) without quaternions."""
    points = as_rows(positions, AXES)
    if quaternions is None:
        return points
    turns = as_rows(quaternions, QUATERNION)
    if len(turns) not in (1, len(points)):
        raise InputError(f"there are {len(points)} positions, but {len(turns)} quaternions")
    lengths = np.sqrt(np.einsum("nk,nk->n", turns, turns))[:, None]
    if not (lengths > 1e-6).all():
        raise InputError(
            "an orientation is all zeros or not a number; leave it out to solve a position alone"
        )
    rows = np.empty((len(points), len(POSE)))
    rows[:, :3], rows[:, 3:] = points, turns / lengths
    return rows


def quaternion_mistake(rows: np.ndarray) -> tuple[int, str] | None:
    """The first of the poses (N, 7) whose last four numbers are no rotation, and why."""
    lengths = np.linalg.norm(rows[:, 3:], axis=1)
    for row in np.flatnonzero(np.abs(lengths - 1) > UNIT_LENGTH)[:1]:
        return int(row), f"{', '.join(QUATERNION)} must have a length of 1, not {lengths[row]:.3g}"
    return None


def refuse(rows: np.ndarray, columns: tuple[str, ...]) -> NoReturn:
    """Name the mistake for which a compiled solver gave no answers to `rows`."""
    for row, column in np.argwhere(~(np.abs(rows) <= LARGEST))[:1]:
        value = rows[row, column]
        raise InputError(f"{columns[column]} of target {row + 1} is {value}; it must lie within ±{LARGEST:g}")
    row, mistake = quaternion_mistake(rows) or (0, "")
    raise InputError(f"target {row + 1}: {mistake}")
