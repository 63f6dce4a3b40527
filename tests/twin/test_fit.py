"""`bench fit` on simulated arms, whose parameters are known."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pinocchio as pin
import pytest

import bench
from bench.core.errors import InputError
from bench.robots import Robot, load_robot
from bench.sim.rig import Rig
from bench.sim.sensor_settings import SensorSettings
from bench.sim.settings import PlantSettings
from bench.twin.cautious import fit_cautiously
from bench.twin.dynamics import unfitted
from bench.twin.fitting import fit_twin
from bench.twin.inertias import parameters_of, pseudo_inertia

SCARA = {"robot": "scara", "effort_unit": "Nm"}
WORN = {
    "armature": {"shoulder": 0.5, "elbow": 0.15, "lift": 2.5},
    "friction": {"shoulder": 3, "elbow": 1.5, "lift": 7},
    "tool_mass": 0.8,
}


@pytest.fixture(scope="module")
def log():
    return bench.simulate("scara", 40, plant=WORN, seed=3)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("twin")


@pytest.fixture(scope="module")
def twin(log, folder):
    return bench.fit(log, folder / "scara.twin", SCARA, out=folder / "report")


@pytest.mark.acceptance
@pytest.mark.parametrize("name", ["scara", "puma560"])
def test_friction_and_rotors_are_recovered_within_five_per_cent(name):
    robot = load_robot(name)
    plant = {
        key: dict(zip(robot.joints, 1.5 * getattr(robot, key), strict=True))
        for key in ("armature", "friction")
    }
    true = Rig(robot, 100, PlantSettings(**plant)).built
    found = bench.fit(bench.simulate(name, 90, plant=plant), profile={"robot": name}).parameters
    errors = {
        key: getattr(found, key) / getattr(true, key) - 1 for key in ("armature", "friction", "damping")
    }
    print({key: each.round(3) for key, each in errors.items()})
    assert all(abs(each).max() < 0.05 for each in errors.values())
    assert not (found.presliding.any() or found.load_friction.any() or found.root_friction.any())


def test_friction_with_memory_and_currents_are_recovered():
    gains = {"waist": 0.1, "shoulder": -0.08, "elbow": 0.12}
    plant = {"presliding": 5e-4, "load_friction": 0.1, "mass_error": 0, "friction_error": 0}
    arm = {"joints": list(gains), "plant": plant}
    log = bench.simulate("puma560", 60, sensors={"effort": {"unit": "A", "gain": gains}}, **arm)
    twin = bench.fit(log, profile={"robot": "puma560", "joints": list(gains), "effort_unit": "A"})
    assert twin.parameters.presliding == pytest.approx(5e-4)
    assert twin.parameters.load_friction[1:] == pytest.approx(0.1, abs=0.02)
    real, replayed = (
        bench.simulate("puma560", 10, seed=5, sensors={"effort": {"unit": "A", "gain": gains}}, **arm),
        bench.simulate(twin.robot, 10, seed=5),
    )
    assert (
        np.std(replayed.effort - real.effort, axis=0) < 0.06 * np.sqrt(np.mean(real.effort**2, axis=0))
    ).all()


@pytest.mark.parametrize("start", [2, 6, 10, 14])
def test_three_seconds_of_currents_tell_the_gains_although_the_urdfs_friction_is_wrong(start):
    robot, gains = load_robot("puma560"), {"waist": 0.1, "shoulder": -0.08, "elbow": 0.12}
    plant = {
        key: dict(zip(gains, 3 * getattr(robot, key)[:3], strict=True)) for key in ("friction", "damping")
    }
    log = bench.simulate(
        "puma560",
        start + 3,
        joints=list(gains),
        plant=plant,
        sensors={"effort": {"unit": "A", "gain": gains}},
    )
    fit = fit_twin([log.between(start, start + 3)], load_robot("puma560", joints=list(gains)), "A")
    alone, cautious = (each(fit.model, fit.windows).gain for each in (unfitted, fit_cautiously))
    assert alone != pytest.approx(list(gains.values()), rel=0.5)
    assert cautious == pytest.approx(list(gains.values()), rel=0.25)


@pytest.mark.parametrize(("reported", "gain"), [(0.0, 0), (np.nan, 1)])
def test_a_joint_that_reports_zero_goes_on_doing_so_but_a_missing_effort_is_simulated(log, reported, gain):
    short = log.between(0, 10)
    twin = bench.fit(replace(short, effort=short.effort * [1, reported, 1]), profile=SCARA)
    assert twin.robot.twin.sensors["effort"]["gain"] == {"shoulder": 1, "elbow": gain, "lift": 1}


@pytest.mark.parametrize(
    "sensors",
    [
        {"velocity": {"noise": 4e-3, "filter": 0.008}, "position": {"noise": 5e-5}, "stamp_jitter": 5e-4},
        {"velocity": {"source": "derived", "smoothing": 0.01}, "effort": {"noise": 0.3, "resolution": 0.05}},
    ],
    ids=["measured", "derived"],
)
def test_the_sensors_are_recovered(sensors):
    found = bench.fit(bench.simulate("scara", 30, sensors=sensors), profile=SCARA).robot.twin.sensors
    for signal, keys in sensors.items():
        for key, value in keys.items() if isinstance(keys, dict) else [(None, keys)]:
            own = found[signal] if key is None else found[signal][key]
            for each in own.values() if isinstance(own, dict) else [own]:
                assert each == (value if key == "source" else pytest.approx(value, rel=0.2)), (signal, key)


def test_the_twin_is_a_urdf_of_possible_bodies_that_carries_the_weighed_tool(twin, folder):
    model = pin.buildModelFromUrdf(str(folder / "scara.twin"))
    assert model.friction == pytest.approx(twin.parameters.friction)
    for inertial in twin.robot.description.links.values():
        assert np.linalg.eigvalsh(pseudo_inertia(parameters_of(inertial))).min() > -1e-12
    assert twin.parameters.tool_inertial.mass == pytest.approx(0.8, rel=0.05)
    assert twin.error < 0.3 * twin.result.metrics["urdf_error"]


def test_a_twin_is_a_robot_with_faults_and_a_monitor(twin, folder):
    (folder / "case.yaml").write_text(
        "kind: motion\nrobot: scara.twin\nduration: 5\nmonitor: {episodes: 1}\n"
        "faults: [{kind: bias, joints: [elbow], size: 0.01, start: 3}]\n"
        "expect: {isolation_rate: {min: 1}, false_alarms: {max: 0}}\n"
    )
    assert bench.run(folder / "case.yaml", out=folder / "out").exit_code == 0


def test_a_scenarios_settings_win_over_the_twins_key_by_key(twin, folder):
    robot = load_robot(folder / "scara.twin", joints=["elbow", "lift"])
    rig = Rig(
        robot, 100, PlantSettings(friction={"lift": 1}), SensorSettings(effort={"noise": 2}, wrench=None)
    )
    assert rig.built.friction == pytest.approx([twin.parameters.friction[1], 1])
    assert rig.sensors.effort.noise == 2 and rig.sensors.wrench is None
    assert list(rig.sensors.effort.resolution) == ["elbow", "lift"]


def test_a_twin_can_be_fitted_again(twin, log, folder):
    again = bench.fit(log, profile={"robot": str(folder / "scara.twin")})
    assert again.parameters.friction == pytest.approx(twin.parameters.friction, rel=0.02)
    assert again.robot.urdf.count("<twin ") == 1


def test_a_urdf_without_masses_is_fitted_from_a_guess(log, tmp_path):
    (tmp_path / "bare.urdf").write_text(
        re.sub("<inertial>.*?</inertial>", "", load_robot("scara").urdf, flags=re.S)
    )
    twin = bench.fit(log, profile={"robot": str(tmp_path / "bare.urdf"), "effort_unit": "Nm"})
    assert twin.error < 0.05 and twin.result.metrics["urdf_error"] is None
    assert np.isfinite(bench.simulate(twin.robot, 1).effort).all()


def test_a_joint_that_stood_still_is_named_and_the_exciting_trajectory_cures_it(tmp_path):
    still = bench.simulate(
        "scara", 20, plant=WORN, trajectory={"kind": "waypoints", "points": [[-1, 1, 0.02], [1, 1, 0.18]]}
    )
    first = bench.fit(still, profile=SCARA, out=tmp_path)
    assert {("elbow", "friction"), ("elbow", "armature")} <= {each[:2] for each in first.unexcited}
    robot, motion = first.robot, first.trajectory
    assert ((robot.lower < motion.position) & (motion.position < robot.upper)).all()
    assert (abs(motion.velocity) < robot.velocity_limit).all() and abs(motion.velocity[[0, -1]]).max() < 1e-3
    replay = {"kind": "recorded", "log": str(tmp_path / "exciting_trajectory.csv")}
    second = bench.fit([still, bench.simulate("scara", 30, plant=WORN, trajectory=replay)], profile=SCARA)
    assert not second.unexcited


@pytest.mark.parametrize(
    ("edit", "cause"),
    [
        (lambda log: replace(log, effort=None), "no effort"),
        (lambda log: replace(log, effort=0 * log.effort), "no effort"),
        (
            lambda log: bench.simulate("scara", 5, trajectory={"kind": "waypoints", "points": [[0, 1, 0.1]]}),
            "too little motion",
        ),
        (lambda log: replace(log, position=np.degrees(log.position)), "degrees"),
        (lambda log: replace(log, velocity=-log.velocity), "velocity of shoulder contradicts"),
        (lambda log: replace(log, effort=log.effort[:, [2, 1, 0]]), "contradict the URDF"),
        (lambda log: replace(log, effort=0.1 * log.effort), "would have to weigh"),
        (lambda log: replace(log, time=1000 * log.time), "time_unit"),
    ],
)
def test_logs_that_cannot_give_a_twin_are_refused_with_the_cause(log, tmp_path, edit, cause):
    with pytest.raises(InputError, match=cause):
        bench.fit(edit(log), tmp_path / "arm.twin", SCARA)
    assert not list(tmp_path.iterdir())


def test_a_newer_or_damaged_twin_is_refused(twin):
    with pytest.raises(InputError, match=r"version 2.*upgrade"):
        Robot.from_urdf(twin.robot.urdf.replace('<twin version="1"', '<twin version="2"'))
    with pytest.raises(InputError, match="damaged"):
        Robot.from_urdf(twin.robot.urdf.replace('"plant"', "plant"))


def test_only_a_twin_is_replaced(log, tmp_path):
    bench.write_log(tmp_path / "log.csv", log.between(0, 15))
    (tmp_path / "profile.yaml").write_text("robot: scara\n")
    (tmp_path / "notes.txt").write_text("mine")
    with pytest.raises(InputError, match="is not a twin"):
        bench.fit(tmp_path / "log.csv", tmp_path / "notes.txt", tmp_path / "profile.yaml")


def test_a_twin_of_the_first_format_still_opens_and_runs():
    robot = load_robot(Path(__file__).parents[1] / "formats/v1/scara.twin")
    assert Rig(robot, 100).built.friction[:2] == pytest.approx([3, 1.5], rel=0.2)
    assert np.isfinite(bench.simulate(robot, 0.5).effort).all()
