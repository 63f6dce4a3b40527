"""``bench calibrate`` and ``bench diagnose``."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from bench.cli.common import Json, Profile, ReportFolder, columns, finish, given
from bench.cli.force import Force
from bench.core.display import counted

if TYPE_CHECKING:
    from bench.api.diagnose import Diagnosis
    from bench.diagnosis.model import MonitorModel
    from bench.diagnosis.protocol import Unobservable

ModelFile = Annotated[
    Path | None, typer.Option("--model", help="A model from 'bench calibrate', or a trained classifier.")
]
OwnMonitor = Annotated[
    str | None,
    typer.Option("--monitor", metavar="FILE.py:NAME", help="A detector of your own, in place of ours."),
]
Healthy = Annotated[
    list[Path] | None,
    typer.Option("--healthy", help="A healthy log for your detector's calibrate; repeat for more."),
]
Ignore = Annotated[
    list[str] | None,
    typer.Option("--ignore", metavar="SIGNAL", help="Leave out velocity, effort or wrench; repeat for more."),
]


def register(app: typer.Typer) -> None:
    app.command()(calibrate)
    app.command()(diagnose)


def calibrate(
    logs: Annotated[list[Path], typer.Argument(help="Healthy logs of one arm.")],
    model: Annotated[Path, typer.Option(help="The model file to write.")],
    profile: Profile = None,
    margin: Annotated[
        float | None, typer.Option(help="Limits over the largest healthy residual (default 2).")
    ] = None,
    detector: Annotated[
        list[str] | None, typer.Option(help="Use only this detector; repeat for more.")
    ] = None,
    ignore: Ignore = None,
    force: Force = False,
    as_json: Json = False,
) -> None:
    """Learn a monitor from healthy logs."""
    from bench.api import calibrate as api

    learnt = api.calibrate(
        logs, model, profile, ignore=ignore or (), force=force, **given(margin=margin, detectors=detector)
    )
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
    lines = [
        f"Calibrated on {learnt.seconds:,.1f} s of {counted(len(logs), 'log')}, at {rate:.4g} Hz.",
        *_limit_lines(learnt),
        *(f"Problem in {log}: {problem.message}" for log, problem in problems),
        *_blind_spots(learnt.unobservable),
        f"Model: {model}",
    ]
    finish(as_json, document, lines)


def diagnose(
    logs: Annotated[list[Path], typer.Argument(help="The logs to judge.", metavar="LOG...")],
    model: ModelFile = None,
    profile: Profile = None,
    out: ReportFolder = None,
    monitor: OwnMonitor = None,
    healthy: Healthy = None,
    ignore: Ignore = None,
    force: Force = False,
    as_json: Json = False,
) -> None:
    """Look for faults in logs. Exits 1 if there is one, and 3 if too little could be judged.

    Given several logs, it also follows each joint's friction and backlash, and the payload, over time.
    """
    from bench.api import diagnose as api

    diagnosis = api.diagnose(
        logs, model, profile, out, monitor=monitor, healthy=healthy or (), ignore=ignore or (), force=force
    )
    result = diagnosis.result
    document = {
        "healthy": diagnosis.healthy,
        "samples": result.metrics["samples"],
        **result.outcome.details,
        "report": diagnosis.report,
    }
    lines = [f"{result.verdict}. {result.outcome.summary}", *([] if diagnosis.logs else _lines(diagnosis))]
    for own in diagnosis.logs:
        lines += [f"{own.result.name}: {own.result.verdict}", *(f"  {line}" for line in _lines(own))]
    lines += [f"Report: {diagnosis.report}"] if diagnosis.report else []
    finish(as_json, document, lines, diagnosis.exit_code)


def _lines(diagnosis: "Diagnosis") -> list[str]:
    from bench.diagnosis.reporting.wording import finding_lines

    judged = ", ".join(f"{signal} {share:.1%}" for signal, share in diagnosis.judged.items())
    return [
        *(line for each in diagnosis.findings for line in finding_lines(each, diagnosis.span[0])),
        *(f"Problem: {problem.message}" for problem in diagnosis.problems),
        *([f"Time judged: {judged}"] if judged else []),
    ]


def _limit_lines(model: "MonitorModel") -> list[str]:
    limits = model.headline_limits()
    channels = dict.fromkeys(channel for each in limits.values() for channel in each)
    rows = [[channel, *(each.get(channel) for each in limits.values())] for channel in channels]
    note = [
        "Limits on position are in rad or m, on effort in the log's unit, on the wrench in N and N·m.",
        "A bias of twice each limit was found in a test on these logs.",
    ]
    return [*columns(["Limit on", *limits], rows), *note] if rows else []


def _blind_spots(items: Sequence["Unobservable"]) -> list[str]:
    from bench.diagnosis.reporting.exhibits import blind_spot

    return ["Cannot be seen:", *(f"  {blind_spot(item)}. {item.reason}" for item in items)] if items else []
