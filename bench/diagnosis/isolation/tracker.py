"""Turns alarms into findings: one for each event, raised at once and refined as more rows come."""

from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from bench.core.findings import Finding, Problem
from bench.core.samples import SIGNALS
from bench.diagnosis.cause import CAUSES, cause_of
from bench.diagnosis.detector import Detector
from bench.diagnosis.isolation import relations
from bench.diagnosis.isolation.alarms import MOTION_SIGNALS, Alarm, Channel, Isolation
from bench.diagnosis.isolation.findings import as_finding
from bench.diagnosis.residuals.history import History

YOUNG_SECONDS = 1.55
"""For this long after its alarm, a fault on the loads accounts for them all: its reviews may yet widen it."""
SAME_ONSET = 1.0
"""Alike faults on the loads that began within this many seconds of each other are one event."""
FORERUNNER_SECONDS = 6.0
"""The loads may show a fault of position or velocity this long before the slowest test of those does."""
PARITY_SECONDS = 4.0
"""How far a faulty position is off is judged by its peak over this long, since it may cross zero."""
DISTRUST_SECONDS = 1.5
"""A detector rests for this long after an isolation that a faulty position may have caused."""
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
        CAUSES.all()  # they would otherwise be imported in mid-stream, and stall a live node
        self._findings: dict[int, Finding] = {}
        self._refusals: dict[str, Problem] = {}
        self._count = 0
        self._resting = [0] * len(detectors)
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

    @property
    def findings(self) -> list[Finding]:
        """Every finding so far, each in its latest form."""
        return list(self._findings.values())

    @property
    def problems(self) -> list[Problem]:
        """The mistakes in the log's set-up, and the defects that the detectors noticed."""
        return [
            *self._refusals.values(),
            *(each for detector in self._detectors for each in detector.problems),
        ]

    def close(self) -> None:
        """Decide all that is open on the rows so far, because the segment has ended."""
        for inquiry in list(self._inquiries):
            self._isolate(inquiry, self._history.now, final=True)
        for case in list(self._cases):
            if case.due != NEVER:
                self._review(case, self._history.now, urgent=True)
                case.due = NEVER

    def news(self) -> list[Finding]:
        """The findings that were raised or refined since the last call."""
        changed, self._changed = self._changed, set()
        return [self._findings[number] for number in sorted(changed) if number in self._findings]

    def _hear(self, detector: Detector, row: int, channel: int, quiet: int) -> None:
        for case in self._in_force(detector, row, quiet):
            if self._accounts_for(case, detector, detector.channels[channel], row):
                case.active = row if case.isolation.lasting else case.active
                return
        for inquiry in self._inquiries:
            if inquiry.detector is detector:
                inquiry.alarm.channels += [channel] * (channel not in inquiry.alarm.channels)
                return
        due = max(
            row + round(detector.wait / self._sensors.period), self._resting[self._detectors.index(detector)]
        )
        self._inquiries.append(Inquiry(detector, Alarm(row, [channel]), due))

    def _in_force(self, detector: Detector, row: int, quiet: int = 0) -> Iterator[Case]:
        """The cases that may still show in the detector's scores, or in what it looks back on."""
        memory, forget = self._sensors.rows(detector.memory), self._sensors.rows(FORGET_SECONDS)
        for case in self._cases:
            if row - case.active < memory or (
                case.isolation.lasting and min(row - case.active, quiet) < forget
            ):
                yield case

    def _accounts_for(self, case: Case, detector: Detector, channel: Channel, row: int) -> bool:
        age, isolation = (row - case.alarm.row) * self._sensors.period, case.isolation
        fresh = age < detector.memory or not isolation.lasting
        if detector.abrupt and not fresh and cause_of(isolation.kind).settles:
            return False
        if isolation.end is not None and not detector.reviews_others:
            isolation = replace(isolation, end=None, removable=False)
        return relations.accounts_for(isolation, channel, detector.proves, fresh, age < YOUNG_SECONDS)

    def _brief(self, inquiry: Inquiry, now: int) -> None:
        """Tell an alarm about the other cases. A case under review is not blinded by the later ones."""
        others = [case for case in self._in_force(inquiry.detector, now) if case is not inquiry]
        inquiry.alarm.others = tuple(case.isolation for case in others)
        if not isinstance(inquiry, Case):
            inquiry.alarm.known = frozenset(
                channel
                for case in others
                for channel in self._sensors.channels(*SIGNALS)
                if self._accounts_for(case, inquiry.detector, channel, now)
            )

    def _isolate(self, inquiry: Inquiry, now: int, final: bool) -> None:
        detector, alarm = inquiry.detector, inquiry.alarm
        last_chance = final or now - alarm.row >= round(detector.patience / self._sensors.period)
        self._brief(inquiry, now)
        alarm.channels = [each for each in alarm.channels if detector.channels[each] not in alarm.known]
        isolation = detector.isolate(self._history, alarm, now, last_chance) if alarm.channels else None
        if isolation and (detector.proves or self._is_credible(isolation, now)):
            self._accept(Case(detector, alarm, now, relations.without(isolation, alarm.known), now))
        elif isolation:  # the faulty position will go on raising this alarm, and each look takes a fit
            self._resting[self._detectors.index(detector)] = now + self._sensors.rows(DISTRUST_SECONDS)
        elif alarm.channels and not last_chance:
            inquiry.due = now + self._sensors.rows(detector.retry)
            return
        elif detector.reviews_others and any(each.removable and each.end is None for each in alarm.others):
            # A lasting fault raises alarms all the time, and each takes a fit to dismiss.
            self._resting[self._detectors.index(detector)] = now + self._sensors.rows(detector.repeat)
        self._inquiries.remove(inquiry)

    def _is_credible(self, isolation: Isolation, now: int) -> bool:
        """The loads are predicted from the motion, so their isolation must outweigh any error in that."""
        misread = [case.isolation for case in self._cases if case.isolation.signal in MOTION_SIGNALS]
        if not misread or isolation.signal in MOTION_SIGNALS or isolation.certain:
            return True
        peaks = abs(self._history.rows_until(now, self._sensors.rows(PARITY_SECONDS))["parity"]).max(axis=0)
        parity = dict(zip(self._sensors.joints, peaks, strict=True))
        parted = sum(parity[joint] for joint in {joint for each in misread for joint in each.joints})
        steps = [each for each in misread if relations.is_step(each) and each.end is None]
        return relations.outweighs(
            isolation, max(parted, sum(abs(size) for each in steps for size in each.size))
        )

    def _accept(self, case: Case) -> None:
        now, isolation = case.active, case.isolation
        if self._absorbed(case) or self._revises_another(case):
            return
        self._take_over(case)
        for other in self._cases:
            shared = set(other.isolation.joints) & set(isolation.joints)
            if shared and isolation.signal in MOTION_SIGNALS and relations.alike(other.isolation, isolation):
                other.due = NEVER  # a further review would mix the two events up
        recent = [other for other in self._cases if now - other.active < self._sensors.rows(FORGET_SECONDS)]
        stale = [other for other in self._cases if other.due == NEVER and not other.isolation.lasting][
            :-MOST_CASES
        ]
        self._cases = [other for other in self._cases if other not in stale] + [case]
        self._schedule(case, now)
        # One more spike belongs to the same event, so this waits for a review to say whether it is one.
        if not any(relations.may_repeat(isolation, other.isolation) for other in recent):
            self._publish(case, now)

    def _absorbed(self, case: Case) -> bool:
        """Fold a new case into an earlier one, if it is part of the same event."""
        now, isolation, rows = case.active, case.isolation, self._sensors.rows
        for other in reversed(self._cases):
            if relations.undoes(isolation, other.isolation):
                other.isolation, other.due = (
                    replace(other.isolation, end=isolation.onset or now, lasting=False),
                    NEVER,
                )
            elif relations.recurs(isolation, other.isolation) and now - other.active < rows(FORGET_SECONDS):
                other.isolation, other.due = replace(other.isolation, end=isolation.end), NEVER
            elif other.due != NEVER and other.number is not None and self._together(case, other):
                other.isolation = relations.joined(
                    other.isolation, isolation, self._sensors.names(isolation.signal)
                )
            else:
                continue
            other.active = now
            if other.number is not None:
                self._publish(other, now)
            return True
        return False

    def _revises_another(self, case: Case) -> bool:
        """Whether a seeming second fault of the loads only shows that the first is of another kind."""
        later = case.isolation
        rough = later.certain and not later.fit  # a wrong gain scales the noise too
        if not (later.removable or rough):
            return False
        for other in [each for each in self._cases if each.isolation.removable and each.due != NEVER]:
            earlier = other.isolation.kind
            self._review(other, case.active, urgent=True)
            same = rough and (other.isolation.signal, other.isolation.joints) == (later.signal, later.joints)
            young = case.alarm.row - other.alarm.row < self._sensors.rows(FORERUNNER_SECONDS)
            if (other.isolation.kind != earlier or (same and young)) and other.isolation.end is None:
                return True
        return False

    def _together(self, case: Case, other: Case) -> bool:
        """Whether two cases are one fault of several channels."""
        first, second, rows = other.isolation, case.isolation, self._sensors.rows
        if not relations.alike(first, second):
            return False
        if first.removable and first.onset is not None and second.onset is not None:
            return abs(second.onset - first.onset) < rows(SAME_ONSET)
        return other.detector is case.detector and case.alarm.row - other.alarm.row <= rows(
            case.detector.together
        )

    def _take_over(self, case: Case) -> None:
        """Drop the cases that were really about this one. It inherits the earliest one's finding."""
        for other in reversed(self._cases.copy()):
            near = case.alarm.row - other.alarm.row < self._sensors.rows(FORERUNNER_SECONDS)
            near |= cause_of(case.isolation.kind).refuses
            mistaken = near and relations.mistaken_for(case.isolation, other.isolation)
            if 0 < case.alarm.row - other.alarm.row < self._sensors.rows(FORGET_SECONDS):
                mistaken |= relations.is_earlier_crossing(
                    case.isolation, other.isolation, self._sensors.period
                )
            if other is not case and mistaken:
                if case.number is not None:
                    del self._findings[case.number]
                case.number = other.number
                self._cases.remove(other)

    def _review(self, case: Case, now: int, urgent: bool = False) -> None:
        if case not in self._cases:
            return
        self._brief(case, now)
        case.alarm.urgent = urgent
        isolation = case.detector.review(self._history, case.alarm, case.isolation, now)
        if isolation.lasting or case.isolation.lasting:
            case.active = now
        case.isolation = isolation
        self._schedule(case, now)
        self._drop_twins(case)
        if isolation.signal in MOTION_SIGNALS and cause_of(isolation.kind).of_plant:
            self._take_over(case)
        if case.number is not None or not cause_of(isolation.kind).recurs:
            self._publish(case, now)

    def _drop_twins(self, case: Case) -> None:
        """Drop the later cases that turn out to be this one, as when noise was first taken for a spike."""
        for other in self._cases[self._cases.index(case) + 1 :]:
            if case.number is not None and relations.is_twin(other.isolation, case.isolation):
                self._cases.remove(other)
                if other.number is not None:
                    del self._findings[other.number]

    def _schedule(self, case: Case, now: int) -> None:
        case.due = case.detector.next_review(self._history, case.alarm, case.isolation, now) or NEVER

    def _publish(self, case: Case, now: int) -> None:
        isolation, rows = case.isolation, self._history.rows
        time = float(rows["time"][now - rows.offset])
        if cause_of(isolation.kind).refuses:
            self._take_over(case)
            self._refusals.setdefault(
                isolation.kind, Problem(isolation.kind, isolation.evidence, time, fatal=True)
            )
            if case.number is not None:
                del self._findings[case.number]
            case.number, case.due = None, NEVER
            return
        if case.number is None:
            case.number, self._count = self._count, self._count + 1
        earlier = self._findings.get(case.number) or Finding(time, number=case.number)
        if (finding := as_finding(isolation, earlier, self._history, now)) != earlier:
            self._findings[case.number] = finding
            self._changed.add(case.number)
