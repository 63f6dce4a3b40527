"""Calibrating a monitor on healthy logs."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from bench.api.monitor import ProfileSource, ignoring
from bench.core.errors import InputError
from bench.core.files import PathLike
from bench.core.outputs import check_output, model_of_kind
from bench.core.settings import parse
from bench.diagnosis import calibration
from bench.diagnosis.model import MonitorModel
from bench.diagnosis.settings import MonitorSettings
from bench.logs import Log, LogSource, as_logs, open_log
from bench.logs.profile import load_profile

__all__ = ["calibrate"]


def calibrate(
    logs: LogSource | Iterable[LogSource],
    model: PathLike | None = None,
    profile: ProfileSource = None,
    *,
    ignore: Collection[str] = (),
    force: bool = False,
    **settings: Any,
) -> MonitorModel:
    """Learn a monitor from healthy logs of one arm, and test its limits on them.

    Args:
        logs: Files, `Samples`, data frames or mappings of arrays.
        model: Where to save it.
        profile: Describes the robot and its logs. The model remembers it.
        ignore: Signals to leave out, besides those that the profile names.
        force: Replace ``model`` even if it is not a monitor's model.
        settings: The keys of `MonitorSettings`, such as ``margin=3``.
    """
    sources = as_logs(logs)
    if not sources:
        raise InputError("give at least one healthy log")
    chosen, described = parse(MonitorSettings, settings), ignoring(load_profile(profile), ignore)
    check_output(model, [*sources, profile, described.robot], force, model_of_kind("monitor"))
    first = open_log(sources[0], described)
    opened = [first, *(open_log(source, described, first.joints) for source in sources[1:])]
    remembered, robot = described.portable() | _conventions(opened), described.load_robot()
    try:
        runs = (log.blocks() for log in opened)
        learnt = calibration.calibrate(runs, robot, chosen, remembered, self_test=True)
    except InputError as error:
        where = ", ".join(dict.fromkeys(str(log.path) for log in opened))
        raise (error if error.where or error.key else InputError(error.message, where)) from None
    if model:
        learnt.save(Path(model))
    return replace(
        learnt, problems=[[*log.problems, *own] for log, own in zip(opened, learnt.problems, strict=True)]
    )


def _conventions(logs: Sequence[Log]) -> dict[str, Any]:
    """What the logs' formats say about effort and wrench, as keys of a profile."""
    stated = [log for log in logs if log.effort_unit]
    for log in stated:
        if log.effort_unit != stated[0].effort_unit:
            other = f"that of {stated[0].path} is in {stated[0].effort_unit}"
            raise InputError(f"its effort is in {log.effort_unit}, but {other}", log.path)
    conventions: dict[str, Any] = {"effort_unit": stated[0].effort_unit} if stated else {}
    if logs[0].wrench_frame:
        conventions["wrench"] = {"frame": logs[0].wrench_frame, "sign": logs[0].profile.wrench.sign}
    return conventions
