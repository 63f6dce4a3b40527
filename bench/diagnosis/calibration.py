"""Learns a monitor from healthy runs."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import chain
from typing import Any

import numpy as np

from bench.core.errors import InputError, under
from bench.core.findings import Problem
from bench.core.samples import Samples, concatenate
from bench.diagnosis.detector import DETECTORS
from bench.diagnosis.fitting.fingerprint import fingerprint
from bench.diagnosis.fitting.loads import fit_loads
from bench.diagnosis.fitting.sensors import Run, fit_sensors, replay
from bench.diagnosis.model import MonitorModel
from bench.diagnosis.residuals.history import History
from bench.diagnosis.settings import MonitorSettings
from bench.robots import Robot
from bench.stream.intake import Intake, Piece

FEWEST_ROWS = 60
SHORTEST_SECONDS = 0.4
"""A segment with fewer rows, or a shorter one, is left out."""
MOST_ROWS = 400_000
"""Of longer data, stretches that are spread evenly over it are used, up to this many rows."""
STRETCH_ROWS = 25_000

Numbered = tuple[int, Run]
"""A stretch, and the index of the run that it is from."""


def calibrate(
    runs: Iterable[Samples | Iterable[Samples]],
    robot: Robot | None = None,
    settings: MonitorSettings | None = None,
    profile: Mapping[str, Any] | None = None,
) -> MonitorModel:
    """Learn how an arm's healthy signals relate, and how far they stray.

    Args:
        runs: Healthy runs, each whole or as its blocks. Corrupt and frozen rows are left out.
        robot: The arm. Without it, efforts get no model and the wrench is taken to be constant.
        settings: The margin, the floors and the choice of detectors.
        profile: Kept in the model, for whoever reads further logs.
    """
    settings = settings or MonitorSettings()
    with under("detectors"):
        chosen = {name: DETECTORS.get(name) for name in settings.detectors or DETECTORS.all()}
    problems: list[list[Problem]] = []
    stretches = _spread(_stretches(runs, robot, problems))
    segments = [segment for _, segment in stretches]
    if not segments:
        raise InputError(
            f"too little to calibrate on: no unbroken stretch has {FEWEST_ROWS} usable rows and lasts "
            f"{SHORTEST_SECONDS:g} s{''.join(f'; {each.message}' for each in chain(*problems) if each.fatal)}"
        )
    robot = robot if segments[0][0].joints else None
    sensors = fit_sensors(segments, robot)
    if not sensors.resolution.any():
        raise InputError("no value ever changes, so there is nothing to learn; is the driver running?")
    histories = replay(segments, sensors)
    for (run, _), history in zip(stretches, histories, strict=True):
        problems[run] += _suspect_steps(history)
    loads = fit_loads(histories, robot, profile or {})
    for history in histories:
        history.loads = loads
    learnt = {name: detector.calibrate(histories, settings) for name, detector in chosen.items()}
    limits = {name: values for name, values in learnt.items() if values is not None}
    if not limits or not sensors.provided.any():
        raise InputError(f"none of the detectors ({', '.join(chosen)}) can work with these signals")
    seconds = sum(float(samples.time[-1] - samples.time[0]) for samples, _ in segments)
    marks = fingerprint([samples for samples, _ in segments])
    return MonitorModel(robot, settings, sensors, loads, limits, seconds, marks, profile, problems)


def _stretches(
    runs: Iterable[Samples | Iterable[Samples]], robot: Robot | None, problems: list[list[Problem]]
) -> Iterator[Numbered]:
    """The runs' unbroken segments, cut into stretches of about `STRETCH_ROWS`. Adds to ``problems``."""
    joints: Sequence[str] | None = None
    for run in runs:
        blocks = iter([run] if isinstance(run, Samples) else run)
        if (first := next(blocks, None)) is None:
            problems.append([])
            continue
        if joints is None:
            joints = robot.joints if robot and first.joints else first.joints
        pieces: list[Piece] = []
        intake, count = Intake(joints), 0
        for piece in (piece for block in chain([first], blocks) for piece in intake.pieces(block)):
            if piece.restarts or count >= 2 * STRETCH_ROWS:
                yield from ((len(problems), stretch) for stretch in _cut(pieces))
                pieces, count = [piece for piece in pieces[-1:] if not len(piece.samples)], 0
            pieces.append(piece)
            count += len(piece.samples)
        yield from ((len(problems), stretch) for stretch in _cut(pieces))
        problems.append(intake.guard.problems)


def _cut(pieces: Sequence[Piece]) -> Iterator[Run]:
    if not pieces:
        return
    samples, starts = (
        concatenate([piece.samples for piece in pieces]),
        np.concatenate([piece.starts for piece in pieces]),
    )
    if len(samples) < FEWEST_ROWS or samples.time[-1] - samples.time[0] < SHORTEST_SECONDS:
        return
    if samples.wrench is not None:
        order = np.argsort(samples.stamps("wrench"), kind="stable")
        samples = replace(samples, wrench=samples.wrench[order], wrench_time=samples.stamps("wrench")[order])
    for rows in np.array_split(np.arange(len(samples)), max(1, len(samples) // STRETCH_ROWS)):
        stamps = samples.stamps("wrench")
        wrench_rows = np.flatnonzero((stamps >= samples.time[rows[0]]) & (stamps <= samples.time[rows[-1]]))
        yield samples.take(rows, wrench_rows), np.r_[True, starts[rows[1:]]]


def _spread(stretches: Iterable[Numbered]) -> list[Numbered]:
    """Every stretch, or every second, or every fourth: as many as `MOST_ROWS` allows."""
    kept: list[Numbered] = []
    stride = 1
    for index, stretch in enumerate(stretches):
        if index % stride == 0:
            kept.append(stretch)
        if sum(len(samples) for _, (samples, _) in kept) > MOST_ROWS:
            kept, stride = kept[::2], 2 * stride
    return kept


def _suspect_steps(history: History) -> list[Problem]:
    """A step in a log that is meant to be healthy would widen the limits without a word."""
    windows = history.windows.view(history.windows.latest)
    steps = abs(windows["parity"][2:] - windows["parity"][:-2])
    if len(steps) < 50:
        return []
    suspect = (steps > np.maximum(15 * np.quantile(steps, 0.95, axis=0), 2e-3)) & (
        windows["excess_acceleration"][:-2] < 1
    )
    problems = []
    for j in np.flatnonzero(suspect.any(axis=0)):
        window = int(np.argmax(steps[:, j] * suspect[:, j]))
        time = float(history.rows_until(int(windows["row"][window + 1]) - history.delay, 1)["time"][0])
        message = (
            f"the position of {history.sensors.joints[j]} steps by {steps[window, j]:.2g} "
            f"near t = {time:.2f} s; if that is a fault, it has widened the limits"
        )
        problems.append(Problem("suspect_step", message, time))
    return problems
