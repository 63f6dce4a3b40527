"""Pairs each healthy run with a model that was not calibrated on it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from bench.core.display import counted
from bench.core.errors import InputError
from bench.core.progress import track
from bench.core.samples import Samples
from bench.diagnosis.calibration import calibrate
from bench.diagnosis.fitting.fingerprint import fingerprint, shares_rows
from bench.diagnosis.model import MonitorModel
from bench.diagnosis.protocol import Model
from bench.diagnosis.screened import ScreenedModel

MOST_FOLDS = 8
"""Each fold costs one calibration."""


@dataclass(frozen=True, eq=False)
class HeldOut:
    """A healthy run, and a model that has never seen it."""

    name: str
    run: Samples
    model: Model


def hold_out(model: Model, runs: Sequence[tuple[str, Samples]]) -> tuple[list[HeldOut], str]:
    """Choose what to score, from named runs. Also returns a sentence that says how.

    Runs that calibrated ``model`` are left out. If no other run is given, the runs are cross-validated:
    models with the same settings are calibrated, each on some of the runs, to judge the rest.
    """
    distinct = _without_repeats(runs)
    note = (
        f" Left out as a repeat of another: {counted(n, 'log')}." if (n := len(runs) - len(distinct)) else ""
    )
    if isinstance(model, ScreenedModel) and model.custom.calibrates and not model.custom.runs:
        held_out, how = _cross_validate(model, distinct)
        return held_out, how + note
    if not isinstance(model, MonitorModel):  # It has learnt in simulation or not at all, from no log.
        return [
            HeldOut(*each, model) for each in distinct
        ], f"Scored on {counted(len(distinct), 'run')}.{note}"
    fresh = [HeldOut(name, run, model) for name, run in distinct if not shares_rows(model.fingerprint, run)]
    if not fresh:
        held_out, how = _cross_validate(model, distinct)
        return held_out, how + note
    if len(fresh) < len(distinct):
        note += f" Left out for having calibrated it: {counted(len(distinct) - len(fresh), 'log')}."
    return fresh, f"Scored on {counted(len(fresh), 'run')} that the model has never seen.{note}"


def _without_repeats(runs: Sequence[tuple[str, Samples]]) -> list[tuple[str, Samples]]:
    """A copy would count its time twice, and would carry a run into the calibration that judges it."""
    kept, marks = [runs[0]], fingerprint([runs[0][1]])
    for name, run in runs[1:]:
        if not shares_rows(marks, run):
            kept.append((name, run))
            marks = np.concatenate([marks, fingerprint([run])])
    return kept


def _cross_validate(
    model: MonitorModel | ScreenedModel, runs: list[tuple[str, Samples]]
) -> tuple[list[HeldOut], str]:
    parts = "logs"
    if len(runs) == 1:
        (name, run), parts = runs[0], "halves"
        first, second = run.split([len(run) // 2]) if len(run) else _wrench_halves(run)
        runs = [(f"{name} (first half)", first), (f"{name} (second half)", second)]
    count = min(len(runs), MOST_FOLDS)
    held_out = []
    for fold in track(range(count), "Cross-validating", count):
        others = [run for index, (_, run) in enumerate(runs) if index % count != fold]
        try:
            fold_model = _recalibrated(model, others)
        except InputError as error:
            raise InputError(
                "this log calibrated the model, so it cannot judge it, and without it there is too little "
                f"to calibrate on ({error.message}); give further healthy logs",
                runs[fold][0],
            ) from None
        held_out += [HeldOut(*each, fold_model) for each in runs[fold::count]]
    return held_out, (
        f"All the data calibrated the model, so its {len(runs)} {parts} were cross-validated: "
        "each was judged by a model with the same settings that was calibrated without it."
    )


def _recalibrated(model: MonitorModel | ScreenedModel, runs: Sequence[Samples]) -> Model:
    if isinstance(model, ScreenedModel):
        return replace(model, custom=replace(model.custom, runs=runs))
    return calibrate(runs, model.robot, model.settings, model.profile)


def _wrench_halves(run: Samples) -> tuple[Samples, Samples]:
    middle = len(run.stamps("wrench")) // 2
    return run.take(slice(0), slice(middle)), run.take(slice(0), slice(middle, None))
