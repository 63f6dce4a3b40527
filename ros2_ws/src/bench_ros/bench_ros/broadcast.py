"""The simulator's streams, paced by the wall clock or by the nodes that follow them."""

import math
import time
from collections import deque
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace

from diagnostic_msgs.msg import DiagnosticArray
from geometry_msgs.msg import WrenchStamped
from rclpy.duration import Duration
from rclpy.publisher import Publisher
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import JointState
from std_msgs.msg import String
from std_srvs.srv import Trigger

from bench.core.errors import InputError
from bench.core.findings import Event
from bench.core.samples import Samples
from bench.picks.supervisor import Decision
from bench.robots import Robot
from bench_ros import topics
from bench_ros.faults import FaultDesk
from bench_ros.messages import joint_messages, records, seconds, stamp_at, wrench_messages
from bench_ros.node import BenchNode, Every
from bench_ros.progress import Followers
from bench_ros.transport import DEPTH, LATCHED, LOSSLESS, STREAM, Inbox

BLOCK_ROWS = 500
BLOCKS_AHEAD = DEPTH // BLOCK_ROWS // 2
"""How many blocks a follower may lag. They fill half of its inbox."""
REAL_TIME_BLOCK_SECONDS = 0.005


class Broadcast:
    """Publishes one episode after another on a clock that never goes back.

    Args:
        followers: How many nodes will report their progress.
        subscribers: How many others will subscribe to the joint states.

    Attributes:
        origin: The stamp at which the present episode began.
    """

    def __init__(self, node: BenchNode, realtime: bool, followers: int, subscribers: int) -> None:
        self.faults = FaultDesk(node)
        self.origin = 0
        self._node, self._realtime = node, realtime
        self._expected_followers, self._expected_subscribers = followers, max(1, followers + subscribers)
        # A full lossless history blocks its publisher, so any subscriber that keeps all sets the pace.
        quality = STREAM if realtime else LOSSLESS
        self._joints = node.create_publisher(JointState, topics.JOINT_STATES, quality)
        self._wrench = node.create_publisher(WrenchStamped, topics.WRENCH, quality)
        self._truth = node.create_publisher(JointState, topics.TRUE_JOINT_STATES, quality)
        self._clock = node.create_publisher(Clock, topics.CLOCK, 1)
        self._description = node.create_publisher(String, topics.DESCRIPTION, LATCHED)
        self._recovery = Inbox(node, DiagnosticArray, topics.RECOVERY)
        self._reset = node.create_client(Trigger, topics.RESET)
        self._followers = Followers(node)
        self._block_ends: deque[float] = deque(maxlen=BLOCKS_AHEAD)
        self._looking_around = Every(0.1)
        self._frame, self._began = "", 0.0

    def begin(self, robot: Robot) -> None:
        """Start an episode, once everyone listens."""
        self._description.publish(String(data=robot.urdf))
        self._frame = robot.tip
        if not self._block_ends:
            self._node.get_logger().info(f"waiting for subscribers to {self._joints.topic_name}")
            self._node.wait_for("subscribers", self._connected)
        self.origin = math.floor(self._block_ends[-1]) + 1 if self._block_ends else 0
        self._began = time.monotonic()

    def block_rows(self, rate: float) -> int:
        """How many rows to simulate at a time."""
        return min(max(1, int(rate * REAL_TIME_BLOCK_SECONDS)), BLOCK_ROWS) if self._realtime else BLOCK_ROWS

    def publish(self, measured: Samples, true: Samples) -> None:
        """Send the next block, when it is due."""
        if not len(measured):
            return
        self._wait_for_turn(float(measured.time[-1]))
        stamps = [stamp_at(moment, self.origin) for moment in measured.time.tolist()]
        self._clock.publish(Clock(clock=stamps[-1]))
        if measured.wrench is not None:
            self._send(self._wrench, wrench_messages(measured, stamps, self._frame))
        self._send(self._joints, joint_messages(measured, stamps))
        self._send(self._truth, joint_messages(true, stamps))
        self._block_ends.append(seconds(stamps[-1]))

    def publish_events(self, events: Sequence[Event]) -> None:
        """Publish the episode's faults on the stream's clock."""
        shift = self.origin
        self.faults.publish(
            [replace(each, start=each.start + shift, end=each.end and each.end + shift) for each in events]
        )

    def catch_up(self) -> None:
        """Wait until the followers have dealt with every sample."""
        if self._block_ends:
            self._node.wait_for("followers", lambda: self._followers.have_reached(self._block_ends[-1]))

    def close(self) -> None:
        """Give the last messages time to be delivered."""
        for publisher in (self._joints, self._wrench, self._truth):
            publisher.wait_for_all_acked(Duration(seconds=10))

    def decision(self) -> Decision:
        """What the diagnosis node made of the pick that has just ended. No word is never "go on"."""
        self.catch_up()
        decisions: list[Decision] = []

        def all_heard() -> bool:
            decisions.extend(each for message in self._recovery.take() for each in records(Decision, message))
            return self._recovery.received >= self._followers.picks

        self._node.wait_for("the decision", all_heard)
        if decisions:
            return decisions[-1]
        self._node.call(self._reset, Trigger.Request())
        return Decision("unknown", "stop")

    def _connected(self) -> bool:
        self._refuse_company()
        followers = self._expected_followers
        return (
            len(self._followers) >= followers
            and self._joints.get_subscription_count() >= self._expected_subscribers
            and self._wrench.get_subscription_count() >= followers
            and self._truth.get_subscription_count() >= followers - 1  # all but the diagnosis node
        )

    def _refuse_company(self) -> None:
        """Simulated joint states must never mingle with a real robot's, or with another run's."""
        if self._node.count_publishers(self._joints.topic_name) > 1:
            raise InputError(
                "another node publishes here: give this run a ROS_DOMAIN_ID or a namespace of its own",
                self._joints.topic_name,
            )

    def _wait_for_turn(self, block_end: float) -> None:
        self._node.turn(rest=0)
        if self._looking_around.due():
            self._refuse_company()
        if self._realtime:
            self._node.wait_for("the clock", lambda: time.monotonic() >= self._began + block_end)
        elif len(self._block_ends) == BLOCKS_AHEAD:
            self._node.wait_for("followers", lambda: self._followers.have_reached(self._block_ends[0]))

    def _send(self, publisher: Publisher, messages: Iterable[object]) -> None:
        if not publisher.get_subscription_count():
            return
        for message in messages:
            while not _published(publisher, message):
                self._node.turn()


def _published(publisher: Publisher, message: object) -> bool:
    with suppress(RuntimeError):  # how rclpy says that the history stayed full
        publisher.publish(message)
        return True
    return False
