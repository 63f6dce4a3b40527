"""The wrench parts from what the tool's weight and inertia account for."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from bench.core.findings import Problem
from bench.core.jit import kernel
from bench.core.samples import Array
from bench.diagnosis.detector import DETECTORS, strain
from bench.diagnosis.fitting.statistics import extreme
from bench.diagnosis.isolation.alarms import Alarm, Isolation
from bench.diagnosis.isolation.contacts import MEAN_WINDOWS
from bench.diagnosis.load_detector import LoadDetector
from bench.diagnosis.residuals.history import History
from bench.diagnosis.residuals.loads import WRENCH
from bench.diagnosis.residuals.sensors import SensorModel
from bench.diagnosis.settings import MonitorSettings

TARE_WINDOWS = 4
"""The zero is the mean of this many windows."""
CREEP_WINDOWS = 250
"""Force sensors creep by newtons in minutes, so the baseline follows with a time constant of 10 s."""
SMOOTHING = 0.5
"""Each window moves the deviation by this share of the way to its own residual."""
TARE_JUMP = 2.0
"""A re-tare shows if the wrench was this many times further from zero than where it lands."""
LANDING_STEPS = 4.0
"""A re-tared reading is still noisy. This many median steps between rows are 3.8 standard deviations."""


class State(NamedTuple):
    """For each axis: the windows in the tare so far, the tare, the creep since, and the last deviation."""

    heard: Array
    tare: Array
    creep: Array
    deviation: Array


@DETECTORS.register("wrench")
class Wrench(LoadDetector):
    """The wrench parts from its payload model. Each segment, and each re-tare, starts a new baseline.

        score = smoothed(wrench − predicted − baseline) / (limit·strain + slack)

    Its limits are those on each axis, and how near to zero a wrench must land to count as re-tared.
    """

    signals = ("wrench",)
    limit_rows = 2
    title = "Wrench against the payload model"
    span = MEAN_WINDOWS

    def __init__(self, sensors: SensorModel, limits: Array) -> None:
        super().__init__(sensors, limits)
        self._state = State(*np.zeros((4, 6)))
        self._tared = -(2**40)
        self._near_zero = np.maximum(self.limits[1], np.nan_to_num(self.limits[0], posinf=0) / 2)

    @classmethod
    def calibrate(cls, histories: Sequence[History], settings: MonitorSettings) -> Array | None:
        sensors = histories[0].sensors
        if not sensors.has("wrench").any():
            return None
        floor = np.repeat([settings.force_floor, settings.torque_floor], 3)
        unlimited = np.array([np.full(6, np.inf), floor])
        residuals = np.concatenate([cls(sensors, unlimited)._deviations(history)[0] for history in histories])
        limits = np.maximum(settings.margin * extreme(residuals), floor)
        steps = np.concatenate(
            [np.diff(each.rows["readings"][each.rows.latest, -6:], axis=0) for each in histories]
        )
        near_zero = np.maximum(LANDING_STEPS * np.median(np.nan_to_num(abs(steps)), axis=0), floor)
        return np.array([np.where(sensors.has("wrench"), limits, np.inf), near_zero])

    def score(self, history: History) -> Array:
        deviations, limits = self._deviations(history)
        scores = history.windows["score"][history.windows.latest, WRENCH] = deviations / limits
        return scores

    def isolate(self, history: History, alarm: Alarm, now: int, last_chance: bool) -> Isolation | None:
        tare = history.windows_until(now, (now - alarm.row) // history.window_rows + 2)["tare"]
        if (tare[0] != tare[-1]).any():
            alarm.channels.clear()
            return None
        return super().isolate(history, alarm, now, last_chance)

    def tare(self, now: int) -> None:
        self._tared = now

    def _deviations(self, history: History) -> tuple[Array, Array]:
        windows, rows = history.windows.view(history.windows.latest), history.rows
        limits = self.limits[0] * strain(history, 2) + np.nan_to_num(windows["slack"][:, WRENCH])
        windows["limit"][:, WRENCH] = limits
        # The wrench is judged a little late, and nothing from before a tare may count.
        settled = windows["age"] * (windows["row"] > self._tared + history.delay + 2 * history.window_rows)
        lasts = windows["row"].astype(np.int64) - rows.offset
        drops = _drops_to_zero(rows["readings"], lasts, history.window_rows, self._near_zero)
        tracks = (windows["residual"], windows["tare"], windows["baseline"])
        deviations = _from_baseline(settled, drops, *tracks, limits, self._near_zero, self._state)
        for window in np.flatnonzero(drops):
            self._note_retare(float(rows["time"][lasts[window] - history.delay]))
        return deviations, limits

    def _note_retare(self, time: float) -> None:
        message = (
            f"every axis of the wrench dropped to zero at t = {time:.2f} s; "
            "this was taken as a re-tare, and as the new baseline"
        )
        earlier = self.problems
        self.problems = [
            replace(earlier[0], count=earlier[0].count + 1)
            if earlier
            else Problem("wrench_retared", message, time)
        ]


@kernel()
def _drops_to_zero(readings: Array, lasts: np.ndarray, count: int, near_zero: Array) -> Array:
    """For each window, from how far the whole wrench fell to zero in one row, in units of ``near_zero``.

    It is zero if there was no such fall. A wrench of exact zeros is not re-tared but unavailable.
    """
    drops = np.zeros(len(lasts))
    for window in range(len(lasts)):
        least_before = np.inf
        for row in range(lasts[window] - count - 2, lasts[window] + 1):
            size = 0.0
            for axis in range(6):
                value = abs(readings[row, axis - 6]) / near_zero[axis]
                size = np.inf if math.isnan(value) else max(size, value)
            if row > lasts[window] - count and 0 < size < 1 and TARE_JUMP < least_before < np.inf:
                drops[window] = least_before
            least_before = min(least_before, size)
    return drops


@kernel()
def _from_baseline(
    age: Array,
    drops: Array,
    residual: Array,
    tare: Array,
    baseline: Array,
    limits: Array,
    near_zero: Array,
    state: State,
) -> Array:
    """The smoothed residual less its baseline, which goes into ``baseline``, as its tare goes into ``tare``.

    A drop that only ends a deviation is a release and no re-tare. It is taken out of ``drops``.
    """
    deviations = np.zeros(limits.shape)
    for window in range(len(age)):
        for axis in range(6):
            if abs(state.deviation[axis]) / near_zero[axis] > drops[window] / 2:
                drops[window] = 0
        for axis in range(6):
            value = residual[window, axis - 6]
            if age[window] == 0 or drops[window]:
                state.heard[axis] = state.tare[axis] = state.creep[axis] = state.deviation[axis] = 0
            if math.isnan(value) or drops[window]:
                pass
            elif state.heard[axis] < TARE_WINDOWS:
                state.heard[axis] += 1
                state.tare[axis] += (value - state.tare[axis]) / state.heard[axis]
            else:
                deviation = value - state.tare[axis] - state.creep[axis]
                state.deviation[axis] += SMOOTHING * (deviation - state.deviation[axis])
                deviations[window, axis] = state.deviation[axis]
                if abs(state.deviation[axis]) < limits[window, axis]:
                    state.creep[axis] += state.deviation[axis] / CREEP_WINDOWS
            tare[window, axis] = state.tare[axis]
            baseline[window, axis - 6] = state.tare[axis] + state.creep[axis]
    return deviations
