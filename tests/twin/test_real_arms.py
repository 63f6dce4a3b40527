"""Twins of a real UR10e, Panda and TIAGo, on data that they were not fitted to."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.signal import butter, filtfilt

import bench
from bench.core.errors import InputError
from bench.core.samples import Samples
from bench.logs.profile import load_profile

pytestmark = pytest.mark.acceptance

HEALTHY = (
    "8harm",
    "23_free",
    "5harm",
    "unload",
    "20sec_12harm",
    "30sec_12harm",
    "40sec_12harm",
    "14harm50sec",
)
SETTLING = 0.5
"""s. A replay starts at rest. Its jolt to catch up with a moving log says nothing about the gains."""


def error(log, time, predicted):
    """The RMS error over the RMS effort, both low-passed at 8 Hz, for each joint."""
    elapsed = log.time - log.time[0]
    grid = np.arange(0, min(elapsed[-1], time[-1]), 0.01)

    def filtered(stamps, values):
        return filtfilt(*butter(2, 8, fs=100), [np.interp(grid, stamps, own) for own in values.T])

    measured = filtered(elapsed, log.effort)
    return np.linalg.norm(filtered(time, predicted) - measured, axis=1) / np.linalg.norm(measured, axis=1)


def replayed(robot, log, folder, **settings):
    """The closed loop's log of the same motion."""
    bench.write_log(folder / "replay.csv", log)
    trajectory = {"kind": "recorded", "log": str(folder / "replay.csv")}
    return bench.simulate(robot, log.time[-1] - log.time[0], trajectory=trajectory, **settings)


@pytest.fixture(scope="module")
def ur10e(data):
    """The profile, and each healthy run with the currents that the robot's controller predicted."""
    profile, runs = load_profile(data / "ur10e/profile.yaml"), []
    for name in HEALTHY:
        table = np.loadtxt(next(data.glob(f"ur10e/*{name}.csv")), delimiter=",", usecols=range(25))
        time, *signals, own = np.split(table, [1, 7, 13, 19], axis=1)
        runs.append((Samples(time[:, 0], tuple(profile.joints), *signals), own))
    return profile.model_copy(update={"columns": None}), runs


def test_a_ur10es_twin_predicts_its_currents_better_than_its_own_controller(ur10e, size, tmp_path):
    profile, runs = ur10e
    ours, theirs = [], []
    for log, own in runs[: size(2, 8)]:
        twin = bench.fit([other for other, _ in runs if other is not log], profile=profile)
        simulated = replayed(twin.robot, log, tmp_path)
        ours.append(error(log, simulated.time, simulated.effort).mean())
        theirs.append(error(log, log.time - log.time[0], own).mean())
    print(
        f"twin {np.mean(ours):.3f}, the robot's own {np.mean(theirs):.3f}; {np.divide(ours, theirs).round(2)}"
    )
    assert np.mean(ours) < 0.7 * np.mean(theirs)


def test_a_reversed_joint_or_currents_that_claim_to_be_torques_are_refused(ur10e):
    profile, ((log, _), *_) = ur10e
    signs = np.array([1, 1, -1, 1, 1, 1])
    with pytest.raises(InputError, match=r"contradict the URDF.*elbow_joint"):
        bench.fit(replace(log, position=log.position * signs, velocity=log.velocity * signs), profile=profile)
    with pytest.raises(InputError, match="effort_unit"):
        bench.fit(log, profile=profile.model_copy(update={"effort_unit": "Nm"}))


def panda(data):
    def read(name):
        return np.loadtxt(data / f"panda/exciting_traj_{name}.txt")

    joints = tuple(f"panda_joint{number}" for number in range(1, 8))
    log = Samples(
        read("time"), joints, *(read(n).reshape(-1, 7) for n in ("positions", "velocity", "torques"))
    )
    return log, {
        "robot": str(data / "urdf/plain/erd__panda.urdf"),
        "joints": list(joints),
        "effort_unit": "Nm",
    }


def tiago(data):
    names = ("position", "velocity", "effort")
    tables = [np.loadtxt(data / f"tiago/tiago_{name}.csv", delimiter=",", skiprows=1) for name in names]
    joints = ("torso_lift_joint", *(f"arm_{number}_joint" for number in range(1, 8)))
    log = Samples(tables[0][:, 0], joints, *(table[:, 1:] for table in tables))
    return log, {
        "robot": str(data / "tiago/tiago_48_schunk.urdf"),
        "joints": list(joints),
        "effort_unit": "other",
    }


@pytest.mark.parametrize(
    ("arm", "seen", "unseen"),
    [
        (panda, (0, 10), (12, 21)),
        (panda, (5, 8), (12, 21)),
        (panda, (6, 8), (12, 21)),
        (tiago, (0, 40), (48, 68)),
        (tiago, (30, 36), (48, 68)),
        (tiago, (10, 14), (48, 68)),
        (tiago, (20, 24), (48, 68)),
        (tiago, (44, 47), (48, 68)),
        (tiago, (49, 52), (8, 28)),
        (tiago, (53, 56), (8, 28)),
    ],
)
def test_a_twin_is_no_worse_than_the_bare_urdf(data, tmp_path, arm, seen, unseen):
    log, profile = arm(data)
    seen, unseen = log.between(*seen), log.between(*unseen)
    twin, bare = bench.fit(seen, profile=profile).robot, load_profile(profile).load_robot()
    gain = 1.0
    if profile["effort_unit"] != "Nm":  # the URDF gets the gains that suit the same data best
        torque = replayed(bare, seen, tmp_path).between(SETTLING, np.inf)
        measured = np.column_stack(
            [np.interp(torque.time, seen.time - seen.time[0], e) for e in seen.effort.T]
        )
        gain = (measured * torque.effort).sum(axis=0) / np.square(torque.effort).sum(axis=0)
    ours, theirs = (replayed(robot, unseen, tmp_path) for robot in (twin, bare))
    errors = error(unseen, ours.time, ours.effort), error(unseen, theirs.time, gain * theirs.effort)
    print(f"twin {errors[0].mean():.3f} {errors[0].round(2)}, bare {errors[1].mean():.3f}")
    assert errors[0].mean() < errors[1].mean()


def test_a_ur10es_twin_predicts_its_detectability_map(ur10e, size, tmp_path):
    profile, runs = ur10e
    real = [log for log, _ in runs[: size(2, 6)]]
    twin = bench.fit(real, profile=profile).robot
    settings = {"rate": twin.twin.rate, "sensors": {"wrench": None}}
    simulated = [replayed(twin, log, tmp_path, episode=number, **settings) for number, log in enumerate(real)]
    cells = {"signals": size(["position"], ["position", "velocity"]), "kinds": size(["bias"], None)}
    maps = []
    for logs in (real, simulated):
        model = bench.calibrate(logs[::2], profile=profile)
        found = bench.detectability(*logs[1::2], model=model, trials=10, share=0.9, jobs=1, **cells).cells
        maps.append({(cell.signal, cell.kind, cell.joint): cell.size or np.inf for cell in found})
    for signal, kind in dict.fromkeys(cell[:2] for cell in maps[0]):
        print(signal, kind, *([1000 * each[signal, kind, joint] for joint in twin.joints] for each in maps))
    alike = np.mean([maps[0][cell] / 2.001 <= own <= maps[0][cell] * 2.001 for cell, own in maps[1].items()])
    print(f"{alike:.0%} of {len(maps[0])} cells are within a factor of two")
    assert alike >= 0.8
