"""The wheel, installed outside the checkout, with no ROS, display or network."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import bench
from bench.scenario.sources import built_in

ROOT = Path(__file__).parents[2]


def pip(*arguments):
    options = ["--quiet", "--no-deps", "--no-index", "--no-build-isolation"]
    subprocess.run([sys.executable, "-m", "pip", *map(str, arguments), *options], check=True)


def offline():
    """A prefix that takes the network away, where the system lets a user do so."""
    prefix = ["unshare", "--user", "--net"]
    return prefix if shutil.which("unshare") and subprocess.run([*prefix, "true"]).returncode == 0 else []


@pytest.mark.acceptance
@pytest.mark.parametrize("source", ["wheel", "git"])
def test_built_in_scenarios_pass_from_a_read_only_install(source, tmp_path, size):
    site, home = tmp_path / "site", tmp_path / "home"
    if source == "wheel":
        pip("wheel", ROOT, "--wheel-dir", tmp_path)
        pip("install", *tmp_path.glob("*.whl"), "--target", site)
    elif (ROOT / ".git").exists():
        pip("install", f"git+{ROOT.as_uri()}", "--target", site)
    else:
        pytest.skip("this is not a git checkout")
    home.mkdir()
    subprocess.run(["chmod", "-R", "a-w", site], check=True)

    def run(*arguments):
        command = [*offline(), sys.executable, site / "bin/bench", *arguments, "--json"]
        environment = {"PATH": os.defpath, "HOME": str(home), "PYTHONPATH": str(site)}
        done = subprocess.run(command, cwd=home, env=environment, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
        return json.loads(done.stdout)["scenarios"]

    try:
        paths = [Path(scenario["path"]) for scenario in run("validate", *built_in())]
        assert [path.relative_to(site).stem for path in paths] == list(built_in())
        # A new installation compiles its kernels again, and this scenario has few.
        if names := size(["planar_ik"] if source == "wheel" else [], list(built_in())):
            assert [scenario["name"] for scenario in run("run", *names) if scenario["passed"]] == names
    finally:
        subprocess.run(["chmod", "-R", "u+w", site], check=True)


def test_a_missing_extra_names_its_install_command(cli, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    done = cli("run", "scara_sensor_faults", "--scheduler", "tcp://127.0.0.1:1")
    assert done.code == 2
    assert "pip install '.[dask]'" in done.err


@pytest.mark.parametrize("arguments", [["--help"], ["validate", *built_in()]], ids=["help", "validate"])
def test_quick_commands_import_nothing_slow(arguments):
    command = [sys.executable, "-X", "importtime", "-m", "bench", *arguments]
    imports = subprocess.run(command, capture_output=True, text=True, check=True).stderr.split()
    assert "typer" in imports
    assert not {"polars", "h5py", "sklearn", "pybullet", "rosbags"}.intersection(imports)


def test_every_public_name_exists_and_is_documented():
    assert "run" in bench.__all__
    assert [name for name in bench.__all__ if not getattr(bench, name).__doc__] == []
