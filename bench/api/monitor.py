"""Calibrating a monitor on healthy logs, and judging a log with it."""

import os
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from bench.api.command import command_line
from bench.core.errors import InputError, in_file
from bench.core.exhibits import Section
from bench.core.files import PathLike
from bench.core.findings import Finding, Problem
from bench.core.outcome import Result
from bench.core.outputs import check_output, model_of_kind, paths_among
from bench.core.samples import Array
from bench.core.settings import parse
from bench.diagnosis import calibration
from bench.diagnosis.custom import custom_model
from bench.diagnosis.model import MonitorModel
from bench.diagnosis.protocol import Model, Monitor, Unobservable, load_model
from bench.diagnosis.reporting.verdict import judge
from bench.diagnosis.screened import ScreenedModel, expected_of
from bench.diagnosis.settings import MonitorSettings
from bench.logs import Log, LogSource, as_logs, open_log
from bench.logs.profile import Profile, load_profile
from bench.report import report_folder
from bench.robots.picture import arm_picture
from bench.stream.defects import ABSURD
from bench.stream.judged import refusal

__all__ = ["calibrate", "diagnose", "load_model"]

ProfileSource = Profile | PathLike | None


@dataclass(frozen=True)
class Diagnosis:
    """What a monitor made of a log.

    Attributes:
        problems: The defects of the recording.
        unobservable: What the monitor could not have seen.
        result: The verdict, as the report shows it.
        span: The log's first stamp and its last.
        report: The page, if one was written.
    """

    findings: Sequence[Finding]
    problems: Sequence[Problem]
    unobservable: Sequence[Unobservable]
    result: Result
    span: tuple[float, float]
    report: Path | None = None

    @property
    def exit_code(self) -> int:
        """0 if it is healthy, 1 if a fault was found, and 3 if too little of the log was judged."""
        return self.result.exit_code

    @property
    def judged(self) -> Mapping[str, float]:
        """The fraction of the time for which each watched signal was judged."""
        return self.result.outcome.details["judged"]

    @property
    def healthy(self) -> bool:
        return self.result.passed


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
    chosen, described = parse(MonitorSettings, settings), _ignoring(load_profile(profile), ignore)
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


def diagnose(
    log: LogSource,
    model: Model | PathLike | None = None,
    profile: ProfileSource = None,
    out: PathLike | None = None,
    *,
    monitor: str | None = None,
    healthy: LogSource | Iterable[LogSource] = (),
    ignore: Collection[str] = (),
    force: bool = False,
) -> Diagnosis:
    """Run a calibrated monitor, a trained classifier or a detector of your own over a log, in flat memory.

    Args:
        log: A file, `Samples`, a data frame or a mapping of arrays.
        profile: Replaces the profile that the model remembers.
        out: A folder for ``report.html``, ``result.json`` and ``junit.xml``.
        monitor: Your detector, as ``FILE.py:NAME``. A ``model`` then only lends it the robot and the profile.
        healthy: Logs for that detector's ``calibrate``.
        ignore: Signals to leave out, besides those that the profile names.
        force: Replace files in ``out`` that are not a report of this command.
    """
    healthy = as_logs(healthy)
    with report_folder(out, "bench diagnose", [log, model, profile, *healthy], force) as report:
        loaded = choose_model(log, model, profile, monitor, healthy)
        opened = open_for_model(log, loaded, _ignoring(profile_for_model(loaded, profile), ignore))
        watcher, pose = _watch(opened, loaded, trace=bool(out))
        files = {"model": model, "profile": profile, "out": out}
        options = {option: value for option, value in files.items() if paths_among([value])}
        others = {"monitor": monitor, "healthy": paths_among(healthy), "ignore": list(ignore)}
        command = command_line("diagnose", opened.path, **options, **others)
        result = judge(opened.name, loaded, watcher, opened.problems, command, ignore=opened.profile.ignore)
        page = report.write(_with_picture(result, loaded, pose, watcher.findings)) if out else None
    problems = result.outcome.details["problems"]
    return Diagnosis(watcher.findings, problems, loaded.unobservable, result, watcher.judged.span, page)


def choose_model(
    log: LogSource,
    model: Model | PathLike | None,
    profile: ProfileSource = None,
    monitor: str | None = None,
    healthy: LogSource | Iterable[LogSource] = (),
) -> Model:
    """The model that these arguments of `diagnose` stand for. A user's gets its rate from ``log``."""
    loaded = load_model(Path(model)) if isinstance(model, str | os.PathLike) else model
    if monitor is None:
        if loaded is None:
            raise InputError("give --model FILE from `bench calibrate`, or --monitor FILE.py:NAME")
        if as_logs(healthy):
            raise InputError("--healthy is for a --monitor of your own; ours learns with `bench calibrate`")
        return loaded
    described = profile_for_model(loaded, profile) if loaded else load_profile(profile)
    robot = described.load_robot() or getattr(loaded, "robot", None)
    opened = open_log(log, described, loaded.joints if loaded else None)
    with in_file(opened.path):
        watched = expected_of(opened.blocks(), robot, described.portable())
        if not watched.period:
            raise InputError("its stamps do not advance, so it has no rate")
    runs = [open_log(each, described, opened.joints).read() for each in as_logs(healthy)]
    custom = custom_model(
        monitor, robot, 1 / watched.period, runs, opened.joints, profile=described.portable()
    )
    return ScreenedModel(custom, watched)


def _watch(log: Log, model: Model, trace: bool) -> tuple[Monitor, Array | None]:
    """A monitor that has been fed the log, and the arm's last pose. A refusal cuts the reading short."""
    if isinstance(model, MonitorModel):  # the units that this log's profile states count
        model = replace(model, profile={**(model.profile or {}), **log.profile.portable()})
    monitor, pose = model.monitor(trace), None
    for block in log.blocks():
        monitor.feed(block)
        if refusal(monitor.problems):
            break
        if block.position is not None and len(block) and (abs(block.position[-1]) < ABSURD).all():
            pose = block.position[-1]
    monitor.finish()
    return monitor, pose


def _ignoring(profile: Profile, signals: Collection[str]) -> Profile:
    added = parse(Profile, {"ignore": [signals] if isinstance(signals, str) else list(signals)}).ignore
    return profile.model_copy(update={"ignore": list(dict.fromkeys([*profile.ignore, *added]))})


def profile_for_model(model: Model, profile: ProfileSource = None) -> Profile:
    """The given profile, or else the one that the model remembers. Another effort unit is refused."""
    described = load_profile(dict(model.profile or {}) if profile is None else profile)
    _check_unit(model, described.effort_unit, None if isinstance(profile, Profile) else profile)
    return described


def open_for_model(log: LogSource, model: Model, profile: ProfileSource = None) -> Log:
    """Open a log with the model's joints, and with the profile that `profile_for_model` gives."""
    opened = open_log(log, profile_for_model(model, profile), model.joints)
    _check_unit(model, opened.effort_unit, opened.path)
    return opened


def _check_unit(model: Model, unit: str | None, where: object) -> None:
    calibrated = (model.profile or {}).get("effort_unit")
    if unit and calibrated and unit != calibrated:
        raise InputError(
            f"the effort is in {unit}, but the model was calibrated on effort in {calibrated}", where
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


def _with_picture(result: Result, model: Model, pose: Array | None, findings: Sequence[Finding]) -> Result:
    if not isinstance(model, MonitorModel) or model.robot is None or pose is None:
        return result
    flagged = [joint for joint in model.joints if any(joint in finding.joints for finding in findings)]
    first, *rest = result.outcome.sections
    first = Section(first.title, [*first.exhibits, arm_picture(model.robot, pose, flagged)])
    return replace(result, outcome=replace(result.outcome, sections=[first, *rest]))
