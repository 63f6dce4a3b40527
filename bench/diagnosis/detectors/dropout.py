"""A channel that was there goes missing."""

import math
from collections.abc import Sequence

import numpy as np

from bench.core.jit import kernel
from bench.core.samples import SIGNALS, Array
from bench.diagnosis.detector import DETECTORS, Detector
from bench.diagnosis.fitting.statistics import largest
from bench.diagnosis.isolation.alarms import Alarm, Isolation
from bench.diagnosis.residuals.history import History
from bench.diagnosis.residuals.sensors import SensorModel
from bench.diagnosis.settings import MonitorSettings

LATE_START = 1.0
"""A channel may begin this many seconds after the others of its signal."""


@DETECTORS.register("dropout")
class Dropout(Detector):
    """One channel is missing for three samples or more."""

    signals = SIGNALS
    on_windows = False
    proves = "dropout"

    def __init__(self, sensors: SensorModel, limits: Array) -> None:
        super().__init__(sensors, limits)
        self._signal = np.array([SIGNALS.index(signal) for signal, _ in self.channels])
        self._missing = np.full(sensors.width, -float(sensors.rows(LATE_START)))
        self._begun = np.zeros(len(SIGNALS))

    @classmethod
    def calibrate(cls, histories: Sequence[History], settings: MonitorSettings) -> Array:
        sensors = histories[0].sensors
        counter = np.ones((1, sensors.width))
        longest = np.max([largest(cls(sensors, counter).score(history)) for history in histories], axis=0)
        wrench = histories[0].rows["readings"][histories[0].rows.latest, -6:]
        rows_a_sample = np.ones(sensors.width)
        rows_a_sample[-6:] = min(len(wrench) / max(np.diff(wrench, axis=0).any(axis=1).sum(), 1), 100)
        limits = np.maximum(2.5 * rows_a_sample, settings.margin * longest * (longest > 2))
        return np.where(sensors.provided, limits, np.inf)[None]

    def score(self, history: History) -> Array:
        readings = history.rows["readings"][history.rows.latest]
        return _missing_rows(readings, self.limits[0], self._signal, self._missing, self._begun)

    def isolate(self, history: History, alarm: Alarm, now: int, last_chance: bool) -> Isolation:
        signal, channels = self.suspects(alarm, now, least=1)
        evidence = "The value was missing from three samples or more in a row."
        return Isolation(signal, self.names(channels), "dropout", evidence=evidence, lasting=False)


@kernel()
def _missing_rows(readings: Array, limits: Array, signal: np.ndarray, missing: Array, begun: Array) -> Array:
    """Count each channel's missing rows, from when its signal has begun. A wrench of zeros has not."""
    scores = np.zeros(readings.shape)
    for row in range(len(readings)):
        for column in range(readings.shape[1]):
            value = readings[row, column]
            if math.isnan(value):
                missing[column] += begun[signal[column]]
                scores[row, column] = max(missing[column], 0) / limits[column]
            elif value != 0 or signal[column] < 3:
                missing[column], begun[signal[column]] = 0, 1
    return scores
