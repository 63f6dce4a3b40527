"""The part of a robot that inverse kinematics solves for."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from bench.core.errors import InputError
from bench.motion.ik.rows import from_columns, lengths
from bench.motion.ik.shapes import AXES, ParallelArm, Rest, Shape, parallel, shape_of
from bench.robots import Robot
from bench.robots.chain import Chain, chain_of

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
        """The columns of a target that are positions: all but phi."""
        return slice(len(self.coordinates) - ("phi" in self.coordinates))

    @cached_property
    def length(self) -> float:
        """The sum of the links' lengths (m), as a scale."""
        return float(np.linalg.norm(self.chain.frames[1:, 3], axis=1).sum())

    @cached_property
    def turning(self) -> np.ndarray:
        """Which joints come back to the same pose after 2π."""
        turning = np.ones(len(self.joints), dtype=bool)
        turning[self.chain.drivers[self.chain.prismatic | (self.chain.gears % 1 != 0)]] = False
        return turning

    @cached_property
    def bounds(self) -> tuple[np.ndarray, np.ndarray]:
        """The limits that can stop a joint: none for one that makes a whole turn."""
        free = self.turning & (self.upper - self.lower >= 2 * np.pi - _INSET)
        return np.where(free, -np.inf, self.lower + _INSET), np.where(free, np.inf, self.upper - _INSET)

    def within_limits(self, q: np.ndarray) -> np.ndarray:
        """The nearest poses within the limits. Of several turns, the one nearest to 0 is taken."""
        half = np.minimum((self.upper - self.lower) / 2, np.pi)
        middle = np.clip(0, self.lower + half, self.upper - half)
        return np.clip(middle + self.difference(q, middle), self.lower + _INSET, self.upper - _INSET)

    def difference(self, q: np.ndarray, other: np.ndarray) -> np.ndarray:
        """`q − other`, less whole turns."""
        return wrap(q - other, self.turning)

    def forward(self, q: np.ndarray) -> np.ndarray:
        """Where the poses put the point."""
        from bench.robots.kinematics import forward

        return self.targets_of(*forward(self.chain, q))

    def jacobian(self, q: np.ndarray) -> np.ndarray:
        """The derivatives of `forward`, (N, K, J)."""
        from bench.robots.kinematics import jacobian

        return jacobian(self.chain, q)[:, :3]

    def targets_of(self, positions: np.ndarray, rotations: np.ndarray) -> np.ndarray:
        """The coordinates of tool frames, given as positions (N, 3) and rotations (N, 3, 3)."""
        return np.asfortranarray(positions)

    def residuals(self, q: np.ndarray, targets: np.ndarray) -> np.ndarray:
        """What is left to go, (N, K)."""
        residuals = targets - self.forward(q)
        if "phi" in self.coordinates:
            residuals[:, -1] = wrap(residuals[:, -1])
        return residuals

    def distances(self, q: np.ndarray, targets: np.ndarray) -> np.ndarray:
        """The length (N,) of the residuals, with a radian counted as a metre."""
        return lengths(self.residuals(q, targets))


class ShapedArm(Arm):
    """An arm with a closed-form inverse, whose shape decides what a target holds."""

    @cached_property
    def shape(self) -> Shape:
        return shape_of(self.chain)

    @cached_property
    def coordinates(self) -> tuple[str, ...]:
        return self.shape.coordinates

    def jacobian(self, q: np.ndarray) -> np.ndarray:
        rows, shape = super().jacobian(q), self.shape
        if not isinstance(shape, ParallelArm):
            return rows
        rows = rows[:, shape.spanned]
        if not shape.has_wrist:
            return rows
        turn = np.broadcast_to(shape.signs * self.turning, (len(q), 1, len(self.joints)))
        return np.concatenate([rows, turn], axis=1)

    def targets_of(self, positions: np.ndarray, rotations: np.ndarray) -> np.ndarray:
        shape = self.shape
        if not isinstance(shape, ParallelArm):
            return super().targets_of(positions, rotations)
        phi = [shape.phi(rotations.swapaxes(1, 2))] if shape.has_wrist else []
        return from_columns([*(positions[:, axis] for axis in shape.spanned), *phi])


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
            f"{SUPPORTED}",
            key=("robot",),
        ) from None
    size = chain.size
    return ShapedArm(robot.joints[:size], point, chain, robot.lower[:size], robot.upper[:size])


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


def wrap(angles: np.ndarray, where: np.ndarray | bool = True) -> np.ndarray:
    """The same angles within ±π, in the columns marked by `where`."""
    return angles - 2 * np.pi * where * np.rint(angles / (2 * np.pi))
