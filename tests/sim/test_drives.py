"""Friction with memory, elasticity, backlash and lost torque, against their closed forms."""

import numpy as np
import pytest
from scipy.integrate import trapezoid

from bench.robots import load_robot
from bench.sim.plants.table import RIGID_GEAR_GIVE
from tests.sim.arms import (
    FRICTIONLESS,
    STEP,
    acceleration,
    flywheel,
    hold,
    joint,
    link,
    plant_of,
    robot_of,
    trace,
)

REST = np.zeros(1)


def test_lost_torque_is_still_reported():
    fault = "{kind: torque_loss, joints: [to_wheel], size: 0.25}"
    with plant_of(flywheel(0.1), fault, armature=0.4, **FRICTIONLESS) as plant:
        assert acceleration(plant, REST, REST, [8]) == pytest.approx(6 / 0.5)
        assert plant.effort[0] == 8


def test_added_friction_lowers_the_steady_speed():
    with plant_of(
        flywheel(), "{kind: friction, joints: [to_wheel], size: 2}", armature=0, friction=1, damping=2
    ) as plant:
        hold(plant, [7], 1000)
        assert plant.velocity[0] == pytest.approx((7 - 3) / 2, rel=1e-4)


def test_coulomb_friction_adds_no_inertia_at_a_coarse_step():
    with plant_of(flywheel(1.0), rate=200, armature=0, friction=20, damping=0) as plant:
        plant.reset(REST, np.array([0.1]))
        speed = trace(plant, lambda _: [20.5], 40)[:, 1]
    assert (speed[-1] - speed[-11]) / 0.05 == pytest.approx(0.5, rel=0.03)


def test_friction_grows_with_the_load_and_with_the_root_of_the_speed():
    hoist = robot_of(joint("base", "car", "prismatic"), link("car", mass=2))
    weight = 2 * 9.81
    with plant_of(hoist, armature=0, friction=1, load_friction=0.1, root_friction=20, damping=0) as plant:
        hold(plant, [weight + 1 + 0.1 * weight + 20 * 0.5], 1500)
        assert plant.velocity[0] == pytest.approx(0.25, rel=1e-3)


def test_friction_with_memory_holds_a_load_without_creep_as_dahl_says():
    with plant_of(flywheel(), armature=0, friction=2, damping=20, presliding=1e-3) as plant:
        for effort in np.linspace(0, 1, 500):
            hold(plant, [effort], 1)
        hold(plant, [1], 2000)
        assert plant.position[0] == pytest.approx(-1e-3 * np.log(1 - 1 / 2), rel=0.01)
        assert abs(plant.velocity[0]) < 1e-7


def test_an_elastic_gear_rings_at_the_two_mass_frequency_and_keeps_momentum():
    with plant_of(flywheel(0.1), armature=0.4, stiffness=200, physics_rate=5000, **FRICTIONLESS) as plant:
        hold(plant, [10], 5)
        states = trace(plant, lambda _: [0], 1000)
        speed = np.diff(plant.link_position(states)[:, 0]) / STEP
    mean = 10 * 5 * STEP / 0.5
    crossings = np.flatnonzero(np.diff(np.sign(speed - mean)))
    assert np.pi / (np.diff(crossings).mean() * STEP) == pytest.approx(
        np.sqrt(200 / 0.1 + 200 / 0.4), rel=0.01
    )
    assert 0.1 * speed[-1] + 0.4 * plant.velocity[0] == pytest.approx(0.5 * mean, rel=0.01)


@pytest.mark.parametrize("encoder", ["link", "motor"])
def test_the_motor_crosses_the_whole_play_before_the_link_follows(encoder):
    fault = "{kind: gear_backlash, joints: [to_wheel], size: 0.01}"
    with plant_of(flywheel(), fault, armature=0.1, friction=1, damping=2, encoder=encoder) as plant:
        motor, leads = 0.0, []
        for effort in (1.5, -1.5):
            states = trace(plant, lambda _, effort=effort: [effort], 1000)
            motor += states[:, 1].sum() * STEP
            true = plant.link_position(states)[-1, 0]
            leads.append(motor - true)
            assert plant.position[0] == pytest.approx(motor if encoder == "motor" else true)
            assert abs(plant.velocity[0]) == pytest.approx(0.25, rel=0.01)  # the friction is as without play
    lead = 0.005 + RIGID_GEAR_GIVE * 0.25 / plant.parameters.rated_effort[0]  # the link's friction bends it
    assert leads == pytest.approx([lead, -lead], abs=1e-6)


def test_a_vanishing_play_leaves_the_timing_of_the_sensors_as_it_was():
    lags = []
    for play in (0, 1e-7):
        with plant_of(flywheel(), rate=100, armature=0.4, backlash=play, **FRICTIONLESS) as plant:
            position, velocity = trace(plant, lambda _: [2], 50)[10:, :2].T
        lags.append(
            (position[-1] - position[0] - trapezoid(velocity, dx=0.01)) / (velocity[-1] - velocity[0])
        )
    assert lags[1] == pytest.approx(lags[0], abs=1e-5)


def test_a_very_stiff_gear_is_a_rigid_one():
    robot, paths = load_robot("puma560"), []
    for settings in ({}, {"stiffness": 1e9}):
        with plant_of(robot, friction=0, **settings) as plant:
            paths.append(
                plant.link_position(trace(plant, lambda plant: 0.1 * plant.parameters.rated_effort, 200))
            )
    np.testing.assert_allclose(*paths, atol=1e-5)
