"""Publishes a node's statuses on ``/diagnostics``."""

from collections.abc import Sequence

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus

from bench_ros import topics
from bench_ros.messages import status_array
from bench_ros.node import BenchNode, Interval


class Diagnostics:
    """Publishes once a second, and whenever a level or a message changes."""

    def __init__(self, node: BenchNode) -> None:
        self._node = node
        self._prefix = node.get_fully_qualified_name().lstrip("/")
        self._publisher = node.create_publisher(DiagnosticArray, topics.DIAGNOSTICS, 10)
        self._beat = Interval(1.0)
        self._shown: list[tuple[str, bytes, str]] = []

    def show(self, statuses: Sequence[DiagnosticStatus], hardware: str) -> None:
        """Publish the statuses under the node's name, if they are due."""
        gist = [(each.name, each.level, each.message) for each in statuses]
        if self._beat.due() or gist != self._shown:
            for each in statuses:
                each.name, each.hardware_id = f"{self._prefix}: {each.name}", hardware
            self._publisher.publish(status_array(self._node, statuses))
            self._shown = gist
