"""Scoring an arm, and ranking a table."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from bench.api.command import command_line
from bench.core.errors import in_file
from bench.core.files import PathLike
from bench.core.jsontext import plain
from bench.core.outcome import Outcome, Result
from bench.core.outputs import check_output, table_with
from bench.core.settings import parse
from bench.design.settings import RANKING_FILES, RankingSettings, Sampling
from bench.report import report_folder

if TYPE_CHECKING:
    from bench.design.arm_indices import ArmIndices
    from bench.design.ranking import Ranking
    from bench.report.folder import ReportFolder

__all__ = ["indices", "rank"]

DONE = ("Done", "Failed")


def indices(
    robot: PathLike,
    tip: str | None = None,
    samples: int = 2**17,
    *,
    joints: Sequence[str] | None = None,
    xacro_args: Mapping[str, str] | None = None,
    measure: str = "joint",
    norm: str = "spectral",
    seed: int = 0,
    out: PathLike | None = None,
    force: bool = False,
) -> "ArmIndices":
    """The global indices, manipulability, reach and workspace volume of an arm, with their sampling errors.

    Args:
        robot: A built-in robot, a URDF or a xacro file.
        tip: The tool link, where several could be meant.
        samples: How many poses to average over.
        joints: The joints that move; others are locked.
        measure: ``joint``, or ``workspace`` to weight each pose by |det J|.
        norm: ``spectral`` for σmin/σmax, or ``frobenius``.
        out: A folder for a report, with maps of dexterity over the workspace.
        force: Whether to replace files in it that are no such report.
    """
    from bench.robots import load_robot

    sampling = parse(Sampling, {"samples": samples, "measure": measure, "norm": norm})
    with report_folder(out, "bench indices", [robot], force, junit=False) as report:
        loaded = load_robot(str(robot), tip, joints, xacro_args)

        from bench.design.arm_indices import dexterity_section, index_section, measure_arm

        arm = measure_arm(loaded, sampling, seed)
        if out is not None:
            dexterity = arm.indices["linear_velocity"]
            summary = f"{arm.robot} reaches {arm.reach:.3g} m; its linear-velocity index is {dexterity:.3f}."
            sections = [index_section(arm), dexterity_section(loaded, sampling, seed)]
            outcome = Outcome(
                summary, arm.values, sections, {"indices": arm.indices, "axes": arm.axes}, arm.errors
            )
            command = command_line(
                "indices",
                robot,
                tip=arm.tip,
                **plain(sampling),
                seed=seed,
                joint=joints,
                xacro_arg=xacro_args,
            )
            report.write(
                Result(arm.robot, outcome, (), command, seed, plain(sampling), DONE, meanings=arm.meanings)
            )
    return arm


def rank(
    table: PathLike,
    method: str = "default",
    costs: Sequence[str] = (),
    weights: Mapping[str, float] | None = None,
    *,
    out: PathLike | None = None,
    force: bool = False,
    **options: Any,
) -> "Ranking":
    """Rank the rows of a CSV or xlsx table whose names are in one text column.

    Args:
        costs: The columns of which less is better.
        weights: How much each named column counts; the others count 1.
        out: A folder for a report, ``ranking.csv`` and ``ranking.xlsx``; or one such file.
        force: Whether to replace files that are no earlier ranking.
        options: The other `RankingSettings`: parameter, scaling, groups, resamples and seed.
    """
    from bench.design.ranking import rank_rows
    from bench.design.ranking_exhibits import PLACE_COLUMNS, write_ranking
    from bench.design.table_file import read_alternatives

    source = Path(table)
    settings = parse(RankingSettings, {"method": method, "costs": costs, "weights": weights or {}, **options})
    target = None if out is None else Path(out)
    one_file = target is not None and target.suffix.lower() in (".csv", ".xlsx")
    folder = None if one_file else target
    for path in [folder / name for name in RANKING_FILES] if folder else [target]:
        check_output(path, [source], force, table_with("a ranking", *PLACE_COLUMNS))
    with report_folder(folder, "bench rank", [source], force, junit=False) as report:
        names, columns, values, remarks = read_alternatives(source)
        with in_file(source):
            ranking = replace(rank_rows(names, columns, values, settings), remarks=remarks)
        if folder:
            _report_ranking(report, folder, source, ranking)
        elif target:
            write_ranking(target, ranking)
    return ranking


def _report_ranking(report: "ReportFolder", folder: Path, source: Path, ranking: "Ranking") -> None:
    from bench.design.kernel_study import kernels_compared
    from bench.design.ranking_exhibits import ranking_sections, write_ranking

    settings = plain(ranking.settings)
    options = {name: settings[name] for name in ("method", "parameter", "scaling", "resamples", "seed")}
    options |= {"cost": settings["costs"], "weight": settings["weights"]}
    options |= dict(zip(("good", "poor"), settings["groups"] or (), strict=False))
    sections = ranking_sections(ranking, [kernels_compared(ranking)])
    outcome = Outcome(ranking.summary, {}, sections, ranking.document())
    for name in RANKING_FILES:
        write_ranking(folder / name, ranking)
    command = command_line("rank", source, **options)
    report.write(Result(source.stem, outcome, (), command, ranking.settings.seed, settings, DONE))
