"""Fault injection and the detectability map."""

from bisect import bisect_left
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from bench.core.samples import Samples
from bench.diagnosis.calibration import calibrate
from bench.experiments.base import Context
from bench.experiments.detectability.chart import chart
from bench.experiments.detectability.search import Target, ladder
from bench.experiments.detectability.settings import MapSettings
from bench.experiments.motion import MotionSetup
from bench.faults import Injector, parse_fault
from bench.logs import write_log
from benchmarks.harness import Row, time_call, time_command


def rows() -> Iterator[Row]:
    yield from _injection()
    yield from _detectability()


def _injection() -> Iterator[Row]:
    joints = tuple("abcdef")
    faults = [parse_fault(f"kind: {kind}, joints: [b], size: 0.01") for kind in ("drift", "noise", "delay")]
    for count in (10_000, 1_000_000):
        block = Samples(np.arange(count) / 1000, joints, np.random.default_rng(0).normal(size=(count, 6)))
        taken = time_call(lambda block=block: Injector(faults, joints).apply(block), memory=True)
        yield Row("Inject drift, noise and delay", "Python", f"{count:,} rows, a row", taken.per(count))


def _detectability() -> Iterator[Row]:
    setup = MotionSetup(robot="scara")
    runs = [setup.stage(4).simulate(index, 30) for index in range(4)]
    model, settings = (
        calibrate(runs[:3], setup.load_robot()),
        MapSettings(signals=["position"], kinds=["bias"]),
    )

    def bisect_by_replay() -> float:
        """For one joint, bisect the same sizes; each trial feeds a new monitor from 5 s before its fault."""
        starts = np.linspace(5, 25, settings.trials)

        def passes(size: float) -> bool:
            fault = Target("position", "elbow", "bias", size).fault(size)
            found = (
                model.monitor().feed(
                    Injector([fault], model.joints, origin=start).apply(runs[3].between(start - 5, start + 5))
                )
                for start in starts
            )
            return np.mean([bool(each) and each[0].joints == ("elbow",) for each in found]) >= settings.share

        return bisect_left(ladder(1.0), True, key=passes)

    ours = time_call(lambda: chart(model, [("log", runs[3])], settings, 0, Context()), 1).per(3)
    theirs = time_call(bisect_by_replay, 1)
    yield Row("Detectability", "Python", "a cell, 40 trials", ours, "Bisection by replay", theirs)
    with TemporaryDirectory() as folder:
        log, saved = Path(folder, "healthy.csv"), Path(folder, "arm.model")
        write_log(log, runs[3])
        model.save(saved)
        taken = time_command("detectability", log, "--model", saved, "--signal", "position", repeats=1)
    yield Row("Detectability", "command", "27 cells, 30 s log", taken)
