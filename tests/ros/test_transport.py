"""The count of lost messages, against what real publishers sent."""

import numpy as np
import pytest
import rclpy
from bench_ros.losses import overwritten
from bench_ros.node import BenchNode
from bench_ros.transport import DEPTH, Inbox
from std_msgs.msg import String


@pytest.fixture
def node(graph):
    rclpy.init(args=[], domain_id=int(graph.environment["ROS_DOMAIN_ID"]))
    node = BenchNode("listener")
    yield node
    node.destroy_node()
    rclpy.shutdown()


@pytest.mark.parametrize("burst", [DEPTH, DEPTH + 500])
def test_losses_are_counted_exactly_with_two_publishers(graph, node, burst):
    inbox = Inbox(node, String, "words")
    fast, slow = graph.publisher(String, "words"), graph.publisher(String, "words")
    graph.wait(lambda: inbox.publishers == 2)
    for index in range(100):
        (fast if index % 10 else slow).publish(String())
    graph.wait(lambda: inbox.received == 100, inbox.take)
    for _ in range(burst):
        fast.publish(String())
    assert fast.wait_for_all_acked(rclpy.duration.Duration(seconds=60))
    graph.wait(lambda: inbox.received == 100 + DEPTH, inbox.take)
    assert inbox.lost == burst - DEPTH


def test_without_sequence_numbers_a_full_queue_counts_its_losses_from_the_times_of_sending():
    sent = (1e6 * np.arange(5100) + np.random.default_rng(0).normal(0, 2e4, 5100)).astype(int).tolist()
    assert overwritten(sent[99], sent[-DEPTH:]) == pytest.approx(1000, abs=5)
    assert overwritten(sent[99], sent[100 : 100 + DEPTH]) == 0
