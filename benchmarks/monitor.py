"""The monitor on six joints at 1 kHz, with effort and wrench, beside a plain loop that does far less."""

import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import pinocchio as pin

import bench
from bench.core.samples import Samples
from bench.diagnosis.calibration import calibrate
from bench.diagnosis.protocol import Model
from bench.experiments.motion import MotionSetup
from bench.faults import parse_fault
from bench.robots import Robot
from benchmarks.harness import Row, time_call, time_command

RATE = 1000
LASTING = {
    "a drifting encoder": "{kind: drift, joints: [elbow], size: 0.002, start: 5}",
    "a payload": "{kind: payload, size: 1, start: 5}",
}


def judge(model: Model, blocks: Sequence[Samples]) -> None:
    monitor = model.monitor()
    for block in blocks:
        monitor.feed(block)
    assert not monitor.finish() and not monitor.findings


def plain_loop(robot: Robot, run: Samples) -> int:
    """Parity and inverse dynamics against fixed thresholds, a sample at a time. It names no cause."""
    assert run.position is not None and run.velocity is not None and run.effort is not None
    model = robot.pinocchio()
    data, mean, alarms = model.createData(), np.zeros(len(run.joints)), 0
    for row in range(1, len(run)):
        elapsed, velocity = run.time[row] - run.time[row - 1], run.velocity[row]
        change = velocity - run.velocity[row - 1]
        parity = run.position[row] - run.position[row - 1] - elapsed * (velocity - change / 2)
        residual = run.effort[row] - pin.rnea(model, data, run.position[row], velocity, change / elapsed)
        mean += elapsed * (residual - mean)
        alarms += abs(parity).max() > 1e-3 or abs(mean).max() > 20
    return alarms


def rows() -> Iterator[Row]:
    stage = MotionSetup(robot="puma560", rate=RATE).stage(1)
    robot, healthy = stage.rig.robot, [stage.simulate(-number, 20) for number in (1, 2, 3)]
    long = stage.simulate(0, 120)
    short, model = long.between(0, 12), calibrate(healthy, robot)
    baseline = (
        "plain loop, parity and dynamics only",
        time_call(lambda: plain_loop(robot, short)).per(len(short)),
    )
    yield Row(
        "calibrate", "Python", "PUMA, 1 kHz, 60 s", time_call(lambda: calibrate(healthy, robot), memory=True)
    )
    for run, size in ((short, 2000), (long, 2000), (short, 10), (short, 1)):
        blocks = list(run.split(range(size, len(run), size)))
        ours = time_call(
            lambda blocks=blocks: judge(model, blocks), repeats=3 if size > 1 else 1, memory=size > 100
        )
        label = f"PUMA, 1 kHz, {len(run) // RATE} s in blocks of {size:,}"
        against = (*baseline, "under 2 µs (500× real time)") if size > 100 else ()
        yield Row("Monitor, one sample", "Python", label, ours.per(len(run)), *against)
    for name, fault in LASTING.items():
        faulty = stage.simulate(0, 120, [parse_fault(fault)])
        ours = time_call(lambda faulty=faulty: model.monitor().feed(faulty), repeats=3)
        yield Row("Monitor, one sample", "Python", f"PUMA, 1 kHz, 120 s with {name}", ours.per(len(faulty)))
    with tempfile.TemporaryDirectory() as name:
        log, saved, profile = (Path(name, file) for file in ("run.csv", "puma.model", "profile.yaml"))
        bench.write_log(log, long)
        profile.write_text("robot: puma560\n")
        label = "CSV, PUMA, 1 kHz, 120 s"
        yield Row(
            "calibrate",
            "command",
            label,
            time_command("calibrate", log, "--profile", profile, "--model", saved),
        )
        yield Row("diagnose", "command", label, time_command("diagnose", log, "--model", saved))
        yield Row(
            "diagnose, with its report",
            "command",
            label,
            time_command("diagnose", log, "--model", saved, "--out", Path(name, "out")),
        )
