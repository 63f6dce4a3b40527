"""``bench indices`` and ``bench rank``."""

from pathlib import Path
from typing import Annotated

import typer

from bench.cli.common import (
    PRINTED_ROWS,
    Joints,
    Json,
    ReportFolder,
    Robot,
    Seed,
    Tip,
    XacroArguments,
    columns,
    finish,
    rows_left_out,
)
from bench.cli.force import Force
from bench.core.errors import InputError


def register(app: typer.Typer) -> None:
    app.command()(indices)
    app.command()(rank)


def indices(
    robot: Robot,
    tip: Tip = None,
    samples: Annotated[int, typer.Option(help="How many poses to average over.")] = 2**17,
    measure: Annotated[
        str, typer.Option(help="'joint', or 'workspace' to weight poses by |det J|.")
    ] = "joint",
    norm: Annotated[
        str, typer.Option(help="The condition number's: 'spectral' or 'frobenius'.")
    ] = "spectral",
    joint: Joints = None,
    xacro_arg: XacroArguments = None,
    seed: Seed = 0,
    out: ReportFolder = None,
    force: Force = False,
    as_json: Json = False,
) -> None:
    """Score an arm: six global indices, manipulability, reach and workspace volume."""
    from bench.api import design as api
    from bench.robots.source import parse_xacro_arguments

    arguments = parse_xacro_arguments(xacro_arg or [])
    arm = api.indices(
        robot,
        tip,
        samples,
        joints=joint,
        xacro_args=arguments,
        measure=measure,
        norm=norm,
        seed=seed,
        out=out,
        force=force,
    )
    lines = [
        f"{arm.robot}, to {arm.tip}: {len(arm.joints)} joints, {arm.samples:,} poses",
        *columns(*arm.table()),
    ]
    finish(as_json, arm, lines + ([f"Report: {out / 'report.html'}"] if out else []))


def rank(
    table: Annotated[Path, typer.Argument(help="A CSV or xlsx table with a text column of names.")],
    method: Annotated[str, typer.Option(help="The ranking method; 'bench list' names them.")] = "default",
    cost: Annotated[list[str] | None, typer.Option(help="A column of which less is better.")] = None,
    weight: Annotated[list[str] | None, typer.Option(help="COLUMN=WEIGHT; other columns count 1.")] = None,
    parameter: Annotated[
        float | None, typer.Option(help="The kernel's parameter, in place of the swarm's.")
    ] = None,
    scaling: Annotated[
        str | None, typer.Option(help="A kernel's scaling: 'z-score', '0-1' or '1-2'.")
    ] = None,
    good: Annotated[list[str] | None, typer.Option(help="A row known to be good, to tune a kernel.")] = None,
    poor: Annotated[list[str] | None, typer.Option(help="A row known to be poor, to tune a kernel.")] = None,
    resamples: Annotated[int | None, typer.Option(help="How many resamples count each row's wins.")] = None,
    seed: Seed = 0,
    out: Annotated[
        Path | None, typer.Option(help="A folder for a report and tables, or a .csv or .xlsx file.")
    ] = None,
    force: Force = False,
    as_json: Json = False,
) -> None:
    """Rank the rows of a table, best first."""
    from bench.api import design as api

    groups = (good or [], poor or []) if good or poor else None
    options = {
        "parameter": parameter,
        "scaling": scaling,
        "groups": groups,
        "resamples": resamples,
        "seed": seed,
    }
    ranking = api.rank(table, method, cost or [], _weights(weight or []), out=out, force=force, **options)
    document = ranking.document()
    rows = [
        (row.rank, row.name, row.score, row.pareto, row.wins, row.weakest)
        for row in ranking.rows[:PRINTED_ROWS]
    ]
    lines = columns(("rank", "name", "score", "pareto", "wins", "weakest"), rows)
    lines += rows_left_out(len(ranking.rows))
    lines += ["", ranking.summary, *ranking.notes, *([f"Written: {out}"] if out else [])]
    finish(as_json, document, lines)


def _weights(words: list[str]) -> dict[str, float]:
    weights = {}
    for word in words:
        column, _, number = word.rpartition("=")
        try:
            weights[column] = float(number)
        except ValueError:
            raise InputError(f"expected COLUMN=WEIGHT, such as reach=2, not {word!r}", "--weight") from None
    return weights
