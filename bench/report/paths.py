"""SVG path data for curves, dots and cells, on a square of `GRID` units that the page stretches to fit."""

import numpy as np

from bench.core.samples import Array

GRID = 1000
MAX_PATH_POINTS = 1200
"""About two points for each pixel of a plot's width."""
DOT_SPACING = 3
"""Dots within the same square of this many grid units look like one, and are drawn once."""


def thinned(x: Array, y: Array, limit: int) -> tuple[Array, Array]:
    """At most about ``limit`` points of a curve: the lowest and highest of each stretch, and its gaps."""
    if len(y) <= limit:
        return x, y
    length = -(-3 * len(y) // limit)
    stretches = np.pad(y, (0, -len(y) % length), mode="edge").reshape(-1, length)
    missing = np.isnan(stretches)
    lowest = np.where(missing, np.inf, stretches).argmin(axis=1)
    highest = np.where(missing, -np.inf, stretches).argmax(axis=1)
    starts = length * np.arange(len(stretches))
    kept = np.unique(np.minimum(starts + [lowest, highest, missing.argmax(axis=1)], len(y) - 1))  # noqa: RUF005
    return x[kept], y[kept]


def curve_path(across: Array, up: Array) -> str:
    """A line through points given as fractions of the axes. NaN breaks it."""
    points = _on_grid(*thinned(across, up, MAX_PATH_POINTS))
    drawn = ~np.isnan(points).any(axis=1)
    pieces = np.split(points[drawn].astype(int), np.flatnonzero(np.diff(np.flatnonzero(drawn)) > 1) + 1)
    # Steps from the point before are shorter to write than places. A step of nothing shows a lone point.
    return "".join(
        f"M{piece[0, 0]} {piece[0, 1]}l0 0 {' '.join(map(str, np.diff(piece, axis=0).ravel().tolist()))}"
        for piece in pieces
        if len(piece)
    )


def dots_path(across: Array, up: Array) -> str:
    """A stroke of no length at each point, which round caps turn into a dot."""
    points = _on_grid(across, up)
    points = points[~np.isnan(points).any(axis=1)].astype(int)
    _, distinct = np.unique((points // DOT_SPACING) @ (1, 4 * GRID), return_index=True)
    return "".join(f"M{x} {y}h0" for x, y in points[distinct].tolist())


def cells_path(chosen: np.ndarray) -> str:
    """The true cells of a grid (rows, columns) that fills the square, with its first row on top."""
    height, width = GRID / np.array(chosen.shape)
    edges = np.argwhere(np.diff(chosen, prepend=False, append=False)).reshape(-1, 4)
    return "".join(
        f"M{first * width:.1f} {row * height:.1f}H{last * width:.1f}v{height + 0.1:.1f}H{first * width:.1f}z"
        for row, first, _, last in edges.tolist()
    )


def _on_grid(across: Array, up: Array) -> Array:
    return np.rint(GRID * np.clip(np.column_stack([across, 1 - up]), -1, 2))
