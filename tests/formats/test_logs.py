"""Logs and profiles of each format version, which every later release must read."""

from pathlib import Path

import numpy as np
import pytest

import bench

V1 = Path(__file__).parent / "v1"


@pytest.mark.parametrize("name", ["log.csv", "log_bag"])
def test_a_first_release_log_is_read_with_and_without_its_profile(name):
    plain = bench.open_log(V1 / name).read()
    assert (plain.joints, plain.velocity[-1].tolist()) == (("shoulder", "elbow"), [1, -1])
    np.testing.assert_allclose(plain.wrench_time, [0.005, 0.025, 0.045])
    described = bench.open_log(V1 / name, V1 / "profile.yaml").read()
    assert (described.position[-1].tolist(), described.wrench[-1, -1]) == ([1.96, 1.04], -17)


def test_a_profile_of_version_2_converts_units():
    read = bench.open_log(V1 / "log.csv", V1.with_name("v2") / "profile.yaml").read()
    assert (read.wrench, read.velocity[-1].tolist()) == (None, pytest.approx([np.pi / 180, -1e-3]))
    assert read.position[-1].tolist() == pytest.approx([np.radians(1.04), 0.5 - 1.96e-3])
    assert read.time[-1] == pytest.approx(4e-5)
