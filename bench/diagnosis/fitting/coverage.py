"""What a calibration has not shown, so that no limit is taken from it on trust."""

from collections.abc import Sequence

import numpy as np

from bench.diagnosis.residuals.history import History

DEAD_BAND = 0.25
"""An effort that is exactly zero in this share of its rows has a dead band."""


def shortfall(histories: Sequence[History], enough: float) -> float:
    """By how much the largest residual of ``enough`` seconds would exceed that of a shorter calibration.

    Real residuals have heavy tails, and their largest grows about as the fourth root of the time.
    """
    seconds = sum(history.now for history in histories) * histories[0].sensors.period
    return float(max(enough / seconds, 1) ** 0.25)


def dead_banded(histories: Sequence[History]) -> np.ndarray:
    """Whether each effort reads zero under a light load, shape (J,). It then shows little of a heavy one."""
    columns = histories[0].sensors.columns("effort")
    zeros = [history.rows["readings"][history.rows.latest, columns] == 0 for history in histories]
    return np.asarray(np.concatenate(zeros).mean(axis=0) >= DEAD_BAND)


def shows_ripple(histories: Sequence[History]) -> np.ndarray:
    """Whether each effort has shown how rough it is in motion, shape (J,)."""
    return np.asarray(~histories[0].sensors.idle & ~dead_banded(histories))
