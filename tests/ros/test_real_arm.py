"""A real UR10e's log, replayed as its driver would publish it."""

import json

import pytest

from bench.logs import open_log
from tests.ros.driver import Driver

STEP = "{kind: bias, signal: position, joints: [elbow_joint, wrist_2_joint], size: 5e-3, start: 6}"


@pytest.fixture
def ur10e(data, cli):
    """Calibrates ur.model, and gives the profile and a run that it has not seen."""
    folder = data / "ur10e"
    endings = ("unload", "20sec_12harm", "8harm", "5harm", "30sec_12harm", "14harm50sec")
    logs = [next(folder.glob(f"*{ending}.csv")) for ending in endings]
    assert cli("calibrate", *logs, "--profile", folder / "profile.yaml", "--model", "ur.model").code == 0
    return folder / "profile.yaml", next(folder.glob("*23_free.csv"))


@pytest.mark.acceptance
@pytest.mark.parametrize("faulty", [False, True])
def test_the_node_finds_what_bench_diagnose_finds(graph, cli, ur10e, faulty):
    profile, log = ur10e
    if faulty:
        assert cli("inject", log, "--profile", profile, "--fault", STEP, "--out", "faulty.csv").code == 0
        log = "faulty.csv"
    offline = cli("diagnose", log, "--model", "ur.model", "--json")
    assert len(offline.json["findings"]) == offline.code == faulty
    node = graph.start("diagnosis", "__ns:=/cell", model="ur.model", joint_states="/driver/joints", out="out")
    Driver(graph, open_log(log, profile).read(), "/driver/joints", epoch=0, namespace="/cell").play()
    assert node.interrupt() == offline.code
    live = json.loads((graph.folder / "out/result.json").read_text())["findings"]
    assert len(live) == faulty
    for ours, theirs in zip(live, offline.json["findings"], strict=True):
        assert ours["time"] == pytest.approx(theirs["time"], abs=1e-6)
        assert [ours[key] for key in ("joints", "signal", "kind")] == [
            theirs[key] for key in ("joints", "signal", "kind")
        ]


@pytest.mark.acceptance
def test_a_step_added_by_the_injector_is_isolated(graph, ur10e):
    profile, log = ur10e
    copy = {"model": "ur.model", "joint_states": "bench/faulty/joint_states"}
    graph.start("injector", model="ur.model", fault=STEP, subscribers=2)
    graph.start("diagnosis", **copy)
    evaluation = graph.start("evaluation", **copy, score=True, out="out")
    statuses = graph.statuses()
    driver = Driver(graph, open_log(log, profile).read())
    graph.wait(lambda: "dexterity" in statuses)
    driver.play()
    assert evaluation.interrupt() == 0
    metrics = json.loads((graph.folder / "out/result.json").read_text())["metrics"]
    assert (metrics["isolation_rate"], metrics["false_alarms"]) == (1, 0)
    assert metrics["detection_delay"] <= 0.05
