import math

import numpy as np
import pinocchio as pin
import pytest
from geometry_msgs.msg import PoseStamped
from sensor_msgs.msg import JointState

from bench.robots import load_robot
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


def test_a_six_joint_arm_gets_the_full_pose_nearest_to_its_state(graph):
    robot, pose = load_robot("puma560"), np.array([0.4, -0.6, 0.5, 0.7, -0.9, 0.3])
    model = robot.pinocchio()
    data = model.createData()
    pin.framesForwardKinematics(model, data, pose)
    tip = pin.SE3ToXYZQUAT(data.oMf[model.getFrameId(robot.tip)]).tolist()
    target = PoseStamped()
    point, turn = target.pose.position, target.pose.orientation
    point.x, point.y, point.z, turn.x, turn.y, turn.z, turn.w = tip

    answers = graph.listen(JointState, "bench/ik_solution")
    graph.start("ik", robot="puma560")
    states, targets = (
        graph.publisher(JointState, "joint_states"),
        graph.publisher(PoseStamped, "bench/target"),
    )

    def ask():
        states.publish(JointState(name=robot.joints[::-1], position=(pose[::-1] + 0.1).tolist()))
        targets.publish(target)

    graph.wait(lambda: answers and np.allclose(answers[-1].position, pose, atol=1e-5), ask)
    assert tuple(answers[-1].name) == robot.joints
