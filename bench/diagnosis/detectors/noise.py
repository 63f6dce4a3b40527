"""An effort or an axis of the wrench turns rough."""

from collections.abc import Sequence

import numpy as np

from bench.core.samples import Array
from bench.diagnosis.detector import DETECTORS, Detector, strain
from bench.diagnosis.evidence.loads import LoadEvidence
from bench.diagnosis.isolation.alarms import Alarm, Isolation
from bench.diagnosis.isolation.patterns import find_pattern, review_pattern
from bench.diagnosis.residuals.history import ROUGH_WINDOWS, History
from bench.diagnosis.residuals.loads import EFFORTS
from bench.diagnosis.settings import MonitorSettings
from bench.identification.observations import CREEP

EXTRA_MARGIN = 2.0
"""Ripple depends on pose, speed and load in ways that no model here predicts."""
NEAR_LIMIT = 0.75
"""A channel whose score is above this may share the fault of one that is beyond its limit."""


@DETECTORS.register("noise")
class Noise(Detector):
    """An effort or an axis of the wrench is far rougher, over 0.5 s, than it ever was. It needs no URDF.

    score = mean |second difference| / (limit·strain²)
    """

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
        assert histories[0].loads is not None
        roughest = 2 * histories[0].loads.ripple
        # A joint that was idle in the calibration has not shown its ripple.
        provided[EFFORTS] &= sensors.top_speed > 5 * CREEP
        return np.where(provided & (roughest > 0), EXTRA_MARGIN * settings.margin * roughest, np.inf)[None]

    def score(self, history: History) -> Array:
        return history.moving_means("roughness", ROUGH_WINDOWS) / (
            self.limits[0] * strain(history, ROUGH_WINDOWS) ** 2
        )

    def isolate(self, history: History, alarm: Alarm, now: int, last_chance: bool) -> Isolation | None:
        signal, channels = self.suspects(alarm, now, least=NEAR_LIMIT)
        channels.sort(key=lambda channel: channel != alarm.channels[0])
        evidence = LoadEvidence(history, signal, now, self.sensors.windows(self.memory))
        return find_pattern(evidence, alarm.row, self._excursions(channels))

    def review(self, history: History, alarm: Alarm, isolation: Isolation, now: int) -> Isolation:
        channels = [self.channels.index((isolation.signal, name)) for name in isolation.joints]
        return review_pattern(history, alarm, isolation, now, self._excursions(channels))

    def _excursions(self, channels: Sequence[int]) -> dict[int, float]:
        """The second difference of white noise is on average twice its standard deviation."""
        return {channel: self.limits[0, channel] / 2 for channel in channels}
