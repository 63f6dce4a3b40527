"""From a stream of samples to one decision a pick. The simulated cell and the ROS node both use it."""

from dataclasses import dataclass, replace

import numpy as np

from bench.core.errors import InputError
from bench.core.picks import Action, Trial, turned
from bench.core.samples import Array, Samples
from bench.diagnosis.picks import offset
from bench.diagnosis.picks.cutter import PickCutter
from bench.diagnosis.picks.features import REST_SHARE, condensed
from bench.diagnosis.picks.recogniser import Recogniser, check_readable
from bench.diagnosis.picks.recovery import Policy
from bench.diagnosis.picks.settings import Recovery, Stroke

LONGEST_GAP = 0.05
"""The share of a window that may pass without a wrench sample. A longer gap could hide a collision."""


@dataclass(frozen=True)
class Decision:
    """What one pick was, and what to do next.

    Attributes:
        label: The pick's class, or ``unknown`` if its wrench could not be read.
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


def judge(trial: Trial, recogniser: Recogniser, recovery: Recovery) -> tuple[str, float, Array | None]:
    """A pick's label, its confidence and, for the offset classes, the tube's place in the cell's axes."""
    check_readable(trial)
    trial = tared(trial)
    if np.abs(condensed(trial.wrench)[:3]).max() < recovery.touch:
        return "missed", 1.0, None  # whatever the recogniser was taught
    seen = recogniser.recognize(trial)
    if seen.label not in ("small_offset", "large_offset") or trial.wrench[:, 2].max() <= recovery.touch:
        return seen.label, seen.confidence, None
    if recovery.estimator == "lever":
        estimate = offset.from_lever(trial, recovery.sensor_height, recovery.tube_radius)
    else:
        estimate = offset.from_torque_over_force(trial)
    return seen.label, seen.confidence, turned(estimate, trial.heading)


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

    def feed(self, block: Samples) -> list[Decision]:
        """The decisions on the picks whose windows end in this block."""
        return [self.decide(pick) for pick in self._cutter.feed(block)]

    def decide(self, pick: Trial) -> Decision:
        """The decision on one window. One that cannot be read stops the cell."""
        try:
            self._check_complete(pick)
            label, confidence, estimate = judge(pick, self._recogniser, self._recovery)
        except InputError as error:
            action, reason = self._policy.stop(error.message)
            return Decision("unknown", action, reason=reason)
        action, reason = self._policy.decide(label, confidence, estimate)
        offset_x, offset_y = self._policy.aim.tolist()
        return Decision(label, action, offset_x, offset_y, confidence, reason)

    def _check_complete(self, pick: Trial) -> None:
        duration = self._stroke.duration
        if len(pick.time) > 1:
            step = pick.length / (len(pick.time) - 1)
            gap = max(duration - pick.length, np.diff(pick.time).max())
            if gap <= max(LONGEST_GAP * duration, min(2.5 * step, duration / 4)):
                return
        raise InputError("the wrench was silent during the pick")
