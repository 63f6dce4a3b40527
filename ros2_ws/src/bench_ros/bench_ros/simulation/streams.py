"""The simulator's topics, and the pace at which it fills them."""

import time
from collections import deque
from collections.abc import Iterable, Sequence
from contextlib import suppress

from builtin_interfaces.msg import Time
from geometry_msgs.msg import WrenchStamped
from rclpy.duration import Duration
from rclpy.publisher import Publisher
from sensor_msgs.msg import JointState
from std_msgs.msg import Empty, Float64MultiArray, Header, String

from bench.core.errors import InputError
from bench.core.findings import Event
from bench.core.samples import Samples
from bench.robots import Robot
from bench_ros import topics
from bench_ros.block_message import SimulatedBlock, block_message
from bench_ros.fault_topics import FaultTopics
from bench_ros.messages import joint_messages, seconds, shifted, stamp_at, wrench_messages
from bench_ros.node import BenchNode, Interval
from bench_ros.progress import ProgressTracker
from bench_ros.simulation.clock import SimulatedClock
from bench_ros.simulation.pacing import Pacer
from bench_ros.transport import DEPTH, LATCHED, LOSSLESS, STREAM

BLOCK_ROWS = 500
BLOCKS_AHEAD = DEPTH // BLOCK_ROWS // 2
"""How many blocks a follower may lag. They fill half of its inbox."""
BURST, BREATHER = 100, 2e-4
"""After so many messages, the subscribers' threads get the processor for so many seconds. Fast DDS's shared
memory would otherwise overflow, and it repairs the end of a burst only at its next heartbeat, 3 s later."""
REAL_TIME_BLOCK_SECONDS = 0.005
DIAGNOSIS_LAG = 0.01
"""Simulated seconds. While users' nodes react to findings, the diagnosis node is never further behind."""
EPISODE_NOTICE = 0.1
"""Seconds of wall time between the news of an episode and its first tick, for a node to reset itself in."""


class SimulatedStreams:
    """Publishes one episode after another on a clock that never goes back.

    Args:
        monitors: How many diagnosis nodes will subscribe to the sensors, and report their progress.
        evaluated: Whether the evaluation node will report its progress too. It takes whole blocks.
        subscribers: How many others will subscribe to the joint states.

    Attributes:
        origin: The stamp at which the present episode began.
        pacer: What holds the episode to the wall clock, or None while it runs as fast as it can.
    """

    def __init__(
        self, node: BenchNode, realtime: bool, monitors: int, evaluated: bool, subscribers: int
    ) -> None:
        self.node, self.realtime = node, realtime
        self.faults, self.followers = FaultTopics(node), ProgressTracker(node)
        self.origin = 0
        self.pacer: Pacer | None = None
        self.subscribers = subscribers
        self._monitors, self._evaluated = monitors, evaluated
        # A full lossless history blocks its publisher, so any subscriber that keeps all sets the pace.
        quality = STREAM if realtime else LOSSLESS
        self.joints = node.create_publisher(JointState, topics.JOINT_STATES, quality)
        self.wrench = node.create_publisher(WrenchStamped, topics.WRENCH, quality)
        self._truth = node.create_publisher(JointState, topics.TRUE_JOINT_STATES, quality)
        self._blocks = node.create_publisher(Float64MultiArray, topics.BLOCKS, quality)
        self.clock = SimulatedClock(node)
        self._description = node.create_publisher(String, topics.DESCRIPTION, LATCHED)
        self._episode = node.create_publisher(Header, topics.EPISODE, LATCHED)
        self._heartbeat, self._beating = node.create_publisher(Empty, topics.HEARTBEAT, 1), Interval(0.2)
        self._block_ends: deque[float] = deque(maxlen=BLOCKS_AHEAD)
        self._last_stamp: float | None = None
        self._looking_around = Interval(0.1)
        self._frame, self._rate, self._rows = "", 1.0, 0
        self._tick_by_tick = False

    def users_of(self, publisher: Publisher) -> int:
        """How many of a sensor topic's subscribers are not the bench's own."""
        return publisher.get_subscription_count() - self._monitors

    @property
    def real_time(self) -> tuple[float, float] | None:
        """With ``realtime``, the episode's simulated seconds so far, and the wall seconds that they took."""
        return self.pacer.seconds if self.realtime and self.pacer else None

    def heartbeat(self) -> None:
        """Tell the evaluation node that the simulator is waiting for a reason, and is not stuck."""
        if self._beating.due():
            self._heartbeat.publish(Empty())

    def describe(self, robot: Robot) -> None:
        """Publish the URDF, which a node may wait for before it subscribes."""
        self._description.publish(String(data=robot.urdf))
        self._frame = robot.tip

    @property
    def audience(self) -> int:
        """How many users' nodes to wait for. A simulator without followers would otherwise play to nobody."""
        return self.subscribers if self._monitors else max(1, self.subscribers)

    def connect(self, users: int) -> None:
        """Before the run's first tick, wait until the bench's nodes listen, and so many others."""
        if self._last_stamp is None:
            if users:
                self.node.get_logger().info(f"waiting for subscribers to {self.joints.topic_name}")
            self.node.wait_for("subscribers", lambda: self._connected(users))
            self.clock.check()

    def begin(self, index: int, rate: float, for_users: bool) -> None:
        """Start an episode. ``for_users`` says whether users' nodes follow it without holding it up."""
        self.origin = self.clock.latest.sec + 1 if self.clock.latest else 0
        self._episode.publish(Header(stamp=self.stamp(0), frame_id=str(index)))
        if self._episode.get_subscription_count():
            self.node.pause(EPISODE_NOTICE)
        self._rate, self._tick_by_tick = rate, for_users
        self.pacer = Pacer(self.node, rate, self.realtime) if self.realtime or for_users else None

    def stamp(self, moment: float) -> Time:
        """The stamp of a time on the episode's clock."""
        return stamp_at(moment, self.origin)

    def next_block(self) -> int:
        """Wait until the next block is due, and return how many ticks it has."""
        node = self.node
        node.spin_step(rest=0)
        if self._looking_around.due():
            self._refuse_company()
            self.clock.check()
        if not self.realtime:
            self._wait_for_followers()
        if not self.pacer:
            return BLOCK_ROWS
        ticks = (
            1 if self._tick_by_tick else min(max(1, int(self._rate * REAL_TIME_BLOCK_SECONDS)), BLOCK_ROWS)
        )
        self.pacer.wait(ticks)
        node.serve()
        return ticks

    def publish(self, measured: Samples, true: Samples, joints_sent: int = 0, wrenches_sent: int = 0) -> None:
        """Send a block, but for its first rows if a controller has had those already."""
        if not len(measured):
            return
        stamps = ticks = [self.stamp(moment) for moment in true.time.tolist()]
        if (measured.time != true.time).any():  # the sensors' stamps jitter
            stamps = [self.stamp(moment) for moment in measured.time.tolist()]
        for tick in ticks[joints_sent:][0 if self.pacer else -1 :]:
            self.clock.publish(tick)
        if measured.wrench is not None:
            self._send_all(self.wrench, wrench_messages(measured, stamps, self._frame, wrenches_sent))
        self._send_all(self.joints, joint_messages(measured, stamps, joints_sent))
        self._send_all(self._truth, joint_messages(true, ticks))
        self._last_stamp = min(seconds(stamps[-1]), seconds(ticks[-1]))
        if self._evaluated:
            self.send(self._blocks, block_message(SimulatedBlock(measured, true, self._last_stamp)))
        self._rows += len(stamps)
        if self._rows >= BLOCK_ROWS:
            self._block_ends.append(self._last_stamp)
            self._rows = 0

    def send(self, publisher: Publisher, message: object) -> None:
        """Publish one message, as soon as every subscriber has room for it."""
        while not _published(publisher, message):
            self.node.spin_step()

    def publish_events(self, events: Sequence[Event]) -> None:
        """Publish the episode's faults on the stream's clock."""
        self.faults.publish([shifted(each, self.origin) for each in events])

    def catch_up(self) -> None:
        """Wait until the followers have dealt with every sample."""
        if (last := self._last_stamp) is not None:
            self.node.wait_for("followers", lambda: self.followers.have_reached(last))

    def close(self) -> None:
        """Give the last messages time to be delivered."""
        for publisher in (self.joints, self.wrench, self._truth):
            publisher.wait_for_all_acked(Duration(seconds=10))

    def _connected(self, users: int) -> bool:
        self._refuse_company()
        return (
            len(self.followers) >= self._monitors + self._evaluated
            and self.users_of(self.joints) >= users
            and self.users_of(self.wrench) >= 0
            and self._blocks.get_subscription_count() >= self._evaluated
        )

    def _refuse_company(self) -> None:
        """Simulated joint states must never mingle with a real robot's, or with another run's."""
        if self.node.count_publishers(self.joints.topic_name) > 1:
            raise InputError(
                "another node publishes here: give this run a domain or a namespace of its own",
                self.joints.topic_name,
            )

    def _wait_for_followers(self) -> None:
        node, ends, followers = self.node, self._block_ends, self.followers
        if len(ends) == ends.maxlen:
            node.wait_for("followers", lambda: followers.have_reached(ends[0]))
        if self._tick_by_tick and (due := (self._last_stamp or 0.0) - DIAGNOSIS_LAG) >= self.origin:
            node.wait_for("the diagnosis node", lambda: followers.have_reached(due, "diagnosis"))

    def _send_all(self, publisher: Publisher, messages: Iterable[object]) -> None:
        if publisher.get_subscription_count():
            for sent, message in enumerate(messages):
                if sent and sent % BURST == 0:
                    time.sleep(BREATHER)
                self.send(publisher, message)


def _published(publisher: Publisher, message: object) -> bool:
    with suppress(RuntimeError):  # how rclpy says that the history stayed full
        publisher.publish(message)
        return True
    return False
