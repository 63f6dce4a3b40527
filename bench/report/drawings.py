"""Pictures of things, drawn to scale: an arm among its obstacles, and shapes that move."""

from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

from bench.core.exhibits import Animation, ArmPicture, Box, Solid, Sphere
from bench.core.samples import Array
from bench.report.colours import colour_of

_MARGIN = 22
_LINE_HEIGHT = 22
_CHARACTER = 10
"""Pixels, as are the two above."""
_LONGEST_NAME = 22
_PATH_POINTS = 1500
_SQUARE = np.array([(-1, -1), (1, -1), (1, 1), (-1, 1), (-1, -1)])


@dataclass(frozen=True)
class Stroke:
    """A polyline in pixels, or a polygon if it has no width. ``frames`` is (F, N, 2)."""

    frames: Array
    colour: str
    width: float
    opacity: float = 1.0

    @property
    def outlines(self) -> list[str]:
        return [" ".join(f"{x:.1f},{y:.1f}" for x, y in frame) for frame in self.frames.tolist()]


@dataclass
class Sheet:
    """A drawing. It maps coordinates within ``extent``, y up, onto the picture's pixels.

    Attributes:
        labels: Each one's text, x, y and colour.
    """

    extent: Array
    margin_right: float = 0
    strokes: list[Stroke] = field(default_factory=list)
    labels: list[tuple[str, float, float, str]] = field(default_factory=list)
    legend: dict[str, str] = field(default_factory=dict)
    size = (520, 360)

    def __post_init__(self) -> None:
        low, high = self.extent.min(axis=0), self.extent.max(axis=0)
        room = np.subtract(self.size, (self.margin_right, 0))
        self.scale = float(np.min((room - 2 * _MARGIN) / np.maximum(high - low, 1e-9)))
        self._centre, self._middle = (low + high) / 2, room / 2

    def pixels(self, points: Array) -> Array:
        return self._middle + (points - self._centre) * (self.scale, -self.scale)

    def add(self, points: Array, colour: str, width: float, opacity: float = 1.0) -> None:
        frames = self.pixels(points).reshape(-1, *points.shape[-2:])
        self.strokes.append(Stroke(frames, colour, width, opacity))


def draw_animation(animation: Animation) -> Sheet:
    """Draw the shapes as an SVG that plays by itself."""
    frames = [np.asarray(shape.points, float) for shape in animation.shapes]
    sheet = Sheet(np.concatenate([points.reshape(-1, 2) for points in frames]))
    for position, (shape, points) in enumerate(zip(animation.shapes, frames, strict=True)):
        sheet.add(points, colour_of(shape.colour, position), shape.width * sheet.scale)
    return sheet


def draw_arm(arm: ArmPicture) -> Sheet:
    """Draw the arm above a floor grid, seen from the side on which it reaches furthest."""
    points = np.asarray(arm.points, float)
    path = np.empty((0, 3)) if arm.path is None else np.asarray(arm.path, float)
    path = path[np.isfinite(path).all(axis=1)][:: len(path) // _PATH_POINTS + 1]
    view, swept = _view(points), np.vstack([points, path])
    floor = _floor(swept)
    faces = [face for solid in arm.obstacles for face in _faces(solid, swept, view)]
    names = [name if len(name) <= _LONGEST_NAME else "…" + name[1 - _LONGEST_NAME :] for name in arm.joints]
    # An obstacle that is far larger than the arm, such as a wall, runs off the picture.
    reach = np.ptp(swept, axis=0).max() / 2
    near = [np.clip(face, swept.min(axis=0) - reach, swept.max(axis=0) + reach) for face in faces]
    sheet = Sheet(np.vstack([swept, *floor, *near]) @ view, _CHARACTER * max(map(len, names), default=0) + 4)
    for line in floor:
        sheet.add(line @ view, "var(--line)", 1)
    sheet.add(np.column_stack([points[:, :2], np.full(len(points), floor[0, 0, 2])]) @ view, "#000", 12, 0.08)
    for face in faces:
        sheet.add(face @ view, sheet.legend.setdefault("obstacle", colour_of("warning")), 0, 0.14)
        sheet.add(face @ view, colour_of("warning"), 1, 0.6)
    if len(path):
        sheet.add(path @ view, sheet.legend.setdefault("tool path", colour_of(0)), 1.2, 0.55)
    for colour, width in (("var(--soft)", 14), ("var(--line)", 11)):
        sheet.add(points @ view, colour, width)
    colours = [colour_of("bad" if joint in arm.flagged else "ink") for joint in arm.joints]
    axes = np.zeros((len(colours), 3)) if arm.axes is None else np.asarray(arm.axes, float)
    for origin, axis, colour in zip(points[1:-1], axes, colours, strict=True):
        ends = (origin + np.outer((-7, 7), axis) / sheet.scale) @ view
        sheet.add(ends, "var(--paper)", 19)
        sheet.add(ends, colour, 16)
    sheet.add(points[[-1, -1]] @ view, colour_of(0), 8)
    if arm.flagged:
        sheet.legend["named in a finding"] = colour_of("bad")
    _label(sheet, sheet.pixels(points[1:-1] @ view), names, colours)
    return sheet


def _view(points: Array) -> Array:
    """The (3, 2) projection onto the page."""
    reach = points[:, :2] - points[0, :2]
    x, y = reach[np.argmax(np.hypot(*reach.T))]
    turn, tilt = np.arctan2(y, x) + 0.35, 0.45
    right = (np.cos(turn), np.sin(turn), 0)
    up = (-np.sin(turn) * np.sin(tilt), np.cos(turn) * np.sin(tilt), np.cos(tilt))
    return np.transpose([right, up])


def _floor(points: Array) -> Array:
    """Grid lines under the points, shape (L, 2, 3)."""
    pad = 0.06 * np.ptp(points, axis=0).max()
    (west, south, level), (east, north, _) = points.min(axis=0) - (pad, pad, 0), points.max(axis=0) + pad
    along = [[(x, south, level), (x, north, level)] for x in np.linspace(west, east, 7)]
    across = [[(west, y, level), (east, y, level)] for y in np.linspace(south, north, 7)]
    return np.array(along + across)


def _faces(solid: Solid, swept: Array, view: Array) -> Iterator[Array]:
    """The closed outlines (N, 3) that show an obstacle. Of a plane, it is the square nearest to the arm."""
    if isinstance(solid, Sphere):
        angles = np.linspace(0, 2 * np.pi, 49)
        yield np.add(solid.centre, solid.radius * np.column_stack([np.cos(angles), np.sin(angles)]) @ view.T)
    elif isinstance(solid, Box):
        rotation = np.eye(3) if solid.rotation is None else np.asarray(solid.rotation, float)
        for axis in range(3):
            for side in (-1, 1):
                corners = np.insert(_SQUARE, axis, side, axis=1) * np.asarray(solid.size, float) / 2
                yield np.add(solid.centre, corners @ rotation.T)
    else:
        normal, *in_plane = np.linalg.svd(np.atleast_2d(np.asarray(solid.normal, float)))[2]
        middle = (swept.min(axis=0) + swept.max(axis=0)) / 2
        foot = middle - normal * (normal @ (middle - np.asarray(solid.point, float)))
        yield foot + 0.6 * np.ptp(swept, axis=0).max() * _SQUARE @ in_plane


def _label(sheet: Sheet, anchors: Array, names: list[str], colours: list[str]) -> None:
    """Set the names in a column, each as near its joint's height as the others allow."""
    left, y = sheet.size[0] - sheet.margin_right, 0.0
    for rank, index in enumerate(np.argsort(anchors[:, 1], kind="stable")):
        lowest = sheet.size[1] - _LINE_HEIGHT * (len(names) - rank)
        y = round(max(min(anchors[index, 1] - 30, lowest), y + _LINE_HEIGHT))
        leader = np.array([[anchors[index], (anchors[index, 0] + 16, y), (left - 5, y)]])
        sheet.strokes.append(Stroke(leader, colours[index], 0.8, 0.5))
        sheet.labels.append((names[index], left, y + 5, colours[index]))
