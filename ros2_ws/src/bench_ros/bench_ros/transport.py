"""Subscriptions that a node drains itself, and the qualities of service that it uses."""

import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from rclpy.callback_groups import CallbackGroup
from rclpy.event_handler import (
    EventHandler,
    QoSSubscriptionEventType,
    SubscriptionEventCallbacks,
    UnsupportedEventTypeError,
)
from rclpy.impl.implementation_singleton import rclpy_implementation
from rclpy.qos import DurabilityPolicy, HistoryPolicy, QoSProfile, ReliabilityPolicy
from rclpy.subscription import Subscription

from bench_ros.losses import SequenceGaps, overwritten
from bench_ros.node import BenchNode, Interval

DEPTH = 4000
"""Messages that may wait on a stream. Fast DDS holds at most 5,000, and past that rejects the newest."""
STREAM = QoSProfile(depth=DEPTH)
BEST_EFFORT = QoSProfile(depth=DEPTH, reliability=ReliabilityPolicy.BEST_EFFORT)
LOSSLESS = QoSProfile(history=HistoryPolicy.KEEP_ALL)
LATCHED = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
LATCHED_HISTORY = QoSProfile(depth=DEPTH, durability=DurabilityPolicy.TRANSIENT_LOCAL)

Screen = Callable[[Any, int, bool], bool]
"""Says whether to keep a message, given its sequence number and whether that follows a known one."""


class _NotForTheExecutor(CallbackGroup):
    def can_execute(self, entity: object) -> bool:
        return False


class Inbox:
    """The messages on one topic.

    A `STREAM` inbox is reliable, so that nothing is lost, until a best-effort publisher appears: a reliable
    subscriber would hear nothing from that one.

    Attributes:
        topic: The full name.
        type_name: Such as ``sensor_msgs/msg/JointState``.
        received: How many messages have been taken.
        latest: The latest message that was taken, or None.
        heard_at: The `time.monotonic` at which the latest message was taken, or None.
    """

    def __init__(self, node: BenchNode, message_type: type, topic: str, qos: QoSProfile = STREAM) -> None:
        self.topic = node.resolve(topic)
        self.type_name = f"{message_type.__module__.partition('.')[0]}/msg/{message_type.__name__}"
        self.received = 0
        self.latest: Any = None
        self.heard_at: float | None = None
        self._node = node
        self._type = message_type
        self._name = topic
        self._qos = BEST_EFFORT if qos is STREAM and self._best_effort_is_offered() else qos
        self._subscription = self._subscribe()
        self._wait_set = rclpy_implementation.WaitSet(1, 0, 0, 0, 0, 0, node.context.handle)
        self._matching = Interval(0.05)
        self._gaps = SequenceGaps()
        self._lost_without_numbers = 0
        self._last_sent: int | None = None
        self._loss_events: EventHandler | None = None

    @property
    def publishers(self) -> int:
        """How many publishers are connected."""
        return self._subscription.get_publisher_count()

    @property
    def lost(self) -> int:
        """How many messages were sent but never taken."""
        return self._gaps.lost + self._lost_without_numbers

    def take(self, screen: Screen | None = None) -> list[Any]:
        """The messages that have arrived since the last call, oldest first."""
        messages: list[Any] = []
        unnumbered: list[int] = []
        take_message, count = self._subscription.handle.take_message, 0
        while count < DEPTH and (taken := take_message(self._type, False)):
            (message, info), count = taken, count + 1
            if (number := info["publication_sequence_number"]) is None:
                unnumbered.append(info["source_timestamp"])
            else:
                if not (follows := self._gaps.continued_by(number)):
                    self._gaps.add(number, self.publishers)
                if screen and not screen(message, number, follows):
                    continue
            messages.append(message)
        if count:
            self.received += count
            self.latest, self.heard_at = message, time.monotonic()
        if unnumbered:
            self._count_without_numbers(unnumbered)
        if self._qos is STREAM and self._matching.due() and self._best_effort_is_offered():
            self.close()
            self._qos = BEST_EFFORT
            self._gaps.restart()
            self._subscription = self._subscribe()
        return messages

    def wait(self, seconds: float) -> None:
        """Sleep until a message can be taken, but for no longer than this."""
        self._wait_set.clear_entities()
        self._wait_set.add_subscription(self._subscription.handle)
        self._wait_set.wait(round(seconds * 1e9))

    def close(self) -> None:
        """Leave the topic."""
        if self._loss_events:
            self._node.remove_waitable(self._loss_events)
            self._loss_events.destroy()
        self._loss_events = self._last_sent = None
        self._node.destroy_subscription(self._subscription)

    def _subscribe(self) -> Subscription:
        return self._node.create_subscription(
            self._type,
            self._name,
            lambda message: None,
            self._qos,
            callback_group=_NotForTheExecutor(),
            event_callbacks=SubscriptionEventCallbacks(use_default_callbacks=False),
        )

    def _best_effort_is_offered(self) -> bool:
        offers = self._node.get_publishers_info_by_topic(self._name)
        return any(offer.qos_profile.reliability == ReliabilityPolicy.BEST_EFFORT for offer in offers)

    def _count_without_numbers(self, sent: list[int]) -> None:
        """Cyclone DDS numbers no message. It reports losses in transit, but not those of a full queue."""
        if self._last_sent is None:
            with suppress(UnsupportedEventTypeError):
                self._loss_events = EventHandler(
                    callback_group=self._node.default_callback_group,
                    callback=self._on_loss,
                    event_type=QoSSubscriptionEventType.RCL_SUBSCRIPTION_MESSAGE_LOST,
                    parent_impl=self._subscription.handle,
                )
                self._node.add_waitable(self._loss_events)
        elif len(sent) == DEPTH:
            self._lost_without_numbers += overwritten(self._last_sent, sent)
        self._last_sent = sent[-1]

    def _on_loss(self, status: Any) -> None:
        self._lost_without_numbers += status.total_count_change
