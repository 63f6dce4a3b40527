"""``report.html``: one file that needs no other and no network, and reads without scripts."""

import shlex
from base64 import b64encode
from collections.abc import Iterator, Sequence
from hashlib import sha256
from itertools import groupby
from typing import Any

from bench.core.exhibits import Animation, ArmPicture, Card, Exhibit, Heatmap, Plot, Table
from bench.core.jsontext import dumps
from bench.core.outcome import Check, Result
from bench.core.provenance import versions
from bench.core.units import Quantity, metric_label, unit_of
from bench.report import tables
from bench.report.anchors import Place
from bench.report.charts import Expected, charts_of
from bench.report.colours import GRADIENT
from bench.report.drawings import draw_animation, draw_arm
from bench.report.exploring import explorable
from bench.report.heatmaps import maps_of
from bench.report.plots import frames_of
from bench.report.templates import asset, template

SIGNS = ("≥", "≤")


def html_page(result: Result) -> str:
    """The page: the verdict first, then the sections, then how to reproduce it."""
    expected = {
        check.metric: [
            (sign, Quantity(end, unit_of(result.meanings.get(check.metric))))
            for sign, end in zip(SIGNS, check.bounds, strict=True)
            if end is not None
        ]
        for check in result.checks
        if check.metric
    }
    licence = f"/* uPlot\n{asset('uplot/LICENSE')}*/\n"
    script = licence + asset("uplot/uPlot.iife.min.js") + asset("explore.js")
    return template("report.html").render(
        result=result,
        checks=[(check, *_worded(check, result)) for check in sorted(result.checks, key=lambda c: c.passed)],
        headings={name: _heading(name, result) for name in result.metrics},
        command=shlex.join(result.command),
        settings=dumps(result.settings, indent=2),
        versions=versions(),
        page=Place.of(result.outcome.sections),
        laid_out=lambda exhibits: _laid_out(exhibits, expected),
        frames_of=frames_of,
        explorable=lambda chart: (data := explorable(chart)) and dumps(data),
        style=asset("uplot/uPlot.min.css") + asset("report.css"),
        script=script,
        script_hash=b64encode(sha256(script.encode()).digest()).decode(),
        stack_widths=tables.WIDTHS,
        open_rows=tables.OPEN_ROWS,
        gradient=GRADIENT,
    )


def _heading(name: str, result: Result) -> str:
    return metric_label(name, result.meanings.get(name)).name


def _worded(check: Check, result: Result) -> tuple[str, str]:
    """What a check claims, and what was found, with the metric's key in plain words."""
    if not check.metric:
        return check.name, check.message
    found = check.message.replace(f"{check.metric} is ", "measured ", 1).removeprefix(f"{check.metric} ")
    return f"{_heading(check.metric, result)} {result.bounds_text(check, SIGNS)}", found


def _laid_out(exhibits: Sequence[Exhibit], expected: Expected) -> Iterator[tuple[str, Any, Any]]:
    """For each exhibit: the name of its macro, the exhibit, and what the macro draws it from."""
    for sort, group in groupby(exhibits, key=type):
        neighbours: list[Any] = list(group)
        layouts: Sequence[Any] = neighbours
        if sort is Plot:
            layouts = charts_of(neighbours, expected)
        elif sort is Heatmap:
            layouts = maps_of(neighbours)
        elif draw := _LAYOUTS.get(sort):
            layouts = list(map(draw, neighbours))
        yield from ((sort.__name__, *pair) for pair in zip(neighbours, layouts, strict=True))


def _facts(card: Card) -> tables.Grid:
    return tables.grid_of(Table("", list(card.facts), [list(card.facts.values())]))


_LAYOUTS: dict[type, Any] = {
    Table: tables.grid_of,
    Card: _facts,
    ArmPicture: draw_arm,
    Animation: draw_animation,
}
