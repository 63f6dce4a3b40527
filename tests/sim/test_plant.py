"""The plant against independent physics, and each of PyBullet's traps."""

import subprocess
import sys

import numpy as np
import pinocchio as pin
import pytest

from bench.robots import load_robot
from bench.robots.newton_euler import GRAVITY
from bench.robots.obstacles import Obstacle
from bench.sim.engine import Engine, pybullet
from bench.sim.export import origin
from bench.sim.plants.table import STOP_GIVE
from bench.sim.settings import PlantSettings
from bench.sim.specimen import nominal
from bench.sim.window import draw
from tests.sim.arms import FRICTIONLESS, STEP, acceleration, flywheel, hold, joint, link, plant_of, robot_of


def worst_disagreement(plant, model, robot, poses=20):
    """The largest relative gap between one step and Pinocchio's forward dynamics."""
    rng, data, worst = np.random.default_rng(0), model.createData(), 0.0
    for _ in range(poses):
        position = rng.uniform(robot.lower, robot.upper)
        velocity = rng.uniform(-0.7, 0.7, model.nv)
        effort = rng.uniform(-10, 10, model.nv) * np.diag(pin.crba(model, data, position))
        expected = pin.aba(model, data, position, velocity, effort)
        found = acceleration(plant, position, velocity, effort)
        worst = max(worst, np.linalg.norm(found - expected) / np.linalg.norm(expected))
    return worst


@pytest.mark.acceptance
@pytest.mark.parametrize("rotors", [False, True], ids=["links", "rotors"])
@pytest.mark.parametrize("name", ["puma560", "scara", "planar2", "planar3", "ur5"])
def test_one_step_agrees_with_forward_dynamics(name, rotors, size, request):
    if name == "ur5":
        robot = load_robot(request.getfixturevalue("data") / "urdf/plain/erd__ur5_robot.urdf", "tool0")
    else:
        robot = load_robot(name)
    model = pin.buildModelFromXML(robot.urdf)  # Pinocchio's own parser: none of our lumping
    model.armature[:] = 0.4 * rotors
    with plant_of(robot, armature=0.4 * rotors, **FRICTIONLESS) as plant:
        worst = worst_disagreement(plant, model, robot, size(20, 1000))
    print(f"{name}: {worst:.1e}")
    assert worst < 1e-6  # 1e-3 is asked for


def test_fixed_links_keep_their_offset_centres_and_bare_frames_weigh_nothing():
    robot = robot_of(
        joint("base", "arm", axis="0 1 0"),
        link("arm", 2, "0.3 0.1 0", (0.02, 0.05, 0.06), "0.3 0.2 0.1"),
        joint("arm", "bracket", "fixed", "0.5 0 0.1", "0.4 1.2 0"),
        link("bracket", 1.5, "0.1 -0.2 0.05", (0.01, 0.02, 0.025)),
        joint("bracket", "hand", xyz="0.1 0 0", rpy="0 1.5707963267948966 0.3", axis="0.6 0 0.8"),
        link("hand", 0.5, "0 0.1 0", (1e-3, 1e-3, 5e-3)),  # not a possible body, but people write them
        joint("hand", "tool0", "fixed", "0 0.2 0"),
        '<link name="tool0"/>',
    )
    with plant_of(robot, armature=0, **FRICTIONLESS) as plant:
        client, body = plant._world.engine.client, plant._world.body
        masses = [client.getDynamicsInfo(body, i)[0] for i in range(client.getNumJoints(body))]
        assert masses == pytest.approx([3.5, 0.5])
        assert worst_disagreement(plant, pin.buildModelFromXML(robot.urdf), robot) < 1e-6


def test_a_free_wheel_keeps_its_speed():
    with plant_of(flywheel(), **FRICTIONLESS) as plant:
        plant.reset(np.zeros(1), np.array([4.0]))
        hold(plant, [0], 2000)
        assert plant.velocity[0] == pytest.approx(4, abs=1e-9)
        assert plant.position[0] == pytest.approx(8)  # a continuous joint neither stops nor wraps


def test_a_second_load_is_not_the_cached_first():
    with plant_of(flywheel(0.1), armature=0, **FRICTIONLESS) as plant:
        plant.configure(nominal(flywheel(0.5), PlantSettings(armature=0, **FRICTIONLESS)))
        assert acceleration(plant, np.zeros(1), np.zeros(1), [1]) == pytest.approx(2)


def test_effort_saturates_and_the_applied_one_is_reported():
    with plant_of(flywheel(0.1), armature=0.4, friction=0, damping=0) as plant:
        assert acceleration(plant, np.zeros(1), np.zeros(1), [-900]) == pytest.approx(-50 / 0.5)
        assert plant.effort[0] == -50


def test_a_motor_cannot_drive_far_past_its_speed_limit():
    with plant_of(flywheel(), armature=0.4, friction=0, damping=0) as plant:
        hold(plant, [50], 1000)
        assert 5 < plant.velocity[0] <= 6


def test_friction_sets_the_steady_speed_and_holds_a_small_effort():
    with plant_of(flywheel(), armature=0, friction=1, damping=2) as plant:
        hold(plant, [7], 2000)
        assert plant.velocity[0] == pytest.approx((7 - 1) / 2, rel=1e-4)
        hold(plant, [0.5], 1000)
        assert abs(plant.velocity[0]) < 0.004


def test_damping_never_blows_up_a_light_link():
    with plant_of(flywheel(1e-7), armature=0, friction=0.5, damping=5) as plant:  # d·dt/I is 50,000
        plant.reset(np.zeros(1), np.array([3.0]))
        for _ in range(20):
            before = plant.velocity[0]
            hold(plant, [0], 1)
            assert -1e-12 <= plant.velocity[0] <= max(before, 1e-12)


def test_a_hard_stop_holds_the_full_effort():
    with plant_of(flywheel(kind="revolute"), armature=0.4) as plant:
        hold(plant, [50], 3000)
        assert plant.position[0] == pytest.approx(3 + 6 * STOP_GIVE, abs=1e-4)


def test_links_from_the_tip_on_are_the_tool_and_still_weigh_on_the_arm():
    robot = robot_of(
        joint("base", "arm", axis="0 1 0"),
        link("arm", 3, "0.2 0 0"),
        joint("arm", "flange", "fixed", "0.4 0 0", "0.5 -0.3 1"),
        '<link name="flange"/>',
        joint("flange", "gripper", "fixed", "0 0 0.1"),
        link("gripper", 1.2, "0.02 0.03 0", (0.01, 0.02, 0.025), "0.7 0.2 -0.4"),
        tip="flange",
    )
    with plant_of(robot, armature=0, **FRICTIONLESS) as plant:
        tool = plant.parameters.tool_inertial
        assert [tool.mass, *tool.centre] == pytest.approx([1.2, 0.02, 0.03, 0.1])
        assert worst_disagreement(plant, pin.buildModelFromXML(robot.urdf), robot) < 1e-6


def test_a_mimic_joint_follows_and_adds_its_inertia():
    robot = robot_of(
        joint("base", "first", "continuous"),
        link("first", moments=(0.1, 0.1, 0.1)),
        joint("first", "second", "continuous", more='<mimic joint="to_first" multiplier="2" offset="0.3"/>'),
        link("second", moments=(0.2, 0.2, 0.2)),
        tip="second",
    )
    with plant_of(robot, armature=0.1, **FRICTIONLESS) as plant:
        assert acceleration(plant, np.zeros(1), np.zeros(1), [4]) == pytest.approx(
            4 / (0.1 + 0.1 + 3**2 * 0.2)
        )
        hold(plant, [2], 3000)
        leader, follower = (
            state[0] for state in plant._world.engine.client.getJointStates(plant._world.body, [0, 1])
        )
        assert leader > 4
        assert follower == pytest.approx(2 * leader + 0.3, abs=1e-8)


def test_a_tilted_base_turns_gravity():
    robot = robot_of(joint("base", "arm"), link("arm", 2, "0.5 0 0"))
    with plant_of(robot, "{kind: base, axes: [roll], size: 0.1}", armature=0.4, **FRICTIONLESS) as plant:
        expected = -2 * GRAVITY * np.sin(0.1) * 0.5 / (0.1 + 2 * 0.5**2 + 0.4)
        assert acceleration(plant, np.zeros(1), np.zeros(1), [0]) == pytest.approx(expected)


def test_worlds_do_not_share_state():
    with plant_of(flywheel()) as one, plant_of(flywheel()) as other:
        hold(one, [5], 100)
        hold(other, [0], 1)
        assert one.velocity[0] > 1
        assert other.position[0] == 0


def test_a_users_own_world_still_gets_the_default_id():
    with plant_of(flywheel()):
        own = pybullet.connect(pybullet.DIRECT)
        pybullet.disconnect(own)
    assert own == 0


def test_the_engine_prints_nothing():
    script = (
        "from bench.sim.engine import Engine\n"
        "with Engine(0.01) as engine:\n"
        '    engine.load(\'<robot name="a"><link name="no_inertia"/></robot>\')\n'
        "print('ours')"
    )
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True)
    assert (done.stdout, done.stderr) == ("ours\n", "")


@pytest.mark.parametrize("robot", [load_robot("puma560"), flywheel()], ids=["primitives", "capsules"])
def test_every_body_has_something_to_show(robot):
    obstacles = [
        Obstacle(kind="plane", center=(0, 0, 0)),
        Obstacle(kind="sphere", center=(1, 0, 0), radius=0.1),
        Obstacle(kind="box", center=(0, 1, 0), size=(0.1, 0.2, 0.3)),
    ]
    with Engine(STEP) as engine:
        shapes = engine.client.getVisualShapeData(draw(engine, robot, obstacles))
        solids = [engine.client.getVisualShapeData(body)[0] for body in range(3)]
    assert {shape[1] for shape in shapes} >= set(range(len(robot.joints)))
    assert solids[2][3] == pytest.approx((0.1, 0.2, 0.3)) and solids[1][3][0] == pytest.approx(0.1)


@pytest.mark.parametrize("pitch", [0.3, np.pi / 2, -np.pi / 2, np.pi / 2 - 1e-9])
def test_an_exported_rotation_is_exact_at_gimbal_lock(pitch):
    frame = np.eye(4)
    frame[:3, :3] = pin.rpy.rpyToMatrix(0.4, pitch, -1.1)
    angles = [float(word) for word in origin(frame).split('"')[3].split()]
    assert pin.rpy.rpyToMatrix(*angles) == pytest.approx(frame[:3, :3], abs=1e-14)
