"""One PD law, as a class for `controller: {python: ...}` and as a node. Its arguments: SIGN [MISDEED]."""

import sys
import time

import numpy as np

STIFFNESS, DAMPING = np.array([600.0, 200.0, 4000.0]), np.array([60.0, 12.0, 120.0])


def law(position, velocity, planned_position, planned_velocity):
    return STIFFNESS * np.subtract(planned_position, position) + DAMPING * np.subtract(
        planned_velocity, velocity
    )


class PD:
    def __init__(self, robot, rate):
        pass

    def update(self, time, measured, setpoint):
        return law(measured.position, measured.velocity, setpoint.position, setpoint.velocity)


def main(sign, misdeed=""):
    import rclpy
    from sensor_msgs.msg import JointState

    rclpy.init()
    node, latest = rclpy.create_node("pd"), {}
    commands = node.create_publisher(JointState, "joint_commands", 10)

    def hear(topic, message):
        latest[topic] = message
        if len(latest) < 2 or latest["plan"].header.stamp != latest["state"].header.stamp:
            return
        plan, state = latest.pop("plan"), latest.pop("state")
        effort = float(sign) * law(state.position, state.velocity, plan.position, plan.velocity)
        command = JointState(header=state.header, name=["gripper", *state.name[::-1]])
        command.effort = [0.0, *effort[::-1].tolist()]
        if misdeed and state.header.stamp.nanosec > 10**8:
            print("the last words")
            if misdeed == "crash":
                raise SystemExit(7)
            if misdeed == "hang":
                time.sleep(1000)
            if misdeed == "wall-clock":
                command.header.stamp = node.get_clock().now().to_msg()
            if misdeed == "position":
                command.position, command.effort = command.effort, []
        commands.publish(command)

    node.create_subscription(JointState, "bench/setpoint", lambda message: hear("plan", message), 10)
    node.create_subscription(JointState, "joint_states", lambda message: hear("state", message), 10)
    rclpy.spin(node)


if __name__ == "__main__":
    main(*sys.argv[1:])
