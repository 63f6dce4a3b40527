"""``bench detectability``."""

from pathlib import Path
from typing import Annotated

import typer

from bench.cli.common import Jobs, Json, Profile, ReportFolder, columns, finish, given
from bench.cli.force import Force
from bench.cli.monitor import ModelFile, OwnMonitor


def register(app: typer.Typer) -> None:
    app.command()(detectability)


def detectability(
    logs: Annotated[list[Path], typer.Argument(help="Healthy logs.", metavar="LOG...")],
    model: ModelFile = None,
    monitor: OwnMonitor = None,
    profile: Profile = None,
    signals: Annotated[
        list[str] | None, typer.Option("--signal", help="Try only this signal. Repeatable.")
    ] = None,
    kinds: Annotated[list[str] | None, typer.Option("--kind", help="Try only this kind. Repeatable.")] = None,
    trials: Annotated[int, typer.Option(help="At how many moments each size is tried.")] = 40,
    share: Annotated[float, typer.Option(help="The share of trials that must isolate the fault.")] = 0.95,
    within: Annotated[
        float | None, typer.Option(help="Seconds that the monitor has.  [default: 5, or half a short run]")
    ] = None,
    seed: Annotated[int, typer.Option(help="Fixes the moments.")] = 0,
    jobs: Jobs = None,
    out: ReportFolder = None,
    force: Force = False,
    as_json: Json = False,
) -> None:
    """Map the smallest sensor faults that a monitor would isolate.

    Logs that calibrated the model are never scored with it.
    """
    from bench.api import detectability as api
    from bench.experiments.detectability.outcome import grids, outcome, size_text

    chart = api.detectability(
        *logs,
        model=model,
        monitor=monitor,
        force=force,
        profile=profile,
        seed=seed,
        jobs=jobs,
        out=out,
        trials=trials,
        share=share,
        within=within,
        **given(kinds=kinds, signals=signals),
    )
    result = outcome(chart)
    lines = [result.summary, chart.basis]
    for signal, rows in grids(chart.cells).items():
        names = [cell.kind for cell in rows[0]]
        lines += ["", *columns((signal, *names), [(row[0].joint, *map(size_text, row)) for row in rows])]
    if out:
        lines += ["", f"report: {out / 'report.html'}"]
    finish(as_json, {"metrics": result.metrics, **result.details}, lines)
