"""The verdict on a stream that a monitor has watched, for a log and a live node alike."""

from collections.abc import Sequence

from bench.core.display import counted
from bench.core.findings import Finding, Problem
from bench.core.outcome import Check, Outcome, Result
from bench.diagnosis.isolation.alarms import PLANT_KINDS
from bench.diagnosis.protocol import Model, Monitor
from bench.diagnosis.reporting.exhibits import finding_sections

NAMED_FINDINGS = 3


def judge(
    name: str, model: Model, monitor: Monitor, problems: Sequence[Problem] = (), command: Sequence[str] = ()
) -> Result:
    """Healthy, a fault found, or not judged. ``problems`` are those of the file or the transport.

    A fatal problem rules out healthy, but does not hide a fault that was found before it.
    """
    findings, problems = monitor.findings, [*problems, *monitor.problems]
    fatal = next(
        (problem.message for problem in problems if problem.fatal), None if monitor.rows else "no rows came"
    )
    checks = [] if fatal and not findings else _checks(model, findings)
    outcome = Outcome(
        _summary(findings, problems, monitor.rows),
        {"findings": len(findings), "problems": len(problems), "samples": monitor.rows},
        [finding_sections(findings, problems, ())[0], *monitor.sections()[1:]],
        {"findings": findings, "problems": problems, "unobservable": list(model.unobservable)},
        incomplete=None if findings else fatal,
    )
    return Result(name, outcome, checks, command, words=("Healthy", "Fault found"))


def headline(finding: Finding) -> str:
    """A finding in a few words: ``position bias on elbow at 4.000 s``."""
    what = finding.kind if finding.kind in PLANT_KINDS else f"{finding.signal} {finding.kind}"
    where = f" on {', '.join(finding.joints)}" if finding.joints else ""
    return f"{what}{where} at {finding.time:.3f} s"


def _checks(model: Model, findings: Sequence[Finding]) -> list[Check]:
    """One for each joint, and one for the wrench and the load if the model can see either."""
    checks = [_check(joint, [each for each in findings if joint in each.joints]) for joint in model.joints]
    rest = [each for each in findings if not set(each.joints) & set(model.joints)]
    no_wrench = any(
        each.signal == "wrench" and not (each.kinds or each.joints) for each in model.unobservable
    )
    no_load = any("payload" in each.kinds for each in model.unobservable)
    if rest or not (no_wrench and no_load):
        checks.append(_check("load" if no_wrench else "wrench" if no_load else "wrench and load", rest))
    return checks


def _check(name: str, findings: Sequence[Finding]) -> Check:
    return Check(name, not findings, "; ".join(map(headline, findings)) or "no finding")


def _summary(findings: Sequence[Finding], problems: Sequence[Problem], rows: int) -> str:
    summary = f"No fault was found in {counted(rows, 'sample')}."
    if findings:
        more = [f"{len(findings) - NAMED_FINDINGS} more"] if len(findings) > NAMED_FINDINGS else []
        named = "; ".join([*map(headline, findings[:NAMED_FINDINGS]), *more])
        summary = f"{counted(len(findings), 'finding')}: {named}."
    return summary + (f" The recording has {counted(len(problems), 'problem')}." if problems else "")
