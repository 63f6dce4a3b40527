"""A detector that reports a joint whose position moves further than its velocity explains."""

import json

import rclpy
from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile
from sensor_msgs.msg import JointState
from std_msgs.msg import Header

LIMIT = 0.005
"""rad or m, from one message to the next."""


class Detector(Node):
    def __init__(self) -> None:
        super().__init__("detector")
        self.last = None
        self.findings = self.create_publisher(DiagnosticArray, "bench/findings", 10)
        latched = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
        self.create_subscription(Header, "bench/episode", self.on_episode, latched)
        self.create_subscription(JointState, "joint_states", self.on_state, 100)

    def on_episode(self, message: Header) -> None:
        self.last = None  # the arm begins each episode in a new pose

    def on_state(self, state: JointState) -> None:
        last, self.last = self.last, state
        if last is None:
            return
        seconds = state.header.stamp.sec - last.header.stamp.sec
        seconds += (state.header.stamp.nanosec - last.header.stamp.nanosec) / 1e9
        rows = zip(state.name, state.position, last.position, state.velocity, last.velocity, strict=True)
        if joints := [name for name, q, q0, v, v0 in rows if abs(q - q0 - (v + v0) / 2 * seconds) > LIMIT]:
            status = DiagnosticStatus(level=DiagnosticStatus.ERROR, message="the position jumped")
            status.values = [KeyValue(key="joints", value=json.dumps(joints))]
            self.findings.publish(DiagnosticArray(header=state.header, status=[status]))


def main() -> None:
    rclpy.init()
    rclpy.spin(Detector())


if __name__ == "__main__":
    main()
