"""A joint's Coulomb friction has risen, by less than the other tests of the effort can see."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from bench.core.jit import kernel
from bench.core.samples import Array
from bench.diagnosis.causes import friction
from bench.diagnosis.detector import DETECTORS
from bench.diagnosis.fitting.statistics import largest
from bench.diagnosis.isolation.alarms import GOOD_FIT, MOTION_SIGNALS, Alarm, Isolation
from bench.diagnosis.load_detector import LoadDetector
from bench.diagnosis.residuals.history import History
from bench.diagnosis.residuals.loads import COULOMB, EFFORTS
from bench.diagnosis.residuals.sensors import SensorModel
from bench.diagnosis.settings import MonitorSettings
from bench.identification.regression import ALIKE, rms

MEMORY_WINDOWS = 150
"""The fit forgets with a time constant of 6 s of the joint's motion."""
SLIDING = 0.9
"""A window counts if Dahl's state is beyond this."""
VISCOUS_RIDGE, OFFSET_RIDGE = 0.033, 1e-3
"""Viscous friction changes with temperature, and an offset with the pose. Both are fitted, nearly freely."""
LEAST_WEIGHT, LEAST_INFORMATION = 0.35, 0.07
"""A fit needs this share of a full memory, and this share must be left once those two are taken out."""
USUAL_SPREAD = 0.115
"""Between days and motions, a healthy UR10e's Coulomb friction rose by up to twice this share."""
LOAD_SHARE = 0.3
"""A loaded joint varies more, so its friction is taken at this share of its RMS effort."""
PEAK_SHARE = 0.6
"""The calibration's largest rise is already that of many runs, so it counts for this share of the margin."""
ENOUGH_SECONDS = 120.0
"""A joint that moved for less in the calibration has its limit widened, by the root of the ratio."""
TRANSITION = 1.0
"""While the fit still remembers the time before a rise, it leaves up to this share of its estimate too."""
OTHER_TROUBLE = 1.3
"""If the fit leaves this many times the calibration's most on some joint, more than friction has changed."""


@DETECTORS.register("friction")
class Friction(LoadDetector):
    """The effort's residual follows the direction of motion, over the last several seconds.

        residual = rise·direction + a·viscous + b,    score = max(rise, 0) / limit

    The fit is recursive least squares with exponential forgetting. A fall of friction is left alone, since
    that is what warming up does. Its limits are those on the rise, and on the RMS that the fit leaves.
    """

    signals = ("effort",)
    limit_rows = 2
    span = ALIKE
    quiet = repeat = 2.0
    patience = 0.0

    def __init__(self, sensors: SensorModel, limits: Array) -> None:
        super().__init__(sensors, limits)
        self._grams = np.zeros((len(sensors.joints), 4, 4))

    @classmethod
    def calibrate(cls, histories: Sequence[History], settings: MonitorSettings) -> Array | None:
        loads, sensors = histories[0].loads, histories[0].sensors
        if loads is None or not loads.gain.any():
            return None
        unlimited = np.full((2, len(sensors.joints)), np.inf)
        rise, left = np.concatenate([cls(sensors, unlimited)._fit(history) for history in histories], axis=1)
        if not (tried := (left > 0).sum(axis=0) * (loads.gain != 0)).any():
            return None
        efforts = rms(
            np.concatenate([each.windows["predicted"][each.windows.latest, EFFORTS] for each in histories])
        )
        seen = np.maximum(
            PEAK_SHARE * largest(np.maximum(rise, 0)), USUAL_SPREAD * loads.coulomb(LOAD_SHARE * efforts)
        )
        limits = np.maximum(settings.margin * seen, settings.effort_floor * efforts)
        limits *= np.sqrt(np.maximum(sensors.windows(ENOUGH_SECONDS) / np.maximum(tried, 1), 1))
        return np.where(tried > 0, [limits, OTHER_TROUBLE * largest(left)], np.inf)

    def score(self, history: History) -> Array:
        rise, left = self._fit(history)
        explained = (left <= np.hypot(self.limits[1], TRANSITION * rise)).all(axis=1, keepdims=True)
        return np.maximum(rise, 0) / self.limits[0] * explained

    def tolerance(self, history: History, now: int) -> Array:
        limits = super().tolerance(history, now)
        limits[EFFORTS] = self.limits[0]
        return limits

    def isolate(self, history: History, alarm: Alarm, now: int, last_chance: bool) -> Isolation | None:
        joint = alarm.channels[0]
        names = self.names([joint])
        if any(each.signal in MOTION_SIGNALS or each.joints in ((), names) for each in alarm.others):
            return None  # the fit cannot take another fault out
        rise = float(self.score_at(now)[joint] * self.limits[0, joint])
        words, error = friction.WORDS.format(size=rise), self.limits[0, joint] / 3
        worn = Isolation(
            "effort",
            names,
            friction.Friction.kind,
            (rise,),
            words,
            fit=GOOD_FIT,
            uncertainty=(error,),
            removable=True,
        )
        return self.review(history, alarm, worn, now)

    def review(self, history: History, alarm: Alarm, isolation: Isolation, now: int) -> Isolation:
        """The size grows as the fit forgets the time before. Only a plainly better cause replaces it."""
        if isolation.onset is not None:
            return super().review(history, alarm, isolation, now)
        joint = alarm.channels[0]
        size = max(isolation.size[0], float(self.score_at(now)[joint] * self.limits[0, joint]))
        plain = self._inquiry(history, alarm, now, isolation.joints).plain_cause()
        return plain or replace(isolation, size=(size,), evidence=friction.WORDS.format(size=size))

    def _fit(self, history: History) -> Array:
        assert history.loads is not None
        buffer, drives = history.windows, history.loads.drives[:, 0, COULOMB:]
        direction, speed, residual = (
            buffer[name][buffer.latest] for name in ("direction", "speed", "residual")
        )
        return _rises(
            direction, speed, residual, np.ascontiguousarray(drives), history.loads.gain, self._grams
        )


@kernel()
def _rises(
    direction: Array, speed: Array, residual: Array, drives: Array, gain: Array, grams: Array
) -> Array:
    """For each window and joint, the rise and the RMS that the fit leaves; zeros where it knows too little.

    ``drives`` holds each joint's four friction terms, and ``grams`` the running means of the terms' products.
    """
    results, terms, gram = np.zeros((2, *direction.shape)), np.ones(4), np.empty((4, 4))
    for window in range(len(direction)):
        for j in range(direction.shape[1]):
            pace = speed[window, j]
            if not abs(direction[window, j]) > SLIDING or math.isnan(residual[window, j]):
                continue
            viscous = drives[j, 2] * pace + drives[j, 3] * math.copysign(math.sqrt(abs(pace)), pace)
            terms[1] = viscous / (abs(drives[j, 0]) + 1e-3 * abs(viscous) + 1e-30)
            terms[2], terms[3] = direction[window, j] * math.copysign(1.0, gain[j]), residual[window, j]
            for a in range(4):
                for b in range(4):
                    grams[j, a, b] += (terms[a] * terms[b] - grams[j, a, b]) / MEMORY_WINDOWS
                    gram[a, b] = grams[j, a, b]
            gram[0, 0] += OFFSET_RIDGE
            gram[1, 1] += VISCOUS_RIDGE
            for pivot in range(2):  # Gaussian elimination of the offset and the viscous term
                for a in range(pivot + 1, 4):
                    for b in range(pivot + 1, 4):
                        gram[a, b] -= gram[a, pivot] * gram[pivot, b] / gram[pivot, pivot]
            if grams[j, 0, 0] > LEAST_WEIGHT and gram[2, 2] > LEAST_INFORMATION:
                results[0, window, j] = rise = gram[2, 3] / gram[2, 2]
                results[1, window, j] = math.sqrt(max(gram[3, 3] - rise * gram[2, 3], 1e-30) / grams[j, 0, 0])
    return results
