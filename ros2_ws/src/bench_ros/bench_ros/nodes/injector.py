"""The injector node: copies a real arm's topics to new ones with faults added. The arm never notices."""

from typing import NoReturn

import numpy as np
from geometry_msgs.msg import WrenchStamped
from sensor_msgs.msg import JointState

from bench.core.errors import InputError, under
from bench.core.samples import JOINT_SIGNALS, WRENCH_AXES, Array, Signal
from bench.faults import Fault, Injector, SensorFault, parse_fault
from bench.logs.units import Conversion
from bench_ros import topics
from bench_ros.arm_parameters import read_arm
from bench_ros.fault_topics import FaultTopics
from bench_ros.messages import seconds, set_wrench, wrench_values
from bench_ros.node import BenchNode, run
from bench_ros.transport import STREAM, Inbox


class FaultInjector(BenchNode):
    def __init__(self) -> None:
        super().__init__("injector")
        self._arm = arm = read_arm(self)
        if arm.joints is None:
            raise InputError("give a model, or a profile that names the joints", key=("profile",))
        self._refuse_loops()
        self._subscribers = self.setting("subscribers", 0, "Subscribers to the copy to wait for")
        self._seed = self.setting("seed", 0, "Fixes the random faults")
        self._injector = Injector((), arm.joints, self._seed)
        self._conversion = Conversion(arm.profile)
        self._columns = {joint: column for column, joint in enumerate(arm.joints)}
        # A joint that a message leaves out keeps its last value, for the faults that remember.
        self._readings = {signal: np.full(len(arm.joints), np.nan) for signal in JOINT_SIGNALS}
        self._stamp: float | None = None
        if spec := self.setting("fault", "", "A fault as inline YAML; it counts from the first sample"):
            fault = parse_fault(spec, "fault")
            with under("fault"):
                self._add(fault)
        self._fault_topics = FaultTopics(self)
        self._joint_copy = self.create_publisher(JointState, topics.FAULTY_JOINT_STATES, STREAM)
        self._wrench_copy = self.create_publisher(WrenchStamped, topics.FAULTY_WRENCH, STREAM)

    def work(self) -> int:
        self.wait_for("subscribers", lambda: self._joint_copy.get_subscription_count() >= self._subscribers)
        self._joint_inbox = Inbox(self, JointState, self._arm.joint_topic)
        self._wrench_inbox = Inbox(self, WrenchStamped, self._arm.wrench_topic)
        self.get_logger().info(f"copying {self._joint_inbox.topic} to {self._joint_copy.topic_name}")
        self.pollers.append(self._copy)
        return super().work()

    def _refuse_loops(self) -> None:
        read = {self.resolve(topic) for topic in (self._arm.joint_topic, self._arm.wrench_topic)}
        for topic in map(self.resolve, (topics.FAULTY_JOINT_STATES, topics.FAULTY_WRENCH)):
            if topic in read:
                raise InputError(
                    "the injector will not publish on a topic that it reads: a controller might read it too",
                    topic,
                )

    def _add(self, fault: Fault) -> None:
        if not isinstance(fault, SensorFault):
            raise InputError(f"{fault.kind!r} changes the arm itself, which only a simulation can do")
        self._injector.add(fault, self._stamp)

    def _copy(self) -> None:
        self._fault_topics.serve(self._add, self._clear)
        joint_messages = self._joint_inbox.take()
        for message in self._wrench_inbox.take():
            self._corrupt_wrench(message)
            self._wrench_copy.publish(message)
        for message in joint_messages:
            self._corrupt_joints(message)
            self._joint_copy.publish(message)
        if self._stamp is not None:
            self._fault_topics.publish(self._injector.events)

    def _clear(self) -> None:
        if self._stamp is None:
            self._injector = Injector((), self._injector.joints, self._seed)
        else:
            self._injector.clear(self._stamp)

    def _corrupt_joints(self, message: JointState) -> None:
        ours = [
            (index, self._columns[name]) for index, name in enumerate(message.name) if name in self._columns
        ]
        if not ours:
            return
        self._stamp = stamp = seconds(message.header.stamp)
        for signal, readings in self._readings.items():
            if len(values := getattr(message, signal)) == len(message.name):
                for index, column in ours:
                    readings[column] = values[index]
                faulty = self._corrupted(signal, self._injector.joints, stamp, readings)
                for index, column in ours:
                    values[index] = faulty[column]

    def _corrupt_wrench(self, message: WrenchStamped) -> None:
        stamp = seconds(message.header.stamp)
        if not self._columns:
            self._stamp = stamp
        if self._stamp is not None:  # time counts from the first joint state
            faulty = self._corrupted("wrench", WRENCH_AXES, stamp, np.array(wrench_values(message.wrench)))
            set_wrench(message.wrench, faulty.tolist())

    def _corrupted(self, signal: Signal, channels: tuple[str, ...], stamp: float, sent: Array) -> Array:
        """A fault's size is in SI units, whatever the driver's are. A value that it spares keeps its bits."""
        clean = self._conversion.to_si(signal, channels, sent[None])
        faulty = clean.copy()
        self._injector.corrupt(signal, np.array([stamp]), faulty)
        return np.where(faulty == clean, sent, self._conversion.from_si(signal, channels, faulty))[0]


def main() -> NoReturn:
    run(FaultInjector)
