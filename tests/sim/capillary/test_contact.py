from dataclasses import replace

import numpy as np
import pytest

from bench.robots import load_robot
from bench.robots.chain import chain_of
from bench.robots.kinematics import forward
from bench.sim.capillary.conditions import TUBE_LENGTH, TUBE_RADIUS, Tube
from bench.sim.capillary.contact import RACK_GRIP, PickWorld
from bench.sim.capillary.settings import TIP, CellSettings
from bench.sim.capillary.stroke import stroke

SENSOR_HEIGHT = 0.06
HEIGHTS = stroke(CellSettings(), np.random.default_rng(0))[0] - TIP
BOTTOM = HEIGHTS.argmin()
LEFT_OVER = Tube(length=0.034, lean=(0.001, 0.0))


def path(x, y=0.0):
    """The gripper's way down to a tube that stands this many millimetres from its axis."""
    return np.column_stack([np.tile([-x / 1000, -y / 1000], (len(HEIGHTS), 1)), HEIGHTS])


@pytest.mark.parametrize(
    ("x", "y", "left_over", "truth"),
    [
        (0, 0, None, "normal"),
        (0.5, -0.6, None, "normal"),
        (-1.8, 1.7, None, "small_offset"),
        (0, 3.9, None, "large_offset"),
        (4, 4, None, "missed"),
        (0, 0, LEFT_OVER, "occupied"),
        (4, 4, LEFT_OVER, "occupied"),
    ],
)
def test_geometry_decides_what_is_touched(x, y, left_over, truth):
    with PickWorld(Tube(), left_over) as world:
        wrench = world.follow(path(x, y))
        assert (world.truth, world.held) == (truth, truth == "normal")
    assert wrench.any() == (truth != "missed")


def test_the_wrench_is_the_collets_spring_at_the_tubes_lever():
    down = path(2.4, -0.4)[: BOTTOM + 1]  # on one jaw's face alone, so that there is one point of contact
    with PickWorld(Tube()) as world:
        wrench = world.follow(down)[-1]
        line, retreat = world.pose()
    assert 0.0073 < retreat < 0.0078  # it starts 0.2 mm inside the body, and the tube gives a little
    assert wrench[2] == pytest.approx(12 + 1750 * retreat, rel=0.002)
    lever = line[-1] - down[-1] + (0, 0, TUBE_RADIUS - SENSOR_HEIGHT)
    np.testing.assert_allclose(wrench[3:], np.cross(lever, wrench[:3]), atol=3e-4)


def test_friction_on_the_jaws_pushes_up_going_in_and_pulls_down_coming_out():
    with PickWorld(Tube()) as world:
        upward = world.follow(path(0))[:, 2]
    going_in = (HEIGHTS < -0.005) & (HEIGHTS > -0.007) & (np.arange(len(HEIGHTS)) < BOTTOM)
    coming_out = (HEIGHTS < -0.002) & (HEIGHTS > -0.007) & (np.arange(len(HEIGHTS)) > BOTTOM)
    four_jaws = (
        4 * 0.4 * 0.25 / (1 / 7.65 + 1 / 100)
    )  # μ × squeeze × the jaw's and contact's springs in series
    assert np.median(upward[going_in]) == pytest.approx(four_jaws, rel=0.15)
    assert np.median(upward[coming_out]) == pytest.approx(-RACK_GRIP, rel=0.1)


def test_a_slowly_crushed_tube_buckles_near_eulers_load():
    tube = Tube(bow=(2e-5, 0))
    heights = np.linspace(0.0005, -0.001, 1500)
    with PickWorld(tube) as world:
        peak = world.follow(np.column_stack([np.full(1500, -0.00385), np.zeros(1500), heights]))[:, 2].max()
    assert peak == pytest.approx(20.19 * tube.stiffness / TUBE_LENGTH**2, rel=0.25)


def test_a_folded_tube_stays_folded_and_a_pressed_one_can_be_picked():
    for offset, ruined in ((3.9, True), (2.5, False)):
        with PickWorld(Tube()) as world:
            world.follow(path(offset))
            world.begin_attempt()
            world.follow(path(0))
            assert (world.ruined, world.held) == (ruined, not ruined)


def test_a_stiffer_tube_resists_more():
    peaks = []
    for stiffness in (1.5e-3, 2.3e-3):
        with PickWorld(replace(Tube(), stiffness=stiffness)) as world:
            peaks.append(world.follow(path(3.9))[:, 2].max())
    assert peaks[1] > 1.15 * peaks[0]


def test_a_finer_step_keeps_the_static_force():
    forces = []
    for substeps in (1, 4):
        with PickWorld(Tube(), substeps=substeps) as world:
            forces.append(world.follow(path(2.5))[BOTTOM, 2])
    assert forces[1] == pytest.approx(forces[0], rel=0.03)


def test_the_urdf_loads_as_a_robot_whose_collet_is_where_the_estimator_assumes():
    position, _ = forward(chain_of(load_robot("capillary_gripper")), [0.0])
    assert position[2] == pytest.approx(0.0002 - SENSOR_HEIGHT)
