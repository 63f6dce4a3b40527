from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import poisson

from bench.core.errors import InputError
from bench.core.findings import Finding
from bench.core.samples import Samples, concatenate
from bench.diagnosis.calibration import calibrate
from bench.diagnosis.fitting.fingerprint import fingerprint, shares_rows
from bench.experiments.base import Context
from bench.experiments.detectability.chart import chart
from bench.experiments.detectability.holdout import hold_out
from bench.experiments.detectability.settings import MapSettings
from bench.experiments.motion import MotionSetup
from bench.faults import Injector, parse_fault
from bench.logs import write_log

QUICK = ("--signal", "position", "--kind", "bias", "--trials", 5, "--jobs", 1)


class Threshold:
    """A model and monitor whose map can be worked out by hand: it alarms once a position leaves ±limit."""

    profile, unobservable, problems = None, (), ()

    def __init__(self, limit, blames=None):
        self.limit, self.blames, self.findings = limit, blames, []

    def monitor(self):
        return Threshold(self.limit, self.blames)

    def feed(self, block):
        rows, columns = np.nonzero(np.abs(block.position) > self.limit)
        if not len(rows):
            return []
        joints = self.blames or (block.joints[columns[0]],)
        self.findings.append(Finding(block.time[rows[0]], joints, "position", "bias"))
        return self.findings[-1:]

    def finish(self):
        return []


def threshold_map(model, position=None, **settings):
    run = Samples(np.arange(3601) / 100, ("a", "b"), np.zeros((3601, 2)) if position is None else position)
    chosen = MapSettings(**{"kinds": ["bias", "drift", "gain"], "trials": 20, **settings})
    return chart(model, [("rest", run)], chosen, 0, Context())


def test_the_map_of_a_plain_threshold():
    found = threshold_map(Threshold(np.array([0.004, 0.06])), within=2)
    assert [cell.size for cell in found.cells] == [0.005, 0.003, None, 0.07, 0.05, None]
    assert found.cell("a", "position", "bias").delay == 0
    assert found.cell("a", "position", "drift").delay == pytest.approx(0.004 / 0.003, abs=0.01)
    assert "No size up to 10 was isolated" in found.cell("a", "position", "gain").reason


def test_a_finding_on_the_wrong_joint_isolates_nothing():
    found = threshold_map(Threshold(0.004, blames=("a",)), kinds=["bias"])
    assert [cell.size for cell in found.cells] == [0.005, None]


@pytest.mark.parametrize(("share", "size"), [(0.95, 0.015), (0.3, 0.005)])
def test_the_share_decides_whether_hard_moments_count(share, size):
    position = np.zeros((3601, 2))
    position[1800:] = -0.0039 * 2  # a positive bias must first cancel this
    model = Threshold(np.array([0.0079, 1]))
    cell = threshold_map(
        model, position * [1, 0] + [0.003, 0], kinds=["bias"], share=share, within=0.1
    ).cells[0]
    assert cell.size == size and cell.isolation_rate >= share


@pytest.mark.parametrize("alarms", [0, 1])
def test_the_false_alarm_bound_is_the_exact_poisson_one(alarms):
    position = np.zeros((3601, 2))
    position[100, 0] = alarms
    position += 1e-4  # rows of pure zeros would be taken for a second publisher
    found = threshold_map(Threshold(0.004), position, kinds=["bias"])
    assert found.hours == pytest.approx(0.01) and found.false_alarms_per_hour == pytest.approx(100 * alarms)
    assert poisson.cdf(alarms, found.false_alarms_per_hour_bound * found.hours) == pytest.approx(0.05)


@pytest.fixture(scope="module")
def runs():
    stage = MotionSetup(robot="scara").stage(3)
    return [stage.simulate(index, 24) for index in range(4)]


@pytest.fixture(scope="module")
def model(runs):
    return calibrate(runs[:3], MotionSetup(robot="scara").load_robot())


@pytest.fixture(scope="module")
def files(runs, model, tmp_path_factory):
    folder = tmp_path_factory.mktemp("logs")
    for index, run in enumerate(runs):
        write_log(folder / f"{index}.csv", run)
    model.save(folder / "arm.model")
    return folder


def named(runs):
    return [(str(index), run) for index, run in enumerate(runs)]


def test_calibration_data_is_recognised_in_disguise(runs):
    marks, run = fingerprint(runs[:1]), runs[0]
    reordered = {name: values[:, ::-1] for name, values in run.signals.items() if name != "wrench"}
    assert shares_rows(marks, Samples(run.time + 1e9, run.joints[::-1], **reordered))
    assert shares_rows(marks, concatenate([runs[1], run.between(10, 11)]))
    assert not shares_rows(marks, runs[1])


def test_quantised_noise_at_rest_is_not_mistaken_for_calibration_data():
    first, second = (
        Samples(
            np.arange(1e5),
            ("a", "b"),
            None,
            *np.random.default_rng(seed).normal(0, 10, (2, 10**5, 2)).round(),
        )
        for seed in (0, 1)
    )
    assert not shares_rows(fingerprint([first]), second)


def test_runs_that_calibrated_and_repeats_are_left_out(model, runs):
    held_out, basis = hold_out(model, named([runs[0], runs[3], runs[3]]))
    assert [(each.name, each.model) for each in held_out] == [("1", model)]
    assert "repeat of another: 1 log" in basis and "calibrated it: 1 log" in basis


@pytest.mark.parametrize(("given", "learnt_from"), [([0, 1, 2, 0], [48] * 3), ([1], [12] * 2)])
def test_calibration_runs_alone_are_cross_validated(model, runs, given, learnt_from):
    held_out, basis = hold_out(model, named(runs[index] for index in given))
    assert [each.model.seconds for each in held_out] == pytest.approx(learnt_from, abs=0.1)
    assert not any(shares_rows(each.model.fingerprint, each.run) for each in held_out)
    assert "cross-validated" in basis


def test_the_smallest_size_holds_at_other_moments_and_a_fifth_of_it_does_not(model, runs):
    settings = MapSettings(signals=["position"], kinds=["bias"], trials=20)
    size = chart(model, named(runs[3:]), settings, 0, Context()).cell("elbow", "position", "bias").size

    def findings(size, start):
        fault = parse_fault(f"kind: bias, joints: [elbow], size: {size}, start: {start}")
        return [each.joints for each in model.monitor().feed(Injector([fault], model.joints).apply(runs[3]))]

    assert sum(findings(size, start)[:1] == [("elbow",)] for start in range(6, 16)) >= 9
    assert not any(findings(size / 5, start) for start in range(6, 16))


def test_a_false_alarm_early_in_a_log_does_not_spoil_the_trials_after_it(model, runs):
    glitch = parse_fault("kind: noise, joints: [elbow], size: 0.01, start: 0.5, end: 0.6")
    settings = MapSettings(signals=["position"], kinds=["bias"], trials=10, within=1)
    found = chart(model, named([Injector([glitch], model.joints).apply(runs[3])]), settings, 0, Context())
    assert found.false_alarms and found.cell("elbow", "position", "bias").size <= 1e-3


def test_a_log_of_a_faulty_arm_is_refused(model, runs):
    faulty = Injector([parse_fault("kind: noise, joints: [elbow], size: 0.01")], model.joints).apply(runs[3])
    with pytest.raises(InputError, match="alarms wherever"):
        chart(model, named([faulty]), MapSettings(trials=3), 0, Context())


def test_a_frozen_log_is_refused(model, runs):
    rows = np.minimum(np.arange(len(runs[3])), 1500)
    frozen = replace(runs[3].take(rows, rows), time=runs[3].time, wrench_time=runs[3].time)
    with pytest.raises(InputError, match="cannot serve as a healthy log"):
        chart(model, named([frozen]), MapSettings(), 0, Context())


def test_the_command_prints_the_map_and_writes_a_report(cli, files, tmp_path):
    done = cli(
        "detectability", files / "3.csv", "--model", files / "arm.model", *QUICK, "--out", "map", "--json"
    )
    assert done.code == 0 and "never seen" in done.json["basis"]
    assert [(cell["joint"], cell["unit"]) for cell in done.json["cells"]] == [
        ("shoulder", "rad"),
        ("elbow", "rad"),
        ("lift", "m"),
    ]
    assert done.json["metrics"]["smallest_position_bias"] == max(cell["size"] for cell in done.json["cells"])
    assert "--kind bias" in (tmp_path / "map" / "report.html").read_text(encoding="utf-8")


def test_the_command_knows_its_calibration_logs_after_a_trip_through_csv(cli, files):
    done = cli("detectability", files / "0.csv", files / "1.csv", "--model", files / "arm.model", *QUICK)
    assert done.code == 0 and "2 logs were cross-validated" in done.out and "mrad" in done.out


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (("--kind", "payload"), "unknown sensor fault 'payload'"),
        (("--signal", "torque"), "signals"),
        (("--trials", 0), "trials"),
        (("--within", 60), "needs 65 s"),
    ],
)
def test_bad_options_exit_2(cli, files, options, cause):
    done = cli("detectability", files / "3.csv", "--model", files / "arm.model", *options)
    assert done.code == 2 and cause in done.err


def test_cycles_of_three_seconds_are_mapped(cli, files):
    stage = MotionSetup(robot="scara").stage(seed=5)
    logs = [f"cycle-{index}.csv" for index in range(4)]
    for index, log in enumerate(logs):
        write_log(log, stage.simulate(index, duration=3))
    done = cli("detectability", *logs, "--model", files / "arm.model", *QUICK, "--json")
    assert done.code == 0 and done.json["metrics"]["smallest_position_bias"] <= 1e-3
    assert done.json["within"] == 1.5


def test_the_scenario_gives_the_same_map_on_one_worker_and_on_two(cli):
    small = ["episodes=2", "duration=15", "trials=5", "kinds=[bias, stuck]", "signals=[position]"]
    options = [word for setting in small for word in ("--set", setting)]
    one, two = (cli("run", "scara_detectability", *options, "--jobs", jobs, "--json") for jobs in (1, 2))
    assert one.code == 0
    assert one.json["scenarios"][0]["cells"] == two.json["scenarios"][0]["cells"]
    assert len(one.json["scenarios"][0]["cells"]) == 6


def test_a_scenario_too_short_for_a_trial_is_refused(cli):
    done = cli("validate", "scara_detectability", "--set", "duration=8")
    assert done.code == 2 and "at least 11 s" in done.err


def test_a_real_ur10e_is_mapped_from_the_logs_that_calibrated_it(cli, data):
    folder = data / "ur10e"
    logs = [next(folder.glob(f"*{ending}.csv")) for ending in ("23_free", "8harm", "5harm", "14harm50sec")]
    assert cli("calibrate", *logs, "--profile", folder / "profile.yaml", "--model", "ur.model").code == 0
    found = cli("detectability", *logs, "--model", "ur.model", *QUICK, "--within", 0.05, "--json").json
    assert "4 logs were cross-validated" in found["basis"]
    assert found["metrics"]["smallest_position_bias"] <= 2e-3 and found["metrics"]["false_alarms"] == 0
