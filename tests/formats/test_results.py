import json
from pathlib import Path

import bench

HERE = Path(__file__).parent


def test_results_of_both_versions_compare_and_the_newer_gives_the_units():
    old, new = (HERE / version / "result.json" for version in ("v1", "v2"))
    assert [json.loads(path.read_text())["version"] for path in (old, new)] == [1, 2]
    changes = {each.metric: each for each in bench.compare(old, new).metrics}
    assert (changes["passed"].status, changes["tool_error"].unit) == ("same", "m")
    assert "removed" not in {each.status for each in changes.values()}
