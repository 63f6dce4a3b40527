"""The pytest plugin, in projects that do not use it; and the search of a folder for scenarios."""

from pathlib import Path

import pytest

from bench.core.errors import InputError
from bench.core.outputs import MANIFEST
from bench.scenario.sources import find

SCENARIO = "kind: motion\nrobot: planar2\nduration: 2\n"


@pytest.mark.parametrize("own_module", [True, False])
def test_a_project_that_does_not_use_it_is_left_alone(pytester, own_module):
    pytester.makepyfile(test_mine="def test_mine(): pass")
    pytester.makefile(".yaml", training="kind: resnet\nseed: 1", arm="kind: manipulator\nrobot: ur5")
    if own_module:
        pytester.makepyfile(bench="raise SystemExit('my own benchmark ran')")
    pytester.runpytest_subprocess().assert_outcomes(passed=1)


def test_a_scenario_that_checks_nothing_is_skipped_and_a_misspelt_one_fails(pytester):
    pytester.makefile(".yaml", idle=SCENARIO, misspelt=SCENARIO.replace("motion", "motoin"))
    pytester.runpytest_subprocess().assert_outcomes(skipped=1, failed=1)


def test_linked_folders_are_searched_once_and_results_not_at_all(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("gate/a.yaml", "shared/b.yaml", "gate/results/failing.yaml"):
        Path(name).parent.mkdir(exist_ok=True)
        Path(name).write_text(SCENARIO)
    Path("gate/results", MANIFEST).write_text('{"failing.yaml": ""}')
    Path("gate/linked").symlink_to("../shared")
    Path("shared/back").symlink_to("../gate")
    assert list(find(["gate"]).values()) == ["gate/a.yaml", "gate/linked/b.yaml"]
    assert list(find(["gate/results"]).values()) == ["gate/results/failing.yaml"]
    Path("gate/gone").symlink_to("../moved")
    with pytest.raises(InputError, match=r"gate/gone: this link leads to \.\./moved"):
        find(["gate"])
