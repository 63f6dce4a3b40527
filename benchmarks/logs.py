"""Reading logs, and diagnosing a bag beside a plain loop that only decodes it.

``python -m benchmarks.logs`` times the bag of a whole hour instead, which takes a few minutes.
"""

import sys
import time
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl

import bench
from bench.core.samples import Samples, concatenate
from benchmarks.harness import HEADER, Measure, Row, line, time_call, time_command, time_process

JOINTS = tuple(f"{name}_joint" for name in ("pan", "lift", "elbow", "wrist_1", "wrist_2", "wrist_3"))
RATE = 1000
BLOCK_LOOP = "import sys, bench; sum(map(len, bench.open_log(sys.argv[1]).blocks()))"
PLAIN_LOOP = """
import sys
from pathlib import Path
from rosbags.highlevel import AnyReader

with AnyReader([Path(sys.argv[1])]) as reader:
    for connection, _, payload in reader.messages():
        reader.deserialize(payload, connection.msgtype)
"""


def healthy_arm(seconds: int, seed: int) -> Iterator[Samples]:
    """Six joints at 1 kHz in smooth motion with sensor noise, ten seconds a block."""
    rng = np.random.default_rng(seed)
    pace, phase = rng.uniform(0.4, 1.5, (2, 6)), rng.uniform(0, 6, (2, 6))
    for start in range(0, seconds, 10):
        stamps = start + np.arange(10 * RATE) / RATE
        angles = stamps[:, None, None] * pace + phase
        position, velocity = 0.5 * np.sin(angles).sum(axis=1), 0.5 * (pace * np.cos(angles)).sum(axis=1)
        signals = (position, 2e-5), (velocity, 1e-3), (9 * np.cos(position) + velocity, 0.1)
        yield Samples(1.7e9 + stamps, JOINTS, *(rng.normal(clean, noise) for clean, noise in signals))


def calibrated_model(folder: Path) -> Path:
    """A monitor of `healthy_arm`, saved in ``folder``."""
    logs = [folder / f"healthy{seed}.mcap" for seed in (1, 2, 3)]
    for seed, log in enumerate(logs, 1):
        bench.write_log(log, healthy_arm(20, seed))
    bench.calibrate(logs, folder / "arm.model")
    return folder / "arm.model"


def bag_row(bag: Path, seconds: int, model: Path) -> Row:
    bench.write_log(bag, healthy_arm(seconds, seed=0))
    return Row(
        "diagnose a bag",
        "command",
        f"{seconds:,} s of 6 joints at 1 kHz, {'SQLite' if bag.suffix == '.db3' else 'MCAP'}",
        time_command("diagnose", bag, "--model", model, repeats=1),
        "rosbags, only decoding",
        time_process(sys.executable, "-c", PLAIN_LOOP, bag, repeats=1),
        "0.8× and under 500 MB for an hour" if seconds >= 600 else "",
    )


def read_with_rosbags(bag: Path) -> np.ndarray:
    from rosbags.highlevel import AnyReader

    with AnyReader([bag]) as reader:
        messages = (reader.deserialize(payload, each.msgtype) for each, _, payload in reader.messages())
        return np.array([(message.position, message.velocity, message.effort) for message in messages])


def write_table_of(samples: Samples, path: Path, decimals: int | None = None) -> None:
    """Polars writes a million rows many times sooner than `bench.write_log`."""
    names = ["time", *(label for signal in samples.signals for label in samples.labels(signal))]
    frame = pl.DataFrame(np.column_stack([samples.time, *samples.signals.values()]), schema=names)
    frame.write_parquet(path) if path.suffix == ".parquet" else frame.write_csv(
        path, float_precision=decimals
    )


def csv_row(table: Path, size: str, goal: str = "") -> Row:
    """The peak memory is that of a process that reads the log a block at a time."""
    ours = time_call(lambda: bench.open_log(table).read(), 1)
    ours = Measure(ours.seconds, time_process(sys.executable, "-c", BLOCK_LOOP, table, repeats=1).megabytes)
    start = time.perf_counter()
    np.loadtxt(table, delimiter=",", skiprows=1)
    plain = Measure(time.perf_counter() - start)
    return Row("read a CSV log", "Python", size, ours, "numpy.loadtxt, no checks", plain, goal)


def table_rows(folder: Path) -> Iterator[Row]:
    table = folder / "log.csv"
    for seconds in (10, 100, 1000):
        samples, size = (
            concatenate(list(healthy_arm(seconds, seed=0))),
            f"{seconds * RATE:,} rows of 6 joints",
        )
        write_table_of(samples, table, decimals=6)
        yield csv_row(table, size, "2×, in flat memory" if seconds == 1000 else "")
    yield Row("check a CSV log", "command", size, time_command("check", table, repeats=1))
    write_table_of(samples, parquet := folder / "log.parquet")
    yield Row("read a Parquet log", "Python", size, time_call(lambda: bench.open_log(parquet).read(), 1))


def bag_rows(folder: Path, seconds: int) -> Iterator[Row]:
    bag, size = folder / f"read{seconds}.mcap", f"{seconds * RATE:,} rows of 6 joints"
    bench.write_log(bag, healthy_arm(seconds, seed=0))
    ours = time_call(lambda: bench.open_log(bag).read(), memory=True)
    yield Row("read a bag", "Python", size, ours, "rosbags", time_call(lambda: read_with_rosbags(bag), 1))
    fault = "{kind: bias, joints: [elbow_joint], size: 5e-3, start: 4}"
    inject = time_command(
        "inject", bag, "--fault", fault, "--out", folder / f"faulty{seconds}.mcap", repeats=1
    )
    yield Row("inject into a bag", "command", size, inject)


def rows() -> Iterator[Row]:
    with TemporaryDirectory() as scratch:
        folder = Path(scratch)
        yield from table_rows(folder)
        for seconds in (10, 100):
            yield from bag_rows(folder, seconds)
        model = calibrated_model(folder)
        yield bag_row(folder / "short.mcap", 60, model)
        yield bag_row(folder / "long.mcap", 600, model)


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        model = calibrated_model(Path(scratch))
        print(HEADER)
        for name in ("hour.mcap", "hour.db3"):
            print(line(bag_row(Path(scratch, name), 3600, model)), flush=True)
