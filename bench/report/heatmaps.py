"""Coloured grids: a table where the cells hold text, and otherwise a picture."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from bench.core.exhibits import Heatmap
from bench.core.samples import Array
from bench.report.charts import OWN_SCALE, in_display_unit
from bench.report.colours import colour_of, ink_on, shade, shade_steps
from bench.report.paths import cells_path
from bench.report.plots import Frame, Stroke
from bench.report.scales import Scale, Tick, category_ticks, common
from bench.report.tables import SHORT_TEXT, Grid, GridCell

MAX_LABELLED_CELLS = 150


@dataclass(frozen=True)
class Map:
    """A heatmap as either a ``grid`` or a ``frame``, with the ``key`` of its scale or its ``legend``."""

    heatmap: Heatmap
    grid: Grid | None
    frame: Frame | None
    key: tuple[str, Sequence[Tick]] | None
    legend: dict[str, str]
    remark: str


def maps_of(heatmaps: Sequence[Heatmap]) -> list[Map]:
    """Heatmaps that stand side by side. Those of one quantity share a scale, or say that they do not."""
    values = [in_display_unit(each.values, each.value_label) for each in heatmaps]
    scales = [Scale.around([own], each.log, 0) for each, own in zip(heatmaps, values, strict=True)]
    maps = []
    for heatmap, own, scale in zip(heatmaps, values, scales, strict=True):
        alike = [
            s for other, s in zip(heatmaps, scales, strict=True) if other.value_label == heatmap.value_label
        ]
        shared = common(alike)
        maps.append(_map(heatmap, own, shared or scale, "" if shared or heatmap.categories else OWN_SCALE))
    return maps


def _map(heatmap: Heatmap, values: Array, scale: Scale, remark: str) -> Map:
    legend = {name: colour_of(colour, index) for index, (name, colour) in enumerate(heatmap.categories)}
    steps = np.nan_to_num(values, nan=-1).astype(int) if legend else shade_steps(scale.fraction(values))
    colours = {step: shade(step) for step in np.unique(steps).tolist() if step < 0 or not legend}
    colours |= dict(enumerate(legend.values()))
    key = None if legend else (heatmap.value_label, scale.ticks(4))
    labels = heatmap.labels
    if labels is None and values.size <= MAX_LABELLED_CELLS and not legend:
        labels = [[_short(value) for value in row] for row in values.tolist()]
    if labels is None:
        strokes = [Stroke(cells_path(steps == step), colour, "cells") for step, colour in colours.items()]
        rows = [Tick(1 - tick.at, tick.text) for tick in category_ticks(heatmap.rows, 12)]
        longest = max(len(str(name)) for name in heatmap.columns)
        frame = Frame(
            heatmap.y_label, category_ticks(heatmap.columns, max(2, 36 // (longest + 2))), rows, strokes
        )
        return Map(heatmap, None, frame, key, legend, remark)

    def cell(text: str, step: int) -> GridCell:
        ink = "var(--paper)" if legend and step >= 0 else ink_on(step)
        return GridCell(text, paint=f"background: {colours[step]}; color: {ink}")

    cells = [
        [GridCell(str(name)), *map(cell, texts, own)]
        for name, texts, own in zip(heatmap.rows, labels, steps.tolist(), strict=True)
    ]
    short = max(len(text) for row in labels for text in row) <= SHORT_TEXT
    return Map(
        heatmap,
        Grid([heatmap.y_label, *map(str, heatmap.columns)], cells, compact=short),
        None,
        key,
        legend,
        remark,
    )


def _short(value: float) -> str:
    return "" if np.isnan(value) else f"{value:.0f}" if 100 <= abs(value) < 1e6 else f"{value:.3g}"
