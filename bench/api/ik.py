"""Train inverse kinematics, and solve files of targets."""

import os
from collections.abc import Mapping, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from bench.api.pose_tables import PoseTable
from bench.core.errors import InputError
from bench.core.files import PathLike
from bench.core.outputs import check_output, model_of_kind, table_with
from bench.core.settings import parse
from bench.core.tables import write_table
from bench.motion.ik.arm import AXES, MARGIN, POSE, Arm, as_rows, shaped_arm
from bench.motion.ik.chain_solver import ChainSolver
from bench.motion.ik.settings import IkSettings
from bench.motion.ik.solutions import Solutions
from bench.motion.ik.solver import KIND, IkSolver
from bench.motion.ik.training import train_solver
from bench.robots import Robot, builtin_robots, load_robot

__all__ = ["ChainSolver", "IkSolver", "ik_solve", "ik_train"]

_ANSWERS = table_with("a table of answers", "reachable", "branch")
_START_SUFFIXES = (".start", ".position", "")
_TOO_FAR = 20  # times the arm's length: a file whose targets are all this far away is not in metres


class Solved(NamedTuple):
    solutions: Solutions
    coordinates: tuple[str, ...]
    """What a file's columns were taken for."""
    unused_columns: list[str]


def ik_train(
    robot: PathLike | Robot,
    model: PathLike | None = None,
    *,
    tip: str | None = None,
    joints: Sequence[str] | None = None,
    xacro_args: Mapping[str, object] | None = None,
    pairs: PathLike | None = None,
    seed: int = 0,
    force: bool = False,
    **settings: Any,
) -> IkSolver:
    """Train ANFIS inverse kinematics.

    Args:
        robot: A built-in name, or a URDF or xacro file; `tip`, `joints` and `xacro_args` go with it.
        model: Where to save the solver, if anywhere.
        pairs: A CSV or xlsx file of measurements, with a column for each joint and each coordinate.
        force: Whether `model` may replace a file that is no such model.
        settings: The fields of `IkSettings`, such as ``branch="left"``.
    """
    chosen = parse(IkSettings, settings)
    check_output(model, [pairs, robot_file(robot)], force, model_of_kind(KIND))
    robot = loaded(robot, tip, joints, xacro_args)
    solver = train_solver(robot, chosen, seed, _read_pairs(Path(pairs), robot) if pairs else None)
    if model:
        solver.save(model)
    return solver


def ik_solve(
    targets: PathLike | ArrayLike,
    model: PathLike | IkSolver | None = None,
    *,
    robot: PathLike | Robot | None = None,
    tip: str | None = None,
    joints: Sequence[str] | None = None,
    xacro_args: Mapping[str, object] | None = None,
    start: ArrayLike | None = None,
    tolerance: float | None = None,
    refine: bool = True,
    out: PathLike | None = None,
    force: bool = False,
) -> Solutions:
    """Solve targets, in metres and radians, in the frame of the URDF's root link.

    Args:
        targets: A CSV or xlsx file, or an array (N, K): the tip's x, y, z, and for a full pose qx, qy, qz,
            qw. A model also takes the columns of its `IkSolver.coordinates`.
        model: A trained solver, or its file.
        robot: In place of a model, any arm; `tip`, `joints` and `xacro_args` go with it.
        start: With `robot`, joint positions (J,) or (N, J) near which to answer.
        tolerance: With `robot`, how near (m) the tip must come; ten times that in radians. Default: 0.9 µm.
        refine: With a model, whether Newton steps follow the ANFIS guess.
        out: A CSV or xlsx file for the targets with their answers.
        force: Whether `out` may replace a file that holds no such answers.
    """
    if out is not None:
        check_answers_file(out, [targets, model, robot_file(robot)], force)
    solver = solver_of(model, robot, tip, joints, xacro_args)
    return solve_targets(targets, solver, start, tolerance, refine, out).solutions


def solver_of(
    model: PathLike | IkSolver | None,
    robot: PathLike | Robot | None,
    tip: str | None,
    joints: Sequence[str] | None,
    xacro_args: Mapping[str, object] | None,
) -> IkSolver | ChainSolver:
    """The solver that the arguments of `ik_solve` name."""
    if model is None and robot is not None:
        return _chain_solver(loaded(robot, tip, joints, xacro_args))
    if model is None or robot is not None:
        raise InputError("give either --robot, for any arm, or --model, from `bench ik train`")
    if tip or joints or xacro_args:
        raise InputError("a model holds its own arm; --tip, --joint and --xacro-arg go with --robot")
    return model if isinstance(model, IkSolver) else IkSolver.load(model)


def solve_targets(
    targets: PathLike | ArrayLike,
    solver: IkSolver | ChainSolver,
    start: ArrayLike | None,
    tolerance: float | None,
    refine: bool,
    out: PathLike | None,
) -> Solved:
    """Read, solve and write, as `ik_solve` does once it has its solver."""
    learnt, columns, unused = isinstance(solver, IkSolver), None, []
    if learnt and (start is not None or tolerance is not None):
        raise InputError("a model chooses by branch, and is exact; --start and --tolerance go with --robot")
    if not (learnt or refine):
        raise InputError("--no-refine shows the guess of a --model; --robot has none")
    if tolerance is not None and not 0 < tolerance < 1:
        raise InputError(f"the tolerance must lie between 0 and 1 m, not {tolerance:g}")
    if isinstance(targets, (str, os.PathLike)):
        table = PoseTable(Path(targets), solver.robot, need_header=False)
        table.check_frame(solver.frame)
        columns, targets = table.poses(solver.choices)
        _check_metres(table.path, solver.robot, targets[:, : sum(name in AXES for name in columns)])
        if not learnt and start is None and table.has_any(solver.joints, _START_SUFFIXES):
            start = table.joint_positions(solver.joints, _START_SUFFIXES)
        unused = table.unused
    rows = as_rows(targets)
    if isinstance(solver, IkSolver):
        solutions = solver.solve(rows, refine)
    else:
        solutions = solver.solve(rows, start, coordinates=columns, tolerance=tolerance or MARGIN)
    if out is not None:
        columns = columns or next(choice for choice in solver.choices if len(choice) == rows.shape[1])
        header = [*columns, "reachable", *solutions.joint_names, "error", "angle_error", "branch"]
        fields = (
            solutions.reachable,
            *solutions.joints.T,
            solutions.error,
            solutions.angle_error,
            solutions.branch,
        )
        write_table(out, header, zip(*(column.tolist() for column in (*rows.T, *fields)), strict=True))
    return Solved(solutions, columns or (), unused)


def check_answers_file(out: PathLike | None, inputs: Sequence[object], force: bool) -> None:
    """Refuse a file for the answers that would destroy something."""
    check_output(out, inputs, force, _ANSWERS)


def loaded(
    robot: PathLike | Robot,
    tip: str | None,
    joints: Sequence[str] | None,
    xacro_args: Mapping[str, object] | None,
) -> Robot:
    """A robot that may be loaded already, with another tip or other joints if those are given."""
    if not isinstance(robot, Robot):
        return load_robot(str(robot), tip, joints, xacro_args)
    return Robot.from_urdf(robot.urdf, tip, joints, robot.name) if tip or joints else robot


def robot_file(robot: object) -> Path | None:
    """The file that a robot's name stands for, which no output may replace."""
    return (
        builtin_robots().get(str(robot).lower(), Path(robot))
        if isinstance(robot, str | os.PathLike)
        else None
    )


_chain_solver = lru_cache(maxsize=4)(ChainSolver)  # so that a loop over single targets sets up once


def _check_metres(path: Path, robot: Robot, points: np.ndarray) -> None:
    arm = Arm.of(robot)
    distances = np.linalg.norm(points, axis=1)
    farthest = np.linalg.norm(arm.chain.frames[0, 3]) + arm.span
    if len(points) > 2 and distances.min() > _TOO_FAR * farthest:
        raise InputError(
            f"every target is over {distances.min():.3g} m away, and the arm spans {farthest:.3g} m. "
            "Give metres, or name the unit, as in 'x [mm]' for millimetres",
            path,
        )


def _read_pairs(path: Path, robot: Robot) -> tuple[np.ndarray, np.ndarray]:
    """Joint positions, a wrist's too if it has columns, and what was measured; phi is optional."""
    arm, table = shaped_arm(robot), PoseTable(path, robot)
    with_wrist = table.has_any(robot.joints[len(arm.joints) :])
    choices = [arm.coordinates, arm.coordinates[arm.positions], *[POSE] * with_wrist]
    return table.joint_positions(robot.joints if with_wrist else arm.joints), table.poses(
        list(dict.fromkeys(choices))
    )[1]
