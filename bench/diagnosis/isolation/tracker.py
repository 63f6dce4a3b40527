"""Turns alarms into findings: one for each event, raised at once and refined as more rows come."""

from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from bench.core.findings import Finding, Problem
from bench.core.samples import SIGNALS
from bench.diagnosis.detector import Detector
from bench.diagnosis.isolation import relations
from bench.diagnosis.isolation.alarms import MISMATCH, MOTION_SIGNALS, Alarm, Channel, Isolation
from bench.diagnosis.residuals.history import History

REVIEWS = (0.15, 0.5, 1.5, 4.0, 9.0)
"""Seconds after an alarm at which its isolation is worked out again."""
FORGET_SECONDS = 60.0
"""A lasting fault accounts for a channel's alarms until that channel has been quiet for this long."""
MOST_CASES = 32
"""Of the closed cases, only the latest this many are remembered."""
NEVER = 2**62


@dataclass(eq=False)
class Inquiry:
    """An alarm that has no isolation yet. It is looked at next at the row ``due``."""

    detector: Detector
    alarm: Alarm
    due: int


@dataclass(eq=False)
class Case(Inquiry):
    """An alarm with its isolation. Once it is closed, it is `NEVER` due.

    Attributes:
        active: The last row at which the fault was known to disturb the residuals.
        number: Its finding's number; None while it has none.
    """

    isolation: Isolation
    active: int
    number: int | None = None


class AlarmTracker:
    """Takes alarms and reviews in the order of their rows, so the cutting of the stream cannot matter."""

    def __init__(self, history: History, detectors: Sequence[Detector]) -> None:
        self.findings: list[Finding] = []
        self.problems: list[Problem] = []
        self._history, self._detectors, self._sensors = history, detectors, history.sensors
        self._inquiries: list[Inquiry] = []
        self._cases: list[Case] = []
        self._changed: set[int] = set()

    def advance(self) -> None:
        """Deal with the history's latest rows."""
        raised = (
            (row, order, channel, quiet)
            for order, detector in enumerate(self._detectors)
            for row, channel, quiet in detector.watch(self._history)
        )
        alarms = deque(sorted(raised))
        while True:
            first = min((*self._cases, *self._inquiries), key=lambda each: each.due, default=None)
            if alarms and (first is None or alarms[0][0] <= first.due):
                row, order, channel, quiet = alarms.popleft()
                self._hear(self._detectors[order], row, channel, quiet)
            elif first is None or first.due > self._history.now:
                return
            elif isinstance(first, Case):
                self._review(first, first.due)
            else:
                self._isolate(first, first.due, final=False)

    def close(self) -> None:
        """Decide all that is open on the rows so far, because the segment has ended."""
        for inquiry in list(self._inquiries):
            self._isolate(inquiry, self._history.now, final=True)
        for case in self._cases:
            if case.due != NEVER:
                self._review(case, self._history.now)
                case.due = NEVER

    def news(self) -> list[Finding]:
        """The findings that were raised or refined since the last call."""
        changed, self._changed = self._changed, set()
        return [self.findings[number] for number in sorted(changed)]

    def _hear(self, detector: Detector, row: int, channel: int, quiet: int) -> None:
        for case, fresh in self._in_force(detector, row, quiet):
            if relations.accounts_for(case.isolation, detector.channels[channel], detector.proves, fresh):
                case.active = row if case.isolation.lasting else case.active
                return
        for inquiry in self._inquiries:
            if inquiry.detector is detector:
                inquiry.alarm.channels.append(channel)
                return
        due = row + round(detector.wait / self._sensors.period)
        self._inquiries.append(Inquiry(detector, Alarm(row, [channel]), due))

    def _in_force(self, detector: Detector, row: int, quiet: int = 0) -> Iterator[tuple[Case, bool]]:
        """The cases that may still show in the detector's scores, and whether each began just now."""
        memory, forget = self._sensors.rows(detector.memory), self._sensors.rows(FORGET_SECONDS)
        for case in self._cases:
            if case.isolation.lasting and min(row - case.active, quiet) < forget:
                yield case, row - case.alarm.row < memory
            elif row - case.active < memory:
                yield case, True

    def _known(self, detector: Detector, row: int) -> frozenset[Channel]:
        channels = self._sensors.channels(*SIGNALS)
        return frozenset(
            channel
            for case, fresh in self._in_force(detector, row)
            for channel in channels
            if relations.accounts_for(case.isolation, channel, detector.proves, fresh)
        )

    def _isolate(self, inquiry: Inquiry, now: int, final: bool) -> None:
        detector, alarm = inquiry.detector, inquiry.alarm
        last_chance = final or now - alarm.row >= round(detector.patience / self._sensors.period)
        alarm.known = self._known(detector, now)
        alarm.channels = [each for each in alarm.channels if detector.channels[each] not in alarm.known]
        isolation = detector.isolate(self._history, alarm, now, last_chance) if alarm.channels else None
        if isolation and (detector.proves or self._is_credible(isolation, now)):
            self._accept(Case(detector, alarm, now, relations.without(isolation, alarm.known), now))
        elif alarm.channels and not last_chance:
            inquiry.due = now + self._sensors.rows(detector.retry)
            return
        self._inquiries.remove(inquiry)

    def _is_credible(self, isolation: Isolation, now: int) -> bool:
        """The loads are predicted from the motion, so an isolation on them must outweigh any error in that."""
        misread = [case.isolation for case in self._cases if case.isolation.signal in MOTION_SIGNALS]
        if not misread or isolation.signal in MOTION_SIGNALS or isolation.kind == "stuck":
            return True
        parity = dict(zip(self._sensors.joints, self._history.rows_until(now, 1)["parity"][0], strict=True))
        parted = sum(abs(parity[joint]) for joint in {joint for each in misread for joint in each.joints})
        stepped = sum(abs(size) for each in misread if each.kind == "bias" for size in each.size)
        return relations.outweighs(isolation, max(parted, stepped))

    def _accept(self, case: Case) -> None:
        now, isolation = case.active, case.isolation
        if self._absorbed(case):
            return
        for other in self._cases:
            if relations.alike(other.isolation, isolation) and set(other.isolation.joints) & set(
                isolation.joints
            ):
                other.due = NEVER  # a further review would mix the two events up
        recent = [other for other in self._cases if now - other.active < self._sensors.rows(FORGET_SECONDS)]
        stale = [other for other in self._cases if other.due == NEVER][:-MOST_CASES]
        self._cases = [other for other in self._cases if other not in stale] + [case]
        case.due = self._next_review(case, now)
        # One more spike belongs to the same event, so this waits for a review to say whether it is one.
        if not any(relations.may_repeat(isolation, other.isolation) for other in recent):
            self._publish(case, now)

    def _absorbed(self, case: Case) -> bool:
        """Fold a new case into an earlier one, if it is part of the same event."""
        now, isolation, together = case.active, case.isolation, self._sensors.rows(case.detector.together)
        for other in reversed(self._cases):
            if relations.undoes(isolation, other.isolation):
                other.isolation, other.active, other.due = replace(other.isolation, size=()), now, NEVER
                return True
            if other.due == NEVER or other.number is None or case.alarm.row - other.alarm.row > together:
                continue
            if other.detector is case.detector and relations.alike(other.isolation, isolation):
                other.isolation = relations.joined(
                    other.isolation, isolation, self._sensors.names(isolation.signal)
                )
            elif relations.mistaken_for(isolation, other.isolation):
                other.isolation = replace(isolation, signal=other.isolation.signal)
            else:
                continue
            self._publish(other, now)
            return True
        return False

    def _review(self, case: Case, now: int) -> None:
        isolation = case.detector.review(self._history, case.alarm, case.isolation, now)
        if isolation.lasting or case.isolation.lasting:
            case.active = now
        case.isolation, case.due = isolation, self._next_review(case, now)
        if case.number is not None or isolation.kind != "spike":
            self._publish(case, now)

    def _next_review(self, case: Case, now: int) -> int:
        rows = (case.alarm.row + self._sensors.rows(seconds) for seconds in REVIEWS)
        return next((row for row in rows if row > now), NEVER)

    def _publish(self, case: Case, now: int) -> None:
        isolation, rows = case.isolation, self._history.rows
        time = float(rows["time"][now - rows.offset])
        if isolation.kind == MISMATCH:
            self.problems, case.due = [Problem(MISMATCH, isolation.evidence, time, fatal=True)], NEVER
            return
        if case.number is None:
            case.number = len(self.findings)
            self.findings.append(Finding(time, (), isolation.signal, "unknown"))
        earlier, sizes = self.findings[case.number], tuple(float(f"{size:.4g}") for size in isolation.size)
        what = (isolation.joints, isolation.signal, isolation.kind, sizes, isolation.evidence)
        if (finding := Finding(earlier.time, *what, case.number)) != earlier:
            self.findings[case.number] = finding
            self._changed.add(case.number)
