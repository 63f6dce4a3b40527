"""The evaluation node's side of a scenario: it sets up the diagnosis, asks for episodes, and hears them."""

import json
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from rcl_interfaces.srv import SetParametersAtomically
from rclpy.parameter import Parameter
from sensor_msgs.msg import JointState
from std_msgs.msg import Empty, String
from std_srvs.srv import Trigger

from bench.core.errors import RunError
from bench.core.findings import Finding, Problem
from bench.core.samples import Samples
from bench.diagnosis.protocol import Model
from bench.logs.assembler import Assembler
from bench.picks.recogniser import Recogniser
from bench.robots import Robot
from bench_ros import topics
from bench_ros.diagnostics import Diagnostics
from bench_ros.episode_report import EpisodeReport, restored
from bench_ros.evaluation.dexterity import DexterityStatus
from bench_ros.evaluation.findings_listener import FindingsListener
from bench_ros.evaluation.run_summary import RunSummary
from bench_ros.messages import seconds, shifted
from bench_ros.node import BenchNode, NodeFailure, NodeTimeout, interruptible
from bench_ros.progress import ProgressReporter
from bench_ros.sensor_topics import NEVER, SensorTopics
from bench_ros.transport import LATCHED, Inbox

BlockListener = Callable[[Samples], object]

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
        self._sensors = SensorTopics(node, topics.JOINT_STATES, topics.WRENCH)
        self._truth = Inbox(node, JointState, topics.TRUE_JOINT_STATES)
        self._progress = ProgressReporter(
            node, lambda: self._sensors.connected() and self._truth.publishers > 0
        )
        self._diagnosis = FindingsListener(node)
        self._configure = node.create_client(SetParametersAtomically, "diagnosis/set_parameters_atomically")
        self._reset, self._finish = (
            node.create_client(Trigger, name) for name in (topics.RESET, topics.FINISH)
        )
        self._diagnostics = Diagnostics(node)
        self._dexterity: DexterityStatus | None = None
        self._joints: tuple[str, ...] = ()
        self._paired = False
        self._true_stamp = NEVER

    def next_experiment(self) -> None:
        """Count an experiment, streamed or not. The simulator numbers them in the same way."""
        self._point, self.summary = self._point + 1, RunSummary()

    def prepare(
        self, robot: Robot, paired: bool, learnt: Mapping[str, Model | Recogniser], **settings: str
    ) -> None:
        """Give the diagnosis node its models, each under its parameter's name, and further parameters."""
        self._joints, self._paired = robot.joints, paired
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

    def episode(
        self, index: int, measured: Sequence[BlockListener] = (), true: Sequence[BlockListener] = ()
    ) -> EpisodeReport:
        """Have an episode played. The listeners get its blocks as they come.

        Raises:
            NodeFailure: If a user's node failed.
        """
        diagnosis = self._diagnosis
        with interruptible(False):
            self._node.call(self._reset, Trigger.Request(), self._timeout)
            diagnosis.forget()
            self._sensors.take()  # the last rows of an episode that a node broke off
            self._sensors.restart(joints=self._joints, paired=self._paired)
            request = {"point": self._point, "episode": index, "timeout": self._timeout}
            self._play.publish(String(data=json.dumps(request)))
            report: EpisodeReport = restored(EpisodeReport, self._listen(measured, true))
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

    def _listen(self, measured: Sequence[BlockListener], true: Sequence[BlockListener]) -> dict[str, Any]:
        """Follow the streams until the simulator reports the episode's end."""
        true_rows, origin, began = Assembler(joints=self._joints), None, time.monotonic()
        while not self._episodes.take():
            for message in (messages := self._truth.take()):
                self._true_stamp = seconds(message.header.stamp)
                true_rows.add_joints(
                    self._true_stamp, message.name, message.position, message.velocity, message.effort
                )
            if messages and self._dexterity:
                self._dexterity.hear(messages)
                self._dexterity.show()
            for block, listeners in ((self._sensors.take(), measured), (true_rows.flush(), true)):
                if block is not None and listeners:
                    origin = round(block.time[0]) if origin is None else origin
                    block = replace(block, time=(block.time - origin).round(9), wrench_time=None)
                    for listener in listeners:
                        listener(block)
            self._progress.report(min(self._true_stamp, self._sensors.joint_stamp))
            self._heartbeat.take()
            signs_of_life = (self._truth, self._heartbeat, self._sensors.joint_inbox)
            heard_at = max(each.heard_at or 0 for each in signs_of_life)
            patience = self._timeout if self._truth.received else max(self._timeout, START_SECONDS)
            if time.monotonic() > max(began, heard_at) + patience:
                raise NodeTimeout(
                    f"the simulator sent nothing for {patience:g} s: it or a follower is stuck, "
                    "or it is waiting for `subscribers`"
                )
            self._node.spin_step(REST_SECONDS)
        return json.loads(self._episodes.latest.data)
