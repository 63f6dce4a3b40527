"""``bench ik train``, ``bench ik solve`` and ``bench ik rules``."""

from pathlib import Path
from typing import Annotated

import typer

from bench.cli.common import (
    PRINTED_ROWS,
    Joints,
    Json,
    Robot,
    Seed,
    Tip,
    XacroArguments,
    columns,
    finish,
    given,
    rows_left_out,
)
from bench.cli.force import Force
from bench.core.display import counted, listed
from bench.core.errors import InputError
from bench.core.units import Label, Quantity

Model = Annotated[Path, typer.Option(help="The model file.")]


def register(app: typer.Typer) -> None:
    group = typer.Typer(
        no_args_is_help=True, rich_markup_mode=None, help="Inverse kinematics for any arm, and by ANFIS."
    )
    for command in (train, solve, rules):
        group.command()(command)
    app.add_typer(group, name="ik")


def train(
    robot: Robot,
    model: Model,
    tip: Tip = None,
    joint: Joints = None,
    xacro_arg: XacroArguments = None,
    branch: Annotated[str | None, typer.Option(help="Use only this branch, such as 'left'.")] = None,
    pairs: Annotated[Path | None, typer.Option(help="A table of measured joint and tool positions.")] = None,
    inputs: Annotated[
        str | None, typer.Option(help="'polar' (default), or as published, 'cartesian'.")
    ] = None,
    trainer: Annotated[str | None, typer.Option(help="'lm' (default), or as published, 'hybrid'.")] = None,
    rules: Annotated[int | None, typer.Option(help="The most rules for a joint (default 49).")] = None,
    samples: Annotated[int | None, typer.Option(help="Training poses for a branch (default 2000).")] = None,
    epochs: Annotated[int | None, typer.Option(help="The most updates of the memberships.")] = None,
    seed: Seed = 0,
    force: Force = False,
    as_json: Json = False,
) -> None:
    """Learn an arm's inverse kinematics, and save the model."""
    from bench.api.ik import ik_train
    from bench.motion.ik.accuracy import held_out
    from bench.motion.ik.arm import joint_unit
    from bench.robots.source import parse_xacro_arguments

    settings = given(
        branch=branch, inputs=inputs, trainer=trainer, rules=rules, samples=samples, epochs=epochs
    )
    arguments = parse_xacro_arguments(xacro_arg or [])
    solver = ik_train(
        robot,
        model,
        tip=tip,
        joints=joint,
        xacro_args=arguments,
        pairs=pairs,
        seed=seed,
        force=force,
        **settings,
    )
    rmse = dict(zip(solver.arm.joints, held_out(solver, 10_000, seed).rmse.tolist(), strict=True))
    document = {**solver.summary(), "rmse": rmse, "calibration": solver.calibration, "model": model}
    lines = [
        f"{solver.robot.name} ({solver.arm.shape.name}): {counted(solver.most_rules, 'rule')} a joint",
        f"Targets: {', '.join(solver.coordinates)} of {solver.point}, in the frame of {solver.frame}",
        f"Branches, the preferred first: {', '.join(solver.branches)}",
        "Held-out RMS error of ANFIS alone: "
        + ", ".join(
            f"{name} {Quantity(value, joint_unit(solver.robot, name))}" for name, value in rmse.items()
        ),
    ]
    if fit := solver.calibration:
        lines.append(
            f"Median distance from {fit.pairs:,} pairs: {1e3 * fit.nominal_error:.3g} mm by the URDF, "
            f"{1e3 * fit.fitted_error:.3g} mm as learnt"
        )
    finish(as_json, document, [*lines, f"Model: {model}"])


def solve(
    targets: Annotated[Path, typer.Argument(help="A CSV or xlsx file with rows of x,y,z[,qx,qy,qz,qw].")],
    robot: Annotated[
        str | None, typer.Option(help="Any arm: a built-in robot, a URDF or a xacro file.")
    ] = None,
    model: Annotated[Path | None, typer.Option(help="In place of --robot, a model from 'ik train'.")] = None,
    tip: Tip = None,
    joint: Joints = None,
    xacro_arg: XacroArguments = None,
    start: Annotated[
        str | None, typer.Option(help="Joint positions near which to answer, such as 0,-1.2,1.4.")
    ] = None,
    tolerance: Annotated[
        float | None, typer.Option(help="How near the tip must come, in m.  [default: 0.9e-6]")
    ] = None,
    refine: Annotated[bool, typer.Option(help="Follow a model's guess with Newton steps.")] = True,
    out: Annotated[Path | None, typer.Option(help="Write the answers to a .csv or .xlsx file.")] = None,
    force: Force = False,
    as_json: Json = False,
) -> None:
    """Find joint positions for tool positions or poses, in metres and radians."""
    from bench.api import ik as api
    from bench.motion.ik.arm import joint_unit
    from bench.robots.source import parse_xacro_arguments

    api.check_answers_file(out, [targets, model, api.robot_file(robot)], force)
    solver = api.solver_of(model, robot, tip, joint, parse_xacro_arguments(xacro_arg or []))
    solutions, coordinates, unused = api.solve_targets(
        targets, solver, _numbers(start), tolerance, refine, out
    )
    summary = solver.summary(coordinates)
    rows, count = solutions.records(None if as_json else PRINTED_ROWS), len(solutions.reachable)
    extras = {"error": Label("error", "m")}
    extras |= {"angle_error": Label("angle error", "rad")} if solutions.angle_error.any() else {}
    extras |= {"branch": Label("branch", "")} if model else {}
    names = [Label(name, joint_unit(solver.robot, name)) for name in solutions.joint_names]
    lines = columns(
        ("target", "reachable", *names, *extras.values()),
        [
            (number, row["reachable"], *row["joints"], *(row[key] for key in extras))
            for number, row in enumerate(rows[:PRINTED_ROWS], 1)
        ],
    )
    lines += rows_left_out(count)
    lines += [f"Columns that were not used: {listed(unused)}."] if unused else []
    lines.append(
        f"{summary['point']} reaches {int(solutions.reachable.sum()):,} of {counted(count, 'target')}, "
        f"in the frame of {solver.frame}."
    )
    document = {**summary, "unused_columns": unused, "solutions": rows}
    finish(as_json, document, lines + ([f"Written: {out}"] if out else []))


def _numbers(text: str | None) -> list[float] | None:
    try:
        return None if text is None else [float(word) for word in text.strip("[]").replace(",", " ").split()]
    except ValueError:
        raise InputError(
            f"expected a number for each joint, such as 0,-1.2,1.4, not {text!r}", "--start"
        ) from None


def rules(model: Model, as_json: Json = False) -> None:
    """Print a model's fuzzy rules."""
    from bench.api.ik import IkSolver

    solver = IkSolver.load(model)
    by_branch = {branch: solver.rules(branch) for branch in solver.branches}
    lines = [line for branch, own in by_branch.items() for line in (f"Branch {branch}:", *own)]
    finish(as_json, {"rules": by_branch}, lines)
