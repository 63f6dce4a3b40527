"""The evaluation node's side of a scenario: it sets up the diagnosis, asks for episodes, and hears them."""

import json
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from rcl_interfaces.srv import SetParametersAtomically
from rclpy.parameter import Parameter
from sensor_msgs.msg import JointState
from std_msgs.msg import String
from std_srvs.srv import Trigger

from bench.core.errors import RunError
from bench.core.findings import Finding, Problem
from bench.core.samples import Samples
from bench.diagnosis.protocol import Model
from bench.logs.assembler import Assembler
from bench.picks.recogniser import Recogniser
from bench.robots import Robot
from bench_ros import topics
from bench_ros.dexterity import DexterityStatus
from bench_ros.diagnostics import Diagnostics
from bench_ros.messages import seconds
from bench_ros.node import BenchNode, Silence, interruptible
from bench_ros.progress import Follower
from bench_ros.sensors import NEVER, Sensors
from bench_ros.transport import LATCHED, Inbox
from bench_ros.verdicts import Verdicts

Witness = Callable[[Samples], object]


@dataclass(frozen=True)
class Heard:
    """One episode, with times counted from its start.

    Attributes:
        truth: What the simulator reported at its end, as plain data.
    """

    truth: Any
    findings: list[Finding]
    problems: list[Problem]


class Conductor:
    """Has the simulator and the diagnosis node play episodes.

    Args:
        timeout: The seconds of silence after which either of them counts as lost.

    Attributes:
        point: Which experiment is running, counted over the scenarios and their sweeps from 0.
    """

    def __init__(self, node: BenchNode, timeout: float) -> None:
        self.point = -1
        self._node, self._timeout = node, timeout
        self._play = node.create_publisher(String, topics.PLAY, LATCHED)
        self._episodes = Inbox(node, String, topics.TRUE_EPISODE, LATCHED)
        self._sensors = Sensors(node, topics.JOINT_STATES, topics.WRENCH)
        self._truth = Inbox(node, JointState, topics.TRUE_JOINT_STATES)
        self._follower = Follower(node, lambda: self._sensors.connected() and self._truth.publishers > 0)
        self._verdicts = Verdicts(node)
        self._configure = node.create_client(SetParametersAtomically, "diagnosis/set_parameters_atomically")
        self._reset, self._finish = (
            node.create_client(Trigger, name) for name in (topics.RESET, topics.FINISH)
        )
        self._diagnostics = Diagnostics(node)
        self._dexterity: DexterityStatus | None = None
        self._joints: tuple[str, ...] = ()
        self._paired = False
        self._true_stamp = NEVER

    def prepare(
        self, robot: Robot, paired: bool, learnt: dict[str, Model | Recogniser], **settings: str
    ) -> None:
        """Give the diagnosis node its models, each under its parameter's name, and further parameters."""
        self._joints, self._paired = robot.joints, paired
        self._dexterity = DexterityStatus(self._diagnostics, robot)
        with TemporaryDirectory() as folder, interruptible(False):
            values = {"model": "", "recogniser": "", "paired": paired, **settings}
            for name, model in learnt.items():
                model.save(path := Path(folder, name))
                values[name] = str(path)
            parameters = [Parameter(name, value=value).to_parameter_msg() for name, value in values.items()]
            self._node.wait_for("the diagnosis node", self._verdicts.heard_since, self._timeout)
            result = self._node.call(
                self._configure, SetParametersAtomically.Request(parameters=parameters), self._timeout
            ).result
        if not result.successful:
            raise RunError(f"the diagnosis node refused its settings: {result.reason}")

    def episode(self, index: int, measured: Sequence[Witness] = (), true: Sequence[Witness] = ()) -> Heard:
        """Have an episode played. The witnesses get its blocks as they come."""
        sensors = self._sensors
        with interruptible(False):
            self._node.call(self._reset, Trigger.Request(), self._timeout)
            sensors.restart(joints=self._joints, paired=self._paired)
            self._play.publish(String(data=json.dumps({"point": self.point, "episode": index})))
            report = self._listen(measured, true)
            if "error" in report:
                raise RunError(report["error"])
            finished = int(self._node.call(self._finish, Trigger.Request(), self._timeout).message)
            self._node.wait_for("the findings", lambda: self._verdicts.heard_since(finished), self._timeout)
        findings = [
            replace(each, time=round(each.time - report["origin"], 9)) for each in self._verdicts.findings
        ]
        problems = [
            replace(each, time=each.time and round(each.time - report["origin"], 9))
            for each in self._verdicts.problems
        ]
        return Heard(report["truth"], findings, problems)

    def _listen(self, measured: Sequence[Witness], true: Sequence[Witness]) -> dict[str, Any]:
        """Follow the streams until the simulator reports the episode's end."""
        true_rows, origin, heard_at = Assembler(joints=self._joints), None, time.monotonic()
        while not self._episodes.take():
            for message in (messages := self._truth.take()):
                self._true_stamp, heard_at = seconds(message.header.stamp), time.monotonic()
                true_rows.add_joints(
                    self._true_stamp, message.name, message.position, message.velocity, message.effort
                )
            if messages and self._dexterity:
                self._dexterity.hear(messages)
                self._dexterity.show()
            for block, witnesses in ((self._sensors.take(), measured), (true_rows.flush(), true)):
                if block is not None and witnesses:
                    origin = block.time[0] if origin is None else origin
                    block = replace(block, time=(block.time - origin).round(9), wrench_time=None)
                    for witness in witnesses:
                        witness(block)
            self._follower.report(min(self._true_stamp, self._sensors.joint_stamp))
            if time.monotonic() > heard_at + self._timeout:
                raise Silence(
                    f"the simulator sent nothing for {self._timeout:g} s: it or a follower is stuck"
                )
            self._node.turn()
        return json.loads(self._episodes.latest.data)
