from pathlib import Path

import bench
from bench.experiments.motion import MotionSetup
from bench.faults import parse_fault

SAMPLE = Path(__file__).parent / "v1" / "monitor_scara.model"


def test_a_version_1_monitor_still_judges_the_arm_it_was_calibrated_on():
    model = bench.load_model(SAMPLE)
    step = parse_fault("{kind: bias, signal: position, joints: [elbow], size: 0.002, start: 2}")
    payload = parse_fault("{kind: payload, size: 1, start: 7}")
    monitor = model.monitor()
    monitor.feed(MotionSetup(robot="scara").stage(5).simulate(0, 12, [step, payload]))
    assert [(each.kind, each.joints) for each in monitor.findings] == [("bias", ("elbow",)), ("payload", ())]
    assert model.profile == {"effort_unit": "Nm"} and model.unobservable


def test_a_version_2_monitor_feels_a_push_in_the_efforts():
    monitor = bench.load_model(Path(__file__).parent / "v2" / "monitor_scara.model").monitor()
    stage = MotionSetup(robot="scara", plant={"tool_mass": 1.5, "tool_center": (0.02, 0.03, 0.08)}).stage(7)
    run = stage.simulate(0, 6, [parse_fault("{kind: push, axes: [x], size: 40, start: 3, end: 3.5}")])
    monitor.feed(run.with_signal("wrench", None))
    assert [each.kind for each in monitor.findings] == ["contact"]
