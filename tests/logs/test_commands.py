import sqlite3
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest
from rosbags.highlevel import AnyReader

from bench.core.samples import Samples
from bench.faults import Injector, parse_fault
from bench.logs import open_log, write_log

STEP = "{kind: bias, joints: [shoulder], size: 0.005, start: 1}"


def stepped(samples):
    position = samples.position.copy()
    position[100:, 1] += 0.005
    return samples.with_signal("position", position)


def messages(path):
    with AnyReader([path]) as reader:
        return [(connection.topic, time, bytes(payload)) for connection, time, payload in reader.messages()]


def test_check_says_what_a_log_holds(cli, motion):
    samples = motion().with_signal("effort", np.zeros((300, 3)))
    samples.velocity[50:60, 0] = np.nan
    write_log("log.csv", samples)
    done = cli("check", "log.csv", "--json")
    assert (done.code, done.json["joints"], done.json["samples"]) == (0, list(samples.joints), 300)
    assert done.json["rate"] == pytest.approx(100)
    assert done.json["not_provided"] == ["base.effort", "shoulder.effort", "elbow.effort"]
    assert [(each["kind"], each["count"]) for each in done.json["problems"]] == [("missing_values", 10)]
    assert "base.velocity" in cli("check", "log.csv").out


def test_check_refuses_what_is_not_usable(cli, motion):
    Path("empty.csv").touch()
    assert (cli("check", "empty.csv").code, cli("check", "gone.csv").code) == (2, 2)
    samples = motion()
    write_log(
        "frozen.csv", Samples(samples.time, samples.joints, samples.position[np.arange(300).clip(max=100)])
    )
    assert cli("check", "frozen.csv").code == 3
    samples.time[:] = 0
    write_log("unstamped", samples)
    done = cli("check", "unstamped")
    assert (done.code, "stamps are zero" in done.out) == (2, True)


@pytest.mark.parametrize(
    ("kind", "out"), [("mcap", "out"), ("sqlite3", "out"), ("sqlite3", "out.mcap"), ("ros1", "out.bag")]
)
def test_inject_changes_the_faulty_values_of_a_bag_and_nothing_else(cli, motion, bags, same, kind, out):
    truth = motion()
    rows = [*bags.messages(truth), ("/chatter", truth.time[-1] + 1, "hello")]
    for _, _, fields in rows[2:600:6]:
        fields.update({key: value[::-1] for key, value in fields.items()})
    source = bags.write(Path("in.bag" if kind == "ros1" else "in"), rows, kind)
    done = cli("inject", source, "--fault", STEP, "--out", out, "--json")
    assert (done.code, done.json["events"][0]["start"]) == (0, truth.time[100])
    same(open_log(out).read(), stepped(truth))
    changed = [old[:2] for old, new in zip(messages(source), messages(Path(out)), strict=True) if old != new]
    assert (len(changed), {topic for topic, _ in changed}) == (200, {"/joint_states"})


def test_inject_keeps_topics_whose_type_it_does_not_know(cli, motion, bags):
    source = bags.write(Path("in"), [*bags.messages(motion()), ("/own", 1.8e9, "x")], "sqlite3")
    with closing(sqlite3.connect("in/in.db3")) as database:
        database.executescript(
            "DROP TABLE message_definitions; ALTER TABLE topics DROP type_description_hash;"
            "UPDATE topics SET type = 'acme/msg/Own' WHERE name = '/own'"
        )
    assert cli("inject", source, "--fault", STEP, "--out", "out").code == 0
    with closing(sqlite3.connect("out/out.db3")) as database:
        query = "SELECT type, type_description_hash FROM messages JOIN topics t ON topic_id = t.id"
        assert database.execute(query).fetchall()[-1] == ("acme/msg/Own", "")


def test_inject_keeps_the_layout_of_a_csv_file(cli):
    lines = ["Cell 4", "", "0,0;1,50;on;2", "1,0;1,50;on;2", "2,0;1,50;off;2", "3,0;1,50"]
    Path("in.csv").write_bytes("\r\n".join(lines).encode())
    Path("arm.yaml").write_text("joints: [shoulder, elbow]\ncolumns: {time: 0, position: [1, 3]}")
    assert cli("inject", "in.csv", "--profile", "arm.yaml", "--fault", STEP, "--out", "out.csv").code == 0
    lines[3:5] = ["1,0;1,505;on;2", "2,0;1,505;off;2"]
    assert Path("out.csv").read_bytes() == "\r\n".join(lines).encode()


@pytest.mark.parametrize(
    ("source", "out"), [("in.csv", "out.csv"), ("in.csv", "out.mcap"), ("in", "out.csv"), ("in", "out")]
)
def test_every_route_gives_the_same_faults_under_the_same_profile(cli, motion, same, source, out):
    specs = [
        "{kind: bias, signal: wrench, axes: [fz], size: 2, start: 1}",
        "{kind: noise, signal: effort, joints: [base, elbow], size: 1, start: 0.5}",
        "{kind: dropout, joints: [elbow], size: 0.1, start: 2}",
    ]
    truth = motion(start=0)
    write_log(source, truth.with_signal("wrench", -truth.wrench))
    Path("arm.yaml").write_text("wrench: {sign: -1}")
    options = [word for spec in specs for word in ("--fault", spec)]
    assert cli("inject", source, *options, "--out", out, "--profile", "arm.yaml", "--seed", 3).code == 0
    same(open_log(out, "arm.yaml").read(), Injector(map(parse_fault, specs), truth.joints, 3).apply(truth))


@pytest.mark.parametrize(
    ("fault", "out", "cause"),
    [
        (STEP.replace("shoulder", "sholder"), "out", "did you mean 'shoulder'"),
        (STEP.replace("start: 1", "start: 5"), "out", "starts at 5 s"),
        (STEP.replace("bias", "bias, signal: effort"), "out", "no effort signal"),
        ("{kind: payload, size: 1}", "out", "needs a simulation"),
        (STEP, "in", "overwrite the input"),
        (STEP, "in/in.mcap", "change the input"),
    ],
)
def test_inject_refuses_and_writes_nothing(cli, tmp_path, motion, fault, out, cause):
    write_log("in", motion().with_signal("effort", None))
    before = {path: path.stat().st_mtime_ns for path in tmp_path.rglob("*")}
    done = cli("inject", "in", "--fault", fault, "--out", out)
    assert (done.code, cause in done.err) == (2, True), done.err
    assert {path: path.stat().st_mtime_ns for path in tmp_path.rglob("*")} == before


@pytest.mark.acceptance
def test_check_reads_every_real_log_or_gives_the_true_cause(cli, data):
    refused = {
        "robot_c1.csv": "no time column",
        "labelbox_fr3": "JSON encoding",
        "nonarm_mcap": "no joint or wrench",
    }
    flawed = {"ur-19_09_27-11_32_02.csv", "iiwa_2023-05-04-15-09-54.bag", "iiwa_2024-10-18-18-14-36.bag"}
    logs = [
        path for pattern in ("ur10e/*.csv", "ur_rtde/*/*.csv", "bags_ros?/*") for path in data.glob(pattern)
    ]
    assert len(logs) == 35
    for log in logs:
        done = cli(
            "check",
            log,
            "--json",
            *(["--profile", data / "ur10e/profile.yaml"] * (log.parent.name == "ur10e")),
        )
        if log.name in refused:
            assert (done.code, refused[log.name] in done.err) == (2, True), log
        else:
            assert (done.code, bool(done.json["problems"])) == (0, log.name in flawed), log


@pytest.mark.acceptance
def test_the_corrupt_rows_of_a_real_log_are_named(cli, data):
    done = cli(
        "check", data / "ur10e/ur-19_09_27-11_32_02.csv", "--profile", data / "ur10e/profile.yaml", "--json"
    )
    (problem,) = done.json["problems"]
    assert (done.json["samples"], problem["count"], "rows 2 to 20" in problem["message"]) == (1139, 19, True)
