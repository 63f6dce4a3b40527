"""Hears an arm's joint states and wrench, and hands them on as blocks."""

import time
from collections.abc import Sequence

from geometry_msgs.msg import WrenchStamped
from sensor_msgs.msg import JointState

from bench.core.findings import Problem
from bench.core.samples import Samples
from bench.logs.assembler import Assembler
from bench.logs.profile import Profile
from bench_ros.messages import seconds, wrench_values
from bench_ros.node import BenchNode
from bench_ros.transport import Inbox

NEVER = -1.0
"""The stamp of a topic that has not been heard."""


class Sensors:
    """The two sensor topics.

    Attributes:
        heard_at: The `time.monotonic` at which each joint was last named in a message.
        joint_stamp, wrench_stamp: Those of the latest messages that were handed on.
    """

    def __init__(self, node: BenchNode, joint_topic: str, wrench_topic: str) -> None:
        self.joint_inbox = Inbox(node, JointState, joint_topic)
        self.wrench_inbox = Inbox(node, WrenchStamped, wrench_topic)
        self.joint_stamp = self.wrench_stamp = NEVER
        self._joint_messages: list[JointState] = []
        self._wrench_messages: list[WrenchStamped] = []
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
        return self._assembler.problems + [Problem("overload", cause, count=self.lost)] * (self.lost > 0)

    def connected(self) -> bool:
        """Whether the topics that it waits for have publishers."""
        return bool(self.joint_inbox.publishers and (self.wrench_inbox.publishers or not self._paired))

    def take(self) -> Samples | None:
        """The rows that have arrived since the last call."""
        joints, wrenches = self._joint_messages, self._wrench_messages
        # In this order, the wrench is at least as new as the joints, which the monitor judges it by.
        joints += self.joint_inbox.take()
        wrenches += self.wrench_inbox.take()
        ready = slice(min(len(joints), len(wrenches)) if self._paired else None)
        if not joints[ready] and not wrenches[ready]:
            return None
        self._add(joints[ready], wrenches[ready])
        del joints[ready], wrenches[ready]
        return self._assembler.flush()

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
