"""What every controller and every monitor must do, ours or a user's."""

import pickle
from copy import deepcopy
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
import pytest

from bench.core.samples import concatenate
from bench.core.settings import parse
from bench.experiments.motion import Motion
from bench.experiments.motion.episode import Episode
from bench.faults import parse_fault

STEP = parse_fault("{kind: bias, joints: [elbow], size: 0.01, start: 1.5}")
CONTROLLERS = {
    "computed torque": {},
    "position servo": {"python": "bench.examples.admittance:Admittance", "command": "position"},
    "velocity servo": {"python": f"{__file__}:Vandal", "command": "velocity"},
}
MONITORS = {
    "residuals": {"episodes": 2, "duration": 15},
    "classifier": {"model": Path(__file__).parents[2] / "formats/v1/classifier_knn.model"},
    "user's class": {"python": "bench.examples.supervisor:Supervisor", "args": {"limit": 0.005}},
}


class Vandal:
    """Follows the plan with an integrator, keeps its last readings, and overwrites all that it is given."""

    def __init__(self, robot, rate):
        self.integral, self.last = 0.0, None

    def update(self, time, measured, setpoint):
        if self.last:
            assert not self.last.position.any()
        self.integral += setpoint.position - measured.position
        command, self.last = setpoint.velocity + 0.01 * self.integral, measured
        for values in (measured.position, measured.velocity, measured.effort, measured.wrench, *setpoint):
            values[:] = 0
        return command


def scenario(**keys):
    return parse(Motion, {"robot": "scara", "seed": 1, "duration": 3, **keys})


def same(one, other):
    return all(np.array_equal(one.signals[name], other.signals[name]) for name in one.signals)


@pytest.fixture(params=CONTROLLERS)
def stage(request):
    return scenario(controller=CONTROLLERS[request.param]).stage(1)


def test_a_controller_tracks_and_cannot_change_the_log(stage):
    with Episode(stage, 0, 3) as episode:
        block = episode.advance()
    assert episode.failure is None
    assert np.abs(block.true.position - block.planned).max() < 0.02
    assert np.abs(block.measured.position - block.true.position).max() < 1e-4


def test_a_controller_starts_afresh_in_any_process_and_ignores_the_cuts(stage):
    whole = stage.simulate(0, 3, [STEP])
    with Episode(pickle.loads(pickle.dumps(stage)), 0, 3, [STEP]) as episode:
        assert same(concatenate([block.measured for block in episode.blocks(7)]), whole)
    assert same(stage.simulate(0, 3, [STEP]), whole)


def test_a_controller_can_be_branched(stage):
    with Episode(stage, 0, 3) as lead_in:
        lead_in.advance(100)
    for _ in range(2):  # it is closed, and its world has gone to other episodes
        with lead_in.branch([STEP]) as trial:
            assert same(trial.advance().measured, stage.simulate(0, 3, [STEP]).between(0.995))


def test_a_controller_is_given_the_readings_that_the_monitor_gets():
    class Witness:
        def update(self, time, measured, setpoint):
            late = (measured.effort, measured.wrench) if len(seen) % 3 else None
            seen.append((time, measured.position, measured.velocity, late))
            return setpoint.position

    seen, faults = [], [STEP, parse_fault("{kind: delay, signal: wrench, size: 0.05, start: 1}")]
    stage = scenario(plant={"tool_mass": 1}, sensors={"effort": {"delay": 0.015, "filter": 0.02}}).stage(1)
    with Episode(stage, 0, 3, faults, controller=Witness(), command="position") as episode:
        log = episode.advance().measured
    assert len(seen) == len(log) == 300
    for row, (time, position, velocity, late) in enumerate(seen):
        assert (time, *position, *velocity) == (log.time[row], *log.position[row], *log.velocity[row])
        assert late is None or (*late[0], *late[1]) == (*log.effort[row], *log.wrench[row])


@cache
def model_and_log(name):
    experiment = scenario(monitor=MONITORS[name])
    stage = experiment.stage(1)
    return experiment.calibrate(stage), stage.simulate(0, 3, [STEP])


def findings(monitor, blocks):
    for block in blocks:
        monitor.feed(block)
    monitor.finish()
    return monitor.findings


@pytest.mark.parametrize("name", MONITORS)
def test_a_monitor_is_quiet_until_the_fault_and_ignores_the_cuts(name):
    model, log = model_and_log(name)
    whole = findings(model.monitor(), [log])
    assert whole[0].joints == ("elbow",)
    assert 1.5 <= whole[0].time < 1.55
    assert (
        findings(pickle.loads(pickle.dumps(model)).monitor(), log.split([1, 2, 77, 150, 151, 290])) == whole
    )


@pytest.mark.parametrize("name", MONITORS)
def test_a_monitors_stamp_is_the_sample_that_raised_the_finding(name):
    model, log = model_and_log(name)
    monitor, raised = model.monitor(), {}
    for row in log.split(range(1, len(log))):
        for finding in monitor.feed(row):
            raised.setdefault(finding.number, row.time[0])
    assert raised
    assert {finding.number: finding.time for finding in monitor.findings} == raised


@pytest.mark.parametrize("name", MONITORS)
def test_a_monitor_can_be_copied_and_reset_and_leaves_its_samples_alone(name):
    model, log = model_and_log(name)
    pristine, (early, late) = deepcopy(log), log.split([120])
    monitor = model.monitor()
    monitor.feed(early)
    twin = deepcopy(monitor)
    expected = findings(monitor, [late])
    assert not twin.findings
    assert findings(twin, [late]) == expected
    monitor.reset()
    assert findings(monitor, [log]) == expected
    assert same(log, pristine)


@pytest.mark.parametrize("name", MONITORS)
def test_a_stop_is_the_same_in_any_blocks_and_in_a_branch(name):
    def outcome(episode, ticks):
        with episode:
            for _ in episode.blocks(ticks):
                pass
        result = episode.result()
        return replace(result, tracking=replace(result.tracking, outline=None))

    watch = replace(scenario(monitor=MONITORS[name], on_finding="stop").watch(), faults=[STEP], period=0.03)
    whole = outcome(watch.episode(0), 10**6)
    assert whole.stop.began == pytest.approx(1.53)
    assert outcome(watch.episode(0), 1) == outcome(watch.episode(0), 47) == whole
    with watch.episode(0, faults=()) as lead_in:
        lead_in.advance(149)
        assert outcome(lead_in.branch([STEP]), 100) == whole


@pytest.mark.parametrize(
    "fault",
    [
        "kind: stuck, joints: [shoulder], start: 1.234",
        "kind: noise, joints: [elbow], size: 3e-3, start: 0",
        "kind: drift, joints: [elbow], size: 0.004, start: 0.3",
        "kind: push, axes: [x], size: 30, start: 2, ramp: 0.5",
        "kind: bias, joints: [elbow], size: 1e-6, start: 1",
    ],
)
def test_looking_ahead_changes_no_result(fault):
    watch = scenario(
        monitor=MONITORS["residuals"], on_finding="stop", rate=300, faults=[parse_fault(fault)]
    ).watch()
    with watch.episode(1) as episode:
        episode.advance(10**6)
    assert watch(1) == episode.result().without_pictures()
