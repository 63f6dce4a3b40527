"""Fits an arm that ANFIS learns to measured pairs of joint and tool positions, by `alignment.identify`."""

import math
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from bench.motion.alignment.fitting import Measurements
from bench.motion.alignment.identify import Identified, identify, still_joints
from bench.motion.alignment.linkage import TURNS
from bench.motion.ik.arm import Arm, ShapedArm, wrist_centre_arm
from bench.motion.ik.shapes import ParallelArm, Rest
from bench.robots import Robot
from bench.robots.chain import Chain
from bench.robots.kinematics import forward
from bench.robots.spatial import joint_motion, rotations_of

_AT_WRIST_CENTRE = 2e-3  # m
_SWING = 0.2  # rad: a point that is further round the wrist than this is not the tip


@dataclass(frozen=True)
class Calibration:
    """Median distances (m) of the pairs from the URDF's arm as it stands, and from the fitted arm."""

    pairs: int
    nominal_error: float
    fitted_error: float


class Calibrated(NamedTuple):
    arm: ShapedArm
    """The joints that ANFIS learns, as fitted, with their shape kept."""
    whole: Chain | None
    """All joints as fitted, if a wrist moves the measured point."""
    calibration: Calibration


def calibrate(robot: Robot, arm: ShapedArm, q: np.ndarray, measured: np.ndarray) -> Calibrated:
    """Fit to poses `q` and `measured` targets, which may lack phi or, with a wrist, be full poses.

    `q` holds the joints of `arm` for a point that they alone place, and else all of the robot's.
    """
    size, whole = len(arm.joints), Arm.of(robot)
    if q.shape[1] > size and not set(robot.joints[size:]) <= set(still_joints(whole, q)):
        seen = Measurements.of(q, measured)
        found = identify(whole, seen)
        if (
            seen.rotations is not None
            or _wrist_lever(found.fit.linkage.fitted_chain(), size) > _AT_WRIST_CENTRE
        ):
            untilted = found.fit.linkage.errors.copy()
            untilted[1:-1, TURNS] *= found.fit.linkage.zeros[1:-1, TURNS]
            frames = replace(found.fit.linkage, errors=untilted).fitted_chain().frames
            return Calibrated(
                wrist_centre_arm(arm, frames), found.fit.linkage.fitted_chain(), _summary(whole, seen, found)
            )
    seen = _as_measurements(arm, q[:, :size], measured)
    found = identify(arm, seen, tilts=False)
    chain = found.fit.linkage.fitted_chain()
    if "phi" in arm.coordinates and seen.rotations is None:
        _turn_with_hand(chain, arm)
    return Calibrated(replace(arm, chain=chain), None, _summary(arm, seen, found))


def _turn_with_hand(chain: Chain, nominal: ShapedArm) -> None:
    """Where phi was not measured, take a small swing of the tip about the wrist for the wrist's zero."""
    shape = nominal.shape
    assert isinstance(shape, ParallelArm)
    rest, fitted = shape.rest, Rest.of(chain)
    hands = [(each.tip - each.origins[shape.turning[-1]]) @ each.tip_axes.T for each in (rest, fitted)]
    normal = rest.tip_axes @ shape.plane[2]
    was, now = (hand - (hand @ normal) * normal for hand in hands)
    if np.linalg.norm(now - was) < _SWING * np.linalg.norm(was):
        turn = joint_motion("revolute", normal, math.atan2(np.cross(was, now) @ normal, was @ now))
        chain.frames[-1, :3] = turn[:3, :3].T @ chain.frames[-1, :3]


def _as_measurements(arm: ShapedArm, q: np.ndarray, measured: np.ndarray) -> Measurements:
    """Targets as points in space and, with phi, as orientations."""
    shape = arm.shape
    if not isinstance(shape, ParallelArm):
        return Measurements(q, measured[:, :3])
    if measured.shape[1] == len(shape.spanned):
        return Measurements(q, shape.positions(measured))
    _, nominal = forward(arm.chain, q)
    half = (measured[:, -1] - shape.phi(nominal.swapaxes(1, 2)))[:, None] / 2
    turns = rotations_of(np.hstack([np.sin(half) * shape.plane[2], np.cos(half)]))
    return Measurements(q, shape.positions(measured), turns @ nominal)


def _wrist_lever(chain: Chain, first: int) -> float:
    """How far (m) the chain's end is from the farthest axis of the joints from `first` on."""
    rest = Rest.of(chain)
    return float(np.linalg.norm(np.cross(rest.tip - rest.origins, rest.axes)[first:], axis=1).max())


def _summary(arm: Arm, seen: Measurements, found: Identified) -> Calibration:
    nominal = np.linalg.norm(forward(arm.chain, seen.q)[0] - seen.points, axis=1)
    return Calibration(len(nominal), float(np.median(nominal)), float(np.median(found.fit.distances)))
