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
from bench.core.display import counted

Model = Annotated[Path, typer.Option(help="The model file.")]


def register(app: typer.Typer) -> None:
    group = typer.Typer(no_args_is_help=True, rich_markup_mode=None, help="Inverse kinematics by ANFIS.")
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
    inputs: Annotated[str | None, typer.Option(help="'polar' (default), or the paper's 'cartesian'.")] = None,
    trainer: Annotated[str | None, typer.Option(help="'lm' (default), or the paper's 'hybrid'.")] = None,
    rules: Annotated[int | None, typer.Option(help="The most rules for a joint (default 49).")] = None,
    samples: Annotated[int | None, typer.Option(help="Training poses for a branch (default 2000).")] = None,
    epochs: Annotated[int | None, typer.Option(help="The most updates of the memberships.")] = None,
    seed: Seed = 0,
    as_json: Json = False,
) -> None:
    """Learn an arm's inverse kinematics, and save the model."""
    from bench.api.ik import ik_train
    from bench.motion.ik.accuracy import held_out
    from bench.robots.source import parse_xacro_arguments

    settings = given(
        branch=branch, inputs=inputs, trainer=trainer, rules=rules, samples=samples, epochs=epochs
    )
    arguments = parse_xacro_arguments(xacro_arg or [])
    solver = ik_train(
        robot, model, tip=tip, joints=joint, xacro_args=arguments, pairs=pairs, seed=seed, **settings
    )
    rmse = dict(zip(solver.joints, held_out(solver, 10_000, seed).rmse.tolist(), strict=True))
    document = {**solver.summary(), "rmse": rmse, "calibration": solver.calibration, "model": model}
    lines = [
        f"{solver.robot.name} ({solver.arm.shape.name}): {counted(solver.most_rules, 'rule')} a joint",
        f"Targets: {', '.join(solver.coordinates)} of {solver.arm.point}, in the frame of {solver.frame}",
        f"Branches, the preferred first: {', '.join(solver.branches)}",
        "Held-out RMSE of ANFIS alone (rad or m): " + ", ".join(f"{name} {rmse[name]:.2g}" for name in rmse),
    ]
    if fit := solver.calibration:
        lines.append(
            f"Median distance from {fit.pairs:,} pairs: {1e3 * fit.nominal_error:.3g} mm by the URDF, "
            f"{1e3 * fit.fitted_error:.3g} mm as learnt"
        )
    finish(as_json, document, [*lines, f"Model: {model}"])


def solve(
    targets: Annotated[Path, typer.Argument(help="A CSV or xlsx file with rows of x,y[,z][,phi].")],
    model: Model,
    refine: Annotated[bool, typer.Option(help="Follow the ANFIS guess with Newton steps.")] = True,
    out: Annotated[Path | None, typer.Option(help="Write the answers to a .csv or .xlsx file.")] = None,
    as_json: Json = False,
) -> None:
    """Find joint positions for targets, in metres and radians."""
    from bench.api.ik import IkSolver, ik_solve
    from bench.core.files import protect_inputs

    if out:
        protect_inputs(out, [model])
    solver = IkSolver.load(model)
    solutions = ik_solve(targets, solver, refine=refine, out=out)
    rows = solutions.records(None if as_json else PRINTED_ROWS)
    lines = columns(
        ("target", "reachable", *solver.joints, "error (m)", "branch"),
        [
            (number, row["reachable"], *row["joints"], row["error"], row["branch"])
            for number, row in enumerate(rows[:PRINTED_ROWS], 1)
        ],
    )
    count = len(solutions.reachable)
    lines += rows_left_out(count)
    lines.append(
        f"{solver.arm.point} reaches {int(solutions.reachable.sum()):,} of {counted(count, 'target')}."
    )
    finish(as_json, {**solver.summary(), "solutions": rows}, lines + ([f"Written: {out}"] if out else []))


def rules(model: Model, as_json: Json = False) -> None:
    """Print a model's fuzzy rules."""
    from bench.api.ik import IkSolver

    solver = IkSolver.load(model)
    by_branch = {branch: solver.rules(branch) for branch in solver.branches}
    lines = [line for branch, own in by_branch.items() for line in (f"Branch {branch}:", *own)]
    finish(as_json, {"rules": by_branch}, lines)
