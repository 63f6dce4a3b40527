"""``bench calibrate`` and ``bench diagnose``, as a user runs them."""

import json
import shutil
from pathlib import Path

import pytest
from junitparser import JUnitXml

import bench

STEP = "{kind: bias, signal: position, joints: [elbow], size: 0.005, start: 4}"


@pytest.fixture(scope="module")
def files(scara, tmp_path_factory):
    folder = tmp_path_factory.mktemp("logs")
    run = scara.run()
    frozen = run.between(0, 8)
    for signal, values in frozen.signals.items():
        values = values.copy()
        values[500:] = values[499]
        frozen = frozen.with_signal(signal, values)
    logs = {
        "a": scara.runs[0],
        "b": scara.runs[1],
        "healthy": run,
        "faulty": scara.run(STEP),
        "frozen": frozen,
    }
    logs |= {"amperes": run.with_signal("effort", run.effort / 12), "short": run.between(0, 0.05)}
    for name, samples in logs.items():
        bench.write_log(folder / f"{name}.csv", samples)
    (folder / "scara.yaml").write_text("robot: scara\neffort_unit: Nm\n")
    (folder / "current.yaml").write_text("effort_unit: A\n")
    (folder / "empty.csv").write_text("time,elbow.position\n")
    (folder / "other.csv").write_text("time,knee.position\n0,0\n0.01,0.1\n")
    bench.calibrate([folder / "a.csv", folder / "b.csv"], folder / "scara.model", folder / "scara.yaml")
    return folder


@pytest.fixture(autouse=True)
def in_a_copy_of_the_files(files, tmp_path):
    shutil.copytree(files, tmp_path, dirs_exist_ok=True)


def test_calibrate_says_what_it_learnt_and_what_it_cannot_see(cli):
    arguments = ("calibrate", "a.csv", "frozen.csv", "--profile", "scara.yaml", "--model", "new.model")
    printed, document = cli(*arguments), cli(*arguments, "--json").json
    assert printed.code == 0 and "joint zero on shoulder, lift" in printed.out
    assert set(document["limits"]["step"]) == {"shoulder", "elbow", "lift"}
    assert [(each["log"], each["kind"]) for each in document["problems"]] == [("frozen.csv", "frozen")]
    assert document["unobservable"] and bench.load_model("new.model").robot.name == "scara"


@pytest.mark.parametrize(
    ("log", "code", "word"),
    [
        ("healthy", 0, "Healthy"),
        ("faulty", 1, "Fault found"),
        ("frozen", 3, "Could not finish"),
        ("short", 3, "Could not finish"),
    ],
)
def test_the_exit_code_and_every_file_tell_the_same_verdict(cli, log, code, word):
    done = cli("diagnose", f"{log}.csv", "--model", "scara.model", "--out", "out")
    assert done.code == code and done.out.startswith(word)
    assert json.loads(Path("out/result.json").read_text())["exit_code"] == code
    assert all(case.is_passed for suite in JUnitXml.fromfile("out/junit.xml") for case in suite) == (
        code == 0
    )
    page = Path("out/report.html").read_text()
    assert word in page and "What the monitor cannot see" in page


def test_json_holds_the_findings(cli):
    (finding,) = cli("diagnose", "faulty.csv", "--model", "scara.model", "--json").json["findings"]
    assert (finding["time"], finding["joints"], finding["signal"], finding["kind"]) == (
        4,
        ["elbow"],
        "position",
        "bias",
    )
    assert finding["size"] == pytest.approx([0.005], rel=0.05)


def test_a_bag_gives_the_findings_of_its_csv(tmp_path):
    bench.write_log(tmp_path / "bag", bench.open_log(tmp_path / "faulty.csv").read())
    from_bag, from_csv = (
        bench.diagnose(tmp_path / log, tmp_path / "scara.model") for log in ("bag", "faulty.csv")
    )
    assert from_bag.findings == from_csv.findings != []


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("diagnose empty.csv --model scara.model", "empty.csv"),
        ("diagnose other.csv --model scara.model", "no joint"),
        ("diagnose healthy.csv --model missing.model", "missing.model"),
        ("diagnose healthy.csv --model a.csv", "not a model file"),
        ("diagnose healthy.csv --model scara.model --profile current.yaml", "calibrated on effort in Nm"),
        ("diagnose amperes.csv --model scara.model", "several times larger or smaller"),
        ("calibrate short.csv --model new.model", "short.csv: too little"),
        ("calibrate a.csv other.csv --model new.model", "other.csv"),
        ("calibrate a.csv --model a.csv", "a.csv"),
        ("calibrate a.csv --profile scara.yaml --model scara.yaml", "scara.yaml"),
        ("calibrate a.csv --model new.model --margin 0.5", "margin"),
        ("calibrate a.csv --model new.model --detector stepp", "did you mean 'step'"),
        ("calibrate a.csv --model new.model --detector effort", "none of the detectors"),
    ],
)
def test_bad_input_exits_2_with_its_cause_and_writes_nothing(cli, command, cause):
    before = {path: path.read_bytes() for path in Path().iterdir()}
    done = cli(*command.split())
    assert done.code == 2 and cause in done.err
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


def test_a_refused_run_keeps_the_older_report(cli):
    assert cli("diagnose", "healthy.csv", "--model", "scara.model", "--out", "out").code == 0
    assert cli("diagnose", "empty.csv", "--model", "scara.model", "--out", "out").code == 2
    assert Path("out/report.html").exists()


def test_nothing_that_was_not_judged_is_ticked_off(scara, tmp_path):
    bench.write_log(tmp_path / "bare.csv", scara.runs[0].with_signal("wrench", None))
    bare = bench.diagnose(tmp_path / "healthy.csv", bench.calibrate(tmp_path / "bare.csv"))
    assert [check.name for check in bare.result.checks] == ["shoulder", "elbow", "lift"]
    assert not bench.diagnose(tmp_path / "frozen.csv", tmp_path / "scara.model").result.checks
