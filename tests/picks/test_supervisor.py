from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bench.core.errors import InputError
from bench.core.picks import Trial
from bench.core.samples import Samples
from bench.picks import offset
from bench.picks.cutter import PickCutter
from bench.picks.settings import Stroke
from bench.picks.supervisor import Supervisor

STROKE = Stroke(joint="z", level=0.0, heading=("turn",))
TIME = np.arange(700) / 100


def stream(wrench=None, origin=0.0, turn=0.0):
    """Strokes that pass the level at 0.51, 2.51, 4.51 and 6.51 s, with a wrench at twice the joints' rate."""
    stamps = np.arange(1400) / 200
    wrench = np.tile(stamps[:, None], 6) if wrench is None else wrench
    position = np.column_stack([np.full(700, turn), np.where((TIME - 0.505) % 2 < 0.5, -0.01, 0.01)])
    return Samples(origin + TIME, ("turn", "z"), position, wrench=wrench, wrench_time=origin + stamps)


def one_pick(trial, **options):
    wrench = np.zeros((1400, 6))
    wrench[52:252] = trial.wrench
    return stream(wrench + np.array([3, -4, 20, 0.1, 0.2, 0]), **options).between(end=2)


@given(st.lists(st.integers(0, 700), max_size=30), st.sampled_from([0.0, 1.7e9]))
def test_any_cutting_of_the_stream_gives_the_same_windows(cuts, origin):
    cutter = PickCutter(STROKE)
    picks = [pick for block in stream(origin=origin).split(sorted(cuts)) for pick in cutter.feed(block)]
    assert [(pick.wrench[0, 0], len(pick.time)) for pick in picks] == [(0.26, 200), (2.26, 200), (4.26, 200)]


def test_joints_and_wrench_may_arrive_apart():
    whole, cutter = stream().between(end=2), PickCutter(STROKE)
    assert not cutter.feed(whole.take(slice(0), slice(None)))
    assert len(cutter.feed(whole.take(slice(None), slice(0)))[0].time) == 200


def test_a_rising_stroke_jitter_and_a_rewound_clock():
    noisy = stream()
    noisy.position[52:56, 1] = [0.001, -0.001, np.nan, 0.001]
    cutter = PickCutter(STROKE.model_copy(update={"direction": "rising"}))
    mirrored = replace(noisy, position=-noisy.position)
    assert [len(cutter.feed(mirrored)) for _ in range(2)] == [3, 3]


def test_an_unknown_joint_is_named():
    with pytest.raises(InputError, match="unknown joint 'lift'"):
        PickCutter(Stroke(joint="lift", level=0)).feed(stream())


def test_the_offset_comes_in_the_cells_axes_whatever_the_sensors_zero(recogniser, push):
    trial = push("small_offset", np.random.default_rng(0), (0.002, 0))
    (decision,) = Supervisor(recogniser, STROKE).feed(one_pick(trial, turn=np.pi / 2))
    assert (decision.label, decision.action) == ("small_offset", "retry")
    assert (decision.offset_x, decision.offset_y) == pytest.approx((0, 0.002), abs=3e-4)


def test_touching_nothing_is_missed_though_no_such_class_was_taught(recogniser):
    (decision,) = Supervisor(recogniser, STROKE).feed(stream(np.full((1400, 6), 5.0)).between(end=2))
    assert (decision.label, decision.action) == ("missed", "stop")


@pytest.mark.parametrize("spoil", ["nan", "gap", "silence"])
def test_a_normal_pick_with_a_broken_wrench_stops_the_cell(recogniser, push, spoil):
    block = one_pick(push("normal", np.random.default_rng(0)))
    assert Supervisor(recogniser, STROKE).feed(block)[0].action == "continue"
    if spoil == "nan":
        block.wrench[100, 2] = np.nan
    elif spoil == "gap":
        block = block.take(slice(None), np.r_[:100, 130:400])
    else:
        block = stream().with_signal("wrench", None).between(end=4)
    (decision,) = Supervisor(recogniser, STROKE).feed(block)
    assert (decision.label, decision.action) == ("unknown", "stop")


def test_a_sideways_force_misleads_torque_over_force_only():
    force = np.outer(np.linspace(0, 20, 100), (0.02, 0, 1))
    trial = Trial("1", np.arange(100) / 100, np.hstack([force, np.cross((0.002, 0.001, -0.06), force)]))
    np.testing.assert_allclose(offset.from_lever(trial, 0.06, 0), (0.002, 0.001))
    np.testing.assert_allclose(offset.from_torque_over_force(trial), (0.002 + 0.06 * 0.02, 0.001))
