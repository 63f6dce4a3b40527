"""Faults of position and velocity get the right kind, and mistakes of the set-up name their joint."""

import numpy as np
import pytest

from bench.core.errors import InputError
from bench.core.units import FRACTION
from bench.diagnosis.calibration import calibrate
from bench.diagnosis.reporting.verdict import judge
from bench.experiments.motion import MotionSetup
from bench.faults import parse_fault

MOTION = ("position", "velocity")


def fault(kind, size, start, signal="position", more=""):
    return f"{{kind: {kind}, signal: {signal}, joints: [elbow], size: {size}, start: {start}{more}}}"


def mixed(run, signals, matrix):
    for signal in signals:
        run = run.with_signal(signal, run.signals[signal] @ np.transpose(matrix))
    return run


def scaling(joint, factor):
    return np.diag(np.where(np.arange(6) == joint, factor, 1.0))


@pytest.mark.parametrize(
    ("signals", "matrix", "words"),
    [
        (MOTION, scaling(1, -1), "shoulder is inverted"),
        ((*MOTION, "effort"), scaling(2, -1), "elbow is inverted"),
        (MOTION, scaling(4, -1), "wrist_bend is inverted"),
        (MOTION, scaling(1, 1.5), "gear ratio of shoulder is wrong.* 0.66"),
        (MOTION, scaling(3, 0.5), "gear ratio of wrist_roll"),
        ((*MOTION, "effort"), np.eye(6)[[0, 1, 2, 5, 4, 3]], "wrist_roll and flange_roll are swapped"),
        (MOTION, np.eye(6)[[0, 2, 1, 3, 4, 5]], "shoulder"),
        (MOTION, np.eye(6) + 0.3 * np.outer(np.eye(6)[2], np.eye(6)[1]), "elbow is coupled to shoulder"),
    ],
)
def test_a_joint_that_is_set_up_wrongly_is_named(puma, watch, signals, matrix, words):
    with pytest.raises(InputError, match=words):
        judge("log", puma.model, watch(puma.model, mixed(puma.run(), signals, matrix)))


def test_a_mistake_of_the_set_up_is_named_after_three_seconds(puma):
    monitor = puma.model.monitor()
    monitor.feed(mixed(puma.run(seconds=3.1), MOTION, scaling(1, -1)))
    assert any("shoulder is inverted" in each.message for each in monitor.problems)


@pytest.mark.parametrize("episode", range(1, 6))
def test_an_effort_offset_over_a_short_motion_is_no_swap_of_joints(puma, watch, episode):
    run = puma.run(fault("bias", 15, 0, "effort"), seconds=2, episode=episode)
    assert watch(puma.model, run).problems == []


@pytest.mark.parametrize(
    "change",
    [
        "{kind: payload, size: 3}",
        "{kind: joint_zero, joints: [shoulder], size: 0.1}",
        "{kind: torque_loss, joints: [elbow], size: 0.3}",
    ],
)
def test_a_change_that_is_older_than_the_log_is_no_mistake_of_the_set_up(puma, watch, change):
    assert "setup_mismatch" not in [each.kind for each in watch(puma.model, puma.run(change)).problems]


@pytest.mark.parametrize("signal", MOTION)
@pytest.mark.parametrize("factor", [-1, 0.5, 1.5])
def test_one_signal_with_another_sign_or_ratio_is_a_gain(puma, watch, signal, factor):
    (finding,) = watch(puma.model, mixed(puma.run(), [signal], scaling(3, factor))).findings
    assert (finding.joints, finding.kind) == (("wrist_roll",), "gain")
    assert "either may be the wrong one" in finding.advice
    ratio = factor if finding.signal == signal else 1 / factor
    assert finding.size[0] == pytest.approx(ratio - 1, rel=0.02)


@pytest.mark.parametrize("width", [0.002, 0.02, 0.08])
@pytest.mark.parametrize("joint", [0, 2, 4])
def test_play_between_position_and_velocity_is_backlash(puma, watch, width, joint):
    run = puma.run(seconds=20)
    position = run.position.copy()
    for row in range(1, len(run)):
        motor = position[row, joint]
        position[row, joint] = np.clip(position[row - 1, joint], motor - width / 2, motor + width / 2)
    (finding,) = watch(puma.model, run.with_signal("position", position)).findings
    assert (finding.joints, finding.kind, finding.unit) == ((run.joints[joint],), "gear_backlash", "rad")
    assert finding.size[0] == pytest.approx(width, rel=0.2)


@pytest.mark.parametrize("size", [0.001, 0.02, -0.5])
@pytest.mark.parametrize("place", [0.0, 2e-4, 0.7])
def test_a_step_on_a_joint_at_rest_is_a_bias(puma, found, size, place):
    run, rng = puma.run().with_signal("effort", None).with_signal("wrench", None), np.random.default_rng(0)
    run.position[:, 3] = rng.normal(place, 2e-5, len(run)) + size * (run.time > 4)
    run.velocity[:, 3] = rng.normal(0, 2e-3, len(run))
    assert found(puma.model, run) == [("position", "bias", "wrist_roll")]


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (("position", "drift", 0.003), ("position", "bias", 0.01)),
        (("position", "gain", 0.005), ("position", "bias", -0.05)),
        (("position", "bias", 0.01), ("position", "drift", 0.003)),
        (("position", "bias", 0.01), ("position", "bias", 0.02)),
        (("position", "spike", 0.01), ("velocity", "gain", 0.05)),
    ],
)
def test_a_second_fault_on_a_joint_is_not_hidden_by_the_first(scara, found, inject, first, second):
    faults = [fault(kind, size, start, signal) for (signal, kind, size), start in ((first, 3), (second, 9))]
    run = inject(scara.run(seconds=20), *faults)
    assert found(scara.model, run) == [(*first[:2], "elbow"), (*second[:2], "elbow")]


@pytest.mark.parametrize(
    ("kind", "size", "unit"), [("bias", 0.01, "rad"), ("drift", 0.004, "rad/s"), ("gain", 0.02, FRACTION)]
)
def test_a_finding_has_its_onset_its_end_and_a_size_with_unit_and_error(
    scara, watch, inject, kind, size, unit
):
    run = inject(scara.run(seconds=20), fault(kind, size, 4, more=", end: 10"))
    (finding,) = watch(scara.model, run).findings
    assert (finding.kind, finding.unit, bool(finding.advice)) == (kind, unit, True)
    assert (finding.onset, finding.end) == pytest.approx((4, 10), abs=0.1)
    assert abs(finding.size[0] - size) < 5 * finding.uncertainty[0] < 0.2 * size


@pytest.mark.parametrize("signal", MOTION)
@pytest.mark.parametrize("kind", ["bias", "drift", "gain", "noise", "spike"])
def test_a_larger_fault_is_found_too(scara, watch, inject, signal, kind):
    healthy = scara.run()
    for size in (0.05, 0.3, 2):
        findings = watch(scara.model, inject(healthy, fault(kind, size, 5, signal))).findings
        assert [(each.joints, each.signal, each.kind) for each in findings] == [(("elbow",), signal, kind)], (
            size
        )


@pytest.mark.parametrize(
    ("signal", "joint", "seconds"),
    [
        ("velocity", "lift", 0.09),
        ("velocity", "lift", 0.3),
        ("position", "lift", 0.6),
        ("velocity", "shoulder", 0.15),
    ],
)
def test_a_delay_that_makes_the_servo_oscillate_is_one_delay(scara, watch, signal, joint, seconds):
    run = scara.run(f"{{kind: delay, signal: {signal}, joints: [{joint}], size: {seconds}, start: 5}}")
    (finding,) = watch(scara.model, run).findings
    assert (finding.signal, finding.kind, finding.joints) == (signal, "delay", (joint,))
    assert finding.size[0] == pytest.approx(seconds, abs=0.011)


def test_a_velocity_that_is_rounded_to_zero_may_be_stuck_or_coarse(scara, watch, inject):
    (finding,) = watch(scara.model, inject(scara.run(), fault("quantization", 20, 5, "velocity"))).findings
    assert (finding.signal, finding.kind, finding.alternatives) == ("velocity", "stuck", ("quantization",))


def test_a_filtered_velocity_keeps_the_blame_for_its_own_spike_and_grid(found):
    stage = MotionSetup(robot="scara", rate=100, sensors={"velocity": {"filter": 0.02}}).stage(3)
    model = calibrate([stage.simulate(-1, 40)])
    for kind, size in (("spike", 0.3), ("spike", -1), ("quantization", 0.2)):
        run = stage.simulate(0, 8, [parse_fault(fault(kind, size, 4, "velocity"))])
        assert found(model, run) == [("velocity", kind, "elbow")]
