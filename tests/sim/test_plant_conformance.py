"""The `Plant` contract, on every implementation and on every kind of arm."""

import pickle
from dataclasses import replace

import numpy as np
import pinocchio as pin
import pytest

from bench.robots import Robot, load_robot
from bench.robots.obstacles import Obstacle
from bench.robots.parameters import Force
from bench.sim.plants import BulletPlant
from bench.sim.settings import PlantSettings
from bench.sim.specimen import nominal

RATE = 500
IMPLEMENTATIONS = [BulletPlant]


def puma(**settings):
    return nominal(load_robot("puma560"), PlantSettings(tool_mass=2, tool_center=(0.02, 0, 0.1), **settings))


def pushed():
    arm = puma()
    return replace(arm, forces=(Force(arm.robot.tip, np.zeros(3), np.array([5.0, -3, 4])),))


def touching():
    table = Obstacle(kind="plane", center=(0, 0, 0.15 + 0.55 * 0.2 + 1e-4))
    return nominal(load_robot("scara"), PlantSettings(tool_mass=1), [table])


def coupled():
    mimic = '<mimic joint="shoulder" multiplier="-0.5" offset="0.3"/>'
    urdf = load_robot("scara").urdf.replace('<child link="outer_arm"/>', f'<child link="outer_arm"/>{mimic}')
    return nominal(Robot.from_urdf(urdf), PlantSettings(tool_mass=1))


ARMS = {
    "rigid": puma,
    "substeps": lambda: puma(physics_rate=1500),
    "memory": lambda: puma(presliding=5e-4, load_friction=0.05, root_friction=0.5),
    "flexible": lambda: puma(
        stiffness={"shoulder": 2e4, "elbow": 1e4}, backlash={"elbow": 2e-3, "waist": 1e-3}
    ),
    "pushed": pushed,
    "touching": touching,
    "coupled": coupled,
}


@pytest.fixture(params=IMPLEMENTATIONS)
def build(request):
    return lambda parameters: request.param(parameters, RATE)


@pytest.fixture(params=ARMS, scope="module")
def arm(request):
    return ARMS[request.param]()


def middle(arm):
    return 0.45 * arm.robot.lower + 0.55 * arm.robot.upper


def commands(arm, ticks, seed=0):
    model = arm.model().pinocchio()
    holding = pin.computeGeneralizedGravity(model, model.createData(), middle(arm))
    phases = np.random.default_rng(seed).uniform(0, 6, len(holding))
    return holding + 0.2 * arm.rated_effort * np.sin(np.arange(ticks)[:, None] / 10 + phases)


def run(plant, efforts):
    states = np.empty((len(efforts), len(plant.state)))
    for state, effort in zip(states, efforts, strict=True):
        plant.step(effort)
        state[:] = plant.state
    return states


def test_results_do_not_depend_on_what_ran_before(build, arm):
    with build(arm) as plant:
        plant.reset(middle(arm))
        first = run(plant, commands(arm, 60))
        plant.configure(replace(arm, payload_mass=3.0, backlash=arm.backlash + 0.01))
        plant.brake()
        run(plant, commands(arm, 10, seed=1))
    with build(arm) as plant:
        for _ in range(2):
            plant.reset(middle(arm))
            np.testing.assert_array_equal(run(plant, commands(arm, 60)), first)
            plant.brake()
    assert np.ptp(first[:, : len(arm.joints)], axis=0).min() > 1e-4
    assert plant.contact_force(first).any() == bool(arm.obstacles)


@pytest.mark.parametrize("braked", [False, True])
def test_another_plant_goes_on_from_a_snapshot_bit_for_bit(build, arm, braked):
    efforts = commands(arm, 60)
    with build(arm) as plant, build(arm) as other:
        plant.reset(middle(arm))
        plant.configure(replace(arm, payload_mass=1.0))
        run(plant, efforts[:30])
        plant.brake(braked)
        snapshot = pickle.dumps(plant.save())
        expected = run(plant, efforts[30:])
        other.restore(pickle.loads(snapshot))
        np.testing.assert_array_equal(run(other, efforts[30:]), expected)
        np.testing.assert_array_equal(other.wrench(expected), plant.wrench(expected))


def test_configuring_the_same_arm_changes_nothing(build, arm):
    efforts = commands(arm, 40)
    with build(arm) as plant:
        plant.reset(middle(arm))
        expected = run(plant, efforts)
        plant.reset(middle(arm))
        run(plant, efforts[:20])
        plant.configure(replace(arm, payload_mass=1.0))
        plant.configure(arm.copy())
        np.testing.assert_array_equal(run(plant, efforts[20:]), expected[20:])


def test_the_state_stays_one_array_and_the_command_is_left_alone(build, arm):
    with build(arm) as plant:
        state, efforts = plant.state, commands(arm, 5)
        plant.reset(middle(arm))
        plant.configure(replace(arm, backlash=arm.backlash + 0.01))
        run(plant, efforts)
        assert plant.state is state
        np.testing.assert_array_equal(efforts, commands(arm, 5))
        np.testing.assert_array_equal(
            state[: 3 * len(arm.joints)], np.r_[plant.position, plant.velocity, efforts[-1]]
        )


def test_truth_is_the_same_row_by_row_as_in_a_block(build, arm):
    with build(arm) as plant:
        plant.reset(middle(arm))
        states = run(plant, commands(arm, 20))
        for read in (plant.wrench, plant.link_position, plant.contact_force, lambda s: plant.tool_pose(s)[0]):
            np.testing.assert_array_equal(np.concatenate([read(row[None]) for row in states]), read(states))


def test_the_brake_stops_and_holds_the_arm_whatever_is_commanded(build, arm):
    with build(arm) as plant:
        plant.reset(middle(arm), np.full(len(arm.joints), 0.3))
        plant.brake()
        wild = np.tile(arm.effort_limit, (RATE, 1))
        run(plant, wild[: RATE // 2])
        before = plant.link_position(plant.state[None])[0]
        run(plant, wild)
        assert not plant.effort.any()
        assert np.abs(plant.velocity).max() < 1e-5
        assert np.abs(plant.link_position(plant.state[None])[0] - before).max() < 1e-4 + arm.backlash.max()


def test_open_plants_do_not_share_state_and_closing_twice_is_harmless(build, arm):
    with build(arm) as alone:
        alone.reset(middle(arm))
        expected = run(alone, commands(arm, 10))
        alone.close()
    with build(arm) as one, build(arm) as other:
        one.reset(middle(arm))
        other.reset(middle(arm) + 1e-3)
        run(other, commands(arm, 10, seed=1))
        np.testing.assert_array_equal(run(one, commands(arm, 10)), expected)
