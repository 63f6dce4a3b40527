"""How the simulator learns that the other nodes keep up: each tells it how far it has got."""

import json
from collections.abc import Callable
from dataclasses import asdict, dataclass

from std_msgs.msg import String

from bench_ros import topics
from bench_ros.node import BenchNode, Interval
from bench_ros.transport import STREAM, Inbox


@dataclass(frozen=True)
class Progress:
    """How far one node has got.

    Attributes:
        stamp: That of the latest sample that it has dealt with; negative before the first.
        picks: How many decisions it has published since it started.
    """

    node: str
    stamp: float
    picks: int


class ProgressReporter:
    """Reports a node's progress. It keeps quiet until the node is ``connected`` to every stream."""

    def __init__(self, node: BenchNode, connected: Callable[[], bool]) -> None:
        self._name = node.get_fully_qualified_name()
        self._connected = connected
        self._publisher = node.create_publisher(String, topics.PROGRESS, 10)
        self._repeating = Interval(0.1)
        self._reported: Progress | None = None

    @property
    def is_heard(self) -> bool:
        """Whether there is a simulator."""
        return self._publisher.get_subscription_count() > 0

    def report(self, stamp: float, picks: int = 0) -> None:
        """Tell the simulator, if there is one."""
        if self.is_heard and self._connected():
            progress = Progress(self._name, stamp, picks)
            if progress != self._reported or self._repeating.due():
                self._publisher.publish(String(data=json.dumps(asdict(progress))))
                self._reported = progress


class ProgressTracker:
    """The latest progress of each node that reports it."""

    def __init__(self, node: BenchNode) -> None:
        self._inbox = Inbox(node, String, topics.PROGRESS, STREAM)
        self._latest: dict[str, Progress] = {}
        node.pollers.append(self._listen)

    def __len__(self) -> int:
        return len(self._latest)

    @property
    def picks(self) -> int:
        """How many decisions they have published."""
        return sum(progress.picks for progress in self._latest.values())

    def have_reached(self, stamp: float, name: str = "") -> bool:
        """Whether all of them, or all whose name ends so, have dealt with the sample of that stamp."""
        return all(each.stamp >= stamp for each in self._latest.values() if each.node.endswith(name))

    def _listen(self) -> None:
        for message in self._inbox.take():
            progress = Progress(**json.loads(message.data))
            self._latest[progress.node] = progress
