"""A finding is one event, with its kind, its size and its cause."""

from dataclasses import replace

import numpy as np
import pinocchio as pin
import pytest

from bench.diagnosis.calibration import calibrate
from bench.experiments.motion import MotionSetup
from bench.faults import parse_fault

ELBOW = "signal: position, joints: [elbow]"


@pytest.mark.parametrize(
    ("signal", "kind", "size"),
    [
        ("position", "bias", -0.004),
        ("position", "drift", 0.003),
        ("position", "gain", 0.02),
        ("position", "noise", 0.0005),
        ("position", "spike", 0.005),
        ("position", "delay", 0.02),
        ("position", "quantization", 0.002),
        ("position", "stuck", 0.1),
        ("velocity", "bias", 0.2),
        ("velocity", "drift", 0.002),
        ("velocity", "gain", -0.05),
        ("velocity", "noise", 0.04),
        ("velocity", "spike", 0.3),
        ("velocity", "delay", 0.005),
        ("velocity", "quantization", 0.1),
        ("effort", "bias", 2.0),
        ("effort", "drift", 0.3),
        ("effort", "gain", 0.8),
        ("effort", "noise", 1.5),
    ],
)
def test_a_fault_is_one_finding_with_its_kind_and_size(scara, watch, signal, kind, size):
    run = scara.run(f"{{kind: {kind}, signal: {signal}, joints: [elbow], size: {size}, start: 3}}")
    (finding,) = watch(scara.model, run).findings
    assert (finding.joints, finding.signal, finding.kind) == (("elbow",), signal, kind)
    assert finding.size == pytest.approx((size,), rel=0.25)
    assert finding.time >= 3 and finding.evidence


@pytest.mark.parametrize(
    ("fault", "kind", "joints", "size"),
    [
        ("kind: payload, size: 1, center: [0, 0, 0.15]", "payload", (), 1),
        ("kind: payload, size: 2, ramp: 1", "payload", (), 2),
        ("kind: base, axes: [roll], size: 0.2", "base", (), 0.2),
        ("kind: tool, axes: [x], size: 0.04", "tool", (), 0.04 * 1.5),
        ("kind: joint_zero, joints: [shoulder], size: 0.15", "joint_zero", ("shoulder",), 0.15),
    ],
)
@pytest.mark.parametrize("start", [0, 3])
@pytest.mark.parametrize("with_wrench", [True, False])
def test_a_change_to_the_plant_blames_no_sensor(puma, watch, fault, kind, joints, size, start, with_wrench):
    run = puma.run(f"{{{fault}, start: {start}}}", seconds=14)
    (finding,) = watch(puma.model, run if with_wrench else run.with_signal("wrench", None)).findings
    assert (finding.kind, finding.joints) == (kind, joints)
    assert finding.size == pytest.approx((size,), rel=0.15)


def pushed(arm, run, force):
    """The run with a force (N, 3) on the tool, in base axes, which the drives resist."""
    model = arm.robot.pinocchio()
    data, tip = model.createData(), model.getFrameId(arm.robot.tip)
    effort, wrench = run.effort.copy(), run.wrench.copy()
    for row in np.flatnonzero(force.any(axis=1)):
        jacobian = pin.computeFrameJacobian(model, data, run.position[row], tip, pin.LOCAL_WORLD_ALIGNED)
        effort[row] -= jacobian[:3].T @ force[row]
        wrench[row, :3] += data.oMf[tip].rotation.T @ force[row]
    return replace(run, effort=effort, wrench=wrench)


@pytest.mark.parametrize("shape", ["steady", "swelling", "knock"])
@pytest.mark.parametrize("with_wrench", [True, False])
def test_a_push_on_the_tool_is_a_contact(puma, found, shape, with_wrench):
    run = puma.run()
    seconds, newtons = (0.3, 120) if shape == "knock" else (2, 40)
    phase = np.clip((run.time - 4) / seconds, 0, 1)
    strength = (phase > 0) * (phase < 1) * (1 if shape == "steady" else np.sin(np.pi * phase))
    run = pushed(puma, run, newtons * np.outer(strength, [0.8, -0.6, 0]))
    findings = found(puma.model, run if with_wrench else run.with_signal("wrench", None))
    assert [finding[1:] for finding in findings] == [("contact",)]


def test_a_gain_on_every_axis_is_no_payload_because_the_efforts_feel_nothing(puma, found):
    run = puma.run("{kind: gain, signal: wrench, size: 0.6, start: 3}")
    assert found(puma.model, run) == [("wrench", "gain", "fx", "fy", "fz", "tx", "ty", "tz")]


@pytest.mark.parametrize("kind", ["bias", "drift", "dropout"])
def test_joints_that_fail_together_share_a_finding(puma, found, kind):
    size = "" if kind == "dropout" else "size: [0.003, -0.002], "
    run = puma.run(f"{{kind: {kind}, signal: position, joints: [waist, elbow], {size}start: 3, end: 11.9}}")
    assert found(puma.model, run.between(0, 11)) == [("position", kind, "waist", "elbow")]


@pytest.mark.parametrize(
    ("faults", "kinds"),
    [
        ([f"kind: bias, {ELBOW}, size: 0.005, start: 2, end: 6"], ["bias"]),
        ([f"kind: spike, {ELBOW}, size: 0.005, start: 2, period: 1.7"], ["spike"]),
        ([f"kind: noise, {ELBOW}, size: 0.001, start: 2, end: 4"], ["noise"]),
        ([f"kind: bias, {ELBOW}, size: 0.005, start: {start}" for start in (2, 7)], ["bias", "bias"]),
        (
            [f"kind: spike, {ELBOW}, size: 0.005, start: 2", f"kind: bias, {ELBOW}, size: 0.005, start: 7"],
            ["spike", "bias"],
        ),
        (
            [
                f"kind: bias, {ELBOW}, size: 0.002, start: 1",
                "kind: bias, signal: effort, joints: [lift], size: 15, start: 7",
            ],
            ["bias", "bias"],
        ),
    ],
)
def test_one_finding_for_each_event(scara, found, faults, kinds):
    findings = found(scara.model, scara.run(*(f"{{{fault}}}" for fault in faults)))
    assert [finding[1] for finding in findings] == kinds


def test_a_large_position_bias_is_not_reported_again_through_the_loads(puma, found):
    run = puma.run(
        "{kind: bias, signal: position, joints: [shoulder, elbow], size: 0.15, start: 2}", seconds=20
    )
    assert found(puma.model, run) == [("position", "bias", "shoulder", "elbow")]


def test_without_a_urdf_the_signals_are_still_checked(scara, found):
    model = calibrate(scara.runs)
    run = scara.run(
        f"{{kind: bias, {ELBOW}, size: 0.002, start: 2}}",
        "{kind: stuck, signal: effort, joints: [shoulder], start: 8}",
    )
    assert found(model, run) == [("position", "bias", "elbow"), ("effort", "stuck", "shoulder")]
    assert any(item.signal == "effort" and "no URDF" in item.reason for item in model.unobservable)


@pytest.mark.parametrize("kind", ["bias", "spike"])
def test_position_alone_shows_its_jumps(scara, found, inject, kind):
    def alone(run):
        return replace(run, velocity=None, effort=None, wrench=None)

    model = calibrate(map(alone, scara.runs))
    assert found(model, alone(scara.run(seconds=30))) == []
    assert found(model, inject(alone(scara.run()), f"{{kind: {kind}, {ELBOW}, size: 0.003, start: 4}}")) == [
        ("position", kind, "elbow")
    ]


def test_a_derived_velocity_is_recognised_and_its_steps_still_show(scara, found):
    stage = MotionSetup(robot="scara", sensors={"velocity": {"source": "derived"}}).stage(1)
    model = calibrate([stage.simulate(-1, 40)], stage.rig.robot)
    run = stage.simulate(0, 8, [parse_fault(f"{{kind: bias, {ELBOW}, size: 0.005, start: 4}}")])
    assert found(model, run) == [("position", "bias", "elbow")]
    assert any("derived" in item.reason and "drift" in item.kinds for item in model.unobservable)
    assert not any("derived" in item.reason for item in scara.model.unobservable)


def test_the_zeros_that_change_no_load_are_listed(scara, puma):
    for arm, joints in ((scara, [("shoulder", "lift"), ("elbow",)]), (puma, [("waist",)])):
        assert [item.joints for item in arm.model.unobservable if item.kinds == ("joint_zero",)] == joints
