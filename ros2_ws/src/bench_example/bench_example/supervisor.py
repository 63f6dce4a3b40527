"""A supervisor that stops the arm at the first finding."""

import rclpy
from diagnostic_msgs.msg import DiagnosticArray
from rclpy.node import Node
from std_srvs.srv import Trigger


class Supervisor(Node):
    def __init__(self) -> None:
        super().__init__("supervisor")
        self.stop = self.create_client(Trigger, "bench/stop")
        self.create_subscription(DiagnosticArray, "bench/findings", self.on_findings, 10)

    def on_findings(self, message: DiagnosticArray) -> None:
        if message.status:
            self.stop.call_async(Trigger.Request())
            self.get_logger().warning(f"stopping: {message.status[-1].message}", throttle_duration_sec=1.0)


def main() -> None:
    rclpy.init()
    rclpy.spin(Supervisor())


if __name__ == "__main__":
    main()
