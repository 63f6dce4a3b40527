"""Names the cause of an alarm on the efforts or the wrench: a contact, a sensor, or a change to the arm.

A load that rises quickly is a contact at once, since that cannot wait. If it then stays, and a steady cause
explains it, the finding is refined. A fault that is already known is taken out of the residual first, so it
hides no second one.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from bench.core.samples import Array, Signal
from bench.diagnosis.cause import CAUSES, cause_of
from bench.diagnosis.causes.contact import Contact
from bench.diagnosis.causes.unknown import Unknown
from bench.diagnosis.evidence.loads import LoadEvidence
from bench.diagnosis.evidence.readings import NOISE_PEAK
from bench.diagnosis.isolation import contacts, patterns
from bench.diagnosis.isolation.alarms import GOOD_FIT, Alarm, Isolation
from bench.diagnosis.isolation.background import TAKE_UP, Background
from bench.diagnosis.isolation.endings import with_end
from bench.diagnosis.isolation.hypotheses import SIGNIFICANT, Ranking, rank
from bench.diagnosis.isolation.pushes import CLOSE_FIT, LONGEST_PUSH, Push
from bench.diagnosis.isolation.relations import acts_on_all
from bench.diagnosis.residuals.history import History
from bench.diagnosis.residuals.loads import EFFORTS

LOOK_BACK = 3.5
"""The evidence begins this many seconds before the alarm."""
SHORTEST_LOOK = 0.8
"""A steady cause is named on no fewer seconds of evidence than this."""
WEIGHING_WINDOWS = 3
"""A push is looked for in every window. The other causes cost more, and are weighed once in so many."""
LOOSE_FIT = 0.5
"""A cause that explains less than this share of the residual is not named."""
NEAR_LIMIT = 0.6
"""A channel whose score is above this may share the fault of one that is beyond its limit."""


class LoadInquiry:
    """One look at an alarm, from the rows up to ``now``.

    Args:
        suspects: The columns of the loads that are beyond or near their limits, the one that raised it first.
        limits: The detector's limit on each column of the loads, shape (J + 6,).
        span: Over how many windows the detector takes its mean.
    """

    def __init__(
        self,
        history: History,
        alarm: Alarm,
        now: int,
        signal: Signal,
        suspects: Sequence[int],
        limits: Array,
        span: int,
    ) -> None:
        sensors = history.sensors
        self._alarm, self._suspects, self._limits, self._span = alarm, suspects, limits, span
        self._excursions = {column: float(limits[column]) for column in suspects}
        self._age = (now - alarm.row) * sensors.period
        self.evidence = evidence = LoadEvidence(history, signal, now, sensors.windows(self._age + LOOK_BACK))
        evidence.weight[:, [each in alarm.known for each in sensors.channels("effort", "wrench")]] = 0
        self._background = Background(evidence, alarm)
        self._quick = span <= contacts.MEAN_WINDOWS
        self._push = Push(evidence, alarm, self._background, suspects[0], self._quick)

    def first_look(self, decide: bool) -> Isolation | None:
        """The cause, or None if it is too early. With ``decide``, the best one wins however narrowly."""
        evidence, alarm = self.evidence, self._alarm
        if not self._is_news():
            alarm.channels.clear()
            return None
        if self._push.is_echo():
            alarm.row = evidence.now  # it may yet grow into another push
            if not self._push.felt(1.0).any():
                alarm.channels.clear()
            return None
        if self._push.is_certain():
            return self._contact()
        if (
            not decide
            and (evidence.now - alarm.row) // evidence.history.window_rows % WEIGHING_WINDOWS
            != WEIGHING_WINDOWS - 1
        ):
            return None
        plain = self._mistake() or self.pattern()
        if plain and (plain.fit or self._push.deviation < NOISE_PEAK * max(plain.size)):
            return plain  # a load that has shifted by far more only rings
        if len(evidence) < evidence.sensors.windows(SHORTEST_LOOK) and not decide:
            return None
        ranking = self._rank()
        if self._push.is_possible(ranking):
            return self._contact()
        if ranking and self._is_founded(ranking, bool(self._background.others)) and (ranking.clear or decide):
            return self._isolation(ranking)
        return self._unknown() if decide and not self._background.others else None

    def second_look(self, earlier: Isolation, thorough: bool) -> Isolation:
        """The isolation that stands now. Unless ``thorough``, only the event's end is looked for."""
        evidence = self.evidence
        if earlier.certain:
            return self._review_pattern(earlier)
        if earlier.end is None and earlier.kind == Contact.kind:
            earlier = contacts.follow(evidence, self._alarm, earlier, measure=thorough)
            if earlier.end is not None and (steady := self._steady_cause(earlier)):
                return steady
        elif earlier.end is None and earlier.onset is not None:
            ended = with_end(evidence, self._alarm, self._background, earlier)
            if ended.end is not None and (plain := self.pattern()) and plain.end is None:
                return plain  # what seemed to come and go was its first samples
            if ended.end is not None and (steady := self._steady_cause(earlier)):
                return steady
            earlier = ended
        if earlier.end is not None or not thorough:
            return earlier
        if plain := self._mistake() or self.pattern():
            return plain if plain.fit else self._review_pattern(plain)
        if acts_on_all(earlier.kind) and earlier.onset is not None and self._age > 2 * TAKE_UP + 1:
            taken_up = evidence.window(self._alarm.row + evidence.sensors.rows(TAKE_UP))
            self._background.weight[evidence.window(earlier.onset) + 1 : taken_up] = 0
        ranking = self._rank()
        if ranking is None or not self._replaces(ranking, earlier):
            return earlier
        return self._isolation(ranking)

    def plain_cause(self) -> Isolation | None:
        """The best cause, if it stands well clear of the noise and is more than a moment's jolt."""
        self._background.weight[self._background.jolted, EFFORTS] = 0
        ranking = self._rank()
        if ranking is None or -self.evidence.time[ranking.best.onset] < SHORTEST_LOOK:
            return None
        return self._isolation(ranking) if self._is_founded(ranking, beside=True) else None

    def _steady_cause(self, earlier: Isolation) -> Isolation | None:
        """The lasting change that only seems to have ended, if there is one.

        A payload's effect fades in some poses, and friction's when its joint stops or turns.
        """
        evidence = self.evidence
        if contacts.stands_still(evidence, evidence.age(earlier.onset or evidence.now)):
            return None
        ranking = self._rank()
        if ranking is None or ranking.best.cause.kind in (Contact.kind, earlier.kind):
            return None
        best, fitted = ranking.best, ranking.best.lasting_effect
        effect, left = (
            np.linalg.norm(each / evidence.limits, axis=1)
            for each in (fitted, self._background.without_known(evidence.residual - fitted))
        )
        follows = left[-contacts.MEAN_WINDOWS :].mean() < contacts.RELEASED / 2 * effect.max()
        if earlier.kind == Contact.kind and acts_on_all(best.cause.kind):
            return self._isolation(ranking) if self._push.is_ruled_out(ranking) else None
        alike = best.joints == earlier.joints or (earlier.kind == Contact.kind and len(best.joints) == 1)
        return self._isolation(ranking) if alike and follows and ranking.share >= CLOSE_FIT else None

    def _is_news(self) -> bool:
        """Whether the alarm is more than the other events leave behind."""
        evidence, background, span = self.evidence, self._background, self._span
        if not evidence.weight[-span:, self._suspects].any():
            return False
        if not (background.lasting or (background.others and not self._quick)):
            return True
        recent = span + evidence.sensors.windows(contacts.RISE_SECONDS) * self._quick
        return background.leaves(self._suspects, NEAR_LIMIT * self._limits[self._suspects], span, recent)

    def _contact(self) -> Isolation:
        return contacts.begin(self.evidence, self._alarm, bool(self._background.lasting))

    def _mistake(self) -> Isolation | None:
        """A mistake in the log's set-up, which is there from the start, before any other event."""
        if self._background.lasting:
            return None
        for cause in CAUSES.all().values():
            if cause.refuses and (words := cause.in_setup(self.evidence)):
                return Isolation(self.evidence.signal, (), cause.kind, evidence=words, fit=1.0, certain=True)
        return None

    def pattern(self) -> Isolation | None:
        """The fault that the suspects' own samples show, if any."""
        if not len(self.evidence):
            return None
        channels = self.evidence.sensors.channels("effort", "wrench")
        gains = {
            channels.index((other.signal, name)): max(abs(1 + size), 1)
            for other in self._background.lasting
            if cause_of(other.kind).scales
            for name, size in zip(other.joints, other.size, strict=False)
        }
        return patterns.find_pattern(self.evidence, self._alarm.row, self._excursions, gains)

    def _review_pattern(self, earlier: Isolation) -> Isolation:
        """A longer look may find a more specific pattern, but only blurs one that has ended."""
        later = self.pattern()
        if later and cause_of(later.kind).precedence <= cause_of(earlier.kind).precedence:
            earlier = later
        # A pattern that leaves the mean alone may be the side effect of a fault that does not.
        if earlier.fit or self._age < SHORTEST_LOOK:
            return earlier
        self._background.allow_for_noise(earlier)
        ranking = self._rank()
        if ranking and ranking.best.joints == earlier.joints and self._is_founded(ranking, beside=True):
            return self._isolation(ranking)
        return earlier

    def _is_founded(self, ranking: Ranking, beside: bool) -> bool:
        """Whether the best cause fits and could raise an alarm. ``beside`` another event, it takes more."""
        if beside:
            return (
                ranking.share >= GOOD_FIT
                and ranking.best.explained > SIGNIFICANT
                and self._strength(ranking) > 1
            )
        return ranking.share >= LOOSE_FIT and self._strength(ranking) > NEAR_LIMIT

    def _strength(self, ranking: Ranking) -> float:
        """The largest multiple of a limit that the best cause has reached around the alarm, or since."""
        first = max(self.evidence.window(self._alarm.row) - self._span - 2, ranking.best.onset)
        effect = ranking.best.lasting_effect
        if self._background.lasting:  # only what they could not have done counts
            effect = self._background.without_known(effect)
        return float(abs(effect[first:] / self._limits).max(initial=0))

    def _rank(self) -> Ranking | None:
        evidence = self.evidence
        onsets = int(np.count_nonzero(evidence.windows["row"] <= self._alarm.row))
        onsets += (
            0 < onsets < len(evidence)
        )  # the window that raised the alarm may hold only part of the fault
        return (
            rank(evidence, self._background.weight, self._background.known, onsets, sorted(self._suspects))
            if onsets
            else None
        )

    def _replaces(self, ranking: Ranking, earlier: Isolation) -> bool:
        """Whether a new ranking is better founded than the isolation so far."""
        best = ranking.best
        if earlier.kind != Contact.kind:
            if best.cause.kind != earlier.kind and not self._is_founded(ranking, beside=False):
                return False
            # Two faults in succession may loosely fit one of a third kind.
            least = GOOD_FIT if best.cause.kind == earlier.kind else CLOSE_FIT
            return ranking.share >= max(min(earlier.fit, least), LOOSE_FIT)
        if best.cause is Contact:
            return False
        if self._age >= LONGEST_PUSH:
            return ranking.share >= LOOSE_FIT
        return self._push.is_ruled_out(ranking)

    def _isolation(self, ranking: Ranking) -> Isolation:
        evidence, best = self.evidence, ranking.best
        if best.cause is Contact:
            return replace(self._contact(), fit=ranking.share)
        return Isolation(
            evidence.signal,
            best.joints,
            best.cause.kind,
            best.size,
            best.signature.evidence.format(size=best.size[0], signal=evidence.signal),
            onset=evidence.row(best.onset),
            fit=ranking.share,
            strength=self._strength(ranking),
            uncertainty=best.error,
            alternatives=ranking.alternatives,
            removable=ranking.share >= GOOD_FIT,
            sharp=best.sharp,
        )

    def _unknown(self) -> Isolation:
        words = f"The {self.evidence.signal} parted from its model in no known pattern."
        names = self.evidence.names(sorted(self._suspects))
        return Isolation(self.evidence.signal, names, Unknown.kind, evidence=words)
