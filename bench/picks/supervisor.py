"""From a stream of samples to one decision a pick. The simulated cell and the ROS node both use it."""

from dataclasses import dataclass, replace

import numpy as np

from bench.core.errors import InputError
from bench.core.picks import OFFSET_LABELS, UNKNOWN, Action, Trial, turned
from bench.core.samples import Array, Samples
from bench.picks import offset
from bench.picks.cutter import PickCutter
from bench.picks.features import REST_SHARE, condensed
from bench.picks.recogniser import Recogniser, check_readable
from bench.picks.recovery import Policy
from bench.picks.settings import Recovery, Stroke
from bench.picks.tilt import Tilt

LONGEST_GAP = 0.05
"""The share of a window that may pass without a wrench sample. A longer gap could hide a collision."""
PASSING_CONFIDENCE = 2 / 3
"""To let a tube pass, a bare majority is not enough, unless its peak force is the usual one."""


@dataclass(frozen=True, eq=False)
class Judgement:
    """What one window shows.

    Attributes:
        estimate: For the offset classes, the tube's place from where the pick went, in the cell's axes.
        problem: Why the window could not be read or recognised, if its label is ``unknown``.
    """

    label: str
    confidence: float
    estimate: Array | None = None
    problem: str = ""


@dataclass(frozen=True)
class Decision:
    """What one pick was, and what to do next.

    Attributes:
        label: The pick's class, or ``unknown`` if its wrench is unreadable or unlike any that was taught.
        offset_x, offset_y: Where the next pick should go (the same tube's, for a retry), in metres from
            its taught position.
        reason: Why, in a few words.
    """

    label: str
    action: Action
    offset_x: float = 0.0
    offset_y: float = 0.0
    confidence: float = 0.0
    reason: str = ""


def tared(trial: Trial) -> Trial:
    """The trial less its zero at the start, since a sensor drifts between picks."""
    zero = trial.wrench[: max(int(REST_SHARE * len(trial.time)), 1)].mean(axis=0)
    return replace(trial, wrench=trial.wrench - zero)


class Supervisor:
    """Watches a picking cell. It takes it that the cell follows each decision."""

    def __init__(self, recogniser: Recogniser, stroke: Stroke, recovery: Recovery | None = None) -> None:
        self._recogniser = recogniser
        self._stroke = stroke
        self._recovery = recovery or Recovery()
        self.reset()

    def reset(self) -> None:
        """Forget the stream so far, and every correction."""
        self._cutter = PickCutter(self._stroke)
        self._policy = Policy(self._recovery)
        self._tilt = Tilt(self._recogniser.tilt)

    def feed(self, block: Samples) -> list[Decision]:
        """The decisions on the picks whose windows end in this block."""
        return [self.decide(pick) for pick in self._cutter.feed(block)]

    def decide(self, pick: Trial) -> Decision:
        """The decision on one window. One that is ``unknown`` stops the cell."""
        seen = self.judge(pick)
        self._tilt.learn(pick, seen.label)
        if seen.problem:
            action, reason = self._policy.stop(seen.problem)
        else:
            action, reason = self._policy.decide(seen.label, seen.confidence, seen.estimate)
        offset_x, offset_y = self._policy.aim.tolist()
        return Decision(seen.label, action, offset_x, offset_y, seen.confidence, reason)

    def judge(self, pick: Trial) -> Judgement:
        """What one window shows. Earlier ones have a part only in the sensor's tilt."""
        recovery = self._recovery
        try:
            _check_complete(pick, self._stroke.duration)
            pick = tared(pick)
            if np.abs(condensed(pick.wrench)[:3]).max() < recovery.touch:
                return Judgement("missed", 1.0)  # whatever the recogniser was taught
            seen = self._recogniser.recognize(pick)
        except InputError as error:
            return Judgement(UNKNOWN, 0.0, problem=error.message)
        if seen.reason:
            return Judgement(UNKNOWN, 0.0, problem=f"the pick is unlike any that was taught: {seen.reason}")
        if seen.label == "normal" and seen.confidence < PASSING_CONFIDENCE and not self._is_usual(pick):
            return Judgement(
                UNKNOWN,
                0.0,
                problem=f"the pick may be normal, but a confidence of {seen.confidence:.2f} is too low",
            )
        if seen.label not in OFFSET_LABELS or pick.wrench[:, 2].max() <= recovery.touch:
            return Judgement(seen.label, seen.confidence)
        if recovery.estimator == "lever":
            estimate = offset.from_lever(
                self._tilt.levelled(pick), recovery.sensor_height, recovery.tube_radius
            )
        else:
            estimate = offset.from_torque_over_force(pick)
        return Judgement(seen.label, seen.confidence, turned(estimate, pick.heading))

    def _is_usual(self, pick: Trial) -> bool:
        """A model of version 1 cannot tell, and its majority stands."""
        envelope, labels = self._recogniser.envelope, self._recogniser.labels
        return envelope is None or envelope.is_usual(pick.wrench, labels.index("normal"))


def _check_complete(pick: Trial, duration: float) -> None:
    if len(pick.time) < 2:
        raise InputError("the wrench was silent during the pick")
    check_readable(pick)
    gap = max(duration - pick.length, np.diff(pick.time).max())
    if gap > max(LONGEST_GAP * duration, min(2.5 / pick.rate, duration / 4)):
        raise InputError(f"the wrench was silent for {gap:.2g} s of the pick")
