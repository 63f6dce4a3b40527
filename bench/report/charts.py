"""A plot's layers as numbers in the axes' units, with their colours and scales decided."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import groupby

import numpy as np
from numpy.typing import ArrayLike

from bench.core.exhibits import Band, Bars, Layer, Line, Panel, Plot, Points, Rule
from bench.core.samples import Array
from bench.core.units import FRACTION, Quantity, converted, unit_of
from bench.report.colours import colour_of
from bench.report.scales import Scale, common

MAP_SHAPE = 4 / 3
"""The width over the height of a plot whose axes have one scale."""
OWN_SCALE = "Its scale differs from that of the plots beside it."

Expected = Mapping[str, Sequence[tuple[str, Quantity]]]
"""The bounds on each metric, each with its sign."""


@dataclass(frozen=True)
class Series:
    """A curve, a scatter or a set of bars, as ``source`` says."""

    source: Line | Points | Bars
    x: Array
    y: Array
    colour: str
    values: Array | None = None


@dataclass(frozen=True)
class Mark:
    """A rule, or a band if its ends differ."""

    axis: str
    low: float
    high: float
    label: str
    colour: str


@dataclass
class Axes:
    """One panel. ``shades`` is the scale of the values that colour its points."""

    label: str
    series: list[Series]
    marks: list[Mark]
    y: Scale
    shades: Scale | None

    @property
    def has_bars(self) -> bool:
        return any(isinstance(each.source, Bars) for each in self.series)


@dataclass
class Chart:
    """A plot that is ready to be drawn. ``legend`` gives each label's colour."""

    plot: Plot
    x: Scale
    panels: list[Axes]
    legend: dict[str, str] = field(default_factory=dict)
    remark: str = ""

    @property
    def sort(self) -> tuple[object, ...]:
        """Charts that agree in this look alike, so that a reader will compare them."""
        return self.plot.x_label, self.plot.equal, *(axes.label for axes in self.panels)


def in_display_unit(values: ArrayLike, label: str) -> Array:
    """Values as an axis of that label shows them: fractions in per cent."""
    return np.asarray(values, float) * (100 if unit_of(label) == FRACTION else 1)


def charts_of(plots: Sequence[Plot], expected: Expected) -> list[Chart]:
    """The charts of plots that stand side by side. Like ones share their scales, or say that they do not."""
    charts = [_chart(plot, expected) for plot in plots]
    for _, group in groupby(charts, key=lambda chart: chart.sort):
        if len(alike := list(group)) > 1:
            _share(alike)
    for chart in charts:
        if chart.plot.equal:
            _make_square(chart)
    return charts


def _chart(plot: Plot, expected: Expected) -> Chart:
    legend: dict[str, str] = {}
    panels = [_axes(panel, plot.x_label, expected, legend) for panel in plot.panels]
    series = [each for axes in panels for each in axes.series]
    across: list[ArrayLike] = [each.x for each in series]
    across += [(mark.low, mark.high) for axes in panels for mark in axes.marks if mark.axis == "x"]
    only_curves = all(isinstance(each.source, Line) and not each.source.markers for each in series)
    return Chart(plot, Scale.around(across, plot.log_x, 0.01 if only_curves else 0.05), panels, legend)


def _axes(panel: Panel, x_label: str, expected: Expected, legend: dict[str, str]) -> Axes:
    series: list[Series] = []
    marks: list[Mark] = []
    for layer in [*panel.layers, *_bounds(panel, expected)]:
        if isinstance(layer, Rule | Band):
            ends = (layer.at, layer.at) if isinstance(layer, Rule) else sorted((layer.low, layer.high))
            low, high = in_display_unit(ends, x_label if layer.axis == "x" else panel.y_label).tolist()
            marks.append(Mark(layer.axis, low, high, layer.label, colour_of(layer.colour)))
            continue
        colour = colour_of(layer.colour, len(legend) if layer.label else len(series))
        given = getattr(layer, "values", None)
        values = None if given is None else in_display_unit(given, layer.label)
        if layer.label and values is None:
            colour = legend.setdefault(layer.label, colour) if layer.colour is None else colour
            legend.setdefault(layer.label, colour)
        x, y = (range(len(layer.names)), layer.heights) if isinstance(layer, Bars) else (layer.x, layer.y)
        across, up = np.atleast_1d(in_display_unit(x, x_label)), in_display_unit(y, panel.y_label)
        series += [Series(layer, across, column, colour, values) for column in np.atleast_2d(up.T)]
    heights: list[ArrayLike] = [each.y for each in series]
    heights += [(mark.low, mark.high) for mark in marks if mark.axis == "y"]
    heights += [0 for each in series if isinstance(each.source, Bars)]
    if panel.y_limits:
        scale = Scale.around([in_display_unit(panel.y_limits, panel.y_label)], panel.log_y, 0)
    else:
        scale = Scale.around(heights, panel.log_y, 0.08)
    shaded = [each.values for each in series if each.values is not None]
    return Axes(panel.y_label, series, marks, scale, Scale.around(shaded, margin=0) if shaded else None)


def _bounds(panel: Panel, expected: Expected) -> Iterator[Layer]:
    for sign, bound in expected.get(panel.metric, ()):
        at = converted(bound.value or 0.0, bound.unit, unit_of(panel.y_label))
        if at is not None:
            yield Rule("y", at, f"expected {sign} {Quantity(at, unit_of(panel.y_label))}")


def _share(charts: list[Chart]) -> None:
    shared = True
    if charts[0].plot.equal:
        shared = (across := common([chart.x for chart in charts])) is not None
        for chart in charts:
            chart.x = across or chart.x
    for row in zip(*(chart.panels for chart in charts), strict=True):
        for name in ("y", "shades"):
            if all(scales := [getattr(axes, name) for axes in row]):
                shared &= (whole := common(scales)) is not None
                for axes, own in zip(row, scales, strict=True):
                    setattr(axes, name, whole or own)
    for chart in charts:
        chart.remark = "" if shared else OWN_SCALE


def _make_square(chart: Chart) -> None:
    """Widen one axis, so that a unit is as long across as it is up."""
    for axes in chart.panels[:1]:
        width = max(chart.x.high - chart.x.low, MAP_SHAPE * (axes.y.high - axes.y.low))
        chart.x, axes.y = chart.x.stretched(width), axes.y.stretched(width / MAP_SHAPE)
