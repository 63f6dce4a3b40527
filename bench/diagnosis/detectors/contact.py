"""The efforts change suddenly in a way that the arm's motion does not account for."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from bench.core.jit import kernel
from bench.core.samples import Array
from bench.diagnosis.detector import DETECTORS, LEAST_SPEED
from bench.diagnosis.fitting.statistics import largest
from bench.diagnosis.isolation.contacts import MEAN_WINDOWS, SAME_POSE
from bench.diagnosis.load_detector import LoadDetector, latest_windows
from bench.diagnosis.residuals.history import HARD_STOP, History
from bench.diagnosis.residuals.loads import EFFORTS
from bench.diagnosis.residuals.sensors import SensorModel
from bench.diagnosis.settings import MonitorSettings
from bench.identification.regression import rms

BASELINE_WINDOWS = 25
"""The baseline follows the residual with a time constant of a second."""
LOADED, LONGEST_HOLD = 0.5, 50
"""It stands still while the score is above this, but after two seconds it takes that as the new level."""
SWING_WINDOWS, SWING = 6, 0.5
"""Efforts and speeds are not sampled at quite the same time, and gears give. So the limit widens by half of
what the predicted effort has swung over the last 240 ms."""
SETTLED_WINDOWS = 12
"""The arm stands still once it has kept its pose for half a second."""
NO_MOTION = 2e-4
"""A joint that has moved less than this, in rad or m, has not moved."""
HUNTING = 1.0
"""While the others move, a joint at rest sticks and slips, with this many times its Coulomb friction more."""
WINDING = 0.3
"""At rest a servo winds up against friction, so no limit is then below this share of the Coulomb friction."""
USUAL_PEAK = 1.5
"""In motion, a change of this many times its RMS in the calibration counts as seen."""
LEVER = 0.6
"""No limit is below the effort of the setting `force_floor` at this share of the arm's reach."""


class State(NamedTuple):
    """What the test remembers. Each array has one entry for each joint.

    Attributes:
        pose: The position, followed as the baseline follows the residual.
        anchor: Where the arm came to stand, ``settled`` windows ago.
        sign: That of the drive's gain.
        loaded: For how many windows the score has been above `LOADED`.
    """

    baseline: Array
    pose: Array
    anchor: Array
    settled: Array
    sign: Array
    loaded: Array


class Loads(NamedTuple):
    """The tracks that the test reads, and the two that it writes. `History` describes them."""

    age: Array
    readings: Array
    speed: Array
    rest: Array
    excess_acceleration: Array
    residual: Array
    predicted: Array
    slack: Array
    baseline: Array
    limit: Array


@DETECTORS.register("contact")
class Contact(LoadDetector):
    """The effort's residual, as a mean over 120 ms, leaves both its model's slack and its own recent level.

        change = residual − baseline
        score = min(|residual| − slack, |change|) / hypot(limit·overspeed, swing)

    The residual is that of a momentum observer (De Luca and Mattone, 2005): each window's mean acceleration
    is the change of speed across it. While the arm stands still, its model's error is constant, so a change
    beyond the width of the friction band counts too, whatever the slack.

    Its limits are those while the arm stands still, and those while it moves.
    """

    signals = ("effort",)
    title = "Sudden change of effort"
    limit_rows = 2
    headline = 1
    span = MEAN_WINDOWS

    def __init__(self, sensors: SensorModel, limits: Array) -> None:
        super().__init__(sensors, limits)
        count = len(sensors.joints)
        self._state = State(np.full(count, np.nan), *np.zeros((5, count)))
        self._top_speed = sensors.top_speed + LEAST_SPEED

    @classmethod
    def calibrate(cls, histories: Sequence[History], settings: MonitorSettings) -> Array | None:
        if (loads := cls.effort_model(histories)) is None:
            return None
        sensors = histories[0].sensors
        unlimited = np.full((2, len(sensors.joints)), np.inf)
        _, needed, still, change = np.concatenate(
            [cls(sensors, unlimited)._test(each) for each in histories], axis=1
        )
        rest = latest_windows(histories, "rest")
        # The slack hides most of the calibration's residuals, and other motion may use it up.
        usual = USUAL_PEAK * rms(np.where(rest > 0, np.nan, change))
        seen = np.array([largest(needed * still), np.maximum(largest(needed), usual)])
        levers = [1.0 if position == "m" else LEVER * loads.dynamics.reach for position, _ in loads.units]
        floor = settings.force_floor * abs(loads.gain) * levers
        limits = np.maximum(settings.margin * seen, floor)
        limits[0] = np.maximum(limits[0], WINDING * loads.coulomb(np.zeros(len(floor))))
        return np.where(loads.gain != 0, limits, np.inf)

    def score(self, history: History) -> Array:
        scores = history.windows["score"][history.windows.latest, EFFORTS] = self._test(history)[0]
        return scores

    def _test(self, history: History) -> Array:
        assert history.loads is not None
        buffer = history.windows
        self._state.sign[:] = np.sign(history.loads.gain)
        coulomb = history.loads.coulomb(buffer["predicted"][buffer.latest, EFFORTS])
        tracks = Loads(*(buffer[name] for name in Loads._fields))
        return _scores(tracks, buffer.start, coulomb, self.limits, self._top_speed, self._state)


@kernel()
def _scores(
    tracks: Loads, start: int, coulomb: Array, limits: Array, top_speed: Array, state: State
) -> Array:
    """Four arrays (F, J) for the windows from ``start`` on.

    They are the scores, the least limits that would hold them, whether the arm stands still, and the change.
    """
    joints = len(top_speed)
    results, means = np.zeros((4, len(coulomb), joints)), np.zeros((2, joints))
    for index in range(len(coulomb)):
        window = start + index
        overspeed = _average(tracks, window, top_speed, means)
        still = _stands_still(tracks, window, means[0], state)
        for j in range(joints):
            if tracks.age[window] < MEAN_WINDOWS or math.isnan(state.baseline[j]):
                state.baseline[j] = means[0, j]
            change, swing = means[0, j] - state.baseline[j], SWING * _swing(tracks, window, j)
            tracks.baseline[window, j] = 0.0 if math.isnan(state.baseline[j]) else state.baseline[j]
            tracks.limit[window, j] = math.hypot(limits[0 if still else 1, j] * overspeed, swing)
            if math.isnan(change):
                continue
            hunting = 0.0 if still else HUNTING * coulomb[index, j] * tracks.rest[window, j]
            excess = min(abs(means[0, j]) - means[1, j] - hunting, abs(change))
            excess = max(excess, still * (abs(change) - 2 * coulomb[index, j]), 0.0)
            results[0, index, j] = math.copysign(excess / tracks.limit[window, j], change)
            results[1, index, j] = math.sqrt(max(excess**2 - swing**2, 0.0)) / overspeed
            results[2, index, j], results[3, index, j] = still, change
            state.loaded[j] = state.loaded[j] + 1 if abs(results[0, index, j]) > LOADED else 0
            if not 0 < state.loaded[j] < LONGEST_HOLD:
                state.baseline[j] += change / BASELINE_WINDOWS
                state.pose[j] += (tracks.readings[window, j] - state.pose[j]) / BASELINE_WINDOWS
    return results


@kernel()
def _average(tracks: Loads, window: int, top_speed: Array, means: Array) -> float:
    """Put the mean residual and slack in ``means``. Returns the speed over the calibration's, at least 1."""
    overspeed = 1.0
    for j in range(len(top_speed)):
        means[0, j] = means[1, j] = 0.0 if tracks.age[window] >= MEAN_WINDOWS - 1 else np.nan
        low, high, jolted = np.inf, -np.inf, False
        for source in range(window + 1 - MEAN_WINDOWS, window + 1):
            residual = tracks.residual[source, j]
            means[0, j], means[1, j] = means[0, j] + residual, max(means[1, j], tracks.slack[source, j])
            low, high = min(low, residual), max(high, residual)
            jolted |= tracks.excess_acceleration[source, j] > HARD_STOP
        # A hard stop makes the effort spike, so there the median stands in for the mean.
        means[0, j] = (
            (means[0, j] - low - high) / (MEAN_WINDOWS - 2) if jolted else means[0, j] / MEAN_WINDOWS
        )
        overspeed = max(overspeed, abs(tracks.speed[window, j]) / top_speed[j])
    return overspeed


@kernel()
def _swing(tracks: Loads, window: int, joint: int) -> float:
    """The range of a joint's predicted effort over the latest windows."""
    low, high = np.inf, -np.inf
    for source in range(window - min(int(tracks.age[window]), SWING_WINDOWS - 1), window + 1):
        predicted = tracks.predicted[source, joint]
        if not math.isnan(predicted):
            low, high = min(low, predicted), max(high, predicted)
    return max(high - low, 0.0)


@kernel()
def _stands_still(tracks: Loads, window: int, residual: Array, state: State) -> bool:
    """Whether the arm has settled in a pose, and is not setting off: a push moves it against its efforts."""
    moved, work, crept = tracks.age[window] == 0, 0.0, 0.0
    for j in range(len(residual)):
        position = tracks.readings[window, j]
        moved |= not abs(position - state.anchor[j]) < SAME_POSE
        crept = max(crept, abs(position - state.pose[j]))
        own = state.sign[j] * (residual[j] - state.baseline[j]) * (position - state.pose[j])
        work += 0.0 if math.isnan(own) else own
    state.settled[:] = 0 if moved else state.settled[0] + 1
    for j in range(len(residual)):
        if moved:
            state.anchor[j] = tracks.readings[window, j]
        if state.settled[0] <= SETTLED_WINDOWS:
            state.pose[j] = tracks.readings[window, j]
        if state.settled[0] == SETTLED_WINDOWS and not state.loaded[j]:
            state.baseline[j] = residual[j]
    return state.settled[0] >= SETTLED_WINDOWS and (crept < NO_MOTION or work < 0)
