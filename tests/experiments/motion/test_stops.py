"""The brake, the stop metrics, and changes of plan."""

import numpy as np
import pytest

from bench.core.settings import parse
from bench.experiments.motion import Motion
from bench.experiments.motion.episode import Episode
from bench.experiments.motion.outcome import Tally
from bench.faults import parse_fault
from bench.motion.trajectory import quintic


def stopped(robot, *faults, at=2.0, duration=5.0):
    """The result of an episode that is stopped from outside, and its block from then on."""
    stage = parse(Motion, {"robot": robot, "rate": 500}).stage(1)
    with Episode(stage, 0, duration, list(map(parse_fault, faults))) as episode:
        episode.advance(round(at * 500))
        episode.stop()
        braking = episode.advance(10**6)
    return episode.result(), braking


@pytest.mark.parametrize("robot", ["scara", "puma560"])
def test_the_stop_metrics_are_those_of_the_true_motion(robot):
    result, braking = stopped(robot, "{kind: bias, joints: [elbow], size: 1e-3, start: 1.9}")
    speed, metrics = np.abs(braking.true.velocity).max(axis=1), result.metrics()
    assert speed[0] > 0.2
    assert speed[-1] < 1e-3
    assert metrics["stop_time"] == pytest.approx(braking.true.time[speed > 1e-3][-1] + 0.002 - 1.9)
    travel = np.linalg.norm(np.diff(braking.tool_position, axis=0), axis=1).sum()
    assert metrics["stop_distance"] == pytest.approx(travel)
    assert metrics["false_stops"] == 0
    assert metrics["tool_error"] < 2e-3 < 0.02 < np.abs(braking.true.position - braking.planned).max()


def test_the_brake_uses_no_sensor():
    wild = "{kind: noise, signal: %s, joints: [shoulder, elbow, lift], size: 100, start: 2}"
    _, sound = stopped("scara")
    _, blind = stopped("scara", wild % "position", wild % "velocity")
    assert np.array_equal(blind.true.position, sound.true.position)


@pytest.mark.parametrize("span", ["start: 3", "start: 0.2, end: 0.4"])
def test_a_stop_with_no_fault_acting_is_false(span):
    metrics = stopped("scara", f"{{kind: bias, joints: [elbow], size: 1e-3, {span}}}")[0].metrics()
    assert (metrics["false_stops"], metrics["stop_time"]) == (1, None)


def test_a_stop_at_the_very_end_still_comes_to_rest():
    assert stopped("scara", duration=2.0)[0].stop.standstill > 2


def test_one_episode_that_ran_on_leaves_the_longest_stop_unknown():
    fault = "{kind: bias, joints: [elbow], size: 1e-3, start: 1.9}"
    caught, stage = stopped("scara", fault)[0], parse(Motion, {"robot": "scara"}).stage(1)
    with Episode(stage, 1, 3, [parse_fault(fault)]) as episode:
        missed = episode.run()
    assert Tally([caught]).outcome(stage.rig.robot).metrics["stop_time"] > 0.1
    metrics = Tally([caught, missed]).outcome(stage.rig.robot).metrics
    assert metrics["stop_time"] is metrics["stop_distance"] is None


def test_the_arm_follows_a_new_plan_from_the_next_tick():
    stage, goal = parse(Motion, {"robot": "scara"}).stage(1), np.array([0.5, 1.0, 0.1])
    with Episode(stage, 0, 4) as episode:
        episode.advance(10)
        start = episode.setpoint.position
        episode.follow(lambda time: quintic(start, goal, 2.5, time - 0.1))
        block = episode.advance()
    assert np.array_equal(block.planned[0], start)
    assert block.true.position[-1] == pytest.approx(goal, abs=1e-3)
