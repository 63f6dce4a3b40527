"""An outline of a stream for plots: bounded in size, and with every peak kept."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from bench.core.jit import kernel
from bench.core.samples import Array
from bench.diagnosis.residuals.sensors import SensorModel

if TYPE_CHECKING:
    from bench.diagnosis.detector import Detector
    from bench.diagnosis.residuals.history import History

BINS = 1024


class Outline:
    """The lowest and highest value of each column in each of at most `BINS` equal stretches of rows."""

    def __init__(self, columns: int) -> None:
        self._bins = np.full((BINS, 2, columns), np.nan)
        self._time = np.full(BINS, np.nan)
        self._width = 1

    def add(self, rows: np.ndarray, time: Array, values: Array) -> None:
        """Take ``values`` (N, columns) of the stream's ascending ``rows``, whose stamps are ``time``."""
        while rows[-1] >= BINS * self._width:
            merged = (
                np.fmin(self._bins[::2, 0], self._bins[1::2, 0]),
                np.fmax(self._bins[::2, 1], self._bins[1::2, 1]),
            )
            self._bins = np.concatenate([np.stack(merged, axis=1), np.full_like(self._bins[::2], np.nan)])
            first = np.where(np.isnan(self._time[::2]), self._time[1::2], self._time[::2])
            self._time, self._width = np.append(first, np.full(BINS // 2, np.nan)), 2 * self._width
        _widen(self._bins, self._time, rows // self._width, time, values)

    def curves(self) -> tuple[Array, Array]:
        """Stamps (M,) and values (M, columns) of curves that pass through each stretch's extremes."""
        filled = np.isfinite(self._time)
        return np.repeat(self._time[filled], 2), self._bins[filled].reshape(-1, self._bins.shape[2])


class Trace:
    """The outlines of a monitor's readings and of its detectors' scores, the latter by title."""

    def __init__(self, sensors: SensorModel, detectors: Sequence["Detector"]) -> None:
        self.sensors = sensors
        self.readings = Outline(sensors.width)
        self.scores = {
            each.title: (each.channels, Outline(len(each.channels))) for each in detectors if each.title
        }
        self.wrench_delay = 0.0

    def add(self, history: "History", detectors: Sequence["Detector"]) -> None:
        """Take the history's latest rows, and the scores that the detectors gave them."""
        buffer = history.rows
        self.wrench_delay = history.delay * self.sensors.period
        self.readings.add(
            np.arange(buffer.start, buffer.stop) + buffer.offset,
            buffer["time"][buffer.latest],
            buffer["readings"][buffer.latest],
        )
        for detector in detectors:
            if detector.title and len(detector.rows):
                self.scores[detector.title][1].add(
                    detector.rows, buffer["time"][detector.rows - buffer.offset], detector.scores
                )


@kernel()
def _widen(bins: Array, stamps: Array, places: np.ndarray, time: Array, values: Array) -> None:
    for row in range(len(places)):
        place = places[row]
        if np.isnan(stamps[place]):
            stamps[place] = time[row]
        for column in range(values.shape[1]):
            bins[place, 0, column] = np.fmin(bins[place, 0, column], values[row, column])
            bins[place, 1, column] = np.fmax(bins[place, 1, column], values[row, column])
