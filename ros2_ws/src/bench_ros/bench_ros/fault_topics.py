"""Takes faults from ``bench/inject``, and publishes the truth about every fault."""

from collections.abc import Callable, Sequence

from diagnostic_msgs.msg import DiagnosticArray
from std_msgs.msg import String

from bench.core.errors import InputError
from bench.core.findings import Event
from bench.faults import Fault, parse_fault
from bench_ros import topics
from bench_ros.messages import event_statuses, status_array
from bench_ros.node import BenchNode
from bench_ros.transport import LATCHED, Inbox


class FaultTopics:
    """The topics about faults, for the simulator and the injector."""

    def __init__(self, node: BenchNode) -> None:
        self._node = node
        self._requests = Inbox(node, String, topics.INJECT)
        self._truth = node.create_publisher(DiagnosticArray, topics.TRUE_EVENTS, LATCHED)
        self._published: Sequence[Event] | None = None

    def serve(self, inject: Callable[[Fault], None], clear: Callable[[], None]) -> None:
        """Act on the requests that have come. A wrong one is logged, and changes nothing."""
        for message in self._requests.take():
            try:
                if message.data.strip():
                    inject(parse_fault(message.data, self._requests.topic))
                else:
                    clear()
            except InputError as error:
                self._node.get_logger().error(f"ignored a fault: {error}")

    def publish(self, events: Sequence[Event]) -> None:
        """Publish the faults, if they have changed."""
        if events != self._published:
            self._truth.publish(status_array(self._node, event_statuses(events)))
            self._published = events
