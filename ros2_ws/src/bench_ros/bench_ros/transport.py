"""Subscriptions that a node drains itself, and the qualities of service that it uses."""

import time
from typing import Any

from rclpy.callback_groups import CallbackGroup
from rclpy.event_handler import SubscriptionEventCallbacks
from rclpy.qos import DurabilityPolicy, HistoryPolicy, QoSProfile, ReliabilityPolicy
from rclpy.subscription import Subscription

from bench_ros.node import BenchNode, Every

DEPTH = 4000
"""Messages that may wait on a stream. Fast DDS holds at most 5,000, and past that rejects the newest."""
STREAM = QoSProfile(depth=DEPTH)
BEST_EFFORT = QoSProfile(depth=DEPTH, reliability=ReliabilityPolicy.BEST_EFFORT)
LOSSLESS = QoSProfile(history=HistoryPolicy.KEEP_ALL)
LATCHED = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)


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
        lost: How many were sent but never taken, by the gaps in each publisher's sequence numbers.
        latest: The latest message that was taken, or None.
        heard_at: The `time.monotonic` at which the latest message was taken, or None.
    """

    def __init__(self, node: BenchNode, message_type: type, topic: str, qos: QoSProfile = STREAM) -> None:
        self.topic = node.resolve(topic)
        self.type_name = f"{message_type.__module__.partition('.')[0]}/msg/{message_type.__name__}"
        self.received = self.lost = 0
        self.latest: Any = None
        self.heard_at: float | None = None
        self._node = node
        self._type = message_type
        self._name = topic
        self._qos = BEST_EFFORT if qos is STREAM and self._best_effort_is_offered() else qos
        self._subscription = self._subscribe()
        self._matching = Every(0.05)
        self._latest_numbers: list[int] = []

    @property
    def publishers(self) -> int:
        """How many publishers are connected."""
        return self._subscription.get_publisher_count()

    def take(self) -> list[Any]:
        """The messages that have arrived since the last call, oldest first."""
        messages: list[Any] = []
        take_message = self._subscription.handle.take_message
        while len(messages) < DEPTH and (taken := take_message(self._type, False)):
            message, info = taken
            messages.append(message)
            if (number := info["publication_sequence_number"]) is not None:
                self._count_losses(number)
        if messages:
            self.received += len(messages)
            self.latest, self.heard_at = messages[-1], time.monotonic()
        if self._qos is STREAM and self._matching.due() and self._best_effort_is_offered():
            self._node.destroy_subscription(self._subscription)
            self._qos, self._latest_numbers = BEST_EFFORT, []
            self._subscription = self._subscribe()
        return messages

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

    def _count_losses(self, number: int) -> None:
        """rclpy does not say who sent a message, so it goes to the sequence that it continues best."""
        latest = self._latest_numbers
        if number - 1 in latest:
            latest.remove(number - 1)
        elif len(latest) >= max(self.publishers, 1):
            before = max((seen for seen in latest if seen < number), default=None)
            self.lost += 0 if before is None else number - before - 1
            latest.remove(latest[0] if before is None else before)
        latest.append(number)
