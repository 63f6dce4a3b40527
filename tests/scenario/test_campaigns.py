"""Campaigns as real processes: spread out, interrupted, killed and starved of disk."""

import json
import os
import resource
import signal
import subprocess
import sys
import time
from contextlib import closing, suppress
from pathlib import Path

import psutil
import pytest

import bench
from bench.core.jsontext import dumps
from bench.report import record
from bench.scenario import pool, workers
from bench.scenario.campaign import Campaign
from bench.scenario.journal import Journal

ENDLESS = "episodes: 1000000"


def wait_until(condition, seconds=240):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return found


@pytest.fixture
def start(tmp_path):
    """Starts `bench run` in a process group of its own, which is ended with the test."""
    started = []

    def run(*arguments, **options):
        command = [sys.executable, "-m", "bench", "run", *map(str, arguments)]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        started.append(subprocess.Popen(command, cwd=tmp_path, start_new_session=True, **pipes, **options))
        return started[-1]

    yield run
    for process in started:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.communicate()


def busy_workers(process):
    assert process.poll() is None, process.communicate()
    with suppress(psutil.Error):
        children = psutil.Process(process.pid).children()
        return [child for child in children if any("pybullet" in part.path for part in child.memory_maps())]


def files_in(folder):
    return [path for path in folder.rglob("*") if path.is_file()]


def document(path, **options):
    return json.loads(dumps(record(bench.run(path, **options).scenarios[0])))


@pytest.mark.parametrize(
    "more", ["episodes: 6", "episodes: 2\nsweep: {faults.0.size: [0.002, 0.004, 0.006, 0.008]}"]
)
def test_two_workers_give_the_results_of_one(scenario, monkeypatch, more):
    monkeypatch.setattr(workers, "WORTH_SECONDS", 0)
    monkeypatch.setattr(pool, "START_SECONDS", 0)
    assert document(scenario(more), jobs=2) == document(scenario(more), jobs=1)


def slow_inverse(number):
    time.sleep(0.02)
    return 1 / number, os.getpid()


def test_work_is_shared_but_values_and_errors_come_in_order(monkeypatch):
    monkeypatch.setattr(workers, "WORTH_SECONDS", 0)
    monkeypatch.setattr(pool, "START_SECONDS", 0)
    monkeypatch.setattr(slow_inverse, "__module__", "__main__")  # As in a script, it is then sent by value.
    values = []
    with workers.open_workers(2, None) as two, pytest.raises(ZeroDivisionError):
        values.extend(two.map(slow_inverse, range(-30, 30)))
    inverses, processes = zip(*values, strict=True)
    assert list(inverses) == [1 / number for number in range(-30, 0)]
    assert len(set(processes)) == 2 and os.getpid() in processes


@pytest.mark.acceptance
def test_a_dask_cluster_gives_the_same_results_though_a_worker_is_killed(scenario, start, tmp_path, size):
    from distributed import Client, LocalCluster

    path = scenario(f"episodes: {size(120, 500)}")
    options = {
        "host": "127.0.0.1",
        "dashboard_address": None,
        "worker_dashboard_address": "127.0.0.1:0",
        "scheduler_kwargs": {"dashboard_address": "127.0.0.1:0", "dashboard": False},
    }
    with LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster, Client(cluster) as client:
        victim = next(iter(client.run(os.getpid).values()))
        process = start(path, "--scheduler", cluster.scheduler_address)
        wait_until(lambda: Journal.of(path).path.exists() or process.poll() is not None)
        assert process.poll() is None, process.communicate()
        os.kill(victim, signal.SIGKILL)
        _, errors = process.communicate(timeout=600)
    assert process.returncode == 0, errors
    assert json.loads((tmp_path / "results/step/result.json").read_text()) == document(path, jobs=1)


@pytest.mark.parametrize(
    ("kill", "sent"), [(os.killpg, signal.SIGINT), (os.kill, signal.SIGTERM)], ids=["Ctrl-C", "SIGTERM"]
)
def test_an_interrupted_run_leaves_no_verdict_and_no_worker(scenario, start, tmp_path, kill, sent):
    bench.run(scenario(), out=tmp_path / "results")
    process = start(scenario(ENDLESS), "--jobs", 3)
    busy = wait_until(lambda: len(found := busy_workers(process) or []) == 2 and found)
    kill(process.pid, sent)
    _, errors = process.communicate(timeout=60)
    assert (process.returncode, "Traceback" in errors) == (130, False), errors
    assert files_in(tmp_path / "results") == []
    assert not psutil.wait_procs(busy, timeout=30)[1]


def test_a_killed_worker_is_no_pass(scenario, start, tmp_path):
    process = start(scenario(ENDLESS), "--jobs", 2, "--json")
    wait_until(lambda: busy_workers(process))[0].kill()
    output, errors = process.communicate(timeout=120)
    assert (process.returncode, json.loads(output)["passed"], "Traceback" in errors) == (3, False, False), (
        errors
    )
    assert "worker process died" in (tmp_path / "results/junit.xml").read_text()


@pytest.mark.parametrize("more", ["", "record: true"])
def test_a_write_that_runs_out_of_room_leaves_no_false_pass(scenario, start, tmp_path, more):
    bench.run(scenario(), out=tmp_path / "results")
    process = start(
        scenario(more), preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (5_000, 5_000))
    )
    output, errors = process.communicate(timeout=240)
    assert (process.returncode, "Passed" in output, "Traceback" in errors) == (3, False, False), errors
    assert "could not be written" in errors
    assert files_in(tmp_path / "results") == []


def test_a_resumed_run_equals_an_unbroken_one(scenario, start, tmp_path):
    path = scenario("episodes: 150")
    process = start(path, "--jobs", 1)
    wait_until(Journal.of(path).path.exists)
    process.send_signal(signal.SIGINT)
    assert process.wait(60) == 130
    _, errors = start(path, "--jobs", 1).communicate(timeout=600)
    assert "resumed after" in errors
    assert not Journal.of(path).path.exists()
    assert json.loads((tmp_path / "results/step/result.json").read_text()) == document(path, jobs=1)


CALLS = []


def noted_square(number):
    CALLS.append(number)
    return number**2


def test_only_the_same_work_by_the_same_code_is_reused(tmp_path, monkeypatch):
    def calls_for(tasks):
        CALLS.clear()
        assert list(campaign.map(noted_square, tasks, "")) == [task**2 for task in tasks]
        return CALLS

    campaign = Campaign(journal=Journal(tmp_path / "journal"))
    with closing(campaign.map(noted_square, range(4), "")) as values:
        next(values), next(values)
    assert calls_for(range(4)) == [2, 3]
    assert calls_for(range(1, 5)) == [1, 2, 3, 4]
    monkeypatch.setattr("bench.scenario.campaign.fingerprint", lambda: "a later version")
    assert calls_for(range(4)) == [0, 1, 2, 3]


def test_an_edited_input_file_is_not_resumed_from(cli, scenario, monkeypatch):
    monkeypatch.setattr(Journal, "discard", lambda journal: None)
    urdf = Path("arm.urdf")
    urdf.write_text(bench.load_robot("scara").urdf)
    command = ("run", scenario("episodes: 3"), "--set", "robot=arm.urdf")
    assert "resumed" not in cli(*command).err
    assert "resumed" in cli(*command).err
    urdf.write_text(urdf.read_text().replace('<mass value="', '<mass value="1', 1))
    assert "resumed" not in cli(*command).err
