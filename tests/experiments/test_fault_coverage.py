import csv
from pathlib import Path

import numpy as np
import pytest

import bench
from bench.core.jsontext import plain
from bench.experiments.fault_coverage.families import fault_of
from bench.scenario import pool, workers

STUDY = """\
kind: fault_coverage
robot: scara
duration: 2
starts: [0.3, 0.8]
trials: 2
spot_checks: 3
monitor: {python: "detector.py:Steps", args: {late: 0}}
harm: {tool_error: {max: 0.008}}
faults:
  - {kind: bias, signal: position, joints: [elbow], sizes: [5e-3, 0.1]}
  - {kind: drift, signal: position, joints: [elbow], sizes: [5e-3, 0.05]}
  - {kind: bias, signal: effort, joints: [elbow], sizes: [1, 2]}
expect: {covered: {min: 0.6}}
"""
# It sees a step of an encoder but no drift, and says so `late` seconds afterwards.
DETECTOR = """\
class Steps:
    def __init__(self, robot, rate, late):
        self.rate, self.late, self.last, self.due = rate, late, None, float("inf")

    def feed(self, block):
        for time, position, velocity in zip(block.time, block.position, block.velocity):
            if self.last is not None and abs(position - self.last - velocity / self.rate).max() > 0.003:
                self.due = min(self.due, time + self.late)
            self.last = position
        return [{"joints": ["elbow"]}] if block.time[-1] >= self.due else []
"""


@pytest.fixture
def study(cli):
    Path("study.yaml").write_text(STUDY)
    Path("detector.py").write_text(DETECTOR)
    return lambda *settings: cli("run", "study.yaml", "--json", *(w for s in settings for w in ("--set", s)))


def test_each_verdict_and_a_miss_that_fails_alone(cli, study):
    [result] = study().json["scenarios"]
    step, drift, effort = result["cells"]
    assert [step["verdict"], drift["verdict"], effort["verdict"]] == [
        "stopped in time",
        "harmful and missed",
        "harmless",
    ]
    assert result["metrics"] == {"covered": pytest.approx(2 / 3), "harmful_covered": 0.5, "missed": 1}
    # The tool is 0.3 m from the elbow, so 8 mm is 27 mrad, less the tracking error and the overshoot.
    assert 0.015 <= step["smallest_harmful"] <= 0.03 and step["stopped"] == [[step["smallest_harmful"], 0.1]]

    alone = cli("run", Path("results/study", drift["scenario"]), "--json")
    assert alone.code == 1
    assert alone.json["scenarios"][0]["metrics"]["tool_error"] == drift["harm"]["tool_error"]
    with Path("results/study/fmea.csv").open(encoding="utf-8") as file:
        assert [row["verdict"] for row in csv.DictReader(file)] == [c["verdict"] for c in result["cells"]]


def test_a_slow_monitor_covers_less(study):
    done = study("monitor.args.late=0.5")
    assert done.code == 1 and done.json["scenarios"][0]["metrics"]["covered"] == pytest.approx(1 / 3)


def test_two_workers_give_the_cells_of_one(study, monkeypatch):
    monkeypatch.setattr(workers, "WORTH_SECONDS", 0)
    monkeypatch.setattr(pool, "START_SECONDS", 0)
    one, two = (bench.run("study.yaml", jobs=jobs).scenarios[0].outcome.details for jobs in (1, 2))
    assert plain(one) == plain(two)


@pytest.mark.parametrize(
    ("setting", "cause"),
    [
        ("harm.tool_error.max=1e-6", "without any fault"),
        ("sensors.position.noise=0.01", "stops the healthy arm"),
    ],
)
def test_nothing_is_covered_if_the_healthy_run_is_not_sound(study, setting, cause):
    done = study(setting)
    assert done.code == 1 and cause in done.out and done.json["scenarios"][0]["metrics"]["covered"] is None


@pytest.mark.parametrize(
    ("setting", "cause"),
    [
        ("harm={detection_delay: {max: 1}}", "tool_error"),
        ("faults=[frction]", "did you mean 'friction'"),
        ("faults.0.joints=[elbo]", "did you mean 'elbow'"),
        ("faults=[{kind: payload, joints: [elbow]}]", "takes no 'joints'"),
        ("faults=[{kind: torque_loss, sizes: [0.1, 5]}]", "sizes"),
        ("faults.0.settings={size: 1}", "chooses 'size'"),
        ("starts=[1, 5]", "before 2 s"),
    ],
)
def test_bad_input(study, setting, cause):
    done = study(setting)
    assert done.code == 2 and cause in done.json["error"]


@pytest.mark.acceptance
def test_random_faults_in_covered_cells_do_no_harm(cli, size):
    """Each trial here is a whole episode, with none of the study's branching."""
    fewer = {"faults": [{"kind": "bias", "signal": "position", "joints": ["lift"]}], "expect.covered": None}
    settings = size(fewer, {})
    experiment = bench.validate("scara_fault_coverage", settings=settings)[0].experiment
    cells = (
        bench.run("scara_fault_coverage", settings=settings, out="out").scenarios[0].outcome.details["cells"]
    )
    watch, rng, trials = experiment.motion().watch(), np.random.default_rng(17), size(20, 1000)
    cases = [case for case, cell in zip(experiment.cases(), cells, strict=True) if not cell.missed]
    harmful = 0
    for _ in range(trials):
        case = cases[rng.integers(len(cases))]
        magnitude = np.exp(rng.uniform(np.log(case.smallest), np.log(case.largest)))
        fault = fault_of(
            case,
            float(magnitude * rng.choice([1, -1 if case.signed else 1])),
            rng.uniform(*experiment.window),
        )
        with watch.episode(0, [fault]) as episode:
            harmful += not experiment.harm["tool_error"].admits(episode.run().metrics()["tool_error"])
    missed = [Path("out/scara_fault_coverage", cell.scenario) for cell in cells if cell.missed]
    exit_codes = [bench.run(path).exit_code for path in missed]
    print(f"{harmful} of {trials} did harm; {exit_codes.count(1)} of {len(missed)} misses fail alone")
    assert harmful <= 0.01 * trials and exit_codes == [1] * len(missed)
