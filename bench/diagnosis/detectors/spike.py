"""One sample of an effort stands far off its neighbours."""

from collections.abc import Sequence

import numpy as np

from bench.core.samples import Array
from bench.diagnosis.causes import spike
from bench.diagnosis.detector import DETECTORS, Detector, strain
from bench.diagnosis.detectors.noise import EXTRA_MARGIN
from bench.diagnosis.fitting.coverage import shows_ripple
from bench.diagnosis.fitting.statistics import largest
from bench.diagnosis.isolation.alarms import Alarm, Isolation
from bench.diagnosis.isolation.loads import LoadInquiry
from bench.diagnosis.load_detector import latest_windows
from bench.diagnosis.residuals.history import History
from bench.diagnosis.residuals.loads import EFFORTS
from bench.diagnosis.settings import MonitorSettings

BENDS = 2.0
"""A spike adds at least this many times its height to the second differences in its window."""


@DETECTORS.register("spike")
class Spike(Detector):
    """An effort leaps away in one row and back in the next. A mean would hide that. It needs no URDF.

        score = the smaller of the two leaps / (limit·strain²)

    Its limits are that on the leaps, and a window's usual roughness. Only rougher windows are searched.
    """

    signals = ("effort",)
    limit_rows = 2
    quiet = 0.1
    wait = patience = 0.6
    memory = 3.0

    @classmethod
    def calibrate(cls, histories: Sequence[History], settings: MonitorSettings) -> Array | None:
        highest = largest(np.concatenate([_heights(history, slice(None)) for history in histories]))
        if not (watched := (highest > 0) & shows_ripple(histories)).any():
            return None
        usual = np.median(np.nan_to_num(latest_windows(histories, "roughness")[:, EFFORTS]), axis=0)
        return np.where(watched, [EXTRA_MARGIN * settings.margin * highest, usual], np.inf)

    def score(self, history: History) -> Array:
        roughness = history.windows["roughness"][history.windows.latest, EFFORTS]
        rough = roughness > self.limits[1] + BENDS * self.limits[0] / history.window_rows
        scores = np.zeros(rough.shape)
        if len(windows := rough.any(axis=1).nonzero()[0]):
            limits = self.limits[0] * strain(history, 2)[windows] ** 2
            scores[windows] = rough[windows] * _heights(history, windows) / limits
        return scores

    def isolate(self, history: History, alarm: Alarm, now: int, last_chance: bool) -> Isolation | None:
        limits = np.r_[self.limits[0], np.full(6, np.inf)]
        found = LoadInquiry(history, alarm, now, "effort", alarm.channels, limits, 1).pattern()
        return found if found and found.kind == spike.Spike.kind else None

    def next_review(self, history: History, alarm: Alarm, isolation: Isolation, now: int) -> int | None:
        return None


def _heights(history: History, windows: slice | np.ndarray) -> Array:
    """The highest spike of each effort in some of the latest windows, one row late."""
    lasts = history.windows["row"][history.windows.latest][windows].astype(np.int64)
    rows = (lasts - history.rows.offset - history.delay)[:, None] + np.arange(-history.window_rows - 1, 1)
    leaps = np.diff(history.rows["readings"][:, history.sensors.columns("effort")][rows], axis=1)
    out, back = leaps[:, :-1], leaps[:, 1:]
    return np.where(out * back < 0, np.minimum(abs(out), abs(back)), 0).max(axis=1)
