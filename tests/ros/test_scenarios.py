"""Scenarios on the simulator, diagnosis and evaluation nodes, started as the launch file starts them."""

import json
import os
import signal

import numpy as np
import pytest
from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus
from rclpy.qos import HistoryPolicy, QoSProfile
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import JointState
from std_msgs.msg import String

from bench.logs import open_log
from tests.ros.graph import LATCHED, values

MOTION = """\
kind: motion
robot: scara
rate: 240
duration: 12
episodes: 2
record: true
plant: {tool_mass: 1}
faults:
  - {kind: bias, joints: [shoulder, elbow], size: 5e-3, start: 2}
  - {kind: dropout, signal: velocity, joints: [lift], start: 5, end: 5.5}
  - {kind: bias, signal: wrench, axes: [fz], size: 15, start: 8}
sweep: {faults.0.size: [5e-3, 1e-9]}
expect: {isolation_rate: {min: 1}}
"""
PICKS = """\
kind: capillary_recovery
training: 60
plates: 2
plate: {tubes: 6, occupied: 1}
compare_plates: 0
expect: {occupied_stop_rate: {min: 1}}
"""
ENDLESS = "{kind: motion, robot: scara, duration: 10000}"


def start(graph, text, *remappings, simulator=None, **evaluation):
    """The three processes, the evaluation node first."""
    (graph.folder / "case.yaml").write_text(text)
    shared = {"scenario": "case.yaml", "seed": 7}
    return (
        graph.start("evaluation", *remappings, **shared, out="ros", **evaluation),
        graph.start("simulator", *remappings, **shared, conducted=True, **simulator or {}),
        graph.start("diagnosis", *remappings, conducted=True),
    )


def result(graph, out):
    return json.loads((graph.folder / out / "case/result.json").read_text())


def run_offline(cli):
    return cli("run", "case.yaml", "--seed", 7, "--out", "offline", "--jobs", 1).code


@pytest.mark.acceptance
@pytest.mark.parametrize("sweep", [False, True])
def test_motion_gives_the_findings_and_metrics_of_bench_run(graph, cli, sweep):
    clock = graph.listen(Clock, "/clock")
    text = MOTION if sweep else MOTION.replace("sweep:", "#").replace("240", "500")
    evaluation, *_ = start(graph, text, "__ns:=/cell")
    assert graph.exit_code(evaluation) == run_offline(cli) == sweep
    ours, theirs = result(graph, "ros"), result(graph, "offline")
    assert ours["metrics"] == theirs["metrics"]
    stamps = [(message.clock.sec, message.clock.nanosec) for message in clock]
    assert stamps == sorted(stamps)
    assert stamps[-1][0] >= 12
    if not sweep:
        keys = ("episode", "time", "joints", "signal", "kind")
        found = [[[each[key] for key in keys] for each in run["findings"]] for run in (ours, theirs)]
        assert found[0] == found[1]
        assert len(found[0]) == 6
        assert ours["events"] == theirs["events"]
        bags = [open_log(graph.folder / out / "case/bag-1").read() for out in ("ros", "offline")]
        np.testing.assert_array_equal(bags[0].velocity, bags[1].velocity)
        assert "Signals and residuals" in (graph.folder / "ros/case/report.html").read_text()


@pytest.mark.acceptance
def test_the_cell_acts_on_bench_recovery_as_it_does_in_bench_run(graph, cli):
    heard = graph.listen(DiagnosticArray, "bench/recovery")
    evaluation, *_ = start(graph, PICKS)
    assert graph.exit_code(evaluation) == run_offline(cli)
    assert result(graph, "ros")["metrics"] == result(graph, "offline")["metrics"]
    picks = [values(status) for message in heard for status in message.status]
    assert {("occupied", "stop"), ("small_offset", "retry"), ("normal", "continue")} <= {
        (pick["label"], pick["action"]) for pick in picks
    }
    retry = next(pick for pick in picks if pick["action"] == "retry")
    assert 0.001 < np.hypot(float(retry["offset_x"]), float(retry["offset_y"])) < 0.006


def test_a_kind_without_a_stream_runs_inside_the_evaluation_node(graph):
    assert graph.exit_code(graph.start("evaluation", scenario="planar_design", out="ros")) == 0
    assert (graph.folder / "ros/planar_design/report.html").exists()


def test_a_fault_injected_in_real_time_is_found_and_dexterity_is_shown(graph):
    description = graph.listen(String, "robot_description", LATCHED)
    findings = graph.listen(DiagnosticArray, "bench/findings", LATCHED)
    truth = graph.listen(DiagnosticArray, "bench/truth/events", LATCHED)
    statuses = graph.statuses()
    evaluation, *_ = start(graph, ENDLESS, simulator={"realtime": True})
    graph.wait(lambda: "dexterity" in statuses and description)
    assert 0 < float(values(statuses["dexterity"])["dexterity"]) <= 1
    assert "<robot" in description[0].data
    graph.publisher(String, "bench/inject").publish(
        String(data="{kind: bias, joints: [lift], size: 0.01, start: 1}")
    )
    graph.wait(lambda: findings and findings[-1].status and truth and truth[-1].status)
    finding, event = values(findings[-1].status[0]), values(truth[-1].status[0])
    assert finding["joints"] == event["joints"] == '["lift"]'
    assert float(finding["time"]) == pytest.approx(float(event["start"]), abs=0.03)
    assert evaluation.interrupt() == 130
    assert not list((graph.folder / "ros").rglob("result.json"))


def test_a_stretched_arm_gets_a_singularity_warning(graph, model):
    statuses = graph.statuses()
    graph.start("diagnosis", model=model)
    graph.start("evaluation", model=model)
    joints = graph.publisher(JointState, "joint_states", subscribers=2)
    for elbow, level in ((1.5, DiagnosticStatus.OK), (0.0, DiagnosticStatus.WARN)):
        pose = JointState(name=["lift", "elbow", "shoulder"], position=[0.1, elbow, 0.3])
        graph.wait(
            lambda level=level: "dexterity" in statuses and statuses["dexterity"].level == level,
            lambda pose=pose: joints.publish(pose),
        )


def test_a_stuck_node_ends_the_run_unfinished(graph):
    clock = graph.listen(Clock, "/clock")
    evaluation, _, diagnosis = start(graph, ENDLESS, timeout=8)
    graph.wait(lambda: clock or evaluation.poll() is not None)
    os.kill(diagnosis.pid, signal.SIGSTOP)
    assert graph.exit_code(evaluation) == 3
    assert result(graph, "ros")["passed"] is False


def test_the_simulator_alone_waits_for_its_subscriber_and_loses_nothing(graph):
    (graph.folder / "case.yaml").write_text("{kind: motion, robot: planar2, rate: 1000, duration: 1}")
    simulator = graph.start("simulator", scenario="case.yaml")
    graph.wait(lambda: "waiting for subscribers" in simulator.output)
    heard = graph.listen(JointState, "joint_states", QoSProfile(history=HistoryPolicy.KEEP_ALL))
    graph.wait(lambda: len(heard) == 1000)
    stamps = [message.header.stamp.sec * 1000 + message.header.stamp.nanosec / 1e6 for message in heard]
    assert stamps == list(range(1000))
    assert graph.exit_code(simulator) == 0


def test_the_simulator_will_not_share_a_topic_with_a_robot(graph):
    graph.node.create_publisher(JointState, "joint_states", 1)
    simulator = graph.start("simulator", scenario="scara_sensor_faults", subscribers=5)
    assert graph.exit_code(simulator) == 2
    assert "another node publishes here" in simulator.output


def test_two_namespaced_runs_do_not_share_the_clock(graph):
    (graph.folder / "case.yaml").write_text("{kind: motion, robot: planar2, duration: 1, monitor: null}")
    clocks = [graph.listen(Clock, topic) for topic in ("/clock", "/a/clock", "/b/clock")]
    runs = [graph.start("simulator", f"__ns:=/{name}", scenario="case.yaml") for name in "ab"]
    graph.wait(lambda: all("waiting for subscribers" in each.output for each in runs))
    for name in "ab":
        graph.listen(JointState, f"/{name}/joint_states")
    assert [graph.exit_code(each) for each in runs] == [0, 0]
    for clock in clocks:
        stamps = [message.clock.nanosec for message in clock]
        assert stamps == sorted(set(stamps)) != []
    assert sum("/clock is another run's" in each.output for each in runs) == 1


def test_only_the_launch_starts_a_users_nodes(graph, cli):
    (graph.folder / "case.yaml").write_text("{kind: motion, robot: planar2, nodes: [touch started]}")
    simulator, offline = graph.start("simulator", scenario="case.yaml"), cli("run", "case.yaml")
    assert graph.exit_code(simulator) == offline.code == 2
    assert "ros2 launch bench_ros scenario.launch.py" in simulator.output
    assert not (graph.folder / "started").exists()
