import pytest

import bench
from benchmarks.harness import time_command
from benchmarks.logs import calibrated_model, healthy_arm


@pytest.mark.acceptance
def test_a_long_bag_is_diagnosed_in_flat_memory(tmp_path, size):
    model, megabytes = calibrated_model(tmp_path), []
    for seconds in (60, size(240, 3600)):
        bag = tmp_path / f"{seconds}.mcap"
        bench.write_log(bag, healthy_arm(seconds, seed=0))
        megabytes.append(time_command("diagnose", bag, "--model", model, repeats=1).megabytes)
    assert megabytes[1] < min(megabytes[0] + 20, 500)
