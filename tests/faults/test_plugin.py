"""A package made of nothing but the manual's blocks adds a fault kind."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from bench.core.samples import Samples
from bench.logs import open_log, write_log

HERE = Path(__file__).parent


@pytest.fixture(scope="module")
def python(tmp_path_factory):
    """Runs ``python -m WORDS`` with the plugin built and installed in a folder of its own."""
    folder = tmp_path_factory.mktemp("plugin")
    page = (HERE.parents[1] / "docs" / "faults.md").read_text(encoding="utf-8")
    for name, text in re.findall(r'^```\w+ title="(bench-backlash/[^"]+)"\n(.*?)^```$', page, re.M | re.S):
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(text, encoding="utf-8")
    environment = os.environ | {"PYTHONPATH": str(folder / "site")}

    def run(*words):
        command = [sys.executable, "-m", *map(str, words)]
        done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    run("pip", "install", "--no-build-isolation", "--no-index", "--target", "site", "./bench-backlash")
    return run


def test_it_changes_a_recording(python, tmp_path):
    there_and_back = np.array([[1.0, 2, 3, 4, 3, 2]]).T  # A first row of zeros would count as garbage.
    write_log(tmp_path / "in.csv", Samples(np.arange(6) / 100, ("a",), there_and_back))
    fault = "{kind: backlash, joints: [a], size: 1}"
    python("bench", "inject", tmp_path / "in.csv", "--fault", fault, "--out", tmp_path / "out.csv")
    assert open_log(tmp_path / "out.csv").read().position.ravel().tolist() == [1, 1.5, 2.5, 3.5, 3.5, 2.5]


def test_it_acts_in_the_control_loop_of_a_scenario_on_workers(python, tmp_path):
    fault = {"kind": "backlash", "joints": ["elbow"], "size": 0.01, "start": 2}
    scenario = {"kind": "motion", "robot": "scara", "duration": 5, "episodes": 2, "faults": [fault]}
    (tmp_path / "play.yaml").write_text(json.dumps(scenario))
    result = json.loads(python("bench", "run", tmp_path / "play.yaml", "--jobs", 2, "--json"))
    assert result["scenarios"][0]["metrics"]["isolation_rate"] == 1


def test_it_passes_the_conformance_suite(python):
    assert "passed" in python(
        "pytest", HERE / "test_conformance.py", "-k", "backlash", "-p", "no:cacheprovider"
    )
