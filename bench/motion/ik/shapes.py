"""Recognises the arm shapes that have a closed-form inverse, and measures what `closed_form.py` needs."""

from typing import NamedTuple

import numpy as np

from bench.core.errors import InputError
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


class Geometry(NamedTuple):
    """An arm with every joint at 0, as plain numbers. A joint that it lacks has the index −1."""

    plane: tuple
    """Two axes in the plane of the two main links, and its normal."""
    shoulder: int
    elbow: int
    pivot: complex
    """The shoulder's axis, in that plane."""
    inner: tuple[float, float]
    """The first link's length and direction."""
    outer: tuple[float, float]
    """The second link's length, and its direction from the first."""
    signs: tuple
    """Four signs, one a joint: whether it moves with the normal, or for a waist with the turret's z."""
    rest_height: float
    """How far along the normal the tip is from `origin`."""
    fixed: tuple = (0.0, 0.0, 0.0)
    """The tip's x, y or z where a target leaves it out, and else 0."""
    wrist: int = -1
    slide: int = -1
    hand: complex = 0j
    """From the wrist's axis to the tip, at a phi of 0."""
    rest_phi: float = 0.0
    waist: int = -1
    origin: tuple = (0.0, 0.0, 0.0)
    turret: tuple = ((1.0, 0.0, 0.0), (0.0, 1.0, 0.0), (0.0, 0.0, 1.0))
    """The directions ahead, to the left, and along the waist's axis."""


class Shape:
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
    geometry: Geometry


def _two_links(
    rest: Rest, plane: np.ndarray, joints: list[int], end: np.ndarray, signs: np.ndarray, height: float
) -> Geometry:
    """The geometry of two turning joints with parallel axes, which move the point `end`."""
    pivot, elbow, point = _flatten(plane, np.array([*rest.origins[joints], end])).tolist()
    inner, outer = elbow - pivot, point - elbow
    if min(abs(inner), abs(outer)) < 1e-6:
        raise InputError("one of its two main links has no length (is the tip link the tool?)")
    links = (abs(inner), float(np.angle(inner))), (abs(outer), float(np.angle(outer / inner)))
    padded = _plain(np.resize(signs, 4))
    return Geometry(_plain(plane), joints[0], joints[1], pivot, *links, padded, float(height))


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
        self.pointer = 2 if abs(rest.tip_axes[0] @ normal) > 0.9 else 0
        """The tip axis whose heading is phi: x, or z if x stands out of the plane."""

        self.name = "SCARA" if self.sliding else f"planar, {len(self.turning)} links"
        self.spanned = [axis for axis in range(3) if self.sliding or abs(normal[axis]) < np.cos(ALIGNED)]
        self.coordinates = tuple(AXES[axis] for axis in self.spanned) + ("phi",) * self.has_wrist
        self.feature_names = ("radius", "angle") + ("phi",) * self.has_wrist + ("height",) * len(self.sliding)
        self.groups = [Group(self.turning, list(range(len(self.turning))))]
        self.groups += [Group([joint], [len(self.turning)]) for joint in self.sliding]

        phi = float(self.phi(rest.tip_axes))
        self.geometry = _two_links(
            rest, self.plane, self.turning[:2], wrist, self.signs, rest.tip @ normal
        )._replace(
            fixed=_plain(np.where(np.isin(range(3), self.spanned), 0, rest.tip)),
            wrist=self.turning[2] if self.has_wrist else -1,
            slide=self.sliding[0] if self.sliding else -1,
            hand=complex(_flatten(self.plane, rest.tip - wrist) * np.exp(-1j * phi)),
            rest_phi=phi,
        )

    def phi(self, tip_axes: np.ndarray) -> np.ndarray:
        """The tool angle of tip frames (..., 3, 3) that have an axis a row."""
        return np.angle(_flatten(self.plane, tip_axes[..., self.pointer, :]))

    def positions(self, targets: np.ndarray) -> np.ndarray:
        """The targets as points in space, (N, 3)."""
        points = np.full((len(targets), 3), self.rest.tip, order="F")
        points[:, self.spanned] = targets[:, : len(self.spanned)]
        return points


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
        self.plane = np.array([front, np.cross(normal, front), normal])
        self.groups = [Group([0], [0, 1]), Group([1, 2], [2, 3])]
        origin, signs = rest.origins[0], np.sign([rest.axes[0] @ up, *rest.axes[1:] @ normal])
        self.geometry = _two_links(
            rest, self.plane, [1, 2], rest.tip, signs, (rest.tip - origin) @ normal
        )._replace(waist=0, origin=_plain(origin), turret=_plain(np.array([front, np.cross(up, front), up])))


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


def _plain(array: np.ndarray) -> tuple:
    return tuple(map(_plain, array)) if array.ndim > 1 else tuple(array.astype(float).tolist())


def _unit(vector: np.ndarray) -> np.ndarray:
    return vector / np.linalg.norm(vector)


def _positive(axis: np.ndarray) -> np.ndarray:
    """The direction along `axis` whose largest component is positive."""
    return axis * np.sign(axis[np.abs(axis).argmax()])
