"""The parts of a motion report that need the ground truth."""

from collections.abc import Sequence

from bench.core.exhibits import Band, Cell, Exhibit, Line, Panel, Plot, Section, Table
from bench.core.findings import Event, Finding
from bench.experiments.motion.results import EpisodeResult
from bench.experiments.scoring import Verdict, match
from bench.robots import Robot
from bench.robots.picture import arm_picture


def episodes_section(listed: Sequence[EpisodeResult], total: int, shown: int) -> Section:
    """A row for each listed episode."""
    rows: list[list[Cell]] = [
        [
            result.index,
            f"{score.isolated} of {score.faults}",
            1000 * score.longest_delay if score.detected else None,
            score.false_alarms,
            1000 * result.tracking.tool_error,
            result.incomplete or "",
        ]
        for result in listed
        for score in [result.score]
    ]
    columns = ["Episode", "Faults isolated", "Longest delay (ms)", "False alarms", "Tool error (mm)", "Note"]
    caption = f"Any that went wrong come first. The sections below show episode {shown}."
    return Section("Episodes", [Table(f"{total:,} episodes", columns, rows, caption)])


def fault_tables(findings: Sequence[Finding], events: Sequence[Event]) -> list[Exhibit]:
    """What became of each fault, and the findings that none explains."""
    matching = match(findings, events)
    tables: list[Exhibit] = []
    if matching.verdicts:
        columns = ["Start (s)", "Fault", "On", "Reported as", "Delay (ms)", "Verdict"]
        tables.append(Table("Injected faults", columns, [_row(verdict) for verdict in matching.verdicts]))
    if alarms := matching.false_alarms:
        rows = [(each.time, f"{each.signal} {each.kind}", ", ".join(each.joints)) for each in alarms]
        tables.append(Table("False alarms", ["Time (s)", "Reported as", "On"], rows))
    return tables


def truth_section(robot: Robot, result: EpisodeResult) -> Section:
    """The arm with what happened to it, and how far its tool strayed."""
    exhibits, outline = fault_tables(result.findings, result.events), result.tracking.outline
    if outline and len(outline.time):
        named = {joint for finding in result.findings for joint in finding.joints}
        flagged = [joint for joint in robot.joints if joint in named]
        faults = [Band("x", event.start, event.end or result.seconds, "fault") for event in result.events]
        panel = Panel("Error (mm)", [*faults, Line(outline.time, 1000 * outline.tool_error)])
        caption = "This is ground truth, which the monitor never sees."
        exhibits += [
            arm_picture(robot, outline.pose, flagged, outline.tool_path),
            Plot("Distance from the planned tool point", "Time (s)", [panel], caption),
        ]
    return Section("The arm and its faults" if result.events else "The arm", exhibits)


def _row(verdict: Verdict) -> list[Cell]:
    event, finding = verdict.event, verdict.finding
    truth: list[Cell] = [event.start, f"{event.signal or ''} {event.kind}".strip(), ", ".join(event.joints)]
    if finding is None or verdict.delay is None:
        return [*truth, None, None, "missed"]
    where = f" on {', '.join(finding.joints)}" if finding.joints else ""
    judged = "isolated" if verdict.isolated else "not isolated"
    return [*truth, f"{finding.signal} {finding.kind}{where}", 1000 * verdict.delay, judged]
