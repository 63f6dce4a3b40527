from pathlib import Path

import numpy as np
import pytest

import bench

DETECTOR = """\
class Far:
    def __init__(self, robot, rate):
        self.limit = 1e9

    def calibrate(self, runs):
        self.limit = 2 * max(abs(run.effort).max() for run in runs)

    def feed(self, block):
        peaks = abs(block.effort).max(axis=0)
        return [{"joints": [joint]} for joint, peak in zip(block.joints, peaks) if peak > self.limit]
"""
PUSHES = [(103.0, 103.5), (108.0, 108.4), (114.0, 114.6)]


@pytest.fixture
def logs(cli):
    """20 s from the stamp 100. Two pushes show in the elbow's effort 50 ms late, and so does a knock."""
    time = 100 + np.arange(2000) / 100
    values = np.random.default_rng(0).uniform(-0.1, 0.1, (2000, 4)) * [1e-3, 1e-3, 1, 1]
    label = sum((time >= start - 1e-6) & (time <= end + 1e-6) for start, end in PUSHES)
    header = "time,shoulder.position,elbow.position,shoulder.effort,elbow.effort,label"
    np.savetxt("calm.csv", np.c_[time, values, 0 * label], "%.6f", ",", header=header, comments="")
    for first in (305, 805, 1800):
        values[first : first + 30, 3] += 5
    np.savetxt("log.csv", np.c_[time, values, label], "%.6f", ",", header=header, comments="")
    Path("events.csv").write_text("start,end\n" + "".join(f"{start},{end}\n" for start, end in PUSHES))
    Path("detector.py").write_text(DETECTOR)


@pytest.mark.parametrize("truth", [("--events", "events.csv"), ("--label", "label")])
def test_a_users_detector_against_events_or_labels(cli, logs, truth):
    own = ("--monitor", "detector.py:Far", "--healthy", "calm.csv")
    done = cli("score", "log.csv", *own, *truth, "--out", "scored", "--json")
    metrics = done.json["metrics"]
    assert (done.code, metrics["false_alarms"], metrics["isolation_rate"]) == (0, 1, None)
    assert metrics["detection_rate"] == pytest.approx(2 / 3) and metrics["median_detection_delay"] == 0.05
    assert metrics["false_alarms_per_hour"] == pytest.approx(180, rel=0.01)
    assert [event["detected"] for event in done.json["events"]] == [True, True, False]


def test_another_tools_findings_with_joints_and_kinds(logs):
    Path("events.csv").write_text(
        'Start;End;Kind;Joints\n103;103,5;Bias.;Elbow\n108;;drift;"shoulder, elbow"\n'
    )
    Path("theirs.csv").write_text(
        "time,joints,kind\n103.2,elbow,bias\n103.3,elbow,bias\n110,shoulder,drift\n"
    )
    metrics = bench.score("log.csv", events="events.csv", findings="theirs.csv").metrics
    assert [metrics[f"{name}_rate"] for name in ("detection", "isolation", "identification")] == [1, 0.5, 0.5]
    assert (metrics["detection_delay"], metrics["repeated_findings"], metrics["false_alarms"]) == (2, 1, 0)


def test_a_header_alone_means_no_finding_or_no_event(logs):
    Path("quiet.csv").write_text("time,kind\n")
    Path("none.csv").write_text("start;end\n")
    Path("theirs.csv").write_text("time\n103.2\n110\n")
    quiet = bench.score("log.csv", events="events.csv", findings="quiet.csv").metrics
    assert (quiet["detection_rate"], quiet["false_alarms"]) == (0, 0)
    healthy = bench.score("log.csv", events="none.csv", findings="theirs.csv").metrics
    assert (healthy["detection_rate"], healthy["false_alarms"]) == (None, 2)


def test_logs_on_one_clock_are_told_apart_by_name(cli, logs):
    Path("theirs.csv").write_text("log,time\ncalm,103.1\nlog.csv,108.1\nanother.csv,5\n")
    command = ("score", "log.csv", "calm.csv", "--findings", "theirs.csv", "--json")
    metrics = cli(*command, "--label", "label").json["metrics"]
    assert (metrics["detection_rate"], metrics["false_alarms"]) == (pytest.approx(1 / 3), 1)
    assert "column 'log'" in cli(*command, "--events", "events.csv").json["error"]


@pytest.mark.parametrize(
    ("events", "cause"),
    [
        ("start,end\n3,3.5\n", "runs from 100.000 s"),
        ("start,end\n104,103\n", "ends before it starts"),
        ("start,end\n,103\n", "empty"),
        ("start,end,joints\n103,104,elbo\n", "did you mean 'elbow'"),
        ("from,to\n", "no column named 'start'"),
        ("from,to\n103,104\n", "no column named 'start'"),
    ],
)
def test_bad_events(cli, logs, events, cause):
    Path("events.csv").write_text(events)
    done = cli("score", "log.csv", "--monitor", "detector.py:Far", "--events", "events.csv")
    assert done.code == 2 and "events.csv" in done.err and cause in done.err


def test_a_log_that_was_hardly_watched_is_not_scored_as_quiet(cli, logs):
    rows = Path("calm.csv").read_text().splitlines()
    dead = [f"{row.split(',')[0]},nan,nan,nan,nan,0" for row in rows[1000:]]
    Path("dead.csv").write_text("\n".join(rows[:1000] + dead) + "\n")
    assert cli("score", "dead.csv", "--monitor", "detector.py:Far", "--label", "label").code == 3


def test_a_users_detector_is_mapped_by_cross_validation(cli, logs):
    options = ("--signal", "effort", "--kind", "bias", "--trials", 3, "--within", 0.1, "--json")
    found = cli("detectability", "calm.csv", "--monitor", "detector.py:Far", *options).json
    assert "cross-validated" in found["basis"] and [cell["size"] for cell in found["cells"]] == [0.15, 0.15]
