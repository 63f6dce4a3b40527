"""Coloured grids."""

from typing import Any

import numpy as np

from bench.core.exhibits import Heatmap
from bench.report.canvas import WIDTH, Picture, colour_of, figure, to_address
from bench.report.plots import label_ticks

MAX_LABELLED_CELLS = 150


def draw_heatmap(heatmap: Heatmap) -> Picture:
    """Draw the grid, with its first row on top."""
    values = np.ma.masked_invalid(np.asarray(heatmap.values, float))
    rows, columns = values.shape
    labels = heatmap.labels
    if labels is None and values.size <= MAX_LABELLED_CELLS and not heatmap.categories:
        labels = [["" if value is None else _short(value) for value in row] for row in values.tolist()]
    longest = max(
        (len(line) for row in labels or () for text in row for line in text.splitlines()), default=0
    )
    wide = columns * (longest + 1) > 52
    with figure(
        min(max(1.5 + 0.34 * rows, 2.6), 9 if labels else 4.8), WIDTH * (1 + wide), fitted=True
    ) as drawn:
        axes = drawn.subplots()
        image = axes.imshow(values, aspect="auto", interpolation="none", **_paint(heatmap, values))
        if not heatmap.categories:
            drawn.colorbar(image, label=heatmap.value_label, format="{x:g}").minorticks_off()
        if labels:
            dark = image.to_rgba(values)[..., :3] @ (0.3, 0.59, 0.11) < 0.55
            for row, column in np.ndindex(rows, columns):
                ink = "white" if dark[row, column] else "black"
                axes.text(
                    column,
                    row,
                    labels[row][column],
                    ha="center",
                    va="center",
                    size=8,
                    color=ink,
                    in_layout=False,
                )
        if values.size <= 4 * MAX_LABELLED_CELLS:
            axes.hlines(np.arange(0.5, rows - 1), -0.5, columns - 0.5, "white", linewidth=1)
            axes.vlines(np.arange(0.5, columns - 1), -0.5, rows - 0.5, "white", linewidth=1)
        label_ticks(axes.xaxis, heatmap.columns, 40 if labels else 14)
        label_ticks(axes.yaxis, heatmap.rows, 40 if labels else 14)
        axes.set(xlabel=heatmap.x_label, ylabel=heatmap.y_label)
        axes.spines[:].set_visible(False)
        legend = {name: colour_of(colour, i) for i, (name, colour) in enumerate(heatmap.categories)}
        return Picture(to_address(drawn), legend, wide)


def _short(value: float) -> str:
    return f"{value:.0f}" if 100 <= abs(value) < 1e6 else f"{value:.3g}"


def _paint(heatmap: Heatmap, values: np.ma.MaskedArray) -> dict[str, Any]:
    from matplotlib import colormaps
    from matplotlib.colors import ListedColormap

    grey = "#e3e6ea"
    if heatmap.categories:
        colours = [colour_of(colour, i) for i, (_, colour) in enumerate(heatmap.categories)]
        return {
            "cmap": ListedColormap(colours).with_extremes(bad=grey),
            "vmin": -0.5,
            "vmax": len(colours) - 0.5,
        }
    logarithmic = heatmap.log and bool((values.filled(0) > 0).any())
    return {"cmap": colormaps["YlGnBu"].with_extremes(bad=grey), "norm": "log" if logarithmic else "linear"}
