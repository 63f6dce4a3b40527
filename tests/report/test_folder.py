"""What a command may replace or remove, and what its results give away."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from junitparser import JUnitXml

from bench.core.errors import InputError
from bench.core.files import scratch_folder, shipped
from bench.core.modelfile import ModelFile
from bench.core.outcome import Check, Outcome, Result
from bench.core.outputs import check_output, model_of_kind, table_with
from bench.report.folder import report_folder, scenario_folders

SHORT = "kind: motion\nrobot: planar2\nduration: 2\n"


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def result(command="run", passed=True):
    return Result("case", Outcome("Done."), [Check("x <= 1", passed, "x is 2")], ["bench", command, "case"])


def contents():
    return {str(path): path.read_bytes() for path in Path().rglob("*") if path.is_file()}


def put(path, text="mine"):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(text)


def record(*names, inputs=(), force=False):
    with report_folder("out", "bench run", inputs, force) as report:
        for name in names:
            put(report.drafts() / name, "recorded")
        report.write(result())


def test_only_an_output_of_the_same_sort_is_replaced():
    ModelFile("monitor", {}, {}).save(Path("a.model"))
    put("a.csv", "x,reachable\n1,true\n")
    check_output("a.model", [], replaces=model_of_kind("monitor"))
    check_output("a.csv", [], replaces=table_with("answers", "reachable"))
    for path in ("a.model", "a.csv"):
        for sort in (None, model_of_kind("ik"), table_with("a ranking", "rank")):
            with pytest.raises(InputError, match="--force"):
                check_output(path, [], replaces=sort)
        check_output(path, [None, "other.csv"], force=True)
        with pytest.raises(InputError, match="overwrite the input"):
            check_output(path, [path], force=True)


@pytest.mark.parametrize("name", ["report.html", "result.json", "junit.xml", "bag/notes.txt", "a.model"])
def test_a_users_file_is_in_the_way_until_forced(name):
    put(f"out/{name}")
    with pytest.raises(InputError, match="--force"):
        record("bag/bag.mcap", "a.model")
    assert contents() == {f"out/{name}": b"mine"}
    record("bag/bag.mcap", "a.model", force=True)
    assert Path("out/bag/bag.mcap").exists()


def test_another_commands_report_is_kept():
    record()
    with (
        pytest.raises(InputError, match="not a report of `bench diagnose`"),
        report_folder("out", "bench diagnose"),
    ):
        pass


def test_a_rerun_removes_its_stale_recordings_and_nothing_else():
    record("bag/bag.mcap", "bag-1/bag.mcap", "bag-2/bag.mcap", "edited.urdf", "read.model")
    put("out/bag-2/notes.txt")
    put("out/edited.urdf")
    record("bag/bag.mcap", inputs=["out/read.model"])
    left = {name.removeprefix("out/") for name in contents() if "/." not in name}
    reports = {"report.html", "result.json", "junit.xml"}
    assert left - reports == {"bag/bag.mcap", "bag-2/notes.txt", "edited.urdf", "read.model"}
    assert not Path("out/bag-1").exists()


def test_bad_input_keeps_the_older_report_and_an_interruption_leaves_none():
    record()
    before = contents()
    with pytest.raises(InputError), report_folder("out", "bench run"):
        raise InputError("no such log")
    assert contents() == before
    with pytest.raises(KeyboardInterrupt), report_folder("out", "bench run"):
        raise KeyboardInterrupt
    assert contents() == {}


def test_the_scratch_of_a_killed_run_is_removed_but_not_that_of_a_live_one():
    code = (
        "import os, pathlib, bench.core.files as f\nwith f.scratch_folder(pathlib.Path('out')): os._exit(9)"
    )
    subprocess.run([sys.executable, "-c", code], check=False)
    assert len(list(Path("out").iterdir())) == 1
    with scratch_folder(Path("out")) as live:
        record()
        assert [path.name for path in Path("out").glob(".partial-*")] == [live.name]


def test_runs_into_one_folder_hide_no_failure():
    def run(number):
        with scenario_folders("out", [f"case{number}"], [], force=False, junit=True) as (report,):
            report.write(result(passed=number != 0))

    run(0)
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(run, range(1, 5)))
    suites = list(JUnitXml.fromfile("out/junit.xml"))
    assert sorted(suite.failures for suite in suites) == [0, 0, 0, 0, 1]
    assert ">x is 2</failure>" in Path("out/junit.xml").read_text()


def test_a_scenario_of_the_same_name_does_not_cover_a_failure(cli):
    put("a/case.yaml", SHORT + "expect: {tool_error: {max: 0}}")
    put("b/case.yaml", SHORT)
    assert cli("run", "a/case.yaml").code == 1
    assert "another scenario, a/case.yaml" in cli("run", "b/case.yaml").err
    assert cli("run", "b/case.yaml", "--force").code == 0
    assert "<skipped" in Path("results/junit.xml").read_text()


def test_results_hold_paths_as_typed(cli):
    put("robots/arm.urdf", (shipped("urdf") / "planar2.urdf").read_text())
    put("cell/case.yaml", SHORT.replace("planar2", "../robots/arm.urdf") + "record: true")
    done = cli("run", "cell/case.yaml", "--json")
    assert done.json["scenarios"][0]["settings"]["robot"] == "../robots/arm.urdf"
    assert not [name for name, data in contents().items() if str(Path.cwd()).encode() in data]
