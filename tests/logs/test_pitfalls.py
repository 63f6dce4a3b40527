"""What real recordings suffer from, through the guard and on to a verdict."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bench.core.samples import Samples, concatenate
from bench.diagnosis.calibration import calibrate
from bench.stream.guard import StreamGuard


def rows(samples, index):
    return samples.take(index, index)


def edited(samples, where, value, signals=("position", "velocity", "effort", "wrench")):
    for signal in signals:
        values = samples.signals[signal].copy()
        values[where] = value(values) if callable(value) else value
        samples = samples.with_signal(signal, values)
    return samples


def restamped(samples, where, value):
    time = samples.time.copy()
    time[where] = value
    return replace(samples, time=time, wrench_time=time)


def with_zero_publisher(samples, first=5):
    zeros = Samples(
        samples.time[first::10] - 0.004, samples.joints, np.zeros_like(samples.position[first::10])
    )
    both = concatenate([samples, zeros])
    return both.take(np.argsort(both.time), slice(None))


def misframed(samples):
    junk = np.random.default_rng(0).choice([0, 1.5, -2.4, 253], (8, 3))
    junk[[2, 5], 1] = 1e100
    return edited(samples, slice(400, 408), junk, ("position", "velocity", "effort"))


def dithering(velocity):
    return np.arange(len(velocity) - 390).clip(max=11)[:, None] % 2 * 0.024


DEFECTS = {
    "gap": (lambda s: rows(s, np.r_[:400, 500 : len(s)]), "gap"),
    "short gap": (lambda s: rows(s, np.r_[:400, 408 : len(s)]), "gap"),
    "zero stamps": (lambda s: restamped(s, slice(400, 420), 0.0), "zero_stamps"),
    "one zero stamp": (lambda s: restamped(s, 400, 0.0), "zero_stamps"),
    "frozen stamps": (lambda s: restamped(s, slice(400, 450), s.time[399]), "repeated_stamps"),
    "one repeated stamp": (lambda s: restamped(s, 400, s.time[399]), "repeated_stamps"),
    "every row twice": (lambda s: rows(s, np.repeat(np.arange(len(s)), 2)), "repeated_stamps"),
    "rows out of order": (lambda s: rows(s, np.r_[:400, 401, 400, 402 : len(s)]), "backward_stamps"),
    "a looping bag": (lambda s: rows(s, np.r_[:600, :600]), "backward_stamps"),
    "NaN rows": (lambda s: edited(s, slice(400, 410), np.nan), "corrupt_rows"),
    "NaN stamps": (lambda s: restamped(s, slice(400, 403), np.nan), "corrupt_rows"),
    "absurd rows": (lambda s: edited(s, slice(400, 403), 1e100), "corrupt_rows"),
    "infinite first row": (lambda s: edited(s, 0, np.inf), "corrupt_rows"),
    "misframed packets": (misframed, "corrupt_rows"),
    "two publishers": (with_zero_publisher, "two_publishers"),
    "two publishers, zeros first": (lambda s: with_zero_publisher(s, 0), "two_publishers"),
    "frozen for good": (lambda s: edited(s, slice(400, None), lambda v: v[399]), "frozen"),
    "frozen for a while": (lambda s: edited(s, slice(400, 450), lambda v: v[399]), "frozen"),
}


@pytest.fixture(scope="module")
def model(motion):
    return calibrate([motion(20, seed=seed) for seed in range(1, 6)])


def judge(model, samples):
    monitor = model.monitor()
    monitor.feed(samples)
    monitor.finish()
    return monitor.findings, monitor.problems


def guarded(blocks):
    guard = StreamGuard()
    checked = [guard.feed(block) for block in blocks]
    guard.finish()
    return (
        concatenate([c.samples for c in checked]),
        np.concatenate([c.starts for c in checked]),
        guard.problems,
    )


def test_a_clean_stream_passes_whole(motion, model, same):
    samples, starts, problems = guarded([motion(10)])
    same(samples, motion(10))
    assert (np.flatnonzero(starts).tolist(), problems) == ([0], [])
    assert judge(model, motion(10)) == ([], [])


@pytest.mark.parametrize("defect", DEFECTS)
def test_a_defect_is_named_and_raises_no_sensor_alarm(motion, model, defect):
    spoil, kind = DEFECTS[defect]
    findings, problems = judge(model, spoil(motion(10)))
    assert findings == []
    assert [problem.kind for problem in problems if problem.kind != "gap" or kind == "gap"] == [kind]
    assert any(problem.fatal for problem in problems) == (kind == "frozen")


@pytest.mark.parametrize(
    "defect", [name for name in DEFECTS if name not in ("frozen for good", "a looping bag")]
)
def test_a_fault_after_a_defect_is_still_found(motion, model, defect):
    faulty = edited(motion(10), np.s_[700:, 1], lambda values: values[700:, 1] + 0.01, ["position"])
    findings, _ = judge(model, DEFECTS[defect][0](faulty))
    assert [(finding.joints, finding.signal) for finding in findings] == [(("shoulder",), "position")]
    assert findings[0].time - faulty.time[700] < 0.05


@given(
    st.lists(st.sampled_from(sorted(DEFECTS)), min_size=1, max_size=2),
    st.sets(st.integers(390, 460) | st.integers(0, 40)),
)
def test_any_cutting_gives_the_same_rows_and_problems(motion, defects, cuts):
    parts = [DEFECTS[defect][0](motion(7, start=1000 + 20 * index)) for index, defect in enumerate(defects)]
    stream = concatenate(parts).with_signal("wrench", None)
    (whole, starts, problems), cut = guarded([stream]), guarded(stream.split(sorted(cuts)))
    np.testing.assert_array_equal(cut[0].position, whole.position)
    np.testing.assert_array_equal(cut[1], starts)
    assert set(cut[2]) == set(problems)


def test_exactly_the_misframed_rows_are_named(motion):
    samples, starts, (problem,) = guarded([misframed(motion(10)).with_signal("wrench", None)])
    np.testing.assert_array_equal(samples.time, np.delete(motion(10).time, range(400, 408)))
    assert (problem.count, "rows 401 to 408" in problem.message, bool(starts[400])) == (8, True, True)


@pytest.mark.parametrize(
    "change",
    [
        lambda s: edited(s, np.s_[400:, :], lambda v: v[400:] + 1.5, ["position"]),
        lambda s: edited(s, np.s_[400:, :], lambda v: v[400:] - 2 * np.pi, ["position"]),
        lambda s: edited(s, np.s_[400:, :], lambda v: v[399], ["position"]),
        lambda s: edited(s, np.s_[400:410, 0], np.nan, ["position"]),
        lambda s: edited(s, np.s_[400:], np.nan, ["wrench"]),
        lambda s: edited(edited(s, np.s_[400:], lambda v: v[399]), np.s_[399:], 0.0, ["velocity"]),
        lambda s: edited(edited(s, np.s_[390:], lambda v: v[390]), np.s_[390:], dithering, ["velocity"]),
        lambda s: edited(s, np.s_[:], 0.0, ["position", "velocity", "effort"]),
    ],
    ids=[
        "huge step",
        "wrap",
        "stuck encoders",
        "dropout",
        "wrench dropout",
        "rest",
        "rest with a count of velocity",
        "rest at zero",
    ],
)
def test_faults_and_rest_are_not_defects_of_the_recording(motion, same, change):
    samples, _, problems = guarded([change(motion(10))])
    same(samples, change(motion(10)))
    assert problems == []


def test_positions_alone_can_freeze(motion):
    frozen = edited(motion(10), slice(400, None), lambda values: values[399])
    _, _, problems = guarded([Samples(frozen.time, frozen.joints, frozen.position)])
    assert [(problem.kind, problem.time) for problem in problems] == [("frozen", frozen.time[400])]


@pytest.mark.parametrize(
    "spoil",
    [
        lambda s: restamped(s, slice(None), 0.0),
        lambda s: rows(s, slice(1)),
        lambda s: edited(s, slice(400, None), np.nan),
        lambda s: restamped(s, slice(400, None), s.time[399]),
    ],
    ids=["no stamps", "one row", "lost for good", "stamps frozen for good"],
)
def test_no_data_is_never_healthy(motion, model, spoil):
    findings, problems = judge(model, spoil(motion(10)))
    assert findings == []
    assert any(problem.fatal for problem in problems)


@pytest.mark.parametrize("value", [0.0, np.nan])
def test_a_signal_that_is_dead_from_the_start_is_not_provided(motion, value):
    runs = [edited(motion(20, seed=seed), slice(None), value, ["effort"]) for seed in range(5)]
    assert judge(calibrate(runs[1:]), runs[0]) == ([], [])


@pytest.mark.parametrize(("missing", "kinds"), [(2, []), (3, ["dropout"])])
def test_a_channel_missing_for_three_samples_is_a_dropout(motion, model, missing, kinds):
    findings, _ = judge(model, edited(motion(10), np.s_[400 : 400 + missing, 2], np.nan, ["velocity"]))
    assert [finding.kind for finding in findings] == kinds


def test_corrupt_rows_teach_a_calibration_nothing(motion, model):
    spoilt = calibrate([misframed(motion(20, seed=seed)) for seed in range(1, 6)])
    faulty = edited(motion(10), np.s_[700:, 1], lambda values: values[700:, 1] + 0.002, ["position"])
    assert [finding.joints for finding in judge(spoilt, faulty)[0]] == [("shoulder",)]


@pytest.mark.parametrize(
    "change",
    [
        lambda s: edited(s, np.s_[400:], lambda v: v[400:] - v[:400].mean(axis=0), ["wrench"]),
        lambda s: edited(s, np.s_[400:500], 0.0, ["wrench"]),
    ],
    ids=["re-tare", "unavailable"],
)
def test_a_wrench_that_steps_to_zero_is_neither_contact_nor_a_dead_sensor(motion, model, change):
    assert judge(model, change(motion(10)))[0] == []
