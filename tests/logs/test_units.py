"""Units that a header or a profile states."""

from pathlib import Path

import numpy as np
import pytest

import bench
from bench.core.errors import InputError
from bench.core.tables import read_table
from bench.logs import open_log
from bench.logs.assembler import Assembler
from bench.logs.profile import load_profile
from bench.logs.tables.dialect import read_stamps


@pytest.fixture
def read(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def read(content, **profile):
        Path("log.csv").write_text(content)
        return open_log("log.csv", profile).read()

    return read


@pytest.mark.parametrize(
    ("header", "profile"),
    [
        ("time (ms),a.position [deg],a.velocity [°/s]", {}),
        ("Time [milliseconds],a.position (Degrees),a.velocity", {"position_unit": "rev"}),
        ("time_ms,a.position_deg,a.velocity (deg/sec)", {}),
        ("time,a.position,a.velocity\nms,deg,deg/s", {}),
        ("time,a.position,a.velocity", {"time_unit": "ms", "position_unit": "deg"}),
        ("T (ms),q [deg],w", {"joints": ["a"], "columns": {"time": "t", "position": "q", "velocity": "w"}}),
    ],
)
def test_degrees_and_milliseconds(read, header, profile):
    log = read(f"{header}\n0,90,180\n10,45,0\n", **profile)
    assert log.time.tolist() == [0, 0.01]
    np.testing.assert_allclose(np.c_[log.position, log.velocity] / np.pi, [[0.5, 1], [0.25, 0]])


def test_counts_need_a_scale_and_amperes_are_known_from_the_header(read):
    content = "time,a.position [counts],b.position,a.effort [mA]\n0,2048,1,500\n1,3072,2,0\n"
    with pytest.raises(InputError, match=r"unknown unit 'counts'.*scale\.position"):
        read(content)
    log = read(content, joints=["b", "a"], scale={"position": [-1, 1 / 1024]}, offset={"position": [0, -2]})
    assert (log.position.tolist(), log.effort[0, 1]) == ([[-1, 0], [-2, 1]], 0.5)
    with pytest.raises(InputError, match="effort in A, but the profile says Nm"):
        read(content, scale={"position": 1}, effort_unit="Nm")


def test_degrees_leave_a_slide_alone_on_live_topics_too():
    kept = load_profile({"robot": "scara", "position_unit": "deg", "ignore": ["effort"]}).portable()
    assembler = Assembler(load_profile(kept))
    assembler.add_joints(1.0, ["lift", "shoulder", "elbow"], [0.1, 180, 0], [], [1, 2, 3])
    block = assembler.flush()
    assert (block.position.tolist(), block.effort) == ([[np.pi, 0, 0.1]], None)


@pytest.mark.parametrize("out", ["copy.csv", "copy.csv.gz", "copy.mcap"])
def test_a_fault_is_in_si_units_and_the_same_profile_reads_the_copy(read, out):
    profile = {"position_unit": "deg", "time_unit": "ms"}
    before = read(
        "time,a.position\n" + "".join(f"{10 * row},{row / 10}\n" for row in range(1, 99)), **profile
    )
    bench.inject("log.csv", "{kind: bias, joints: [a], size: 0.01, start: 0.495}", out, load_profile(profile))
    after = open_log(out, profile).read()
    np.testing.assert_allclose(after.time, before.time)
    np.testing.assert_allclose((after.position - before.position)[:, 0], [0] * 50 + [0.01] * 48, atol=1e-15)


@pytest.mark.parametrize(
    "date",
    [
        "2026-03-01T12:00:0{}.25",
        "2026-03-01 12:00:0{}.250000Z",
        "2026-03-01T13:00:0{}.25+01:00",
        "1 Mar 2026 12:00:0{}.25",
        "2026/03/01 12:00:0{}.25",
        '"01.03.2026 12:00:0{},25"',
    ],
)
def test_dates(read, date):
    log = read("time,a.position\n" + "".join(f"{date.format(second)},0.5\n" for second in range(2)))
    assert (
        log.time.tolist()
        == read_stamps(read_table("log.csv"), "time").tolist()
        == [1772366400.25, 1772366401.25]
    )


def test_excels_serial_dates_are_days_and_seconds_of_that_size_are_not(read):
    def stamps(step):
        return read("time,a.position\n" + "".join(f"{46082.5 + i * step!r},0.5\n" for i in range(5))).time

    noon_of_1_march_2026 = 1772366400
    assert stamps(0.01 / 86400) - noon_of_1_march_2026 == pytest.approx(np.arange(5) / 100, abs=1e-6)
    assert stamps(1e-4) == pytest.approx(46082.5 + np.arange(5) * 1e-4, abs=1e-9)


def test_a_date_that_may_be_day_first_is_refused(read):
    with pytest.raises(InputError, match="dates such as"):
        read("time,a.position\n03/01/26 12:00:00,1\n03/01/26 12:00:01,1\n")


def test_a_rate_stands_in_for_stamps_but_never_overrides_them(read):
    assert read("a.position\n1\n2\n", rate=50).time.tolist() == [0, 0.02]
    assert read("time,a.position\n5,1\n7,2\n", rate=50).time.tolist() == [5, 7]
