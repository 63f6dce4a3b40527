"""Position parts slowly from the integral of velocity."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from bench.core.jit import kernel, subroutine
from bench.core.samples import Array
from bench.diagnosis.causes import drift
from bench.diagnosis.detector import DETECTORS, Detector
from bench.diagnosis.fitting.coverage import shortfall
from bench.diagnosis.fitting.statistics import extreme, largest
from bench.diagnosis.isolation.alarms import Alarm, Isolation
from bench.diagnosis.isolation.motion import is_echo, review_motion
from bench.diagnosis.residuals.history import History
from bench.diagnosis.residuals.timing import WIND_UP
from bench.diagnosis.residuals.windows import moving_mean
from bench.diagnosis.settings import MonitorSettings

WINDOWS = ((0.12, 0.6), (0.4, 4.4))
"""The length of two means of the parity, and the time between them, in seconds."""
ENOUGH_SECONDS = 60.0
"""A shorter calibration has not shown its worst, so its limits are widened."""
LONGEST_RUN = 1.5
"""So are those of a calibration whose longest run is under this many times a window's span."""
POOLED = 1.6
"""A limit is raised to the worst joint's, but to no more than this many times the median."""
FLOORS = 5.0
"""No limit is below this many times the settings' `position_floor`."""
STEEPEST = 0.03
"""Beyond the calibrated travel or change of speed, a limit grows by at most this fraction of the excess."""
COVERED, LEAST_TRAVEL = 2.5, 0.02
"""The calibration covers this many times a joint's travel in it, to which so many rad or m are added."""
TRAPEZOID = 0.005
"""For each rad/s² of excess acceleration, a limit grows by so many seconds times the period."""
SUSPECT = 0.75
"""A joint shares in an alarm from this score on."""
REMINDER_SECONDS = 1.0
"""A score that stays beyond its limit raises its alarm again this often."""
MOST_TWIST = 0.02
"""A larger coefficient on the position is no twist: a resting joint has fitted its parity on noise."""
RANK_TOLERANCE = 1e-4
"""The fit of the twist ignores directions that are this much weaker than the strongest."""
_EFFORT, _EXCESS = 3, 5
"""Their places in `_changes`."""


@DETECTORS.register("drift")
class Drift(Detector):
    """Position parts from integrated velocity over 0.6 s or 4.4 s.

    Gears twist under load, so a position read after the gear parts from a velocity read before it. That twist
    is fitted on the effort, and taken off. The plain parity must pass the limit too, so that a faulty effort
    cannot raise an alarm.

    Its limits are the twist's three coefficients, then for each window: the limit, the limit in a log without
    effort, and the largest changes of position and speed in the calibration.
    """

    signals = ("position",)
    limit_rows = 3 + 4 * len(WINDOWS)
    title = "Drift of position against velocity"
    headline = 7
    wait = patience = 0.12
    memory = 6.0
    together = 2.0

    @classmethod
    def calibrate(cls, histories: Sequence[History], settings: MonitorSettings) -> Array | None:
        sensors = histories[0].sensors
        watched = sensors.has("position") & sensors.has("velocity")
        if not watched.any():
            return None
        changes = [
            np.concatenate([_changes(history, *window)[: _EFFORT + 1] for history in histories], axis=1)
            for window in WINDOWS
        ]
        twist = np.column_stack([_fit_twist(changes[0][..., j]) for j in range(len(watched))])
        longest = max(history.now for history in histories) * sensors.period
        limits = [twist]
        for (parity, *causes), (_, span) in zip(changes, WINDOWS, strict=True):
            corrected = parity - _twisted(np.array(causes), twist)
            sizes = np.array([extreme(np.where(np.isnan(corrected), parity, corrected)), extreme(parity)])
            # A few minutes hold few such long windows, so the joints pool them, as far as they are alike.
            typical = np.median(sizes[:, watched], axis=1, keepdims=True)
            sizes = np.maximum(
                sizes, np.minimum(sizes[:, watched].max(axis=1, keepdims=True), POOLED * typical)
            )
            sizes *= settings.margin * max(LONGEST_RUN * span / longest, shortfall(histories, ENOUGH_SECONDS))
            limits.append(np.where(watched, np.maximum(sizes, FLOORS * settings.position_floor), np.inf))
            limits.append(np.array([largest(causes[0]), largest(causes[1])]))
        return np.vstack(limits)

    def score(self, history: History) -> Array:
        sensors, buffer = self.sensors, history.windows
        scores = np.zeros((buffer.stop - buffer.start, len(sensors.joints)))
        bending = _Bending(sensors.period, sensors.flex, sensors.filter_error, sensors.usual_acceleration)
        for window, limits in zip(WINDOWS, self.limits[3:].reshape(len(WINDOWS), 4, -1), strict=True):
            _score(_changes(history, *window), self.limits[:3], limits, bending, scores)
        return scores

    def watch(self, history: History) -> list[tuple[int, int, int]]:
        """A score that stays beyond its limit raises the alarm again, lest an earlier step hide a drift."""
        alarms, every = super().watch(history), self.sensors.rows(REMINDER_SECONDS)
        if not len(self.rows):
            return alarms
        due = np.flatnonzero(self.rows % every < history.window_rows)
        return alarms + [
            (int(self.rows[due[index]]), int(channel), 0)
            for index, channel in np.argwhere(abs(self.scores[due]) > 1)
        ]

    def isolate(self, history: History, alarm: Alarm, now: int, last_chance: bool) -> Isolation | None:
        _, suspects = self.suspects(alarm, now, least=SUSPECT)
        channels = [index for index in suspects if self.channels[index] not in alarm.known]
        parity = history.rows_until(now, self.sensors.rows(WINDOWS[-1][1]))["parity"][:, channels]
        if is_echo(history, alarm, channels, np.ptp(parity, axis=0), now, self.sensors.rows(self.memory)):
            return None
        rates = (parity[-1] - parity[0]) / (len(parity) * self.sensors.period)
        evidence = "Position parted from integrated velocity by more than its limit."
        return Isolation("position", self.names(channels), drift.Drift.kind, tuple(rates), evidence)

    def review(self, history: History, alarm: Alarm, isolation: Isolation, now: int) -> Isolation:
        return review_motion(history, alarm, isolation, now, look_back=self.memory)


class _Bending(NamedTuple):
    """What `SensorModel` says of how an acceleration moves the parity."""

    period: float
    flex: Array
    filter_error: Array
    usual_acceleration: Array


def _changes(history: History, length: float, span: float) -> Array:
    """How parity, position, speed, effort and acceleration changed between the two means, shape (6, F, J).

    The effort's change is NaN where the latest window has none. Last is the sum of both excess accelerations.
    """
    sensors, buffer = history.sensors, history.windows
    changes = np.empty((6, buffer.stop - buffer.start, len(sensors.joints)))
    names = ("parity", "readings", "speed", "readings", "acceleration", "excess_acceleration")
    tracks = tuple(buffer[name] for name in names)
    _compare(tracks, buffer["age"], buffer.start, sensors.windows(length), sensors.windows(span), changes)
    return changes


@kernel(allocates=False)
def _compare(
    tracks: tuple[Array, ...], age: Array, start: int, count: int, back: int, changes: Array
) -> None:
    _, windows, joints = changes.shape
    for track in range(len(tracks)):
        values, sign = tracks[track], 1 if track == _EXCESS else -1
        for index in range(windows):
            for j in range(joints):
                column = 2 * joints + j if track == _EFFORT else j
                latest = moving_mean(values, column, age, start + index, count, 0)
                earlier = moving_mean(values, column, age, start + index, count, back)
                missing = track == _EFFORT and math.isnan(values[start + index, column])
                changes[track, index, j] = np.nan if missing else latest + sign * earlier


@kernel(allocates=False)
def _score(changes: Array, twist: Array, limits: Array, bending: _Bending, scores: Array) -> None:
    """Put one window's scores in ``scores``, where they are the larger."""
    for index in range(len(scores)):
        # Motion far beyond the calibration's twists the gears of the other joints too, by unknown amounts.
        unseen = 0.0
        for j in range(scores.shape[1]):
            unseen = max(unseen, abs(changes[1, index, j]) / (limits[2, j] + LEAST_TRAVEL) - COVERED)
        for j in range(scores.shape[1]):
            parity, position, speed, _, acceleration, excess = changes[:, index, j]
            corrected = parity - _twisted(changes[1:, index, j], twist[:, j])
            limit = limits[1 if math.isnan(corrected) else 0, j]
            limit += _beyond(position, limits[2, j], limit) + _beyond(speed, limits[3, j], limit)
            limit += WIND_UP * min(unseen, 1.0)
            # Accelerations beyond the calibration's bend the arm, and outrun a filtered velocity.
            limit += min(2 * bending.flex[j] * excess, WIND_UP) + TRAPEZOID * bending.period * excess
            limit += 2 * bending.filter_error[j] * (abs(acceleration) + bending.usual_acceleration[j])
            size = abs(corrected) if abs(corrected) < abs(parity) else abs(parity)
            if size / limit >= abs(scores[index, j]):
                scores[index, j] = math.copysign(size / limit, parity)


@subroutine
def _beyond(value: float, usual: float, limit: float) -> float:
    """How much a limit grows where ``value`` exceeds the calibration's: as if it had caused all of it."""
    return min(limit / (usual + 1e-12), STEEPEST) * max(abs(value) - usual, 0.0)


@subroutine
def _twisted(causes: Array, twist: Array) -> Array:
    return causes[0] * twist[0] + causes[1] * twist[1] + causes[2] * twist[2]


def _fit_twist(changes: Array) -> Array:
    """The parity for each unit of position, speed and effort, from one joint's changes (4, F)."""
    parity, *causes = changes[:, np.isfinite(changes).all(axis=0)]
    twist = np.linalg.lstsq(np.column_stack(causes), parity, rcond=RANK_TOLERANCE)[0]
    if abs(twist[0]) < MOST_TWIST:
        return twist
    return np.r_[0, np.linalg.lstsq(np.column_stack(causes[1:]), parity, rcond=RANK_TOLERANCE)[0]]
