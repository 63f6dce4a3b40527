"""The arm shapes that have a closed-form inverse. Each comes down to two links in a plane.

Points in a plane are complex numbers, so that a rotation is a product. Targets are (N, K), with the
columns of a shape's `coordinates`. Angles are left unwrapped, to be smooth functions of the `features`.
"""

from abc import ABC, abstractmethod
from typing import NamedTuple

import numpy as np

from bench.core.errors import InputError
from bench.motion.ik.rows import from_columns
from bench.robots.chain import Chain

AXES = ("x", "y", "z")
ALIGNED = 2e-3
"""Axes within this angle (rad) count as parallel, since URDFs round π to 3.14."""


class Rest(NamedTuple):
    """A chain with every joint at 0, in the base frame."""

    origins: np.ndarray  # (J, 3)
    axes: np.ndarray  # (J, 3)
    tip: np.ndarray  # (3,)
    tip_axes: np.ndarray  # (3, 3), an axis a row

    @classmethod
    def of(cls, chain: Chain) -> "Rest":
        axes, origin, frames = np.eye(3), np.zeros(3), []
        for frame in chain.frames:
            axes, origin = frame[:3] @ axes, origin + frame[3] @ axes
            frames.append((origin, axes[2]))
        origins, joint_axes = np.array(frames[:-1]).swapaxes(0, 1)
        return cls(origins, joint_axes, origin, axes)


class Group(NamedTuple):
    """Joints that one network learns, and the features that it takes. Only the first has memberships."""

    joints: list[int]
    features: list[int]


class Shape(ABC):
    """The geometry of one arm."""

    name: str
    coordinates: tuple[str, ...]
    """What a target gives: some of x, y and z (m), and perhaps the tool angle phi (rad)."""
    branches: tuple[str, ...]
    """The ways of reaching one target, the preferred first."""
    feature_names: tuple[str, ...]
    groups: list[Group]
    plane: np.ndarray
    """(3, 3): two axes in the plane of the links, and its normal."""

    @abstractmethod
    def features(self, targets: np.ndarray, branch: int) -> np.ndarray:
        """The targets in polar form about the arm's axes: (N, len(feature_names))."""

    @abstractmethod
    def closed_form(self, targets: np.ndarray, branch: int) -> np.ndarray:
        """Joint positions (N, J), whatever the limits. The arm points at a target that is out of reach."""


class _TwoLinks:
    """Two turning joints with parallel axes, and the point that they move."""

    def __init__(self, rest: Rest, plane: np.ndarray, joints: list[int], end: np.ndarray) -> None:
        self.shoulder, elbow, point = _flatten(plane, np.array([*rest.origins[joints], end]))
        self.inner, self.outer = elbow - self.shoulder, point - elbow
        self.signs = np.sign(rest.axes[joints] @ plane[2])
        if min(abs(self.inner), abs(self.outer)) < 1e-6:
            raise InputError("one of its two main links has no length (is the tip link the tool?)")

    def polar(self, points: np.ndarray) -> list[np.ndarray]:
        return [np.abs(points - self.shoulder), np.angle(points - self.shoulder)]

    def turns(self, radius: np.ndarray, angle: np.ndarray, side: int) -> np.ndarray:
        """How far (N, 2) each joint turns about the normal, with the elbow bent that way (1) or back (−1)."""
        inner, outer = abs(self.inner), abs(self.outer)
        cosine = np.clip((radius**2 - inner**2 - outer**2) / (2 * inner * outer), -1, 1)
        lag = side * np.arctan2(outer * np.sqrt(1 - cosine**2), inner + outer * cosine)
        bend = side * np.arccos(cosine)
        return from_columns([angle - lag - np.angle(self.inner), bend - np.angle(self.outer / self.inner)])


class ParallelArm(Shape):
    """Two or three turning joints, and perhaps a sliding one, all with parallel axes.

    Seen from the normal's side, the `right` branch has its elbow to the right of the line to the wrist.
    """

    branches = ("right", "left")

    def __init__(self, chain: Chain) -> None:
        self.rest = rest = Rest.of(chain)
        normal = _positive(rest.axes[0])
        first = _unit(np.cross(normal, np.cross(np.eye(3)[int(abs(normal[0]) > 0.9)], normal)))
        self.plane = np.array([first, np.cross(normal, first), normal])
        self.signs = np.sign(rest.axes @ normal)
        self.turning = np.flatnonzero(~chain.prismatic).tolist()
        self.sliding = np.flatnonzero(chain.prismatic).tolist()
        self.has_wrist = len(self.turning) == 3
        wrist = rest.origins[self.turning[2]] if self.has_wrist else rest.tip
        self.links = _TwoLinks(rest, self.plane, self.turning[:2], wrist)
        self.hand = _flatten(self.plane, rest.tip - wrist)
        self.pointer = 2 if abs(rest.tip_axes[0] @ normal) > 0.9 else 0
        """The tip axis whose heading is phi: x, or z if x stands out of the plane."""

        self.name = "SCARA" if self.sliding else f"planar, {len(self.turning)} links"
        self.spanned = [axis for axis in range(3) if self.sliding or abs(normal[axis]) < np.cos(ALIGNED)]
        self.coordinates = tuple(AXES[axis] for axis in self.spanned) + ("phi",) * self.has_wrist
        self.feature_names = ("radius", "angle") + ("phi",) * self.has_wrist + ("height",) * len(self.sliding)
        self.groups = [Group(self.turning, list(range(len(self.turning))))]
        self.groups += [Group([joint], [len(self.turning)]) for joint in self.sliding]

    def phi(self, tip_axes: np.ndarray) -> np.ndarray:
        """The tool angle of tip frames (..., 3, 3) that have an axis a row."""
        return np.angle(_flatten(self.plane, tip_axes[..., self.pointer, :]))

    def positions(self, targets: np.ndarray) -> np.ndarray:
        """The targets as points in space, (N, 3)."""
        points = np.full((len(targets), 3), self.rest.tip, order="F")
        points[:, self.spanned] = targets[:, : len(self.spanned)]
        return points

    def features(self, targets: np.ndarray, branch: int) -> np.ndarray:
        points = self.positions(targets)
        wrist, others = _flatten(self.plane, points), []
        if self.has_wrist:
            tool = np.exp(1j * targets[:, -1])
            wrist -= self.hand * tool * np.exp(-1j * self.phi(self.rest.tip_axes))
            others.append(np.angle(tool))
        if self.sliding:
            others.append(points @ self.plane[2])
        return from_columns([*self.links.polar(wrist), *others])

    def closed_form(self, targets: np.ndarray, branch: int) -> np.ndarray:
        features = self.features(targets, branch)
        turns = self.links.turns(features[:, 0], features[:, 1], side=(1, -1)[branch])
        q = np.empty((len(targets), len(self.signs)), order="F")
        q[:, self.turning[:2]] = turns
        if self.has_wrist:
            q[:, self.turning[2]] = features[:, 2] - self.phi(self.rest.tip_axes) - turns[:, 0] - turns[:, 1]
        if self.sliding:
            q[:, self.sliding[0]] = features[:, -1] - self.rest.tip @ self.plane[2]
        return q * self.signs


class ElbowArm(Shape):
    """A waist that turns the plane of a shoulder and an elbow, as on a PUMA.

    The arm reaches to its `front` or over its `back`, with the elbow `up` or `down` along the waist's axis.
    """

    name = "waist, shoulder and elbow"
    coordinates = AXES
    branches = ("front-up", "front-down", "back-up", "back-down")
    feature_names = ("reach", "bearing", "radius", "elevation")

    def __init__(self, chain: Chain) -> None:
        rest = Rest.of(chain)
        up = _positive(rest.axes[0])
        front = _positive(_unit(np.cross(rest.axes[1], up)))
        normal = rest.axes[1] * np.sign(rest.axes[1] @ np.cross(front, up))
        self.origin, self.sign = rest.origins[0], np.sign(rest.axes[0] @ up)
        self.turret = np.array([front, np.cross(up, front), up])
        self.plane = np.array([front, np.cross(normal, front), normal])
        self.offset = (rest.tip - self.origin) @ normal
        self.links = _TwoLinks(rest, self.plane, [1, 2], rest.tip)
        self.groups = [Group([0], [0, 1]), Group([1, 2], [2, 3])]

    def features(self, targets: np.ndarray, branch: int) -> np.ndarray:
        return from_columns(self._unfold(targets, branch)[:4])

    def closed_form(self, targets: np.ndarray, branch: int) -> np.ndarray:
        reach, bearing, radius, elevation, aside = self._unfold(targets, branch)
        lag = np.arctan2(aside, reach)
        waist = bearing - (lag if branch < 2 else np.pi - lag)
        turns = self.links.turns(radius, elevation, side=(-1, 1, 1, -1)[branch])
        return from_columns([self.sign * waist, *(self.links.signs * turns).T])

    def _unfold(self, targets: np.ndarray, branch: int) -> list[np.ndarray]:
        """The features, and how far to the side of the waist's axis the links' plane passes the target."""
        x, y, height = self.turret @ (targets - self.origin).T
        _, across, along = self.turret @ self.plane[2]
        aside = (self.offset - height * along) / across
        reach = np.sqrt(np.maximum(x**2 + y**2 - aside**2, 0))
        turned_back = from_columns([reach if branch < 2 else -reach, aside, height]) @ self.turret
        return [
            reach,
            np.arctan2(y, x),
            *self.links.polar(_flatten(self.plane, turned_back + self.origin)),
            aside,
        ]


def shape_of(chain: Chain) -> Shape:
    """The shape of a chain without mimic joints, or an `InputError` that says why it has none."""
    axes = Rest.of(chain).axes
    sliding = int(chain.prismatic.sum())
    turning = chain.size - sliding
    if parallel(axes[0], axes).all():
        if turning in (2, 3) and sliding <= 1:
            return ParallelArm(chain)
        raise InputError(f"its axes are parallel, but it has {turning} turning and {sliding} sliding joints")
    if sliding:
        raise InputError("it has a sliding joint, and its axes are not all parallel")
    if turning != 3:
        raise InputError(f"{turning} joints move its tip, and their axes are not all parallel")
    if not parallel(axes[1], axes[2]):
        raise InputError("its second and third axes are not parallel")
    if abs(axes[0] @ axes[1]) > 0.1:
        raise InputError("its first two axes are not perpendicular")
    return ElbowArm(chain)


def parallel(axis: np.ndarray, others: np.ndarray) -> np.ndarray:
    """Whether each of the unit vectors `others` lies along `axis`, either way."""
    return np.linalg.norm(np.cross(axis, others), axis=-1) < ALIGNED


def _flatten(plane: np.ndarray, points: np.ndarray) -> np.ndarray:
    return points @ plane[0] + 1j * (points @ plane[1])


def _unit(vector: np.ndarray) -> np.ndarray:
    return vector / np.linalg.norm(vector)


def _positive(axis: np.ndarray) -> np.ndarray:
    """The direction along `axis` whose largest component is positive."""
    return axis * np.sign(axis[np.abs(axis).argmax()])
