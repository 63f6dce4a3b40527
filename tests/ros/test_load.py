import math

import pytest
from bench_ros.transport import STREAM

from benchmarks.ros import FAULT_PERIOD, prepare, soak, with_steps


@pytest.mark.acceptance
def test_six_joints_at_1_khz_lose_nothing_in_flat_memory(graph, size):
    seconds = size(4, 60)
    model, stage = prepare(graph.folder)
    run = soak(graph, model, with_steps(stage, seconds), STREAM)
    assert run.received == run.sent == 1000 * seconds
    assert len(run.latencies) == math.ceil((seconds - 1.1) / FAULT_PERIOD)
    assert run.megabytes[1] - run.megabytes[0] < 10
