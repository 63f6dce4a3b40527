"""Each built-in kind against its formula, on a signal that reads the time."""

import numpy as np
import pytest

from bench.core.samples import Samples
from bench.faults import Injector, parse_fault
from bench.robots import load_robot
from bench.sim.settings import PlantSettings
from bench.sim.specimen import nominal

TIME = np.arange(300) / 100


def reading(spec, origin=0.0, values=TIME, seed=0):
    fault = parse_fault(f"joints: [a], start: 1, {spec}")
    return (
        Injector([fault], ["a"], seed).apply(Samples(origin + TIME, ("a",), values[:, None])).position[:, 0]
    )


@pytest.mark.parametrize("origin", [0.0, 1.7e9 + 0.123])
@pytest.mark.parametrize(
    ("spec", "expected"),
    [
        ("kind: bias, size: -0.5", lambda t: t - 0.5),
        ("kind: bias, size: 2, ramp: 0.5", lambda t: t + np.minimum(2, 4 * (t - 1))),
        ("kind: drift, size: 0.2", lambda t: t + 0.2 * (t - 1)),
        ("kind: gain, size: 0.1", lambda t: 1.1 * t),
        ("kind: stuck", np.ones_like),
        ("kind: stuck, size: 0.5", lambda t: np.where(t < 1.5, 1, t)),
        ("kind: dropout, end: 1.03", lambda t: np.where(t < 1.025, np.nan, t)),
        ("kind: delay, size: 0.025", lambda t: np.maximum(1, t - 0.025)),
        ("kind: quantization, size: 0.25", lambda t: np.round(t * 4) / 4),
        ("kind: spike, size: 3", lambda t: t + 3 * (t == 1)),
        ("kind: spike, size: 3, period: 0.7", lambda t: t + 3 * np.isin(t, [1, 1.7, 2.4])),
    ],
)
def test_formula(spec, expected, origin):
    np.testing.assert_allclose(reading(spec, origin), np.r_[TIME[:100], expected(TIME[100:])], atol=2e-6)


def test_noise_has_its_size_and_follows_the_seed():
    noisy = reading("kind: noise, size: 0.1")
    assert np.std((noisy - TIME)[100:]) == pytest.approx(0.1, rel=0.15)
    np.testing.assert_array_equal(noisy, reading("kind: noise, size: 0.1"))
    assert (noisy != reading("kind: noise, size: 0.1", seed=1))[100:].all()


def test_a_ramped_dropout_loses_ever_more_samples():
    missing = np.isnan(reading("kind: dropout, ramp: 2"))
    assert missing[100:200].mean() == pytest.approx(0.25, abs=0.12)
    assert missing[200:].mean() == pytest.approx(0.75, abs=0.12)


def test_stuck_holds_the_first_value_that_is_not_missing():
    stuck = reading("kind: stuck", values=np.where(TIME == 1, np.nan, TIME))
    assert np.isnan(stuck[100]) and (stuck[101:] == 1.01).all()


def test_plant_changes_add_up():
    specs = [
        "kind: payload, size: 1, center: [0, 0, 0.4]",
        "kind: payload, size: 3",
        "kind: base, axes: [y, yaw], size: [0.01, 0.2]",
        "kind: tool, size: 0.003",
        "kind: joint_zero, joints: [elbow], size: -0.1",
    ]
    healthy = nominal(load_robot("scara"), PlantSettings())
    state = Injector(map(parse_fault, specs), healthy.joints).changed(healthy, 0.0)
    assert not healthy.set_up().any()
    assert state.payload_mass == 4
    assert state.payload_center == pytest.approx([0, 0, 0.1])
    assert state.base.tolist() == [0, 0.01, 0, 0, 0, 0.2]
    assert state.tool.tolist() == [0.003, 0, 0, 0, 0, 0]
    assert state.joint_zero.tolist() == [0, -0.1, 0]


@pytest.mark.parametrize(
    ("fault", "unit"),
    [
        ("kind: bias, joints: [elbow, lift]", "rad, m"),
        ("kind: drift, signal: velocity, joints: [lift]", "m/s²"),
        ("kind: bias, signal: effort, joints: [elbow]", "A"),
        ("kind: noise, signal: wrench, axes: [tx]", "N·m"),
        ("kind: friction, joints: [elbow]", "N·m"),
        ("kind: base, axes: [z, yaw]", "m, rad"),
        ("kind: push, axes: [x, y]", "N"),
    ],
)
def test_a_size_has_the_unit_of_its_joint_or_axis(fault, unit):
    assert parse_fault(f"{fault}, size: 1").size_unit(load_robot("scara"), "A") == unit
