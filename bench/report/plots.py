"""Curves, scatters and bars."""

from typing import Any

import numpy as np

from bench.core.exhibits import Band, Bars, Layer, Line, Panel, Plot, Points, Rule
from bench.core.samples import Array
from bench.report.canvas import PALETTE, Picture, colour_of, figure, to_address

MAX_CURVE_POINTS = 2000
MAX_VECTOR_POINTS = 400
"""A larger scatter is drawn as pixels, which keeps the page small."""


def draw_plot(plot: Plot) -> Picture:
    """Draw the panels one above another."""
    layers = [layer for panel in plot.panels for layer in panel.layers]
    fitted = any(isinstance(layer, Bars) or getattr(layer, "values", None) is not None for layer in layers)
    height = 4.4 if plot.equal else max(3.2, 0.6 + 1.45 * len(plot.panels))
    legend: dict[str, str] = {}
    with figure(height, fitted=fitted) as drawn:
        column = drawn.subplots(max(len(plot.panels), 1), sharex=True, squeeze=False)[:, 0]
        for axes, panel in zip(column, plot.panels, strict=False):
            _draw_panel(axes, panel, legend)
            if plot.log_x:
                _make_logarithmic(axes.set_xscale, axes.xaxis)
        if plot.equal:
            column[0].set_aspect("equal", adjustable="datalim")
        column[-1].set_xlabel(plot.x_label)
        if not fitted:
            drawn.subplots_adjust(
                left=0.115, right=0.975, top=1 - 0.28 / height, bottom=0.52 / height, hspace=0.34
            )
        return Picture(to_address(drawn), legend)


def thinned(x: Array, y: Array, limit: int = MAX_CURVE_POINTS) -> tuple[Array, Array]:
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


def _draw_panel(axes: Any, panel: Panel, legend: dict[str, str]) -> None:
    bars = [layer for layer in panel.layers if isinstance(layer, Bars)]
    for position, layer in enumerate(panel.layers):
        colour = colour_of(layer.colour, position)
        if layer.colour is None and layer.label:
            colour = legend.get(layer.label) or colour_of(sum(taken in PALETTE for taken in legend.values()))
        if isinstance(layer, Bars):
            _draw_bars(axes, layer, colour, bars)
        else:
            _draw_layer(axes, layer, colour)
        if layer.label and getattr(layer, "values", None) is None:
            legend.setdefault(layer.label, colour)
    axes.grid(axis="y" if bars else "both")
    # Above the panel, a label of any length has room. A fixed height spares matplotlib a costly search.
    axes.set_title(panel.y_label, loc="left", y=1, pad=4, size=10)
    if panel.log_y:
        _make_logarithmic(axes.set_yscale, axes.yaxis)
    else:
        axes.locator_params(axis="y", nbins=4)
    if panel.y_limits:
        axes.set_ylim(panel.y_limits)


def _draw_layer(axes: Any, layer: Layer, colour: str) -> None:
    match layer:
        case Line():
            x = np.asarray(layer.x, float)
            for y in np.atleast_2d(np.asarray(layer.y, float).T):
                style = ("o" if layer.markers else "") + ("--" if layer.dashed else "-")
                axes.plot(*thinned(x, y), style, color=colour, linewidth=1.2, markersize=4)
        case Points():
            paint: dict[str, Any] = (
                {"color": colour, "alpha": 0.8} if layer.values is None else {"c": layer.values}
            )
            many = np.size(layer.x) > MAX_VECTOR_POINTS
            dots = axes.scatter(
                layer.x, layer.y, s=layer.size, linewidths=0, rasterized=many, zorder=2.5, **paint
            )
            if layer.values is not None:
                axes.figure.colorbar(dots, label=layer.label)
        case Rule():
            draw = axes.axvline if layer.axis == "x" else axes.axhline
            draw(layer.at, color=colour, linewidth=1.1, linestyle="--")
        case Band():
            shade = axes.axvspan if layer.axis == "x" else axes.axhspan
            shade(layer.low, layer.high, color=colour, alpha=0.18, linewidth=0.8)


def _draw_bars(axes: Any, layer: Bars, colour: str, group: list[Bars]) -> None:
    place = next(index for index, other in enumerate(group) if other is layer)
    width = 0.8 / len(group)
    centres = np.arange(len(layer.names))
    axes.bar(centres - 0.4 + (place + 0.5) * width, np.asarray(layer.heights, float), width, color=colour)
    label_ticks(axes.xaxis, layer.names)


def label_ticks(axis: Any, names: Any, most: int = 30) -> None:
    """Name the categories along an axis: every one that fits, slanted if they would collide."""
    step = -(-len(names) // most) or 1
    shown = [name if len(name) <= 28 else name[:27] + "…" for name in map(str, names[::step])]
    crowded = len(shown) * max(map(len, shown), default=0) > 8 * axis.figure.get_figwidth()
    slant = (
        {"rotation": 40, "ha": "right", "rotation_mode": "anchor"}
        if crowded and axis.axis_name == "x"
        else {}
    )
    axis.set_ticks(range(0, len(names), step), shown, **slant)


def _make_logarithmic(set_scale: Any, axis: Any) -> None:
    from matplotlib.ticker import LogLocator, NullLocator

    set_scale("log")
    low, high = axis.get_view_interval()
    axis.set_major_locator(LogLocator(subs=(1, 2, 5) if high < 50 * low else (1,), numticks=7))
    axis.set_major_formatter("{x:g}")
    axis.set_minor_locator(NullLocator())
