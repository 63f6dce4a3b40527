"""Stepping an episode by hand, as the ROS nodes do."""

import pickle
import tracemalloc
from dataclasses import replace
from itertools import cycle

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bench.core.errors import InputError
from bench.core.samples import concatenate
from bench.core.settings import parse
from bench.experiments.base import Context
from bench.experiments.motion import Motion
from bench.experiments.motion.episode import Episode
from bench.experiments.motion.outcome import Tally
from bench.faults import parse_fault

FAULTS = [
    "{kind: bias, joints: [shoulder], size: 5e-3, start: 1.234}",
    "{kind: noise, signal: velocity, joints: [elbow], size: 0.05, start: 0.5, end: 1}",
    "{kind: spike, signal: effort, joints: [lift], size: 30, start: 0.2, period: 0.3}",
    "{kind: delay, joints: [elbow], size: 0.02, start: 1.5}",
    "{kind: dropout, joints: [lift], start: 0.7, end: 0.8}",
    "{kind: drift, signal: wrench, size: 2, start: 0.1}",
    "{kind: payload, size: 1, center: [0.1, 0, 0], start: 0.413, ramp: 0.207}",
    "{kind: base, axes: [roll], size: 0.02, start: 0.505, end: 1.9}",
    "{kind: joint_zero, joints: [elbow], size: 0.01}",
]


def scenario(**keys):
    return parse(Motion, {"kind": "motion", "robot": "scara", "seed": 1, **keys})


def everything(episode, lengths):
    """Each array that an episode yields, and its totals."""
    with episode:
        lengths = cycle(lengths)
        blocks = []
        while not episode.done:
            blocks.append(episode.advance(next(lengths)))
    streams = [concatenate([getattr(block, side) for block in blocks]) for side in ("measured", "true")]
    arrays = [values for stream in streams for values in (stream.time, *stream.signals.values())]
    tracking = episode.result().tracking
    arrays += [np.concatenate([block.tool_position for block in blocks]), tracking.outline.tool_path]
    return [array.tobytes() for array in arrays], replace(tracking, outline=None)


@pytest.mark.acceptance
@settings(max_examples=20)
@given(
    lengths=st.lists(st.integers(1, 150), min_size=1, max_size=5),
    faults=st.lists(st.sampled_from(FAULTS), max_size=4, unique=True),
    source=st.sampled_from(["measured", "derived"]),
)
def test_blocks_of_any_length_give_the_same_bits(lengths, faults, source):
    stage = scenario(rate=250, sensors={"velocity": {"source": source}}).stage(1)
    whole, cut = (Episode(stage, 0, 2, list(map(parse_fault, faults))) for _ in range(2))
    assert everything(cut, lengths) == everything(whole, [10**6])


def test_the_seed_and_the_index_decide_everything():
    def run(seed, index):
        stage = pickle.loads(pickle.dumps(scenario().stage(seed)))
        return everything(Episode(stage, index, 1), [100])

    assert run(1, 0) == run(1, 0)
    assert len({run(seed, index)[1] for seed, index in [(1, 0), (1, 1), (2, 0), (1, -1)]}) == 4


@pytest.mark.parametrize("fault", ["kind: gain, joints: [elbow], size: 0.01", "kind: payload, size: 2"])
def test_a_fault_started_and_cleared_live_equals_one_that_was_scheduled(fault):
    stage = scenario().stage(1)
    with Episode(stage, 0, 3) as episode:
        blocks = [episode.advance(100)]
        episode.inject(parse_fault(fault))
        blocks.append(episode.advance(50))
        episode.clear_faults()
        blocks.append(episode.advance(1000))
    live = concatenate([block.measured for block in blocks])
    scheduled = stage.simulate(0, 3, [parse_fault(f"{fault}, start: 1, end: 1.5")])
    assert [(event.start, event.end) for event in episode.events] == [(1, 1.5)]
    assert (live.effort == scheduled.effort).all()
    assert (live.effort != stage.simulate(0, 3).effort).any()


def test_a_live_fault_that_cannot_act_is_refused_and_the_episode_goes_on():
    with Episode(scenario(sensors={"wrench": None}).stage(1), 0, 1) as episode:
        with pytest.raises(InputError, match="elbow"):
            episode.inject(parse_fault("kind: bias, joints: [elbo], size: 1"))
        with pytest.raises(InputError, match="wrench"):
            episode.inject(parse_fault("kind: bias, signal: wrench, size: 1"))
        assert len(episode.advance(1000)) == 100
        assert episode.done
        assert not episode.events


@pytest.mark.acceptance
@settings(max_examples=5)
@given(length=st.integers(3, 400))
def test_the_three_steps_apart_give_the_outcome_of_a_run(length):
    experiment = scenario(duration=7, faults=[parse_fault(FAULTS[0]), parse_fault(FAULTS[4])])
    stage = experiment.stage(experiment.seed)
    monitor = experiment.calibrate(stage).monitor()
    with Episode(stage, 0, experiment.duration, experiment.faults) as episode:
        for block in episode.blocks(length):
            monitor.feed(block.measured)
    monitor.finish()
    apart = Tally([episode.result(monitor.findings, monitor.problems)]).outcome(stage.rig.robot)
    together = experiment.run(Context())
    assert apart.metrics == together.metrics
    assert apart.details == together.details
    assert len(apart.details["findings"]) == 2


def test_the_metrics_are_those_of_the_true_motion():
    stage = scenario().stage(1)
    with Episode(stage, 0, 4, [parse_fault("kind: bias, joints: [lift], size: 0.01, start: 1")]) as episode:
        block = episode.advance()
    metrics = episode.result().tracking.metrics()
    error = block.true.position - block.planned
    shoulder, elbow, lift = block.planned.T
    planned = 0.35 * np.exp(1j * shoulder) + 0.3 * np.exp(1j * (shoulder + elbow))
    gap = block.tool_position - np.column_stack([planned.real, planned.imag, 0.15 + lift])
    assert metrics["tracking_rmse"] == pytest.approx(np.sqrt(np.mean(error**2)))
    assert metrics["tool_error"] == pytest.approx(np.linalg.norm(gap, axis=1).max())
    assert metrics["tool_error"] == pytest.approx(0.01, rel=0.2)


def test_standard_errors_are_the_spread_of_the_episodes():
    stage, results = scenario().stage(1), []
    for index in range(6):
        with Episode(stage, index, 3) as episode:
            episode.advance()
        results.append(episode.result())
    errors = Tally(results).outcome(stage.rig.robot).standard_errors
    each = [result.tracking.metrics() for result in results]
    assert errors["tool_error"] == pytest.approx(np.std([own["tool_error"] for own in each], ddof=1))
    assert errors["tracking_rmse"] == pytest.approx(np.std([own["tracking_rmse"] for own in each]) / 5**0.5)


def peak_memory(experiment):
    tracemalloc.start()
    try:
        experiment.run(Context())
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


@pytest.mark.acceptance
def test_memory_does_not_grow_with_duration(size):
    scenario(rate=200).run(Context())  # calibrates, and loads the kernels
    short, long = (
        peak_memory(scenario(rate=200, duration=seconds)) for seconds in size((60, 300), (360, 3600))
    )
    print(f"{short / 1e6:.1f} MB, then {long / 1e6:.1f} MB")
    assert long < 1.15 * short


@pytest.mark.acceptance
def test_memory_does_not_grow_with_episodes(size):
    def results(count):
        with Episode(scenario().stage(1), 0, 1) as episode:
            episode.advance()
        for index in range(count):
            yield replace(episode.result(), index=index)

    peaks = []
    for count in size((300, 3000), (1000, 100_000)):
        tracemalloc.start()
        Tally(results(count))
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] < 1.15 * peaks[0]
