"""A sensor's delay, jitter, filter and unit, against their analytic responses."""

import numpy as np
import pytest

import bench
from bench.sim.sensor_settings import SensorSettings
from bench.sim.sensors import make_sensors

RATE = 1000
TIME = np.arange(4000) / RATE


def read(true, cuts=(), **keys):
    settings = SensorSettings.model_validate({"effort": {"noise": 0, "resolution": 0, **keys}})
    sensor = make_sensors(settings, ["joint"], np.ones(1), RATE, 0, 0)["effort"]
    return np.concatenate([sensor.read(part) for part in np.split(true[:, None], cuts)])[:, 0]


def test_a_delay_between_ticks_is_interpolated():
    assert read(TIME, delay=0.0123) == pytest.approx(np.maximum(TIME - 0.0123, 0))


def test_jitter_scatters_the_age_but_never_reads_the_future():
    age = (TIME - read(TIME, delay=0.01, jitter=0.002))[100:]
    assert (age.mean(), age.std()) == pytest.approx((0.01, 0.002), rel=0.05)
    assert (read(TIME, jitter=0.002) <= TIME + 1e-12).all()


def test_the_filter_passes_its_corner_frequency_at_minus_three_decibels():
    assert read(np.sin(TIME / 0.05), filter=0.05)[1000:].max() == pytest.approx(0.5**0.5, rel=0.01)


def test_the_gain_turns_torque_into_current():
    assert read(TIME, gain=-0.1, offset=2, unit="A") == pytest.approx(2 - 0.1 * TIME)


def test_the_cuts_make_no_difference():
    keys = {"noise": 0.1, "delay": 0.004, "jitter": 0.001, "filter": 0.01}
    assert np.array_equal(read(TIME, [1, 2, 500], **keys), read(TIME, **keys))


def test_the_fed_back_signals_are_delayed_and_stamps_keep_their_order():
    prompt = bench.simulate("scara", 3, rate=500)
    late = bench.simulate("scara", 3, rate=500, sensors={"velocity": {"delay": 0.004}, "stamp_jitter": 4e-4})
    slope = np.diff(late.position, axis=0)[:, 0] * 500
    errors = [np.abs(slope[: len(slope) - lag] - late.velocity[1 + lag :, 0]).mean() for lag in range(8)]
    assert np.argmin(errors) == 2
    assert (late.time - prompt.time).std() == pytest.approx(4e-4, rel=0.1)
    assert (np.diff(late.time) > 0).all()
