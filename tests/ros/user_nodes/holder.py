"""Commands as ros2_control's topic-based hardware does: NaN at first, on the wall clock, and only once."""

import math

import rclpy
from rclpy.qos import qos_profile_sensor_data
from sensor_msgs.msg import JointState

rclpy.init()
node = rclpy.create_node("holder")
publisher = node.create_publisher(JointState, "joint_commands", 1)
positions = [[math.nan] * 3] * 10 + [[0.1, 0.9, 0.11]]


def hear(state):
    if positions:
        command = JointState(name=["shoulder", "elbow", "lift", "finger"], position=positions.pop(0))
        command.header.stamp = node.get_clock().now().to_msg()
        publisher.publish(command)


node.create_subscription(JointState, "joint_states", hear, qos_profile_sensor_data)
rclpy.spin(node)
