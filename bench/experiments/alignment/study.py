"""Runs an `alignment` scenario, and scores it."""

from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from bench.core.display import counted
from bench.core.exhibits import Cell, Line, Note, Panel, Plot, Section, Table
from bench.core.outcome import Outcome
from bench.core.units import NUMBER, Label
from bench.experiments.alignment.trial import Trial, run_trial
from bench.experiments.base import Context
from bench.motion.alignment import exhibits
from bench.motion.alignment.exhibits import milli

if TYPE_CHECKING:
    from bench.experiments.alignment import AlignmentStudy


def run_study(study: "AlignmentStudy", context: Context) -> Outcome:
    robot = study.load_robot()
    trials = list(context.map(partial(run_trial, study, robot), range(study.arms), "Aligning arms"))
    before = np.array([_rms(trial.before) for trial in trials])
    after = np.array([_rms(trial.after) for trial in trials])
    zeros = [
        (abs(zero - trial.zeros[name]), trial.found.joint_zero_interval[name] or 0.0, trial.found.units[name])
        for trial in trials
        for name, zero in trial.found.joint_zero.items()
        if zero is not None and name in trial.zeros
    ]
    angles = np.array([error for error, _, unit in zeros if unit == "rad"])
    metrics = {
        "error_before": float(before.max()),
        "error_after": float(after.max()),
        "zero_error": _rms(angles) if angles.size else None,
        "coverage": float(np.mean([error <= interval for error, interval, _ in zeros])) if zeros else None,
        "wild_missed": sum(len(trial.wild_rows - set(trial.found.wild_rows)) for trial in trials),
        "sound_dropped": sum(len(set(trial.found.wild_rows) - trial.wild_rows) for trial in trials),
    }
    summary = (
        f"From {counted(study.poses, 'measured point')} with {milli(study.noise)} of noise, the worst of "
        f"{counted(study.arms, 'misaligned arm')} meets new targets to {milli(after.max())} RMS. "
        f"By its URDF, the worst misses by {milli(before.max())}."
    )
    worst = int(after.argmax())
    details = [
        Section(f"Arm {worst + 1}: {section.title.lower()}", section.exhibits)
        for section in exhibits.sections(trials[worst].found)
    ]
    scored = Section(
        "Before and after correction", [_misses(before, after), _zeros(trials[worst], worst + 1)]
    )
    return Outcome(summary, metrics, [scored, *details], notes=dict.fromkeys(metrics, Note("", scored.title)))


def _rms(values: np.ndarray) -> float:
    return float(np.sqrt(np.mean(values**2)))


def _misses(before: np.ndarray, after: np.ndarray) -> Plot:
    arms = np.arange(1, len(before) + 1)
    layers = [
        Line(arms, 1e3 * before, "By the URDF", "muted", markers=True),
        Line(arms, 1e3 * after, "Corrected", 0, markers=True),
    ]
    panel = Panel(Label("RMS miss", "mm"), layers, log_y=True, metric="error_after")
    caption = "Inverse kinematics on each URDF gives the joint positions, and the misaligned arm goes there."
    return Plot("How far each arm misses new targets", Label("Arm", NUMBER), [panel], caption)


def _zeros(trial: Trial, number: int) -> Table:
    found = trial.found
    rows: list[list[Cell]] = [
        [
            name,
            *(
                milli(value, found.units[name])
                for value in (zero, found.joint_zero[name], found.joint_zero_interval[name])
            ),
        ]
        for name, zero in trial.zeros.items()
        if name in found.joint_zero
    ]
    caption = "A dash is a zero that cannot be told from the placement of the base or the tool."
    columns = ["Joint", "Injected", "Identified", "95% interval (±)"]
    return Table(f"The joint zeros of arm {number}, which did worst", columns, rows, caption)
