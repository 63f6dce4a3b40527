"""The evaluation node's side of a scenario: it sets up the diagnosis, asks for episodes, and hears them."""

import json
import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from rcl_interfaces.srv import SetParametersAtomically
from rclpy.parameter import Parameter
from std_msgs.msg import Empty, Float64MultiArray, String
from std_srvs.srv import Trigger

from bench.core.errors import RunError
from bench.core.findings import Finding, Problem
from bench.core.samples import Samples, concatenate
from bench.diagnosis.protocol import Model
from bench.picks.recogniser import Recogniser
from bench.robots import Robot
from bench_ros import topics
from bench_ros.block_message import read_block
from bench_ros.diagnostics import Diagnostics
from bench_ros.episode_report import EpisodeReport, restored
from bench_ros.evaluation.dexterity import DexterityStatus
from bench_ros.evaluation.findings_listener import FindingsListener
from bench_ros.evaluation.run_summary import RunSummary
from bench_ros.messages import shifted
from bench_ros.node import BenchNode, NodeFailure, NodeTimeout, interruptible
from bench_ros.progress import ProgressReporter
from bench_ros.sensor_topics import NEVER
from bench_ros.transport import LATCHED, LOSSLESS, Inbox

BlockListener = Callable[[Samples, Samples], object]
"""Takes what the sensors reported, and the truth."""

START_SECONDS = 60.0
"""The bench's own nodes have at least this long to start, so that ``timeout`` can be short."""
REST_SECONDS = 0.02
"""Nothing waits for this node's answer, so it takes long blocks and leaves the processor to the loop."""


class ScenarioClient:
    """Has the simulator and the diagnosis node play episodes.

    Args:
        timeout: The seconds of silence after which any node counts as lost.

    Attributes:
        summary: What the present experiment's episodes add to its outcome.
        findings, problems: What the diagnosis node said of the last episode, with times from its start.
    """

    def __init__(self, node: BenchNode, timeout: float) -> None:
        self.summary = RunSummary()
        self.findings: list[Finding] = []
        self.problems: list[Problem] = []
        self._node, self._timeout, self._point = node, timeout, -1
        self._play = node.create_publisher(String, topics.PLAY, LATCHED)
        self._episodes = Inbox(node, String, topics.TRUE_EPISODE, LATCHED)
        self._heartbeat = Inbox(node, Empty, topics.HEARTBEAT)
        self._blocks = Inbox(node, Float64MultiArray, topics.BLOCKS, LOSSLESS)
        self._progress = ProgressReporter(node, lambda: self._blocks.publishers > 0)
        self._diagnosis = FindingsListener(node)
        self._configure = node.create_client(SetParametersAtomically, "diagnosis/set_parameters_atomically")
        self._reset, self._finish = (
            node.create_client(Trigger, name) for name in (topics.RESET, topics.FINISH)
        )
        self._diagnostics = Diagnostics(node)
        self._dexterity: DexterityStatus | None = None
        self._joints: tuple[str, ...] = ()
        self._stamp = NEVER

    def next_experiment(self) -> None:
        """Count an experiment, streamed or not. The simulator numbers them in the same way."""
        self._point, self.summary = self._point + 1, RunSummary()

    def prepare(
        self, robot: Robot, paired: bool, learnt: Mapping[str, Model | Recogniser], **settings: str
    ) -> None:
        """Give the diagnosis node its models, each under its parameter's name, and further parameters."""
        self._joints = robot.joints
        self._dexterity = DexterityStatus(self._diagnostics, robot)
        self._diagnosis.expect(bool(learnt))
        with TemporaryDirectory() as folder, interruptible(False):
            values = dict.fromkeys(("model", "recogniser", "stroke", "recovery"), "") | settings
            for name, model in learnt.items():
                model.save(path := Path(folder, name))
                values[name] = str(path)
            parameters = [
                Parameter(name, value=value).to_parameter_msg()
                for name, value in {**values, "paired": paired}.items()
            ]
            self._node.wait_for(
                "the diagnosis node", self._diagnosis.is_running, max(self._timeout, START_SECONDS)
            )
            result = self._node.call(
                self._configure, SetParametersAtomically.Request(parameters=parameters), self._timeout
            ).result
            if not result.successful:
                raise RunError(f"the diagnosis node refused its settings: {result.reason}")
            if learnt:
                self._end_stream()

    def episode(self, index: int, listeners: Sequence[BlockListener] = ()) -> EpisodeReport:
        """Have an episode played. The listeners get its blocks as they come.

        Raises:
            NodeFailure: If a user's node failed.
        """
        diagnosis = self._diagnosis
        with interruptible(False):
            self._node.call(self._reset, Trigger.Request(), self._timeout)
            diagnosis.forget()
            request = {"point": self._point, "episode": index, "timeout": self._timeout}
            self._play.publish(String(data=json.dumps(request)))
            report: EpisodeReport = restored(EpisodeReport, self._listen(listeners))
            if diagnosis.expected:
                self._end_stream()
        self.summary.add(index, report)
        if report.error:
            raise RunError(report.error)
        if report.failure:
            raise NodeFailure(report.failure)
        self.findings = [shifted(each, -report.origin) for each in diagnosis.findings]
        self.problems = [shifted(each, -report.origin) for each in diagnosis.problems]
        return report

    def _end_stream(self) -> None:
        """Have the diagnosis node decide what is open, and wait for its final lists."""
        finished = int(self._node.call(self._finish, Trigger.Request(), self._timeout).message)
        self._node.wait_for("the findings", lambda: self._diagnosis.heard_since(finished), self._timeout)

    def _listen(self, listeners: Sequence[BlockListener]) -> dict[str, Any]:
        """Follow the blocks until the simulator reports the episode's end."""
        began = time.monotonic()
        while not self._episodes.take():
            if blocks := [read_block(message, self._joints) for message in self._blocks.take()]:
                measured, true, stamps = zip(*blocks, strict=True)
                self._stamp = stamps[-1]
                if self._dexterity:
                    self._dexterity.hear(self._joints, true[-1].position[-1])
                    self._dexterity.show()
                whole = concatenate(measured), concatenate(true)
                for listener in listeners:
                    listener(*whole)
            self._progress.report(self._stamp)
            self._heartbeat.take()
            heard_at = max(each.heard_at or 0 for each in (self._blocks, self._heartbeat))
            patience = self._timeout if self._blocks.received else max(self._timeout, START_SECONDS)
            if time.monotonic() > max(began, heard_at) + patience:
                raise NodeTimeout(
                    f"the simulator sent nothing for {patience:g} s: it or a follower is stuck, "
                    "or it is waiting for `subscribers`"
                )
            self._node.spin_step(REST_SECONDS)
        return json.loads(self._episodes.latest.data)
