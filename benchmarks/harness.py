"""Timing and the table's rows. Each neighbouring module defines ``rows() -> Iterator[Row]``."""

import os
import subprocess
import sys
import time
import tracemalloc
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Literal


@dataclass(frozen=True)
class Measure:
    """The best wall time of some repeats, in seconds, and peak memory in MB if it was measured."""

    seconds: float
    megabytes: float | None = None

    def per(self, count: float) -> "Measure":
        """The time for one of ``count`` items."""
        return Measure(self.seconds / count, self.megabytes)


@dataclass(frozen=True)
class Row:
    """One feature through one interface on one input, beside its baseline.

    Attributes:
        goal: What is asked of it, such as ``"2.5×"`` or ``"under 4 s"``.
    """

    feature: str
    interface: Literal["command", "Python", "ROS"]
    input: str
    ours: Measure
    baseline: str = ""
    theirs: Measure | None = None
    goal: str = ""


def time_call(call: Callable[[], object], repeats: int = 3, memory: bool = False) -> Measure:
    """Time a call after one warm-up; with ``memory``, the warm-up's peak allocation is traced too."""
    megabytes = None
    if memory:
        tracemalloc.start()
    call()
    if memory:
        megabytes = tracemalloc.get_traced_memory()[1] / 1e6
        tracemalloc.stop()
    seconds = []
    for _ in range(repeats):
        start = time.perf_counter()
        call()
        seconds.append(time.perf_counter() - start)
    return Measure(min(seconds), megabytes)


def time_command(*arguments: object, repeats: int = 2, exit_code: int = 0) -> Measure:
    """Time ``bench ARGUMENTS`` as a new process, with its peak resident memory."""
    return time_process(sys.executable, "-m", "bench", *arguments, repeats=repeats, exit_code=exit_code)


def time_process(*command: object, repeats: int = 2, exit_code: int = 0) -> Measure:
    """Time any program, such as a baseline script, with its peak resident memory."""
    return min(
        (_run(list(map(str, command)), exit_code) for _ in range(repeats)), key=lambda run: run.seconds
    )


def data_folder() -> Path | None:
    """The folder of real robot data, if ``BENCH_DATA`` names one."""
    folder = os.environ.get("BENCH_DATA")
    return Path(folder).resolve() if folder and Path(folder).is_dir() else None


# A child inherits its parent's peak memory, so a small launcher stands between this process and the command.
_LAUNCHER = """
import resource, subprocess, sys, time
start = time.perf_counter()
code = subprocess.call(sys.argv[1:], stdout=subprocess.DEVNULL)
print(code, time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


def _run(command: list[str], exit_code: int) -> Measure:
    done = subprocess.run(
        [sys.executable, "-c", _LAUNCHER, *command], capture_output=True, text=True, check=True
    )
    code, seconds, kibibytes = done.stdout.split()
    if int(code) != exit_code:
        raise RuntimeError(f"{' '.join(command)} exited {code}:\n{done.stderr}")
    return Measure(float(seconds), int(kibibytes) * 1024 / 1e6)


HEADER = """| Feature | Through | Input | Time | Peak MB | Baseline | Its time | Ratio | Goal |
|---|---|---|--:|--:|---|--:|--:|---|"""


def line(row: Row) -> str:
    """A row of the Markdown table."""
    memory = "" if row.ours.megabytes is None else f"{row.ours.megabytes:.0f}"
    theirs = ratio = ""
    if row.theirs:
        theirs, ratio = _duration(row.theirs.seconds), f"{row.theirs.seconds / row.ours.seconds:,.2f}×"
    cells = (
        row.feature,
        row.interface,
        row.input,
        _duration(row.ours.seconds),
        memory,
        row.baseline,
        theirs,
        ratio,
        row.goal,
    )
    return f"| {' | '.join(cells)} |"


def _duration(seconds: float) -> str:
    unit, scale = ("s", 1.0) if seconds >= 0.9995 else ("ms", 1e3) if seconds >= 9.995e-4 else ("µs", 1e6)
    return f"{seconds * scale:.3g} {unit}"
