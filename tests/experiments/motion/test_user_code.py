"""A user's controller, monitor and metrics in a scenario."""

import json
import pickle
import shutil
import subprocess
import sys
from pathlib import Path

import joblib
import numpy as np
import pytest

import bench
from bench.core.settings import parse
from bench.experiments.motion import Motion

PD = """\
import pinocchio as pin

class Controller:
    def __init__(self, robot, rate, gain=400, damping=40):
        self.model, self.gain, self.damping = robot.pinocchio(), gain, damping
        self.data = self.model.createData()

    def update(self, time, measured, setpoint):
        error, lag = setpoint.position - measured.position, setpoint.velocity - measured.velocity
        wanted = setpoint.acceleration + self.gain * error + self.damping * lag
        effort = pin.rnea(self.model, self.data, measured.position, measured.velocity, wanted)
        return {answer}
"""
DETECTOR = """\
import bench

class Detector:
    def __init__(self, robot, rate, at=1e9):
        self.at = at

    def feed(self, block):
        if block.time[-1] >= self.at:
            return {answer}
"""
OWN = "controller: {python: 'own.py:Controller'}"
BIAS = "faults: [{kind: bias, joints: [elbow], size: 0.01, start: 1}]"


@pytest.fixture
def run(cli):
    """Runs the lines of a scenario beside ``own.py``, and returns the command's result with its metrics."""

    def run(code, *lines, options=(), command="run"):
        Path("own.py").write_text(code)
        keys = {line.partition(":")[0] for line in lines}
        usual = [line for line in ("duration: 3", "monitor: null") if line.partition(":")[0] not in keys]
        Path("test.yaml").write_text("\n".join(["kind: motion", "robot: scara", *lines, *usual]))
        if command != "run":
            return cli(command, "test.yaml")
        done = cli("run", "test.yaml", "--out", "out", "--json", *options)
        if done.code in (0, 1):
            done.metrics = done.json["scenarios"][0]["metrics"]
        return done

    return run


def detector(at, period=0.01):
    return f"monitor: {{python: 'own.py:Detector', period: {period}, args: {{at: {at}}}}}"


@pytest.mark.parametrize("name", ["scara_admittance", "scara_supervisor"])
def test_a_built_in_scenario_with_code_passes(cli, name):
    assert cli("run", name, "--jobs", 1).code == 0


def test_a_sweep_of_the_gain_reaches_the_controller(run):
    errors = [
        run(PD.format(answer="effort"), OWN, options=("--set", f"controller.args={{gain: {gain}}}")).metrics
        for gain in (200, 800)
    ]
    assert errors[0]["tracking_rmse"] / errors[1]["tracking_rmse"] == pytest.approx(4, rel=0.3)
    assert run(PD.format(answer="effort"), OWN, "sweep: {controller.args.gain: [200, 800]}").code == 0


@pytest.mark.parametrize(
    ("command", "answer"),
    [
        ("effort", "effort.tolist()"),
        ("position", "setpoint.position"),
        ("velocity", "setpoint.velocity + 5 * error"),
    ],
)
def test_each_kind_of_command_tracks_under_the_built_in_monitor(run, command, answer):
    own = f"controller: {{python: 'own.py:Controller', command: {command}}}"
    done = run(PD.format(answer=answer), own, BIAS, "monitor: {episodes: 2, duration: 15}")
    assert (done.metrics["isolation_rate"], done.metrics["false_alarms"]) == (1, 0)
    assert done.metrics["tool_error"] < 0.02


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        ("effort * (float('nan') if time >= 1.5 else 1)", "at 1.500 s: its command for 'shoulder' was NaN"),
        ("effort * (float('inf') if time > 2.985 else 1)", "at 2.990 s: its command for 'shoulder' was inf"),
        ("effort[:2]", "2 values"),
        ("effort[:, None]", "shape (3, 1)"),
        ("None", "None"),
        ("1.0", "1.0"),
        ("['a', 'b', 'c']", "not one number"),
        ("0 * effort", "lost the arm"),
        ("-effort", "lost the arm"),
        ("effort + 3e4 * error + 300 * lag", "unstable"),
    ],
)
def test_a_bad_command_or_a_lost_arm_fails_with_a_report(run, answer, cause):
    done = run(PD.format(answer=answer), OWN)
    assert done.code == 1
    assert cause in json.dumps(json.loads(Path("out/test/result.json").read_text())["checks"])
    assert "<failure" in Path("out/junit.xml").read_text()


def test_an_unstable_controller_fails_under_the_built_in_monitor_too(run):
    assert run(PD.format(answer="-effort"), OWN, "monitor: {episodes: 2, duration: 10}").code == 1


@pytest.mark.parametrize(
    ("code", "line", "message"),
    [
        (
            PD.format(answer="effort / (time < 1.25) if time < 1.25 else 1 / 0"),
            OWN,
            "own.py:12: ZeroDivisionError",
        ),
        (PD.format(answer="effort if time < 1.25 else exit(0)"), OWN, "at 1.250 s of simulated time"),
        (PD.format(answer="effort").replace("= robot.pin", "= robot.pan"), OWN, "own.py:5: AttributeError"),
        (PD.format(answer="effort").replace("update", "step"), OWN, "needs a method 'update'"),
        (PD.format(answer="effort").replace("time, ", ""), OWN, "own.py:Controller: TypeError"),
        ("import absent\nclass Controller: ...", OWN, "own.py:1: ModuleNotFoundError"),
        (DETECTOR.format(answer="block.nothing"), detector(2), "own.py:9: AttributeError"),
        (DETECTOR.format(answer="[{'joints': ['elbo']}]"), detector(2), "did you mean 'elbow'"),
        (DETECTOR.format(answer="[{'kind': 'bias'}]"), detector(2), "mapping with 'joints'"),
        (DETECTOR.format(answer="True"), detector(2), "up to 2.000 s"),
        ("def f(truth):\n    return truth.nothing", "metrics: {python: 'own.py:f'}", "own.py:2: Attribute"),
        ("def f(truth):\n    return {'a': truth.time}", "metrics: {python: 'own.py:f'}", "one number"),
        ("def f(truth):\n    return {'tool_error': 0}", "metrics: {python: 'own.py:f'}", "built-in metric"),
    ],
)
def test_an_error_in_the_code_gives_its_place_and_exits_2(run, code, line, message):
    done = run(code, line)
    assert done.code == 2
    assert message in done.err + done.out


@pytest.mark.parametrize(
    ("code", "line", "message"),
    [
        ("class Controller(:", OWN, "own.py:1: SyntaxError"),
        ("class Controler: ...", OWN, "did you mean 'Controler'"),
        ("", "controller: {python: 'gone.py:A'}", "gone.py"),
        ("", "controller: {python: own.py}", "FILE.py:NAME"),
        ("", "controller: {python: 'absent.module:A'}", "not installed"),
        ("A = 1", "controller: {python: 'own.py:A', comand: effort}", "did you mean 'command'"),
        ("", "on_finding: stop", "without a monitor"),
    ],
)
def test_validate_finds_mistakes_on_their_line(run, code, line, message):
    done = run(code, line, command="validate")
    assert done.code == 2
    assert "test.yaml:3" in done.err
    assert message in done.err


def test_validate_runs_none_of_the_code(run):
    code = "open('ran', 'w')\nclass Controller: ...\nclass Detector: ...\ndef f(truth): ..."
    lines = OWN, detector(1), "metrics: {python: 'own:f'}", "expect: {mine: {max: 1}}"
    assert run(code, *lines, command="validate").code == 0
    assert not Path("ran").exists()


@pytest.mark.parametrize(
    "answer", ["[{'joints': ['elbow'], 'time': 1.0}]", "[bench.Finding(1.0, ('elbow',), 'position', 'bias')]"]
)
def test_delay_is_on_the_benchs_clock_whatever_the_detector_claims(run, answer):
    metrics = run(DETECTOR.format(answer=answer), detector(2.5, period=0.2), BIAS).metrics
    assert (metrics["detection_delay"], metrics["false_alarms"]) == (pytest.approx(1.59), 0)


def test_a_detector_is_calibrated_on_healthy_runs_before_it_is_fed(run):
    code = DETECTOR.format(answer="{'joints': 'elbow'}") + (
        "    def calibrate(self, runs):\n"
        "        print('learning')\n"
        "        self.at = sum(len(run) for run in runs) / 1000\n"
    )
    own = "monitor: {python: 'own.py:Detector', episodes: 3, duration: 5}"
    assert run(code, own, BIAS).metrics["detection_delay"] == pytest.approx(0.5)


def test_a_metric_must_meet_its_bounds_in_every_episode(run):
    code = "def f(truth):\n    return {'start': truth.position[0, 0], 'nothing': float('nan')}"
    lines = "metrics: {python: 'own.py:f'}", "episodes: 4", "duration: 0.1"
    starts = [bench.simulate("scara", 0.1, episode=index).position[0, 0] for index in range(4)]
    middle = np.median(starts)
    for bound, worst in (("max", max), ("min", min)):
        done = run(code, *lines, f"expect: {{start: {{{bound}: {middle}}}}}")
        assert (done.code, done.metrics["start"]) == (1, pytest.approx(worst(starts), abs=1e-4))
    assert run(code, *lines, "expect: {start: {min: -9, max: 9}}").code == 0
    assert run(code, *lines, "expect: {nothing: {max: 9}}").code == 1
    assert run(code, *lines, "expect: {strat: {max: 9}}").code == 2


def test_the_code_travels_with_its_task_and_an_edit_changes_the_tasks_key(tmp_path):
    def watch(gain):
        folder = tmp_path / "project"
        (folder / "lib").mkdir(parents=True)
        (folder / "lib/gains.py").write_text(f"GAIN = {gain}")
        (folder / "own.py").write_text("from lib.gains import GAIN\n" + PD.format(answer="effort * GAIN"))
        keys = {
            "robot": "scara",
            "duration": 1,
            "monitor": None,
            "controller": {"python": "own.py:Controller"},
        }
        made = parse(Motion, keys, folder).watch()
        shutil.rmtree(folder)
        return made

    first, edited = watch(1), watch(1.2)
    assert joblib.hash(first) == joblib.hash(watch(1)) != joblib.hash(edited)
    assert first(1).tracking.tool_error != edited(1).tracking.tool_error
    worker = "import pickle, sys; print(pickle.load(sys.stdin.buffer)(1).tracking.tool_error)"
    done = subprocess.run([sys.executable, "-c", worker], input=pickle.dumps(first), capture_output=True)
    assert float(done.stdout) == first(1).tracking.tool_error
