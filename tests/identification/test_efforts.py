"""The load model against an arm whose parameters are known, with efforts from Pinocchio's own algorithm."""

import numpy as np
import pinocchio as pin
import pytest
from hypothesis import given
from hypothesis import strategies as st

import bench
from bench.core.samples import Samples
from bench.identification.efforts import fit_efforts
from bench.identification.friction import dahl_step
from bench.identification.observations import observe

COULOMB, VISCOUS, ARMATURE = np.array([[3.0, 2.0, 5.0], [1.5, 0.8, 4.0], [0.4, 0.2, 1.0]])


@pytest.fixture(scope="module")
def robot():
    return bench.load_robot("scara")


def swinging(robot, seed, seconds=30, gain=1.0):
    """Two sine waves on each joint of an arm that is 20% heavier than its URDF."""
    rng, time = np.random.default_rng(seed), np.arange(seconds * 100) / 100
    pulsation, phase = rng.uniform(0.7, 3, (2, 2, 1, 3))
    size, angle = np.array([0.5, 0.5, 0.04]), pulsation * time[:, None] + phase
    position, speed = (size * np.sin(angle)).sum(axis=0), (size * pulsation * np.cos(angle)).sum(axis=0)
    acceleration = -(size * pulsation**2 * np.sin(angle)).sum(axis=0)
    model = robot.pinocchio().copy()
    model.armature = np.zeros(3)
    data = model.createData()
    rigid = np.array(
        [pin.rnea(model, data, *state).copy() for state in zip(position, speed, acceleration, strict=True)]
    )
    torque = 1.2 * rigid + ARMATURE * acceleration + COULOMB * np.sign(speed) + VISCOUS * speed
    return Samples(time, robot.joints, position, speed, gain * rng.normal(torque, 0.05))


def test_friction_is_recovered_and_another_run_is_predicted(robot):
    model = fit_efforts(robot, observe([swinging(robot, 0), swinging(robot, 1)], robot.joints), "Nm")
    assert model.coulomb == pytest.approx(COULOMB, rel=0.1)
    assert (model.errors()["coulomb"] > 0).all() and not model.gravity_removed
    unseen = observe([swinging(robot, 2)], robot.joints)
    assert (np.std(model.predict(unseen) - unseen.effort, axis=0) < 0.1 * np.std(unseen.effort, axis=0)).all()


def test_each_drives_sign_is_found_from_currents(robot):
    gain = np.array([-0.1, 0.12, 0.08])
    model = fit_efforts(robot, observe([swinging(robot, 0, gain=gain)], robot.joints), "A")
    assert (np.sign(model.gain) == np.sign(gain)).all() and not model.are_torques
    assert model.gain * model.coulomb == pytest.approx(gain * COULOMB, rel=0.15)


def test_a_short_log_leaves_the_links_near_the_urdf_and_in_more_doubt(robot):
    short, long = (fit_efforts(robot, observe([swinging(robot, 0, s)], robot.joints), "Nm") for s in (1, 30))
    masses = [body.inertial.mass for body in robot.bodies[1:]]
    assert short.links[::10] == pytest.approx(masses, abs=0.3 * sum(masses))
    assert (short.errors()["coulomb"] > long.errors()["coulomb"]).all()


@given(st.floats(-1, 1), st.floats(-5e-3, 5e-3), st.floats(0, 1))
def test_dahls_state_does_not_depend_on_how_a_move_is_cut(state, travel, share):
    whole = dahl_step(state, travel, 5e-4)
    assert dahl_step(dahl_step(state, share * travel, 5e-4), (1 - share) * travel, 5e-4) == pytest.approx(
        whole, abs=1e-9
    )
    assert abs(whole) <= 1 and (whole - state) * travel >= -1e-15
