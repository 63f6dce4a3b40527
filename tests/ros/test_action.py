"""The FollowJointTrajectory action, with a plain rclpy client."""

import json

import pytest
from action_msgs.msg import GoalStatus
from rclpy.action import ActionClient
from rosgraph_msgs.msg import Clock
from std_msgs.msg import String

from tests.ros.user_nodes.goals import TARGET, goal

pytest.importorskip("control_msgs", reason="control_msgs is in no package registry, so it needs ROS 2 Jazzy")
from control_msgs.action import FollowJointTrajectory
from control_msgs.msg import JointTolerance

SCENARIO = {
    "kind": "motion",
    "robot": "scara",
    "duration": 1000,
    "monitor": None,
    "trajectory": {"kind": "waypoints", "points": [[0.0, 0.8, 0.1]]},
    "controller": {"ros": "trajectories"},
}
FAR = {"shoulder": -1.0, "elbow": -1.0, "lift": 0.05}


def test_success_feedback_cancel_rejection_pre_emption_and_abort(graph):
    (graph.folder / "case.yaml").write_text(json.dumps(SCENARIO))
    client = ActionClient(
        graph.node, FollowJointTrajectory, "joint_trajectory_controller/follow_joint_trajectory"
    )
    clock, feedback = graph.listen(Clock, "/clock"), []
    if "bench_ros" in graph.environment.get("AMENT_PREFIX_PATH", ""):  # the workspace is sourced
        process = graph.run(
            "launch", ["ros2", "launch", "bench_ros", "scenario.launch.py", "scenario:=case.yaml"]
        )
    else:
        process = graph.start("simulator", scenario="case.yaml")
    graph.wait(lambda: client.server_is_ready() and clock)

    def answer(future):
        graph.wait(future.done)
        return future.result()

    def send(target, seconds, **tolerances):
        feedback.clear()
        request = FollowJointTrajectory.Goal(trajectory=goal(target, seconds), **tolerances)
        return answer(client.send_goal_async(request, lambda message: feedback.append(message.feedback)))

    def outcome(what, handle):
        ended = answer(handle.get_result_async())
        print(f"{what}: status {ended.status}, code {ended.result.error_code}, {ended.result.error_string}")
        return ended.status, ended.result.error_code

    assert outcome("success", send(TARGET, 1.0)) == (GoalStatus.STATUS_SUCCEEDED, 0)
    last = feedback[-1]
    print(
        f"feedback: {len(feedback)} messages in 1 s; last error {max(map(abs, last.error.positions)):.1e} rad"
    )
    assert 19 <= len(feedback) <= 26
    assert list(last.desired.positions) == pytest.approx(
        [TARGET[name] for name in last.joint_names], abs=2e-3
    )
    assert last.desired.positions[0] - last.actual.positions[0] == pytest.approx(last.error.positions[0])

    assert not send({"elbow": 1.0}, 1.0).accepted
    print("rejection: accepted False")

    canceled = send(FAR, 100)
    graph.wait(lambda: feedback)
    assert answer(canceled.cancel_goal_async()).goals_canceling
    assert outcome("cancel", canceled) == (GoalStatus.STATUS_CANCELED, 0)

    old = send(FAR, 100)
    strict = send(FAR, 100, path_tolerance=[JointTolerance(name="elbow", position=0.02)])
    assert outcome("pre-emption", old) == (GoalStatus.STATUS_ABORTED, -1)
    graph.publisher(String, "bench/inject").publish(String(data="{kind: bias, joints: [elbow], size: 0.05}"))
    assert outcome("injected fault", strict) == (GoalStatus.STATUS_ABORTED, -4)

    stopped = send(FAR, 100)
    assert graph.trigger("bench/stop").success
    assert outcome("bench/stop", stopped) == (GoalStatus.STATUS_ABORTED, -1)
    assert graph.exit_code(process) == 0
