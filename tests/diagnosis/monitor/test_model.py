"""Calibration, the model file, the detectors' contract, and memory."""

import pickle
import zipfile
from dataclasses import replace

import numpy as np
import pytest

from bench.core.errors import InputError
from bench.core.exhibits import Line, Plot
from bench.core.modelfile import ModelFile, open_model
from bench.core.samples import Samples
from bench.diagnosis.calibration import calibrate
from bench.diagnosis.detector import DETECTORS
from bench.diagnosis.fitting import stretches
from bench.diagnosis.protocol import load_model
from bench.diagnosis.settings import MonitorSettings

PROVOKED_BY = {
    "contact": "kind: bias, signal: effort, joints: [elbow], size: 8",
    "drift": "kind: drift, signal: position, joints: [elbow], size: 0.002",
    "dropout": "kind: dropout, signal: effort, joints: [elbow]",
    "effort": "kind: bias, signal: effort, joints: [elbow], size: 2",
    "friction": "kind: friction, joints: [elbow], size: 0.4",
    "jump": "kind: bias, signal: position, joints: [elbow], size: 0.005",
    "noise": "kind: noise, signal: effort, joints: [elbow], size: 2",
    "spike": "kind: spike, signal: effort, joints: [elbow], size: 3",
    "step": "kind: bias, signal: position, joints: [elbow], size: 0.001",
    "stuck": "kind: stuck, signal: effort, joints: [elbow]",
    "wrench": "kind: bias, signal: wrench, axes: [ty], size: 1",
}


def circling(seconds, seed=0, start=0.0, gain=1.0, lag=0.0):
    """Two joints on sine waves at 1 kHz. Their velocity is ``lag`` late and ``gain`` times too small."""
    rng, time = np.random.default_rng(seed), start + np.arange(round(seconds * 1000)) / 1000
    pulsation = np.array([1.3, 2.1])
    position = rng.normal(np.sin(pulsation * time[:, None]), 1e-5)
    velocity = rng.normal(pulsation * np.cos(pulsation * (time[:, None] - lag)) / gain, 1e-3)
    return Samples(time, ("a", "b"), position, velocity)


@pytest.mark.parametrize("name", DETECTORS.all())
def test_each_detector_works_alone_and_after_a_round_trip(scara, watch, inject, tmp_path, name):
    calibrate(scara.runs, scara.robot, MonitorSettings(detectors=[name])).save(tmp_path / "one.model")
    model, run = load_model(tmp_path / "one.model"), scara.run()
    run = run.with_signal("velocity", None) if name == "jump" else run
    assert list(model.limits) == [name]
    assert watch(model, run).findings == []
    fault = f"{{{PROVOKED_BY[name]}, start: 4}}"
    faulty = scara.run(fault) if name == "friction" else inject(run, fault)
    (finding,) = watch(model, faulty).findings
    assert finding.joints in (("elbow",), ("ty",))
    assert watch(model, *faulty.split(range(7, len(run), 7))).findings == [finding]


def test_gain_and_lag_are_identified():
    sensors = calibrate([circling(20, gain=1.002, lag=0.004)]).sensors
    assert sensors.gain == pytest.approx([1.002] * 2, abs=1e-4)
    assert sensors.lag == pytest.approx([0.004] * 2, abs=1e-4)


def test_the_margin_scales_the_limits(scara):
    wider = calibrate(scara.runs, scara.robot, MonitorSettings(margin=20))
    for name, limits in scara.model.headline_limits().items():
        assert all(wider.headline_limits()[name][channel] >= limit for channel, limit in limits.items())
    assert wider.headline_limits()["drift"]["elbow"] == pytest.approx(
        10 * scara.model.headline_limits()["drift"]["elbow"]
    )


def test_calibration_is_repeatable_whatever_the_blocks(scara, tmp_path):
    scara.model.save(tmp_path / "whole")
    calibrate([run.split(range(333, len(run), 333)) for run in scara.runs], scara.robot).save(
        tmp_path / "cut"
    )
    assert (tmp_path / "whole").read_bytes() == (tmp_path / "cut").read_bytes()


def test_a_long_calibration_uses_stretches_from_all_over(monkeypatch, watch):
    monkeypatch.setattr(stretches, "MOST_ROWS", 60_000)
    blocks = [circling(10, seed=index, start=10 * index) for index in range(20)]
    model = calibrate([blocks])
    assert 25 <= model.seconds <= 60
    assert watch(model, circling(20, seed=99)).findings == []


@pytest.mark.parametrize("runs", [[], [[]], [circling(0.3)]])
def test_too_little_data_is_refused(runs):
    with pytest.raises(InputError, match="too little"):
        calibrate(runs)


def test_an_arm_that_stood_still_in_the_calibration_may_move_later(watch):
    moving = circling(20, lag=0.002)
    rng = np.random.default_rng(1)
    still = replace(
        moving, position=rng.normal(0, 1e-5, (20_000, 2)), velocity=rng.normal(0, 1e-3, (20_000, 2))
    )
    assert watch(calibrate([still]), moving).findings == []


def test_a_saved_or_pickled_model_gives_the_same_findings(puma, watch, tmp_path):
    run = puma.run("{kind: payload, size: 1, start: 3}")
    expected = watch(puma.model, run).findings
    puma.model.save(tmp_path / "puma.model")
    for model in (load_model(tmp_path / "puma.model"), pickle.loads(pickle.dumps(puma.model))):
        assert watch(model, run).findings == expected != []
        assert model.unobservable == puma.model.unobservable


def test_a_model_with_any_array_missing_or_misshapen_is_refused(scara, tmp_path):
    path = tmp_path / "damaged.model"
    scara.model.save(path)
    assert all(name.endswith((".npy", ".json")) for name in zipfile.ZipFile(path).namelist())
    with open_model(path, "monitor", newest=2) as file:
        pass
    for name in set(file.arrays) - {"fingerprint"}:
        rest = {key: values for key, values in file.arrays.items() if key != name}
        for arrays in (
            rest,
            rest | {name: file.arrays[name][..., 1:]},
            rest | {name: file.arrays[name] * np.nan},
        ):
            ModelFile("monitor", file.meta, arrays, file.version).save(path)
            with pytest.raises(InputError, match="damaged"):
                load_model(path)


def test_memory_is_flat_and_the_plot_keeps_a_one_sample_spike(size):
    monitor, sizes = calibrate([circling(30)]).monitor(trace=True), []
    for minute in range(size(4, 60)):
        block = circling(60, seed=minute + 1, start=60 * minute)
        block.position[12_345, 0] += 5 * (minute == 1)
        monitor.feed(block)
        sizes.append(len(pickle.dumps(monitor)))
    assert sizes[-1] < 1.01 * sizes[1]
    assert [(each.kind, each.joints) for each in monitor.findings] == [("spike", ("a",))]
    plot = next(each for section in monitor.sections() for each in section.exhibits if isinstance(each, Plot))
    line = next(layer for layer in plot.panels[0].layers if isinstance(layer, Line))
    assert len(line.x) <= 2 * 2048 and line.y.max() > 4  # The lowest and highest of each stretch.
    assert line.x[line.y.argmax()] == pytest.approx(72.345, abs=line.x[-1] / 500)
