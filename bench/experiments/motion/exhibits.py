"""The parts of a motion report that need the ground truth."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from bench.core.exhibits import Cell, Exhibit, Layer, Line, Note, Panel, Plot, Rule, Section, Table
from bench.core.findings import Event, Finding
from bench.core.outcome import Metrics
from bench.core.units import Label, metric_label
from bench.diagnosis.reporting.exhibits import finding_note
from bench.diagnosis.reporting.signal_plots import fault_bands, finding_rules, time_axis
from bench.diagnosis.reporting.wording import fault_name, moment, subject
from bench.experiments import scoring
from bench.experiments.motion.results import ALL_METRICS, EpisodeResult
from bench.robots import Robot
from bench.robots.obstacles import Obstacle
from bench.robots.picture import arm_picture

ALWAYS_LISTED = ("detection_delay", "false_alarms", "tool_error")


def episodes_section(
    listed: Sequence[EpisodeResult],
    total: int,
    shown: int,
    unmet: Callable[[Metrics], list[str]] = lambda metrics: [],
) -> Section:
    """A row for each listed episode, with every metric on which any of them misses an expectation."""
    measured = [result.metrics() for result in listed]
    missed = [unmet(metrics) for metrics in measured]
    names = list(dict.fromkeys([*(name for own in missed for name in own), *ALWAYS_LISTED]))
    rows: list[list[Cell]] = [
        [
            Note(str(result.index), _title(result)) if result.index == shown else str(result.index),
            f"{result.score.isolated} of {result.score.faults}" if result.events else "no fault",
            *map(metrics.get, names),
            result.failed or result.incomplete or _lapse(result),
        ]
        for result, metrics in zip(listed, measured, strict=True)
    ]
    columns = ["Episode", "Faults isolated", *(metric_label(n, ALL_METRICS.get(n)) for n in names), "Remark"]
    failed = [
        index for index, result in enumerate(listed) if missed[index] or result.failure or result.incomplete
    ]
    caption = f"Any that went wrong come first. The sections below show episode {shown}."
    return Section("Episodes", [Table(f"{total:,} episodes", columns, rows, caption, failed)])


def fault_tables(
    findings: Sequence[Finding], events: Sequence[Event], within: float = scoring.DEADLINE, start: float = 0.0
) -> list[Exhibit]:
    """What became of each fault, and the false alarms. Times count from the stamp ``start``."""
    matching = scoring.match(findings, events, within)
    tables: list[Exhibit] = []
    if faults := matching.faults:
        columns = ["Fault", "Began at", "Reported as", Label("Delay", "ms"), "Verdict"]
        rows: list[list[Cell]] = [
            [
                fault_name(fault.event.kind, fault.event.signal, fault.event.joints),
                moment(fault.event.start, start),
                _link(fault.finding, findings) if fault.finding else None,
                None if fault.delay is None else 1000 * fault.delay,
                _verdict(fault, within),
            ]
            for fault in faults
        ]
        wrong = [index for index, fault in enumerate(faults) if not fault.isolated]
        caption = "A fault is isolated if its first report names exactly its joints."
        tables.append(Table("Injected faults", columns, rows, caption, wrong))
    if alarms := matching.false_alarms:
        rows = [[moment(each.time, start), _link(each, findings)] for each in alarms]
        tables.append(Table("False alarms", ["Detected at", "Reported as"], rows, marked=range(len(rows))))
    return tables


def truth_section(
    robot: Robot, result: EpisodeResult, obstacles: Sequence[Obstacle] = (), monitored: bool = True
) -> Section:
    """The arm with what happened to it, and how far its tool strayed. With no monitor, nothing is missed."""
    exhibits = fault_tables(result.findings, result.events, result.within) if monitored else []
    outline = result.tracking.outline
    if outline and len(outline.time):
        named = {joint for finding in result.findings for joint in finding.joints}
        flagged = [joint for joint in robot.joints if joint in named]
        error = Line(outline.time, 1000 * outline.tool_error)
        marks = list(_marks(result, max(result.seconds, outline.time[-1])))
        panels = [
            Panel(Label("Distance from the planned tool point", "mm"), [error, *marks], metric="tool_error")
        ]
        unnamed = [replace(mark, label="") for mark in marks]
        if obstacles or outline.contact_force.any():
            force = Line(outline.time, outline.contact_force)
            panels.append(Panel(Label("Contact force", "N"), [force, *unnamed], metric="contact_force"))
        speed = Line(outline.time, outline.tool_speed)
        panels.append(Panel(Label("Speed", "m/s"), [speed, *unnamed], metric="tool_speed"))
        caption = "This is ground truth, which the monitor never sees."
        exhibits += [
            Plot("What the tool really did", time_axis(), panels, caption),
            arm_picture(robot, outline.pose, flagged, outline.tool_path, obstacles),
        ]
    return Section(_title(result), exhibits)


def _title(result: EpisodeResult) -> str:
    return "The arm and its faults" if result.events else "The arm"


def _marks(result: EpisodeResult, end: float) -> Iterator[Layer]:
    yield from fault_bands(result.events, 0.0, end)
    yield from finding_rules(result.findings)
    if result.stop:
        yield Rule("x", result.stop.began, "brakes on", "ink")
        if result.stop.standstill is not None:
            yield Rule("x", result.stop.standstill, "standstill", "good")


def _lapse(result: EpisodeResult) -> str:
    """What the monitor got wrong first in an episode, if anything."""
    faults = scoring.match(result.findings, result.events, result.within).faults
    return next((f"fault {_verdict(each, result.within)}" for each in faults if not each.isolated), "")


def _link(finding: Finding, findings: Sequence[Finding]) -> Note:
    return finding_note(subject(finding), finding, findings)


def _verdict(fault: scoring.Attribution, within: float) -> str:
    if fault.finding is None:
        return "missed"
    if fault.late:
        return f"reported after the deadline of {within:g} s"
    return "isolated" if fault.isolated else "detected, but not isolated"
