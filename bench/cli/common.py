"""Options and printing that every command shares. Nothing heavy is imported here."""

import os
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any, NoReturn

import typer

from bench.core.display import printable
from bench.core.errors import RunError
from bench.core.jsontext import dumps
from bench.core.units import column_text

Json = Annotated[bool, typer.Option("--json", help="Print one JSON document and nothing else.")]
Profile = Annotated[
    str | None,
    typer.Option(help="A profile file that describes the robot and its logs, or 'ur' or 'franka'."),
]
ReportFolder = Annotated[Path | None, typer.Option("--out", help="Write a report into this folder.")]
Seed = Annotated[int, typer.Option(help="The source of all randomness.")]
Jobs = Annotated[int | None, typer.Option(help="The most processes to use.  [default: one a core]")]
Robot = Annotated[str, typer.Argument(help="A built-in robot, a URDF or a xacro file.")]
Tip = Annotated[str | None, typer.Option(help="The tool link, where several could be meant.")]
Joints = Annotated[list[str] | None, typer.Option(help="A joint that moves; the rest are locked.")]
XacroArguments = Annotated[list[str] | None, typer.Option(help="NAME=VALUE, for a xacro file.")]

PRINTED_ROWS = 50


def finish(as_json: bool, document: Any, lines: Sequence[str], exit_code: int = 0) -> NoReturn:
    """End a command: print ``document`` as JSON, or else the ``lines`` for people."""
    try:
        print(dumps(document) if as_json else "\n".join(map(printable, lines)), flush=True)
    except OSError as error:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # Python flushes again at exit.
        if not isinstance(error, BrokenPipeError):  # If the reader left, as `head` does, the verdict stands.
            raise RunError(f"the output could not be written: {error.strerror}") from None
    raise typer.Exit(exit_code)


def columns(header: Sequence[str], rows: Sequence[Sequence[Any]]) -> list[str]:
    """The lines of an aligned table."""
    cells = [list(header), *(list(map(column_text, header, row)) for row in rows)]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return ["  ".join(map(str.ljust, row, widths)).rstrip() for row in cells]


def rows_left_out(count: int) -> list[str]:
    """The line to end a table of ``count`` rows with, if only `PRINTED_ROWS` of them were printed."""
    more = count - PRINTED_ROWS
    return [f"... and {more:,} more: --out and --json give them all."] if more > 0 else []


def given(**options: Any) -> dict[str, Any]:
    """The options that the user gave, so that the settings' own defaults stand for the rest."""
    return {name: value for name, value in options.items() if value is not None}
