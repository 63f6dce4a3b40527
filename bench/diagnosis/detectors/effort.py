"""The efforts part from what the arm's motion needs."""

from collections.abc import Sequence
from typing import ClassVar

import numpy as np

from bench.core.samples import Array, Signal
from bench.diagnosis.causes.load import explain_load
from bench.diagnosis.detector import DETECTORS, Detector, strain
from bench.diagnosis.fitting.statistics import largest, rms
from bench.diagnosis.isolation.alarms import Alarm, Isolation
from bench.diagnosis.residuals.history import History
from bench.diagnosis.settings import MonitorSettings

WINDOW_SECONDS = 0.8
LIGHTEST = 0.15
"""A lightly loaded sensor wanders as if it bore this share of the arm's largest effort."""


@DETECTORS.register("effort")
class Effort(Detector):
    """The mean effort over 0.8 s parts from the identified dynamics."""

    signals: ClassVar[tuple[Signal, ...]] = ("effort",)
    title = "Effort against the dynamics"
    wait = 0.08
    retry = 0.12
    patience = 3.0
    memory = 3.0
    together = 4.0

    @classmethod
    def calibrate(cls, histories: Sequence[History], settings: MonitorSettings) -> Array | None:
        loads, sensors = histories[0].loads, histories[0].sensors
        if loads is None or not loads.gain.any():
            return None
        residual, slack = np.concatenate([_means(history) for history in histories], axis=1)
        efforts = np.concatenate(
            [h.windows["readings"][h.windows.latest, sensors.columns("effort")] for h in histories]
        )
        count = sensors.windows(WINDOW_SECONDS)
        moving = np.concatenate([history.moving_means("rest", count) for history in histories]) < 0.2
        typical = rms(np.where(moving | ~moving.any(axis=0), residual, np.nan))
        seen = np.maximum(largest(np.maximum(abs(residual) - slack, 0)), 2 * typical)
        limits = np.maximum(
            settings.margin * seen,
            settings.effort_floor * np.maximum(rms(efforts), LIGHTEST * rms(efforts).max()),
        )
        return np.where(loads.gain != 0, limits, np.inf)[None]

    def score(self, history: History) -> Array:
        residual, slack = _means(history)
        return residual / (self.limits[0] * strain(history, self.sensors.windows(WINDOW_SECONDS)) + slack)

    def isolate(self, history: History, alarm: Alarm, now: int, last_chance: bool) -> Isolation | None:
        scores = self.score_at(now)
        return explain_load(history, alarm, now, self.signals[0], scores, decide=last_chance)

    def review(self, history: History, alarm: Alarm, isolation: Isolation, now: int) -> Isolation:
        return (
            explain_load(history, alarm, now, self.signals[0], self.score_at(now), earlier=isolation)
            or isolation
        )


def _means(history: History) -> Array:
    """The residual and its slack over the window, shape (2, F, J)."""
    count = history.sensors.windows(WINDOW_SECONDS)
    return np.array([history.moving_means(track, count)[:, :-6] for track in ("residual", "slack")])
