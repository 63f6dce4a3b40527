"""What an alignment found, in the URDF's own terms."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from scipy.special import stdtrit

from bench.motion.alignment.corrected import arm_to_align, corrected_urdf
from bench.motion.alignment.fitting import Measurements
from bench.motion.alignment.identify import Identified, identify
from bench.motion.alignment.linkage import BASE, SHIFTS, TOOL, TURNS
from bench.motion.alignment.observability import Error
from bench.motion.alignment.settings import CONFIDENCE
from bench.motion.ik.arm import AXES, Arm
from bench.robots import Robot
from bench.robots.chain import turn_z_to
from bench.robots.urdf_text import origin_of


@dataclass(frozen=True)
class LinkError:
    """How far a joint's axis is from where the URDF has it, in the joint's own frame."""

    joint: str
    part: str
    """Such as ``shift along x`` or ``tilt about z``."""
    value: float
    interval: float
    unit: str


@dataclass(frozen=True)
class Placement:
    """A frame, with the widest interval of its three coordinates (m) and of its three angles (rad)."""

    xyz: list[float]
    rpy: list[float]
    xyz_interval: float
    rpy_interval: float | None


@dataclass(frozen=True, eq=False)
class Alignment:
    """An arm as measured, in metres and radians. An interval is half the width of a 95% interval."""

    robot: str
    tip: str
    poses: int
    joint_zero: dict[str, float | None]
    """The true position minus the encoder's reading; None where the base or the tool could mimic it."""
    joint_zero_interval: dict[str, float | None]
    links: list[LinkError]
    base: Placement
    """The URDF's root link in the measuring frame."""
    tool: Placement
    """The measured point in the tip's frame."""
    confounded: list[str]
    """What these measurements cannot tell apart, a sentence each."""
    error_before: float
    """The RMS distance of the sound rows from the URDF's arm, once its base and tool are fitted."""
    error_after: float
    """Their RMS distance from the corrected arm, each predicted from the others. It includes the noise."""
    noise: float
    """The standard deviation of one measured coordinate."""
    uncertainty: float
    """The RMS standard error of the corrected arm's point, over the whole joint ranges."""
    wild_rows: list[int]
    """The rows that were set aside, counted from 1 below the header."""
    before: np.ndarray = field(repr=False)
    """(N,): each row's distance, as in `error_before`."""
    after: np.ndarray = field(repr=False)
    """(N,): likewise for `error_after`."""
    units: dict[str, str] = field(repr=False)
    """Of each joint's zero."""
    urdf: str = field(repr=False)
    """The corrected URDF."""
    rigid_urdf: str = field(repr=False)
    """The same with only the base and the tool corrected."""

    def document(self) -> dict[str, Any]:
        """The findings, for JSON."""
        return {name: getattr(self, name) for name, each in self.__dataclass_fields__.items() if each.repr}


def align_robot(robot: Robot, seen: Measurements) -> Alignment:
    """Identify how the arm that gave `seen` differs from `robot`."""
    robot = arm_to_align(robot)
    found = identify(Arm.of(robot), seen)
    fit, names = found.fit, _Names(robot, found)
    linkage, sound = fit.linkage, fit.weights > 0
    intervals = _intervals(found)

    def placement(frame: np.ndarray, number: int) -> Placement:
        origin, (xyz, rpy) = origin_of(frame), (intervals[number, part] for part in (SHIFTS, TURNS))
        turned = None if np.isnan(rpy).all() else float(np.nanmax(rpy))
        return Placement(origin[:3], origin[3:], float(np.nanmax(xyz, initial=0)), turned)

    zeros = {names.joints[frame]: (frame, part) for frame, part in np.argwhere(linkage.zeros).tolist()}
    after = np.linalg.norm(fit.left_out()[0][:, 0], axis=1)
    return Alignment(
        robot=robot.name,
        tip=robot.tip,
        poses=len(sound),
        joint_zero={name: float(linkage.errors[at]) if fit.free[at] else None for name, at in zeros.items()},
        joint_zero_interval={
            name: float(intervals[at]) if fit.free[at] else None for name, at in zeros.items()
        },
        links=[
            names.link_error(at, linkage.errors[at], intervals[at])
            for at in [(frame, part) for frame, part in np.argwhere(linkage.links).tolist()]
            if at not in found.confounded
        ],
        base=placement(linkage.fitted_base(), BASE),
        tool=placement(linkage.fitted_tool(), TOOL),
        confounded=[names.sentence(error, others) for error, others in found.confounded.items()],
        error_before=float(np.sqrt(np.mean(found.before[sound] ** 2))),
        error_after=float(np.sqrt(np.mean(after[sound] ** 2))),
        noise=float(fit.noise[0]),
        uncertainty=found.uncertainty,
        wild_rows=(np.flatnonzero(~sound) + 1).tolist(),
        before=found.before,
        after=after,
        units={name: _unit(at) for name, at in zeros.items()},
        urdf=corrected_urdf(robot, linkage),
        rigid_urdf=corrected_urdf(robot, found.rigid),
    )


def _intervals(found: Identified) -> np.ndarray:
    """Student's intervals of the fitted errors, shaped as `Linkage.errors`; NaN for the others."""
    fit, linkage = found.fit, found.fit.linkage
    # A zero's interval rests on the typical link error, which only the few measurable shifts show.
    shifts = linkage.links[:, SHIFTS].sum() - sum(linkage.links[at] and at[1] < 3 for at in found.confounded)
    freedom = np.where(linkage.zeros, min(max(shifts, 2), fit.freedom), fit.freedom)[fit.free]
    intervals = np.full(fit.free.shape, np.nan)
    intervals[fit.free] = stdtrit(freedom, (1 + CONFIDENCE) / 2) * np.sqrt(np.diag(fit.covariance))
    return intervals


class _Names:
    """Words for the errors of a robot's linkage."""

    def __init__(self, robot: Robot, found: Identified) -> None:
        joints = [body.joint for body in robot.chain if body.joint]
        self.joints = {number: joint.name for number, joint in enumerate(joints, 1)}
        self._axes = {number: turn_z_to(joint.axis)[:3, :3] for number, joint in enumerate(joints, 1)}
        self._zeros = found.rigid.zeros

    def link_error(self, error: Error, value: float = 0, interval: float = 0) -> LinkError:
        frame, part = error
        direction = self._axes[frame][:, part % 3]
        nearest = int(np.abs(direction).argmax())
        words = f"{'shift along' if part < 3 else 'tilt about'} {AXES[nearest]}"
        signed = float(value * np.sign(direction[nearest]))
        return LinkError(self.joints[frame], words, signed, float(interval), _unit(error))

    def sentence(self, error: Error, others: list[Error]) -> str:
        named = " and ".join(dict.fromkeys(map(self._name, others)))
        subject = self._name(error)
        if error[0] not in self.joints:
            subject = f"one {'coordinate' if error[1] < 3 else 'angle'} of {subject}"
        verdict = f"cannot be told from {named}" if others else "does not move the measured point"
        return f"{subject[0].upper()}{subject[1:]} {verdict}."

    def _name(self, error: Error) -> str:
        if error[0] not in self.joints:
            return "the base's placement" if error[0] == BASE else "the measured point's placement"
        if self._zeros[error]:
            return f"the zero of {self.joints[error[0]]}"
        return f"a {self.link_error(error).part} of {self.joints[error[0]]}"


def _unit(error: Error) -> str:
    return "m" if error[1] < 3 else "rad"
