import math

import pytest
from geometry_msgs.msg import PoseStamped
from sensor_msgs.msg import JointState

from tests.ros.driver import header


def test_every_target_gets_an_answer(graph):
    answers = graph.listen(JointState, "bench/ik_solution")
    graph.start("ik", robot="planar2")
    targets = graph.publisher(PoseStamped, "bench/target")

    def ask(stamp, x, y, frame=""):
        target = PoseStamped(header=header(stamp))
        target.header.frame_id, target.pose.position.x, target.pose.position.y = frame, x, y
        mine = lambda: [answer for answer in answers if answer.header.stamp.sec == stamp]  # noqa: E731
        return graph.wait(mine, lambda: targets.publish(target))[0]

    answer = ask(1, 0.3, 1.2)
    shoulder, elbow = answer.position
    assert list(answer.name) == ["shoulder", "elbow"]
    assert math.cos(shoulder) + 0.7 * math.cos(shoulder + elbow) == pytest.approx(0.3, abs=1e-6)
    assert math.sin(shoulder) + 0.7 * math.sin(shoulder + elbow) == pytest.approx(1.2, abs=1e-6)
    for refused in (ask(2, 3.0, 0.0), ask(3, math.nan, 1.0), ask(4, 0.3, 1.2, "camera")):
        assert not refused.name
        assert not refused.position
