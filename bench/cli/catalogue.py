"""``bench list`` and ``bench schema``."""

from typing import Annotated, Literal

import typer

from bench.cli.common import Json, finish
from bench.core.jsontext import dumps


def register(app: typer.Typer) -> None:
    app.command("list")(list_names)
    app.command()(schema)


def list_names(as_json: Json = False) -> None:
    """List the built-in scenarios, robots, fault kinds and methods."""
    from bench.api.catalogue import catalogue

    groups = catalogue()
    width = max(len(entry["name"]) for entries in groups.values() for entry in entries)
    lines = []
    for group, entries in groups.items():
        lines += ["", group.replace("_", " ").capitalize()]
        lines += [f"  {entry['name']:{width}}  {entry['description']}".rstrip() for entry in entries]
    finish(as_json, groups, lines[1:])


def schema(
    of: Annotated[Literal["scenario", "profile"], typer.Argument(help="The sort of file.")] = "scenario",
    as_json: Json = False,
) -> None:
    """Print the JSON Schema of scenario or profile files, for editors."""
    from bench.api import catalogue

    document = catalogue.schema(of)
    finish(as_json, document, [dumps(document, indent=1)])
