"""A seven-joint arm with no URDF and a filtered velocity, judged on faster motion than it learnt from."""

import numpy as np
import pytest
from scipy import signal

from bench.core.samples import Samples
from bench.diagnosis.calibration import calibrate

JOINTS = tuple(f"joint_{number}" for number in range(7))
FILTERS = {
    "first order, 60 ms": lambda rate: ([1 - np.exp(-1 / rate / 0.06)], [1, -np.exp(-1 / rate / 0.06)]),
    "Butterworth, 5 Hz": lambda rate: signal.butter(2, 5, fs=rate),
    "moving average, 50 ms": lambda rate: (np.ones(rate // 20) / (rate // 20), [1]),
    "delay, 30 ms": lambda rate: (np.eye(3 * rate // 100 + 1)[-1], [1]),
}


def waves(rng, time, pace):
    pulsation, amplitude, phase = rng.uniform([[[0.3]], [[0.1]], [[0]]], [[[1.9]], [[0.4]], [[6]]], (3, 3, 7))
    angle = pace * pulsation * time[:, None, None] + phase
    return (amplitude * np.sin(angle)).sum(axis=1), (amplitude * pace * pulsation * np.cos(angle)).sum(axis=1)


def trapezoids(rng, time, pace):
    rate = round(1 / time[1])
    cruise, ramp = round(2 * rate / pace), round(0.5 * rate / pace)
    speeds = np.repeat(pace * rng.uniform(-0.4, 0.4, (len(time) // cruise + 1, 7)), cruise, axis=0)[
        : len(time)
    ]
    velocity = signal.lfilter(np.ones(ramp) / ramp, 1, speeds, axis=0)
    return (np.cumsum(velocity, axis=0) - velocity / 2) / rate, velocity


def record(seed, motion, pace, smoothing, rate):
    """At 100 Hz the velocity has a sensor of its own. At 500 Hz it is differenced, and the stamps jitter."""
    rng, time = np.random.default_rng(seed), np.arange(40 * rate) / rate
    position, velocity = motion(rng, time, pace)
    position, velocity = rng.normal(position, 2e-5), rng.normal(velocity, 2e-3)
    if rate == 500:
        time, velocity = rng.normal(time, 1e-4), np.diff(position, axis=0, prepend=position[:1]) * rate
    velocity = signal.lfilter(*FILTERS[smoothing](rate), velocity, axis=0)
    return Samples(time[rate:], JOINTS, position[rate:], velocity[rate:])


@pytest.mark.acceptance
@pytest.mark.parametrize("rate", [100, 500])
@pytest.mark.parametrize("smoothing", FILTERS)
@pytest.mark.parametrize("motion", [waves, trapezoids])
def test_four_times_the_pace_raises_no_alarm_and_hides_no_step(watch, size, motion, smoothing, rate):
    for seed in range(size(1, 10)):
        model = calibrate([record(seed, motion, 1, smoothing, rate)])
        run = record(100 + seed, motion, 4, smoothing, rate)
        assert watch(model, run).findings == []
        starts = 2 + 5 * np.arange(7) + np.random.default_rng(seed).random(7)
        faulty = run.with_signal("position", run.position + 0.02 * (run.time[:, None] >= starts))
        findings = watch(model, faulty).findings
        assert [each.joints for each in findings] == [(joint,) for joint in JOINTS]
        assert {(each.signal, each.kind) for each in findings} == {("position", "bias")}
        assert all(0 <= each.time - start <= 0.05 for each, start in zip(findings, starts, strict=True))


@pytest.mark.parametrize(("kind", "size"), [("bias", 0.1), ("gain", 0.3)])
def test_a_fault_behind_the_filter_is_the_velocity_s_though_the_parity_jumps(watch, inject, kind, size):
    healthy, run = (record(seed, waves, 1, "first order, 60 ms", 100) for seed in (0, 1))
    start = run.time[np.argmax(abs(run.velocity[300:2000, 2])) + 300]
    fault = f"{{kind: {kind}, signal: velocity, joints: [joint_2], size: {size}, start: {start}}}"
    (finding,) = watch(calibrate([healthy]), inject(run, fault)).findings
    assert (finding.signal, finding.kind, finding.joints) == ("velocity", kind, ("joint_2",))
    assert finding.size[0] == pytest.approx(size, rel=0.02)


def test_a_coarse_velocity_in_slow_motion_is_one_fault(found, inject):
    healthy, run = (record(seed, waves, 0.5, "first order, 60 ms", 100) for seed in (0, 1))
    fault = "{kind: quantization, signal: velocity, joints: [joint_2], size: 0.2, start: 10}"
    assert found(calibrate([healthy]), inject(run, fault)) == [("velocity", "quantization", "joint_2")]
