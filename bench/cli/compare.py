"""``bench compare``."""

from pathlib import Path
from typing import Annotated

import typer

from bench.cli.common import Json, columns, finish
from bench.core.units import Quantity


def register(app: typer.Typer) -> None:
    app.command()(compare)


def compare(
    old: Annotated[Path, typer.Argument(help="A folder of results, or a result.json.")],
    new: Annotated[Path, typer.Argument(help="The same, from the later run.")],
    tolerance: Annotated[float, typer.Option(help="A relative difference that counts as noise too.")] = 1e-6,
    as_json: Json = False,
) -> None:
    """Show which metrics moved beyond their noise; exit 1 if any did."""
    from bench.api import compare as api

    comparison = api.compare(old, new, tolerance)
    moved = comparison.moved
    rows = [
        (
            each.scenario,
            each.metric,
            *(Quantity(value, each.unit) for value in (each.old, each.new, each.noise)),
            each.status,
        )
        for each in comparison.metrics
        if each.status != "same"
    ]
    lines = columns(("scenario", "metric", "old", "new", "noise", ""), rows) if rows else []
    lines.append(f"{len(moved)} of {len(comparison.metrics)} metrics moved beyond their noise")
    finish(as_json, {"moved": moved, "metrics": comparison.metrics}, lines, int(bool(moved)))
