"""Start-up, campaigns on one worker and on two, and the searches that rest on them."""

import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks.harness import Measure, Row, time_command, time_process

FIRST_RELEASE = "bcaaaea"
EPISODES = 300


def rows() -> Iterator[Row]:
    yield Row("Help", "command", "", time_command("--help", repeats=5), goal="under 0.3 s")
    validate = time_command("validate", "scara_sensor_faults", repeats=3)
    yield Row("Validate", "command", "SCARA scenario", validate, goal="under 1 s")
    with tempfile.TemporaryDirectory() as folder:

        def campaign(episodes: int, jobs: int, out: str = "results") -> tuple[object, ...]:
            settings = ("--set", f"episodes={episodes}", "--jobs", jobs)
            return "run", "scara_sensor_faults", "--out", Path(folder, out), *settings

        time_command(*campaign(2, 1), repeats=1)  # It may have to compile.
        alone, shared = (time_command(*campaign(EPISODES, jobs), repeats=1) for jobs in (1, 2))
        released = None
        if release := _first_release(Path(folder, "release")):
            time_process(*release, *campaign(2, 1, "released"), repeats=1)
            released = time_process(*release, *campaign(EPISODES, 1, "released"), repeats=1)
        size = f"{EPISODES} SCARA episodes of 10 s"
        yield Row("Campaign, one worker", "command", size, alone, "Version 0.1.0", released, "2×")
        yield Row("Campaign, two workers", "command", size, shared, "one worker", alone, "over 1×")
        many = time_command(*campaign(5 * EPISODES, 2), repeats=1)
        fivefold = Measure(5 * shared.seconds)
        yield Row("Campaign, two workers", "command", "five times as many", many, "five campaigns", fivefold)
        study = time_command("run", "scara_fault_coverage", "--out", Path(folder, "results"), repeats=1)
        yield Row("Fault coverage", "command", "scara_fault_coverage", study, goal="under 120 s")


def _first_release(folder: Path) -> tuple[object, ...] | None:
    """The command that runs the first release from the git history, or None without that history."""
    root = Path(__file__).parents[1]
    archive = subprocess.run(["git", "-C", root, "archive", FIRST_RELEASE], capture_output=True)
    if archive.returncode:
        return None
    folder.mkdir()
    subprocess.run(["tar", "-x", "-C", folder], input=archive.stdout, check=True)
    return "env", "-C", folder, sys.executable, "-m", "bench"
