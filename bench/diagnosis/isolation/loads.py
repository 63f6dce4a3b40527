"""Names the cause of an alarm on the efforts or the wrench: a contact, a sensor, or a change to the arm.

A load that rises quickly is a contact at once, since that cannot wait. If it then stays, and a steady cause
explains it, the finding is refined. A fault that is already known is taken out of the residual first, so it
hides no second one.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from bench.core.samples import Array, Signal
from bench.diagnosis.cause import CAUSES, cause_of
from bench.diagnosis.causes.contact import Contact
from bench.diagnosis.causes.unknown import Unknown
from bench.diagnosis.evidence.loads import LoadEvidence, Signature
from bench.diagnosis.evidence.readings import is_erratic
from bench.diagnosis.evidence.regression import Regression
from bench.diagnosis.isolation import contacts, patterns
from bench.diagnosis.isolation.alarms import GOOD_FIT, MOTION_SIGNALS, Alarm, Isolation
from bench.diagnosis.isolation.hypotheses import CLEAR, Ranking, rank
from bench.diagnosis.isolation.relations import acts_on_all
from bench.diagnosis.residuals.history import HARD_STOP, History
from bench.diagnosis.residuals.loads import EFFORTS, WRENCH
from bench.identification.regression import smoothed

LOOK_BACK = 3.5
"""The evidence begins this many seconds before the alarm."""
SHORTEST_LOOK = 0.8
"""A steady cause is named on no fewer seconds of evidence than this."""
WEIGHING_WINDOWS = 3
"""A push is looked for in every window. The other causes cost more, and are weighed once in so many."""
LONGEST_PUSH = 2.0
"""Seconds. Until a load has lasted this long, it is a contact unless it cannot be one."""
TAKE_UP = 1.0
"""A load may be taken up over this many seconds. They are left out once enough has followed."""
AFTERMATH = 0.3
"""For this many seconds after an event, the residual is left out of the evidence for another."""
CLOSE_FIT = 0.95
"""A hand's push never fits a steady cause to this share of its residual."""
LOOSE_FIT = 0.5
"""A cause that explains less than this share of the residual is not named."""
NEAR_LIMIT = 0.6
"""A channel whose score is above this may share the fault of one that is beyond its limit."""
SIGNIFICANT = 30.0
"""Noise alone does not reach this χ², though many causes are tried from many onsets."""
LEFT_BY_KNOWN = 0.25
"""A known fault's signature may miss by this share of its effect."""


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
        self._others = [each for each in alarm.others if each.signal not in MOTION_SIGNALS]
        self._lasting = [each for each in self._others if each.removable and each.end is None]

    def first_look(self, decide: bool) -> Isolation | None:
        """The cause, or None if it is too early. With ``decide``, the best one wins however narrowly."""
        evidence, alarm = self.evidence, self._alarm
        if not self._is_news():
            alarm.channels.clear()
            return None
        pushes = [each for each in self._others if each.kind == Contact.kind and each.end is not None]
        if self._is_quick and pushes and (contacts.is_echo(evidence, pushes[-1]) or not self._rose_quickly):
            alarm.row = evidence.now  # it may yet grow into another push
            if not self._felt(1.0).any():
                alarm.channels.clear()
            return None
        if self._is_push():
            return contacts.begin(evidence, alarm, bool(self._lasting))
        if (
            not decide
            and (evidence.now - alarm.row) // evidence.history.window_rows % WEIGHING_WINDOWS
            != WEIGHING_WINDOWS - 1
        ):
            return None
        if plain := self._mistake() or self.pattern():
            return plain
        if len(evidence) < evidence.sensors.windows(SHORTEST_LOOK) and not decide:
            return None
        ranking = self._rank()
        if self._may_be_push(ranking):
            return contacts.begin(evidence, alarm, bool(self._lasting))
        if ranking and self._is_founded(ranking, bool(self._others)) and (ranking.clear or decide):
            return self._isolation(ranking)
        return self._unknown() if decide and not self._others else None

    def second_look(self, earlier: Isolation, thorough: bool) -> Isolation:
        """The isolation that stands now. Unless ``thorough``, only the event's end is looked for."""
        evidence = self.evidence
        if earlier.certain:
            return self._review_pattern(earlier)
        if earlier.end is None and earlier.kind == Contact.kind:
            earlier = contacts.follow(evidence, self._alarm, earlier, measure=thorough)
            if earlier.end is not None and not contacts.stands_still(evidence):
                # A steady change fades too, in the poses where it has no effect.
                ranking = self._rank()
                if (
                    ranking
                    and ranking.best.cause is not Contact
                    and acts_on_all(ranking.best.cause.kind)
                    and self._rules_out_a_push(ranking)
                ):
                    return self._isolation(ranking)
        elif earlier.end is None and earlier.onset is not None:
            ended = self._ended(earlier)
            if ended.end is not None and (plain := self.pattern()) and plain.end is None:
                return plain  # what seemed to come and go was its first samples
            earlier = ended
        if earlier.end is not None or not thorough:
            return earlier
        if plain := self._mistake() or self.pattern():
            return plain if plain.fit else self._review_pattern(plain)
        if acts_on_all(earlier.kind) and earlier.onset is not None and self._age > 2 * TAKE_UP + 1:
            taken_up = evidence.window(self._alarm.row + evidence.sensors.rows(TAKE_UP))
            self._weight[evidence.window(earlier.onset) + 1 : taken_up] = 0
        ranking = self._rank()
        if ranking is None or not self._replaces(ranking, earlier):
            return earlier
        return self._isolation(ranking)

    def plain_cause(self) -> Isolation | None:
        """The best cause, if it stands well clear of the noise and is more than a moment's jolt."""
        self._weight[self._jolted, EFFORTS] = 0
        ranking = self._rank()
        if ranking is None or -self.evidence.time[ranking.best.onset] < SHORTEST_LOOK:
            return None
        return self._isolation(ranking) if self._is_founded(ranking, beside=True) else None

    @property
    def _jolted(self) -> np.ndarray:
        return self.evidence.windows["excess_acceleration"].max(axis=1, initial=0) > HARD_STOP

    @property
    def _is_quick(self) -> bool:
        return self._span <= contacts.MEAN_WINDOWS

    def _is_news(self) -> bool:
        """Whether the alarm is more than the other events leave behind."""
        evidence = self.evidence
        if not evidence.weight[-self._span :, self._suspects].any():
            return False
        if not (self._lasting or (self._others and not self._is_quick)):
            return True
        weight = self._weight
        regression = Regression(evidence.residual, weight, self._known, 1)
        zero = evidence.windows["baseline"] * (evidence.signal == "wrench")
        recent = self._span + evidence.sensors.windows(contacts.RISE_SECONDS) * self._is_quick
        left, whole = (
            smoothed(np.pad(values[-recent:, self._suspects], ((self._span, 0), (0, 0))), self._span)
            for values in (regression.residual / (weight + 1e-30), (evidence.residual - zero) * (weight > 0))
        )
        limits = self._limits[self._suspects]
        beyond = abs(left) > NEAR_LIMIT * limits + LEFT_BY_KNOWN * abs(whole - left)
        loaded = abs(whole) > NEAR_LIMIT * limits
        return bool((beyond & loaded & loaded[-1]).any())  # a return to zero is no news

    @cached_property
    def _rose_quickly(self) -> bool:
        return self._is_quick and contacts.rose_quickly(self.evidence, self._alarm, self._suspects[0])

    def _felt(self, share: float) -> np.ndarray:
        """Whether each column has just changed by more than a share of its limit."""
        return (abs(self.evidence.windows["score"][-1]) > share) & (self.evidence.weight[-1] > 0)

    def _is_push(self) -> bool:
        """Whether nothing but a force on the arm is likely, so that there is no need to wait."""
        if not self._rose_quickly:
            return False
        felt = self._felt(0.5) & (not self._lasting)
        if felt[EFFORTS].any() and felt[WRENCH].any():
            return True
        alone = bool(felt.sum() <= 1)
        if alone and not contacts.stands_still(self.evidence):
            return False
        return not self._is_erratic(alone)

    def _is_erratic(self, alone: bool) -> bool:
        evidence, column = self.evidence, self._suspects[0]
        deviation = (evidence.residual - evidence.windows["baseline"])[-contacts.MEAN_WINDOWS :, column]
        return is_erratic(evidence, column, self._alarm.row, abs(deviation.mean()), alone)

    def _may_be_push(self, ranking: Ranking | None) -> bool:
        """Whether a load rose quickly, and neither one joint nor a close fit accounts for it."""
        if not self._rose_quickly:
            return False
        if self._age < AFTERMATH and self._is_erratic(alone=False):
            return False  # noise takes more samples to recognise
        if ranking is None:
            return True
        if (
            len(ranking.best.joints) == 1
            and ranking.share >= GOOD_FIT
            and not contacts.stands_still(self.evidence)
        ):
            return False
        return not (self._lasting or self._rules_out_a_push(ranking))

    def _rules_out_a_push(self, ranking: Ranking) -> bool:
        """Whether a cause fits too closely for a hand. At rest, or on several joints, it must have jumped."""
        best, moving = ranking.best, not contacts.stands_still(self.evidence)
        unlike = moving and len(best.joints) <= 1 and Contact.kind not in ranking.alternatives
        return ranking.share >= CLOSE_FIT and (best.sharp or unlike)

    def _mistake(self) -> Isolation | None:
        """A mistake in the log's set-up, which is there from the start, before any other event."""
        if self._lasting:
            return None
        for cause in CAUSES.all().values():
            if cause.refuses and (words := cause.in_setup(self.evidence)):
                return Isolation(self.evidence.signal, (), cause.kind, evidence=words, fit=1.0, certain=True)
        return None

    def pattern(self) -> Isolation | None:
        """The fault that the suspects' own samples show, if any."""
        return (
            patterns.find_pattern(self.evidence, self._alarm.row, self._excursions)
            if len(self.evidence)
            else None
        )

    def _review_pattern(self, earlier: Isolation) -> Isolation:
        """A longer look may find a more specific pattern, but only blurs one that has ended."""
        later = self.pattern()
        if later and cause_of(later.kind).precedence <= cause_of(earlier.kind).precedence:
            earlier = later
        # A pattern that leaves the mean alone may be the side effect of a fault that does not.
        ranking = None if earlier.fit or self._age < SHORTEST_LOOK else self._rank()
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
        effect = ranking.best.effect * (np.arange(len(self.evidence)) >= ranking.best.onset)[:, None]
        if self._lasting:  # only what they could not have done counts
            effect = Regression(effect, self._weight, self._known, 1).residual / (self._weight + 1e-30)
        return float(abs(effect[first:] / self._limits).max(initial=0))

    @cached_property
    def _weight(self) -> Array:
        """The weights without the events that are over, and without the first instant of those that last."""
        evidence, weight = self.evidence, self.evidence.weight_as_found()
        # No model fits a hard stop, and one that is not the event itself would outweigh all else.
        apart = abs(evidence.windows["row"] - self._alarm.row) > evidence.sensors.rows(TAKE_UP)
        weight[apart & self._jolted, EFFORTS] = 0
        for other in self._others:
            if other.onset is not None and (other.end is not None or other.removable):
                last = other.onset if other.end is None else other.end + evidence.sensors.rows(AFTERMATH)
                if last >= evidence.row(0):
                    first = max(evidence.window(other.onset) - contacts.MEAN_WINDOWS, 0)
                    weight[first : evidence.window(last) + 2, self._columns(other)] = 0
        for other in self._lasting:
            signature, columns = self._widest(other, other.kind), self._columns(other)
            if signature and signature.silent is not None:
                weight[:, columns] *= ~signature.silent[:, columns]
        return weight

    @cached_property
    def _known(self) -> Array:
        """The effects that are there in any case: the wrench's zero, and the faults that last."""
        evidence, channels = self.evidence, self.evidence.weight.shape[1]
        effects = [np.tile(np.eye(channels)[:, WRENCH], (len(evidence), 1, 1))]
        for other in self._lasting:
            # On one channel, the runner-up may yet turn out to be the cause.
            rivals = [
                kind
                for kind in other.alternatives
                if len(self._columns(other)) < channels and not acts_on_all(kind)
            ]
            effects += [self._effect(other, kind) for kind in (other.kind, *rivals)]
        return np.concatenate(effects, axis=-1)

    def _columns(self, isolation: Isolation) -> list[int]:
        """The columns of the loads that an isolation acts on."""
        channels = self.evidence.sensors.channels("effort", "wrench")
        if not isolation.joints or acts_on_all(isolation.kind):
            return list(range(len(channels)))
        return [channels.index((isolation.signal, name)) for name in isolation.joints]

    def _widest(self, isolation: Isolation, kind: str) -> Signature | None:
        """The widest signature of ``kind`` that can act on an isolation's channels."""
        signatures = cause_of(kind).in_loads(self.evidence)
        fitting = [
            each
            for each in signatures
            if (each.by_channel and isolation.joints) or each.joints == isolation.joints
        ]
        return fitting[-1] if fitting else None

    def _effect(self, isolation: Isolation, kind: str) -> Array:
        """The effects of that signature, from the isolation's onset on."""
        evidence, channels = self.evidence, self.evidence.weight.shape[1]
        if (signature := self._widest(isolation, kind)) is None:
            return np.zeros((len(evidence), channels, 0))
        effect = signature.effect
        if signature.by_channel:
            alone = np.eye(channels)[:, self._columns(isolation), None]
            effect = (effect[:, :, None] * alone).reshape(len(evidence), channels, -1)
        return effect * (np.arange(len(evidence)) >= evidence.window(isolation.onset or 0))[:, None, None]

    def _rank(self) -> Ranking | None:
        evidence = self.evidence
        onsets = int(np.count_nonzero(evidence.windows["row"] <= self._alarm.row))
        onsets += (
            0 < onsets < len(evidence)
        )  # the window that raised the alarm may hold only part of the fault
        return rank(evidence, self._weight, self._known, onsets, sorted(self._suspects)) if onsets else None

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
        return self._rules_out_a_push(ranking)

    def _isolation(self, ranking: Ranking) -> Isolation:
        evidence, best = self.evidence, ranking.best
        if best.cause is Contact:
            return replace(contacts.begin(evidence, self._alarm, bool(self._lasting)), fit=ranking.share)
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

    def _ended(self, earlier: Isolation) -> Isolation:
        """The isolation with its end, if its signature fits up to some window and not beyond it."""
        evidence = self.evidence
        effect = self._effect(earlier, earlier.kind)
        quiet = evidence.sensors.windows(AFTERMATH)
        if not effect.size or len(evidence) <= quiet:
            return earlier
        residual = evidence.residual.copy()
        residual[:, WRENCH] -= evidence.windows["baseline"][:, WRENCH]
        weight = self._weight * effect.any(axis=-1)
        # An end is an onset in reversed time.
        backwards = Regression(residual[::-1], weight[::-1], effect[..., :0], len(evidence))
        fits = backwards.fit(effect[::-1])
        after = int(np.argmax(fits.explained))
        missing = np.square((effect[::-1] @ fits.sizes[after] * weight[::-1])[:after]).sum()
        left = np.square(backwards.residual[:after]).sum() - np.count_nonzero(weight[::-1][:after])
        if (
            after < quiet
            or missing < SIGNIFICANT
            or left > 0.1 * missing
            or fits.explained[after] - fits.explained[0] < 3 * CLEAR
        ):
            return earlier
        end = evidence.row(len(evidence) - after) - 1
        ended = replace(earlier, end=max(end, earlier.onset or end), lasting=False)
        brief = (end - (earlier.onset or 0)) * evidence.sensors.period < 1.5 * LONGEST_PUSH
        steady = backwards.share(fits.explained[after]) > CLOSE_FIT and acts_on_all(earlier.kind)
        likely = Contact.kind in earlier.alternatives and (brief or contacts.stands_still(evidence))
        if likely or (brief and not (earlier.sharp or steady)):
            return replace(
                contacts.begin(evidence, self._alarm, False),
                onset=earlier.onset,
                end=ended.end,
                lasting=False,
            )
        return ended
