"""Scoring a monitor, or another tool's findings, against labelled events."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from bench.api.command import command_line
from bench.api.diagnose import diagnose_log
from bench.api.monitor import ProfileSource, choose_model, open_for_model
from bench.core.errors import InputError
from bench.core.files import PathLike
from bench.core.findings import Event
from bench.core.outcome import Result
from bench.core.outputs import paths_among
from bench.diagnosis.protocol import Model
from bench.experiments.labelled_outcome import METRICS, ScoredLog, outcome
from bench.experiments.labels import Recording, events_of_labels, read_events, read_findings
from bench.experiments.scoring import DEADLINE, match
from bench.logs import Log, LogSource, open_log
from bench.report import report_folder
from bench.stream.guard import StreamGuard

__all__ = ["score"]


def score(
    *logs: LogSource,
    model: Model | PathLike | None = None,
    events: PathLike | None = None,
    label: str | None = None,
    findings: PathLike | None = None,
    monitor: str | None = None,
    healthy: Sequence[LogSource] = (),
    profile: ProfileSource = None,
    within: float = DEADLINE,
    out: PathLike | None = None,
    force: bool = False,
) -> Result:
    """Measure recall, delay and false alarms against labelled events. The result has the ``metrics``.

    Args:
        model: A calibrated monitor or a trained classifier.
        events: A table with the columns ``start`` and ``end``, and any of ``kind``, ``joints`` and ``log``.
        label: In place of ``events``, the logs' column that is not zero during an event.
        findings: Another tool's output, to score instead. It has ``time``, and the same optional columns.
        monitor: Your own class in the model's place, as ``FILE.py:NAME`` or ``module:NAME``.
        healthy: Logs for that class's ``calibrate``.
        profile: Default: the one that the model remembers.
        within: Seconds from an event's start in which it must be reported.
        out: A folder for the report.
        force: Replace files in ``out`` that are no earlier report of this command.
    """
    if not logs:
        raise InputError("give at least one log")
    if (events is None) == (label is None):
        raise InputError("give the labelled events with either --events or --label")
    if findings and monitor:
        raise InputError("give either --findings or --monitor")
    if not within > 0:
        raise InputError(f"give a positive number of seconds, not {within:g}", "--within")
    inputs = [*logs, events, findings, model, profile, *healthy]
    with report_folder(out, "bench score", inputs, force, junit=False) as report:
        loaded = None if findings and not model else choose_model(logs[0], model, profile, monitor, healthy)
        opened = [open_for_model(log, loaded, profile) if loaded else open_log(log, profile) for log in logs]
        diagnoses = [diagnose_log(log, loaded) for log in opened] if loaded and not findings else []
        spans = [each.span for each in diagnoses] or list(map(_span, opened))
        recordings = [Recording(log.path, *span, log.joints) for log, span in zip(opened, spans, strict=True)]
        if events:
            truths = read_events(Path(events), recordings)
        else:
            truths = [_labelled(log, str(label), own) for log, own in zip(opened, recordings, strict=True)]
        claims = (
            read_findings(Path(findings), recordings)
            if findings
            else [list(each.findings) for each in diagnoses]
        )
        own = outcome(
            [
                ScoredLog(recording, claimed, match(claimed, truth, within))
                for recording, claimed, truth in zip(recordings, claims, truths, strict=True)
            ]
        )
        # A count of false alarms means little for a log that was hardly watched.
        unwatched = (
            f"in {each.result.name}, {problem.message}"
            for each in diagnoses
            for problem in each.problems
            if problem.fatal
        )
        files: dict[str, Sequence[object]] = {
            "model": [model],
            "profile": [profile],
            "events": [events],
            "findings": [findings],
            "healthy": healthy,
        }
        options = {name: paths_among(values) for name, values in files.items()}
        command = command_line(
            "score", *paths_among(logs), **options, label=label, monitor=monitor, within=within
        )
        name = opened[0].name if len(opened) == 1 else f"{len(opened)} logs"
        own = replace(own, incomplete=next(unwatched, None))
        result = Result(name, own, (), command, words=("Scored", "Failed"), meanings=METRICS)
        report.write(result)
    return result


def _span(log: Log) -> tuple[float, float]:
    """The first and the last stamp of the usable rows."""
    guard, start, end = StreamGuard(), np.inf, -np.inf
    for block in log.blocks():
        usable = guard.feed(block)[0]
        stamps = usable.time if log.joints else usable.stamps("wrench")
        start, end = stamps.min(initial=start), stamps.max(initial=end)
    if not start <= end:
        raise InputError("the log has no usable row", log.path)
    return float(start), float(end)


def _labelled(log: Log, column: str, recording: Recording) -> list[Event]:
    stamps, labels = log.labels(column)
    usable = (stamps >= recording.start) & (stamps <= recording.end)
    return events_of_labels(stamps[usable], labels[usable].tolist())
