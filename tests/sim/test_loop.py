"""The closed loop: sensors, faults between plant and controller, misalignments, and staying sane."""

import re

import numpy as np
import pinocchio as pin
import pytest

from bench.core.errors import InputError
from bench.experiments.motion.control import Control
from bench.experiments.motion.episode import Episode, Stage
from bench.faults import parse_fault
from bench.motion.control import ControllerSettings
from bench.motion.trajectories.random import RandomMotion
from bench.robots import Robot, load_robot
from bench.sim.loop import holding
from bench.sim.rig import Rig
from bench.sim.sensor_settings import SensorSettings
from bench.sim.settings import PlantSettings

POSE = np.array([0.0, np.pi / 2, 0.1])
TOOL_POINT = np.array([0.35, 0.3, 0.25])
EXACT = PlantSettings(mass_error=0, friction_error=0, friction=0)
PERFECT = SensorSettings.model_validate(
    {name: {"noise": 0, "resolution": 0} for name in ("position", "velocity")}
)


def simulate(robot, *faults, seconds=3.0, rate=100, pose=None, controller=None, **settings):
    """A block of random motion, or of rest at ``pose``, and any divergence."""
    robot = load_robot(robot) if isinstance(robot, str) else robot
    reference = RandomMotion().plan(robot, np.random.default_rng(3)) if pose is None else holding(pose)
    control = Control((controller or ControllerSettings()).gains(rate))
    stage = Stage(Rig(robot, rate, **settings), RandomMotion(), 0, control)
    with Episode(stage, 0, seconds, list(map(parse_fault, faults)), reference=reference) as episode:
        return episode.advance(10**9), episode.failure


def tracking_error(block):
    return np.abs(block.true.position - block.planned).max()


@pytest.mark.parametrize(("rate", "bound"), [(100, 5e-3), (1000, 1e-3)])
@pytest.mark.parametrize("name", ["puma560", "scara", "planar2", "planar3"])
def test_the_built_in_arms_track(name, rate, bound):
    block, divergence = simulate(name, rate=rate)
    assert divergence is None
    assert np.ptp(block.planned, axis=0).min() > 0.005
    assert tracking_error(block) < bound


@pytest.mark.parametrize("rate", [100, 1000])
def test_makers_urdfs_track_or_are_refused_for_want_of_mass(data, rate):
    tracked = 0
    for path in sorted((data / "urdf/plain").glob("*.urdf")):
        robot = load_robot(path, "panda_1_link8" if "dual" in path.name else None)
        if robot.massless_links:
            with pytest.raises(InputError, match=robot.massless_links[0]):
                Rig(robot, rate)
            continue
        block, divergence = simulate(robot, rate=rate)
        assert divergence is None, path
        assert tracking_error(block) < 5e-3, path
        tracked += 1
    assert tracked >= 8


def awkward_puma(change):
    text = load_robot("puma560").urdf
    text = re.sub(r"<dynamics[^>]*>", "", text)
    if change == "no limits":
        text = re.sub(r'(effort|velocity)="[^"]*"', r'\1="0"', text).replace('"revolute"', '"continuous"')
    elif change == "huge limits":
        text = re.sub(r'(effort|velocity)="[^"]*"', r'\1="1e6"', text)
    elif change == "light wrist":
        text = re.sub(r'(ixx|iyy|izz)="(0\.000\d*|4e-05)"', r'\1="1e-9"', text).replace(
            '"0.09"/>', '"1e-4"/>'
        )
    elif change == "heavy friction":
        text = text.replace("</joint>", '<dynamics damping="3" friction="4"/></joint>')
    elif change == "point masses":
        text = re.sub(r'(ixx|iyy|izz)="[^"]*"', r'\1="0"', text)
    elif change == "mimic":
        mimic = '<child link="wrist_body"/><mimic joint="elbow" multiplier="-0.4" offset="0.2"/>'
        text = text.replace('<child link="wrist_body"/>', mimic)
    elif change == "missing meshes":
        text = re.sub(r"<(box|cylinder)[^>]*>", '<mesh filename="package://gone/link.stl"/>', text)
    return Robot.from_urdf(text, "tool0")


@pytest.mark.parametrize("rate", [100, 1000])
@pytest.mark.parametrize(
    "change",
    ["no limits", "huge limits", "light wrist", "heavy friction", "point masses", "mimic", "missing meshes"],
)
def test_awkward_urdfs_track_and_survive_a_stuck_encoder(change, rate):
    robot = awkward_puma(change)
    block, divergence = simulate(robot, "{kind: stuck, joints: [elbow], start: 2}", rate=rate, seconds=4)
    assert divergence is None
    assert np.abs(block.true.position - block.planned)[: 2 * rate].max() < 0.01
    assert np.abs(block.true.velocity).max() < 30


@pytest.mark.parametrize("rate", [100, 1000])
@pytest.mark.parametrize("signal", ["position", "velocity"])
@pytest.mark.parametrize(
    "fault", ["bias, size: 1e9", "gain, size: -2", "noise, size: 10", "delay, size: 0.3", "dropout", "stuck"]
)
def test_a_gross_fault_on_every_joint_leaves_the_physics_sound(fault, signal, rate):
    robot = load_robot("puma560")
    spec = f"{{kind: {fault}, signal: {signal}, joints: [{', '.join(robot.joints)}], start: 0.5}}"
    block, divergence = simulate(robot, spec, rate=rate, seconds=2)
    assert divergence is None
    assert (np.abs(block.true.effort) <= robot.effort_limit).all()
    assert (block.true.position > robot.lower - 0.2).all()
    assert (block.true.position < robot.upper + 0.2).all()


def test_a_load_that_tears_through_the_stops_is_a_divergence():
    block, divergence = simulate("scara", "{kind: payload, size: 1e6, start: 1}")
    assert "diverged" in divergence
    assert "'lift'" in divergence
    assert 100 < len(block) < 200
    assert np.isfinite(block.measured.position).all()


def test_noise_and_resolution_are_as_set():
    sensors = SensorSettings.model_validate(
        {
            "position": {"noise": {"elbow": 1e-4}, "resolution": 0},
            "velocity": {"noise": 0, "resolution": 0.01},
            "effort": {"noise": 0.5, "resolution": 0},
            "wrench": {"force_noise": 2, "torque_noise": 0, "force_resolution": 0.25},
        }
    )
    block, _ = simulate("scara", rate=1000, sensors=sensors)
    error = {name: values - block.true.signals[name] for name, values in block.measured.signals.items()}
    assert error["position"].std(axis=0) == pytest.approx([1e-5, 1e-4, 1e-5], rel=0.06)
    assert error["effort"].std(axis=0) == pytest.approx([0.5] * 3, rel=0.06)
    assert error["wrench"].std(axis=0) == pytest.approx([2, 2, 2, 0, 0, 0], rel=0.06)
    assert 0.004 < np.abs(error["velocity"]).max() <= 0.005
    assert block.measured.velocity == pytest.approx(block.measured.velocity.round(2))
    assert not (block.measured.wrench % 0.25).any()


def test_a_sensor_does_not_depend_on_which_others_exist():
    full, _ = simulate("scara")
    fewer, _ = simulate("scara", sensors=SensorSettings(effort=None))
    assert fewer.measured.effort is None
    assert (fewer.measured.position == full.measured.position).all()
    assert (fewer.measured.wrench == full.measured.wrench).all()


@pytest.mark.parametrize("kind", ["bias, size: 0.01", "stuck"])
def test_a_derived_velocity_shares_the_faults_of_the_position(kind):
    sensors = SensorSettings.model_validate(
        {"velocity": {"source": "derived", "smoothing": 0, "resolution": 0}}
    )
    measured = simulate("scara", f"{{kind: {kind}, joints: [elbow], start: 1}}", sensors=sensors)[0].measured
    assert measured.velocity[1:] == pytest.approx(np.diff(measured.position, axis=0) * 100, abs=1e-9)


def test_the_loop_reacts_to_a_biased_encoder():
    block, _ = simulate(
        "scara", "{kind: bias, joints: [elbow], size: 0.01, start: 1}", pose=POSE, plant=EXACT
    )
    assert block.measured.position[99:101, 1] - POSE[1] == pytest.approx([0, 0.01], abs=1e-4)
    assert block.measured.position[-1] == pytest.approx(POSE, abs=1e-4)
    assert block.true.position[-1] == pytest.approx(POSE - [0, 0.01, 0], abs=1e-4)


def test_a_fault_on_effort_changes_the_reading_alone():
    healthy, _ = simulate("scara")
    faulty, _ = simulate("scara", "{kind: bias, signal: effort, joints: [lift], size: 3, start: 1, end: 2}")
    assert (faulty.true.position == healthy.true.position).all()
    added = (faulty.measured.effort - healthy.measured.effort)[:, 2]
    assert added == pytest.approx(np.repeat([0, 3, 0], 100))


@pytest.mark.parametrize(
    ("fault", "tool_point"),
    [
        ("kind: joint_zero, joints: [elbow], size: 0.1", [0.35 - 0.3 * np.sin(0.1), 0.3 * np.cos(0.1), 0.25]),
        ("kind: base, axes: [x, yaw], size: [0.01, 1.5707963]", [0.01 - 0.3, 0.35, 0.25]),
        ("kind: tool, axes: [x, z], size: [0.02, -0.01]", [0.35, 0.32, 0.24]),
    ],
)
def test_a_misalignment_moves_the_tool_but_not_the_encoders(fault, tool_point):
    block, _ = simulate("scara", f"{{{fault}, start: 1, end: 2}}", pose=POSE, plant=EXACT)
    assert np.abs(block.measured.position - POSE).max() < 2e-4
    expected = np.repeat([TOOL_POINT, tool_point, TOOL_POINT], 100, axis=0)
    assert block.tool_position == pytest.approx(expected, abs=1e-4)


@pytest.mark.acceptance
@pytest.mark.parametrize("name", ["scara", "puma560"])
def test_the_wrench_is_a_known_weight_on_a_known_lever(name, size):
    robot, mass, lever = load_robot(name), 2.0, np.array([0.1, -0.05, 0.2])
    model = pin.buildModelFromXML(robot.urdf)
    data = model.createData()
    payload = f"{{kind: payload, size: {mass}, center: {lever.tolist()}}}"
    for pose in np.random.default_rng(1).uniform(robot.lower, robot.upper, (size(3, 100), model.nq)):
        true = simulate(robot, payload, pose=pose, plant=EXACT, sensors=PERFECT, seconds=4)[0].true
        pin.framesForwardKinematics(model, data, true.position[-1])
        weight = data.oMf[model.getFrameId("tool0")].rotation.T @ [0, 0, -mass * 9.81]
        assert true.wrench[-1] == pytest.approx([*weight, *np.cross(lever, weight)], abs=1e-6)


def test_in_motion_the_force_is_weight_less_mass_times_acceleration():
    """PyBullet's own joint sensor fails this, whatever its frame and sign."""
    plant = PlantSettings(tool_mass=2, tool_center=(0.05, 0, 0.2))
    block, _ = simulate("puma560", plant=plant, sensors=PERFECT, rate=1000, seconds=5)
    centre = block.tool_position + block.tool_rotation @ plant.tool_center
    acceleration = np.diff(centre, 2, axis=0)[:-1] * 1000**2
    force = np.einsum("nij,nj->ni", block.tool_rotation, block.true.wrench[:, :3])[2:-1]
    assert np.abs(acceleration).max() > 0.5
    assert force == pytest.approx(2 * ([0, 0, -9.81] - acceleration), abs=0.02)


def test_a_payload_ramps_onto_the_wrench_and_the_lift():
    payload = "{kind: payload, size: 2, center: [0.1, 0, 0], start: 0.5, ramp: 2}"
    true = simulate("scara", payload, pose=POSE, plant=EXACT, sensors=PERFECT, seconds=4)[0].true
    weight = 2 * 9.81 * np.clip((true.time - 0.5) / 2, 0, 1)
    assert true.wrench[:, 2] == pytest.approx(-weight, abs=0.3)
    assert true.wrench[-1] == pytest.approx([0, 0, -19.62, 0, 1.962, 0], abs=0.15)
    assert true.effort[-50:, 2].mean() == pytest.approx((1.2 + 2) * 9.81, rel=0.01)


def test_the_plant_differs_a_little_from_the_model_unless_told_not_to():
    rig = Rig(load_robot("puma560"), 100)
    built, model = ([body.inertial.mass for body in arm.model().bodies] for arm in (rig.built, rig.nominal))
    assert 0.005 < np.abs(np.divide(built, model) - 1).max() <= 0.03
    assert tracking_error(simulate("puma560", plant=EXACT, rate=1000)[0]) < 1e-4
    assert tracking_error(simulate("puma560", rate=1000)[0]) > 2e-4


@pytest.mark.parametrize("damping_ratio", [0.1, 0.5, 1, 2])
def test_the_highest_bandwidth_that_is_accepted_is_stable(damping_ratio):
    with pytest.raises(InputError, match="unstable") as refused:
        ControllerSettings(bandwidth=50, damping_ratio=damping_ratio).gains(100)
    highest = float(re.search(r"bandwidth of (\S+) Hz", str(refused.value))[1])
    controller = ControllerSettings(bandwidth=0.99 * highest, damping_ratio=damping_ratio)
    step = "{kind: bias, joints: [elbow], size: 0.005, start: 0.1}"
    block, _ = simulate("scara", step, pose=POSE, plant=EXACT, controller=controller, seconds=6)
    assert np.abs(block.true.velocity[-50:]).max() < 0.01
