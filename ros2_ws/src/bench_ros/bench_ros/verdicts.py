"""The diagnosis node's findings and problems, as the evaluation node hears them."""

from diagnostic_msgs.msg import DiagnosticArray

from bench.core.findings import Finding, Problem
from bench_ros import topics
from bench_ros.messages import nanoseconds, records
from bench_ros.node import BenchNode
from bench_ros.transport import LATCHED, Inbox


class Verdicts:
    """Follows two latched topics, each of whose messages holds the whole list."""

    def __init__(self, node: BenchNode) -> None:
        self._findings = Inbox(node, DiagnosticArray, topics.FINDINGS, LATCHED)
        self._problems = Inbox(node, DiagnosticArray, topics.PROBLEMS, LATCHED)
        node.chores += [self._findings.take, self._problems.take]

    def heard_since(self, stamp: int = 0) -> bool:
        """Whether both lists have come, with this stamp in nanoseconds or a later one."""
        messages = (self._findings.latest, self._problems.latest)
        return all(message and nanoseconds(message.header.stamp) >= stamp for message in messages)

    @property
    def findings(self) -> list[Finding]:
        return records(Finding, self._findings.latest) if self._findings.latest else []

    @property
    def problems(self) -> list[Problem]:
        return records(Problem, self._problems.latest) if self._problems.latest else []
