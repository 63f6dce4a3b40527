"""A safety supervisor, written as a user would write it."""

from collections import deque
from typing import Any

import numpy as np

from bench.robots import Robot


class Supervisor:
    """Raises a finding when a joint's encoder and its integrated velocity part by more than a limit."""

    def __init__(self, robot: Robot | None, rate: float, limit: float = 0.002, window: float = 0.2) -> None:
        self.step, self.limit, self.travel = 1 / rate, limit, 0.0
        self.gaps = deque[np.ndarray](maxlen=round(window * rate))

    def feed(self, block: Any) -> list[dict[str, Any]]:
        travel = self.travel + np.cumsum(block.velocity, axis=0) * self.step
        self.travel = travel[-1]
        self.gaps.extend(block.position - travel)
        # A missing reading compares as false, so it counts as a fault too.
        agrees = np.abs(self.gaps[-1] - self.gaps[0]) < self.limit
        if faulty := [joint for joint, sound in zip(block.joints, agrees, strict=True) if not sound]:
            return [{"joints": faulty, "evidence": "The encoder and the velocity sensor disagree."}]
        return []
