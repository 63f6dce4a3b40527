"""Judging logs with a monitor."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from bench.api.command import command_line
from bench.api.monitor import ProfileSource, choose_model, ignoring, open_for_model, profile_for_model
from bench.core.errors import InputError
from bench.core.exhibits import Section
from bench.core.files import PathLike
from bench.core.findings import Finding, Problem
from bench.core.outcome import Result
from bench.core.outputs import paths_among
from bench.core.progress import track
from bench.core.samples import Array
from bench.diagnosis.condition import measure_condition
from bench.diagnosis.model import MonitorModel
from bench.diagnosis.protocol import Model, Monitor, Unobservable
from bench.diagnosis.reporting.verdict import judge
from bench.diagnosis.reporting.wear import JudgedLog, judge_together
from bench.logs import Log, LogSource, as_logs
from bench.report import report_folder
from bench.robots.picture import arm_picture
from bench.stream.defects import ABSURD
from bench.stream.judged import refusal

__all__ = ["diagnose"]


@dataclass(frozen=True)
class Diagnosis:
    """What a monitor made of a log, or of several.

    Attributes:
        problems: The defects of the recording.
        unobservable: What the monitor could not have seen.
        result: The verdict, as the report shows it.
        span: The log's first stamp and its last.
        report: The page, if one was written.
        logs: If several logs were judged, the diagnosis of each, in the order given.
    """

    findings: Sequence[Finding]
    problems: Sequence[Problem]
    unobservable: Sequence[Unobservable]
    result: Result
    span: tuple[float, float]
    report: Path | None = None
    logs: Sequence["Diagnosis"] = ()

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


def diagnose(
    log: LogSource | Iterable[LogSource],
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
        log: A file, `Samples`, a data frame or a mapping of arrays. With a list of them, the result also
            follows friction, backlash and payload from log to log.
        profile: Replaces the profile that the model remembers.
        out: A folder for ``report.html``, ``result.json`` and ``junit.xml``.
        monitor: Your detector, as ``FILE.py:NAME``. A ``model`` then only lends it the robot and the profile.
        healthy: Logs for that detector's ``calibrate``.
        ignore: Signals to leave out, besides those that the profile names.
        force: Replace files in ``out`` that are not a report of this command.
    """
    sources, healthy = as_logs(log), as_logs(healthy)
    if not sources:
        raise InputError("give at least one log")
    with report_folder(out, "bench diagnose", [*sources, model, profile, *healthy], force) as report:
        loaded = choose_model(sources[0], model, profile, monitor, healthy)
        described = ignoring(profile_for_model(loaded, profile), ignore)
        logs = (open_for_model(source, loaded, described) for source in sources)
        if len(sources) == 1:
            diagnosis = diagnose_log(next(logs), loaded, pictures=bool(out))
        else:
            diagnosis = _diagnose_together(track(logs, "Logs", len(sources)), loaded)
        files: dict[str, Iterable[object]] = {
            "model": [model],
            "profile": [profile],
            "out": [out],
            "healthy": healthy,
        }
        options = {option: paths_among(values) for option, values in files.items()}
        command = command_line(
            "diagnose", *paths_among(sources), **options, monitor=monitor, ignore=list(ignore)
        )
        result = replace(diagnosis.result, command=command)
        return replace(diagnosis, result=result, report=report.write(result))


def diagnose_log(log: Log, model: Model, pictures: bool = False) -> Diagnosis:
    """The verdict on one open log. With ``pictures``, its result holds the plots for a report."""
    monitor, pose = _watch(log, model, trace=pictures)
    result = judge(log.name, model, monitor, log.problems, ignore=log.profile.ignore)
    if pictures:
        result = _with_picture(result, model, pose, monitor.findings)
    problems = result.outcome.details["problems"]
    return Diagnosis(monitor.findings, problems, model.unobservable, result, monitor.judged.span)


def _diagnose_together(logs: Iterable[Log], model: Model) -> Diagnosis:
    each, judged = list[Diagnosis](), []
    for log in logs:
        each.append(diagnose_log(log, model))
        condition = measure_condition(model, log.blocks()) if isinstance(model, MonitorModel) else None
        judged.append(JudgedLog(log.path, each[-1].result, each[-1].span[0], condition))
    findings = [finding for own in each for finding in own.findings]
    problems = [problem for own in each for problem in own.problems]
    span = min(own.span[0] for own in each), max(own.span[1] for own in each)
    return Diagnosis(findings, problems, model.unobservable, judge_together(judged), span, logs=each)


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


def _with_picture(result: Result, model: Model, pose: Array | None, findings: Sequence[Finding]) -> Result:
    if not isinstance(model, MonitorModel) or model.robot is None or pose is None:
        return result
    flagged = [joint for joint in model.joints if any(joint in finding.joints for finding in findings)]
    first, *rest = result.outcome.sections
    first = Section(first.title, [*first.exhibits, arm_picture(model.robot, pose, flagged)])
    return replace(result, outcome=replace(result.outcome, sections=[first, *rest]))
