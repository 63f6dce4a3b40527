"""Inverse kinematics for any serial chain, with no training."""

from contextlib import suppress

import numpy as np
from numpy.typing import ArrayLike

from bench.core.errors import InputError
from bench.motion.ik.arm import AXES, MARGIN, POSE, Arm, PoseArm, ShapedArm, as_rows
from bench.motion.ik.descent import OVERRUN
from bench.motion.ik.search import SEEDS, search
from bench.motion.ik.solutions import Solutions, pose_rows, refuse
from bench.motion.trajectory import travel_limits
from bench.robots import Robot
from bench.robots.chain import Chain, chain_of


class ChainSolver:
    """Joint positions that put a robot's tip at positions or full poses, in the frame of its root link.

    >>> from bench import load_robot
    >>> ChainSolver(load_robot("puma560")).solve([0.4, 0.1, 0.2, 0, 1, 0, 0]).reachable.tolist()
    [True]

    Args:
        chain: The geometry, where it was measured to differ from the URDF's.
    """

    def __init__(self, robot: Robot, chain: Chain | None = None) -> None:
        self.robot, self.joints = robot, robot.joints
        parts = (robot.joints, robot.tip, chain or chain_of(robot), *travel_limits(robot))
        self.arms: dict[tuple[str, ...], Arm] = {AXES: Arm(*parts), POSE: PoseArm(*parts)}
        """For the columns that a target may have, the arm that takes them."""
        with suppress(InputError):  # a planar arm or a SCARA also takes x, y[, z][, phi]
            if len(robot.chain) == len(robot.joints):
                planar = ShapedArm(*parts)
                self.arms.setdefault(planar.coordinates, planar)
        self._by_width = {len(columns): arm for columns, arm in reversed(self.arms.items())}
        self._seeds = np.random.default_rng(0).uniform(robot.lower, robot.upper, (SEEDS, len(self.joints)))
        self._seeds[0] = (robot.lower + robot.upper) / 2
        self._no_start = self._seeds[:0]

    @property
    def frame(self) -> str:
        """The link in whose frame targets are given."""
        return self.robot.description.root

    @property
    def choices(self) -> list[tuple[str, ...]]:
        """The sets of columns that a target may have."""
        return list(self.arms)

    @property
    def orients(self) -> bool:
        """Whether the arm has a joint to spare for the tip's orientation."""
        return len(self.joints) > 3 or any("phi" in columns for columns in self.arms)

    def solve(
        self,
        targets: ArrayLike,
        start: ArrayLike | None = None,
        *,
        coordinates: tuple[str, ...] | None = None,
        tolerance: float = MARGIN,
        kept: int = 0,
    ) -> Solutions:
        """Solve `targets`, (N, K) or one (K,): x, y, z in metres, and for a full pose qx, qy, qz, qw.

        Args:
            start: Joint positions, (J,) or (N, J). The answer is the solution nearest to them of those
                found. By default it is the first found, beginning in the middle of each range.
            coordinates: The columns of `targets`, one of `choices`. By default their number decides.
            tolerance: How near (m) the tip must come. Its orientation must be within ten times that in rad.
            kept: How many joints, from the base, begin every attempt at their `start`.
        """
        rows = as_rows(targets)
        arm = self.arms.get(coordinates) if coordinates else self._by_width.get(rows.shape[1])
        if arm is None or len(arm.coordinates) != rows.shape[1]:
            choices = " or ".join(",".join(columns) for columns in self.arms)
            raise InputError(f"each target must be {choices}, but the targets have the shape {rows.shape}")
        starts = self._no_start if start is None else as_rows(start, self.joints, "start")
        if start is not None and len(starts) not in (1, len(rows)):
            raise InputError(f"there are {len(rows)} targets, but {len(starts)} starts")
        answers = search(arm.problem, self._seeds, rows, starts, float(tolerance), kept)
        if len(answers) < len(rows):
            self._check_starts(starts)
            refuse(rows, arm.coordinates)
        return Solutions.of(answers, np.zeros(len(rows), dtype="U1"), self.joints)

    def solve_poses(
        self, positions: ArrayLike, quaternions: ArrayLike | None = None, start: ArrayLike | None = None
    ) -> Solutions:
        """Solve for positions (N, 3) and, if given, orientations (N, 4) as x, y, z, w."""
        return self.solve(pose_rows(positions, quaternions), start)

    def summary(self, coordinates: tuple[str, ...]) -> dict[str, object]:
        """What a target with these columns and its answer mean."""
        return {
            "robot": self.robot.name,
            "point": self.robot.tip,
            "frame": self.frame,
            "coordinates": coordinates,
            "joints": self.joints,
            "branches": [],
            "rules": 0,
        }

    def _check_starts(self, starts: np.ndarray) -> None:
        arm = self.arms[AXES]
        inside = np.isfinite(starts) & (arm.lower - OVERRUN <= starts) & (starts <= arm.upper + OVERRUN)
        for row, joint in np.argwhere(~inside)[:1]:
            raise InputError(
                f"the start of {self.joints[joint]!r} is {starts[row, joint]:g}, outside its limits of "
                f"{arm.lower[joint]:.4g} to {arm.upper[joint]:.4g}; give it in radians or metres"
            )
