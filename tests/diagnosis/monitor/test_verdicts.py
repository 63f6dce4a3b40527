"""What was not watched is not healthy, wrong units are refused, and the stream's defects blame no sensor."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import bench
from bench.core.errors import InputError
from bench.core.samples import JOINT_SIGNALS, SIGNALS, Samples, concatenate
from bench.diagnosis.calibration import calibrate
from bench.diagnosis.reporting.verdict import Record, judge


@pytest.fixture(scope="module")
def today(puma):
    return puma.run(seconds=20)


@pytest.fixture(scope="module")
def verdict(watch):
    """verdict(model, *blocks) gives the result."""
    return lambda model, *blocks, **options: judge("log", model, watch(model, *blocks), **options)


def edited(run, signals, where, value):
    for signal in [signals] if isinstance(signals, str) else signals:
        values = run.signals[signal].copy()
        values[where] = value(values) if callable(value) else value
        run = run.with_signal(signal, values)
    return run


def scaled(run, signals, factor, where=slice(None)):
    return edited(run, signals, where, lambda values: values[where] * factor)


def rows(run, index):
    return run.take(index, index)


def stamped(run, time):
    return replace(run, time=time, wrench_time=time)


def positions(run):
    return Samples(run.time, run.joints, run.position)


def named(result):
    return [(each.signal, each.kind, *each.joints) for each in result.outcome.details["findings"]]


def said(result):
    return " ".join(f"{each.kind} {each.message}" for each in result.outcome.details["problems"])


def test_a_healthy_log_is_judged_throughout(puma, today, verdict):
    result = verdict(puma.model, today)
    assert (result.exit_code, said(result)) == (0, "")
    assert result.outcome.details["judged"] == dict.fromkeys(SIGNALS, 1.0)


@settings(max_examples=80)
@given(
    st.sampled_from([*SIGNALS, JOINT_SIGNALS, SIGNALS]),
    st.sampled_from([slice(None), slice(1), slice(2, 3), slice(5, 6)]),
    st.sampled_from(["hide", "freeze", "zero", "absurd", "garbage", "scatter"]),
    st.floats(0, 1),
    st.floats(0.101, 1),
)
def test_a_signal_spoilt_for_a_tenth_of_the_log_is_never_healthy(
    puma, today, verdict, signals, columns, damage, place, share
):
    count = int(np.ceil(share * len(today)))
    first, rng = int(place * (len(today) - count)), np.random.default_rng(count)
    span = (
        np.sort(rng.permutation(len(today))[:count]) if damage == "scatter" else slice(first, first + count)
    )
    value = {
        "freeze": lambda values: values[first, columns],
        "zero": 0.0,
        "absurd": 1e100,
        "garbage": lambda values: rng.normal(0, 3, values[span, columns].shape),
    }.get(damage, np.nan)
    try:
        assert verdict(puma.model, edited(today, signals, (span, columns), value)).exit_code in (1, 3)
    except InputError as error:
        assert "profile" in str(error) or "calibrate" in str(error)


@pytest.mark.parametrize(
    ("spoil", "signal", "share"),
    [
        (lambda run: run.take(slice(300), slice(None)), "position", 0.15),
        (lambda run: run.take(slice(None), slice(800)), "wrench", 0.4),
        (lambda run: run.take(slice(1000), slice(1000, None)), "wrench", 0.5),
        (lambda run: edited(run, "wrench", np.s_[800:], 0), "wrench", 0.4),
        (lambda run: edited(run, SIGNALS, np.s_[200:1800], np.nan), "effort", 0.2),
        (lambda run: edited(run, "velocity", np.s_[:], 0), "velocity", 0),
        (lambda run: rows(run, np.r_[:400, 400:2000:8]), "position", 0.2),
        (lambda run: stamped(run, np.minimum(run.time, 10)), "position", 0.5),
    ],
    ids=["joints stop", "wrench stops", "take turns", "zeros", "NaN", "placeholder", "rate", "clock stops"],
)
def test_the_judged_share_is_the_time_that_a_signal_was_usable(puma, today, verdict, spoil, signal, share):
    result = verdict(puma.model, spoil(today))
    assert result.outcome.details["judged"][signal] == pytest.approx(share, abs=0.03)
    assert result.exit_code in (1, 3) and signal in said(result)


def test_one_row_that_repeats_from_the_start_is_not_judged(puma, today, verdict):
    still = edited(edited(today, SIGNALS, np.s_[:], lambda values: values[0]), "velocity", np.s_[:], 0)
    result = verdict(puma.model, still)
    assert (result.exit_code, max(result.outcome.details["judged"].values())) == (3, 0)


def test_the_message_names_the_signal_and_the_span_and_it_can_be_left_out(puma, today):
    dead = edited(today, "wrench", np.s_[800:], 0)
    result = bench.diagnose(dead, puma.model).result
    assert f"no usable wrench from t = {today.time[799]:.3f} s to {today.time[-1]:.3f} s" in said(result)
    diagnosis = bench.diagnose(dead, puma.model, ignore=["wrench"])
    assert (diagnosis.exit_code, list(diagnosis.judged)) == (0, list(JOINT_SIGNALS))


def test_a_wrench_that_is_unavailable_for_a_moment_is_named(puma, today, verdict):
    result = verdict(puma.model, edited(today, "wrench", np.s_[800:850], 0))
    assert result.exit_code == 0 and "wrench_unavailable" in said(result)


def test_a_pause_counts_live_but_not_in_a_log(puma, today, verdict):
    paused = rows(today, np.r_[:800, 1200:2000])
    assert verdict(puma.model, paused).exit_code == 0
    assert verdict(puma.model, paused, silence=0.0).outcome.details["judged"]["position"] == pytest.approx(
        0.8, abs=0.01
    )
    assert "no rows came for 5 s" in verdict(puma.model, today, silence=5.0).outcome.incomplete


def test_an_unset_first_stamp_does_not_begin_the_log(puma, today, verdict):
    result = verdict(puma.model, stamped(today, np.r_[0, 1.7e9 + today.time[1:]]), silence=0.0)
    assert (result.exit_code, result.outcome.details["start"]) == (0, 1.7e9 + today.time[1])


def test_a_reset_erases_neither_a_fault_nor_lost_time(puma, today, watch, verdict):
    first, second = today.split([1000])
    for spoil, code in (
        (lambda run: edited(run, "position", np.s_[500:, 1], lambda values: values[500:, 1] + 0.01), 1),
        (lambda run: edited(run, "wrench", np.s_[500:], 0), 3),
        (lambda run: run, 0),
    ):
        earlier = Record().including(watch(puma.model, spoil(first)))
        assert verdict(puma.model, second, earlier=earlier).exit_code == code


def test_a_users_detector_is_held_to_the_same_account(today, tmp_path):
    (tmp_path / "mine.py").write_text(
        "class Blind:\n def __init__(self, robot, rate): pass\n def feed(self, block): return []\n"
    )
    mine = f"{tmp_path}/mine.py:Blind"
    assert bench.diagnose(today, monitor=mine).exit_code == 0
    assert bench.diagnose(edited(today, SIGNALS, np.s_[600:], np.nan), monitor=mine).exit_code == 3
    with pytest.raises(InputError, match="degrees"):
        bench.diagnose(scaled(today, "position", 57.3), monitor=mine)


@pytest.mark.parametrize(("lost", "size"), [(3, 0.05), (8, 0.2), (8, -1), (30, 1)])
@pytest.mark.parametrize("alone", [False, True])
def test_a_jump_inside_a_gap_is_found(puma, today, verdict, lost, size, alone):
    run = edited(today, "position", np.s_[1000:, 3], lambda values: values[1000:, 3] + size * (1 + 2 * alone))
    model = calibrate(map(positions, puma.runs)) if alone else puma.model
    run = rows(positions(run) if alone else run, np.r_[: 1000 - lost // 2, 1000 + lost // 2 + 1 : 2000])
    assert named(verdict(model, run)) == [("position", "bias", today.joints[3])]


UNITS = {
    "degrees": (lambda run: scaled(run, ("position", "velocity"), 57.296), "position_unit: deg"),
    "counts": (lambda run: scaled(run, ("position", "velocity"), 4096), "counts"),
    "milliseconds": (lambda run: stamped(run, 1e3 * run.time), "time_unit: ms"),
    "rpm": (lambda run: scaled(run, "velocity", 9.549), "revolutions per minute"),
    "deg/s": (lambda run: scaled(run, "velocity", 57.296), "degrees"),
    "unsigned": (
        lambda run: edited(run, "velocity", np.s_[:, 2], lambda v: v[:, 2] % 1572.9),
        "velocity of elbow",
    ),
    "swapped": (lambda run: edited(run, "velocity", np.s_[:, 3:5], lambda v: v[:, [4, 3]]), "swapped"),
    "coupled": (
        lambda run: edited(run, "velocity", np.s_[:, 4], lambda v: v[:, 4] + 0.2 * v[:, 3]),
        "coupled",
    ),
}


@pytest.mark.parametrize("case", UNITS)
def test_input_that_is_not_what_it_claims_is_refused_with_the_cure(puma, today, verdict, case):
    spoil, words = UNITS[case]
    with pytest.raises(InputError, match=words):
        verdict(puma.model, spoil(today))
    for robot in (puma.robot, None):
        with pytest.raises(InputError, match=words):
            calibrate(map(spoil, puma.runs), robot)


def test_a_slide_far_outside_its_range_is_refused(scara, verdict):
    def lifted(run):
        return edited(run, "position", np.s_[:, 2], lambda values: values[:, 2] + 1)

    with pytest.raises(InputError, match="position of lift"):
        verdict(scara.model, lifted(scara.run()))
    with pytest.raises(InputError, match="position of lift"):
        calibrate(map(lifted, scara.runs), scara.robot)


def test_an_absurd_channel_is_named(puma, today, verdict):
    result = verdict(puma.model, edited(today, "velocity", np.s_[:, 2], lambda v: v[:, 2] % 1e8))
    assert result.exit_code == 3 and "the velocity of elbow reads 1e+08" in said(result)


def bunched(run, size, every, delay=0.0):
    time = run.time.copy()
    for row in range(200, len(run) - size - 1, every):
        time[row : row + size] = time[row + size - 1] + delay - 1e-4 * np.arange(size)[::-1]
    return stamped(run, time)


def with_second_publisher(run, pose):
    other = Samples(run.time[5::10] + 0.004, run.joints, np.tile(pose, (len(run) // 10, 1)))
    both = concatenate([run, other])
    return both.take(np.argsort(both.time), slice(None))


def resent(run, source):
    return stamped(rows(run, source), run.time[: len(source)])


DEFECTS = {
    "bunches of three": (lambda run: bunched(run, 3, 200), "bunched_stamps"),
    "late bunches of eight": (lambda run: bunched(run, 8, 150, delay=0.004), "bunched_stamps"),
    "always in bunches": (lambda run: bunched(run, 4, 4), "bunched_stamps"),
    "misframed": (lambda run: edited(run, "position", 1200, [0.3, 0.002, 0, 0, 5.4, 7.2]), "corrupt_rows"),
    "shifted by a column": (
        lambda run: edited(run, JOINT_SIGNALS, 700, lambda v: np.roll(v[700], 1)),
        "corrupt_rows",
    ),
    "garbage first row": (lambda run: edited(run, "position", 0, [2.3, 9, -4, 0, 5.4, 7.2]), "corrupt_rows"),
    "each row twice": (lambda run: resent(run, np.arange(2000) // 2 * 2), "resent_rows"),
    "each row five times": (lambda run: resent(run, np.arange(2000) // 5 * 5), "resent_rows"),
    "each row ten times": (lambda run: resent(run, np.arange(2000) // 10 * 10), "resent_rows"),
    "a slower robot clock": (lambda run: resent(run, np.sort(np.r_[:1995, 300:1800:300])), "resent_rows"),
    "a faster robot clock": (lambda run: resent(run, np.delete(np.arange(2000), np.r_[300:1800:300])), ""),
    "default pose": (lambda run: with_second_publisher(run, [0, -1.57, 0.8, 0, 0, 0]), "two_publishers"),
    "clock leaps": (lambda run: stamped(run, run.time + 0.2 * (run.time > 9)), "gap"),
}


@pytest.mark.parametrize("defect", DEFECTS)
def test_a_defect_of_the_stream_is_named_and_blames_no_sensor(puma, today, watch, verdict, defect):
    spoil, kind = DEFECTS[defect]
    run = spoil(today)
    result = verdict(puma.model, run)
    assert (named(result), kind in said(result)) == ([], True)
    assert result.exit_code == 0 or defect.startswith("each row")
    whole, cut = watch(puma.model, run), watch(puma.model, *run.split(range(1, len(run), 7)))
    assert (set(cut.problems), cut.judged) == (set(whole.problems), whole.judged)


@pytest.mark.parametrize("defect", [name for name in DEFECTS if not name.startswith("each row")])
def test_a_defect_of_the_stream_hides_no_step(puma, today, verdict, defect):
    faulty = edited(today, "position", np.s_[1444:, 1], lambda values: values[1444:, 1] + 0.01)
    assert named(verdict(puma.model, DEFECTS[defect][0](faulty))) == [("position", "bias", "shoulder")]


def two_clocks(phase, seed, drift, count=15000):
    """A driver that sends the robot's latest packet on a 500 Hz clock of its own."""
    rng = np.random.default_rng(seed)
    host = np.arange(count) * 0.002 + rng.normal(0, 5e-5, count)
    packet = np.floor((host * (1 + drift) + phase) / 0.002).astype(int) + 5
    pace = np.array([1, 0.7, 1.2, 1.5, 0.9, 1.8])
    angle = np.arange(count + 20)[:, None] * 0.002 * pace + rng.uniform(0, 6, 6)
    position = np.sin(angle) + rng.normal(0, 2e-5, angle.shape)
    velocity = np.cos(angle) * pace + rng.normal(0, 2e-3, angle.shape)
    return Samples(host + 1, tuple("abcdef"), position[packet], velocity[packet])


@pytest.mark.parametrize("calibrated_on_a_beat", [False, True])
def test_clocks_that_beat_blame_no_sensor(verdict, calibrated_on_a_beat):
    model = calibrate([two_clocks(0.0004 if calibrated_on_a_beat else 0.0016, 99, -3e-5)])
    assert max(model.headline_limits()["step"].values()) < 1e-3
    for seed, (phase, drift) in enumerate([(0.0004, -3e-5), (0.0016, 3e-5), (0.001, -1e-4)]):
        result = verdict(model, two_clocks(phase, seed, drift))
        assert (named(result), result.exit_code) == ([], 0)


BROKEN = {
    "dead encoder": lambda run: edited(run, "position", np.s_[:, 2], run.position[0, 2]),
    "encoder dies": lambda run: edited(run, "position", np.s_[1500:, 2], run.position[1500, 2]),
    "dead velocity": lambda run: edited(run, "velocity", np.s_[:, 2], 0),
    "inverted velocity": lambda run: scaled(run, "velocity", -1, np.s_[:, 2]),
    "gear ratio": lambda run: scaled(run, "velocity", 1.5, np.s_[:, 2]),
    "large step": lambda run: edited(run, "position", np.s_[900:, 2], run.position[900:, 2] + 0.1),
    "drift": lambda run: edited(run, "position", np.s_[:, 2], run.position[:, 2] + 0.01 * run.time),
    "noise": lambda run: edited(
        run, "position", np.s_[:, 2], np.random.default_rng(0).normal(run.position[:, 2], 0.005)
    ),
    "many misreads": lambda run: edited(run, "position", np.s_[::70, 2], 0.0),
    "effort dies": lambda run: edited(run, "effort", np.s_[1000:, 2], 0),
    "dead effort": lambda run: edited(run, "effort", np.s_[:, 2], 3),
}


@pytest.mark.parametrize("fault", BROKEN)
def test_calibration_refuses_a_broken_sensor(puma, fault):
    with pytest.raises(InputError, match="of elbow"):
        calibrate(map(BROKEN[fault], puma.runs), puma.robot)


def test_calibration_refuses_a_log_without_positions(puma):
    with pytest.raises(InputError, match="no positions"):
        calibrate([run.with_signal("position", None) for run in puma.runs])


@pytest.mark.parametrize(
    ("signal", "where", "error", "kind"),
    [
        ("position", np.s_[[300, 900], 2], 2.0, "stray_readings"),
        ("velocity", np.s_[[300, 900], 2], -30.0, "stray_readings"),
        ("effort", np.s_[500, 1], 4000.0, "stray_readings"),
        ("position", np.s_[900:, 2], 0.01, "suspect_step"),
    ],
)
def test_a_few_bad_readings_are_set_aside_and_widen_no_limit(puma, signal, where, error, kind):
    spoilt = edited(puma.runs[0], signal, where, lambda values: values[where] + error)
    model = calibrate([spoilt, *puma.runs[1:]], puma.robot)
    assert [problem.kind for problem in model.problems[0]] == [kind]
    for name, limits in puma.model.headline_limits().items():
        assert model.headline_limits()[name] == pytest.approx(limits, rel=0.3)


@pytest.mark.parametrize("every", [1, 10])
@pytest.mark.parametrize("alone", [False, True])
def test_a_step_of_twice_the_printed_limit_is_found_in_another_run(puma, today, found, every, alone):
    def logged(run):
        run = rows(positions(run) if alone else run, slice(None, None, every))
        return stamped(run, run.time + np.random.default_rng(0).normal(0, 8e-4 * every * alone, len(run)))

    model, run = calibrate(map(logged, puma.runs), self_test=True), logged(today)
    for j, limit in enumerate(model.headline_limits()["jump" if alone else "step"].values()):
        span = np.s_[(300 + 250 * j) // every :, j]
        faulty = edited(run, "position", span, run.position[span] + 2 * limit)
        assert limit < 0.5 and [each[2:] for each in found(model, faulty)] == [(run.joints[j],)]


@pytest.mark.acceptance
def test_real_misreads_in_a_slow_log_of_positions(data, found):
    model = bench.calibrate(data / "servo_arm/healthy.csv")
    log = bench.open_log(data / "servo_arm/misreads.csv").read()
    misreads = np.argwhere(log.position < 0)
    findings = bench.diagnose(log, model).findings
    assert [(each.kind, *each.joints) for each in findings] == [("spike", log.joints[j]) for _, j in misreads]
    assert [each.time for each in findings] == pytest.approx(log.time[misreads[:, 0]], abs=0.5)
    healthy = bench.open_log(data / "servo_arm/healthy.csv").read()
    assert bench.diagnose(healthy, model).exit_code == 0
    assert (
        bench.diagnose(edited(healthy, "position", np.s_[2900:], healthy.position[2900]), model).exit_code
        == 3
    )
    assert (
        found(model, edited(healthy, "position", np.s_[1545:, 3], healthy.position[1545:, 3] + 2))[0][2]
        == "m4"
    )
