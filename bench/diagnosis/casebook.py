"""Turns alarms into findings: one for each event, raised at once and refined as more rows come."""

from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass, replace

from bench.core.findings import Finding, Problem
from bench.core.samples import SIGNALS
from bench.diagnosis.detector import Detector
from bench.diagnosis.history import History
from bench.diagnosis.verdicts import GOOD_FIT, MISMATCH, MOTION_SIGNALS, PLANT_KINDS, Alarm, Channel, Verdict

REVIEWS = (0.15, 0.5, 1.5, 4.0, 9.0)
"""Seconds after an alarm at which its verdict is worked out again."""
FORGET_SECONDS = 60.0
"""A lasting fault accounts for a channel's alarms until that channel has been quiet for this long."""
HARMLESS_OFFSET = 0.02
"""A position that is off by this many radians may shift the predicted loads by as much as their limits."""


@dataclass
class Case:
    """An alarm and what became of it.

    Attributes:
        due: The row at which it is looked at next; None once it is closed.
        active: The last row at which the fault was known to disturb the residuals.
        number: Its finding's number; None while it has none.
    """

    detector: Detector
    alarm: Alarm
    due: int | None
    active: int
    verdict: Verdict | None = None
    number: int | None = None


class Casebook:
    """Takes alarms and reviews in the order of their rows, so the cutting of the stream cannot matter."""

    def __init__(self, history: History, detectors: Sequence[Detector]) -> None:
        self.findings: list[Finding] = []
        self.problems: list[Problem] = []
        self._history, self._detectors = history, detectors
        self._rows = history.sensors.rows
        self._cases: list[Case] = []
        self._changed: set[int] = set()

    def advance(self) -> None:
        """Deal with the history's latest rows."""
        raised = [
            (row, order, channel, quiet)
            for order, detector in enumerate(self._detectors)
            for row, channel, quiet in detector.watch(self._history)
        ]
        alarms, now = deque(sorted(raised)), self._history.now
        while True:
            case = min(
                (case for case in self._cases if case.due is not None),
                key=lambda case: case.due or 0,
                default=None,
            )
            due = now + 1 if case is None or case.due is None else case.due
            if alarms and alarms[0][0] <= due:
                row, order, channel, quiet = alarms.popleft()
                self._hear(self._detectors[order], row, channel, quiet)
            elif case and due <= now:
                self._work(case, due, final=False)
            else:
                return

    def close(self) -> None:
        """Decide every open case on the rows so far, because the segment has ended."""
        for case in list(self._cases):
            if case.due is not None:
                self._work(case, self._history.now, final=True)

    def news(self) -> list[Finding]:
        """The findings that were raised or refined since the last call."""
        changed, self._changed = self._changed, set()
        return [self.findings[number] for number in sorted(changed)]

    def _hear(self, detector: Detector, row: int, channel: int, quiet: int) -> None:
        self._cases = [case for case in self._cases if self._matters(case, row)]
        for case in self._cases:
            if case.detector is detector and case.verdict is None:
                case.alarm.channels.append(channel)
                return
        if covering := self._covering(detector, detector.channels[channel], row, quiet):
            if covering.verdict and covering.verdict.lasting:
                covering.active = row
            return
        wait = self._rows(detector.wait) if detector.wait else 0
        self._cases.append(Case(detector, Alarm(row, [channel]), row + wait, row))

    def _matters(self, case: Case, row: int) -> bool:
        lasting = case.verdict is not None and (case.verdict.lasting or case.verdict.kind == "bias")
        return case.due is not None or lasting or row - case.active < self._rows(FORGET_SECONDS)

    def _covering(self, detector: Detector, channel: Channel, row: int, quiet: int = 0) -> Case | None:
        """The case that already accounts for an alarm of ``detector`` on ``channel``."""
        for case in self._cases:
            fresh = row - (
                case.alarm.row if case.verdict and case.verdict.lasting else case.active
            ) < self._rows(detector.memory)
            if case.verdict and _accounts_for(case.verdict, detector, channel, fresh):
                since, forget = row - case.active, self._rows(FORGET_SECONDS)
                if since < self._rows(detector.memory) or (
                    case.verdict.lasting and min(since, quiet) < forget
                ):
                    return case
        return None

    def _work(self, case: Case, now: int, final: bool) -> None:
        detector, alarm = case.detector, case.alarm
        if case.verdict is None:
            self._isolate(
                case, now, final or now - alarm.row >= self._rows(detector.patience) * bool(detector.patience)
            )
            if case.verdict is None or not final:
                return
        verdict = detector.review(self._history, alarm, case.verdict, now)
        if verdict.lasting or case.verdict.lasting:
            case.active = now
        case.verdict, case.due = verdict, None if final else self._next_review(case, now)
        if case.number is not None or verdict.kind != "spike":
            self._publish(case, now)

    def _next_review(self, case: Case, now: int) -> int | None:
        return next((row for after in REVIEWS if (row := case.alarm.row + self._rows(after)) > now), None)

    def _isolate(self, case: Case, now: int, last_chance: bool) -> None:
        detector = case.detector
        channels = self._history.sensors.channels(
            *(detector.signals if detector.signals[0] in MOTION_SIGNALS else ("effort", "wrench"))
        )
        case.alarm.known = frozenset(
            channel for channel in channels if self._covering(detector, channel, now)
        )
        case.alarm.channels[:] = [
            each for each in case.alarm.channels if detector.channels[each] not in case.alarm.known
        ]
        verdict = (
            detector.isolate(self._history, case.alarm, now, last_chance) if case.alarm.channels else None
        )
        if verdict and self._is_credible(verdict, now):
            self._cases.remove(case)
            self._accept(case, _without(verdict, case.alarm.known), now)
        elif last_chance or not case.alarm.channels:
            self._cases.remove(case)
        else:
            case.due = now + self._rows(detector.retry)

    def _is_credible(self, verdict: Verdict, now: int) -> bool:
        """Whether a verdict on the loads is more than the joints whose motion is misread could have caused."""
        misread = [
            case.verdict for case in self._cases if case.verdict and case.verdict.signal in MOTION_SIGNALS
        ]
        if not misread or verdict.signal in MOTION_SIGNALS or verdict.kind in ("dropout", "stuck"):
            return True
        joints = {joint for each in misread for joint in each.joints}
        parity = self._history.rows_until(now, 1)["parity"][0]
        parted = sum(abs(parity[self._history.sensors.joints.index(joint)]) for joint in joints)
        offset = max(parted, sum(abs(size) for each in misread if each.kind == "bias" for size in each.size))
        if verdict.kind in ("joint_zero", "base", "tool", "contact") and offset > HARMLESS_OFFSET / 20:
            return False
        return verdict.fit >= GOOD_FIT and verdict.strength > 1 + offset / HARMLESS_OFFSET

    def _earlier(self, kind: str) -> list[Case]:
        return [
            case
            for case in self._cases
            if case.verdict and case.verdict.kind == kind and not case.verdict.lasting
        ]

    def _accept(self, case: Case, verdict: Verdict, now: int) -> None:
        for other in self._cases:
            if other.verdict and other.number is not None and other.detector is case.detector:
                close = case.alarm.row - other.alarm.row <= self._rows(case.detector.together)
                if close and other.due is not None and _alike(other.verdict, verdict):
                    other.verdict = _joined(
                        other.verdict, verdict, self._history.sensors.names(verdict.signal)
                    )
                    self._publish(other, now)
                    return
        for other in self._cases:
            recent = case.alarm.row - other.alarm.row <= self._rows(case.detector.together)
            if (
                recent
                and verdict.kind in PLANT_KINDS
                and other.verdict
                and other.due
                and _may_be_the_plant(other.verdict)
            ):
                other.verdict = replace(verdict, signal=other.verdict.signal)
                self._publish(other, now)
                return
        for other in self._earlier("bias"):
            if other.verdict and _undoes(verdict, other.verdict):
                other.verdict, other.active, other.due = replace(other.verdict, size=()), now, None
                return
        for other in self._cases:
            if (
                other.verdict
                and _alike(other.verdict, verdict)
                and set(other.verdict.joints) & set(verdict.joints)
            ):
                other.due = None  # a further review would mix the two events up
        case.verdict, case.active, case.due = verdict, now, self._next_review(case, now)
        # One more spike belongs to the same event, so this waits for a review to say whether it is one.
        spiked = any(
            other.verdict and other.verdict.joints == verdict.joints for other in self._earlier("spike")
        )
        self._cases.append(case)
        if not (spiked and verdict.kind == "bias" and verdict.signal in MOTION_SIGNALS):
            self._publish(case, now)

    def _publish(self, case: Case, now: int) -> None:
        assert case.verdict is not None
        verdict, rows = case.verdict, self._history.rows
        time = float(rows["time"][now - rows.offset])
        if verdict.kind == MISMATCH:
            self.problems, case.due = [Problem(MISMATCH, verdict.evidence, time, fatal=True)], None
            return
        if case.number is None:
            case.number = len(self.findings)
            self.findings.append(Finding(time, (), verdict.signal, "unknown"))
        earlier, sizes = self.findings[case.number], tuple(float(f"{size:.4g}") for size in verdict.size)
        finding = Finding(
            earlier.time, verdict.joints, verdict.signal, verdict.kind, sizes, verdict.evidence, case.number
        )
        if finding != earlier:
            self.findings[case.number] = finding
            self._changed.add(case.number)


def _accounts_for(verdict: Verdict, detector: Detector, channel: Channel, fresh: bool) -> bool:
    """Whether a fault would raise an alarm of ``detector`` on ``channel``. ``fresh`` says that it just began."""
    signal, name = channel
    same = verdict.signal == signal and name in verdict.joints and verdict.kind not in PLANT_KINDS
    if detector.self_evident:
        return same and (verdict.kind == "dropout") == (detector.signals == SIGNALS)
    if verdict.signal in MOTION_SIGNALS:
        # The controller reacts to the fault, and that shakes every load until the arm has settled on an offset.
        shakes = fresh or verdict.kind not in ("bias", "drift", "gain")
        return name in verdict.joints or (shakes and signal not in MOTION_SIGNALS)
    return same or (signal not in MOTION_SIGNALS and verdict.kind in (*PLANT_KINDS, MISMATCH))


def _alike(first: Verdict, second: Verdict) -> bool:
    """Whether two verdicts can be one fault of several sensors."""
    both_motion = (
        first.signal in MOTION_SIGNALS and second.signal in MOTION_SIGNALS and first.kind != "dropout"
    )
    return (both_motion or first.signal == second.signal) and not {first.kind, second.kind} & set(PLANT_KINDS)


def _may_be_the_plant(verdict: Verdict) -> bool:
    """Whether a change to the plant, which a second signal has now shown, may have been mistaken for this."""
    return verdict.signal not in MOTION_SIGNALS and verdict.kind not in ("dropout", "stuck", "noise")


def _joined(first: Verdict, second: Verdict, order: Sequence[str]) -> Verdict:
    sizes = dict(zip(first.joints, first.size, strict=False)) | dict(
        zip(second.joints, second.size, strict=False)
    )
    joints = tuple(name for name in order if name in first.joints + second.joints)
    sized = first.kind == second.kind and len(sizes) == len(joints)
    return replace(first, joints=joints, size=tuple(sizes[name] for name in joints) if sized else ())


def _without(verdict: Verdict, known: frozenset[Channel]) -> Verdict:
    kept = [index for index, name in enumerate(verdict.joints) if (verdict.signal, name) not in known]
    if len(kept) in (0, len(verdict.joints)):
        return verdict
    sizes = tuple(verdict.size[index] for index in kept) if verdict.size else ()
    return replace(verdict, joints=tuple(verdict.joints[index] for index in kept), size=sizes)


def _undoes(step: Verdict, bias: Verdict) -> bool:
    """Whether a step takes a bias back, and so marks its end."""
    if (step.signal, step.kind, step.joints, len(step.size)) != (
        "position",
        "bias",
        bias.joints,
        len(bias.size),
    ):
        return False
    return all(abs(now + then) < 0.35 * abs(then) for now, then in zip(step.size, bias.size, strict=True))
