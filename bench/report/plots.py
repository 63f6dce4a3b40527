"""The pictures of charts: shapes in SVG under text in HTML, so that both stay sharp at any width."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from bench.core.display import cell_text
from bench.core.exhibits import Bars, Line, Points
from bench.report.charts import Axes, Chart, Mark, Series
from bench.report.colours import shade, shade_steps
from bench.report.paths import curve_path, dots_path
from bench.report.scales import Scale, Tick

CHARACTER = 0.022
"""The most that a character of a mark's label takes of a plot's width, which is on a phone."""
LANES = 3
"""The labels of marks that are close together take up to this many lines."""


@dataclass(frozen=True)
class Stroke:
    """SVG path data. ``style`` is a class of ``report.css``, and ``width`` is in pixels."""

    path: str
    colour: str
    style: str = "curve"
    width: float = 1.3


@dataclass(frozen=True)
class PlacedMark:
    """A mark whose ends are fractions of its axis. A label reads away from the nearer edge."""

    mark: Mark
    low: float
    high: float
    lane: int | None = 0

    @property
    def leftwards(self) -> bool:
        if self.mark.axis == "y":  # High up, the left is where the labels of moments begin.
            return self.high > 0.7
        return self.low + CHARACTER * len(self.mark.label) > 1 and self.low > 0.5


@dataclass(frozen=True)
class Bar:
    """A level bar between two fractions of its axis."""

    low: float
    high: float
    text: str
    colour: str


@dataclass(frozen=True)
class Frame:
    """What one pair of axes shows. With ``bars``, those are listed by name in place of the strokes."""

    label: str
    x_ticks: list[Tick]
    y_ticks: list[Tick]
    strokes: Sequence[Stroke]
    marks: Sequence[PlacedMark] = ()
    bars: Sequence[tuple[str, Sequence[Bar]]] = ()
    key: tuple[str, Sequence[Tick]] | None = None
    """The title and ticks of a colour scale."""


def frames_of(chart: Chart) -> list[Frame]:
    """The chart's panels, from the top."""
    return [_frame(axes, chart.x) for axes in chart.panels]


def _frame(axes: Axes, x: Scale) -> Frame:
    marks = list(_placed(axes, x))
    if axes.has_bars:
        return Frame(axes.label, [], [], [], [each for each in marks if each.mark.axis == "y"], _bars(axes))
    strokes = [stroke for series in axes.series for stroke in _strokes(series, x, axes)]
    titles = [each.source.label for each in axes.series if each.values is not None]
    key = (titles[0], axes.shades.ticks(4)) if axes.shades else None
    return Frame(axes.label, x.ticks(), axes.y.ticks(4), strokes, marks, key=key)


def _strokes(series: Series, x: Scale, axes: Axes) -> Iterator[Stroke]:
    across, up, source = x.fraction(series.x), axes.y.fraction(series.y), series.source
    if isinstance(source, Line):
        yield Stroke(curve_path(across, up), series.colour, "dashed" if source.dashed else "curve")
        if source.markers:
            yield Stroke(dots_path(across, up), series.colour, "dots", 6)
    elif isinstance(source, Points):
        diameter = round(1.4 * source.size**0.5, 1)
        if series.values is None or axes.shades is None:
            yield Stroke(dots_path(across, up), series.colour, "dots", diameter)
            return
        steps = shade_steps(axes.shades.fraction(series.values))
        for step in np.unique(steps):
            yield Stroke(dots_path(across[steps == step], up[steps == step]), shade(step), "dots", diameter)


def _placed(axes: Axes, x: Scale) -> Iterator[PlacedMark]:
    """The marks that are in view. A label takes the first lane that has room, or is left to the pointer."""
    taken: list[list[tuple[float, float]]] = [[] for _ in range(LANES)]
    for mark in axes.marks:
        low, high = (x if mark.axis == "x" else axes.y).fraction([mark.low, mark.high]).tolist()
        low = 0.0 if np.isnan(low) and mark.low < mark.high else low
        high = 1.0 if np.isnan(high) and mark.low < mark.high else high
        if not (low <= 1 and high >= 0):
            continue
        placed = PlacedMark(mark, max(low, 0.0), min(high, 1.0))
        if mark.axis == "x" and mark.label:
            length = CHARACTER * (len(mark.label) + 1)
            left = placed.low - length * placed.leftwards
            free = (n for n, lane in enumerate(taken) if all(b < left or a > left + length for a, b in lane))
            placed = PlacedMark(mark, placed.low, placed.high, next(free, None))
            if placed.lane is not None:
                taken[placed.lane].append((left, left + length))
        yield placed


def _bars(axes: Axes) -> list[tuple[str, list[Bar]]]:
    rows: dict[tuple[int, str], list[Bar]] = {}
    zero = float(np.clip(np.nan_to_num(axes.y.fraction(0)), 0, 1))
    for series in axes.series:
        if isinstance(series.source, Bars):
            ends = np.clip(np.nan_to_num(axes.y.fraction(series.y), nan=zero), 0, 1).tolist()
            for name, end, value in zip(enumerate(series.source.names), ends, series.y.tolist(), strict=True):
                bar = Bar(min(zero, end), max(zero, end), cell_text(value), series.colour)
                rows.setdefault(name, []).append(bar)
    return [(name, bars) for (_, name), bars in rows.items()]
