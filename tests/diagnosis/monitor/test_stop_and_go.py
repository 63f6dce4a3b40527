"""Causes in the loads of an arm that moves from point to point, and holds its friction while it rests."""

from dataclasses import replace

import numpy as np
import pytest

from bench.motion.trajectories.waypoints import Waypoints


@pytest.fixture(scope="module")
def shuttle(puma):
    lower, upper = puma.robot.lower, puma.robot.upper
    points = lower + (upper - lower) * np.random.default_rng(4).uniform(0.35, 0.65, (3, len(lower)))
    return replace(puma, stage=replace(puma.stage, trajectory=Waypoints(points=points.tolist(), pause=0.8)))


@pytest.mark.parametrize(
    ("fault", "joint", "size"),
    [
        ("friction", "shoulder", 30),
        ("friction", "wrist_roll", 3),
        ("bias, signal: effort", "elbow", 7),
        ("gain, signal: effort", "shoulder", 0.6),
    ],
)
def test_a_lasting_change_is_one_finding_through_every_stop(shuttle, watch, fault, joint, size):
    run = shuttle.run(f"{{kind: {fault}, joints: [{joint}], size: {size}, start: 3}}", seconds=16)
    (finding,) = watch(shuttle.model, run).findings
    assert (finding.kind, finding.joints, finding.end) == (fault.split(",")[0], (joint,), None)
    assert finding.size[0] == pytest.approx(size, rel=0.05)


@pytest.mark.parametrize(
    ("kind", "fault", "size"), [("contact", "push, axes: [y]", 20), ("payload", "payload", 2)]
)
def test_a_load_that_comes_just_after_a_stop_is_one_finding(shuttle, watch, kind, fault, size):
    healthy = shuttle.run(seconds=8)
    start = healthy.time[(healthy.time > 1) & (abs(healthy.velocity).max(axis=1) < 0.005)][0] + 0.4
    end = f", end: {start + 0.6}" * (kind == "contact")
    run = shuttle.run(f"{{kind: {fault}, size: {size}, start: {start}{end}}}", seconds=start + 6)
    (finding,) = watch(shuttle.model, run).findings
    assert (finding.kind, finding.size[0]) == (kind, pytest.approx(size, rel=0.1))
