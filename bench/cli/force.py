"""The option of every command that writes."""

from typing import Annotated

import typer

Force = Annotated[
    bool,
    typer.Option("--force", help="Replace files that are not an earlier output of this sort, but no input."),
]
