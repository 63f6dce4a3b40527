"""The monitor is causal, and how a stream is cut into blocks never shows."""

import pickle
from copy import deepcopy
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bench.core.samples import concatenate

STORIES = [
    ["{kind: bias, signal: position, joints: [shoulder, lift], size: 0.002, start: 2, end: 6}"],
    ["{kind: drift, signal: position, joints: [elbow], size: 0.002, start: 1}"],
    ["{kind: noise, signal: velocity, joints: [elbow], size: 0.05, start: 3}"],
    ["{kind: spike, signal: position, joints: [shoulder], size: 0.003, start: 2, period: 1.5}"],
    [
        "{kind: payload, size: 1, start: 4}",
        "{kind: dropout, signal: effort, joints: [lift], start: 2, end: 2.5}",
    ],
    [
        "{kind: bias, signal: wrench, axes: [fx], size: 6, start: 3}",
        "{kind: gain, signal: effort, joints: [lift], size: 0.5, start: 9}",
    ],
]


@pytest.fixture(scope="module")
def streams(scara, watch):
    """Faulty streams with their findings: plain, with a slower wrench and lost rows, and played twice."""
    plain = [scara.run(*faults, seconds=14, episode=index) for index, faults in enumerate(STORIES)]
    kept = np.r_[0:500, 503:800, 830:1400]
    ragged = [run.take(kept, kept[::3]) for run in plain]
    looped = [concatenate([run.between(0, 7), run]) for run in plain]
    return [(run, watch(scara.model, run)) for run in plain + ragged + looped]


@pytest.mark.acceptance
@given(data=st.data())
def test_any_cutting_gives_the_same_findings(scara, streams, watch, data):
    run, whole = data.draw(st.sampled_from(streams))
    cuts = set(data.draw(st.lists(st.integers(0, len(run)), max_size=30)))
    crumbs = data.draw(st.integers(0, len(run) - 150))
    cut = watch(scara.model, *run.split(sorted(cuts | set(range(crumbs, crumbs + 150)))))
    assert whole.findings
    assert (cut.findings, cut.problems) == (whole.findings, whole.problems)


@pytest.mark.parametrize("story", range(len(STORIES)))
def test_row_by_row_a_finding_comes_with_the_sample_that_it_is_stamped_with(scara, streams, story):
    run, whole = streams[story]
    monitor, first_seen, latest = scara.model.monitor(), {}, {}
    for row in run.split(range(1, len(run))):
        for finding in monitor.feed(row):
            first_seen.setdefault(finding.number, row.time[0])
            latest[finding.number] = finding
    latest |= {finding.number: finding for finding in monitor.finish()}
    assert list(latest.values()) == whole.findings
    assert list(first_seen.values()) == [finding.time for finding in whole.findings]


def test_the_wrench_may_arrive_in_blocks_of_its_own_and_late(scara, streams, watch):
    run, whole = streams[-1 + len(STORIES)]
    blocks = []
    for part in run.split(range(5, len(run), 5)):
        blocks += [part.take(slice(None), slice(0)), part.take(slice(0), slice(None))]
    assert watch(scara.model, *blocks).findings == whole.findings


def test_joints_are_matched_by_name(scara, streams, watch):
    run, whole = streams[0]
    columns = {name: getattr(run, name)[:, [2, 0, 0, 1]] for name in ("position", "velocity", "effort")}
    shuffled = replace(run, joints=("lift", "finger", "shoulder", "elbow"), **columns)
    assert watch(scara.model, shuffled).findings == whole.findings


@pytest.mark.parametrize("duplicate", [deepcopy, lambda monitor: pickle.loads(pickle.dumps(monitor))])
def test_a_copy_carries_on_alone(scara, streams, duplicate):
    run, whole = streams[1]
    monitor = scara.model.monitor()
    monitor.feed(run.between(0, 1.2))
    twin = duplicate(monitor)
    twin.feed(run.between(1.2))
    twin.finish()
    assert (twin.findings, monitor.findings, monitor.rows) == (whole.findings, [], 120)


def test_reset_forgets_the_findings_and_the_stream(scara, streams, watch):
    monitor = watch(scara.model, streams[0][0])
    monitor.reset()
    monitor.feed(scara.run())
    assert (monitor.findings, monitor.problems) == ([], [])
