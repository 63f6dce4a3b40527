"""Learns how large healthy steps of a track get, and how much of them is the stamps' jitter."""

from collections.abc import Sequence

import numpy as np

from bench.core.samples import Array
from bench.diagnosis.fitting.statistics import extreme, largest
from bench.diagnosis.residuals.history import History
from bench.diagnosis.residuals.timing import step_scores
from bench.identification.regression import rms


def largest_steps(
    histories: Sequence[History], track: tuple[str, str], window: int, floor: Array
) -> tuple[Array, float]:
    """Each joint's largest step over ``window`` rows, at least ``floor``, and the largest timing error in s.

    Each depends on the other, so they are worked out in turn.
    """
    steps = _scores(histories, track, window, np.ones(len(floor)), 0.0)
    tapes = [history.rows for history in histories]
    speeds = _calm(histories, [rows[track[1]][rows.start - window : rows.stop - window] for rows in tapes])
    jitter = histories[0].sensors.stamp_scatter / np.sqrt(window)
    limits, timing = np.maximum(4 * rms(steps), floor), 0.0
    for _ in range(3):
        timing = min(
            _largest_timing_error(steps, speeds, limits, jitter), max(histories[0].sensors.period / 4, 0.01)
        )
        limits = np.maximum(limits * extreme(_scores(histories, track, window, limits, timing)), floor)
    return limits, timing


def _scores(
    histories: Sequence[History], track: tuple[str, str], window: int, limits: Array, timing: float
) -> Array:
    """The scores against limits that neither grow nor adapt."""
    joints, parts = len(limits), []
    fixed = (np.array([limits, np.full(joints, timing)]), np.zeros((4, joints)))
    for rows in (history.rows for history in histories):
        stream = (
            rows[track[0]],
            rows[track[1]],
            rows["excess_acceleration"],
            rows["age"],
            rows.start,
            rows.stop,
        )
        parts.append(step_scores(*stream, window, *fixed, np.zeros((3, joints)), 0.0)[0])
    return _calm(histories, parts)


def _calm(histories: Sequence[History], parts: Sequence[Array]) -> Array:
    """The rows in which the arm was not jolted. The others get an allowance of their own."""
    excess_acceleration = np.concatenate(
        [history.rows["excess_acceleration"][history.rows.latest] for history in histories]
    )
    return np.concatenate(parts)[excess_acceleration <= np.maximum(0.5, np.median(excess_acceleration))]


def _largest_timing_error(steps: Array, speeds: Array, limits: Array, jitter: float) -> float:
    """The largest error of the stamps that the steps show, or that the stamps' own ``jitter`` leaves open."""
    information = np.square(speeds) @ limits**-2.0 + 1e-12
    errors = (steps * speeds) @ limits**-2.0 / information
    shown = np.max(abs(errors) - information**-0.5, initial=0)
    possible = largest(errors[information >= np.quantile(information, 0.75)])
    return float(np.maximum(shown, np.clip(possible, 0.6 * jitter, 3 * jitter)))
