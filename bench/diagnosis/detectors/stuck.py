"""An effort or an axis of the wrench repeats its value while the arm moves."""

from collections.abc import Sequence

import numpy as np

from bench.core.jit import kernel
from bench.core.samples import Array
from bench.diagnosis.causes.stuck import Stuck as StuckCause
from bench.diagnosis.detector import DETECTORS, Detector
from bench.diagnosis.fitting.coverage import dead_banded
from bench.diagnosis.fitting.statistics import largest
from bench.diagnosis.isolation.alarms import Alarm, Isolation
from bench.diagnosis.isolation.loads import LoadInquiry
from bench.diagnosis.residuals.history import STALE_WRENCH, History
from bench.diagnosis.residuals.loads import WRENCH
from bench.diagnosis.residuals.sensors import SensorModel
from bench.diagnosis.settings import MonitorSettings
from bench.identification.observations import CREEP

SHORTEST_HOLD, FEWEST_ROWS = 0.25, 10
"""No limit is lower, in seconds and in rows."""
COARSE_ROWS, COARSE_HOLD = 2, 2.0
"""A signal that repeats for more rows than this in the calibration is coarse. In slower motion it repeats for
far longer, so its limit is at least this many seconds."""
BY_CHANCE = (0.1, 5)
"""It is only noisy if it repeats in under this share of its rows, and for no more than so many."""
TOO_COARSE = 0.5
"""A signal that repeats for more seconds than this when healthy is not judged."""
NEARLY_AS_LONG = 0.7
"""A channel that has repeated for this share of its limit shares the finding."""


@DETECTORS.register("stuck")
class Stuck(Detector):
    """An effort or an axis of the wrench holds its exact value for longer than it ever did in motion."""

    signals = ("effort", "wrench")
    on_windows = False
    proves = StuckCause.kind
    together = 1.0

    def __init__(self, sensors: SensorModel, limits: Array) -> None:
        super().__init__(sensors, limits)
        self._repeats, self._longest = np.zeros(len(self.channels)), self.limits[0].copy()
        # A wrench that has stopped coming is held until it is stale, and that is no stuck sensor.
        self._longest[WRENCH] += (self._longest[WRENCH] > 1) * sensors.rows(STALE_WRENCH / 5)

    @classmethod
    def calibrate(cls, histories: Sequence[History], settings: MonitorSettings) -> Array | None:
        sensors = histories[0].sensors
        provided = np.r_[sensors.has("effort") & ~dead_banded(histories), sensors.has("wrench")]
        counter = np.ones((1, len(provided)))
        repeats = np.concatenate([cls(sensors, counter).score(history) for history in histories])
        longest = largest(repeats)
        coarse = (longest > COARSE_ROWS) & ((repeats > 0).mean(axis=0) > BY_CHANCE[0]) | (
            longest > BY_CHANCE[1]
        )
        least = np.where(coarse, sensors.rows(COARSE_HOLD), max(sensors.rows(SHORTEST_HOLD), FEWEST_ROWS))
        usable = provided & (longest <= max(sensors.rows(TOO_COARSE), COARSE_ROWS))
        limits = np.where(usable, np.maximum(least, 2 * settings.margin * longest), np.inf)
        return limits[None] if usable.any() else None

    def score(self, history: History) -> Array:
        rows = history.rows
        return _repeats(rows["readings"], rows["speed"], rows.start, rows.stop, self._longest, self._repeats)

    def isolate(self, history: History, alarm: Alarm, now: int, last_chance: bool) -> Isolation:
        signal, channels = self.suspects(alarm, now, least=NEARLY_AS_LONG)
        rows = int(self.limits[0, channels[0]])
        evidence = f"The value did not change at all in {rows * self.sensors.period:.2g} s of motion."
        held = Isolation(
            signal,
            self.names(channels),
            self.proves,
            evidence=evidence,
            onset=now - rows,
            fit=1.0,
            certain=True,
        )
        return self.review(history, alarm, held, now)

    def review(self, history: History, alarm: Alarm, isolation: Isolation, now: int) -> Isolation:
        """A pause may turn out to be the start of a delay, or the first step of a coarse grid."""
        columns = [self.channels.index((isolation.signal, name)) for name in isolation.joints]
        return LoadInquiry(
            history, alarm, now, isolation.signal, columns, np.zeros(len(self.channels)), 1
        ).second_look(isolation, True)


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
