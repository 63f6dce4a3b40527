from pathlib import Path

import bench

V1 = Path(__file__).parent / "v1"


def test_a_version_1_scenario_runs_and_its_stored_result_compares_with_the_new_one(tmp_path):
    assert bench.run(V1 / "scenario.yaml", out=tmp_path).passed
    changes = {
        (each.scenario, each.metric): each for each in bench.compare(V1 / "result.json", tmp_path).metrics
    }
    assert "removed" not in {change.status for change in changes.values()}
    point = changes['Stored sample {"faults.0.size": 0.02}', "isolation_rate"]
    assert (point.old, point.new) == (1, 1)


def test_a_version_2_scenario_runs():
    assert bench.run(V1.with_name("v2") / "scenario.yaml").passed
