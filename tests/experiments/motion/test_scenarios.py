"""Motion scenarios through ``bench run``."""

import json
import re
import shutil
from pathlib import Path

import numpy as np
import pytest

from bench.core.exhibits import Line, Plot
from bench.core.files import shipped
from bench.core.settings import parse
from bench.experiments.base import Context
from bench.experiments.motion import Motion
from bench.logs import open_log
from bench.robots import load_robot

EXAMPLES = Path(__file__).parent / "examples"
STEP = "faults: [{kind: bias, joints: [elbow], size: 5e-3, start: 4}]"


def write(*lines, robot="scara"):
    """A scenario file in the current folder. ``lines`` begin on its fourth line."""
    Path("test.yaml").write_text("\n".join(["version: 1", "kind: motion", f"robot: {robot}", *lines]))
    return "test.yaml"


def result(name="test"):
    return json.loads(Path("out", name, "result.json").read_text())


def outcome(**keys):
    experiment = parse(Motion, {"kind": "motion", "robot": "scara", "seed": 1, **keys})
    experiment.check()
    return experiment.run(Context())


@pytest.mark.acceptance
def test_the_encoder_step_example_passes(cli):
    assert cli("run", EXAMPLES / "scara_encoder_step.yaml", "--out", "out").code == 0
    (finding,) = result("scara_encoder_step")["findings"]
    assert (finding["joints"], finding["signal"], finding["kind"]) == (
        ["shoulder", "elbow"],
        "position",
        "bias",
    )
    page = Path("out/scara_encoder_step/report.html").read_text()
    assert all(title in page for title in ("Injected faults", "Signals and residuals", "planned tool point"))


@pytest.mark.acceptance
def test_the_ur5_example_passes(cli, data, tmp_path):
    shutil.copytree(EXAMPLES, tmp_path / "examples")
    (tmp_path / "data").symlink_to(data)
    run = cli("run", "examples/ur5_healthy.yaml", "--json")
    assert run.code == 0
    assert run.json["scenarios"][0]["metrics"]["tool_error"] < 1e-3


@pytest.mark.parametrize(
    "name",
    [
        "scara_sensor_faults",
        "puma560_sensor_faults",
        "puma560_misalignments",
        "scara_misalignments",
        "planar2_stuck_encoder",
        "planar3_encoder_drift",
    ],
)
def test_a_built_in_scenario_passes(cli, name):
    run = cli("run", name, "--jobs", 1)
    assert run.code == 0, run.out


@pytest.mark.acceptance
def test_steps_on_all_seven_combinations_are_isolated_within_30_ms(cli, size):
    run = cli("run", "scara_isolation", "--set", f"episodes={size(1, 10)}", "--jobs", 1, "--json")
    metrics = run.json["scenarios"][0]["metrics"]
    print(metrics)
    assert run.code == 0
    assert metrics["isolation_rate"] >= 0.99
    assert metrics["detection_delay"] <= 0.03


@pytest.mark.acceptance
def test_a_healthy_hour_raises_no_alarm(size):
    healthy = outcome(duration=size(600, 3600))
    assert healthy.metrics["false_alarms"] == 0
    assert healthy.incomplete is None


@pytest.mark.acceptance
def test_a_long_report_is_small_and_shows_a_one_sample_spike(cli, size):
    duration = size(300, 3600)
    spike = {"kind": "spike", "signal": "effort", "joints": ["lift"], "size": 500, "start": 0.77 * duration}
    assert cli("run", write(f"duration: {duration}", f"faults: [{spike}]"), "--out", "out").code == 0
    assert Path("out/test/report.html").stat().st_size < 5e6
    exhibits = [
        each for section in outcome(duration=duration, faults=[spike]).sections for each in section.exhibits
    ]
    layers = [
        layer
        for plot in exhibits
        if isinstance(plot, Plot)
        for panel in plot.panels
        for layer in panel.layers
    ]
    assert any(490 < np.nanmax(layer.y) < 530 for layer in layers if isinstance(layer, Line))


@pytest.mark.acceptance
def test_one_seed_gives_one_result_with_any_number_of_workers(cli):
    def measured(*options):
        assert cli("run", write("episodes: 3", "duration: 5", STEP), "--out", "out", *options).code == 0
        return result()["metrics"], result()["findings"]

    assert measured("--jobs", 1) == measured("--jobs", 2) != measured("--jobs", 1, "--seed", 7)


def test_calibration_does_not_depend_on_the_duration_or_the_faults():
    def findings(duration, *later):
        faults = [{"kind": "bias", "joints": ["lift"], "size": 0.002, "start": 1}, *later]
        return outcome(duration=duration, faults=faults).details["findings"][0]

    assert findings(8) == findings(20, {"kind": "payload", "size": 1, "start": 15})


def test_a_missed_fault_fails_its_expectation(cli):
    tiny = STEP.replace("5e-3", "1e-6")
    run = cli("run", write(tiny, "expect: {detection_delay: {max: 100}}"), "--json")
    assert run.code == 1
    assert run.json["scenarios"][0]["metrics"]["detection_delay"] is None


def test_the_report_draws_the_first_episode_that_went_wrong():
    # A gain error shows only on a joint that is far enough from zero.
    gain = {"kind": "gain", "joints": ["elbow"], "size": 6e-4, "start": 1.98}
    several = outcome(episodes=12, duration=2, faults=[gain])
    found = {finding["episode"] for finding in several.details["findings"]}
    missed = min(set(range(12)) - found)
    assert missed > 0
    assert f"show episode {missed}." in several.sections[0].exhibits[0].caption
    assert several.metrics["isolation_rate"] == len(found) / 12
    assert any(isinstance(exhibit, Plot) for exhibit in several.sections[1].exhibits)


@pytest.mark.acceptance
@pytest.mark.parametrize(
    ("lines", "place", "cause"),
    [
        (["duraton: 5"], ":4", "did you mean 'duration'"),
        (["faults:", "  - {kind: bias, joints: [elbo], size: 1}"], ":5", "did you mean 'elbow'"),
        (["duration: 3", STEP], ":5", "starts at 4 s, but the run ends at 3 s"),
        (["duration: 0.001"], ":4", "fewer than two samples"),
        (["rate: 0"], ":4", "greater than or equal to 1"),
        (["tip: nose"], ":4", "unknown link 'nose'"),
        (["trajectory: {kind: randm}"], ":4", "did you mean 'random'"),
        (["trajectory:", "  kind: waypoints", "  points: [[0, 0, 1]]"], ":6", "outside its limits"),
        (["trajectory: {kind: recorded, log: gone.csv}"], ":4", "gone.csv"),
        (["plant:", "  friction: {lft: 2}"], ":5", "did you mean 'lift'"),
        (["sensors:", "  position:", "    noise: {wrist: 1}"], ":6", "unknown joint 'wrist'"),
        (
            ["sensors: {effort: null}", "faults: [{kind: stuck, signal: effort, joints: [lift]}]"],
            ":5",
            "effort",
        ),
        (["controller: {bandwidth: 40}"], ":4", "unstable"),
        (["rate: 1000", "monitor: {episodes: 100}"], ":5", "the limit is 2,000,000"),
        (["monitor: {model: gone.model}"], ":4", "gone.model"),
        (["monitor: {model: gone.model, margin: 3}"], ":4", "no effect on a saved model"),
        (["monitor: {detectors: [nonesuch]}"], ":4", "nonesuch"),
    ],
)
def test_a_mistake_is_refused_with_its_line_and_cause(cli, lines, place, cause):
    run = cli("run", write(*lines), "--out", "out")
    assert run.code == 2
    assert f"test.yaml{place}" in run.err
    assert cause in run.err
    assert not list(Path().glob("out/**/*.*"))


@pytest.mark.acceptance
def test_a_urdf_without_mass_is_refused_naming_the_links(cli):
    text = (shipped("urdf") / "planar2.urdf").read_text()
    Path("bare.urdf").write_text(re.sub(r"<inertial>.*?</inertial>", "", text, flags=re.DOTALL))
    run = cli("validate", write(robot="bare.urdf"))
    assert run.code == 2
    assert "test.yaml:3" in run.err
    assert "upper_arm, forearm" in run.err


@pytest.mark.acceptance
@pytest.mark.parametrize(
    ("robot", "line"),
    [
        ("scara", "faults: [{kind: payload, size: 1e9, start: 1}]"),
        ("scara", "faults: [{kind: payload, size: 1e6}]"),
        ("puma560", "rate: 2"),
        ("puma560", "plant: {effort_limit: 1}"),
    ],
)
def test_a_diverged_simulation_never_passes(cli, robot, line):
    run = cli(
        "run", write(line, "expect: {false_alarms: {max: 1000}}", robot=robot), "--out", "out", "--json"
    )
    assert (run.code, run.json["passed"]) == (3, False)
    assert "diverged" in Path("out/test/report.html").read_text()
    assert "diverged" in Path("out/junit.xml").read_text()


def test_a_recording_gives_the_same_findings_again(cli):
    for _ in range(2):  # the second run replaces the first one's bags
        assert cli("run", write("record: true", "episodes: 2", STEP), "--out", "out", "--jobs", 1).code == 0
    for episode, bag in enumerate(["bag", "bag-1"]):
        again = cli("diagnose", f"out/test/{bag}", "--model", "out/test/monitor.model", "--json")
        expected = [each for each in result()["findings"] if each["episode"] == episode]
        assert again.code == 1
        assert [(each["time"], each["joints"], each["kind"]) for each in again.json["findings"]] == [
            (each["time"], each["joints"], each["kind"]) for each in expected
        ]


def test_a_saved_model_replaces_calibration(cli):
    assert (
        cli("run", write("record: true", "duration: 1", "monitor: {position_floor: 0.05}"), "--out", "a").code
        == 0
    )
    saved = "monitor: {model: a/test/monitor.model}"
    faults = "faults: [{kind: bias, joints: [elbow], size: 1e-3, start: 4}]"
    rates = [
        cli("run", write(faults, line), "--json").json["scenarios"][0]["metrics"]["detection_rate"]
        for line in (saved, "")
    ]
    assert rates == [0, 1]
    other_arm = cli("validate", write(saved, robot="planar2"))
    assert other_arm.code == 2
    assert "the model is of the joints shoulder, elbow, lift" in other_arm.err


def write_sines(path, time):
    position = np.column_stack([np.sin(time), 0.5 * np.cos(2 * time), 0.1 + 0.05 * np.sin(3 * time)])
    header = "time,lift.position,elbow.position,shoulder.position"
    np.savetxt(
        path, np.column_stack([time + 1e9, position[:, ::-1]]), delimiter=",", header=header, comments=""
    )
    return position


def test_a_recorded_trajectory_is_replayed_and_then_held(cli):
    logged = write_sines("moves.csv", np.arange(601) / 100)
    lines = ["trajectory: {kind: recorded, log: moves.csv}", "record: true", "duration: 8"]
    assert cli("run", write(*lines, "expect: {false_alarms: {max: 0}}"), "--out", "out").code == 0
    replayed = open_log("out/test/bag", None, load_robot("scara").joints).read().position
    assert replayed[70:601] == pytest.approx(logged[70:], abs=5e-3)
    assert replayed[-1] == pytest.approx(logged[-1], abs=2e-3)
    assert result()["metrics"]["tool_error"] < 3e-3


def test_a_log_with_a_hole_is_not_replayed(cli):
    write_sines("moves.csv", np.r_[0:100, 600:700] / 100)
    run = cli("validate", write("trajectory: {kind: recorded, log: moves.csv}"))
    assert run.code == 2
    assert "jump by 5.01 s, 0.990 s into the log" in run.err


def test_a_real_arms_log_is_replayed(data):
    log = min((data / "ur10e").glob("*20sec_12harm.csv"))
    trajectory = {"kind": "recorded", "log": str(log), "profile": str(data / "ur10e/profile.yaml")}
    replay = outcome(robot=str(data / "ur10e/ur10e.urdf"), tip="tool0", duration=20, trajectory=trajectory)
    assert replay.metrics["tracking_rmse"] < 2e-3
    assert replay.metrics["false_alarms"] == 0
