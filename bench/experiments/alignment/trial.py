"""One misaligned arm of an `alignment` scenario. Pinocchio places it, independently of the fit."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import pinocchio as pin

from bench.core.errors import under
from bench.core.seeds import stream
from bench.motion.alignment.fitting import Measurements
from bench.motion.alignment.result import Alignment, align_robot
from bench.motion.alignment.settings import MEASURED
from bench.motion.ik.chain_solver import ChainSolver
from bench.robots import Robot

if TYPE_CHECKING:
    from bench.experiments.alignment import AlignmentStudy

_INSTRUMENT_RANGE = 3.0  # m: how far from the base, along each axis, the instrument may stand
_WILD_DISTANCES = (0.005, 0.5)  # m
_INSET = 0.05  # of each joint's range: targets keep this far from the limits, to leave room to compensate


@dataclass(frozen=True, eq=False)
class Trial:
    """What was injected into one arm, what was found, and how the arm then did."""

    zeros: dict[str, float]
    wild_rows: set[int]
    found: Alignment
    before: np.ndarray  # (targets,): metres by which the arm misses, sent by its URDF
    after: np.ndarray  # likewise, by the corrected URDF


class _BuiltArm:
    """An arm that differs from its URDF, as an instrument somewhere near it sees it."""

    def __init__(self, study: "AlignmentStudy", robot: Robot, rng: np.random.Generator) -> None:
        turning = np.array(robot.types) != "prismatic"
        drawn = rng.normal(0, study.zero_spread, len(turning)) * turning
        self.zeros = dict(zip(robot.joints, drawn.tolist(), strict=True)) | study.joint_zero
        self._model = robot.pinocchio()
        for number, body in enumerate(robot.bodies):
            if body.joint:
                tilt = np.cross(body.joint.axis, rng.normal(0, study.link_tilt, 3))
                error = pin.SE3(pin.exp3(tilt), rng.normal(0, study.link_shift, 3))
                self._model.jointPlacements[number] = self._model.jointPlacements[number] * error
        self._tip, self._point = self._model.getFrameId(robot.tip), np.array(study.point)
        turn = pin.Quaternion(rng.normal(size=4)).normalized().matrix()
        self._base = pin.SE3(turn, rng.uniform(-_INSTRUMENT_RANGE, _INSTRUMENT_RANGE, 3))

    def points(self, readings: np.ndarray) -> np.ndarray:
        """Where the instrument sees the point (N, 3) when the encoders give `readings` (N, J)."""
        data, points = self._model.createData(), []
        for q in readings + list(self.zeros.values()):
            pin.framesForwardKinematics(self._model, data, q)
            points.append((self._base * data.oMf[self._tip]).act(self._point))
        return np.array(points)


def run_trial(study: "AlignmentStudy", robot: Robot, index: int) -> Trial:
    """Inject, measure, identify, and send the arm to new targets by both URDFs."""
    rng, size = stream(study.seed, index, "alignment"), len(robot.joints)
    arm = _BuiltArm(study, robot, rng)
    q = rng.uniform(robot.lower, robot.upper, (study.poses, size))
    points = rng.normal(arm.points(q), study.noise)
    wild = rng.choice(study.poses, round(study.wild * study.poses), replace=False)
    least, most = _WILD_DISTANCES
    directions, distances = rng.normal(size=(len(wild), 3)), least * (most / least) ** rng.random(len(wild))
    points[wild] += directions * (distances / np.linalg.norm(directions, axis=1))[:, None]
    with under("poses"):
        found = align_robot(robot, Measurements(q, points))

    inset = _INSET * (robot.upper - robot.lower)
    near = rng.uniform(robot.lower + inset, robot.upper - inset, (study.targets, size))
    targets = arm.points(near)

    def misses(urdf: str) -> np.ndarray:
        solver = ChainSolver(Robot.from_urdf(urdf, MEASURED, robot.joints))
        return np.linalg.norm(arm.points(solver.solve(targets, near).joints) - targets, axis=1)

    return Trial(arm.zeros, set((wild + 1).tolist()), found, misses(found.rigid_urdf), misses(found.urdf))
