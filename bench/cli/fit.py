"""``bench fit``."""

from pathlib import Path
from typing import Annotated

import typer

from bench.cli.common import Json, Profile, ReportFolder, columns, finish
from bench.cli.force import Force


def register(app: typer.Typer) -> None:
    app.command()(fit)


def fit(
    logs: Annotated[list[Path], typer.Argument(help="Healthy logs of one arm, with its efforts.")],
    model: Annotated[Path, typer.Option(help="The twin file to write. It works wherever a robot does.")],
    profile: Profile = None,
    out: ReportFolder = None,
    force: Force = False,
    as_json: Json = False,
) -> None:
    """Fit a simulated twin of an arm to its logs."""
    from bench.api import fit as api
    from bench.twin.report import TRAJECTORY_FILE

    twin = api.fit(logs, model, profile, out, force)
    outcome, trajectory = twin.result.outcome, out and out / TRAJECTORY_FILE
    document = {"model": model, **outcome.metrics, "metrics": outcome.metrics, **outcome.details}
    lines = [outcome.summary]
    for table in twin.tables:
        lines += ["", *columns(table.columns, table.rows)]
    lines += ["", *outcome.details["remarks"]]
    for joint in twin.robot.joints:
        if own := [each.parameter for each in twin.unexcited if each.joint == joint]:
            lines.append(f"Not excited on {joint}: {', '.join(own)}")
    lines += [f"Problem: {problem.message}" for problem in outcome.details["problems"]]
    lines.append(f"Twin: {model}")
    if twin.report:
        lines += [f"Exciting trajectory: {trajectory}", f"Report: {twin.report}"]
    else:
        lines.append("With --out FOLDER you also get a report, and a trajectory that excites the arm.")
    finish(as_json, document | {"report": twin.report, "trajectory": trajectory}, lines)
