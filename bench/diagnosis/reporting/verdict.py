"""The verdict on a stream that a monitor has watched, for a log and a live node alike."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import NamedTuple

from bench.core.display import counted
from bench.core.errors import InputError
from bench.core.findings import Finding, Problem
from bench.core.outcome import Check, Outcome, Result
from bench.core.units import NUMBER, Metric
from bench.diagnosis.causes.payload import Payload
from bench.diagnosis.protocol import Model, Monitor
from bench.diagnosis.reporting.exhibits import finding_note, finding_sections
from bench.diagnosis.reporting.wording import headline
from bench.stream.judged import JudgedTime, refusal

NAMED_FINDINGS = 3
"""The summary names so many findings, and counts the rest."""
METRICS = {
    "findings": Metric(NUMBER, "Faults and events that the monitor found."),
    "problems": Metric(NUMBER, "Defects of the recording, not of the arm.", "Problems of the recording"),
    "samples": Metric(NUMBER, "The rows that were judged."),
}


class Record(NamedTuple):
    """What a monitor had seen when it was reset, which still counts in the verdict."""

    findings: Sequence[Finding] = ()
    problems: Sequence[Problem] = ()
    rows: int = 0
    judged: JudgedTime = JudgedTime()

    def including(self, monitor: Monitor) -> "Record":
        """This record and the monitor's stream so far. A problem that ended with a reset is not fatal."""
        findings = [replace(each, number=len(self.findings) + each.number) for each in monitor.findings]
        problems = [replace(each, fatal=False) for each in self.problems] + monitor.problems
        return Record(
            [*self.findings, *findings],
            problems,
            self.rows + monitor.rows,
            self.judged + monitor.judged,
        )


def judge(
    name: str,
    model: Model,
    monitor: Monitor,
    problems: Sequence[Problem] = (),
    command: Sequence[str] = (),
    *,
    ignore: Collection[str] = (),
    silence: float | None = None,
    earlier: Record | None = None,
) -> Result:
    """Healthy, a fault found, or too little judged. A fatal problem does not hide a fault that was found.

    Args:
        problems: Those of the file or the transport.
        ignore: The signals that the user leaves out.
        silence: None for a log. For a live watch, its seconds before the first row and after the last.
        earlier: What came before the last reset.

    Raises:
        InputError: If the stream cannot be what it claims to be.
    """
    record = (earlier or Record()).including(monitor)
    findings, problems = record.findings, [*problems, *record.problems]
    if mismatch := refusal(problems):
        raise InputError(mismatch.message, name)
    if record.rows and (shortfall := record.judged.shortfall(ignore, silence)):
        problems.append(shortfall)
    fatal = "; ".join(each.message for each in problems if each.fatal) or (
        None if record.rows else "no rows came"
    )
    judged, start = record.judged.shares(ignore, silence), record.judged.span[0]
    checks = [] if fatal and not findings else _checks(model, findings, start)
    outcome = Outcome(
        _summary(findings, problems, record.rows, fatal, start),
        {"findings": len(findings), "problems": len(problems), "samples": record.rows},
        finding_sections(
            findings, problems, model.unobservable, start, judged, getattr(monitor, "trace", None)
        ),
        {
            "judged": judged,
            "start": start,
            "end": record.judged.span[1],
            "findings": findings,
            "problems": problems,
            "unobservable": list(model.unobservable),
        },
        incomplete=None if findings else fatal,
    )
    return Result(name, outcome, checks, command, words=("Healthy", "Fault found"), meanings=METRICS)


def _checks(model: Model, findings: Sequence[Finding], start: float) -> list[Check]:
    """One for each joint, and one for the wrench and the load if the model can see either."""

    def check(name: str, own: Sequence[Finding]) -> Check:
        if not own:
            return Check(name, True, "no finding")
        named = "; ".join(headline(each, start) for each in own)
        return Check(name, False, named, note=finding_note("", own[0], findings))

    checks = [check(joint, [each for each in findings if joint in each.joints]) for joint in model.joints]
    rest = [each for each in findings if not set(each.joints) & set(model.joints)]
    no_wrench = any(
        each.signal == "wrench" and not (each.kinds or each.joints) for each in model.unobservable
    )
    no_load = any(Payload.kind in each.kinds for each in model.unobservable)
    if rest or not (no_wrench and no_load):
        checks.append(check("load" if no_wrench else "wrench" if no_load else "wrench and load", rest))
    return checks


def _summary(
    findings: Sequence[Finding], problems: Sequence[Problem], rows: int, fatal: str | None, start: float
) -> str:
    summary = f"No fault was found in {counted(rows, 'sample')}"
    summary += ", but that is too little to call the arm healthy." if fatal else "."
    if findings:
        more = [f"{len(findings) - NAMED_FINDINGS} more"] if len(findings) > NAMED_FINDINGS else []
        named = "; ".join([*(headline(each, start) for each in findings[:NAMED_FINDINGS]), *more])
        summary = f"{counted(len(findings), 'finding')}: {named}."
    return summary + (f" The recording has {counted(len(problems), 'problem')}." if problems else "")
