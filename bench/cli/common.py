"""Options and printing that every command shares. Nothing heavy is imported here."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any, NoReturn

import typer

from bench.core.display import cell_text, printable
from bench.core.jsontext import dumps

Json = Annotated[bool, typer.Option("--json", help="Print one JSON document and nothing else.")]
Profile = Annotated[
    str | None,
    typer.Option(help="A profile file that describes the robot and its logs, or 'ur' or 'franka'."),
]
ReportFolder = Annotated[Path | None, typer.Option("--out", help="Write a report into this folder.")]


def finish(as_json: bool, document: Any, lines: Sequence[str], exit_code: int = 0) -> NoReturn:
    """End a command: print ``document`` as JSON, or else the ``lines`` for people."""
    print(dumps(document) if as_json else "\n".join(map(printable, lines)))
    raise typer.Exit(exit_code)


def columns(header: Sequence[str], rows: Sequence[Sequence[Any]]) -> list[str]:
    """The lines of an aligned table."""
    cells = [[cell_text(cell) for cell in row] for row in (header, *rows)]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return ["  ".join(map(str.ljust, row, widths)).rstrip() for row in cells]
