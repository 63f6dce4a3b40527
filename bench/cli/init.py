"""``bench init``."""

from pathlib import Path
from typing import Annotated

import typer

from bench.cli.common import Json, Tip, finish
from bench.cli.force import Force


def register(app: typer.Typer) -> None:
    app.command()(init)


def init(
    source: Annotated[str, typer.Argument(help="A URDF or xacro file, a built-in robot, or a log.")],
    out: Annotated[Path | None, typer.Option(help="Default: NAME.yaml or NAME.profile.yaml, here.")] = None,
    robot: Annotated[str | None, typer.Option(help="The URDF of the robot that a log is of.")] = None,
    tip: Tip = None,
    xacro_arg: Annotated[
        list[str] | None, typer.Option(help="NAME=VALUE for a xacro file. Repeatable.")
    ] = None,
    rate: Annotated[float | None, typer.Option(help="Rows a second, for a log without stamps.")] = None,
    force: Force = False,
    as_json: Json = False,
) -> None:
    """Write a commented scenario for your robot, or a profile for your log."""
    from bench.api import init as api
    from bench.robots.source import parse_xacro_arguments

    draft = api.init(source, out, robot, tip, parse_xacro_arguments(xacro_arg or []), rate, force)
    finish(as_json, draft, [f"Wrote the {draft.kind} {draft.path}. Read it, then run:", f"  {draft.command}"])
