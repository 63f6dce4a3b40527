"""The diagnosis node on the defects of live topics."""

import itertools
import json
import os
import signal
import time
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
from bench_ros.live.silence import SILENT_SECONDS
from bench_ros.messages import set_wrench
from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus
from geometry_msgs.msg import WrenchStamped
from rclpy.qos import QoSProfile
from sensor_msgs.msg import JointState

import bench
from bench.core.samples import Samples
from bench.diagnosis.protocol import load_model
from bench.faults import Injector, parse_fault
from tests.ros.driver import EPOCH, Driver, header
from tests.ros.graph import LATCHED, values

OK, WARN, ERROR, STALE = (
    DiagnosticStatus.OK,
    DiagnosticStatus.WARN,
    DiagnosticStatus.ERROR,
    DiagnosticStatus.STALE,
)
JOINTS = ("shoulder", "elbow", "lift")


class Watched:
    """A diagnosis node, and all that it says."""

    def __init__(self, graph, **parameters):
        self.graph, self.statuses = graph, graph.statuses()
        self._findings = graph.listen(DiagnosticArray, "bench/findings", LATCHED)
        self.process = graph.start("diagnosis", out="out", **parameters)
        graph.wait(lambda: self._findings)

    @property
    def findings(self):
        return [values(status) for status in self._findings[-1].status]

    def until(self, level, text="", names=JOINTS, meanwhile=None):
        def shown():
            found = [self.statuses.get(name) for name in names]
            return all(each and each.level == level and text in each.message for each in found)

        try:
            self.graph.wait(shown, meanwhile)
        finally:
            print({name: (each.level, each.message) for name, each in self.statuses.items()})

    def end(self, driver=None):
        """The exit code, the findings, and the kinds of the problems."""
        code = self.graph.interrupt(self.process, driver) if driver else self.process.interrupt()
        result = json.loads((self.graph.folder / "out/result.json").read_text())
        return code, result["findings"], {problem["kind"] for problem in result["problems"]}


@pytest.fixture
def node(graph, model):
    return Watched(graph, model=model)


def with_fault(samples, spec):
    return Injector([parse_fault(spec)], samples.joints).apply(samples)


@pytest.mark.acceptance
def test_a_reliable_driver_is_heard_and_then_a_best_effort_one(graph, node, healthy):
    reliable = Driver(graph, healthy, qos=QoSProfile(depth=100))
    node.until(OK, names=(*JOINTS, "wrench", "arm"), meanwhile=reliable.step)
    node.until(STALE)
    best_effort = Driver(graph, healthy)
    best_effort.row = reliable.row + 100
    node.until(OK, names=(*JOINTS, "wrench"), meanwhile=best_effort.step)
    best_effort.play(4000)  # so that the pause is under a twentieth of the watch
    assert node.end(best_effort)[:2] == (0, [])


def test_a_finding_marks_its_joint_until_reset_and_stays_in_the_verdict(graph, node, healthy):
    driver = Driver(graph, with_fault(healthy, "{kind: bias, joints: [elbow], size: 0.01, start: 2}"))
    driver.play(300)
    node.until(ERROR, "position bias on elbow", ["elbow"], driver.step)
    node.until(OK, names=["shoulder", "lift", "wrench"], meanwhile=driver.step)
    latecomer = graph.listen(DiagnosticArray, "bench/findings", LATCHED)
    (finding,) = map(values, graph.wait(lambda: latecomer)[-1].status)
    assert (finding["joints"], finding["signal"], finding["kind"]) == ('["elbow"]', "position", "bias")
    assert float(finding["time"]) == pytest.approx(EPOCH + 2, abs=0.015)
    assert float(finding["time_from_start"]) == pytest.approx(2, abs=0.015)
    assert (finding["unit"], json.loads(finding["size"])) == ("rad", [pytest.approx(0.01, abs=1e-3)])
    assert finding["advice"] and finding["size_text"].endswith(" rad")
    assert graph.trigger("bench/reset").success
    graph.wait(lambda: not node.findings)
    node.until(OK, meanwhile=driver.step)
    code, findings, _ = node.end(driver)
    assert (code, [each["joints"] for each in findings]) == (1, [["elbow"]])
    assert "position bias on elbow" in node.process.output.rpartition("Fault found")[2]


@pytest.mark.acceptance
def test_a_driver_that_dies_is_never_healthy_however_long_it_ran(graph, node, healthy):
    driver = Driver(graph, healthy, qos=QoSProfile(depth=100))
    driver.play(8000)
    node.until(STALE)
    heard = graph.listen(DiagnosticArray, "/diagnostics")
    graph.wait(lambda: len(heard) >= 3)  # they come at 1 Hz
    assert node.end()[:2] == (3, [])
    assert "no messages on /joint_states" in node.process.output


@pytest.mark.acceptance
def test_a_wrench_that_stops_is_too_little_judged_and_not_stuck(graph, node, healthy):
    driver = Driver(graph, healthy, qos=QoSProfile(depth=100))
    driver.play(300)
    driver.with_wrench = False
    driver.play(700)
    assert node.end(driver)[:2] == (3, [])
    assert "no usable wrench" in node.process.output


@pytest.mark.acceptance
def test_a_driver_that_starts_late_is_no_failure(graph, node, healthy):
    node.until(STALE)
    heard = graph.listen(DiagnosticArray, "/diagnostics")
    graph.wait(lambda: len(heard) >= 2)
    driver = Driver(graph, healthy, qos=QoSProfile(depth=100))
    driver.play(500)
    node.until(OK, meanwhile=driver.step)
    assert node.end(driver)[:2] == (0, [])
    assert min(json.loads((graph.folder / "out/result.json").read_text())["judged"].values()) > 0.95


def test_a_reset_does_not_hide_a_silence(graph, node, healthy):
    driver = Driver(graph, healthy, qos=QoSProfile(depth=100))
    driver.play(200)
    time.sleep(2 * SILENT_SECONDS)  # The latest status may still be the stale one from before the driver.
    node.until(STALE)
    assert graph.trigger("bench/reset").success
    driver.row += 100
    driver.play(200)
    assert node.end(driver)[:2] == (3, [])


@pytest.mark.parametrize("tare", [False, True])
def test_tare_makes_a_new_load_the_baseline(graph, node, healthy, tare):
    loaded = with_fault(healthy, "{kind: bias, signal: wrench, axes: [fz], size: 20, start: 3}")
    driver = Driver(graph, loaded, qos=QoSProfile(depth=100))
    driver.play(300)
    if tare:
        assert graph.trigger("bench/tare").success
    driver.play(300)
    assert [finding["signal"] for finding in node.end()[1]] == ([] if tare else ["wrench"])


@pytest.mark.acceptance
def test_partial_messages_are_joined_and_a_joint_that_stops_goes_stale_alone(graph, node, healthy):
    driver = Driver(graph, healthy)
    driver.groups = [["lift"], ["shoulder", "elbow"]]
    driver.play(500)
    node.until(OK, meanwhile=driver.step)
    assert node.findings == []
    driver.groups = [["shoulder", "elbow"]]
    node.until(STALE, "not in the messages", ["lift"], driver.step)
    node.until(OK, names=["shoulder", "elbow"], meanwhile=driver.step)


@pytest.mark.acceptance
@pytest.mark.parametrize("position", [0.0, 0.1], ids=["zeros", "a pose"])
def test_a_second_publisher_is_a_conflict_and_no_alarm(graph, node, healthy, position):
    driver = Driver(graph, healthy)
    rival = graph.publisher(JointState, "joint_states")
    driver.play(100)

    def both():
        if driver.row % 10 == 0:
            rival.publish(
                JointState(header=header(driver.stamp - 0.004), name=JOINTS, position=[position] * 3)
            )
        driver.step()

    graph.wait(lambda: "two_publishers" in values(node.statuses["stream"]), both)
    _, findings, problems = node.end()
    assert findings == []
    assert "two_publishers" in problems


@pytest.mark.acceptance
def test_a_gap_and_a_rewound_clock_are_named_and_raise_no_alarm(graph, node, healthy):
    driver = Driver(graph, healthy, qos=QoSProfile(depth=1000))
    driver.play(200)
    driver.row += 100
    driver.play(200)
    node.until(WARN, "gap", ["stream"], driver.step)
    driver.row = 0
    node.until(WARN, "back", ["stream"], driver.step)
    driver.play(3000)  # so that the gap is under a twentieth of the watch
    node.until(OK, meanwhile=driver.step)
    assert node.end(driver)[:2] == (0, [])


@pytest.mark.acceptance
def test_zero_stamps_are_never_healthy_and_point_to_the_missing_clock(graph, node, healthy):
    driver = Driver(graph, healthy)
    driver.frozen_stamp = 0
    node.until(STALE, "Nobody publishes /clock", meanwhile=driver.step)
    driver.play(200)
    assert node.end()[:2] == (3, [])


@pytest.mark.acceptance
def test_values_that_freeze_in_mid_motion_are_one_stale_stream(graph, node, healthy):
    driver = Driver(graph, healthy)
    driver.play(150)
    driver.frozen_row = driver.row - 1
    driver.play(100)
    node.until(STALE, "cannot be judged", meanwhile=driver.step)
    code, findings, problems = node.end()
    assert (code, findings) == (3, [])
    assert "frozen" in problems


@pytest.mark.acceptance
def test_sim_time_without_a_clock_is_named(graph, model):
    node = Watched(graph, model=model, use_sim_time=True)
    node.until(STALE, "nobody publishes /clock")
    assert node.end()[0] == 3


@pytest.mark.acceptance
def test_a_wrench_on_another_clock_is_named(graph, node, healthy):
    driver = Driver(graph, healthy)
    driver.wrench_epoch = 100
    node.until(STALE, "another clock", ["wrench"], driver.step)
    node.until(OK, meanwhile=driver.step)
    assert node.findings == []


@pytest.mark.acceptance
def test_silence_is_stale_within_a_second_with_a_hint(graph, node, healthy):
    node.until(STALE, "nobody publishes it")
    elsewhere = graph.node.create_publisher(JointState, "arm/joint_states", 1)
    node.until(STALE, f"did you mean {elsewhere.topic_name!r}")
    driver = Driver(graph, healthy)
    heard = graph.listen(DiagnosticArray, "/diagnostics")
    delays = []
    # The best of three, by the node's own stamps: a busy machine may hold up either process for a while.
    while len(delays) < 3 and min(delays, default=1) >= 1:
        node.until(OK, meanwhile=driver.step)
        driver.play(1)
        silent_since = time.time()
        node.until(STALE, "it has a publisher", (*JOINTS, "wrench"))
        stamps = graph.wait(lambda since=silent_since: stale_stamps(heard, since))
        delays.append(stamps[0] - silent_since)
    assert min(delays) < 1


def stale_stamps(messages, since):
    stamps = (each.header.stamp for each in messages if each.status[0].level == STALE)
    return [seconds for stamp in stamps if (seconds := stamp.sec + stamp.nanosec / 1e9) > since]


@pytest.mark.acceptance
def test_overload_is_counted_and_raises_no_alarm(graph, node, healthy):
    driver = Driver(graph, replace(healthy, wrench=None, wrench_time=None))
    driver.play(200)
    os.kill(node.process.pid, signal.SIGSTOP)
    for _ in range(6000):
        driver.step()
    os.kill(node.process.pid, signal.SIGCONT)
    graph.wait(lambda: int(values(node.statuses["stream"])["lost"]) > 1000, driver.step)
    driver.play(200)
    _, findings, problems = node.end()
    assert findings == []
    assert "overload" in problems


def test_it_says_that_it_is_learning_until_it_has_saved_a_model(graph, healthy):
    (graph.folder / "arm.yaml").write_text("robot: scara")
    heard = graph.listen(DiagnosticArray, "/diagnostics")
    node = Watched(graph, model="new.model", learn=40, profile="arm.yaml")
    driver = Driver(graph, with_fault(healthy, "{kind: bias, joints: [lift], size: 0.01, start: 45}"))
    node.until(WARN, "learning", meanwhile=driver.step)
    driver.play(3900 - driver.row)
    assert OK not in {status.level for message in heard for status in message.status}
    driver.play(700)
    graph.wait(lambda: node.findings)
    assert [finding["joints"] for finding in node.findings] == ['["lift"]']
    assert load_model(graph.folder / "new.model").seconds == pytest.approx(40, abs=0.5)


@pytest.mark.parametrize(
    ("parameters", "cause"),
    [
        ({}, "give a model"),
        ({"model": "missing.model"}, "missing.model"),
        ({"model": "old.model", "learn": 10}, "would replace"),
        ({"model": "new.model", "learn": "soon"}, "learn: expected a number"),
        ({"model": "new.model", "learn": 10, "joint_states": "a b"}, "a b"),
    ],
)
def test_bad_parameters_exit_2_with_the_cause(graph, parameters, cause):
    (graph.folder / "old.model").write_text("precious")
    process = graph.start("diagnosis", **parameters)
    assert graph.exit_code(process) == 2
    assert cause in process.output


def test_a_force_sensor_without_joints_can_be_healthy(graph):
    stamps, wrenches = np.arange(5000) / 100, np.random.default_rng(0).normal(0, 0.1, (5000, 6))
    bench.calibrate(Samples(stamps, (), wrench=wrenches), graph.folder / "sensor.model")
    node = Watched(graph, model="sensor.model")
    publisher, rows = graph.publisher(WrenchStamped, "wrench"), itertools.count()

    def step():
        message = WrenchStamped(header=header(EPOCH + (row := next(rows)) / 100))
        set_wrench(message.wrench, wrenches[row % len(wrenches)].tolist())
        publisher.publish(message)

    for _ in range(300):
        step()
    node.until(OK, names=["wrench"], meanwhile=step)
    assert node.end(SimpleNamespace(step=step))[:2] == (0, [])
