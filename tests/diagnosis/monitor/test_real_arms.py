"""The monitor on real arms' logs. Faults are added here, with plain arithmetic, to runs that it never saw."""

import re
from copy import deepcopy

import numpy as np
import pytest

import bench
from bench.core.samples import Samples
from bench.diagnosis.calibration import calibrate
from bench.diagnosis.detectors.step import Step
from bench.diagnosis.residuals.history import History
from bench.logs.profile import load_profile
from bench.stream.intake import Intake
from tests.diagnosis.monitor.conftest import HEALTHY

pytestmark = pytest.mark.acceptance

LOADED = ("load_2600", "31-load", "50secLoad")
DRIVE_GAINS = (9.1, 10.1, 8.3, 8.3, 8.4, 8.0)
"""N·m/A, as fitted with the URDF's masses."""


def isolation_rate(folds, trials, signal, within, error, only_moving=False):
    """The share of faults that are one finding, in time, on exactly their joint. ``error`` is added."""
    rng, isolated = np.random.default_rng(0), []
    for model, run in folds:
        monitor, fed = model.monitor(), -np.inf
        for start in np.sort(rng.uniform(run.time[0] + 0.05, run.time[-1] - within - 0.02, trials)):
            monitor.feed(run.between(fed, fed := start))
            joint, block = rng.integers(len(run.joints)), run.between(start, start + within)
            if only_moving and np.mean(abs(block.velocity[:, joint]) > 0.02) < 0.8:
                continue
            values = getattr(block, signal).copy()
            values[:, joint] += rng.choice([-1, 1]) * error(run, joint, block.time - start)
            trial = deepcopy(monitor)
            trial.feed(block.with_signal(signal, values))
            isolated.append(
                [(each.joints, each.signal) for each in trial.findings] == [((run.joints[joint],), signal)]
            )
    print(f"{np.mean(isolated):.1%} of {len(isolated)}")
    return np.mean(isolated)


def step(size):
    return lambda run, joint, elapsed: size


def test_no_false_alarm_on_a_healthy_run_that_was_left_out(folds, watch):
    for model, run in folds:
        monitor = watch(model, run)
        assert (monitor.findings, monitor.problems) == ([], [])


@pytest.mark.parametrize(("step_size", "share"), [(5e-3, 1), (2e-3, 0.99), (1e-3, 0.9), (5e-4, 0.5)])
def test_steps_are_isolated_within_50_ms(folds, size, step_size, share):
    assert isolation_rate(folds, size(30, 600), "position", 0.05, step(step_size)) >= share


def test_healthy_steps_stay_well_within_their_limits(ur10e, folds, size):
    def worst(model, run):
        history, detector = History(model.sensors), Step(model.sensors, model.limits["step"])
        pieces = Intake(model.joints, model.sensors.watched).pieces(run)
        return max(abs(detector.score(history)).max() for piece in pieces for _ in history.absorb(*piece))

    scores = [worst(model, run) for model, run in folds]
    scores += [worst(model, run) for model, _ in folds[: size(1, 8)] for run in ur10e[2].values()]
    print(f"healthy runs reach {max(scores):.2f} of the limit")
    assert max(scores) < 0.8


def test_drifts_are_isolated_within_5_s(folds, size):
    assert (
        isolation_rate(folds, size(20, 300), "position", 5, lambda run, joint, elapsed: 1e-3 * elapsed)
        >= 0.95
    )


def test_effort_biases_are_isolated_within_1_s(folds, size):
    def bias(run, joint, elapsed):
        return 0.8 * np.sqrt(np.mean(run.effort[:, joint] ** 2))

    assert isolation_rate(folds, size(20, 300), "effort", 1, bias, only_moving=True) >= 0.95


def test_payloads_are_named_and_the_other_runs_raise_nothing(ur10e, folds, watch, size):
    robot, healthy, others = ur10e
    for model in [calibrate(healthy, robot), *(model for model, _ in folds[size(-2, 0) :])]:
        for name, run in others.items():
            findings = watch(model, run).findings
            assert [(each.kind, each.joints) for each in findings] == [("payload", ())] * name.endswith(
                LOADED
            ), name
            assert all(each.time - run.time[0] <= 8 and 1.5 < each.size[0] < 3.5 for each in findings), name


def test_one_run_is_enough_to_raise_no_false_alarm(ur10e, watch, size):
    robot, healthy, others = ur10e
    unloaded = healthy + [run for name, run in others.items() if not name.endswith(LOADED)]
    for run in healthy[: size(2, 8)]:
        model = calibrate([run], robot)
        assert not any(watch(model, other).findings for other in unloaded)


def test_runs_that_move_one_joint_each_calibrate(ur10e, watch):
    _, healthy, others = ur10e
    model = calibrate([run for name, run in others.items() if "joint_" in name])
    assert watch(model, healthy[0]).findings == []


@pytest.mark.parametrize("unit", ["A", "Nm"])
def test_a_calibration_that_left_joints_idle_rarely_cries_wolf(ur10e, watch, size, unit):
    """The arm's currents are also given in N·m, as drivers do that multiply them by a constant."""
    robot, healthy, others = ur10e
    scale = np.array(DRIVE_GAINS if unit == "Nm" else 1)
    unloaded = dict(enumerate(healthy)) | {
        name: run for name, run in others.items() if not name.endswith(LOADED)
    }
    unloaded = {name: run.with_signal("effort", run.effort * scale) for name, run in unloaded.items()}
    narrow, alarms = [name for name in others if "joint_" in name], []
    for name in narrow[:: size(2, 1)]:
        model = calibrate([unloaded[name]], robot, profile={"effort_unit": unit})
        monitors = [watch(model, run) for other, run in unloaded.items() if other != name]
        alarms += [bool(each.findings) or any(one.fatal for one in each.problems) for each in monitors]
    print(f"{sum(alarms)} of {len(alarms)}")
    assert np.mean(alarms) < 0.03


def test_five_seconds_from_the_middle_of_a_run_rarely_cry_wolf(ur10e, watch, size):
    robot, healthy, others = ur10e
    runs, alarms = healthy + [run for name, run in others.items() if "joint_" in name], []
    for run in runs[:: size(2, 1)]:
        start = (run.time[0] + run.time[-1]) / 2
        model = calibrate([run.between(start, start + 5)], robot, profile={"effort_unit": "A"})
        alarms += [bool(watch(model, other).findings) for other in runs if other is not run]
    print(f"{sum(alarms)} of {len(alarms)}")
    assert np.mean(alarms) < 0.05


@pytest.mark.parametrize("limit", [0, 1000, 1e6])
def test_a_placeholder_for_the_effort_limits_does_no_harm(data, ur10e, found, tmp_path, limit):
    _, healthy, others = ur10e
    urdf = re.sub(r'effort="[^"]*"', f'effort="{limit}"', (data / "ur10e/ur10e.urdf").read_text())
    (tmp_path / "arm.urdf").write_text(urdf)
    robot = load_profile({"robot": str(tmp_path / "arm.urdf"), "tip": "tool0"}).load_robot()
    model = calibrate(healthy, robot)
    assert 1 / model.loads.gain == pytest.approx(DRIVE_GAINS, rel=0.3)
    assert found(model, others["ur-20_01_31-load"]) == [("effort", "payload")]
    assert found(calibrate([others["ur-20_01_22-joint_3"]], robot), healthy[-1]) == []


def test_a_narrow_calibration_still_finds_faults_of_the_idle_joints(ur10e, found, inject):
    robot, healthy, others = ur10e
    model, run = calibrate([others["ur-20_01_22-joint_1"]], robot), healthy[0]
    fault = "{kind: bias, joints: [elbow_joint], size: 0.005, start: 10}"
    assert found(model, inject(run, fault)) == [("position", "bias", "elbow_joint")]


@pytest.mark.parametrize("burst", [1, 7])
def test_lost_messages_raise_no_alarm(folds, watch, burst):
    rng = np.random.default_rng(0)
    for model, run in folds:
        kept = np.repeat(rng.random(len(run)) > 0.2, burst)[: len(run)]
        assert watch(model, run.take(kept, slice(0))).findings == []


def test_the_commands_on_a_payload_run_and_on_the_corrupt_file(data, cli):
    folder = data / "ur10e"
    healthy = [path for path in folder.glob("*.csv") if path.stem.endswith(HEALTHY)]
    assert cli("calibrate", *healthy, "--profile", folder / "profile.yaml", "--model", "ur.model").code == 0
    loaded = cli("diagnose", folder / "ur-20_01_31-load.csv", "--model", "ur.model", "--json")
    assert (loaded.code, [each["kind"] for each in loaded.json["findings"]]) == (1, ["payload"])
    corrupt = cli("diagnose", folder / "ur-19_09_27-11_32_02.csv", "--model", "ur.model", "--json")
    assert (corrupt.code, corrupt.json["findings"]) == (0, [])
    assert [problem["kind"] for problem in corrupt.json["problems"]] == ["corrupt_rows"]


def panda(data):
    def read(name):
        return np.loadtxt(data / f"panda/exciting_traj_{name}.txt")

    joints = tuple(f"panda_joint{number}" for number in range(1, 8))
    signals = (read(name).reshape(-1, 7) for name in ("positions", "velocity", "torques"))
    return Samples(read("time"), joints, *signals), data / "urdf/plain/erd__panda.urdf"


def tiago(data):
    tables = [
        np.loadtxt(data / f"tiago/tiago_{name}.csv", delimiter=",", skiprows=1)
        for name in ("position", "velocity", "effort")
    ]
    joints = ("torso_lift_joint", *(f"arm_{number}_joint" for number in range(1, 8)))
    return Samples(
        tables[0][:, 0], joints, *(table[:, 1:] for table in tables)
    ), data / "tiago/tiago_48_schunk.urdf"


@pytest.mark.parametrize("arm", [panda, tiago])
@pytest.mark.parametrize("with_urdf", [False, True])
def test_the_first_half_of_a_log_calibrates_for_the_second(data, tmp_path, size, arm, with_urdf):
    run, urdf = arm(data)
    first, second = run.split([len(run) // 2])
    bench.write_log(tmp_path / "first.csv", first)
    bench.write_log(tmp_path / "second.csv", second)
    profile = load_profile({"robot": str(urdf), "joints": list(run.joints)} if with_urdf else None)
    model = bench.calibrate(tmp_path / "first.csv", profile=profile)
    assert ("effort" in model.limits) == with_urdf
    assert bench.diagnose(tmp_path / "second.csv", model).healthy
    assert isolation_rate([(model, second)], size(40, 500), "position", 0.05, step(5e-3)) == 1


def test_an_effort_with_a_dead_band_is_neither_stuck_nor_noisy(data, watch):
    """The TIAGo's wrist reports exactly zero under a light load."""
    run, urdf = tiago(data)
    robot, wrist = (
        load_profile({"robot": str(urdf), "joints": list(run.joints)}).load_robot(),
        run.joints[-3:],
    )
    for start in run.time[0] + np.array([8, 16, 32, 48]):
        model = calibrate([run.between(start, start + 8)], robot)
        assert not [each for each in watch(model, run).findings if set(each.joints) & set(wrist)]
        blind = [each.kinds for each in model.unobservable if set(wrist) <= set(each.joints)]
        assert {"stuck", "noise", "spike", "bias"} <= set().union(*blind)
