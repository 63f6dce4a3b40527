import json
import re
import shlex
from pathlib import Path

import pytest
from junitparser import JUnitXml

import bench


def test_a_failed_expectation_exits_1_and_every_file_says_so(cli, scenario):
    done = cli(
        "run", scenario(), scenario("  tool_error: {max: 1e-9}", "tight.yaml"), "--out", "out", "--json"
    )
    assert (done.code, done.json["passed"]) == (1, False)
    assert [(each["name"], each["passed"]) for each in done.json["scenarios"]] == [
        ("step", True),
        ("tight", False),
    ]
    assert [suite.failures for suite in JUnitXml.fromfile("out/junit.xml")] == [0, 1]
    assert "<title>Failed: tight" in Path("out/tight/report.html").read_text()
    assert sorted(path.name for path in Path("out/tight").iterdir()) == ["report.html", "result.json"]


def test_the_reports_command_reproduces_it_byte_for_byte(cli, scenario):
    cli("run", scenario(), "--seed", 7, "--set", "faults.0.joints=[lift, shoulder]", "--out", "first")
    command = json.loads(Path("first/step/result.json").read_text())["command"]
    assert cli(*shlex.split(command)[1:], "--out", "again").code == 0
    for name in ("step/result.json", "step/report.html", "junit.xml"):
        assert Path("again", name).read_bytes() == Path("first", name).read_bytes()


def test_one_failing_point_fails_a_sweep(scenario):
    (result,) = bench.run(scenario("sweep: {faults.0.size: [5e-3, 1e-9, 1e-2]}")).scenarios
    assert [point["passed"] for point in result.outcome.details["points"]] == [True, False, True]
    assert (result.metrics["isolation_rate"], result.metrics["detection_delay"]) == (0, None)
    assert result.failures == [
        "expected isolation_rate >= 100%, but isolation_rate is 0% (the fault was missed) "
        "at faults.0.size=1e-09 rad; 1 of 3 points fail"
    ]


def test_a_sweep_ranks_small_errors_first_and_leaves_out_a_missed_fault(cli, scenario):
    more = "sweep: {faults.0.size: [0.03, 1e-9, 0.005, 0.02]}\nrank: {metrics: [tool_error, detection_delay]}"
    (result,) = cli("run", scenario(more), "--json").json["scenarios"]
    assert [row["name"] for row in result["ranking"]] == [
        f"faults.0.size={size}" for size in (0.005, 0.02, 0.03)
    ]
    assert result["unranked"] == ["faults.0.size=1e-09"]


def test_a_name_cannot_leave_the_results_folder(cli, scenario, tmp_path):
    assert cli("run", scenario("name: ../../escaped"), "--out", "a/b").code == 0
    assert {path.parts[len(tmp_path.parts)] for path in tmp_path.rglob("*")} == {"a", "step.yaml"}
    assert not list(tmp_path.rglob("escaped*"))
    assert cli("run", scenario(name="...yaml")).code == 2


def test_bad_input_costs_no_earlier_result(cli, scenario):
    cli("run", scenario())
    before = Path("results/step/result.json").read_bytes()
    assert cli("run", scenario("typo: 1")).code == 2
    assert "would overwrite" in cli("run", scenario(), scenario(name="other/step.yaml")).err
    assert Path("results/step/result.json").read_bytes() == before


def test_compare_tells_chance_from_change(cli, scenario):
    path = scenario("episodes: 8")
    cli("run", path, "--out", "old")
    cli("run", path, "--out", "reseeded", "--seed", 2)
    cli("run", path, "--out", "worse", "--set", "faults.0.size=0.05")
    assert cli("compare", "old", "old/step/result.json").code == 0
    statuses = {
        each["metric"]: each["status"] for each in cli("compare", "old", "reseeded", "--json").json["metrics"]
    }
    assert statuses["tracking_rmse"] == "within noise"
    assert "moved" not in statuses.values()
    done = cli("compare", "old", "worse", "--json")
    assert done.code == 1
    assert "tracking_rmse" in [each["metric"] for each in done.json["moved"]]


@pytest.mark.parametrize(
    "text", ["", "[]", '{"version": 1}', '{"version": 1, "name": "a", "passed": true, "metrics": {"a": "b"}}']
)
def test_compare_refuses_what_is_no_result(cli, text):
    Path("result.json").write_text(text)
    done = cli("compare", "result.json", "result.json")
    assert (done.code, "result.json" in done.err) == (2, True)


def test_pytest_collects_scenarios_and_nothing_else(pytester, scenario):
    for name, more in {"good": "", "tight": "  tool_error: {max: 1e-9}", "broken": "rate: ["}.items():
        pytester.makefile(".yaml", **{name: scenario(more).read_text()})
    pytester.makefile(".yaml", pod="apiVersion: v1\nkind: Pod", profile="robot: scara")
    done = pytester.runpytest_subprocess("--bench-out", "reports")
    done.assert_outcomes(passed=1, failed=2)
    done.stdout.fnmatch_lines(["*broken.yaml:11: not valid YAML*", "*expected tool_error <= 1e-09 m, but*"])
    assert (pytester.path / "reports/good/report.html").exists()


def test_a_sweep_plots_only_the_metrics_that_vary(scenario):
    (result,) = bench.run(scenario("sweep: {faults.0.size: [1e-7, 5e-3]}\n"), jobs=1).scenarios
    *_, expected, others = result.outcome.sections[0].exhibits
    assert expected.panels[0].y_label == "Isolation rate (%)"
    plotted = [plot.panels[0].metric for plot in others.exhibits]
    assert "tool_error" in plotted
    assert "detection_delay" not in plotted  # One point has none, so there is a single value.


def test_a_scenario_without_expectations_exits_0_but_is_no_pass(cli, scenario):
    done = cli("run", scenario(), "--set", "expect.isolation_rate=null", "--set", "expect.false_alarms=null")
    assert (done.code, done.out.splitlines()[0]) == (0, "Ran; nothing was checked: step")
    assert "Passed" not in Path("results/step/report.html").read_text()


def test_a_blank_expectation_is_refused_at_its_line_unless_it_is_removed_on_purpose(cli, scenario):
    done = cli("validate", scenario("  tool_error:\n"))
    assert done.code == 2 and "step.yaml:11" in done.err and "give its bounds" in done.err
    assert cli("validate", scenario("  tool_error:\n"), "--set", "expect.tool_error=null").code == 0
    assert cli("validate", scenario("  tool_error: null\n")).code == 0


def test_a_missed_fault_is_said_so_and_linked(scenario, tmp_path):
    done = bench.run(
        scenario("  detection_delay: {max: 0.03}"), settings={"faults.0.size": 1e-9}, out=tmp_path / "out"
    )
    assert done.scenarios[0].failures[-1] == "expected detection_delay <= 0.03 s, but the fault was missed"
    assert re.search(r'<a href="#part-1" data-time="1.0">See the evidence', done.reports[0].read_text())


def test_a_users_metric_can_be_expected_and_a_misspelt_one_is_refused(cli, scenario):
    Path("own.py").write_text("def metrics(truth):\n    return {'margin': 2.0}\n")
    own = "\nmetrics: {python: 'own.py:metrics'}\nmonitor: {episodes: 1, duration: 10}"
    assert cli("run", scenario("  margin: {min: 1}" + own)).code == 0
    assert "margin is 2" in cli("run", scenario("  margin: {min: 3}" + own)).out
    done = cli("run", scenario("  margn: {min: 1}" + own))
    assert done.code == 2 and "did you mean 'margin'" in done.err


def test_a_sweep_shows_the_findings_of_every_point(scenario, tmp_path):
    sweep = "sweep: {faults.0.joints: [[shoulder], [elbow], [lift]]}"
    page = bench.run(scenario(sweep), out=tmp_path / "out", jobs=1).reports[0].read_text()
    assert re.findall("<h3>Finding 1: position bias on (\\w+)", page) == ["shoulder", "elbow", "lift"]
