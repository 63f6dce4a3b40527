import json
from pathlib import Path

import numpy as np
import pinocchio as pin
import pytest

import bench

POSE = [0.3, 1.1, 0.08]
BIAS = f"""\
kind: motion
robot: arm.urdf
duration: 2
monitor: null
plant: {{mass_error: 0, friction_error: 0, friction: 0}}
trajectory: {{kind: waypoints, points: [{POSE}]}}
faults: [{{kind: bias, joints: [shoulder], size: 0, start: 0.2, ramp: 1}}]
expect: {{tool_error: {{max: 0.003}}}}
"""
BAND = """\
kind: motion
robot: scara
duration: 0.5
monitor: null
faults: [{kind: bias, joints: [elbow], size: 0, start: 0}]
metrics: {python: "checks.py:metrics"}
expect: {clearance: {min: 1e-3}}
"""
# The elbow must stay out of a narrow band, as it would to clear a post.
CLEARANCE = """\
def metrics(truth):
    return {"clearance": abs(truth.planned[-1, 1] - truth.position[-1, 1] - 0.007)}
"""


@pytest.fixture
def folder(cli):
    Path("cell").mkdir()
    Path("cell/arm.urdf").write_text(bench.load_robot("scara").urdf)
    for name, text in {"bias.yaml": BIAS, "band.yaml": BAND, "checks.py": CLEARANCE}.items():
        Path("cell", name).write_text(text)


def search(cli, scenario, low, high, *more, key="faults.0.size"):
    return cli("search", f"cell/{scenario}.yaml", "--key", key, "--range", low, high, "--json", *more)


def test_the_smallest_harmful_bias_is_that_of_the_jacobian(cli, folder):
    robot = bench.load_robot("scara")
    model = robot.pinocchio()
    frame = model.getFrameId(robot.tip)
    jacobian = pin.computeFrameJacobian(
        model, model.createData(), np.array(POSE), frame, pin.LOCAL_WORLD_ALIGNED
    )
    done = search(cli, "bias", 1e-4, 1e-1, "--out", "found")
    found = done.json
    assert (done.code, found["runs"] <= 12, found["unit"]) == (1, True, "rad")
    assert 1 < found["value"] / found["passing_value"] <= 1.05
    assert found["value"] == pytest.approx(0.003 / np.linalg.norm(jacobian[:3, 0]), rel=0.05)

    alone = cli("run", "found/failing.yaml", "--json")
    assert alone.code == 1
    failing = next(trial for trial in found["trials"] if trial["value"] == found["value"])
    assert alone.json["scenarios"][0]["metrics"] == failing["metrics"]
    assert not [file for file in Path("found").iterdir() if str(Path.cwd()) in file.read_text()]


def test_a_failing_band_between_passing_ends(cli, folder):
    done = search(cli, "band", 1e-4, 1e-1)
    [(low, high)] = done.json["failing_ranges"]
    assert done.code == 1 and high - low == pytest.approx(0.002, rel=0.25) and low < 0.007 < high
    assert cli("run", done.json["scenario"]).code == 1


def test_a_smaller_value_can_be_the_worse_one(cli, folder):
    found = search(cli, "bias", -0.1, -1e-4).json
    assert found["value"] < found["passing_value"] < 0


def test_a_range_that_passes_says_what_it_left_out(cli, folder):
    search(cli, "bias", 1e-4, 1e-1, "--out", "found", "--max-runs", 7)
    done = search(cli, "bias", 1e-5, 1e-3, "--out", "found", "--max-runs", 8)
    assert (done.code, done.json["value"], done.json["runs"]) == (0, None, 8)
    assert "widest such gap" in json.loads(Path("found/result.json").read_text())["not_covered"]
    assert not Path("found/failing.yaml").exists()


def test_a_whole_number_stays_whole(cli, folder):
    found = search(cli, "bias", 1, 4, key="episodes").json
    assert [trial["value"] for trial in found["trials"]] == [1, 2, 3, 4]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ((1, 1), "two different"),
        ((0, "inf"), "finite"),
        ((0, 1, "--key", "faults.0.sise"), "did you mean 'size'"),
        ((0, 1, "--key", "robot"), "robot"),
        ((-1, 1, "--key", "duration"), "greater than 0"),
        ((0, 1, "--set", "expect.tool_error=null"), "no 'expect'"),
        ((0, 1, "--max-runs", 2), "--max-runs"),
    ],
)
def test_bad_input(cli, folder, arguments, cause):
    done = search(cli, "bias", *arguments)
    assert done.code == 2 and cause in done.json["error"] and not Path("results").exists()
