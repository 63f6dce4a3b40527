"""The metrics and the report of findings that were scored against labelled events."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from statistics import median

from bench.core.display import counted
from bench.core.exhibits import Band, Cell, Colour, Exhibit, Panel, Plot, Points, Section, Table
from bench.core.findings import Event, Finding
from bench.core.outcome import Outcome
from bench.core.uncertainty import share_error
from bench.core.units import NUMBER, Label, Metric, Quantity
from bench.diagnosis.reporting.wording import fault_name, subject
from bench.experiments import scoring
from bench.experiments.labels import Recording
from bench.experiments.scoring import Attribution, Matching, Score

METRICS = {
    **scoring.METRICS,
    "median_detection_delay": Metric("s", "Median time from an event to its finding, over those reported."),
    "repeated_findings": Metric(NUMBER, "Further findings for events that had been reported already."),
}
PLOTTED_LOGS = 8
PLOTTED_EVENTS = 300


@dataclass(frozen=True)
class ScoredLog:
    """The events and findings of one log, and how they match."""

    recording: Recording
    findings: Sequence[Finding]
    matching: Matching

    @property
    def repeats(self) -> int:
        counted_once = [*self.matching.false_alarms, *(each.finding for each in self.matching.faults)]
        return len(set(map(id, self.findings)) - set(map(id, counted_once)))


def outcome(logs: Sequence[ScoredLog]) -> Outcome:
    total = sum((Score.of(log.matching, log.recording.end - log.recording.start) for log in logs), Score())
    faults = [fault for log in logs for fault in log.matching.faults]
    delays = [fault.delay for fault in faults if fault.delay is not None]
    metrics = total.metrics() | {
        "median_detection_delay": median(delays) if delays else None,
        "repeated_findings": sum(log.repeats for log in logs),
    }
    # Labels that do not say where or what cannot show that a finding was right about it.
    if not all(fault.event.joints or fault.event.kind for fault in faults):
        metrics["isolation_rate"] = None
    if not all(fault.event.kind for fault in faults):
        metrics["identification_rate"] = None
    speed = f", with a median delay of {Quantity(1000 * median(delays), 'ms')}" if delays else ""
    summary = (
        f"The findings cover {total.detected:,} of {counted(total.faults, 'labelled event')}{speed}. "
        f"They include {counted(total.false_alarms, 'false alarm')} in {Quantity(total.seconds, 's')}."
    )
    details = {
        "events": [
            {
                "log": log.recording.path,
                **asdict(fault.event),
                "detected": fault.detected,
                "delay": fault.delay,
            }
            for log in logs
            for fault in log.matching.faults
        ],
        "findings": [
            {"log": log.recording.path, **asdict(each), "false_alarm": id(each) in false}
            for log in logs
            for false in [set(map(id, log.matching.false_alarms))]
            for each in log.findings
        ],
    }
    rates = {name: rate for name, rate in metrics.items() if name.endswith("_rate") and rate is not None}
    errors = {name: share_error(rate, total.faults) for name, rate in rates.items()}
    sections = [
        Section("Events and findings over time", [_timeline(log) for log in logs[:PLOTTED_LOGS]]),
        Section("Event by event", _tables(logs)),
    ]
    return Outcome(summary, metrics, sections, details, errors)


def _timeline(log: ScoredLog) -> Plot:
    start, end = log.recording.start, log.recording.end
    faults = log.matching.faults
    bands = [
        Band("x", fault.event.start - start, (fault.event.end or end) - start, "", _colour(fault))
        for fault in faults[:PLOTTED_EVENTS]
    ]
    found = [(fault.finding.time - start, 1000 * (fault.delay or 0)) for fault in faults if fault.finding]
    false = [(each.time - start, 0.0) for each in log.matching.false_alarms]
    marks = [
        Points(*zip(*points, strict=True), label, colour, size=30)  # type: ignore[call-arg, arg-type, misc]
        for points, label, colour in (
            (found, "first finding of an event", "ink"),
            (false, "false alarm", "bad"),
        )
        if points
    ]
    caption = "Events that were reported are shaded green, and those that were missed red."
    panel = Panel(Label("Delay", "ms"), [*bands, *marks])
    return Plot(log.recording.path.name, Label("Time from the log's start", "s"), [panel], caption)


def _colour(fault: Attribution) -> Colour:
    return "good" if fault.detected else "bad"


def _tables(logs: Sequence[ScoredLog]) -> list[Exhibit]:
    faults = [(log.recording, fault) for log in logs for fault in log.matching.faults]
    faults.sort(key=lambda pair: pair[1].detected)
    when = Label("From the log's start", "s"), Label("Stamp", "s")
    tables: list[Exhibit] = [
        Table(
            "Labelled events",
            ("Log", *when, "Label", "Reported as", Label("Delay", "ms")),
            [[*_place(recording, fault.event.start), *_fate(fault)] for recording, fault in faults],
            "Those that were missed come first.",
            marked=[place for place, (_, fault) in enumerate(faults) if not fault.detected],
        )
    ]
    alarms = [[*_place(log.recording, a.time), subject(a)] for log in logs for a in log.matching.false_alarms]
    return [*tables, Table("False alarms", ("Log", *when, "Reported as"), alarms)] if alarms else tables


def _place(recording: Recording, stamp: float) -> list[Cell]:
    return [recording.path.name, f"{stamp - recording.start:.3f}", f"{stamp:.3f}"]


def _fate(fault: Attribution) -> list[Cell]:
    event: Event = fault.event
    label = fault_name(event.kind or "event", event.signal, event.joints)
    if fault.finding is None or fault.delay is None:
        return [label, "missed", None]
    return [label, subject(fault.finding) + ", too late" * fault.late, 1000 * fault.delay]
