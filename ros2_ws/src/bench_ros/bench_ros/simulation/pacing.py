"""Holds a simulation back to the wall clock, and measures how well it kept up."""

import time

from bench_ros.node import POLL_SECONDS, BenchNode

REAL_TIME_SLACK = 0.02
"""Seconds. In real time, a delay up to this is made good; a longer one is lost, and lowers the factor."""
SHORTEST_TICK = 0.002
"""Seconds of wall time. An rclpy node with a timer and two ordinary subscriptions follows this easily."""


class Pacer:
    """Lets ticks through no faster than real time. It never hurries to catch up, which would flood a queue.

    Args:
        rate: Ticks a simulated second.
        realtime: Whether to keep to the wall clock even at a rate that users' nodes may not follow.
    """

    def __init__(self, node: BenchNode, rate: float, realtime: bool) -> None:
        self._node, self._rate = node, rate
        self._tick = 1 / rate if realtime else max(1 / rate, SHORTEST_TICK)
        self._slack = REAL_TIME_SLACK if realtime else self._tick / 2
        self._began = self._due = time.monotonic()
        self._ticks = 0

    def wait(self, ticks: int) -> None:
        """Keep the node's loop turning until it is time to run the next ``ticks`` ticks."""
        while (early := self._due - time.monotonic()) > 0:
            self._node.spin_step(min(early, 4 * POLL_SECONDS))
        self._due = max(self._due, time.monotonic() - self._slack) + ticks * self._tick
        self._ticks += ticks

    @property
    def seconds(self) -> tuple[float, float]:
        """The simulated time so far, and the wall time that it took."""
        return self._ticks / self._rate, max(self._due, time.monotonic()) - self._began
