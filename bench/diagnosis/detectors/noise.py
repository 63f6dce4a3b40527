"""An effort or an axis of the wrench turns rough."""

from collections.abc import Sequence

import numpy as np

from bench.core.samples import Array, Signal
from bench.diagnosis.detector import DETECTORS, Detector, strain
from bench.diagnosis.fitting.coverage import shows_ripple
from bench.diagnosis.isolation.alarms import Alarm, Isolation
from bench.diagnosis.isolation.loads import NEAR_LIMIT, LoadInquiry
from bench.diagnosis.residuals.history import ROUGH_WINDOWS, History
from bench.diagnosis.residuals.loads import EFFORTS
from bench.diagnosis.settings import MonitorSettings

EXTRA_MARGIN = 2.0
"""Ripple depends on pose, speed and load in ways that no model here predicts."""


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
        provided[EFFORTS] &= shows_ripple(histories)
        return np.where(provided & (roughest > 0), EXTRA_MARGIN * settings.margin * roughest, np.inf)[None]

    def score(self, history: History) -> Array:
        return history.moving_means("roughness", ROUGH_WINDOWS) / (
            self.limits[0] * strain(history, ROUGH_WINDOWS) ** 2
        )

    def isolate(self, history: History, alarm: Alarm, now: int, last_chance: bool) -> Isolation | None:
        signal, channels = self.suspects(alarm, now, least=NEAR_LIMIT)
        channels.sort(key=lambda channel: channel != alarm.channels[0])
        return self._inquiry(history, alarm, now, signal, channels).pattern()

    def review(self, history: History, alarm: Alarm, isolation: Isolation, now: int) -> Isolation:
        channels = [self.channels.index((isolation.signal, name)) for name in isolation.joints]
        return self._inquiry(history, alarm, now, isolation.signal, channels or alarm.channels).second_look(
            isolation, True
        )

    def _inquiry(
        self, history: History, alarm: Alarm, now: int, signal: Signal, channels: list[int]
    ) -> LoadInquiry:
        # The second difference of white noise is on average twice its standard deviation.
        return LoadInquiry(history, alarm, now, signal, channels, self.limits[0] / 2, ROUGH_WINDOWS)
