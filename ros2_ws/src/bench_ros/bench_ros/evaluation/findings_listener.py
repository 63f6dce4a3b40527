"""The diagnosis node's findings and problems, as the evaluation node hears them."""

from dataclasses import replace

from diagnostic_msgs.msg import DiagnosticArray

from bench.core.findings import Finding, Problem
from bench_ros import topics
from bench_ros.messages import nanoseconds, records
from bench_ros.monitor_placement import refuse_other_detectors
from bench_ros.node import BenchNode
from bench_ros.transport import LATCHED, LATCHED_HISTORY, Inbox


class FindingsListener:
    """Follows two latched topics. It keeps the findings that ``bench/reset`` takes off the list."""

    def __init__(self, node: BenchNode) -> None:
        self._node = node
        self._findings: Inbox | None = None
        self._problems = Inbox(node, DiagnosticArray, topics.PROBLEMS, LATCHED)
        self.forget()
        node.pollers += [self._listen, self._problems.take]

    @property
    def expected(self) -> bool:
        """Whether the findings are the diagnosis node's. If not, their topic is left alone."""
        return self._findings is not None

    def expect(self, expected: bool) -> None:
        if self._findings and not expected:
            self._findings.close()
            self._findings = None
        elif expected and not self._findings:
            self._findings = Inbox(self._node, DiagnosticArray, topics.FINDINGS, LATCHED_HISTORY)

    def is_running(self) -> bool:
        """Whether the diagnosis node has spoken."""
        return self._problems.latest is not None

    def heard_since(self, stamp: int = 0) -> bool:
        """Whether both lists have come, with this stamp in nanoseconds or a later one."""
        messages = (self._findings and self._findings.latest, self._problems.latest)
        return all(message and nanoseconds(message.header.stamp) >= stamp for message in messages)

    @property
    def findings(self) -> list[Finding]:
        """All since `forget`, each in its latest form."""
        first = len(self._before_reset)
        return self._before_reset + [
            replace(each, number=first + each.number) for each in self._listed.values()
        ]

    @property
    def problems(self) -> list[Problem]:
        return records(Problem, self._problems.latest) if self._problems.latest else []

    def forget(self) -> None:
        """Begin a new episode."""
        self._before_reset: list[Finding] = []
        self._listed: dict[int, Finding] = {}

    def _listen(self) -> None:
        for message in self._findings.take() if self._findings else ():
            refuse_other_detectors(self._node)
            if not message.status:
                self._before_reset, self._listed = self.findings, {}
            self._listed |= {each.number: each for each in records(Finding, message)}
