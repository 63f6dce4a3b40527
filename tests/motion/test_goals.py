"""Trajectory goals, against scipy's splines and the rules of joint_trajectory_controller."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.interpolate import BPoly

from bench.experiments.motion import Motion
from bench.motion.goals.follower import GoalFollower
from bench.motion.goals.goal import Goal, Point, Tolerance
from bench.motion.goals.spline import Spline

JOINTS, START, TARGET, REST = ("shoulder", "elbow", "lift"), [0.0, 0.8, 0.1], [0.5, 0.4, 0.15], [0.0] * 3
GOAL = Goal(JOINTS, [Point(1.0, TARGET, REST)])
SLIP = {"kind": "bias", "joints": ["elbow"], "size": 0.05, "start": 0.5}
STUCK = {"kind": "stuck", "joints": ["lift"], "start": 0.5}


@settings(max_examples=30, derandomize=True, deadline=None)
@given(st.integers(0, 2), st.integers(2, 6), st.integers(0, 1000))
def test_points_are_interpolated_by_the_derivatives_that_they_give(derivatives, count, seed):
    rng = np.random.default_rng(seed)
    times, states = rng.uniform(0.1, 2, count).cumsum(), rng.normal(size=(count, derivatives + 1, 2))
    spline = Spline([Point(time, *state) for time, state in zip(times, states, strict=True)])
    truth, moments = BPoly.from_derivatives(times, states), np.sort(rng.uniform(times[0], times[-1], 50))
    for order, values in enumerate(spline(moments)):
        np.testing.assert_allclose(values, truth(moments, order), atol=1e-8)
    at_rest = spline(times[-1] + np.array([0.0, 5.0]))
    np.testing.assert_allclose(at_rest.position, [states[-1, 0]] * 2)
    assert not at_rest.velocity.any()


def follow(script, faults=(), seconds=2.0):
    """Run the SCARA, and call `script[tick](follower)` on the way. Gives the results and the last pose."""
    trajectory = {"kind": "waypoints", "points": [START]}
    watch = Motion(
        robot="scara", monitor=None, trajectory=trajectory, duration=seconds, faults=faults
    ).watch()
    results = []
    follower = GoalFollower(watch.stage.rig.robot, np.array(START), results.append)
    with watch.episode(0, reference=(plan := follower.plan)) as episode:
        for tick in range(episode.ticks):
            script.get(tick, lambda follower: None)(follower)
            if follower.plan is not plan:
                episode.follow(plan := follower.plan)
            block = episode.advance(1)
            follower.observe(block.true.time[0], block.measured.position[0], block.measured.velocity[0])
    return results, block.true.position[0]


def send(goal):
    return lambda follower: follower.admit(goal) and follower.begin(goal)


def test_a_goal_in_any_joint_order_succeeds_once_the_arm_is_at_rest():
    (result,), pose = follow({0: send(Goal(JOINTS[::-1], [Point(1.0, TARGET[::-1], REST)]))})
    assert (result.status, result.code) == ("succeeded", 0)
    assert 1.0 <= result.time < 1.3
    assert pose == pytest.approx(TARGET, abs=1e-3)


def test_a_stamp_delays_the_trajectory():
    (result,), _ = follow({0: send(replace(GOAL, start=0.5))})
    assert 1.5 <= result.time < 1.8


def test_a_cancel_holds_the_position():
    (result,), pose = follow({0: send(GOAL), 51: GoalFollower.cancel})
    assert result.status == "canceled"
    _, when_canceled = follow({0: send(GOAL)}, seconds=0.51)
    assert pose == pytest.approx(when_canceled, abs=5e-3)  # it overshoots, and dry friction keeps it there


def test_a_new_goal_pre_empts_the_old_and_a_rejected_one_does_not():
    back, invalid = Goal(JOINTS, [Point(1.0, START, REST, REST)]), Goal(JOINTS, [])
    results, pose = follow({0: send(GOAL), 20: send(invalid), 50: send(back)})
    assert [(each.status, each.code) for each in results] == [
        ("rejected", -1),
        ("aborted", -1),
        ("succeeded", 0),
    ]
    assert pose == pytest.approx(START, abs=1e-3)


@pytest.mark.parametrize(("limit", "code"), [(0.02, -4), (0.0, 0), (-1.0, 0)])
def test_a_fault_breaks_a_path_tolerance_unless_there_is_none(limit, code):
    (result,), _ = follow({0: send(replace(GOAL, path_tolerance={"elbow": Tolerance(limit)}))}, [SLIP])
    assert result.code == code
    if code:
        assert (result.time, "position of 'elbow'" in result.message) == (0.5, True)


@pytest.mark.parametrize(("patience", "codes"), [(0.25, [-5]), (0.0, [])])
def test_a_goal_tolerance_waits_for_the_goal_time_or_forever(patience, codes):
    goal = replace(GOAL, goal_tolerance={"lift": Tolerance(1e-3, -1)}, goal_time_tolerance=patience)
    results, _ = follow({0: send(goal)}, [STUCK], seconds=1.4)
    assert [each.code for each in results] == codes
    assert all(each.time == pytest.approx(1.26) for each in results)


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"joints": ("shoulder", "elbow", "wrist")}, "must name each"),
        ({"joints": ("shoulder", "elbow")}, "must name each"),
        ({"joints": ("shoulder", "elbow", "elbow")}, "must name each"),
        ({"points": []}, "no points"),
        ({"points": [Point(1.0, TARGET[:2])]}, "2 positions for 3 joints"),
        ({"points": [Point(1.0, TARGET, REST[:1])]}, "1 velocities for 3 joints"),
        ({"points": [Point(1.0, [0.0, np.nan, 0.1])]}, "not all finite"),
        ({"points": [Point(1.0, TARGET), Point(1.0, START)]}, "not after"),
        ({"points": [Point(1.0, TARGET, [0.0, 0.1, 0.0])]}, "last point is not zero"),
        ({"points": [Point(1.0, TARGET, effort=REST)]}, "effort"),
        ({"start": -3.0}, "ended 2.000 s ago"),
        ({"path_tolerance": {"wrist": Tolerance(0.1)}}, "tolerance for 'wrist'"),
        ({"goal_tolerance": {"lift": Tolerance(-0.5)}}, "not positive"),
    ],
)
def test_an_invalid_goal_is_rejected_with_its_cause(changes, cause):
    (result,), pose = follow({0: send(replace(GOAL, **changes))}, seconds=0.1)
    assert result.status == "rejected"
    assert cause in result.message
    assert pose == pytest.approx(START, abs=1e-3)
