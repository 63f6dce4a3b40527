"""The efforts part from what the arm's motion needs."""

from collections.abc import Sequence

import numpy as np

from bench.core.samples import Array
from bench.diagnosis.detector import DETECTORS, strain
from bench.diagnosis.fitting.statistics import largest
from bench.diagnosis.load_detector import LoadDetector, latest_windows
from bench.diagnosis.residuals.history import History
from bench.diagnosis.residuals.loads import EFFORTS
from bench.diagnosis.settings import MonitorSettings
from bench.identification.regression import rms

WINDOWS = 20
"""The mean is over 0.8 s."""
LIGHTEST = 0.15
"""A lightly loaded sensor wanders as if it bore this share of the arm's largest effort."""
IDLE = 0.05
"""A joint that never moved has not shown its friction, which may be this share of the largest effort."""
MOSTLY_MOVING = 0.2
"""A joint moves throughout a mean if it rests for less than this share of it."""
TYPICAL_PEAK = 2.0
"""A longer calibration would have shown a residual of this many times its RMS."""


@DETECTORS.register("effort")
class Effort(LoadDetector):
    """The mean effort over 0.8 s parts from the identified dynamics.

    score = mean(effort − predicted) / (limit·strain + mean(slack))
    """

    signals = ("effort",)
    title = "Effort against the dynamics"
    span = WINDOWS
    repeat = 1.0

    @classmethod
    def calibrate(cls, histories: Sequence[History], settings: MonitorSettings) -> Array | None:
        if (loads := cls.effort_model(histories)) is None:
            return None
        sensors = histories[0].sensors
        residual, slack = np.concatenate([_means(history) for history in histories], axis=1)
        efforts = rms(latest_windows(histories, "readings")[:, sensors.columns("effort")])
        rest = latest_windows(histories, "rest")
        moving = (
            np.concatenate([history.moving_means("rest", WINDOWS) for history in histories]) < MOSTLY_MOVING
        )
        typical = rms(np.where(moving | ~moving.any(axis=0), residual, np.nan))
        seen = np.maximum(largest(np.maximum(abs(residual) - slack, 0)), TYPICAL_PEAK * typical)
        floor = settings.effort_floor * np.maximum(efforts, LIGHTEST * efforts.max())
        floor = np.maximum(floor, IDLE * efforts.max() * (rest > MOSTLY_MOVING).all(axis=0))
        return np.where(loads.gain != 0, np.maximum(settings.margin * seen, floor), np.inf)[None]

    def score(self, history: History) -> Array:
        residual, slack = _means(history)
        return residual / (self.limits[0] * strain(history, WINDOWS) + slack)

    def tolerance(self, history: History, now: int) -> Array:
        limits = super().tolerance(history, now)
        limits[EFFORTS] = self.limits[0] + np.nan_to_num(
            history.windows_until(now, WINDOWS)["slack"][:, EFFORTS]
        ).mean(axis=0)
        return limits


def _means(history: History) -> Array:
    """The residual and its slack over the window, shape (2, F, J)."""
    return np.array([history.moving_means(track, WINDOWS)[:, EFFORTS] for track in ("residual", "slack")])
