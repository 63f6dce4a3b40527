"""Train inverse kinematics, and solve files of targets."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from bench.core.errors import InputError
from bench.core.files import PathLike, protect_inputs
from bench.core.settings import parse
from bench.core.tables import Table, read_table, write_table
from bench.motion.ik.arm import ShapedArm, shaped_arm
from bench.motion.ik.settings import IkSettings
from bench.motion.ik.solver import LARGEST, IkSolver, Solutions
from bench.motion.ik.training import train_solver
from bench.robots import Robot, builtin_robots, load_robot

__all__ = ["IkSolver", "ik_solve", "ik_train"]


def ik_train(
    robot: PathLike | Robot,
    model: PathLike | None = None,
    *,
    tip: str | None = None,
    joints: Sequence[str] | None = None,
    xacro_args: Mapping[str, object] | None = None,
    pairs: PathLike | None = None,
    seed: int = 0,
    **settings: Any,
) -> IkSolver:
    """Train ANFIS inverse kinematics.

    Args:
        robot: A built-in name, or a URDF or xacro file; `tip`, `joints` and `xacro_args` go with it.
        model: Where to save the solver, if anywhere.
        pairs: A CSV or xlsx file of measurements, with a column for each joint and each coordinate.
        settings: The fields of `IkSettings`, such as ``branch="left"``.
    """
    chosen = parse(IkSettings, settings)
    sources = [Path(pairs)] if pairs else []
    if not isinstance(robot, Robot):
        sources.append(builtin_robots().get(str(robot), Path(robot)))
        robot = load_robot(str(robot), tip, joints, xacro_args)
    if model:
        protect_inputs(Path(model), sources)
    solver = train_solver(robot, chosen, seed, _read_pairs(Path(pairs), shaped_arm(robot)) if pairs else None)
    if model:
        solver.save(model)
    return solver


def ik_solve(
    targets: PathLike | ArrayLike,
    model: PathLike | IkSolver,
    *,
    refine: bool = True,
    out: PathLike | None = None,
) -> Solutions:
    """Solve targets, in metres and radians, in the frame of the URDF's root link.

    Args:
        targets: A CSV or xlsx file, or an array (N, K), with the columns of `IkSolver.coordinates`.
        model: A solver, or its file.
        refine: Whether Newton steps follow the ANFIS guess.
        out: A CSV or xlsx file for the targets with their answers.
    """
    if out:
        protect_inputs(
            Path(out), [Path(given) for given in (targets, model) if isinstance(given, str | Path)]
        )
    solver = model if isinstance(model, IkSolver) else IkSolver.load(model)
    rows: Any = _read_targets(Path(targets), solver.arm) if isinstance(targets, str | Path) else targets
    solutions = solver.solve(rows, refine)
    if out:
        header = [*solver.coordinates, "reachable", *solver.joints, "error", "angle_error", "branch"]
        fields = (
            solutions.reachable,
            *solutions.joints.T,
            solutions.error,
            solutions.angle_error,
            solutions.branch,
        )
        write_table(
            out, header, zip(*(column.tolist() for column in (*np.atleast_2d(rows).T, *fields)), strict=True)
        )
    return solutions


def _read_targets(path: Path, arm: ShapedArm) -> np.ndarray:
    """By name, or by position where there is no header. Columns with other names are ignored."""
    table = read_table(path, need_header=False)
    wanted = f"this model's targets have the {len(arm.coordinates)} columns {', '.join(arm.coordinates)}"
    if not table.header:
        if (count := len(table.layout.columns)) != len(arm.coordinates):
            raise InputError(f"{wanted}, but the file has {count}", path)
        return _numbers(table, range(count))
    for name in ("x", "y", "z", "phi"):
        if (table.find(name) is not None) != (name in arm.coordinates):
            raise InputError(
                f"{wanted}, but the file {'lacks' if name in arm.coordinates else 'also has'} {name}", path
            )
    return _numbers(table, arm.coordinates)


def _read_pairs(path: Path, arm: ShapedArm) -> tuple[np.ndarray, np.ndarray]:
    """Joint positions, named as the joints or as in a log, and what was measured; phi is optional."""
    table = read_table(path)
    joints = [name if table.find(f"{name}.position") is None else f"{name}.position" for name in arm.joints]
    coordinates = [name for name in arm.coordinates if name != "phi" or table.find(name) is not None]
    return _numbers(table, joints), _numbers(table, coordinates)


def _numbers(table: Table, columns: Sequence[str | int]) -> np.ndarray:
    values = table.numbers(columns)
    for row, column in np.argwhere(np.abs(values) > LARGEST)[:1]:
        raise InputError(f"{values[row, column]:g} is beyond ±{LARGEST:g}", table.where(row, columns[column]))
    return values
