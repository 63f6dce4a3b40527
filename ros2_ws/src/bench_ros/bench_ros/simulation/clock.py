"""Publishes simulated time, on a topic that no other run shares."""

from builtin_interfaces.msg import Time
from rclpy.publisher import Publisher
from rosgraph_msgs.msg import Clock

from bench.core.errors import InputError
from bench_ros import topics
from bench_ros.domain import reserve
from bench_ros.node import BenchNode


class SimulatedClock:
    """``clock`` in the node's namespace, and ``/clock`` as well for as long as nobody else publishes it.

    Two publishers on ``/clock`` would make time jump back and forth for every node in the domain.

    Attributes:
        latest: The time of the latest tick, or None before the first.
    """

    def __init__(self, node: BenchNode) -> None:
        self._node, self._message = node, Clock()
        self._own = node.create_publisher(Clock, topics.OWN_CLOCK, 1)
        self.latest: Time | None = None
        self._shared: Publisher | None = None
        self._decided = self._own.topic_name == node.resolve(topics.CLOCK)

    def publish(self, stamp: Time) -> None:
        self._message.clock = self.latest = stamp
        for publisher in (self._own, self._shared):
            if publisher and publisher.get_subscription_count():
                publisher.publish(self._message)

    def check(self) -> None:
        """Look for other publishers. Call it before the first tick, and from time to time."""
        node = self._node
        if node.count_publishers(self._own.topic_name) > 1:
            raise InputError(
                "another node publishes here: give this run a domain or a namespace of its own",
                self._own.topic_name,
            )
        if not self._decided:
            # Runs that start together cannot see each other's publisher yet, so a reservation decides.
            self._decided = True
            self._reservation = reserve(f"clock of domain {node.context.get_domain_id()}")
            if self._reservation and not node.count_publishers(topics.CLOCK):
                self._shared = node.create_publisher(Clock, topics.CLOCK, 1)
            else:
                self._advise()
        elif self._shared and node.count_publishers(topics.CLOCK) > 1:
            node.destroy_publisher(self._shared)
            self._shared = None
            self._advise()

    def _advise(self) -> None:
        self._node.get_logger().warning(
            f"/clock is another run's: start this run's nodes with -r /clock:={self._own.topic_name}"
        )
