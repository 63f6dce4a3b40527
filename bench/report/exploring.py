"""The data with which ``explore.js`` turns a picture of curves into a plot that zooms and shows values."""

from base64 import b64encode
from dataclasses import asdict
from typing import Any

import numpy as np

from bench.core.exhibits import Line
from bench.core.samples import Array
from bench.report.charts import Axes, Chart
from bench.report.paths import thinned

MOST_POINTS = 12_000
"""Of one curve. Thinning keeps its peaks."""
MOST_CURVES = 32
"""Of one panel: more values than this cannot be read at once."""


def explorable(chart: Chart) -> dict[str, Any] | None:
    """The chart's numbers, or None unless it is made of curves that run from left to right."""
    series = [each for axes in chart.panels for each in axes.series]
    curves = all(isinstance(each.source, Line) and (np.diff(each.x) > 0).all() for each in series)
    fitting = all(0 < len(axes.series) <= MOST_CURVES for axes in chart.panels)
    if not (series and curves and fitting) or chart.plot.equal:
        return None
    if any(np.isnan(chart.x.fraction(each.x)).any() for each in series):  # such as 0 on a logarithmic axis
        return None
    # Each distinct array is stored once: the curves of a signal share their times.
    arrays: dict[bytes, int] = {}
    return {
        "x": {"label": chart.plot.x_label, **asdict(chart.x)},
        "panels": [_panel(axes, arrays) for axes in chart.panels],
        "arrays": [b64encode(array).decode() for array in arrays],
    }


def _panel(axes: Axes, arrays: dict[bytes, int]) -> dict[str, Any]:
    def stored(values: Array, kind: str) -> int:
        with np.errstate(over="ignore"):
            return arrays.setdefault(values.astype(kind).tobytes(), len(arrays))

    curves = []
    for series in axes.series:
        assert isinstance(series.source, Line)
        x, y = thinned(series.x, series.y, MOST_POINTS)
        style = {"dashed": series.source.dashed, "markers": series.source.markers, "colour": series.colour}
        curves.append({"label": series.source.label, "x": stored(x, "<f8"), "y": stored(y, "<f4"), **style})
    marks = [asdict(mark) for mark in axes.marks]
    return {"label": axes.label, "y": asdict(axes.y), "curves": curves, "marks": marks}
