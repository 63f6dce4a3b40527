"""Hears an arm's joint states and wrench, and hands them on as blocks."""

import time
from collections import deque
from collections.abc import Sequence

from geometry_msgs.msg import WrenchStamped
from sensor_msgs.msg import JointState

from bench.core.findings import Problem
from bench.core.samples import Samples
from bench.logs.assembler import Assembler
from bench.logs.profile import Profile
from bench_ros.messages import nanoseconds, seconds, wrench_values
from bench_ros.node import BenchNode
from bench_ros.publisher_conflict import PublisherConflict
from bench_ros.transport import Inbox

NEVER = -1.0
"""The stamp of a topic that has not been heard."""


class SensorTopics:
    """The two sensor topics.

    Attributes:
        heard_at: The `time.monotonic` at which each joint was last named in a message.
        joint_stamp, wrench_stamp: Those of the latest messages that were handed on.
    """

    def __init__(self, node: BenchNode, joint_topic: str, wrench_topic: str) -> None:
        self.joint_inbox = Inbox(node, JointState, joint_topic)
        self.wrench_inbox = Inbox(node, WrenchStamped, wrench_topic)
        self.joint_stamp = self.wrench_stamp = NEVER
        self._waiting_joints: deque[JointState] = deque()
        self._waiting_wrenches: deque[WrenchStamped] = deque()
        self.restart()

    def restart(
        self, profile: Profile | None = None, joints: Sequence[str] | None = None, paired: bool = False
    ) -> None:
        """Begin a new stream.

        Args:
            paired: Whether each joint message has a wrench message, for which it is to wait. A simulation
                that outruns the wall clock needs this, since DDS keeps no order between topics.
        """
        self._assembler = Assembler(profile, joints)
        self._paired = paired
        self._conflict = PublisherConflict(self.joint_inbox, lambda: self.joints)
        self._lost_before = self.joint_inbox.lost + self.wrench_inbox.lost
        self.heard_at: dict[str, float] = {}

    @property
    def joints(self) -> tuple[str, ...]:
        """The arm's joints; empty until they are known."""
        return self._assembler.joints

    @property
    def wrench_frame(self) -> str | None:
        """The profile's, or else that of the first message."""
        return self._assembler.wrench_frame

    @property
    def lost(self) -> int:
        """How many of this stream's messages never got here."""
        return self.joint_inbox.lost + self.wrench_inbox.lost - self._lost_before

    @property
    def problems(self) -> list[Problem]:
        """The defects of the messages and of their transport."""
        cause = f"{self.lost:,} messages were lost, because the network or this node did not keep up"
        overload = [Problem("overload", cause, count=self.lost)] if self.lost else []
        return self._assembler.problems + self._conflict.problems + overload

    def connected(self) -> bool:
        """Whether the topics that it waits for have publishers."""
        return bool(self.joint_inbox.publishers and (self.wrench_inbox.publishers or not self._paired))

    def take(self) -> Samples | None:
        """The rows that have arrived since the last call."""
        # In this order, the wrench is at least as new as the joints, which the monitor judges it by.
        joints = self.joint_inbox.take(None if self._paired else self._conflict)
        wrenches = self.wrench_inbox.take()
        if self._paired:
            joints, wrenches = self._pairs(joints, wrenches)
        if not joints and not wrenches:
            return None
        self._add(joints, wrenches)
        return self._assembler.flush()

    def _pairs(
        self, joints: list[JointState], wrenches: list[WrenchStamped]
    ) -> tuple[list[JointState], list[WrenchStamped]]:
        """The messages whose partner of the same stamp has come. One whose partner never will is dropped."""
        waiting_joints, waiting_wrenches = self._waiting_joints, self._waiting_wrenches
        waiting_joints += joints
        waiting_wrenches += wrenches
        joints, wrenches = [], []
        while waiting_joints and waiting_wrenches:
            lead = nanoseconds(waiting_joints[0].header.stamp) - nanoseconds(waiting_wrenches[0].header.stamp)
            if lead:
                (waiting_wrenches if lead > 0 else waiting_joints).popleft()
            else:
                joints.append(waiting_joints.popleft())
                wrenches.append(waiting_wrenches.popleft())
        return joints, wrenches

    def _add(self, joints: list[JointState], wrenches: list[WrenchStamped]) -> None:
        named: set[str] = set()
        for message in joints:
            self.joint_stamp = stamp = seconds(message.header.stamp)
            self._assembler.add_joints(
                stamp, message.name, message.position, message.velocity, message.effort
            )
            named.update(message.name)
        self.heard_at.update(dict.fromkeys(named, time.monotonic()))
        for message in wrenches:
            self.wrench_stamp = stamp = seconds(message.header.stamp)
            self._assembler.add_wrench(stamp, wrench_values(message.wrench), message.header.frame_id)
