"""Contacts, mechanical changes and faults of the efforts and the wrench, each named for what it is."""

from dataclasses import replace

import numpy as np
import pinocchio as pin
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import bench
from bench.diagnosis.calibration import calibrate
from bench.diagnosis.cause import CAUSES
from bench.diagnosis.condition import measure_condition
from bench.faults import KINDS
from bench.robots import load_robot


@pytest.mark.parametrize("with_wrench", [True, False])
def test_each_push_is_one_contact_with_its_start_end_and_force(puma, watch, with_wrench):
    run = puma.run(
        *(f"{{kind: push, axes: [z], size: -80, start: {at}, end: {at + 0.5}}}" for at in (3, 4.2, 8))
    )
    findings = watch(puma.model, run if with_wrench else run.with_signal("wrench", None)).findings
    assert [(each.kind, each.unit) for each in findings] == [("contact", "N")] * 3
    for finding, start in zip(findings, (3, 4.2, 8), strict=True):
        assert (finding.onset, finding.end) == pytest.approx((start, start + 0.5), abs=0.1)
        assert 0 < finding.time - start < 0.25 and finding.advice and finding.link
        assert finding.size[0] == pytest.approx(80, abs=max(8, 3 * finding.uncertainty[0]))


def test_pushes_that_dwarf_a_light_arms_own_efforts_are_no_wrong_unit(data, watch):
    urdf, options = str(data / "urdf/plain/robotics-toolbox__kinovaGen3.urdf"), {"sensors": {"wrench": None}}
    healthy = bench.simulate(urdf, 40, rate=200, **options)
    still = {"kind": "waypoints", "points": [healthy.position[3000].round(3).tolist()]}
    pushes = [
        {"kind": "push", "axes": [axis], "size": 40, "start": at, "end": at + 0.6}
        for axis, at in zip("xyz", (3, 6, 9), strict=True)
    ]
    run = bench.simulate(urdf, 12, rate=200, episode=2, trajectory=still, faults=pushes, **options)
    monitor = watch(calibrate([healthy], load_robot(urdf)), run)
    assert ([each.kind for each in monitor.findings], monitor.problems) == (["contact"] * 3, [])


def test_a_push_on_a_link_names_that_link(puma, watch):
    link = next(iter(puma.robot.bodies[3].frames))
    run = puma.run(f"{{kind: push, axes: [z], size: -300, link: {link}, start: 3, end: 3.6}}")
    assert [(each.kind, each.link) for each in watch(puma.model, run).findings] == [("contact", link)]


def test_a_model_that_cannot_feel_a_push_says_so(scara):
    blind = calibrate([scara.runs[0].with_signal("wrench", None)])
    assert any("contact" in item.kinds for item in blind.unobservable)
    assert not any("contact" in item.kinds for item in scara.model.unobservable)


@pytest.mark.parametrize(("kind", "size", "unit"), [("friction", 6, "N·m"), ("torque_loss", 0.3, "fraction")])
def test_a_worn_drive_is_not_blamed_on_its_sensor(puma, watch, kind, size, unit):
    (finding,) = watch(
        puma.model, puma.run(f"{{kind: {kind}, joints: [shoulder], size: {size}, start: 3}}")
    ).findings
    assert (finding.kind, finding.joints, finding.unit) == (kind, ("shoulder",), unit)
    assert finding.size == pytest.approx((size,), rel=0.1) and finding.onset == pytest.approx(3, abs=0.2)
    if kind == "torque_loss":
        assert finding.alternatives == ("gain",) and "current clamp" in finding.advice


@pytest.mark.parametrize(
    ("signal", "channel", "kind", "size"),
    [
        ("effort", "joints: [shoulder]", "delay", 0.2),
        ("effort", "joints: [shoulder]", "delay", 1.0),
        ("effort", "joints: [shoulder]", "quantization", 3),
        ("effort", "joints: [elbow]", "spike", 20),
        ("wrench", "axes: [fz]", "noise", 2.1),
        ("wrench", "axes: [fz]", "noise", 20),
        ("wrench", "axes: [fz]", "bias", -12),
    ],
)
def test_a_faulty_load_sensor_gets_its_own_kind(scara, watch, inject, signal, channel, kind, size):
    run = inject(scara.run(), f"{{kind: {kind}, signal: {signal}, {channel}, size: {size}, start: 3}}")
    (finding,) = watch(scara.model, run).findings
    assert (finding.signal, finding.kind) == (signal, kind)
    assert finding.size == pytest.approx((size,), rel=0.25)


@pytest.mark.parametrize(
    ("first", "second", "kinds"),
    [
        (
            "kind: bias, signal: effort, joints: [elbow], size: 4",
            "kind: bias, signal: effort, joints: [elbow], size: 6",
            ["bias", "bias"],
        ),
        (
            "kind: friction, joints: [elbow], size: 3",
            "kind: bias, signal: effort, joints: [elbow], size: 8",
            ["friction", "bias"],
        ),
        (
            "kind: payload, size: 1",
            "kind: bias, signal: effort, joints: [elbow], size: 8",
            ["payload", "bias"],
        ),
    ],
)
def test_a_second_fault_is_not_hidden_by_the_first(puma, found, first, second, kinds):
    run = puma.run(f"{{{first}, start: 2}}", f"{{{second}, start: 13}}", seconds=20)
    assert [finding[1] for finding in found(puma.model, run)] == kinds


@pytest.mark.parametrize("end", [7, 16])
def test_the_end_of_a_bias_closes_its_finding(puma, watch, inject, end):
    fault = f"{{kind: bias, signal: effort, joints: [elbow], size: 6, start: 3, end: {end}}}"
    (finding,) = watch(puma.model, inject(puma.run(seconds=20), fault)).findings
    assert (finding.kind, finding.end) == ("bias", pytest.approx(end, abs=0.1))


def test_a_retare_is_named(puma, watch):
    run = puma.run()
    run.wrench[600:] -= run.wrench[600] + [0.03, -0.02, 0.04, 0.001, -0.002, 0.001]
    monitor = watch(puma.model, run)
    assert (monitor.findings, [problem.kind for problem in monitor.problems]) == ([], ["wrench_retared"])


def test_a_wrench_that_stops_coming_is_no_stuck_sensor(puma, found):
    assert found(puma.model, puma.run().take(slice(None), slice(500))) == []


@pytest.mark.parametrize("word", ["gravity", "frame", "sign"])
def test_a_log_with_another_convention_is_refused(puma, watch, word):
    run, model = puma.run(), puma.robot.pinocchio()
    data, tip = model.createData(), model.getFrameId(puma.robot.tip)
    for row, position in enumerate(run.position):
        pin.framesForwardKinematics(model, data, position)
        if word == "gravity":
            run.effort[row] -= pin.computeGeneralizedGravity(model, data, position)
        else:
            turn = data.oMf[tip].rotation if word == "frame" else -np.eye(3)
            run.wrench[row] = (run.wrench[row].reshape(2, 3) @ turn.T).ravel()
    monitor = watch(puma.model, run)
    assert monitor.findings == []
    assert [word in each.message for each in monitor.problems if each.kind.endswith("_mismatch")] == [True]


def test_the_condition_gives_friction_backlash_and_payload(puma):
    changes = (
        "friction, joints: [shoulder], size: 3",
        "payload, size: 0.5",
        "gear_backlash, joints: [waist], size: 0.002",
    )
    new, worn = (
        measure_condition(puma.model, puma.run(*faults, seconds=30).split([1000]))
        for faults in ((), [f"{{kind: {each}}}" for each in changes])
    )
    assert worn.friction["shoulder"].value - new.friction["shoulder"].value == pytest.approx(3, rel=0.1)
    assert (worn.backlash["waist"].value, worn.payload.value) == pytest.approx((0.002, 0.5), rel=0.2)
    assert abs(new.payload.value) < 4 * new.payload.error < 0.1
    assert measure_condition(puma.model, [puma.runs[0].between(0, 1)]).payload is None


@settings(max_examples=12)
@given(
    st.lists(
        st.tuples(
            st.integers(0, 8),
            st.integers(0, 700),
            st.integers(1, 400),
            st.sampled_from([0.0, 3.0, -40.0, np.nan]),
            st.booleans(),
        ),
        min_size=1,
        max_size=4,
    ),
    st.integers(5, 300),
)
def test_any_damage_to_the_loads_gives_sound_findings_in_any_cutting(scara, watch, edits, block):
    run = scara.runs[0].between(0, 8)
    loads = np.hstack([run.effort, run.wrench])
    for column, first, count, value, added in edits:
        loads[first : first + count, column] = value + (loads[first : first + count, column] if added else 0)
    run = replace(run, effort=loads[:, :3], wrench=loads[:, 3:])
    findings = watch(scara.model, run).findings
    cut = watch(scara.model, *run.split(range(block, len(run), block))).findings
    assert [(each.time, each.kind, each.joints) for each in cut] == [
        (each.time, each.kind, each.joints) for each in findings
    ]
    for each in findings:
        assert np.isfinite(each.size).all() and (each.onset or 0) <= min(each.time, each.end or np.inf)


PLUGIN = '''
from typing import Literal

import numpy as np

from bench.diagnosis.cause import CAUSES, Cause
from bench.diagnosis.evidence.loads import Signature
from bench.faults import KINDS, SensorFault


@KINDS.register("hum")
class Hum(SensorFault):
    """Adds a wave of 0.5 Hz."""

    kind: Literal["hum"] = "hum"

    def corruptor(self, rng):
        return lambda values, age, size: values + size * np.cos(np.pi * age)


@CAUSES.register("hum")
class HumCause(Cause):
    kind = "hum"
    advice = "Look for what hums."

    @classmethod
    def in_loads(cls, evidence):
        waves = np.column_stack([np.cos(np.pi * evidence.time), np.sin(np.pi * evidence.time)])
        effect = np.ones_like(evidence.residual)[..., None] * waves[:, None]
        yield Signature(effect, "It hums.", 2, lambda sizes, age: np.hypot(*sizes), by_channel=True)
'''


def test_a_new_fault_kind_and_its_diagnosis_take_one_module(scara, watch, inject, tmp_path, monkeypatch):
    (tmp_path / "hum_plugin.py").write_text(PLUGIN)
    (info := tmp_path / "hum-1.dist-info").mkdir()
    (info / "METADATA").write_text("Name: hum\nVersion: 1\n")
    (info / "entry_points.txt").write_text(
        "[bench.faults]\nhum = hum_plugin\n[bench.causes]\nhum = hum_plugin\n"
    )
    for registry in (KINDS, CAUSES):
        monkeypatch.setattr(registry, "_entries", registry.all())
        monkeypatch.setattr(registry, "_complete", False)
    monkeypatch.syspath_prepend(tmp_path)
    run = inject(scara.run(), "{kind: hum, signal: effort, joints: [elbow], size: 3, start: 3}")
    assert [
        replace(each, time=0, onset=None, uncertainty=(), size=())
        for each in watch(scara.model, run).findings
    ] == [
        bench.Finding(
            joints=("elbow",),
            signal="effort",
            kind="hum",
            evidence="It hums.",
            unit="N·m",
            advice="Look for what hums.",
        )
    ]


@pytest.mark.parametrize(
    ("fault", "expected"),
    [
        ("spike, signal: effort, joints: [wrist_roll], size: 3", ("effort", "spike", "wrist_roll")),
        ("stuck, signal: effort, joints: [shoulder], size: 3", ("effort", "stuck", "shoulder")),
        ("gain, signal: wrench, axes: [fx], size: 5", ("wrench", "gain", "fx")),
        ("delay, signal: wrench, axes: [fx], size: 1.5", ("wrench", "delay", "fx")),
    ],
)
def test_a_fault_of_a_load_leaves_no_second_finding_behind(puma, found, inject, fault, expected):
    assert found(puma.model, inject(puma.run(seconds=16), f"{{kind: {fault}, start: 3}}")) == [expected]
