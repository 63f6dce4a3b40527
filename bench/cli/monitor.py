"""``bench calibrate`` and ``bench diagnose``."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from bench.cli.common import Json, Profile, ReportFolder, columns, finish, given
from bench.core.display import counted

if TYPE_CHECKING:
    from bench.diagnosis.protocol import Unobservable


def register(app: typer.Typer) -> None:
    app.command()(calibrate)
    app.command()(diagnose)


def calibrate(
    logs: Annotated[list[Path], typer.Argument(help="Healthy logs of one arm: CSV files or bags.")],
    model: Annotated[Path, typer.Option(help="The model file to write.")],
    profile: Profile = None,
    margin: Annotated[
        float | None, typer.Option(help="Limits over the largest healthy residual (default 2).")
    ] = None,
    detector: Annotated[
        list[str] | None, typer.Option(help="Use only this detector; repeat for more.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Learn a monitor from healthy logs."""
    from bench.api import monitor as api

    learnt = api.calibrate(logs, model, profile, **given(margin=margin, detectors=detector))
    limits, rate = learnt.headline_limits(), 1 / learnt.sensors.period
    problems = [(log, problem) for log, own in zip(logs, learnt.problems, strict=True) for problem in own]
    document = {
        "model": model,
        "joints": learnt.joints,
        "seconds": learnt.seconds,
        "detectors": list(learnt.limits),
        "limits": limits,
        "problems": [{"log": log, **vars(problem)} for log, problem in problems],
        "unobservable": learnt.unobservable,
    }
    channels = dict.fromkeys(channel for each in limits.values() for channel in each)
    rows = [[channel, *(each.get(channel) for each in limits.values())] for channel in channels]
    lines = [
        f"Calibrated on {learnt.seconds:,.0f} s of {counted(len(logs), 'log')}, at {rate:.4g} Hz.",
        *(columns(["Limit on", *limits], rows) if rows else []),
        *(
            ["Limits on position are in rad or m, on effort in the log's unit, on the wrench in N and N·m."]
            if rows
            else []
        ),
        *(f"Problem in {log}: {problem.message}" for log, problem in problems),
        *_blind_spots(learnt.unobservable),
        f"Model: {model}",
    ]
    finish(as_json, document, lines)


def diagnose(
    log: Annotated[Path, typer.Argument(help="The log to judge: a CSV file or a bag.")],
    model: Annotated[Path, typer.Option(help="A model from 'bench calibrate', or a trained classifier.")],
    profile: Profile = None,
    out: ReportFolder = None,
    as_json: Json = False,
) -> None:
    """Look for faults in a log. Exits 1 if there is one."""
    from bench.api import monitor as api
    from bench.diagnosis.reporting.exhibits import FINDING_COLUMNS, finding_row

    diagnosis = api.diagnose(log, model, profile, out)
    result, findings = diagnosis.result, diagnosis.findings
    document = {
        "healthy": diagnosis.healthy,
        "samples": result.metrics["samples"],
        **result.outcome.details,
        "report": diagnosis.report,
    }
    lines = [
        f"{result.verdict}. {result.outcome.summary}",
        *(columns(FINDING_COLUMNS, [finding_row(each) for each in findings]) if findings else []),
        *(f"Problem: {problem.message}" for problem in diagnosis.problems),
        *([f"Report: {diagnosis.report}"] if diagnosis.report else []),
    ]
    finish(as_json, document, lines, diagnosis.exit_code)


def _blind_spots(items: Sequence["Unobservable"]) -> list[str]:
    from bench.diagnosis.reporting.exhibits import blind_spot

    return ["Cannot be seen:", *(f"  {blind_spot(item)}. {item.reason}" for item in items)] if items else []
