"""A channel that was there goes missing."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from bench.core.jit import kernel
from bench.core.samples import SIGNALS, Array
from bench.diagnosis.causes import dropout
from bench.diagnosis.detector import DETECTORS, Detector
from bench.diagnosis.isolation.alarms import Alarm, Isolation
from bench.diagnosis.residuals.history import History
from bench.diagnosis.residuals.sensors import SensorModel
from bench.diagnosis.settings import MonitorSettings

LEAST_SAMPLES = 2.5
"""A channel must be missing for more samples than this: one or two are lost on any bus."""
HABIT = 4
"""The limit follows the calibration's gaps only as far as this many of them were as long."""
SLOWEST_WRENCH = 100
"""A wrench may come once in this many joint rows."""
LATE_START = 1.0
"""A channel may begin this many seconds after the others of its signal."""
_WRENCH = SIGNALS.index("wrench")


@DETECTORS.register("dropout")
class Dropout(Detector):
    """One channel is missing for three samples or more."""

    signals = SIGNALS
    on_windows = False
    proves = dropout.Dropout.kind

    def __init__(self, sensors: SensorModel, limits: Array) -> None:
        super().__init__(sensors, limits)
        self._signal = np.array([SIGNALS.index(signal) for signal, _ in self.channels])
        self._missing = np.full(sensors.width, -float(sensors.rows(LATE_START)))
        self._begun = np.zeros(len(SIGNALS))

    @classmethod
    def calibrate(cls, histories: Sequence[History], settings: MonitorSettings) -> Array:
        sensors = histories[0].sensors
        counter = np.ones((1, sensors.width))
        gaps = np.concatenate([_gaps(cls(sensors, counter).score(history)) for history in histories])
        # Gaps are a habit of the driver only if there are many. A few are a fault, and are set aside.
        longest = np.sort(gaps, axis=0)[-min(HABIT, len(gaps))]
        wrench = histories[0].rows["readings"][histories[0].rows.latest, -6:]
        rows_a_sample = np.ones(sensors.width)
        rows_a_sample[-6:] = min(
            len(wrench) / max(np.diff(wrench, axis=0).any(axis=1).sum(), 1), SLOWEST_WRENCH
        )
        limits = np.maximum(
            LEAST_SAMPLES * rows_a_sample, settings.margin * longest * (longest > LEAST_SAMPLES)
        )
        return np.where(sensors.provided, limits, np.inf)[None]

    def score(self, history: History) -> Array:
        readings = history.rows["readings"][history.rows.latest]
        return _missing_rows(readings, self.limits[0], self._signal, self._missing, self._begun)

    def isolate(self, history: History, alarm: Alarm, now: int, last_chance: bool) -> Isolation:
        signal, channels = self.suspects(alarm, now, least=1)
        evidence = "The value was missing from three samples or more in a row."
        onset = alarm.row - int(self.limits[0, channels[0]])
        return Isolation(
            signal, self.names(channels), self.proves, evidence=evidence, onset=onset, lasting=False
        )

    def review(self, history: History, alarm: Alarm, isolation: Isolation, now: int) -> Isolation:
        """The end and the duration, once the values are back."""
        columns = [self.channels.index((isolation.signal, name)) for name in isolation.joints]
        rows = history.rows_until(now, now - alarm.row + 1)
        back = np.flatnonzero(np.isfinite(rows["readings"][:, columns]).all(axis=1))
        if isolation.end is not None or isolation.onset is None or not len(back):
            return isolation
        end = now + 1 - len(rows["time"]) + int(back[0])
        return replace(
            isolation, end=end, size=((end - isolation.onset) * self.sensors.period,) * len(columns)
        )


def _gaps(missing: Array) -> Array:
    """The length of each gap at its last row, and zero elsewhere, from the running counts of missing rows."""
    return missing * (np.diff(missing, axis=0, append=0) < 0)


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
            elif value != 0 or signal[column] != _WRENCH:
                missing[column], begun[signal[column]] = 0, 1
    return scores
