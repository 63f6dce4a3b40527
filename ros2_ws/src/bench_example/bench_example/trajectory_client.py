"""Sends one goal to the FollowJointTrajectory action, as MoveIt does, and exits 1 unless it succeeds."""

import sys

import rclpy
from control_msgs.action import FollowJointTrajectory
from control_msgs.msg import JointTolerance
from rclpy.action import ActionClient
from rclpy.duration import Duration
from rclpy.wait_for_message import wait_for_message
from sensor_msgs.msg import JointState
from trajectory_msgs.msg import JointTrajectoryPoint

JOINTS = ["shoulder", "elbow", "lift"]
WAYPOINTS = {2.0: [0.5, 1.0, 0.05], 4.0: [-0.3, 0.6, 0.1]}
"""Positions in rad and m, by their seconds from the start."""


def main() -> None:
    rclpy.init()
    node = rclpy.create_node("trajectory_client")
    client = ActionClient(node, FollowJointTrajectory, "joint_trajectory_controller/follow_joint_trajectory")
    goal = FollowJointTrajectory.Goal()
    goal.trajectory.joint_names = JOINTS
    goal.trajectory.points = [
        JointTrajectoryPoint(
            positions=positions, velocities=[0.0] * 3, time_from_start=Duration(seconds=seconds).to_msg()
        )
        for seconds, positions in WAYPOINTS.items()
    ]
    goal.path_tolerance = [JointTolerance(name=joint, position=0.02) for joint in JOINTS]

    wait_for_message(JointState, node, "joint_states")  # the episode has begun
    client.wait_for_server()
    sent = client.send_goal_async(goal)
    rclpy.spin_until_future_complete(node, sent)
    if not sent.result().accepted:
        sys.exit("the goal was rejected")
    ended = sent.result().get_result_async()
    rclpy.spin_until_future_complete(node, ended)
    result = ended.result().result
    print(f"result {result.error_code}: {result.error_string}")
    sys.exit(result.error_code != result.SUCCESSFUL)


if __name__ == "__main__":
    main()
