"""Publishes a goal that must be rejected, one that is pre-empted, and one that ends at TARGET."""

import rclpy
from rclpy.duration import Duration
from sensor_msgs.msg import JointState
from trajectory_msgs.msg import JointTrajectory, JointTrajectoryPoint

TARGET = {"lift": 0.12, "shoulder": 0.2, "elbow": 0.9}


def goal(target, seconds):
    point = JointTrajectoryPoint(
        positions=list(target.values()),
        velocities=[0.0] * len(target),
        time_from_start=Duration(seconds=seconds).to_msg(),
    )
    return JointTrajectory(joint_names=list(target), points=[point])


def main():
    rclpy.init()
    node = rclpy.create_node("goals")
    publisher = node.create_publisher(JointTrajectory, "joint_trajectory_controller/joint_trajectory", 10)
    goals = [goal({"elbow": 1.0}, 1), goal(dict.fromkeys(TARGET, 0.05), 100), goal(TARGET, 0.6)]
    node.create_subscription(
        JointState, "joint_states", lambda _: goals and publisher.publish(goals.pop(0)), 10
    )
    rclpy.spin(node)


if __name__ == "__main__":
    main()
