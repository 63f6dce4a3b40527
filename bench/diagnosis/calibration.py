"""Learns a monitor from healthy runs."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from bench.core.errors import InputError, under
from bench.core.findings import Problem
from bench.core.samples import Samples
from bench.diagnosis.detector import DETECTORS
from bench.diagnosis.fitting import soundness
from bench.diagnosis.fitting.fingerprint import fingerprint
from bench.diagnosis.fitting.loads import fit_loads
from bench.diagnosis.fitting.selftest import proven_limits
from bench.diagnosis.fitting.sensors import fit_sensors, replay
from bench.diagnosis.fitting.stretches import Stretch, gather_stretches
from bench.diagnosis.model import MonitorModel
from bench.diagnosis.residuals.history import History
from bench.diagnosis.settings import MonitorSettings
from bench.robots import Robot


def calibrate(
    runs: Iterable[Samples | Iterable[Samples]],
    robot: Robot | None = None,
    settings: MonitorSettings | None = None,
    profile: Mapping[str, Any] | None = None,
    self_test: bool = False,
) -> MonitorModel:
    """Learn how an arm's healthy signals relate, and how far they stray.

    Args:
        runs: Healthy runs, each whole or as its blocks. Corrupt rows and stray readings are left out.
        robot: The arm. Without it, efforts get no model and the wrench is taken to be constant.
        settings: The margin, the floors and the choice of detectors.
        profile: Kept in the model, for whoever reads further logs.
        self_test: Whether to prove the model's `headline_limits`, which is needed before they are shown.

    Raises:
        InputError: A run is not in SI units, or one of its sensors is broken.
    """
    settings = settings or MonitorSettings()
    with under("detectors"):
        chosen = {name: DETECTORS.get(name) for name in settings.detectors or DETECTORS.all()}
    stretches, problems = gather_stretches(runs, robot, profile or {})
    robot = robot if stretches[0].samples.joints else None
    marks = fingerprint([stretch.samples for stretch in stretches])
    stretches, histories = _sound_parts(stretches, robot, problems)
    sensors = histories[0].sensors
    loads = fit_loads(histories, robot, profile or {})
    for history in histories:
        history.loads = loads
    learnt = {name: detector.calibrate(histories, settings) for name, detector in chosen.items()}
    limits = {name: values for name, values in learnt.items() if values is not None}
    if not limits or not sensors.provided.any():
        raise InputError(f"none of the detectors ({', '.join(chosen)}) can work with these signals")
    seconds = sum(float(each.samples.time[-1] - each.samples.time[0]) for each in stretches)
    model = MonitorModel(robot, settings, sensors, loads, limits, seconds, marks, profile, problems)
    return replace(model, proven=proven_limits(model, stretches)) if self_test else model


def _sound_parts(
    stretches: Sequence[Stretch], robot: Robot | None, problems: list[list[Problem]]
) -> tuple[list[Stretch], list[History]]:
    """The stretches without their strays and steps, and their histories. Adds to each run's ``problems``."""
    soundness.refuse_without_positions([stretch.samples for stretch in stretches])
    cleaned, parts = [], []
    for stretch in stretches:
        soundness.refuse_dead_loads(stretch.samples)
        stretch, strays = soundness.without_strays(stretch)
        cleaned.append(stretch)
        problems[stretch.run] += strays
    histories = _fitted(cleaned, robot)
    stepped = False
    for stretch, history in zip(cleaned, histories, strict=True):
        between, steps = soundness.without_steps(stretch, history)
        parts += between
        problems[stretch.run] += steps
        stepped |= bool(steps)
    if not parts:
        soundness.refuse(problems[stretches[-1].run][-1].message)
    return parts, _fitted(parts, robot) if stepped else histories


def _fitted(stretches: Sequence[Stretch], robot: Robot | None) -> list[History]:
    runs = [(stretch.samples, stretch.starts) for stretch in stretches]
    sensors = fit_sensors(runs, robot)
    if not sensors.resolution.any():
        raise InputError("no value ever changes, so there is nothing to learn; is the driver running?")
    return replay(runs, sensors)
