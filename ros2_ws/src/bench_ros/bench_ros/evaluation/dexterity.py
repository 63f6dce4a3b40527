"""The dexterity of the arm's present pose, on ``/diagnostics``."""

from collections.abc import Sequence

import numpy as np

from bench.design.dexterity import DexterityMeter
from bench.robots import Robot
from bench_ros.diagnostics import Diagnostics
from bench_ros.messages import OK, STALE, WARN, status


class DexterityStatus:
    """Warns near a singularity."""

    def __init__(self, diagnostics: Diagnostics, robot: Robot) -> None:
        self._diagnostics, self._robot = diagnostics, robot
        self._meter = DexterityMeter(robot)
        self._positions: dict[str, float] = {}

    def hear(self, joints: Sequence[str], positions: Sequence[float]) -> None:
        """Take note of the latest positions."""
        if len(positions) == len(joints):
            self._positions.update(zip(joints, positions, strict=True))

    def show(self, silent: bool = False) -> None:
        """Publish the status, if it is due."""
        pose = self._meter.measure(
            np.array([self._positions.get(name, np.nan) for name in self._robot.joints])
        )
        if silent or np.isnan(pose.dexterity):
            level, message = STALE, "the pose is not known"
        else:
            level, message = (
                (WARN, "near a singularity") if pose.near_singularity else (OK, "clear of singularities")
            )
        self._diagnostics.show([status("dexterity", level, message, pose._asdict())], self._robot.name)
