"""The part of a robot that inverse kinematics solves for."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from bench.core.errors import InputError
from bench.motion.ik.shapes import AXES, ParallelArm, Rest, Shape, parallel, shape_of
from bench.robots import Robot
from bench.robots.chain import Chain, chain_of

QUATERNION = ("qx", "qy", "qz", "qw")
POSE = (*AXES, *QUATERNION)
FREE, HEADING, FULL = range(3)
"""What a target says of the tip's orientation: nothing, the angle phi in a plane, or a quaternion."""
MARGIN = 9e-7
"""A target this near the workspace (m) is in it, so that rounding to a micrometre cannot push one out."""
LARGEST = 1e12
"""The largest magnitude of a target's coordinate."""
UNIT_LENGTH = 0.05
"""How far a quaternion's length may be from 1. Two decimals stay within it; other numbers rarely do."""
SUPPORTED = "planar arms of two or three links, SCARAs, and the wrist centre of arms like the PUMA"
_MEETS = 1e-3  # m: an axis that passes this near a point goes through it
_INSET = 1e-10  # keeps a pose off a limit that is also a singularity, where Newton steps would stall


@dataclass(frozen=True, eq=False)
class Arm:
    """A chain with its limits. Poses are (N, J), and targets (N, K) with the columns `coordinates`."""

    joints: tuple[str, ...]
    point: str
    """What is placed at a target: the tip link's name, or "wrist centre"."""
    chain: Chain
    lower: np.ndarray
    upper: np.ndarray

    @staticmethod
    def of(robot: Robot) -> "Arm":
        """All of a robot's joints, placing its tip."""
        return Arm(robot.joints, robot.tip, chain_of(robot), robot.lower, robot.upper)

    @cached_property
    def coordinates(self) -> tuple[str, ...]:
        return AXES

    @property
    def positions(self) -> slice:
        """The columns of a target that are positions."""
        return slice(sum(name in AXES for name in self.coordinates))

    @property
    def lever(self) -> float:
        """The metres that one radian of orientation error counts as."""
        return 1.0

    @cached_property
    def length(self) -> float:
        """The sum of the links' lengths (m), as a scale."""
        return float(np.linalg.norm(self.chain.frames[1:, 3], axis=1).sum())

    @cached_property
    def span(self) -> float:
        """The farthest (m) that the point can be from the first joint: all links and slides end to end."""
        chain = self.chain
        travel = np.maximum(-self.lower, self.upper)[chain.drivers[chain.prismatic]]
        return self.length + float(travel @ np.abs(chain.gears[chain.prismatic]))

    @cached_property
    def turning(self) -> np.ndarray:
        """Which joints come back to the same pose after 2π."""
        turning = np.ones(len(self.joints), dtype=bool)
        turning[self.chain.drivers[self.chain.prismatic | (self.chain.gears % 1 != 0)]] = False
        return turning

    @cached_property
    def problem(self) -> tuple:
        """The fields of a `descent.Problem`. A plain tuple enters compiled code several times quicker."""
        chain, lower, upper = self.chain, self.lower + _INSET, self.upper - _INSET
        turns = np.where(chain.prismatic, 0, chain.gears)
        drives = np.column_stack([chain.drivers, turns, chain.gears - turns])
        free = self.turning & (self.upper - self.lower >= 2 * np.pi - _INSET)
        stops = np.where(free, -np.inf, lower), np.where(free, np.inf, upper)
        limits = np.array([lower, upper, *stops, 2 * np.pi * self.turning])
        axes = np.vstack([np.isin(AXES, self.coordinates), self._heading()])
        orientation = FULL if self.coordinates == POSE else HEADING if "phi" in self.coordinates else FREE
        return np.ascontiguousarray(chain.frames), drives, limits, axes, orientation, self.lever, self.span

    def _heading(self) -> np.ndarray:
        """The last four rows of `Problem.axes`."""
        return np.zeros((4, 3))

    def difference(self, q: np.ndarray, other: np.ndarray) -> np.ndarray:
        """`q − other`, less whole turns."""
        return wrap(q - other, self.turning)

    def forward(self, q: np.ndarray) -> np.ndarray:
        """Where the poses put the point."""
        from bench.robots.kinematics import forward

        return self.targets_of(*forward(self.chain, q))

    def targets_of(self, positions: np.ndarray, rotations: np.ndarray) -> np.ndarray:
        """The coordinates of tool frames, given as positions (N, 3) and rotations (N, 3, 3)."""
        return positions.copy()


class PoseArm(Arm):
    """An arm whose targets are full poses."""

    @cached_property
    def coordinates(self) -> tuple[str, ...]:
        return POSE

    @property
    def lever(self) -> float:
        return self.length / 4 or 1.0  # of 0.05 to 1 times the length, it takes the fewest steps

    def targets_of(self, positions: np.ndarray, rotations: np.ndarray) -> np.ndarray:
        from scipy.spatial.transform import Rotation

        return np.hstack([positions, Rotation.from_matrix(rotations.copy()).as_quat()])


class ShapedArm(Arm):
    """An arm with a closed-form inverse, whose shape decides what a target holds."""

    @cached_property
    def shape(self) -> Shape:
        return shape_of(self.chain)

    @cached_property
    def coordinates(self) -> tuple[str, ...]:
        return self.shape.coordinates

    @cached_property
    def geometry(self) -> tuple:
        """The fields of the shape's `Geometry`."""
        return tuple(self.shape.geometry)

    def _heading(self) -> np.ndarray:
        if not isinstance(self.shape, ParallelArm):
            return super()._heading()
        return np.vstack([self.shape.plane, np.eye(3)[self.shape.pointer]])

    def targets_of(self, positions: np.ndarray, rotations: np.ndarray) -> np.ndarray:
        shape = self.shape
        if not isinstance(shape, ParallelArm):
            return super().targets_of(positions, rotations)
        phi = [shape.phi(rotations.swapaxes(1, 2))] if shape.has_wrist else []
        return np.column_stack([*(positions[:, axis] for axis in shape.spanned), *phi])


def shaped_arm(robot: Robot) -> ShapedArm:
    """The robot's positioning joints, or an `InputError` that says why its shape is not supported."""
    chain, point = chain_of(robot), robot.tip
    try:
        if any(body.joint and body.joint.mimic for body in robot.chain):
            raise InputError("one of its joints mimics another")
        axes = Rest.of(chain).axes
        if chain.size > 3 and not chain.prismatic.any() and not parallel(axes[0], axes).all():
            chain, at_tip = _to_wrist_centre(chain)
            point = point if at_tip else "wrist centre"
        shape_of(chain)
    except InputError as error:
        raise InputError(
            f"the shape of {robot.name!r} is not supported: {error.message}. ANFIS inverse kinematics covers "
            f"{SUPPORTED}. Any arm is solved with no training by `bench ik solve TARGETS --robot ROBOT`",
            key=("robot",),
        ) from None
    size = chain.size
    return ShapedArm(robot.joints[:size], point, chain, robot.lower[:size], robot.upper[:size])


def wrist_centre_arm(arm: ShapedArm, frames: np.ndarray) -> ShapedArm:
    """`arm` with the first of a whole chain's `frames`, and its wrist centre where it was in the last."""
    size = len(arm.joints)
    return replace(arm, chain=arm.chain._replace(frames=np.vstack([frames[:size], arm.chain.frames[size:]])))


def _to_wrist_centre(chain: Chain) -> tuple[Chain, bool]:
    """The first three joints, ending where all later axes meet, and whether the tip is there."""
    rest = Rest.of(chain)
    origins, axes = rest.origins[3:], rest.axes[3:]
    across = np.eye(3) - axes[:, :, None] * axes[:, None]
    offsets = np.einsum("jab,jb->ja", across, origins - rest.tip)
    shift, _, rank, _ = np.linalg.lstsq(across.reshape(-1, 3), offsets.ravel(), rcond=1e-2)
    at_tip = bool(np.linalg.norm(shift) < 1e-6)
    if np.abs(across @ shift - offsets).max() > _MEETS or (rank < 3 and not at_tip):
        raise InputError(f"it has {chain.size} joints, and the axes after the third do not meet in one point")
    frames = chain.frames[:4].copy()
    third = Rest.of(chain._replace(frames=frames[:3]))
    frames[3, 3] = third.tip_axes @ (rest.tip + shift - third.tip)
    return Chain(frames, chain.prismatic[:3], chain.drivers[:3], chain.gears[:3], 3), at_tip


def joint_unit(robot: Robot, joint: str) -> str:
    """The unit of a joint's position."""
    return "m" if robot.description.joints[joint].type == "prismatic" else "rad"


def as_rows(values: ArrayLike, columns: tuple[str, ...] = (), what: str = "target") -> np.ndarray:
    """One row or many as a new array (N, K), with a value for each of `columns` if those are given."""
    try:
        rows = np.array(values, dtype=float, order="C", ndmin=2)
        if rows.ndim == 2 and (not columns or rows.shape[1] == len(columns)):
            return rows
        found = f", but the {what}s have the shape {rows.shape}"
    except (TypeError, ValueError):
        found = ""
    wanted = f"{len(columns)} numbers ({', '.join(columns)})" if columns else "a row of numbers"
    raise InputError(f"each {what} must be {wanted}{found}")


def wrap(angles: np.ndarray, where: np.ndarray | bool = True) -> np.ndarray:
    """The same angles within ±π, in the columns marked by `where`."""
    return angles - 2 * np.pi * where * np.rint(angles / (2 * np.pi))
