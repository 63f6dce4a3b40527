"""Calibrating a monitor on healthy logs, and judging a log with it."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from bench.api.command import command_line
from bench.core.errors import InputError
from bench.core.exhibits import Section
from bench.core.files import PathLike, protect_inputs
from bench.core.findings import Finding, Problem
from bench.core.outcome import Result
from bench.core.samples import Array
from bench.core.settings import parse
from bench.diagnosis import calibration
from bench.diagnosis.model import MonitorModel
from bench.diagnosis.protocol import Model, Unobservable, load_model
from bench.diagnosis.reporting.verdict import judge
from bench.diagnosis.settings import MonitorSettings
from bench.logs import Log, open_log
from bench.logs.profile import Profile, load_profile
from bench.report import clear_report, write_report
from bench.robots.picture import arm_picture

__all__ = ["calibrate", "diagnose", "load_model"]

ProfileSource = Profile | PathLike | None


@dataclass(frozen=True)
class Diagnosis:
    """What a monitor made of a log.

    Attributes:
        problems: The defects of the recording.
        unobservable: What the monitor could not have seen.
        result: The verdict, as the report shows it.
        report: The page, if one was written.
    """

    findings: Sequence[Finding]
    problems: Sequence[Problem]
    unobservable: Sequence[Unobservable]
    result: Result
    report: Path | None = None

    @property
    def exit_code(self) -> int:
        """0 if it is healthy, 1 if a fault was found, and 3 if the log could not be judged to its end."""
        return self.result.exit_code

    @property
    def judged(self) -> Mapping[str, float]:
        """The fraction of the time for which each watched signal was judged."""
        return self.result.outcome.details["judged"]

    @property
    def healthy(self) -> bool:
        return self.result.passed


def calibrate(
    logs: PathLike | Sequence[PathLike],
    model: PathLike | None = None,
    profile: ProfileSource = None,
    **settings: Any,
) -> MonitorModel:
    """Learn a monitor from healthy logs of one arm.

    Args:
        model: Where to save it.
        profile: Describes the robot and its logs. The model remembers it.
        settings: The keys of `MonitorSettings`, such as ``margin=3``.
    """
    paths = [Path(each) for each in ([logs] if isinstance(logs, str | os.PathLike) else logs)]
    if not paths:
        raise InputError("give at least one healthy log")
    chosen, described = parse(MonitorSettings, settings), load_profile(profile)
    if model:
        protect_inputs(Path(model), [*paths, *_files_of(profile), *_files_of(described.robot)])
    first = open_log(paths[0], described)
    opened = [first, *(open_log(path, described, first.joints) for path in paths[1:])]
    remembered = described.portable() | _conventions(opened)
    try:
        learnt = calibration.calibrate(
            (log.blocks() for log in opened), described.load_robot(), chosen, remembered
        )
    except InputError as error:
        raise (
            error if error.where or error.key else InputError(error.message, ", ".join(map(str, paths)))
        ) from None
    if model:
        learnt.save(Path(model))
    return replace(
        learnt, problems=[[*log.problems, *own] for log, own in zip(opened, learnt.problems, strict=True)]
    )


def diagnose(
    log: PathLike, model: Model | PathLike, profile: ProfileSource = None, out: PathLike | None = None
) -> Diagnosis:
    """Run a calibrated monitor or a trained classifier over a log, in flat memory.

    Args:
        profile: Replaces the profile that the model remembers.
        out: A folder for ``report.html``, ``result.json`` and ``junit.xml``.
    """
    inputs = [Path(log), *_files_of(model), *_files_of(profile)]
    if out:
        clear_report(Path(out), inputs)
    loaded = load_model(Path(model)) if isinstance(model, str | os.PathLike) else model
    opened, monitor, pose = open_for_model(log, loaded, profile), loaded.monitor(trace=bool(out)), None
    for block in opened.blocks():
        monitor.feed(block)
        if block.position is not None and len(block) and (abs(block.position[-1]) < 1e3).all():
            pose = block.position[-1]
    monitor.finish()
    options = {"model": model, "profile": profile, "out": out}
    files = {option: value for option, value in options.items() if _files_of(value)}
    command = command_line("diagnose", log, **files)
    result = judge(Path(log).name, loaded, monitor, opened.problems, command)
    report = (
        write_report(Path(out), _with_picture(result, loaded, pose, monitor.findings), inputs)
        if out
        else None
    )
    return Diagnosis(
        monitor.findings, result.outcome.details["problems"], loaded.unobservable, result, report
    )


def profile_for_model(model: Model, profile: ProfileSource = None) -> Profile:
    """The given profile, or else the one that the model remembers. Another effort unit is refused."""
    described = load_profile(dict(model.profile or {}) if profile is None else profile)
    _check_unit(model, described.effort_unit, None if isinstance(profile, Profile) else profile)
    return described


def open_for_model(log: PathLike, model: Model, profile: ProfileSource = None) -> Log:
    """Open a log with the model's joints, and with the profile that `profile_for_model` gives."""
    opened = open_log(log, profile_for_model(model, profile), model.joints)
    _check_unit(model, opened.effort_unit, log)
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


def _files_of(source: object) -> list[Path]:
    return [Path(source)] if isinstance(source, str | os.PathLike) else []


def _with_picture(result: Result, model: Model, pose: Array | None, findings: Sequence[Finding]) -> Result:
    if not isinstance(model, MonitorModel) or model.robot is None or pose is None:
        return result
    flagged = [joint for joint in model.joints if any(joint in finding.joints for finding in findings)]
    first, *rest = result.outcome.sections
    first = Section(first.title, [*first.exhibits, arm_picture(model.robot, pose, flagged)])
    return replace(result, outcome=replace(result.outcome, sections=[first, *rest]))
