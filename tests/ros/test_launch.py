"""The launch files under the real ``ros2 launch``, after ``colcon build``."""

import json
import os
import shutil
import signal
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import psutil
import pytest
from diagnostic_msgs.msg import DiagnosticArray
from rosgraph_msgs.msg import Clock
from ruamel.yaml import YAML
from sensor_msgs.msg import JointState

from bench.api.run import validate
from bench.diagnosis.protocol import load_model
from tests.ros.driver import Driver
from tests.ros.graph import values
from tests.ros.test_scenarios import ENDLESS, PICKS

pytestmark = [
    pytest.mark.acceptance,
    pytest.mark.skipif(
        not shutil.which("ros2"),
        reason="ros2 is not on PATH: launch is in no package registry, so it needs ROS 2 Jazzy",
    ),
]

ROOT = Path(__file__).parents[2]
STEP = "{kind: bias, joints: [elbow], size: 0.01, start: 2}"
PASSING = (
    f"{{kind: motion, robot: scara, duration: 4, faults: [{STEP}], expect: {{isolation_rate: {{min: 1}}}}}}"
)


@pytest.fixture(scope="module")
def workspace(tmp_path_factory):
    folder = tmp_path_factory.mktemp("workspace")
    shutil.copytree(ROOT / "ros2_ws/src", folder / "src")
    subprocess.run([sys.executable, "-m", "colcon", "build"], cwd=folder, check=True)
    return folder


@pytest.fixture
def launch(graph, workspace):
    """Starts a launch file. At the test's end, nothing that it started may be left."""

    def start(name, inherit_domain=True, **arguments):
        words = [f"{key}:={value}" for key, value in arguments.items()]
        command = [
            "bash",
            "-c",
            'source "$0" && exec ros2 launch bench_ros "$@"',
            workspace / "install/setup.bash",
        ]
        environment = graph.environment | {"PYTHONPATH": without_sources(os.environ.get("PYTHONPATH", ""))}
        if not inherit_domain:
            del environment["ROS_DOMAIN_ID"]
        return graph.run("launch", [*command, f"{name}.launch.py", *words], environment)

    yield start
    graph.wait(lambda: not any(map(members, graph.processes)))


def without_sources(path):
    return os.pathsep.join(part for part in path.split(os.pathsep) if "ros2_ws/src" not in part)


def members(process):
    """The living processes of the session that this one began."""
    found = []
    for each in psutil.process_iter(["status", "name"]):
        try:
            if os.getsid(each.pid) == process.pid and each.info["status"] != psutil.STATUS_ZOMBIE:
                found.append(each)
        except ProcessLookupError:
            continue
    return found


def scenario(graph, text, name="case.yaml"):
    (graph.folder / name).write_text(text)
    return name


@pytest.fixture
def running(graph, launch):
    """A launch that is in the middle of an episode."""
    clock = graph.listen(Clock, "/clock")
    process = launch("scenario", scenario=scenario(graph, ENDLESS))
    graph.wait(lambda: clock)
    return process


def test_a_passing_and_a_failing_scenario_at_once_exit_0_and_1(graph, launch):
    passing = launch(
        "scenario", False, scenario=scenario(graph, PASSING), out="2025", seed=3, rviz="true", namespace="a"
    )
    failing = launch(
        "scenario",
        False,
        scenario=scenario(graph, PASSING.replace("0.01", "1e-9"), "my case.yaml"),
        namespace="a",
    )
    assert (graph.exit_code(passing), graph.exit_code(failing)) == (0, 1)
    result = json.loads((graph.folder / "2025/case/result.json").read_text())
    assert (result["passed"], result["seed"]) == (True, 3)
    assert "expected isolation_rate" in failing.output
    assert "<failure" in (graph.folder / "results/junit.xml").read_text()


def test_a_kind_without_a_stream_launches(graph, launch):
    assert graph.exit_code(launch("scenario", scenario="planar_design")) == 0


def test_capillary_recovery_passes(graph, launch, size):

    process = launch("scenario", scenario=size(scenario(graph, PICKS), "capillary_recovery"))
    assert process.wait(3600) == 0


def test_a_bad_file_fails_with_its_place(graph, launch):
    process = launch("scenario", scenario=scenario(graph, "kind: motion\nrobot: scara\nduraton: 4\n"))
    assert graph.exit_code(process) != 0
    assert "case.yaml:3" in process.output


@pytest.mark.parametrize("name", ["simulator", "diagnosis", "evaluation"])
def test_a_crashed_node_fails_the_launch(graph, running, name):
    (node,) = (
        each
        for each in members(running)
        if any(word.endswith(f"bench_ros/{name}") for word in each.cmdline())
    )
    node.kill()
    assert graph.exit_code(running) != 0
    assert not list(graph.folder.rglob("result.json"))


def test_ctrl_c_fails_the_launch(graph, running):
    assert running.interrupt() != 0
    assert not list(graph.folder.rglob("result.json"))


@pytest.mark.parametrize(
    "number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL], ids=lambda each: each.name
)
def test_a_signal_to_the_launch_alone_leaves_no_node(graph, running, number):
    running.send_signal(number)
    assert graph.exit_code(running) != 0


@pytest.mark.parametrize("fault", [None, STEP], ids=["watching", "injecting"])
def test_hardware_gives_its_verdict_on_ctrl_c(graph, launch, model, healthy, fault):
    arguments = {"model": model, "joint_states": "/driver/joints", "out": "out"} | (
        {"fault": fault} if fault else {}
    )
    process = launch("hardware", **arguments)
    statuses = graph.statuses()
    driver = Driver(graph, healthy, "/driver/joints")
    graph.wait(lambda: "dexterity" in statuses)
    driver.play(600)
    assert graph.interrupt(process, driver) == 0
    result = json.loads((graph.folder / "out/result.json").read_text())
    assert [finding["joints"] for finding in result["findings"]] == ([["elbow"]] if fault else [])


def test_hardware_that_stays_silent_never_passes(graph, launch, model):
    process = launch("hardware", model=model, profile="franka", duration=1)
    assert graph.exit_code(process) != 0
    assert "/franka/joint_states" in process.output


def test_hardware_gives_advice_that_a_cell_can_follow(graph, launch):
    experiment = validate(graph.folder / scenario(graph, PICKS))[0].experiment
    experiment.recogniser().save(graph.folder / "picks.model")
    advice = graph.listen(DiagnosticArray, "bench/recovery")
    stroke = f"{{joint: lift, level: {experiment.stroke.level}, heading: [shoulder, elbow]}}"
    process = launch("hardware", recogniser="picks.model", stroke=stroke, recovery="{retries: 1}")
    simulator = graph.start("simulator", scenario="case.yaml", followers=1)
    # Ctrl-C must come before the stream has been silent for long, or the watch is rightly not healthy.
    graph.wait(lambda: {"continue", "retry", "stop"} <= {values(each.status[0])["action"] for each in advice})
    assert process.interrupt() == 0
    simulator.interrupt()


def test_hardware_learns_an_arm_whose_joints_nobody_named(graph, launch, healthy):
    process = launch("hardware", profile="franka", learn=20, model="new.model", out="out")
    statuses = graph.statuses()
    driver = Driver(
        graph, replace(healthy, wrench=None, wrench_time=None), "franka/joint_states", gripper=False
    )
    driver.play(2200)
    graph.wait(lambda: "elbow" in statuses and statuses["elbow"].message == "healthy", driver.step)
    driver.play(200)
    assert graph.interrupt(process, driver) == 0
    assert set(load_model(graph.folder / "new.model").joints) == set(healthy.joints)


def test_the_example_package_passes_in_a_private_domain_although_one_is_set(graph, launch, workspace):
    heard = graph.listen(JointState, "joint_states")
    process = launch("scenario", scenario=workspace / "src/bench_example/scenarios")
    assert graph.exit_code(process, patience=600) == 0
    assert process.output.count("Passed: ") == 4
    assert "private ROS domain" in process.output
    assert not heard


def test_the_argument_domain_lets_a_users_nodes_be_seen(graph, launch):
    heard = graph.listen(JointState, "joint_commands")
    text = (
        "{kind: motion, robot: scara, rate: 500, duration: 1, monitor: null, controller: {ros: commands}, "
        "nodes: [ros2 run bench_example controller]}"
    )
    process = launch("scenario", scenario=scenario(graph, text), domain=graph.environment["ROS_DOMAIN_ID"])
    assert graph.exit_code(process) == 0
    assert heard


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL], ids=lambda each: each.name)
def test_a_users_node_does_not_outlive_the_simulator(graph, launch, number):
    text = "{kind: motion, robot: scara, duration: 1000, nodes: [ros2 run bench_example supervisor]}"
    clock = graph.listen(Clock, "/clock")
    process = launch("scenario", scenario=scenario(graph, text), domain=graph.environment["ROS_DOMAIN_ID"])
    graph.wait(lambda: clock)
    (simulator,) = (each for each in members(process) if "bench_ros/simulator" in " ".join(each.cmdline()))
    started = simulator.children(recursive=True)
    simulator.send_signal(number)
    assert graph.exit_code(process) != 0
    assert len(started) >= 3  # `ros2 run`, its node and the guard
    graph.wait(
        lambda: not any(each.is_running() and each.status() != psutil.STATUS_ZOMBIE for each in started)
    )


def test_the_compose_files_command_builds_a_copied_package_and_tests_it(graph, workspace):
    service = YAML().load(ROOT / "docker/compose.test.yaml")["services"]["test"]
    program, *arguments = (
        word.replace("${SCENARIOS:-scenarios}", "scenarios") for word in service["command"]
    )
    shutil.copytree(ROOT / "ros2_ws/src/bench_example", graph.folder, dirs_exist_ok=True)
    for path in (graph.folder / "scenarios").iterdir():
        if path.stem != "detector":
            path.unlink()
    script = 'source "$0" && exec "$@"'
    only_the_bench = workspace / "install/bench_ros/share/bench_ros/package.bash"
    process = graph.run(
        "test", ["bash", "-c", script, only_the_bench, ROOT / f"docker/{program}.sh", *arguments]
    )
    assert graph.exit_code(process) == 0
    assert (graph.folder / "results/detector/report.html").exists()
