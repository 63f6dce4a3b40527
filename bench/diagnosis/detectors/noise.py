"""An effort or an axis of the wrench turns rough."""

from collections.abc import Sequence

import numpy as np

from bench.core.samples import Array
from bench.diagnosis.causes.shapes import grid_step, noise_in, outliers
from bench.diagnosis.detector import DETECTORS, Detector, strain
from bench.diagnosis.fitting.statistics import largest
from bench.diagnosis.isolation.alarms import Alarm, Isolation
from bench.diagnosis.residuals.history import History
from bench.diagnosis.residuals.windows import CREEP
from bench.diagnosis.settings import MonitorSettings

WINDOW_SECONDS = 0.5
EXTRA_MARGIN = 2.0
"""Ripple depends on pose, speed and load in ways that no model here predicts."""


@DETECTORS.register("noise")
class Noise(Detector):
    """An effort or an axis of the wrench is far rougher, over 0.5 s, than it ever was. It needs no URDF."""

    signals = ("effort", "wrench")
    wait = patience = 0.6
    memory = 3.0
    together = 1.0

    @classmethod
    def calibrate(cls, histories: Sequence[History], settings: MonitorSettings) -> Array | None:
        sensors = histories[0].sensors
        provided = np.r_[sensors.has("effort"), sensors.has("wrench")]
        if not provided.any():
            return None
        count = sensors.windows(WINDOW_SECONDS)
        roughest = largest(
            np.concatenate([history.moving_means("roughness", count) for history in histories])
        )
        # A joint that was idle in the calibration has not shown its ripple.
        provided[:-6] &= sensors.top_speed > 5 * CREEP
        return np.where(provided & (roughest > 0), EXTRA_MARGIN * settings.margin * roughest, np.inf)[None]

    def score(self, history: History) -> Array:
        count = self.sensors.windows(WINDOW_SECONDS)
        return history.moving_means("roughness", count) / (self.limits[0] * strain(history, count) ** 2)

    def isolate(self, history: History, alarm: Alarm, now: int, last_chance: bool) -> Isolation | None:
        signal, channels = self.suspects(alarm, now, least=0.75)
        rows = history.rows_until(now, now - alarm.row + self.sensors.rows(WINDOW_SECONDS))
        columns = self.sensors.columns("effort").start + np.array(channels)
        shapes = [
            _shape(rows["readings"][:, column], now - alarm.row, self.sensors.resolution[column], limit)
            for column, limit in zip(columns, self.limits[0, channels], strict=True)
        ]
        kind = shapes[0][0]
        if kind is None or (kind == "spike" and signal == "effort" and rows["excess_acceleration"].max() > 1):
            return None  # an edge is for the other detectors, and a hard stop does make the current spike
        evidence = "The signal was several times rougher than at any time in the calibration."
        return Isolation(signal, self.names(channels), kind, tuple(size for _, size in shapes), evidence)

    def review(self, history: History, alarm: Alarm, isolation: Isolation, now: int) -> Isolation:
        again = self.isolate(history, alarm, now, last_chance=True)
        return (
            again if again and (again.kind, again.joints) == (isolation.kind, isolation.joints) else isolation
        )


def _shape(values: Array, since: int, resolution: float, limit: float) -> tuple[str | None, float]:
    """The kind and size of what made ``values`` rough in their last ``since`` rows, or just before."""
    values = values[np.isfinite(values)]
    if len(values) < 8:
        return None, 0.0
    if (step := grid_step(values[-since:], resolution)) > 0.3 * limit:
        return "quantization", step
    if (noise := noise_in(values[-max(since, 8) :])) > 0.2 * limit:
        return "noise", noise
    spikes = outliers(values)
    spike = float(spikes[np.argmax(abs(spikes))])
    return ("spike" if abs(spike) > 0.3 * abs(np.diff(values, 2)).max() else None), spike
