"""``bench align``."""

from pathlib import Path
from typing import Annotated

import typer

from bench.cli.common import Joints, Json, XacroArguments, columns, finish
from bench.cli.force import Force


def register(app: typer.Typer) -> None:
    app.command()(align)


def align(
    measurements: Annotated[
        Path,
        typer.Argument(help="A CSV or xlsx file with <joint>.position and x,y,z of a point on the tool."),
    ],
    robot: Annotated[str, typer.Option(help="A built-in robot, a URDF or a xacro file.")],
    tip: Annotated[str | None, typer.Option(help="A link to which the measured point is fixed.")] = None,
    joint: Joints = None,
    xacro_arg: XacroArguments = None,
    out: Annotated[Path | None, typer.Option(help="Write the corrected URDF to this file.")] = None,
    report: Annotated[Path | None, typer.Option(help="Write a report into this folder.")] = None,
    force: Force = False,
    as_json: Json = False,
) -> None:
    """Identify an arm's misalignments from measured points, and correct its URDF."""
    from bench.api import align as api
    from bench.motion.alignment import exhibits
    from bench.robots.source import parse_xacro_arguments

    arguments = parse_xacro_arguments(xacro_arg or [])
    found = api.align(
        measurements, robot, tip, joints=joint, xacro_args=arguments, out=out, report=report, force=force
    )
    zeros = exhibits.zero_table(found)
    lines = [exhibits.summary(found), "", *columns(zeros.columns, zeros.rows), "", *found.confounded, ""]
    lines += [exhibits.wild_rows_text(found)] if found.wild_rows else []
    lines.append(
        f"Over the whole joint ranges, the corrected arm is known to {exhibits.milli(found.uncertainty)} RMS."
    )
    lines += [f"Corrected URDF: {out}"] if out else []
    lines += [f"Report: {report / 'report.html'}"] if report else []
    finish(as_json, {**found.document(), "out": out}, lines)
