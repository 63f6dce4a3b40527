"""Healthy arms with their calibrated monitors, and short ways to break and judge a run."""

import warnings
from dataclasses import dataclass
from functools import cache

import pytest

import bench
from bench.diagnosis.calibration import calibrate
from bench.diagnosis.model import MonitorModel
from bench.experiments.motion import MotionSetup
from bench.experiments.motion.episode import Stage
from bench.faults import Injector, parse_fault
from bench.logs.profile import load_profile

HEALTHY = (
    "23_free",
    "unload",
    "20sec_12harm",
    "8harm",
    "5harm",
    "30sec_12harm",
    "40sec_12harm",
    "14harm50sec",
)
"""The ends of the names of the real UR10e's eight healthy runs."""


@dataclass(frozen=True, eq=False)
class Arm:
    stage: Stage
    runs: list
    model: MonitorModel

    @property
    def robot(self):
        return self.stage.rig.robot

    def run(self, *faults, seconds=12, episode=0):
        """A run in the closed loop, which the calibration has not seen."""
        return self.stage.simulate(episode, seconds, [parse_fault(fault) for fault in faults])


@cache
def _arm(robot):
    plant = {"tool_mass": 1.5, "tool_center": (0.02, 0.03, 0.08)}
    stage = MotionSetup(robot=robot, rate=100, plant=plant).stage(7)
    runs = [stage.simulate(-number, 20) for number in (1, 2, 3, 4)]
    return Arm(stage, runs, calibrate(runs, stage.rig.robot))


@pytest.fixture(scope="session")
def scara():
    return _arm("scara")


@pytest.fixture(scope="session")
def puma():
    return _arm("puma560")


@pytest.fixture(scope="session")
def watch():
    """watch(model, *blocks) gives the monitor after the stream's end."""

    def run(model, *blocks):
        monitor = model.monitor()
        for block in blocks:
            monitor.feed(block)
        monitor.finish()
        return monitor

    return run


@pytest.fixture(scope="session")
def found(watch):
    """found(model, *blocks) gives each finding's signal, kind and joints."""
    return lambda *arguments: [(each.signal, each.kind, *each.joints) for each in watch(*arguments).findings]


@pytest.fixture(scope="session")
def inject():
    """inject(run, *faults) adds faults to a recording, so the controller does not react."""
    return lambda run, *faults: Injector([parse_fault(fault) for fault in faults], run.joints).apply(run)


@pytest.fixture(scope="session")
def ur10e(data):
    """The robot, the healthy runs, and every other run by its name."""
    profile = load_profile(data / "ur10e/profile.yaml")
    with warnings.catch_warnings(action="ignore"):
        runs = {path.stem: bench.open_log(path, profile).read() for path in sorted(data.glob("ur10e/*.csv"))}
    healthy = [runs.pop(name) for name in list(runs) if name.endswith(HEALTHY)]
    assert (len(healthy), len(runs)) == (8, 15)
    return profile.load_robot(), healthy, runs


@pytest.fixture(scope="session")
def folds(ur10e):
    """Each healthy run, with a model of the other seven."""
    robot, healthy, _ = ur10e
    return [(calibrate([other for other in healthy if other is not run], robot), run) for run in healthy]
