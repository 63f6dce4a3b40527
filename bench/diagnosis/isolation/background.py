"""The other events in the loads around an alarm. Those that are over are left out, and the rest are fitted.

So a fault that is already known neither raises a second finding nor hides a second fault.
"""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from bench.core.samples import Array
from bench.diagnosis.cause import cause_of
from bench.diagnosis.evidence.loads import LoadEvidence, Signature
from bench.diagnosis.evidence.regression import Regression
from bench.diagnosis.isolation import contacts
from bench.diagnosis.isolation.alarms import MOTION_SIGNALS, Alarm, Isolation
from bench.diagnosis.isolation.relations import acts_on_all
from bench.diagnosis.residuals.history import HARD_STOP
from bench.diagnosis.residuals.loads import EFFORTS, WRENCH
from bench.identification.regression import trailing_means

TAKE_UP = 1.0
"""A load may be taken up over this many seconds. They are left out once enough has followed."""
AFTERMATH = 0.3
"""For this many seconds after an event, the residual is left out of the evidence for another."""
LEFT_BY_KNOWN = 0.25
"""A known fault's signature may miss by this share of its effect."""


class Background:
    """What an alarm's evidence holds besides its own event.

    Attributes:
        others: The other events in the loads.
        lasting: Those that go on, and whose signature can be taken out.
    """

    def __init__(self, evidence: LoadEvidence, alarm: Alarm) -> None:
        self._evidence, self._alarm = evidence, alarm
        self.others = [each for each in alarm.others if each.signal not in MOTION_SIGNALS]
        self.lasting = [each for each in self.others if each.removable and each.end is None]

    def leaves(self, columns: Sequence[int], limits: Array, span: int, recent: int) -> bool:
        """Whether the other events leave some column's mean over ``span`` windows beyond its limit.

        Each mean that fits in the ``recent`` windows counts, but a return to zero does not.
        """
        evidence = self._evidence
        zero = evidence.windows["baseline"] * (evidence.signal == "wrench")
        left, whole = (
            trailing_means(values[-recent:, columns], span)
            for values in (
                self.without_known(evidence.residual),
                (evidence.residual - zero) * (self.weight > 0),
            )
        )
        # A joint that stops or starts holds an unknown friction, with or without a fault.
        held = trailing_means(
            np.where(evidence.resting, evidence.windows["slack"], 0)[-recent:, columns], span
        )
        beyond, loaded = abs(left) > limits + held + LEFT_BY_KNOWN * abs(whole - left), abs(whole) > limits
        return bool((beyond & loaded & loaded[-1]).any())

    def allow_for_noise(self, noise: Isolation) -> None:
        """Let no window of a noisy channel count for more than its mean can, however calm it looks."""
        since = slice(self._evidence.window(noise.onset or 0), None)
        for column, size in zip(self._columns(noise), noise.size, strict=False):
            most = np.sqrt(self._evidence.history.window_rows) / size
            self.weight[since, column] = np.minimum(self.weight[since, column], most)

    def without_known(self, values: Array) -> Array:
        """What the `known` effects cannot account for in ``values`` (F, J + 6)."""
        return Regression(values, self.weight, self.known, 1).residual / (self.weight + 1e-30)

    @property
    def jolted(self) -> np.ndarray:
        return self._evidence.windows["excess_acceleration"].max(axis=1, initial=0) > HARD_STOP

    @cached_property
    def weight(self) -> Array:
        """The weights without the events that are over, and without the first instant of those that last."""
        evidence, weight = self._evidence, self._evidence.weight_as_found()
        # No model fits a hard stop, and one that is not the event itself would outweigh all else.
        apart = abs(evidence.windows["row"] - self._alarm.row) > evidence.sensors.rows(TAKE_UP)
        weight[apart & self.jolted, EFFORTS] = 0
        for other in self.others:
            if other.onset is not None and (other.end is not None or other.removable):
                last = other.onset if other.end is None else other.end + evidence.sensors.rows(AFTERMATH)
                if last >= evidence.row(0):
                    first = max(evidence.window(other.onset) - contacts.MEAN_WINDOWS, 0)
                    weight[first : evidence.window(last) + 2, self._columns(other)] = 0
        for other in self.lasting:
            signature, columns = self._widest(other, other.kind), self._columns(other)
            if signature and signature.silent is not None:
                weight[:, columns] *= ~signature.silent[:, columns]
        return weight

    @cached_property
    def known(self) -> Array:
        """The effects that are there in any case: the wrench's zero, and the faults that last."""
        evidence, channels = self._evidence, self._evidence.weight.shape[1]
        effects = [np.tile(np.eye(channels)[:, WRENCH], (len(evidence), 1, 1))]
        for other in self.lasting:
            # On one channel, the runner-up may yet turn out to be the cause.
            rivals = [
                kind
                for kind in other.alternatives
                if len(self._columns(other)) < channels and not acts_on_all(kind)
            ]
            effects += [self.effect(other, kind) for kind in (other.kind, *rivals)]
        return np.concatenate(effects, axis=-1)

    def effect(self, isolation: Isolation, kind: str) -> Array:
        """The effects of that signature, from the isolation's onset on."""
        evidence, channels = self._evidence, self._evidence.weight.shape[1]
        if (signature := self._widest(isolation, kind)) is None:
            return np.zeros((len(evidence), channels, 0))
        effect = signature.effect
        if signature.by_channel:
            alone = np.eye(channels)[:, self._columns(isolation), None]
            effect = (effect[:, :, None] * alone).reshape(len(evidence), channels, -1)
        return effect * (np.arange(len(evidence)) >= evidence.window(isolation.onset or 0))[:, None, None]

    def _columns(self, isolation: Isolation) -> list[int]:
        """The columns of the loads that an isolation acts on."""
        channels = self._evidence.sensors.channels("effort", "wrench")
        if not isolation.joints or acts_on_all(isolation.kind):
            return list(range(len(channels)))
        return [channels.index((isolation.signal, name)) for name in isolation.joints]

    def _widest(self, isolation: Isolation, kind: str) -> Signature | None:
        """The widest signature of ``kind`` that can act on an isolation's channels."""
        signatures = cause_of(kind).in_loads(self._evidence)
        fitting = [
            each
            for each in signatures
            if (each.by_channel and isolation.joints) or each.joints == isolation.joints
        ]
        return fitting[-1] if fitting else None
