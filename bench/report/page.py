"""``report.html``: one file that needs no other, no script and no network."""

import shlex
from collections.abc import Callable
from typing import Any

from bench.core.display import cell_text
from bench.core.exhibits import Animation, ArmPicture, Heatmap, Plot, Table
from bench.core.jsontext import dumps
from bench.core.outcome import Result
from bench.core.provenance import versions
from bench.report.canvas import Picture
from bench.report.drawings import draw_animation, draw_arm
from bench.report.heatmaps import draw_heatmap
from bench.report.plots import draw_plot
from bench.report.templates import template

MAX_ROWS = 60
_HALF_PAGE_CHARACTERS = 64

_PAINTERS: dict[type, Callable[[Any], Picture]] = {
    Plot: draw_plot,
    Heatmap: draw_heatmap,
    ArmPicture: draw_arm,
    Animation: draw_animation,
}


def html_page(result: Result) -> str:
    """The page: the verdict first, then the sections, then how to reproduce it."""
    return template("report.html").render(
        result=result,
        command=shlex.join(result.command),
        settings=dumps(result.settings, indent=2),
        versions=versions(),
        max_rows=MAX_ROWS,
        draw=lambda exhibit: _PAINTERS[type(exhibit)](exhibit),
        is_table=lambda exhibit: isinstance(exhibit, Table),
        is_broad=_is_broad,
        numeric_columns=_numeric_columns,
    )


def _numeric_columns(table: Table) -> list[bool]:
    columns = zip(*table.rows[:MAX_ROWS], strict=False)
    return [not any(isinstance(cell, str | bool) for cell in column) for column in columns]


def _is_broad(table: Table) -> bool:
    columns = zip(table.columns, *table.rows[:MAX_ROWS], strict=False)
    return sum(2 + max(len(cell_text(cell)) for cell in column) for column in columns) > _HALF_PAGE_CHARACTERS
