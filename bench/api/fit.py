"""Fitting a twin of a real arm to its logs."""

import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from bench.api.command import command_line
from bench.core.errors import InputError, in_file
from bench.core.exhibits import Table
from bench.core.files import PathLike, write_text
from bench.core.findings import Problem
from bench.core.outcome import Result
from bench.core.outputs import check_output, marked_with, paths_among
from bench.core.samples import Samples
from bench.logs import Log, LogSource, as_logs, open_log, write_log
from bench.logs.profile import Profile, load_profile
from bench.report import report_folder
from bench.robots import Robot
from bench.robots.parameters import PlantParameters
from bench.robots.twin import TAG
from bench.sim.rig import Rig
from bench.twin import report as twin_report
from bench.twin.excitation import Unexcited, exciting_motion, unexcited
from bench.twin.export import twin_urdf
from bench.twin.fitting import fit_twin
from bench.twin.runs import check_run, clean_runs, spread

__all__ = ["fit"]


@dataclass(frozen=True, eq=False)
class Twin:
    """A simulated arm that was fitted to logs.

    Attributes:
        robot: The twin, as `load_robot` reads it from its file. `simulate` takes it.
        parameters: Its masses and drives.
        unexcited: The parameters about which the logs say too little.
        trajectory: A motion that would excite them. It is not checked for collisions.
        result: The errors and the parameters, as the report shows them.
        tables: The errors and the drives, for printing.
        report: The page, if one was written.
    """

    robot: Robot
    parameters: PlantParameters
    unexcited: Sequence[Unexcited]
    trajectory: Samples
    result: Result
    tables: Sequence[Table]
    report: Path | None

    @property
    def error(self) -> float | None:
        """The RMS error of the efforts over their RMS, on data that was not fitted: the joints' mean."""
        return self.result.metrics["error"]


def fit(
    logs: LogSource | Iterable[LogSource],
    model: PathLike | None = None,
    profile: Profile | PathLike | dict[str, object] | None = None,
    out: PathLike | None = None,
    force: bool = False,
) -> Twin:
    """Fit masses, rotors, friction, drive gains and sensors to healthy logs of one arm.

    Args:
        model: Where to save the twin. The file works wherever a robot does.
        profile: Describes the logs, and names the robot.
        out: A folder for ``report.html``, ``result.json`` and ``exciting_trajectory.csv``.
        force: Whether to replace files that an earlier fit did not write.
    """
    sources, described = as_logs(logs), load_profile(profile)
    if not sources:
        raise InputError("give at least one healthy log")
    if (robot := described.load_robot()) is None:
        raise InputError(
            "a fit needs the arm's URDF: give a profile with the key `robot`",
            next(iter(paths_among([profile])), None),
        )
    inputs = [*sources, profile, described.robot]
    check_output(model, inputs, force, marked_with("a twin", f"<{TAG} version="))
    with report_folder(out, "bench fit", inputs, force, junit=False) as report:
        opened, problems = [open_log(source, described, robot.joints) for source in sources], list[Problem]()
        unit = _effort_unit(opened)
        runs = spread(run for log in opened for run in _runs(log, robot, problems))
        with in_file(", ".join(str(log.path) for log in opened[:3]) + ", …" * (len(opened) > 3)):
            found = fit_twin(runs, robot, unit, wrench_at_tip=described.wrench.frame in (None, robot.tip))
        folder = Path(model).resolve().parent if model else None
        meshes = (
            os.path.relpath(robot.source, folder)
            if folder and robot.source and "<mesh" in robot.urdf
            else None
        )
        twin = Robot.from_urdf(twin_urdf(found, meshes)).read_from(robot.source)
        assert twin.twin is not None
        arm, motion = Rig(twin, found.sensors.rate).nominal, exciting_motion(found.model, found.windows)
        missing = unexcited(found.model, found.windows, motion)
        files = {"profile": profile, "model": model, "out": out}
        command = command_line(
            "fit", *paths_among(sources), **{k: v for k, v in files.items() if paths_among([v])}
        )
        outcome = twin_report.outcome(found, arm, twin.twin.sensors, motion, missing, problems)
        result = Result(
            f"Twin of {robot.name}",
            outcome,
            command=command,
            words=("Fitted", "Not fitted"),
            meanings=twin_report.METRICS,
        )
        if drafts := report.drafts():
            write_log(drafts / twin_report.TRAJECTORY_FILE, motion)
        page = report.write(result)
        if model:
            write_text(Path(model), twin.urdf)
    tables = twin_report.error_table(found), twin_report.drive_table(found, arm)
    return Twin(twin, arm, missing, motion, result, tables, page)


def _effort_unit(logs: Sequence[Log]) -> str | None:
    units = {log.effort_unit for log in logs} - {None}
    if len(units) > 1:
        raise InputError(f"the logs give effort in different units: {' and '.join(sorted(map(str, units)))}")
    return units.pop() if units else None


def _runs(log: Log, robot: Robot, problems: list[Problem]) -> Iterator[Samples]:
    for run in clean_runs(log.blocks(), robot, problems):
        with in_file(log.path):
            check_run(run, robot)
        yield run
    problems += log.problems
