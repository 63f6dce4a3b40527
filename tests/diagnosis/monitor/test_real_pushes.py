"""Real pushes on a Panda and a UR10e, and more friction on the UR10e's own runs."""

from copy import deepcopy

import numpy as np
import pinocchio as pin
import pytest

import bench
from bench.diagnosis.calibration import calibrate
from bench.diagnosis.detectors.friction import Friction
from bench.diagnosis.residuals.history import History
from bench.logs.profile import load_profile
from bench.stream.intake import Intake

pytestmark = pytest.mark.acceptance

COULOMB = np.array([0.82, 0.81, 0.42, 0.24, 0.31, 0.23])
"""The UR10e's Coulomb friction in A, as fitted to its eight healthy runs."""


def test_pushes_on_a_panda_that_was_calibrated_at_rest(data, tmp_path, size):
    folder, delays, pushes, findings = data / "panda_pushes", [], 0, 0
    for path in sorted(folder.glob("*.csv"))[:: size(2, 1)]:
        time, label = np.loadtxt(path, delimiter=",", skiprows=1, usecols=(0, -1)).T
        edges = np.flatnonzero(np.diff(label > 0, prepend=False, append=False))
        (tmp_path / "rest.csv").write_text("".join(path.read_text().splitlines(True)[: edges[0] + 1]))
        found = bench.diagnose(
            path, bench.calibrate(tmp_path / "rest.csv", profile=folder / "profile.yaml")
        ).findings
        contacts = np.array([each.time for each in found if each.kind == "contact"])
        for start, end in time[np.minimum(edges, len(time) - 1)].reshape(-1, 2):
            delays += (contacts[(start <= contacts) & (contacts <= end)][:1] - start).tolist()
        pushes, findings = pushes + len(edges) // 2, findings + len(found)
    print(f"{len(delays)} of {pushes} pushes, {findings - len(delays)} others, {np.median(delays):.3f} s")
    assert len(delays) >= 0.95 * pushes and findings - len(delays) <= 0.05 * pushes
    assert np.median(delays) < 0.1


def test_a_panda_that_was_calibrated_at_rest_weighs_what_it_holds_in_that_pose(data, watch):
    profile = load_profile(data / "panda_pushes/profile.yaml")
    robot, rests = profile.load_robot(), []
    for path in sorted(data.glob("panda_pushes/*.csv")):
        time, label = np.loadtxt(path, delimiter=",", skiprows=1, usecols=(0, -1)).T
        rests.append(bench.open_log(path, profile).read().between(time[0], time[np.argmax(label > 0)] - 0.1))
    model = calibrate(rests[:1], robot)
    assert not any(watch(model, rest).findings for rest in rests)

    bare, loaded, rest = robot.pinocchio(), robot.pinocchio().copy(), rests[0]
    loaded.inertias[-1] += pin.Inertia(0.5, robot.tip_placement[:3, 3], np.zeros((3, 3)))
    light, heavy = (
        pin.computeGeneralizedGravity(each, each.createData(), rest.position[0]) for each in (bare, loaded)
    )
    (finding,) = watch(model, rest.with_signal("effort", rest.effort + heavy - light)).findings
    assert (finding.kind, finding.size[0]) == ("payload", pytest.approx(0.5, rel=0.05))


def test_pushes_on_a_ur10e_that_was_calibrated_in_motion(data, ur10e):
    robot, healthy, _ = ur10e
    (log,) = data.glob("ur10e_pushes/ur*.csv")
    findings = bench.diagnose(log, calibrate(healthy, robot), profile=data / "ur10e/profile.yaml").findings
    events = np.loadtxt(data / "ur10e_pushes/events.csv", delimiter=",", skiprows=1, usecols=(0, 1))
    assert [each.kind for each in findings] == ["contact"] * 4
    assert np.array([(each.onset, each.end) for each in findings]) == pytest.approx(events, abs=0.25)


def test_pushes_on_a_ur10e_that_was_calibrated_at_rest(data, ur10e, found):
    (log,) = data.glob("ur10e_pushes/ur*.csv")
    run = bench.open_log(log, data / "ur10e/profile.yaml").read()
    first_push = np.loadtxt(data / "ur10e_pushes/events.csv", delimiter=",", skiprows=1, usecols=0)[0]
    model = calibrate([run.between(run.time[0], first_push - 0.5)], ur10e[0], profile={"effort_unit": "A"})
    assert found(model, run) == [("effort", "contact")] * 4


def test_thirty_percent_more_friction_is_named(folds, size):
    """Each run is judged by a model of the other seven. The friction rises at a random time, or is old."""
    rng, named, healthy = np.random.default_rng(5), [], []
    for model, run in folds:
        monitor, fed = model.monitor(), -np.inf
        starts = np.sort(rng.uniform(run.time[0] + 1, run.time[-1] - 12, size(6, 18)))
        for index, start in enumerate([*[run.time[0]] * size(0, 6), *starts]):
            monitor.feed(run.between(fed, fed := start))
            joint, block, trial = index % 6, run.between(start, start + 20), deepcopy(monitor)
            effort = block.effort.copy()
            effort[:, joint] += 0.3 * COULOMB[joint] * np.tanh(block.velocity[:, joint] / 0.02)
            trial.feed(block.with_signal("effort", effort))
            trial.finish()
            named.append(
                [(each.kind, each.joints) for each in trial.findings] == [("friction", (run.joints[joint],))]
            )
        history, detector = (
            History(model.sensors, model.loads),
            Friction(model.sensors, model.limits["friction"]),
        )
        for piece in Intake(model.joints).pieces(run):
            healthy += [detector.score(history).max(initial=0) for _ in history.absorb(*piece)]
    print(f"{np.mean(named):.1%} of {len(named)}; healthy runs reach {max(healthy):.2f} of the limit")
    assert np.mean(named) >= 0.9 and max(healthy) < 0.8
