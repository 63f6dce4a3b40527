"""A PID controller that answers each joint state with an effort."""

import rclpy
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile
from sensor_msgs.msg import JointState
from std_msgs.msg import Header

PERIOD = 0.002
"""Seconds. The scenario's rate is 500 Hz."""
GAINS = {"shoulder": (3000, 10000, 150), "elbow": (1000, 4000, 40), "lift": (8000, 60000, 200)}
"""Proportional, integral and derivative, in SI units."""


class Controller(Node):
    def __init__(self) -> None:
        super().__init__("controller")
        self.setpoint = self.state = None
        self.integrals = dict.fromkeys(GAINS, 0.0)
        self.commands = self.create_publisher(JointState, "joint_commands", 10)
        latched = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
        self.create_subscription(Header, "bench/episode", self.on_episode, latched)
        self.create_subscription(JointState, "bench/setpoint", self.on_setpoint, 10)
        self.create_subscription(JointState, "joint_states", self.on_state, 10)

    def on_episode(self, message: Header) -> None:
        self.integrals = dict.fromkeys(GAINS, 0.0)

    def on_setpoint(self, message: JointState) -> None:
        self.setpoint = message
        self.answer()

    def on_state(self, message: JointState) -> None:
        self.state = message
        self.answer()

    def answer(self) -> None:
        # ROS keeps no order between topics, so the two messages of a tick are paired by their stamp.
        state, setpoint = self.state, self.setpoint
        if not (state and setpoint and state.header.stamp == setpoint.header.stamp):
            return
        self.state = None
        command = JointState(header=state.header, name=state.name)
        for index, joint in enumerate(state.name):
            proportional, integral, derivative = GAINS[joint]
            error = setpoint.position[index] - state.position[index]
            rate = setpoint.velocity[index] - state.velocity[index]
            self.integrals[joint] += error * PERIOD
            command.effort.append(proportional * error + integral * self.integrals[joint] + derivative * rate)
        self.commands.publish(command)


def main() -> None:
    rclpy.init()
    rclpy.spin(Controller())


if __name__ == "__main__":
    main()
