"""A controller node in lock step, beside a bare rclpy ping-pong. Run it by ``make bench-ros``."""

import json
import shlex
import sys
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.harness import Measure, Row
from tests.ros.graph import Graph

RATE = 1000
TICKS = 5000
REPEATS = 3
WARM_UP_TICKS = 500

# Each program prints the seconds that a round trip took, once it has made enough of them.
TIMED = f"""
import time
import rclpy
from sensor_msgs.msg import JointState

rclpy.init()
moments = []

def count():
    moments.append(time.perf_counter())
    if len(moments) == {TICKS}:
        print("seconds", (moments[-1] - moments[{WARM_UP_TICKS}]) / {TICKS - WARM_UP_TICKS - 1}, flush=True)
"""
PING = """
node = rclpy.create_node("ping")
out = node.create_publisher(JointState, "ping", 10)
state = JointState(name=["a", "b", "c"], position=[0.0] * 3, velocity=[0.0] * 3, effort=[0.0] * 3)
node.create_subscription(JointState, "pong", lambda _: (count(), out.publish(state)), 10)
node.create_timer(2.0, lambda: moments or out.publish(state))
rclpy.spin(node)
"""
PONG = """
node = rclpy.create_node("pong")
node.create_subscription(JointState, "ping", node.create_publisher(JointState, "pong", 10).publish, 10)
rclpy.spin(node)
"""
CONTROLLER = """
STIFFNESS, DAMPING = (600, 200, 4000), (60, 12, 120)
node = rclpy.create_node("controller")
out, plan, state = node.create_publisher(JointState, "joint_commands", 10), None, None

def on_plan(message):
    global plan
    plan = message
    answer()

def on_state(message):
    global state
    state = message
    answer()

def answer():
    if plan and state and plan.header.stamp == state.header.stamp:
        rows = zip(STIFFNESS, DAMPING, plan.position, state.position, plan.velocity, state.velocity)
        effort = [kp * (q0 - q) + kd * (v0 - v) for kp, kd, q0, q, v0, v in rows]
        out.publish(JointState(header=state.header, name=state.name, effort=effort))
        count()

node.create_subscription(JointState, "bench/setpoint", on_plan, 10)
node.create_subscription(JointState, "joint_states", on_state, 10)
rclpy.spin(node)
"""
# The least that any simulator must do: two messages out, and one in.
STUB = """
from bench_ros.node import BenchNode
from bench_ros.transport import Inbox

node = BenchNode("stub")
commands = Inbox(node, JointState, "joint_commands")
publishers = [node.create_publisher(JointState, topic, 10) for topic in ("bench/setpoint", "joint_states")]
state = JointState(name=["a", "b", "c"], position=[0.0] * 3, velocity=[0.0] * 3, effort=[0.0] * 3)
while True:
    state.header.stamp.nanosec += 1
    for publisher in publishers:
        publisher.publish(state)
    commands.wait(1.0)
    commands.take()
"""


def round_trip(output: str) -> float:
    return float(output.partition("seconds ")[2].split()[0])


def pair(folder: Path, timed: str, partner: str) -> float:
    with Graph(folder, echo=False) as graph:
        graph.run("partner", [sys.executable, "-c", TIMED + partner])
        process = graph.run("timed", [sys.executable, "-c", TIMED + timed])
        graph.sleep_until(lambda: "seconds" in process.output)
        return round_trip(process.output)


def lock_step(folder: Path) -> float:
    """The whole scenario: the simulator, the built-in monitor and the evaluation node all take part."""
    (folder / "controller.py").write_text(TIMED + CONTROLLER)
    scenario = {
        "kind": "motion",
        "robot": "scara",
        "rate": RATE,
        "duration": TICKS / RATE,
        "controller": {"ros": "commands"},
        "nodes": [f"{shlex.quote(sys.executable)} controller.py"],
    }
    (folder / "case.yaml").write_text(json.dumps(scenario))
    with Graph(folder, echo=False) as graph:
        evaluation = graph.start("evaluation", scenario="case.yaml", out="out")
        simulator = graph.start("simulator", scenario="case.yaml", conducted=True)
        graph.start("diagnosis", conducted=True)
        graph.sleep_until(lambda: evaluation.poll() is not None)
        assert evaluation.returncode == 0, evaluation.output
        return round_trip(simulator.output)


def rows() -> Iterator[Row]:
    with TemporaryDirectory() as scratch:
        folder = Path(scratch)
        turns = [
            (lock_step(folder), pair(folder, PING, PONG), pair(folder, CONTROLLER, STUB))
            for _ in range(REPEATS)
        ]
    ours, ping_pong, stub = map(min, zip(*turns, strict=True))
    for baseline, theirs, goal in (
        ("bare ping-pong of two rclpy nodes", ping_pong, "0.5×, and 2× real time"),
        ("the same controller, and a stub that simulates nothing", stub, ""),
    ):
        yield Row(
            "A tick in lock step with a plain rclpy controller",
            "ROS",
            f"SCARA at 1 kHz with the monitor: {1 / ours / RATE:.1f}× real time",
            Measure(ours),
            baseline,
            Measure(theirs),
            goal,
        )
