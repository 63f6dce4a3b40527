"""From measurements to a fitted arm: the checks of the input, and the stages of the fit."""

import math
from dataclasses import dataclass
from typing import NoReturn

import numpy as np

from bench.core.display import counted
from bench.core.errors import InputError
from bench.motion.alignment.fitting import Fit, Measurements, final_fit, first_guess, robust_fit
from bench.motion.alignment.linkage import SHIFTS, TURNS, Linkage
from bench.motion.alignment.observability import Error, confounded, coverage, mounting
from bench.motion.alignment.settings import MAX_POSES
from bench.motion.ik.arm import Arm

_SPARE = (
    2  # numbers measured for each error fitted: fewer would leave the noise, and so the error bars, unknown
)
_STILL = 0.02  # a joint that covers less of its range (or of a turn) has not moved
_OVERRUN = 0.5  # rad or m: positions this far beyond a limit are in another unit
_LEAST_COVERAGE = 1e-4  # the poses must show every error at least this fraction as well as random ones do
_WRONG_SCALE = 10.0  # a tool cannot make the points spread this many times more or less than the tip's
_WORST_FIT = 0.01  # of the arm's size: the median distance of a fit that explains the measurements
_LARGEST_LINK_ERROR = 0.15  # rad, or of the arm's size: an arm that is further from its URDF is another arm
_RANDOM_POSES = 200


@dataclass(frozen=True, eq=False)
class Identified:
    """An arm fitted to measurements."""

    fit: Fit
    rigid: Linkage
    """The URDF's arm, with only its base and tool fitted."""
    before: np.ndarray
    """(N,): metres from each measured point to where that arm puts it."""
    confounded: dict[Error, list[Error]]
    """The errors that others can mimic, with those others."""
    uncertainty: float
    """The RMS standard error (m) of the fitted arm's point, over the whole joint ranges."""


def identify(arm: Arm, seen: Measurements, tilts: bool = True) -> Identified:
    """Fit the base, the tool, the joint zeros and the links. Without `tilts`, parallel axes stay parallel."""
    _check_poses(arm, seen)
    anywhere = np.random.default_rng(0).uniform(arm.lower, arm.upper, (_RANDOM_POSES, len(arm.joints)))
    linkage = Linkage.of(arm.chain)
    nothing = np.zeros_like(linkage.zeros)
    size = _check_scale(linkage.place(seen.q, nothing)[0][:, :3, 3], seen.points, arm.length)
    rigid = _rigid_fit(linkage, seen, anywhere)

    links = linkage.links.copy()
    links[:, TURNS] &= tilts
    tiers = [mounting(linkage, seen.groups), linkage.zeros, links]
    mimicked = confounded(rigid.linkage, anywhere, seen.groups, tiers)
    distinct = _without(np.any(tiers, axis=0), mimicked)
    _check_count(len(np.unique(seen.q.round(3), axis=0)), distinct, seen.groups, "different pose")
    if coverage(rigid.linkage, seen.q, anywhere, seen.groups, distinct) < _LEAST_COVERAGE:
        raise InputError(
            "the poses do not pin the arm down: move every joint, each on its own, over its range"
        )

    fit = final_fit(robust_fit(rigid.linkage, seen, distinct | links), seen)
    link_errors = np.abs(fit.linkage.errors * links)
    largest = max(link_errors[:, SHIFTS].max() / size, link_errors[:, TURNS].max())
    if not (np.median(fit.distances) <= _WORST_FIT * size and largest <= _LARGEST_LINK_ERROR):
        _refuse_misfit(arm, seen, anywhere, float(np.median(rigid.distances)))
    _check_count(int(fit.weights.sum()), distinct, seen.groups, "sound row")
    slopes = fit.linkage.place(anywhere, fit.free)[1][:, SHIFTS]
    uncertainty = math.sqrt(np.sum(slopes @ fit.covariance * slopes) / len(anywhere))
    return Identified(fit, rigid.linkage, rigid.distances, mimicked, uncertainty)


def still_joints(arm: Arm, q: np.ndarray) -> list[str]:
    """The joints that hardly move in `q` (N, J). One stray reading is no motion."""
    ordered = np.sort(q, axis=0)
    moved = ordered[-2] - ordered[1] if len(q) > 3 else np.ptp(q, axis=0)
    still = moved < _STILL * np.minimum(arm.upper - arm.lower, np.where(arm.turning, np.pi, np.inf))
    return [name for name, flag in zip(arm.joints, still, strict=True) if flag]


def _rigid_fit(linkage: Linkage, seen: Measurements, anywhere: np.ndarray) -> Fit:
    linkage, ends = first_guess(linkage, seen), mounting(linkage, seen.groups)
    return robust_fit(linkage, seen, _without(ends, confounded(linkage, anywhere, seen.groups, [ends])))


def _without(errors: np.ndarray, others: dict[Error, list[Error]]) -> np.ndarray:
    errors = errors.copy()
    for error in others:
        errors[error] = False
    return errors


def _check_poses(arm: Arm, seen: Measurements) -> None:
    if len(seen.q) > MAX_POSES:
        raise InputError(f"there are {len(seen.q):,} poses; at most {MAX_POSES:,} are fitted")
    if len(seen.q) <= len(arm.joints) + 1:  # too few even to place the base
        linkage = Linkage.of(arm.chain)
        _check_count(len(seen.q), mounting(linkage, 1) | linkage.links, 1, "pose")
    if still := still_joints(arm, seen.q):
        raise InputError(
            f"{', '.join(still)} never move{'s' * (len(still) == 1)} in these poses, so the arm cannot be "
            "identified: move every joint over its range"
        )
    # A continuous joint has the limits ±π, but may have wound on by some turns.
    spare = np.where(arm.turning & (arm.upper - arm.lower >= 2 * np.pi), 4 * np.pi, _OVERRUN)
    outside = ((seen.q < arm.lower - spare) | (seen.q > arm.upper + spare)).mean(axis=0)
    for joint in np.flatnonzero(outside > 0.5)[:1]:
        name, values = arm.joints[joint], seen.q[:, joint]
        raise InputError(
            f"{name!r} runs from {values.min():.4g} to {values.max():.4g}, far beyond its limits. Give "
            f"metres and radians, or name the unit, as in '{name}.position [deg]' for degrees"
        )


def _check_count(count: int, errors: np.ndarray, groups: int, what: str) -> None:
    needed = math.ceil(_SPARE * errors.sum() / (3 * groups))
    if count < needed:
        raise InputError(
            f"too few poses: the measurements hold {counted(count, what)}, and this arm's {errors.sum()} "
            f"unknowns take at least {needed}"
        )


def _check_scale(nominal: np.ndarray, points: np.ndarray, length: float) -> float:
    """Refuse points in another unit, and return the arm's size in metres."""
    ours, theirs = (
        np.median(np.linalg.norm(each - np.median(each, axis=0), axis=1)) for each in (nominal, points)
    )
    size = max(length, float(ours))
    if not ours / _WRONG_SCALE < theirs < _WRONG_SCALE * size:
        raise InputError(
            f"the points lie {theirs:.3g} from their middle, and the tip's path {ours:.3g} m from its own. "
            "Give metres and radians, or name the unit, as in 'x [mm]' for millimetres"
        )
    return size


def _refuse_misfit(arm: Arm, seen: Measurements, anywhere: np.ndarray, distance: float) -> NoReturn:
    """Say that the measurements are of another arm, and name a reversed sign if one explains them."""
    seen = Measurements(seen.q[:_RANDOM_POSES], seen.points[:_RANDOM_POSES])
    causes = {"the measuring frame were mirrored: is it left-handed?": seen._replace(points=-seen.points)}
    for name, signs in zip(arm.joints, 1 - 2 * np.eye(len(arm.joints)), strict=True):
        causes[f"{name!r} ran the other way."] = seen._replace(q=seen.q * signs)
    misses = {
        cause: np.median(_rigid_fit(Linkage.of(arm.chain), other, anywhere).distances)
        for cause, other in causes.items()
    }
    best = min(misses, key=misses.__getitem__)
    hint = "Is the URDF this arm's, and is each row's point of that row's pose, in metres and radians?"
    raise InputError(
        f"the measurements do not fit this arm: they are typically {distance:.3g} m from where its URDF puts "
        f"any point of the tool. {f'They would fit if {best}' if misses[best] < distance / 3 else hint}"
    )
