"""Scores a monitor's findings against the ground truth."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from math import inf

import numpy as np

from bench.core.findings import Event, Finding
from bench.core.units import FRACTION, NUMBER, Metric
from bench.faults import KINDS
from bench.faults.fault import STAMP_TOLERANCE

SHORTEST_GRACE = 1.0
LONGEST_GRACE = 10.0
"""Seconds. After its end, a fault explains findings for as long again as it lasted, within these bounds."""

DEADLINE = 20.0
"""Seconds from a fault's start within which it must be reported to count. Given enough time, a monitor
that alarms at random would find every lasting fault. The slowest of our tests decides within half of this."""

SAME_IN_THE_DATA = {("position", "drift"), ("velocity", "bias")}
"""Position gains on integrated velocity at a steady rate in both cases, so each counts as the other."""

UNKNOWN = "unknown"
"""The kind of a finding that names no cause."""


@dataclass(frozen=True)
class Attribution:
    """What became of one fault.

    Attributes:
        finding: The first finding that reported it, or None if it was missed.
        late: Whether that finding came after the deadline.
        isolated: Whether it was first reported in time, and on exactly its joints.
    """

    event: Event
    finding: Finding | None = None
    late: bool = False
    isolated: bool = False

    @property
    def delay(self) -> float | None:
        """Seconds from the fault's start to its finding, to the microsecond."""
        return None if self.finding is None else max(0.0, round(self.finding.time - self.event.start, 6))

    @property
    def detected(self) -> bool:
        """Whether it was reported in time."""
        return self.finding is not None and not self.late

    @property
    def identified(self) -> bool:
        """Whether it was isolated, with the right signal and kind as well.

        Some pairs of causes leave the same signals, so a finding may name one alternative, but not more.
        """
        finding = self.finding
        if finding is None or not self.isolated:
            return False
        truth = (self.event.signal or finding.signal, self.event.kind)
        kinds = (finding.kind, *finding.alternatives) if len(finding.alternatives) == 1 else (finding.kind,)
        named = {(finding.signal, kind) for kind in kinds}
        return truth in named or {(finding.signal, finding.kind), truth} == SAME_IN_THE_DATA


@dataclass(frozen=True)
class Matching:
    """What became of each fault, in the order given, and the findings that blame something healthy."""

    faults: list[Attribution]
    false_alarms: list[Finding]


def match(findings: Iterable[Finding], events: Sequence[Event], within: float = DEADLINE) -> Matching:
    """Attribute one episode's findings, each in its last refinement, to its faults.

    A fault must be reported ``within`` so many seconds of its start.
    """
    opens = np.array([event.start for event in events]) - STAMP_TOLERANCE
    closes = np.array([_last_moment(event) for event in events])
    reports: dict[int, Attribution] = {}
    false_alarms: list[Finding] = []
    for finding in sorted(findings, key=lambda finding: finding.time):
        acting = np.flatnonzero((opens <= finding.time) & (finding.time <= closes)).tolist()
        related = {index: events[index] for index in acting if _points_at(finding, events[index])}
        if not _accounted_for(finding, related.values()):
            false_alarms.append(finding)
        news = _first_reported(finding, {index: related[index] for index in related if index not in reports})
        for index, event in news.items():
            late = finding.time - event.start > within + STAMP_TOLERANCE
            misdirected = bool(false_alarms) and false_alarms[-1].time >= opens[index]
            isolated = _is_exact(finding, event, news) and not (late or misdirected)
            reports[index] = Attribution(event, finding, late, isolated)
    faults = [reports.get(index, Attribution(event)) for index, event in enumerate(events)]
    return Matching(faults, false_alarms)


def _last_moment(event: Event) -> float:
    """The last stamp at which the fault can explain a finding."""
    if event.end is None:
        return inf
    return event.end + min(max(event.end - event.start, SHORTEST_GRACE), LONGEST_GRACE)


@cache
def _blames_a_joint(kind: str) -> bool:
    """Whether a kind is a fault of some joint or sensor, rather than of the whole arm, as a payload is."""
    kinds = KINDS.all()
    return kind in kinds and "joints" in kinds[kind].model_fields


def _points_at(finding: Finding, event: Event) -> bool:
    """Whether the finding names one of the fault's joints or, for a fault of the whole arm, blames none."""
    if event.joints:
        return not set(event.joints).isdisjoint(finding.joints)
    if not event.kind or _blames_a_joint(event.kind):  # A label that does not say where.
        return True
    return event.kind in finding.alternatives or not _blames_a_joint(finding.kind)


def _accounted_for(finding: Finding, related: Iterable[Event]) -> bool:
    """Whether the faults account for every joint that the finding names."""
    faulty = [event.joints or finding.joints for event in related]
    return bool(faulty) and set(finding.joints) <= set().union(*faulty)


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
    """Faults that are reported together share a finding. A fault of the whole arm needs a named cause."""
    if not event.joints:
        return finding.kind != UNKNOWN
    faulty = {joint for each in together.values() for joint in each.joints}
    return set(event.joints) <= set(finding.joints) <= faulty


@dataclass(frozen=True)
class Score:
    """Totals over any number of episodes. Scores add, so a campaign needs no memory for them.

    Attributes:
        reported: The faults that were reported at any time. ``detected`` counts those in time.
    """

    faults: int = 0
    reported: int = 0
    detected: int = 0
    isolated: int = 0
    identified: int = 0
    false_alarms: int = 0
    longest_delay: float = 0.0
    total_delay: float = 0.0
    seconds: float = 0.0

    @classmethod
    def of(cls, matching: Matching, duration: float) -> Score:
        """The totals of one episode or log that lasted ``duration`` seconds."""
        delays = [fault.delay for fault in matching.faults if fault.delay is not None]
        return cls(
            faults=len(matching.faults),
            reported=len(delays),
            detected=sum(fault.detected for fault in matching.faults),
            isolated=sum(fault.isolated for fault in matching.faults),
            identified=sum(fault.identified for fault in matching.faults),
            false_alarms=len(matching.false_alarms),
            longest_delay=max(delays, default=0.0),
            total_delay=sum(delays),
            seconds=duration,
        )

    def __add__(self, other: Score) -> Score:
        return Score(
            self.faults + other.faults,
            self.reported + other.reported,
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
        all_found = 0 < self.faults == self.reported
        return {
            "isolation_rate": self.isolated / self.faults if self.faults else None,
            "identification_rate": self.identified / self.faults if self.faults else None,
            "detection_rate": self.detected / self.faults if self.faults else None,
            "detection_delay": self.longest_delay if all_found else None,
            "mean_detection_delay": self.total_delay / self.reported if self.reported else None,
            "false_alarms": self.false_alarms,
            "false_alarms_per_hour": 3600 * self.false_alarms / self.seconds if self.seconds else None,
        }


METRICS = {
    "isolation_rate": Metric(FRACTION, "Faults that were first reported in time, on exactly their joints."),
    "identification_rate": Metric(FRACTION, "Faults that were isolated with the right signal and kind too."),
    "detection_rate": Metric(FRACTION, "Faults that were reported in time."),
    "detection_delay": Metric("s", "Longest time from a fault to its finding; none if a fault was missed."),
    "mean_detection_delay": Metric("s", "Mean time from a fault to its finding, over those reported."),
    "false_alarms": Metric(NUMBER, "Findings that name something that no fault explains."),
    "false_alarms_per_hour": Metric("/h", "False alarms for each hour of signals.", "False alarm rate"),
}


def score(
    findings: Iterable[Finding], events: Sequence[Event], duration: float = 0.0, within: float = DEADLINE
) -> Score:
    """Score one episode that lasted ``duration`` seconds. A fault must be reported ``within`` seconds."""
    return Score.of(match(findings, events, within), duration)
