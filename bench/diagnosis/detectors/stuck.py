"""An effort or an axis of the wrench repeats its value while the arm moves."""

from collections.abc import Sequence

import numpy as np

from bench.core.jit import kernel
from bench.core.samples import Array
from bench.diagnosis.detector import DETECTORS, Detector
from bench.diagnosis.fitting.statistics import largest
from bench.diagnosis.isolation.alarms import Alarm, Isolation
from bench.diagnosis.residuals.history import History
from bench.diagnosis.residuals.sensors import SensorModel
from bench.diagnosis.residuals.windows import CREEP
from bench.diagnosis.settings import MonitorSettings


@DETECTORS.register("stuck")
class Stuck(Detector):
    """An effort or an axis of the wrench holds its exact value for longer than it ever did in motion."""

    signals = ("effort", "wrench")
    on_windows = False
    proves = "stuck"
    together = 1.0

    def __init__(self, sensors: SensorModel, limits: Array) -> None:
        super().__init__(sensors, limits)
        self._repeats = np.zeros(len(self.channels))

    @classmethod
    def calibrate(cls, histories: Sequence[History], settings: MonitorSettings) -> Array | None:
        sensors = histories[0].sensors
        provided = np.r_[sensors.has("effort"), sensors.has("wrench")]
        counter = np.ones((1, len(provided)))
        longest = np.max([largest(cls(sensors, counter).score(history)) for history in histories], axis=0)
        # A signal that is coarse enough to repeat in the calibration repeats for far longer in slower motion.
        least = np.where(longest > 2, sensors.rows(2.0), max(sensors.rows(0.25), 10))
        usable = provided & (longest <= max(sensors.rows(0.5), 2))
        limits = np.where(usable, np.maximum(least, 2 * settings.margin * longest), np.inf)
        return limits[None] if usable.any() else None

    def score(self, history: History) -> Array:
        rows = history.rows
        return _repeats(rows["readings"], rows["speed"], rows.start, rows.stop, self.limits[0], self._repeats)

    def isolate(self, history: History, alarm: Alarm, now: int, last_chance: bool) -> Isolation:
        signal, channels = self.suspects(alarm, now, least=0.7)
        seconds = self.limits[0, channels[0]] * self.sensors.period
        evidence = f"The value did not change at all in {seconds:.2g} s of motion."
        return Isolation(signal, self.names(channels), "stuck", evidence=evidence)


@kernel()
def _repeats(readings: Array, speed: Array, start: int, stop: int, limits: Array, repeats: Array) -> Array:
    """Count the rows that repeat the one before while their joint, or for the wrench any joint, moves."""
    joints = speed.shape[1]
    scores = np.zeros((stop - start, joints + 6))
    for row in range(start, stop):
        for channel in range(joints + 6):
            column = 2 * joints + channel
            if readings[row, column] != readings[row - 1, column]:
                repeats[channel] = 0
                continue
            if channel < joints:
                counts = abs(speed[row, channel]) > 2 * CREEP
            else:
                moving, available = joints == 0, False
                for j in range(joints):
                    moving |= abs(speed[row, j]) > 2 * CREEP
                for axis in range(6):
                    available |= readings[row, 3 * joints + axis] != 0
                counts = moving and available
            repeats[channel] += counts
            scores[row - start, channel] = repeats[channel] / limits[channel]
    return scores
