"""Starts the processes of ``nodes:``, waits until they are ready, watches them, and ends them."""

import signal
import time
from collections import Counter
from collections.abc import Callable, Sequence
from functools import partial

from rcl_interfaces.srv import GetParameterTypes
from rclpy.task import Future

from bench.experiments.motion.ros_settings import NodeCommand
from bench_ros import topics
from bench_ros.node import BenchNode, Interval, NodeFailure
from bench_ros.simulation import graph
from bench_ros.simulation.process import UserProcess

SETTLE_SECONDS = 0.5
"""Discovery counts as complete once the graph has not changed for this long."""
REPAIR_SECONDS = 3.0
"""On a busy computer, Fast DDS may drop a step of discovery. It repeats it after this long."""
LOOK_SECONDS = 0.05
LEASE_SECONDS = 25.0
"""A node that was killed stays in the graph until its lease runs out, which takes 20 s on Fast DDS."""
PING_AGAIN_SECONDS = 1.0
"""A request can be lost while its client is still being discovered, so it is repeated."""


class UserNodes:
    """The user's processes, one scenario at a time. Any method but `close` may raise `NodeFailure`.

    Args:
        beat: Is called while it waits.

    Attributes:
        timeout: The seconds of wall time for which the bench waits for any one thing.
    """

    def __init__(self, node: BenchNode, timeout: float, beat: Callable[[], None]) -> None:
        self.timeout = timeout
        self.processes: list[UserProcess] = []
        self._node, self._beat = node, beat
        self._looking = Interval(LOOK_SECONDS)
        self._strangers: list[graph.NodeName] = []
        self._graph: dict[graph.NodeName, list[str]] = {}
        self._changed_at = 0.0
        self._ended: set[graph.NodeName] = set()

    def start(self, commands: Sequence[NodeCommand], may_be_brief: bool) -> None:
        """Start the processes in turn, so that each new ROS node is known by its process.

        Args:
            may_be_brief: Whether a process may send its goal and exit before its node has been noticed.
        """
        names, latest = self._node.get_node_names_and_namespaces, time.monotonic() + LEASE_SECONDS
        # The endpoints of an earlier scenario's node must not pass for those of this one's.
        self._wait_briefly(lambda: self._ended.isdisjoint(names()), latest)
        self._strangers, self._ended, self._graph = names(), set(), {}
        for command in commands:
            self._start(command, may_be_brief)
        for process in self.processes:
            self.wait(
                partial(self._is_linked, process),
                f"`{process.name}` is connected to no other node: check its topics' names and namespace",
                process,
            )
        self.require_answers()

    def settle(self) -> None:
        """Wait until discovery has had time to reach both ends of every topic."""
        self._wait_briefly(self._is_still, time.monotonic() + 10 * SETTLE_SECONDS)

    def await_repair(self) -> None:
        """Wait out a round of discovery. This node cannot see whether two others have found each other."""
        self._wait_briefly(lambda: False, time.monotonic() + REPAIR_SECONDS)

    def wait(
        self,
        condition: Callable[[], object],
        complaint: str,
        suspect: UserProcess | None = None,
    ) -> None:
        """Wait for something that the user's nodes must do. ``complaint`` says what they have not done."""
        end = time.monotonic() + self.timeout
        while not condition():
            self.check()
            if time.monotonic() > end:
                raise self.failure(f"after {self.timeout:g} s, {complaint}", suspect)
            self._node.pause(LOOK_SECONDS)

    def check(self, now: bool = False) -> None:
        """Fail if a process has crashed. One that exits 0 has finished its job."""
        if not (self._looking.due() or now):
            return
        self._beat()
        for process in self.processes:
            if code := process.exit_code:
                how = f"was ended by {signal.strsignal(-code)}" if code < 0 else f"exited with code {code}"
                raise self.failure(f"`{process.name}` {how}", process)

    def require(self, condition: Callable[[], object], lack: str) -> None:
        """Wait until some node has taken a role. ``lack`` says what is missing, after "no node"."""
        names = ", ".join(f"`{each.name}`" for each in self.processes)
        complaint = f"no node {lack}" + (f"; the scenario started {names}" if names else "")

        def is_met() -> object:
            if self.processes and all(each.exit_code == 0 for each in self.processes) and not condition():
                raise self.failure(f"{complaint}, which has ended", self.processes[-1])
            return condition()

        self.wait(is_met, complaint, self.processes[0] if len(self.processes) == 1 else None)

    def require_answers(self) -> None:
        """Fail if a process that should be listening does not turn its executor."""
        for process in self.processes:
            if services := [graph.ping_service(each) for each in process.nodes if self._must_spin(each)]:
                self._ping(process, services)

    def count_listeners(self) -> int:
        """How many of the nodes follow a topic. A launch file's own does not, nor a bystander seen late."""
        return sum(bool(graph.heard_topics(self._node, each)) for one in self.processes for each in one.nodes)

    def behind(self, *topic_names: str) -> list[UserProcess]:
        """The processes that publish any of these topics, or all of them if none does."""
        wanted = set(map(self._node.resolve, topic_names))
        return [
            process
            for process in self.processes
            if any(wanted.intersection(graph.told_topics(self._node, each)) for each in process.nodes)
        ] or self.processes

    def blame(self, complaint: str, *topic_names: str) -> NodeFailure:
        """A failure of whoever publishes these topics, or should."""
        self.check(now=True)
        suspects = self.behind(*topic_names)
        names = " or ".join(f"`{each.name}`" for each in suspects) or "your node"
        return self.failure(f"{names} {complaint}", suspects[0] if len(suspects) == 1 else None)

    def failure(self, message: str, process: UserProcess | None) -> NodeFailure:
        """The failure, with the last line that the process wrote."""
        lines = [line for line in process.output() if line.strip()] if process else []
        return NodeFailure(f"{message}. Its last output: {lines[-1].strip()}" if lines else message)

    def outputs(self) -> list[tuple[str, str]]:
        """Each command line, with the end of what it wrote."""
        return [(process.name, "\n".join(process.output())) for process in self.processes]

    def close(self) -> None:
        processes, self.processes = self.processes, []
        for process in processes:
            self._ended.update(process.nodes)
            process.interrupt()
        interrupted_at = time.monotonic()
        for process in processes:
            process.end(interrupted_at)

    def _is_still(self) -> bool:
        nodes = self._node.get_node_names_and_namespaces()
        if (graph_now := {each: self._links(each) for each in nodes}) != self._graph:
            self._graph, self._changed_at = graph_now, time.monotonic()
        return time.monotonic() >= self._changed_at + SETTLE_SECONDS

    def _wait_briefly(self, condition: Callable[[], object], latest: float) -> None:
        """Wait for the condition, but go on without it at the `time.monotonic` ``latest``."""
        while not condition() and time.monotonic() < latest:
            self.check()
            self._node.pause(LOOK_SECONDS)

    def _start(self, command: NodeCommand, may_be_brief: bool) -> None:
        try:
            self.processes.append(process := UserProcess(command))
        except OSError as error:
            raise NodeFailure(f"`{command.text}` could not be started: {error.strerror}") from None
        self.wait(
            lambda: self._adopt_new_nodes() or process.exit_code == 0,
            f"`{process.name}` has started no ROS node",
            process,
        )
        if not (process.nodes or may_be_brief):
            raise self.failure(f"`{process.name}` exited without starting a ROS node", process)
        self.settle()
        self._adopt_new_nodes()

    def _adopt_new_nodes(self) -> list[graph.NodeName]:
        """The nodes of the process that was started last, with any that have appeared since."""
        known = Counter(self._strangers) + Counter(each for other in self.processes for each in other.nodes)
        new = Counter(self._node.get_node_names_and_namespaces()) - known
        self.processes[-1].nodes += [each for each in new.elements() if each[0] not in topics.OWN_NODES]
        return self.processes[-1].nodes

    def _links(self, name: graph.NodeName) -> list[str]:
        lookups = (graph.heard_topics, graph.told_topics, graph.linked_services)
        return [link for lookup in lookups for link in lookup(self._node, name)]

    def _is_linked(self, process: UserProcess) -> bool:
        self._adopt_new_nodes()  # a launch file goes on starting them
        return process.exit_code == 0 or any(map(self._links, process.nodes))

    def _must_spin(self, name: graph.NodeName) -> bool:
        """A node that sends goals may well sleep between them, and its goals show that it works."""
        node, links = self._node, self._links(name)
        return (
            bool(graph.heard_topics(node, name))
            and graph.ping_service(name) in graph.offered_services(node, name)
            and not any(link.startswith(node.resolve(topics.TRAJECTORY_CONTROLLER)) for link in links)
        )

    def _ping(self, process: UserProcess, services: Sequence[str]) -> None:
        clients = [self._node.create_client(GetParameterTypes, service) for service in services]
        asking, answers = Interval(PING_AGAIN_SECONDS), list[Future]()

        def has_answered() -> bool:
            if (ready := [each for each in clients if each.service_is_ready()]) and asking.due():
                answers.extend(each.call_async(GetParameterTypes.Request()) for each in ready)
            return process.exit_code == 0 or any(answer.done() for answer in answers)

        try:
            self.wait(has_answered, f"`{process.name}` hangs: its executor handles no callback", process)
        finally:
            for client in clients:
                self._node.destroy_client(client)
