"""Pictures of things, drawn to scale: an arm, and shapes that move."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from bench.core.exhibits import Animation, ArmPicture
from bench.core.samples import Array
from bench.report.canvas import PALETTE, TONES, Picture, colour_of, svg_address
from bench.report.templates import template

_SIZE = np.array([560.0, 400.0])
_LABEL_ROOM = 150
_LINE_HEIGHT = 22


@dataclass(frozen=True)
class _Stroke:
    """A polyline in pixels, or a polygon if it has no width. ``frames`` is (F, N, 2)."""

    frames: Array
    colour: str
    width: float
    opacity: float = 1.0

    @property
    def outlines(self) -> list[str]:
        return [" ".join(f"{x:.1f},{y:.1f}" for x, y in frame) for frame in self.frames]


@dataclass
class _Sheet:
    """Maps a drawing's coordinates, y up, onto the picture's pixels."""

    extent: Array
    margin_right: float = 0
    strokes: list[_Stroke] = field(default_factory=list)

    def __post_init__(self) -> None:
        low, high = self.extent.min(axis=0), self.extent.max(axis=0)
        room = _SIZE - (self.margin_right, 0)
        self.scale = float(np.min((room - 44) / np.maximum(high - low, 1e-9)))
        self._centre, self._middle = (low + high) / 2, room / 2

    def pixels(self, points: Array) -> Array:
        return self._middle + (points - self._centre) * (self.scale, -self.scale)

    def add(self, points: Array, colour: str, width: float, **style: Any) -> None:
        frames = self.pixels(points).reshape(-1, *points.shape[-2:])
        self.strokes.append(_Stroke(frames, colour, width, **style))

    def address(self, **more: Any) -> str:
        return svg_address(template("drawing.svg").render(size=_SIZE, strokes=self.strokes, **more))


def draw_animation(animation: Animation) -> Picture:
    """Draw the shapes as an SVG that plays by itself."""
    frames = [np.asarray(shape.points, float) for shape in animation.shapes]
    sheet = _Sheet(np.concatenate([points.reshape(-1, 2) for points in frames]))
    for position, (shape, points) in enumerate(zip(animation.shapes, frames, strict=True)):
        sheet.add(points, colour_of(shape.colour, position), shape.width * sheet.scale)
    return Picture(sheet.address(seconds=animation.seconds))


def draw_arm(arm: ArmPicture) -> Picture:
    """Draw the arm above a floor grid, seen from the side on which it reaches furthest."""
    points = np.asarray(arm.points, float)
    path = np.empty((0, 3)) if arm.path is None else np.asarray(arm.path, float)
    path = path[np.isfinite(path).all(axis=1)][:: len(path) // 1500 + 1]
    view = _view(points)
    floor = _floor(np.vstack([points, path]))
    sheet = _Sheet(np.vstack([points, path, *floor]) @ view, _LABEL_ROOM)
    for line in floor:
        sheet.add(line @ view, "#e3e6ea", 1)
    sheet.add(
        np.column_stack([points[:, :2], np.full(len(points), floor[0, 0, 2])]) @ view,
        "#000",
        12,
        opacity=0.06,
    )
    legend = {}
    if len(path):
        sheet.add(path @ view, PALETTE[0], 1.2, opacity=0.55)
        legend["tool path"] = PALETTE[0]
    for colour, width in (("#55606e", 14), ("#cdd3db", 11)):
        sheet.add(points @ view, colour, width)
    colours = [TONES["bad" if joint in arm.flagged else "ink"] for joint in arm.joints]
    axes = np.zeros((len(colours), 3)) if arm.axes is None else np.asarray(arm.axes, float)
    for origin, axis, colour in zip(points[1:-1], axes, colours, strict=True):
        ends = (origin + np.outer((-7, 7), axis) / sheet.scale) @ view
        sheet.add(ends, "#fff", 19)
        sheet.add(ends, colour, 16)
    sheet.add(points[[-1, -1]] @ view, PALETTE[0], 8)
    if arm.flagged:
        legend["named in a finding"] = TONES["bad"]
    labels = _labels(sheet.pixels(points[1:-1] @ view), list(arm.joints), colours)
    return Picture(sheet.address(labels=labels, label_x=_SIZE[0] - _LABEL_ROOM), legend)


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


def _labels(anchors: Array, names: list[str], colours: list[str]) -> list[dict[str, Any]]:
    """The names in a column, each as near its joint's height as the others allow."""
    labels: list[dict[str, Any]] = []
    for rank, index in enumerate(np.argsort(anchors[:, 1], kind="stable")):
        lowest = _SIZE[1] - _LINE_HEIGHT * (len(names) - rank)
        highest = labels[-1]["y"] + _LINE_HEIGHT if labels else _LINE_HEIGHT
        y = max(min(anchors[index, 1] - 30, lowest), highest)
        labels.append({"text": names[index], "colour": colours[index], "anchor": anchors[index], "y": y})
    return labels
