"""What real drivers do that is no fault, and what looks harmless but is one."""

from dataclasses import replace

import numpy as np
import pinocchio as pin
import pytest

from bench.core.errors import InputError
from bench.core.samples import Samples, concatenate
from bench.diagnosis.calibration import calibrate
from bench.robots import Robot

STEP = "{kind: bias, signal: position, joints: [elbow], size: 0.004, start: 8}"
STEP_FOUND = [("position", "bias", "elbow")]


def changed(run, signal, rows, value):
    values = getattr(run, signal).copy()
    values[rows] = value
    return run.with_signal(signal, values)


@pytest.mark.parametrize("signal", ["velocity", "effort", "wrench"])
@pytest.mark.parametrize("value", [None, np.nan, 0])
def test_a_signal_that_never_comes_is_not_provided(scara, watch, inject, signal, value):
    def without(run):
        return run.with_signal(signal, None) if value is None else changed(run, signal, slice(None), value)

    run = without(inject(scara.run(), STEP))
    monitor = watch(scara.model, run)
    assert [(each.signal, each.kind, *each.joints) for each in monitor.findings] == STEP_FOUND
    assert [(problem.kind, problem.fatal) for problem in monitor.problems] == [("not_provided", False)]
    model = calibrate(map(without, scara.runs), scara.robot)
    assert watch(model, run).problems == []
    assert any(item.signal == signal and not item.kinds for item in model.unobservable)


def test_a_stream_without_positions_is_never_healthy(scara, watch):
    assert any(
        problem.fatal for problem in watch(scara.model, scara.run().with_signal("position", None)).problems
    )


@pytest.mark.parametrize("rows", [0, 1, 10])
def test_next_to_no_data_is_never_healthy(scara, watch, rows):
    assert any(
        problem.fatal for problem in watch(scara.model, scara.run().take(slice(rows), slice(rows))).problems
    )


@pytest.mark.parametrize(
    ("signal", "name"), [("position", "elbow"), ("velocity", "elbow"), ("effort", "elbow"), ("wrench", "fy")]
)
def test_a_channel_that_is_missing_for_three_samples_is_a_dropout(scara, found, signal, name):
    run = scara.run()
    assert found(scara.model, changed(run, signal, np.s_[500:502, 1], np.nan)) == []
    assert found(scara.model, changed(run, signal, np.s_[500:503, 1], np.nan)) == [(signal, "dropout", name)]


def test_a_signal_that_turns_to_nan_is_one_dropout(scara, found):
    run = changed(scara.run(), "effort", np.s_[500:], np.nan)
    assert found(scara.model, run) == [("effort", "dropout", "shoulder", "elbow", "lift")]


@pytest.mark.parametrize("frozen_rows", [5, 14, 300])
def test_a_frozen_stream_is_no_stuck_sensor(scara, watch, frozen_rows):
    run = scara.run()
    for signal, values in run.signals.items():
        run = changed(run, signal, np.s_[400 : 400 + frozen_rows], values[399])
    monitor = watch(scara.model, run)
    assert monitor.findings == []
    assert any(problem.fatal for problem in monitor.problems) == (frozen_rows == 300)


@pytest.mark.parametrize("lost", [1, 2, 4, 10, 90, 400])
def test_lost_rows_raise_no_alarm_and_blind_nothing(scara, found, inject, lost):
    run = inject(scara.run(), STEP)
    kept = np.arange(len(run)) % (lost + 50) < 50 if lost < 90 else np.r_[0:200, 200 + lost : len(run)]
    if lost < 90:
        kept[780:820] = True
    assert found(scara.model, run.take(kept, kept)) == STEP_FOUND


def test_a_log_that_loops_raises_no_alarm(scara, watch):
    monitor = watch(scara.model, concatenate([scara.run(), scara.run(episode=1), scara.run()]))
    assert monitor.findings == [] and monitor.problems


def test_corrupt_rows_are_neither_judged_nor_calibrated_on(scara, found, inject):
    def corrupt(run):
        for signal in ("position", "velocity", "effort"):
            run = changed(changed(run, signal, np.s_[300:305], 1e100), signal, np.s_[600:604], np.nan)
        return run

    model = calibrate(map(corrupt, scara.runs), scara.robot)
    assert model.limits["step"][::2] == pytest.approx(scara.model.limits["step"][::2], rel=0.2)
    assert found(model, corrupt(inject(scara.run(), STEP))) == STEP_FOUND


def test_another_rate_is_named(scara, watch):
    monitor = watch(scara.model, scara.run().take(slice(None, None, 2), slice(None, None, 2)))
    assert (monitor.findings, [problem.kind for problem in monitor.problems]) == ([], ["other_rate"])


@pytest.mark.parametrize("seam", [0.0, 0.3])
def test_only_a_continuous_joint_is_unwrapped(scara, found, seam):
    def wrapped(run):
        position = run.position[:, 0]
        return changed(run, "position", np.s_[:, 0], (position - np.median(position) - seam) % (2 * np.pi))

    urdf = scara.robot.urdf.replace('name="shoulder" type="revolute"', 'name="shoulder" type="continuous"')
    run = wrapped(scara.run())
    assert np.ptp(run.position[:, 0]) > 6
    for robot in (Robot.from_urdf(urdf), None):
        assert found(calibrate(map(wrapped, scara.runs), robot), run) == []
    assert found(scara.model, run)[0][::2] == ("position", "shoulder")


@pytest.mark.parametrize("convention", ["amperes", "opposite sign", "gravity removed"])
def test_calibration_finds_the_efforts_convention(puma, found, convention):
    model = puma.robot.pinocchio()
    data = model.createData()

    def as_reported(run):
        if convention == "gravity removed":
            effort = run.effort - [pin.computeGeneralizedGravity(model, data, q).copy() for q in run.position]
        else:
            effort = run.effort * (-1 if convention == "opposite sign" else [0.07, 0.08, 0.09, 0.1, 0.1, 0.1])
        return replace(run, effort=effort, wrench=None)

    learnt = calibrate(map(as_reported, puma.runs), puma.robot)
    assert found(learnt, as_reported(puma.run(seconds=30))) == []
    assert found(learnt, as_reported(puma.run("{kind: payload, size: 2, start: 3}"))) == [
        ("effort", "payload")
    ]
    fault = "{kind: bias, signal: effort, joints: [elbow], size: 8, start: 3}"
    assert found(learnt, as_reported(puma.run(fault))) == [("effort", "bias", "elbow")]


@pytest.mark.parametrize("factor", [12, 1 / 12, -1])
def test_efforts_in_another_unit_are_a_mismatch_not_a_fault(puma, watch, factor):
    run = puma.run()
    monitor = watch(puma.model, run.with_signal("effort", factor * run.effort))
    assert monitor.findings == []
    assert [(problem.kind, problem.fatal) for problem in monitor.problems] == [("effort_mismatch", True)]


def test_the_wrench_changes_with_pose_and_creeps_without_an_alarm(puma, found):
    run = puma.run(seconds=120)
    assert np.ptp(run.wrench[:, :3], axis=0).max() > 20
    creep = np.outer(run.time / 120, [4, -4, 4, 0.2, 0.2, -0.2]) + np.array([30, -10, 5, 1, 0, 0])
    assert found(puma.model, run.with_signal("wrench", run.wrench + creep)) == []


@pytest.mark.parametrize("row", [400, 401, 402, 403])
def test_a_retare_is_a_new_baseline(puma, found, inject, row):
    run = puma.run()
    run = changed(run, "wrench", np.s_[row:], run.wrench[row:] - run.wrench[row - 5 : row].mean(axis=0))
    assert found(puma.model, run) == []
    assert found(puma.model, inject(run, "{kind: bias, signal: wrench, axes: [fx], size: 6, start: 8}")) == [
        ("wrench", "bias", "fx")
    ]


def test_a_wrench_of_zeros_is_unavailable(puma, found):
    assert found(puma.model, changed(puma.run(), "wrench", np.s_[402:700], 0)) == []


def test_tare_takes_its_baseline_from_the_rows_that_follow(scara, found, inject):
    run = inject(scara.run(), "{kind: bias, signal: wrench, axes: [fx], size: 20, start: 3}")
    monitor = scara.model.monitor()
    monitor.feed(run.between(0, 3))
    monitor.tare()
    monitor.feed(run.between(3))
    assert (monitor.findings, found(scara.model, run)) == ([], [("wrench", "bias", "fx")])


def test_a_wrench_in_the_bases_axes_is_recognised_whatever_its_header_says(puma, found):
    model = puma.robot.pinocchio()
    data, tip = model.createData(), model.getFrameId(puma.robot.tip)

    def in_base_axes(run):
        wrench = run.wrench + np.array([3, -2, 5, 0, 0, 0])  # the sensor's own offset turns with it
        for row, position in enumerate(run.position):
            pin.framesForwardKinematics(model, data, position)
            wrench[row] = (wrench[row].reshape(2, 3) @ data.oMf[tip].rotation.T).ravel()
        return run.with_signal("wrench", wrench)

    learnt = calibrate(map(in_base_axes, puma.runs), puma.robot, profile={"wrench": {"frame": "tool0"}})
    assert learnt.limits["wrench"][0] == pytest.approx(puma.model.limits["wrench"][0], rel=0.3)
    assert found(learnt, in_base_axes(puma.run(seconds=30))) == []
    assert found(learnt, in_base_axes(puma.run("{kind: payload, size: 1, start: 3}"))) == [
        ("wrench", "payload")
    ]


def test_a_log_of_the_wrench_alone(found):
    def wrench_log(seed, push=0):
        time = np.arange(3000) / 200
        wrench = np.random.default_rng(seed).normal([2, 0, -9, 0, 0, 0], [0.2] * 3 + [0.01] * 3, (3000, 6))
        wrench[:, 2] += push * np.sin(np.pi * np.clip(time - 5, 0, 1))
        return Samples(np.zeros(0), (), wrench=wrench, wrench_time=time)

    model = calibrate([wrench_log(0)])
    assert found(model, wrench_log(1)) == []
    assert found(model, wrench_log(1, push=15)) == [("wrench", "contact")]


def test_a_driver_that_sends_only_zeros_is_never_healthy(scara, watch):
    run = scara.run()
    dead = replace(run, **{signal: 0 * values for signal, values in run.signals.items()})
    assert any(problem.fatal for problem in watch(scara.model, dead).problems)
    with pytest.raises(InputError, match="no value ever changes"):
        calibrate([dead], scara.robot)


def test_stamps_in_milliseconds_are_never_healthy(scara, watch):
    run = scara.run()
    slow = replace(run, time=1000 * run.time, wrench_time=1000 * run.time)
    assert ("other_rate", True) in [(each.kind, each.fatal) for each in watch(scara.model, slow).problems]


def test_a_step_in_a_calibration_log_is_pointed_out(scara, inject):
    first, (problem,) = calibrate([scara.runs[0], inject(scara.runs[1], STEP)]).problems
    assert (first, problem.kind) == ([], "suspect_step")
    assert "elbow" in problem.message and problem.time == pytest.approx(8, abs=0.1)


@pytest.mark.parametrize(
    ("signal", "rows"),
    [("position", np.s_[400:]), ("position", np.s_[400:600]), ("position", np.s_[:]), ("velocity", np.s_[:])],
)
def test_a_sensor_that_dies_and_reads_a_fixed_value_is_one_stuck_sensor(scara, found, signal, rows):
    assert found(scara.model, changed(scara.run(), signal, (rows, 1), 0.5)) == [(signal, "stuck", "elbow")]


def test_a_fault_older_than_the_log_is_one_finding(scara, found, inject):
    moving = scara.run().between(3)
    run = inject(moving, "{kind: gain, signal: velocity, joints: [shoulder, elbow], size: 1}")
    assert found(scara.model, run) == [("velocity", "gain", "shoulder", "elbow")]
