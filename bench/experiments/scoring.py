"""Scores a monitor's findings against the ground truth."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from math import inf

from bench.core.findings import Event, Finding
from bench.faults.fault import STAMP_TOLERANCE

SHORTEST_GRACE = 1.0
LONGEST_GRACE = 10.0
"""Seconds. After its end, a fault explains findings for as long again as it lasted, within these bounds."""

SAME_IN_THE_DATA = {("position", "drift"), ("velocity", "bias")}
"""Position gains on integrated velocity at a steady rate in both cases, so each counts as the other."""

NOT_A_SENSOR = ("joint_zero", "base", "tool", "payload", "contact")


@dataclass(frozen=True)
class Verdict:
    """What became of one fault.

    Attributes:
        finding: The first finding that reported it, or None if it was missed.
        isolated: Whether it was first reported on exactly its joints.
    """

    event: Event
    finding: Finding | None
    isolated: bool

    @property
    def delay(self) -> float | None:
        """Seconds from the fault's start to its finding, to the microsecond."""
        return None if self.finding is None else max(0.0, round(self.finding.time - self.event.start, 6))

    @property
    def identified(self) -> bool:
        """Whether it was isolated, with the right signal and kind as well."""
        if self.finding is None or not self.isolated:
            return False
        found = (self.finding.signal, self.finding.kind)
        truth = (self.event.signal or self.finding.signal, self.event.kind)
        return found == truth or {found, truth} == SAME_IN_THE_DATA


@dataclass(frozen=True)
class Matching:
    """A verdict for each fault, in the order given, and the findings that no fault explains."""

    verdicts: list[Verdict]
    false_alarms: list[Finding]


def match(findings: Iterable[Finding], events: Sequence[Event]) -> Matching:
    """Attribute one episode's findings, each in its last refinement, to its faults."""
    reports: dict[int, Verdict] = {}
    false_alarms: list[Finding] = []
    for finding in sorted(findings, key=lambda finding: finding.time):
        related = [index for index, event in enumerate(events) if _explains(event, finding)]
        if not related:
            false_alarms.append(finding)
        news = _first_reported(finding, {index: events[index] for index in related if index not in reports})
        for index, event in news.items():
            misdirected = any(alarm.time >= event.start - STAMP_TOLERANCE for alarm in false_alarms)
            reports[index] = Verdict(event, finding, _is_exact(finding, event, news) and not misdirected)
    verdicts = [reports.get(index, Verdict(event, None, False)) for index, event in enumerate(events)]
    return Matching(verdicts, false_alarms)


def _explains(event: Event, finding: Finding) -> bool:
    """Whether the finding came while the fault acted, or soon after, and points at it."""
    last = inf
    if event.end is not None:
        last = event.end + min(max(event.end - event.start, SHORTEST_GRACE), LONGEST_GRACE)
    if not event.start - STAMP_TOLERANCE <= finding.time <= last:
        return False
    if not event.joints:
        return finding.kind in (*NOT_A_SENSOR, "unknown")
    return not set(event.joints).isdisjoint(finding.joints)


def _first_reported(finding: Finding, unreported: dict[int, Event]) -> dict[int, Event]:
    """The faults that the finding reports. It cannot also redeem an older miss on the same joints."""
    return {
        index: event
        for index, event in unreported.items()
        if not any(_hides(other, event, finding) for other in unreported.values())
    }


def _hides(rival: Event, event: Event, finding: Finding) -> bool:
    """Whether ``rival`` accounts for all that the finding says of ``event``, and is the likelier cause."""
    if not (rival.joints and event.joints) and rival.kind != event.kind:
        return finding.kind == rival.kind
    named = set(event.joints) & set(finding.joints)
    return rival.start > event.start + STAMP_TOLERANCE and named <= set(rival.joints)


def _is_exact(finding: Finding, event: Event, together: dict[int, Event]) -> bool:
    """Faults that are reported together share a finding; one without joints must blame no sensor."""
    if not event.joints:
        return finding.kind in NOT_A_SENSOR
    faulty = {joint for each in together.values() for joint in each.joints}
    return set(event.joints) <= set(finding.joints) <= faulty


@dataclass(frozen=True)
class Score:
    """Totals over any number of episodes. Scores add, so a campaign needs no memory for them."""

    faults: int = 0
    detected: int = 0
    isolated: int = 0
    identified: int = 0
    false_alarms: int = 0
    longest_delay: float = 0.0
    total_delay: float = 0.0
    seconds: float = 0.0

    def __add__(self, other: Score) -> Score:
        return Score(
            self.faults + other.faults,
            self.detected + other.detected,
            self.isolated + other.isolated,
            self.identified + other.identified,
            self.false_alarms + other.false_alarms,
            max(self.longest_delay, other.longest_delay),
            self.total_delay + other.total_delay,
            self.seconds + other.seconds,
        )

    def metrics(self) -> dict[str, float | None]:
        """The figures that `METRICS` describes. One with nothing to measure is None, and so never passes."""
        all_found = 0 < self.faults == self.detected
        return {
            "isolation_rate": self.isolated / self.faults if self.faults else None,
            "identification_rate": self.identified / self.faults if self.faults else None,
            "detection_rate": self.detected / self.faults if self.faults else None,
            "detection_delay": self.longest_delay if all_found else None,
            "mean_detection_delay": self.total_delay / self.detected if self.detected else None,
            "false_alarms": self.false_alarms,
            "false_alarms_per_hour": 3600 * self.false_alarms / self.seconds if self.seconds else None,
        }


METRICS = {
    "isolation_rate": "Share of faults first reported on exactly their joints",
    "identification_rate": "Share of faults isolated with the right signal and kind as well",
    "detection_rate": "Share of faults reported at all",
    "detection_delay": "Longest time from a fault to its finding, s; null if a fault was missed",
    "mean_detection_delay": "Mean time from a fault to its finding, s, over those reported",
    "false_alarms": "Findings that no fault explains",
    "false_alarms_per_hour": "The same, for each hour of signals",
}


def score(findings: Iterable[Finding], events: Sequence[Event], duration: float = 0.0) -> Score:
    """Score one episode that lasted ``duration`` seconds."""
    matching = match(findings, events)
    delays = [verdict.delay for verdict in matching.verdicts if verdict.delay is not None]
    return Score(
        faults=len(events),
        detected=len(delays),
        isolated=sum(verdict.isolated for verdict in matching.verdicts),
        identified=sum(verdict.identified for verdict in matching.verdicts),
        false_alarms=len(matching.false_alarms),
        longest_delay=max(delays, default=0.0),
        total_delay=sum(delays),
        seconds=duration,
    )
