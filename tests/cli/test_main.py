"""What every command shares: one JSON document, and exit codes that mean one thing."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from bench.cli.main import invoke


@pytest.mark.parametrize(
    ("arguments", "named"),
    [(["run"], "scenarios"), (["run", "x", "--jobs", "many"], "--jobs"), (["list", "--all"], "--all")],
)
def test_a_misused_command_still_prints_one_json_document(cli, arguments, named):
    done = cli(*arguments, "--json")
    assert done.code == 2
    assert done.json["passed"] is False
    assert named in done.json["error"].lower()


def test_a_misused_command_shows_its_usage(cli):
    done = cli("run")
    assert (done.code, done.out) == (2, "")
    assert "Usage: bench run" in done.err


def test_an_unexpected_end_of_file_is_a_crash_and_not_a_finding(monkeypatch):
    def cut_short(*scenarios, **options):
        raise EOFError

    monkeypatch.setattr("bench.api.run.validate", cut_short)
    assert invoke(["validate", "scara_sensor_faults"]) == 3


def test_a_reader_that_leaves_early_does_not_change_the_exit_code():
    reading, writing = os.pipe()
    os.close(reading)
    command = [sys.executable, "-u", "-m", "bench", "validate", "scara_sensor_faults"]
    done = subprocess.run(command, stdout=writing, stderr=subprocess.PIPE, check=False)
    os.close(writing)
    assert (done.returncode, done.stderr) == (0, b"")


def test_output_to_a_full_disk_ends_with_one_message():
    command = [sys.executable, "-m", "bench", "validate", "scara_sensor_faults", "--json"]
    with Path("/dev/full").open("w") as full:
        done = subprocess.run(command, stdout=full, stderr=subprocess.PIPE, text=True, check=False)
    assert done.returncode == 3
    assert done.stderr == "error: the output could not be written: No space left on device\n"
