"""What the cell does about each kind of pick, and where it aims next."""

import numpy as np

from bench.core.picks import OFFSET_LABELS, Action
from bench.core.samples import Array
from bench.picks.settings import Recovery


class Policy:
    """Remembers the retries of this tube and the correction that is carried to later ones.

    Attributes:
        aim: Where the next pick goes, as (x, y) from its taught position, in metres.
    """

    def __init__(self, recovery: Recovery) -> None:
        self._recovery = recovery
        self.reset()

    def reset(self) -> None:
        """Forget every correction, as after an operator has been in the cell."""
        self.aim: Array = np.zeros(2)
        self._carried = self.aim
        self._last_tube: Array | None = None
        self._retries = 0

    def decide(self, label: str, confidence: float, estimate: Array | None) -> tuple[Action, str]:
        """The action and its reason. ``estimate`` is the tube's place as seen from where the pick went."""
        recovery = self._recovery
        if confidence < recovery.min_confidence:
            return self.stop(f"the confidence of {confidence:.2f} is too low to act on")
        if label == "normal":
            if not self._retries:
                self._last_tube = None  # this tube stood where it should, so the last one was a stray
            return self._next_tube("continue", "the tube is held")
        if label not in OFFSET_LABELS or not recovery.enabled:
            reasons = {"occupied": "the last tube is still in the gripper", "missed": "nothing was touched"}
            return self.stop(reasons.get(label, f"there is no recovery from {label}"))
        if estimate is None or not np.linalg.norm(tube := self.aim + estimate) <= recovery.max_correction:
            return self.stop("the offset is unknown or beyond the largest correction")
        self._learn(tube)
        if label == "large_offset":
            return self._next_tube("skip", "the gripper's body struck the tube, or it folded")
        if self._retries >= recovery.retries:
            return self.stop(f"the tube is not held after {self._retries} retries")
        self._retries += 1
        self.aim = tube
        return "retry", "the tube met the collet's face"

    def stop(self, reason: str) -> tuple[Action, str]:
        """Stop the cell, and start afresh."""
        self.reset()
        return "stop", reason

    def _next_tube(self, action: Action, reason: str) -> tuple[Action, str]:
        self.aim, self._retries = self._carried, 0
        return action, reason

    def _learn(self, tube: Array) -> None:
        """One tube out of place may be bent; two in a row that agree mean that the rack is."""
        if self._recovery.carry == "at_once":
            self._carried = tube
        elif self._recovery.carry == "agreed" and not self._retries:
            if (
                self._last_tube is not None
                and np.linalg.norm(tube - self._last_tube) <= self._recovery.agreement
            ):
                self._carried = (tube + self._last_tube) / 2
            self._last_tube = tube
