"""Acts from a moment of the episode on. Its arguments: SECONDS, and `stop`, `hang` or a joint."""

import sys
import time

import rclpy
from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from sensor_msgs.msg import JointState
from std_srvs.srv import Trigger

moment, deed = float(sys.argv[1]), sys.argv[2]
rclpy.init()
node = rclpy.create_node("late")
stop = node.create_client(Trigger, "bench/stop")
findings = deed not in ("stop", "hang") and node.create_publisher(DiagnosticArray, "bench/findings", 10)
stamps = []


def hear(message):
    stamps.append(message.header.stamp.sec + message.header.stamp.nanosec / 1e9)
    if stamps[-1] - stamps[0] < moment:
        return
    if deed == "stop":
        stop.call_async(Trigger.Request())
    elif deed == "hang":
        time.sleep(1000)
    else:  # at every message from now on, and claiming to have seen it at once
        values = [KeyValue(key="joints", value=deed), KeyValue(key="time", value=str(stamps[0] + 0.2))]
        findings.publish(DiagnosticArray(status=[DiagnosticStatus(values=values)]))


node.create_subscription(JointState, "joint_states", hear, 1000)
rclpy.spin(node)
