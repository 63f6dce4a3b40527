"""``bench score``."""

from pathlib import Path
from typing import Annotated

import typer

from bench.cli.common import Json, Profile, ReportFolder, finish, given
from bench.cli.force import Force
from bench.cli.monitor import Healthy, ModelFile, OwnMonitor


def register(app: typer.Typer) -> None:
    app.command()(score)


def score(
    logs: Annotated[
        list[Path], typer.Argument(help="Logs in which known events took place.", metavar="LOG...")
    ],
    model: ModelFile = None,
    events: Annotated[
        Path | None, typer.Option(help="A table of the events: start,end and any of kind,joints,log.")
    ] = None,
    label: Annotated[
        str | None, typer.Option(metavar="COLUMN", help="The logs' column that is not zero during an event.")
    ] = None,
    findings: Annotated[
        Path | None,
        typer.Option(help="Score another tool's output instead: time and any of kind,joints,log."),
    ] = None,
    monitor: OwnMonitor = None,
    healthy: Healthy = None,
    profile: Profile = None,
    within: Annotated[
        float | None, typer.Option(help="Seconds in which an event must be reported.  [default: 20]")
    ] = None,
    out: ReportFolder = None,
    force: Force = False,
    as_json: Json = False,
) -> None:
    """Score a monitor against labelled events."""
    from bench.api import score as api
    from bench.report import record

    result = api.score(
        *logs,
        model=model,
        events=events,
        label=label,
        findings=findings,
        monitor=monitor,
        profile=profile,
        out=out,
        force=force,
        **given(healthy=healthy, within=within),
    )
    page = out and out / "report.html"
    lines = [
        f"{result.verdict}. {result.outcome.summary}",
        *(f"  {name}: {quantity}" for name, quantity in result.quantities.items()),
        *result.failures,
        *([f"Report: {page}"] if page else []),
    ]
    finish(as_json, record(result) | {"report": page}, lines, result.exit_code)
