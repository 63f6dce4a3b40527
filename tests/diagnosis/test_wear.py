from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import bench

MARCH_FIRST = 1_772_323_200.0
ADDED = {"arm-2026-03-01.csv": 1.0, "arm-2026-01-01.csv": 0.0, "arm-2026-02-01.csv": 0.5}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wear")
    (folder / "arm.yaml").write_text("robot: scara\n")
    bench.calibrate(bench.simulate("scara", 60), folder / "arm.model", folder / "arm.yaml")
    for episode, (name, size) in enumerate(ADDED.items(), 1):
        worn = {"kind": "friction", "joints": ["elbow"], "size": size}
        bench.write_log(folder / name, bench.simulate("scara", 15, episode=episode, faults=[worn]))
    return folder


def test_friction_is_followed_in_the_order_of_the_dates(cli, folder):
    done = cli(
        "diagnose",
        *(folder / name for name in ADDED),
        "--model",
        folder / "arm.model",
        "--out",
        "r",
        "--json",
    )
    logs = done.json["logs"]
    assert done.code == 1 and [log["date"][:7] for log in logs] == ["2026-01", "2026-02", "2026-03"]
    assert logs[0]["exit_code"] == 0 and logs[2]["exit_code"] == 1
    elbow, shoulder = (np.array([log["friction"][j]["value"] for log in logs]) for j in ("elbow", "shoulder"))
    assert elbow - elbow[0] == pytest.approx([0, 0.5, 1], abs=0.06) and np.ptp(shoulder) < 0.1
    assert all(0 < log["friction"]["elbow"]["error"] < 0.1 for log in logs)
    assert "Time since 2026-01-01" in Path("r/report.html").read_text()


def test_unix_stamps_give_the_date_and_one_unjudged_log_is_not_healthy(folder):
    healthy = bench.open_log(folder / "arm-2026-01-01.csv").read()
    dated = replace(healthy, time=healthy.time + MARCH_FIRST, wrench_time=healthy.time + MARCH_FIRST)
    both = bench.diagnose([dated, healthy], folder / "arm.model")
    assert both.healthy and [log["date"] for log in both.result.outcome.details["logs"]] == [
        "2026-03-01T00:00:00+00:00",
        None,
    ]
    assert (
        bench.diagnose(
            [healthy, replace(healthy, wrench=None, wrench_time=None)], folder / "arm.model"
        ).exit_code
        == 3
    )
