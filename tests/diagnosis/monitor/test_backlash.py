"""Play in a simulated gear, in the closed loop: crossed cleanly, held on one flank, or rattling."""

import pytest

from bench.diagnosis.causes.gear_backlash import LONGEST_CROSSING


@pytest.mark.parametrize(
    ("arm", "joint", "width", "words"),
    [
        ("puma", "waist", 0.01, "crossed a gap"),
        ("puma", "flange_roll", 0.004, "crossed a gap"),  # its light link takes up the play in one row
        ("scara", "lift", 0.008, "kept it on that flank"),
        ("scara", "shoulder", 0.004, "rattled"),
    ],
)
def test_backlash_is_one_finding_with_its_width(request, watch, arm, joint, width, words):
    arm = request.getfixturevalue(arm)
    run = arm.run(f"{{kind: gear_backlash, joints: [{joint}], size: {width}, start: 2}}", seconds=9)
    (finding,) = watch(arm.model, run).findings
    assert (finding.kind, finding.joints) == ("gear_backlash", (joint,)) and words in finding.evidence
    assert finding.size[0] == pytest.approx(width, rel=0.3)
    assert 2 <= finding.time < 2 + LONGEST_CROSSING


@pytest.mark.parametrize(
    "fault",
    [
        "kind: noise, signal: velocity, size: 0.2",
        "kind: spike, signal: velocity, size: 0.3, period: 0.5",
        "kind: bias, signal: velocity, size: 0.05, end: 2.2",
        "kind: bias, size: 0.005, ramp: 0.08",
        "kind: stuck, size: 0.05",
    ],
)
def test_a_faulty_sensor_that_shakes_the_motor_is_no_backlash(scara, found, fault):
    findings = found(scara.model, scara.run(f"{{{fault}, joints: [shoulder], start: 2}}", seconds=7))
    assert findings and "gear_backlash" not in [kind for _, kind, *_ in findings]
