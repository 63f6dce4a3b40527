"""Users' nodes in the loop. Starting the bench's nodes takes seconds, so many scenarios share one run."""

import json
import shlex
import shutil
import sys
from pathlib import Path

import psutil
import pytest
from junitparser import JUnitXml
from ruamel.yaml import YAML

import bench
from bench.logs import open_log
from tests.ros.graph import Graph
from tests.ros.user_nodes.goals import TARGET

EXAMPLE = Path(__file__).parents[2] / "ros2_ws/src/bench_example"
PYTHON = shlex.quote(sys.executable)
ARM = {"kind": "motion", "robot": "scara", "monitor": None}
AT_REST = ARM | {"trajectory": {"kind": "waypoints", "points": [[0.0, 0.8, 0.1]]}, "record": True}
SLIP = {"kind": "bias", "joints": ["elbow"], "size": 0.02, "start": 0.2}
CONTROLLED = ARM | {"rate": 500, "duration": 1, "episodes": 2, "expect": {"tool_error": {"max": 0.1}}}


def started(*commands):
    return {"nodes": [f"{PYTHON} {command}" for command in commands]}


def controlled_by(arguments):
    return CONTROLLED | {"controller": {"ros": "commands"}} | started(f"pd.py {arguments}")


def detected_by(arguments):
    expect = {"isolation_rate": {"min": 1}, "detection_delay": {"max": 0.3}}
    keys = {"duration": 1.5, "faults": [SLIP], "monitor": {"ros": "findings"}, "expect": expect}
    return ARM | keys | started(f"late.py {arguments}")


def example(name, **changes):
    """A scenario of the example package, without `ros2 run`."""
    scenario = YAML(typ="safe").load(EXAMPLE / f"scenarios/{name}.yaml")
    return scenario | started(shlex.quote(str(EXAMPLE / f"bench_example/{name}.py"))) | changes


class Run:
    """Scenarios on the three nodes, started as the launch file starts them."""

    def __init__(self, folder, scenarios, timeout=60, **simulator):
        self.folder = folder
        shutil.copytree(Path(__file__).with_name("user_nodes"), folder / "cases")
        for name, scenario in scenarios.items():
            (folder / f"cases/{name}.yaml").write_text(json.dumps(scenario))
        with Graph(folder) as graph:
            evaluation = graph.start("evaluation", scenario="cases", out="out", timeout=timeout)
            graph.start("simulator", scenario="cases", conducted=True, **simulator)
            graph.start("diagnosis", conducted=True)
            self.code = graph.exit_code(evaluation, patience=600)
            self.left = [
                each for each in psutil.process_iter(["cwd"]) if each.info["cwd"] == str(folder / "cases")
            ]

    def __getitem__(self, name):
        return json.loads((self.folder / f"out/{name}/result.json").read_text())

    def failure(self, name):
        """What JUnit says of a scenario that failed."""
        assert not self[name]["passed"]
        (suite,) = (
            each for each in JUnitXml.fromfile(str(self.folder / "out/junit.xml")) if each.name == name
        )
        return " ".join(result.message for case in suite for result in case.result)

    def last_pose(self, name):
        samples = open_log(self.folder / f"out/{name}/bag").read()
        return dict(zip(samples.joints, samples.position[-1], strict=True))


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    scenarios = {
        "pd": controlled_by(1),
        "pd_again": controlled_by(1),
        "pd_flipped": controlled_by(-1),
        "pd_crash": controlled_by("1 crash"),
        "pd_wall_clock": controlled_by("1 wall-clock"),
        "pd_position": controlled_by("1 position"),
        "missing": ARM | {"nodes": ["no_such_program --now"]},
        "quitter": ARM | {"nodes": ["echo goodbye"]},
        "reaction": ARM | {"monitor": {}, "on_finding": "stop", "duration": 2, "faults": [SLIP]},
        "supervisor": example("supervisor", faults=[SLIP], expect={"stop_time": {"max": 2}}),
        "supervisor_late": example("supervisor", faults=[SLIP], monitor=None) | started("late.py 3.2 stop"),
        "detector": example("detector", faults=[SLIP], duration=1.5, expect={"isolation_rate": {"min": 1}}),
        "detector_late": detected_by("0.7 elbow"),
        "detector_wrong": detected_by("0.2 lift"),
        "goals": AT_REST | {"duration": 2.5, "controller": {"ros": "trajectories"}} | started("goals.py"),
        "ordinary": ARM | {"rate": 50, "duration": 1, "episodes": 2} | started("counter.py"),
        "example_controller": example("controller", duration=1, monitor=None),
    }
    return Run(tmp_path_factory.mktemp("run"), scenarios)


@pytest.mark.acceptance
def test_a_controller_node_gives_the_metrics_of_the_same_class_twice(run):
    (path := run.folder / "cases/class.json").write_text(
        json.dumps(CONTROLLED | {"controller": {"python": "pd.py:PD"}})
    )
    (in_python,) = bench.run(path.rename(path.with_suffix(".yaml")), jobs=1).scenarios
    assert run["pd"]["passed"]
    assert run["pd"]["metrics"] == run["pd_again"]["metrics"] == in_python.metrics
    assert in_python.metrics["tool_error"] > 0


@pytest.mark.acceptance
def test_a_flipped_sign_fails(run):
    assert "the controller lost the arm" in run.failure("pd_flipped")
    assert run.code == 1


def test_the_report_gives_the_command_that_repeats_the_run(run):
    assert run["pd"]["command"] == "ros2 launch bench_ros scenario.launch.py scenario:=cases/pd.yaml seed:=0"
    assert run["reaction"]["command"].startswith("bench run cases/reaction.yaml")


def test_the_example_controller_passes(run):
    assert run["example_controller"]["passed"]


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("pd_crash", "crash` exited with code 7. Its last output: the last words"),
        ("pd_wall_clock", "Copy their header, or launch with realtime:=true"),
        ("pd_position", "say `command: position`"),
        ("missing", "`no_such_program --now` could not be started"),
        ("quitter", "`echo goodbye` exited without starting a ROS node. Its last output: goodbye"),
    ],
)
def test_a_node_that_misbehaves_fails_the_run_by_name(run, name, cause):
    assert cause in run.failure(name)


def test_the_report_has_the_end_of_a_nodes_output_and_no_process_is_left(run):
    assert "the last words" in (run.folder / "out/pd_crash/report.html").read_text()
    assert run.left == []


@pytest.mark.acceptance
def test_a_supervisor_stops_the_arm_as_the_built_in_reaction_does(run):
    result = run["supervisor"]
    assert (result["passed"], result["metrics"]["false_stops"]) == (True, 0)
    # The same episode, stopped by hand at the tick at which the call arrived.
    (scenario,) = bench.validate(run.folder / "cases/supervisor.yaml")
    with scenario.experiment.model_copy(update={"monitor": None}).watch().episode(0) as episode:
        episode.advance(round(100 * result["stops"][0]["began"]))
        episode.stop()
        standstill = episode.run().stop.standstill
    assert result["metrics"]["stop_time"] == pytest.approx(standstill - SLIP["start"])
    assert result["stops"][0]["began"] > result["findings"][0]["time"] >= SLIP["start"]
    assert f"Detected: {result['findings'][0]['time']:.3f} s" in result["nodes"][0]["output"]


def test_the_built_in_reaction_gives_the_metrics_of_bench_run(run):
    (offline,) = bench.run(run.folder / "cases/reaction.yaml", jobs=1).scenarios
    assert run["reaction"]["metrics"] == offline.metrics
    assert offline.metrics["stop_time"] > 0


@pytest.mark.acceptance
def test_a_supervisor_that_is_3_s_late_fails(run):
    assert "stop_time" in run.failure("supervisor_late")
    assert run["supervisor_late"]["metrics"]["stop_time"] > 3


def test_a_detector_is_scored_in_place_of_ours_by_when_its_message_arrives(run):
    assert run["detector"]["passed"]
    late, wrong = run["detector_late"], run["detector_wrong"]
    assert "detection_delay" in run.failure("detector_late")
    assert late["metrics"]["detection_delay"] >= 0.5
    assert [(each["joints"], each["signal"]) for each in late["findings"]] == [(["elbow"], "position")]
    assert (wrong["metrics"]["isolation_rate"], wrong["metrics"]["false_alarms"]) == (0, 1)


def test_goals_on_the_topic_are_rejected_pre_empted_and_reached(run):
    counts = [run["goals"]["metrics"][f"goals_{status}"] for status in ("rejected", "aborted", "succeeded")]
    assert counts == [1, 1, 1]
    assert run.last_pose("goals") == pytest.approx(TARGET, abs=1e-3)


def test_an_ordinary_node_gets_every_sample_its_timer_and_the_news_of_each_episode(run):
    lines = [line.split() for line in run["ordinary"]["nodes"][0]["output"].splitlines()]
    episodes = [line[1:] for line in lines if line[0] == "episode"]
    assert [number for number, _ in episodes] == ["0", "1"]
    assert int(episodes[1][1]) == int(episodes[0][1]) + 1
    samples, timers = map(int, lines[-1])
    assert samples == 100
    assert timers >= 80


def test_in_real_time_the_last_command_holds_and_a_pace_that_is_not_kept_fails(tmp_path):
    held = AT_REST | {"controller": {"ros": "commands", "command": "position"}} | started("holder.py")
    too_fast = held | {"rate": 20_000, "duration": 0.1, "record": False}
    unwatched = ARM | {"rate": 20_000, "duration": 0.2}
    run = Run(
        tmp_path,
        {"held": held | {"duration": 2}, "too_fast": too_fast, "unwatched": unwatched},
        realtime=True,
    )
    assert list(run.last_pose("held").values()) == pytest.approx([0.1, 0.9, 0.11], abs=2e-3)
    assert run["held"]["passed"] == (run["held"]["metrics"]["real_time_factor"] >= 0.95)
    assert "fell behind real time" in run.failure("too_fast")
    assert run["unwatched"]["passed"]
    assert 0 < run["unwatched"]["metrics"]["real_time_factor"] <= 1


def test_a_node_that_hangs_or_never_speaks_fails_the_run_by_name(tmp_path):
    scenarios = {
        "controller": controlled_by("1 hang"),
        "listener": ARM | {"duration": 0.3} | started("late.py 0.1 hang"),
        "mute": ARM | {"nodes": ["sleep 1000"]},
    }
    run = Run(tmp_path, scenarios, timeout=6)
    assert "pd.py 1 hang` sent no command in 6 s" in run.failure("controller")
    assert "late.py 0.1 hang` hangs" in run.failure("listener")
    assert "`sleep 1000` has started no ROS node" in run.failure("mute")
    assert (run.code, run.left) == (1, [])
