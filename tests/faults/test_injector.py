import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bench.core.errors import InputError
from bench.core.findings import Event
from bench.core.samples import Samples
from bench.faults import Injector, check_faults, parse_fault

JOINTS = ("shoulder", "elbow")


def zeros(first, last):
    return Samples(np.arange(first, last, dtype=float), JOINTS, np.zeros((last - first, 2)))


def test_faults_are_added_and_cleared_while_running():
    injector = Injector([], JOINTS)
    assert not injector.apply(zeros(100, 103)).position.any()
    injector.add(parse_fault("{kind: bias, joints: [elbow, shoulder], size: [1, 2], start: 1}"), now=103)
    injector.add(parse_fault("{kind: bias, joints: [elbow], size: 9, start: 5}"), now=103)
    assert injector.apply(zeros(103, 106)).position.tolist() == [[0, 0], [2, 1], [2, 1]]
    injector.clear(106)
    assert not injector.apply(zeros(106, 120)).position.any()
    assert injector.events == [Event(104, 106, ("elbow", "shoulder"), "position", "bias")]
    assert injector.next_active(106) == np.inf


def test_the_wrench_follows_its_own_stamps():
    block = Samples(np.arange(2.0), JOINTS, wrench=np.zeros((4, 6)), wrench_time=np.arange(4) / 2)
    injector = Injector([parse_fault("kind: bias, signal: wrench, axes: [fz], size: 5, start: 0.5")], JOINTS)
    assert injector.apply(block).wrench[:, 2].tolist() == [0, 5, 5, 5]
    assert injector.events == [Event(0.5, None, ("fz",), "wrench", "bias")]


def test_a_random_fault_does_not_depend_on_the_other_faults():
    elbow, shoulder = (parse_fault(f"kind: noise, joints: [{joint}], size: 1") for joint in JOINTS[::-1])
    alone = Injector([elbow], JOINTS).apply(zeros(0, 9)).position
    both = Injector([shoulder, elbow], JOINTS).apply(zeros(0, 9)).position
    assert (alone[:, 1] == both[:, 1]).all() and (both[:, 0] != both[:, 1]).all()


@pytest.mark.parametrize(
    ("spec", "cause"),
    [
        ("{kind: bais, joints: [elbow], size: 1}", "did you mean 'bias'"),
        ("{kind: bias, joint: [elbow], size: 1}", "did you mean 'joints'"),
        ("{kind: bias, joints: [elbow]}", "'size' is required"),
        ("{kind: bias, size: 1}", "name the joints"),
        ("{kind: bias, joints: [elbow], size: .nan}", "size"),
        ("{kind: bias, joints: [elbow], size: true}", "size"),
        ("{kind: bias, joints: [elbow], size: [1, 2]}", "list of 1"),
        ("{kind: bias, joints: [elbow, elbow], size: 1}", "named twice"),
        ("{kind: bias, joints: [elbow], size: 1, start: 2, end: 2}", "not after its start"),
        ("{kind: bias, joints: [elbow], size: 1, start: -1}", "start"),
        ("{kind: bias, signal: wrench, joints: [elbow], size: 1}", "axes: [fz]"),
        ("{kind: bias, axes: [fz], size: 1}", "only the wrench"),
        ("{kind: delay, joints: [elbow], size: -1}", "cannot be negative"),
        ("{kind: spike, joints: [elbow], size: 1, ramp: 1}", "give it a period"),
        ("{kind: bias, joints: [elbow", "not valid YAML"),
        ("", "'kind'"),
    ],
)
def test_a_bad_spec_is_refused_with_its_cause(spec, cause):
    with pytest.raises(InputError) as refusal:
        parse_fault(spec)
    assert str(refusal.value).startswith("--fault") and cause in str(refusal.value)


@pytest.mark.parametrize(
    ("spec", "key", "cause"),
    [
        ("kind: bias, joints: [elbo], size: 1", "joints", "did you mean 'elbow'"),
        ("kind: joint_zero, joints: [wrist], size: 1", "joints", "unknown joint"),
        ("kind: bias, joints: [elbow], size: 1, start: 10", "start", "ends at 10 s"),
        ("kind: stuck, joints: [elbow], signal: effort", "signal", "no effort signal"),
    ],
)
def test_a_fault_that_could_never_act_is_refused_at_its_key(spec, key, cause):
    with pytest.raises(InputError, match=cause) as refusal:
        check_faults([parse_fault("kind: payload, size: 1"), parse_fault(spec)], JOINTS, 10, ["position"])
    assert refusal.value.key == ("faults", 1, key)


WORDS = [
    "kind:",
    "size:",
    "joints:",
    "ramp:",
    "axes:",
    "bias",
    "stuck",
    "base",
    "[",
    "]",
    "{",
    "}",
    ",",
    "elbow",
    "1",
    "-1",
    "1e999",
    "null",
    "&",
    "*",
    "!",
    "'",
]


@given(st.lists(st.sampled_from(WORDS), max_size=6).map(" ".join))
def test_any_text_gives_a_fault_or_a_refusal(tail):
    try:
        assert parse_fault(f"kind: stuck, joints: [elbow], {tail}").kind == "stuck"
    except InputError as error:
        assert error.where.startswith("--fault")
