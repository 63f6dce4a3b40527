"""What every trajectory must do, and what each kind promises."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bench.core.errors import InputError
from bench.motion.trajectories.random import RandomMotion
from bench.motion.trajectories.waypoints import Waypoints
from bench.robots import load_robot

SCARA = load_robot("scara")
POINTS = [[0, 0, 0], [1, -2, 0.2], [1, -2, 0.19], [-2.3, 1, 0.05]]
KINDS = [RandomMotion(), Waypoints(points=POINTS), Waypoints(points=POINTS, repeat=False, pause=0)]


def plan(trajectory, robot=SCARA, seed=0):
    return trajectory.plan(robot, np.random.default_rng(seed))


@pytest.mark.parametrize("trajectory", KINDS)
def test_it_starts_at_rest_and_its_derivatives_are_its_own(trajectory):
    time = np.arange(0, 150, 1e-3)
    position, velocity, acceleration = plan(trajectory)(time)
    assert np.abs([velocity[0], acceleration[0]]).max() < 1e-12
    assert np.abs(np.gradient(position, 1e-3, axis=0) - velocity)[:-1].max() < 1e-4
    assert np.abs(np.gradient(velocity, 1e-3, axis=0) - acceleration).max() < 0.05


@pytest.mark.parametrize("trajectory", KINDS)
@given(first=st.integers(0, 2999), count=st.integers(1, 500))
def test_a_row_depends_on_its_own_time_alone(trajectory, first, count):
    time, rows = np.arange(3000) / 10, slice(first, first + count)
    assert (np.array(plan(trajectory)(time[rows])) == np.array(plan(trajectory)(time))[:, rows]).all()


@pytest.mark.parametrize("name", ["puma560", "scara", "planar2", "planar3"])
@given(seed=st.integers(0, 2**32), speed=st.floats(0.05, 1), reach=st.floats(0.05, 1))
def test_random_motion_keeps_within_the_limits(name, seed, speed, reach):
    robot = load_robot(name)
    position, velocity, _ = plan(RandomMotion(speed=speed, reach=reach), robot, seed)(np.arange(0, 200, 0.1))
    assert (
        np.abs(position - (robot.lower + robot.upper) / 2) <= reach * (robot.upper - robot.lower) / 2
    ).all()
    assert (np.abs(velocity) <= speed * robot.velocity_limit).all()


def test_random_motion_covers_the_range_and_differs_by_seed():
    time = np.arange(0, 300, 0.1)
    one, other = (plan(RandomMotion(), seed=seed)(time).position for seed in (0, 1))
    assert (np.ptp(one, axis=0) > 0.7 * (SCARA.upper - SCARA.lower)).all()
    correlations = np.corrcoef(np.hstack([one, other]).T) - np.eye(6)
    assert np.abs(correlations).max() < 0.35


def test_waypoints_are_visited_in_order_at_the_speed_asked_for():
    position, velocity, _ = plan(Waypoints(points=POINTS, speed=0.4))(np.arange(0, 20, 0.01))
    stops = position[~velocity.any(axis=1)]
    visited = stops[np.r_[True, np.abs(np.diff(stops, axis=0)).max(axis=1) > 1e-9]]
    assert visited[:6] == pytest.approx(np.array([*POINTS, *POINTS[:2]]))
    assert (np.abs(velocity) / [4, 4, 0.8]).max() == pytest.approx(0.4, rel=1e-3)


def test_without_repeat_the_arm_stays_at_the_last_waypoint():
    assert plan(KINDS[2])(np.array([1e3])).position[0] == pytest.approx(POINTS[-1])


@pytest.mark.parametrize(("point", "cause"), [([0, 0], "needs 3 positions"), ([0, 90, 0], "'elbow' at 90")])
def test_a_wrong_waypoint_is_refused_with_its_place(point, cause):
    with pytest.raises(InputError, match=cause) as refused:
        Waypoints(points=[[0, 0, 0], point]).check(SCARA)
    assert refused.value.key == ("points", 1)
