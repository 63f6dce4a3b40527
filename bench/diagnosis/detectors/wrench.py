"""The wrench parts from what the tool's weight and inertia account for."""

import math
from collections.abc import Sequence

import numpy as np

from bench.core.jit import kernel
from bench.core.samples import Array
from bench.diagnosis.detector import DETECTORS, strain
from bench.diagnosis.detectors.effort import Effort
from bench.diagnosis.fitting.statistics import extreme
from bench.diagnosis.isolation.alarms import Alarm, Isolation
from bench.diagnosis.residuals.history import History
from bench.diagnosis.residuals.sensors import SensorModel
from bench.diagnosis.settings import MonitorSettings

TARE_WINDOWS = 4
CREEP_SECONDS = 10.0
"""Force sensors creep by newtons in minutes, so the baseline follows the residual with this time constant."""


@DETECTORS.register("wrench")
class Wrench(Effort):
    """The wrench parts from its payload model. Each segment, and each re-tare, starts a new baseline.

    Its limits are those on each axis, and how near to zero a wrench must land to count as re-tared.
    """

    signals = ("wrench",)
    limit_rows = 2
    title = "Wrench against the payload model"
    wait = 0.16

    def __init__(self, sensors: SensorModel, limits: Array) -> None:
        super().__init__(sensors, limits)
        self._state = np.zeros((4, 6))
        self._tared = -(2**40)

    @classmethod
    def calibrate(cls, histories: Sequence[History], settings: MonitorSettings) -> Array | None:
        sensors = histories[0].sensors
        if not sensors.has("wrench").any():
            return None
        floor = np.repeat([settings.force_floor, settings.torque_floor], 3)
        unlimited = np.array([np.full(6, np.inf), floor])
        residuals = np.concatenate([cls(sensors, unlimited)._deviations(history)[0] for history in histories])
        limits = np.maximum(settings.margin * extreme(residuals), floor)
        return np.array([np.where(sensors.has("wrench"), limits, np.inf), floor])

    def score(self, history: History) -> Array:
        deviations, limits = self._deviations(history)
        return deviations / limits

    def isolate(self, history: History, alarm: Alarm, now: int, last_chance: bool) -> Isolation | None:
        windows = history.windows_until(
            now, self.sensors.windows((now - alarm.row) * self.sensors.period) + 2
        )
        retared = (windows["tare"][0] != windows["tare"][-1]).any()
        return None if retared else super().isolate(history, alarm, now, last_chance)

    def tare(self, now: int) -> None:
        self._tared = now

    def _deviations(self, history: History) -> tuple[Array, Array]:
        windows = history.windows.view(history.windows.latest)
        limits = self.limits[0] * strain(history, 2) + np.nan_to_num(windows["slack"][:, -6:])
        # The wrench is judged a little late, and nothing from before a tare may count.
        settled = windows["age"] * (windows["row"] > self._tared + history.delay + 2 * history.window_rows)
        tracks = (settled, windows["readings"], windows["residual"], windows["tare"])
        following = 1 / self.sensors.windows(CREEP_SECONDS)
        return _from_baseline(*tracks, limits, self.limits[1], following, self._state), limits


@kernel()
def _from_baseline(
    age: Array,
    readings: Array,
    residual: Array,
    tare: Array,
    limits: Array,
    near_zero: Array,
    following: float,
    state: Array,
) -> Array:
    """The smoothed residual less its baseline: a tare, which goes into ``tare``, and the creep since.

    ``state`` is (4, 6): the windows in the tare so far, the tare, the creep, and the last result.
    """
    deviations = np.zeros(limits.shape)
    for window in range(len(age)):
        reading = jump = before = 0.0
        for axis in range(6):
            reading = max(reading, abs(readings[window, axis - 6]) / near_zero[axis])
            jump = max(
                jump, abs(residual[window, axis - 6] - state[1, axis] - state[2, axis]) / near_zero[axis]
            )
            before = max(before, abs(state[3, axis]) / near_zero[axis])
        retared = jump > 2 and reading < 1 + 0.15 * jump and before < 0.53 * jump  # it landed at zero at once
        for axis in range(6):
            value = residual[window, axis - 6]
            if age[window] == 0 or retared:
                state[0, axis] = state[1, axis] = state[2, axis] = state[3, axis] = 0
            if state[0, axis] < TARE_WINDOWS and not math.isnan(value):
                state[0, axis] += 1
                state[1, axis] += (value - state[1, axis]) / state[0, axis]
            elif not math.isnan(value):
                state[3, axis] += 0.5 * (value - state[1, axis] - state[2, axis] - state[3, axis])
                deviations[window, axis] = state[3, axis]
                if abs(state[3, axis]) < limits[window, axis]:
                    state[2, axis] += following * state[3, axis]
            tare[window, axis] = state[1, axis]
    return deviations
