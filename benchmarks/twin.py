"""Fitting a twin, and what gears and obstacles add to a tick."""

from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import bench
from benchmarks.harness import Row, time_call, time_command

PROFILE = {"robot": "puma560", "effort_unit": "Nm"}
FAR_FLOOR = {"kind": "plane", "center": [0, 0, -2]}


def rows() -> Iterator[Row]:
    for rate in (100, 500):
        log, label = bench.simulate("puma560", 300, rate=rate), f"5 min, six joints, {rate} Hz"
        taken = time_call(lambda log=log: bench.fit(log, profile=PROFILE), repeats=1)
        yield Row("Fit a twin", "Python", label, taken, goal="under 10 s")
    with TemporaryDirectory() as folder:
        log_file, profile, twin = (Path(folder, name) for name in ("log.csv", "profile.yaml", "arm.twin"))
        bench.write_log(log_file, log)
        profile.write_text("robot: puma560\neffort_unit: Nm\n")
        taken = time_command("fit", log_file, "--profile", profile, "--model", twin, repeats=1)
        yield Row("Fit a twin", "command", label, taken, goal="under 10 s")
    extras = {
        "rigid": {},
        "backlash": {"plant": {"backlash": 1e-4}},
        "a far obstacle": {"obstacles": [FAR_FLOOR]},
    }
    for name, keys in extras.items():
        taken = time_call(lambda keys=keys: bench.simulate("puma560", 10, rate=1000, **keys), repeats=2)
        yield Row("Simulate a PUMA 560", "Python", f"{name}, a tick at 1 kHz", taken.per(10_000))
