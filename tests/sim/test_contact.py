"""Pushes, obstacles and the wrist sensor, against Pinocchio, statics and a mass on a spring."""

import numpy as np
import pinocchio as pin
import pytest

from bench.core.errors import InputError
from bench.core.settings import parse
from bench.robots import load_robot
from bench.robots.obstacles import Obstacle
from bench.sim.plants import contact
from tests.sim.arms import FRICTIONLESS, acceleration, joint, link, plant_of, robot_of, trace

G = 9.81
WALL = {"kind": "plane", "center": (0.1, 0, 0), "normal": (-1, 0, 0), "dissipation": 0}


def ram(shape=""):
    """2 kg that slide along x."""
    body = link("ram", mass=2).replace(
        "</link>", f"<collision><geometry>{shape}</geometry></collision></link>"
    )
    return robot_of(joint("base", "ram", "prismatic", axis="1 0 0"), body)


def pressed(plant, target, ticks=1500):
    """Hold gravity and pull towards `target` with a soft, well-damped spring."""
    model = plant.parameters.model().pinocchio()
    data = model.createData()

    def control(plant):
        wanted = 400 * (target - plant.position) - 40 * plant.velocity
        return pin.rnea(model, data, plant.position.copy(), plant.velocity.copy(), wanted)

    return trace(plant, control, ticks)


@pytest.mark.acceptance
@pytest.mark.parametrize(("name", "at"), [("scara", None), ("puma560", None), ("puma560", "forearm")])
def test_a_push_gives_pinocchios_acceleration_with_the_rotors(name, at):
    robot, rng = load_robot(name), np.random.default_rng(0)
    model = pin.buildModelFromXML(robot.urdf)
    model.armature[:], data, force = robot.armature, model.createData(), np.array([30.0, -20, 10])
    place = f", link: {at}, point: [0, 0, 0]" if at else ""
    worst = 0.0
    with plant_of(
        robot, f"kind: push, axes: [x, y, z], size: {force.tolist()}{place}", **FRICTIONLESS
    ) as plant:
        for pose in rng.uniform(robot.lower, robot.upper, (20, model.nv)):
            frame = model.getFrameId(at or robot.tip, pin.BODY)
            jacobian = pin.computeFrameJacobian(model, data, pose, frame, pin.LOCAL_WORLD_ALIGNED)[:3]
            holding = pin.computeGeneralizedGravity(model, data, pose).copy()
            expected = pin.aba(model, data, pose, 0 * pose, holding + force @ jacobian)
            found = acceleration(plant, pose, 0 * pose, holding)
            worst = max(worst, np.linalg.norm(found - expected) / np.linalg.norm(expected))
            axes = plant.tool_pose(plant.state[None])[1][0]
            felt = axes @ plant.wrench(plant.state[None])[0, :3]
            assert felt == pytest.approx(0 * force if at else force, abs=0.01)
    print(f"{name}: {worst:.1e}")
    assert worst < 1e-6


@pytest.mark.parametrize("name", ["puma560", "scara", "planar3"])
def test_the_wrench_of_a_moving_tool_is_pinocchios(name):
    robot, rng = load_robot(name), np.random.default_rng(1)
    with plant_of(robot, tool_mass=2, tool_center=(0.03, -0.05, 0.1)) as plant:
        model = pin.buildModelFromXML(robot.urdf)
        frame = model.frames[model.getFrameId(robot.tip)]
        tool = frame.placement.act(pin.Inertia(2, np.array([0.03, -0.05, 0.1]), np.zeros((3, 3))))
        model.inertias[frame.parentJoint], data = tool, model.createData()
        for pose in rng.uniform(robot.lower, robot.upper, (10, model.nv)):
            effort = rng.uniform(-0.5, 0.5, model.nv) * plant.parameters.rated_effort
            found = acceleration(plant, pose, rng.uniform(-0.7, 0.7, model.nv), effort)
            pin.rnea(model, data, plant.position.copy(), plant.velocity.copy(), found)
            expected = -frame.placement.actInv(data.f[frame.parentJoint]).vector
            assert plant.wrench(plant.state[None])[0] == pytest.approx(expected, abs=1e-9)


@pytest.mark.acceptance
@pytest.mark.parametrize(
    "obstacle",
    [
        {"kind": "plane", "center": (0, 0, 0.2)},
        {"kind": "box", "center": (0.6, 0.03, 0.1), "size": (0.3, 0.3, 0.2), "rpy": (0, 0, 0.4)},
        {"kind": "sphere", "center": (0.65, 0, 0.1), "radius": 0.1},
    ],
    ids=lambda keys: keys["kind"],
)
def test_a_pressed_tool_reads_the_force_of_statics(obstacle):
    weight = (1.2 + 0.5) * G
    with plant_of(load_robot("scara"), obstacles=[obstacle], tool_mass=0.5, friction=0, damping=200) as plant:
        plant.reset(np.array([0, 0, 0.051]))
        states = trace(plant, lambda _: [0, 0, weight - 30], 600)[-1:]
        assert plant.wrench(states)[0] == pytest.approx([0, 0, 30 - 0.5 * G, 0, 0, 0], abs=1e-3)
        assert plant.contact_force(states)[0] == pytest.approx(30, abs=1e-3)
        assert plant.tool_pose(states)[0][0, 2] == pytest.approx(0.2 - 30 / 2e4, abs=2e-6)


def test_an_arm_whose_meshes_are_missing_presses_with_its_tip(data):
    robot = load_robot(data / "urdf/plain/ros-industrial__ur10e.urdf", "tool0")
    pose, model = np.array([0, -1.2, 1.5, -0.3 - np.pi / 2, -np.pi / 2, 0]), robot.pinocchio()
    tip, work = model.getFrameId("tool0"), model.createData()
    jacobian = pin.computeFrameJacobian(model, work, pose, tip, pin.LOCAL_WORLD_ALIGNED)
    top = work.oMf[tip].translation - [0, 0, 1e-3]
    table = {"kind": "box", "center": tuple(top - [0, 0, 0.05]), "size": (0.4, 0.4, 0.1), "friction": 0}
    with plant_of(robot, obstacles=[table], friction=0) as plant:
        plant.reset(pose)
        states = pressed(plant, pose + np.linalg.solve(jacobian, [0, 0, -0.01, 0, 0, 0]), 800)[-1:]
        pose = plant.position.copy()
        jacobian = pin.computeFrameJacobian(model, work, pose, tip, pin.LOCAL_WORLD_ALIGNED)
        statics = np.linalg.solve(jacobian.T, pin.computeGeneralizedGravity(model, work, pose) - plant.effort)
        axes = plant.tool_pose(states)[1][0]
        assert statics[2] > 10
        assert axes @ plant.wrench(states)[0, :3] == pytest.approx(statics[:3], abs=0.01 * statics[2])
        assert top[2] - plant.tool_pose(states)[0][0, 2] == pytest.approx(statics[2] / 2e4, rel=0.02)


def bounce(rate, speed=0.5, **wall):
    with plant_of(
        ram('<sphere radius="0.05"/>'), obstacles=[WALL | wall], rate=rate, armature=3, **FRICTIONLESS
    ) as plant:
        plant.reset(np.array([0.0413]), np.array([speed]))
        states = trace(plant, lambda _: [0], round(0.2 * rate))
        return plant.contact_force(states).max(), -plant.velocity[0] / speed


@pytest.mark.acceptance
@pytest.mark.parametrize("rate", [100, 1000])
@pytest.mark.parametrize("stiffness", [5e3, 1e5, 1e7])
def test_a_bounce_has_the_peak_of_a_mass_on_a_spring_at_any_step_and_gains_no_energy(
    rate, stiffness, monkeypatch
):
    peak, rebound = bounce(rate, stiffness=stiffness)
    monkeypatch.setattr(contact, "CONTACT_PHASE", contact.CONTACT_PHASE / 2)
    finer, finer_rebound = bounce(2 * max(rate, 200), stiffness=stiffness)
    print(f"halving the step: {abs(finer / peak - 1):.2%}; energy kept: {rebound**2:.2%}")
    assert peak == pytest.approx(0.5 * np.sqrt(stiffness * 5), rel=0.01)  # the rotor's 3 kg strike too
    assert finer == pytest.approx(peak, rel=0.01)
    assert 0.98 < rebound <= 1 and 0.98 < finer_rebound <= 1


def test_dissipation_gives_hunt_and_crossleys_restitution():
    assert bounce(1000, speed=0.3, dissipation=0.5)[1] == pytest.approx(1 - 2 / 3 * 0.5 * 0.3, abs=0.015)


def test_a_sliding_tool_feels_coulomb_friction():
    floor = {"kind": "plane", "center": (0, 0, 0.2), "friction": 0.4}
    with plant_of(load_robot("scara"), obstacles=[floor], friction=0, damping={"lift": 200}) as plant:
        plant.reset(np.array([0, 0, 0.05]), np.array([1.0, 0, 0]))
        states = trace(
            plant,
            lambda p: [50 * (1 - p.velocity[0]), -500 * p.position[1] - 20 * p.velocity[1], 1.2 * G - 20],
            400,
        )
        force = plant.wrench(states[-1:])[0, :3]
    assert force[1:] == pytest.approx([-0.4 * 20, 20], rel=0.01)


def test_a_link_that_strikes_is_not_felt_at_the_wrist():
    post = {"kind": "box", "center": (0.2, 0.12, 0.44), "size": (0.05, 0.05, 0.05)}
    with plant_of(load_robot("scara"), obstacles=[post]) as plant:
        plant.reset(np.array([0, 0, 0.1]))
        states = trace(plant, lambda _: [10, 0, 1.2 * G], 400)
        assert plant.contact_force(states).max() > 40
        assert not plant.wrench(states).any()
        assert plant.position[0] < 0.3


@pytest.mark.parametrize("address", ["meshes/tetra.obj", "package://parts/meshes/tetra.obj"])
def test_a_mesh_that_is_found_is_used(tmp_path, address):
    (tmp_path / "parts/meshes").mkdir(parents=True)
    corners = "v 70 0 0\nv 0 50 0\nv 0 0 50\nv 0 -50 -50\nf 1 2 3\nf 1 3 4\nf 1 4 2\nf 2 4 3\n"
    (tmp_path / "parts/meshes/tetra.obj").write_text(corners)
    (tmp_path / "parts/ram.urdf").write_text(ram(f'<mesh filename="{address}" scale="1e-3 1e-3 1e-3"/>').urdf)
    with plant_of(
        load_robot(tmp_path / "parts/ram.urdf"), obstacles=[WALL], friction=0, damping=200, armature=0
    ) as plant:
        plant.reset(np.array([0.03]))
        trace(plant, lambda _: [20], 400)
        assert plant.position[0] == pytest.approx(0.1 - 0.07 + 20 / 2e4, abs=1e-6)


def test_a_push_on_coupled_joints_works_through_the_coupling():
    mimic = '<mimic joint="to_first" multiplier="2"/>'
    robot = robot_of(
        joint("base", "first", "prismatic", axis="1 0 0"),
        link("first", mass=1),
        joint("first", "second", "prismatic", axis="1 0 0", more=mimic),
        link("second", mass=1),
        tip="second",
    )
    with plant_of(robot, "kind: push, size: 10", armature=0, **FRICTIONLESS) as plant:
        assert acceleration(plant, np.zeros(1), np.zeros(1), [0]) == pytest.approx(3 * 10 / (1 + 3**2))


def test_a_start_inside_an_obstacle_is_refused():
    with (
        plant_of(ram('<sphere radius="0.05"/>'), obstacles=[WALL]) as plant,
        pytest.raises(InputError, match="'ram' 150 mm inside"),
    ):
        plant.reset(np.array([0.2]))


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"kind": "box"}, "a box needs a 'size'"),
        ({"kind": "plane", "radius": 1}, "only a sphere has a 'radius'"),
        ({"kind": "plane", "normal": [0, 0, 0]}, "cannot be zero"),
    ],
)
def test_an_obstacle_with_the_wrong_keys_is_refused(keys, message):
    with pytest.raises(InputError, match=message):
        parse(Obstacle, {"center": [0, 0, 0], **keys})
