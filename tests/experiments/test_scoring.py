from dataclasses import replace

import pytest

from bench.core.findings import Event, Finding
from bench.experiments.scoring import METRICS, Score, match, score


def fault(joints="a", start=4.0, end=None, kind="bias", signal="position"):
    return Event(start, end, tuple(joints), signal, kind)


def found(joints="a", time=4.03, kind="bias", signal="position"):
    return Finding(time, tuple(joints), signal, kind)


PAYLOAD = fault("", kind="payload", signal=None)

CASES = {
    "exact": ([fault("ab")], [found("ba")], (1, 0.03, 0)),
    "one joint too many": ([fault()], [found("ab")], (0, 0.03, 1)),
    "a healthy joint named later": ([fault()], [found(), found("ab", 9)], (1, 0.03, 1)),
    "fifty minutes late": ([fault()], [found(time=3004)], (0, 3000, 0)),
    "one joint at a time": ([fault("ab")], [found("a"), found("b", 4.1)], (0, 0.03, 0)),
    "missed": ([fault()], [], (0, None, 0)),
    "before the fault": ([fault()], [found(time=3.99)], (0, None, 1)),
    "wrong joint": ([fault()], [found("b")], (0, None, 1)),
    "wrong joint first": ([fault()], [found("b"), found("a", 4.5)], (0, 0.5, 1)),
    "an earlier alarm does not spoil it": ([fault()], [found("b", 1), found()], (1, 0.03, 1)),
    "the step back at its end": ([fault(end=5)], [found(), found(time=5.01)], (1, 0.03, 0)),
    "long after its end": ([fault(end=5)], [found(time=7)], (0, None, 1)),
    "two faults share a finding": ([fault("a"), fault("b")], [found("ab")], (1, 0.03, 0)),
    "a newer fault's finding": ([fault(start=1), fault()], [found()], (0.5, None, 0)),
    "an old joint named again": ([fault(start=1), fault("b")], [found(time=1), found("ab")], (0.5, 0.03, 0)),
    "payload": ([PAYLOAD], [found("ab", kind="payload", signal="effort")], (1, 0.03, 0)),
    "payload blamed on a sensor": ([PAYLOAD], [found(signal="effort")], (0, None, 1)),
    "payload does not redeem a sensor": ([PAYLOAD, fault()], [found(kind="payload")], (0.5, None, 0)),
    "payload blamed on a joint": ([PAYLOAD], [found(kind="joint_zero", signal="effort")], (0, None, 1)),
    "healthy": ([], [], (None, None, 0)),
    "healthy with an alarm": ([], [found()], (None, None, 1)),
}


@pytest.mark.parametrize(("events", "findings", "expected"), CASES.values(), ids=CASES)
def test_metrics(events, findings, expected):
    metrics = score(findings, events).metrics()
    assert (metrics["isolation_rate"], metrics["detection_delay"], metrics["false_alarms"]) == expected


@pytest.mark.parametrize(
    ("event", "finding", "identified"),
    [
        (fault(), found(), True),
        (fault(), found(kind="unknown"), False),
        (fault(), found(signal="velocity"), False),
        (fault(), found("ab"), False),
        (fault(kind="drift"), found(signal="velocity"), True),
        (PAYLOAD, found(kind="payload", signal="effort"), True),
        (fault(kind="gain"), replace(found(), alternatives=("gain",)), True),
        (fault(kind="gain"), replace(found(), alternatives=("gain", "drift")), False),
        (PAYLOAD, found(kind="contact", signal="wrench"), False),
    ],
)
def test_identification_needs_joints_signal_and_kind(event, finding, identified):
    assert match([finding], [event]).faults[0].identified is identified


def test_episodes_add_up():
    quick, slow = score([found(time=4.01)], [fault()], 900), score([found("b", 1), found()], [fault()], 900)
    metrics = sum([quick, slow], Score()).metrics()
    assert metrics.keys() == METRICS.keys()
    assert (metrics["detection_delay"], metrics["mean_detection_delay"]) == pytest.approx((0.03, 0.02))
    assert metrics["false_alarms_per_hour"] == 2
    with_a_miss = (quick + slow + score([], [fault()])).metrics()
    assert with_a_miss["detection_delay"] is None and with_a_miss["isolation_rate"] == 2 / 3


def test_a_late_finding_counts_only_under_a_deadline_that_allows_it():
    late = [found(time=64)]
    assert score(late, [fault()]).metrics()["detection_rate"] == 0
    assert score(late, [fault()], within=60).metrics()["identification_rate"] == 1
