"""An ordinary node on simulated time. It prints how many samples and timer calls it has had."""

import rclpy
from rclpy.parameter import Parameter
from sensor_msgs.msg import JointState
from std_msgs.msg import Header

rclpy.init()
node = rclpy.create_node("counter", parameter_overrides=[Parameter("use_sim_time", value=True)])
counts = {"samples": 0, "timers": 0}


def count(what):
    counts[what] += 1
    if what == "samples" and counts[what] % 50 == 0:
        print(counts["samples"], counts["timers"])


node.create_subscription(JointState, "joint_states", lambda _: count("samples"), 10)
node.create_subscription(
    Header, "bench/episode", lambda news: print("episode", news.frame_id, news.stamp.sec), 1
)
node.create_timer(0.02, lambda: count("timers"))
rclpy.spin(node)
