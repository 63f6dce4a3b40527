"""Position parts slowly from the integral of velocity."""

from collections.abc import Sequence

import numpy as np

from bench.core.samples import Array
from bench.diagnosis.causes import drift
from bench.diagnosis.detector import DETECTORS, Detector, beyond
from bench.diagnosis.fitting.statistics import extreme, largest
from bench.diagnosis.isolation.alarms import Alarm, Isolation
from bench.diagnosis.isolation.motion import is_echo, review_motion
from bench.diagnosis.residuals.history import History
from bench.diagnosis.residuals.timing import WIND_UP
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
            np.concatenate([_changes(history, *window) for history in histories], axis=1)
            for window in WINDOWS
        ]
        twist = np.column_stack([_fit_twist(changes[0][..., j]) for j in range(len(watched))])
        seconds = [history.now * sensors.period for history in histories]
        limits = [twist]
        for (parity, *causes), (_, span) in zip(changes, WINDOWS, strict=True):
            corrected = parity - _twisted(np.array(causes), twist)
            sizes = np.array([extreme(np.where(np.isnan(corrected), parity, corrected)), extreme(parity)])
            # A few minutes hold few such long windows, so the joints pool them, as far as they are alike.
            typical = np.median(sizes[:, watched], axis=1, keepdims=True)
            sizes = np.maximum(
                sizes, np.minimum(sizes[:, watched].max(axis=1, keepdims=True), POOLED * typical)
            )
            sizes *= settings.margin * max(
                1, LONGEST_RUN * span / max(seconds), (ENOUGH_SECONDS / sum(seconds)) ** 0.25
            )
            limits.append(np.where(watched, np.maximum(sizes, FLOORS * settings.position_floor), np.inf))
            limits.append(np.array([largest(causes[0]), largest(causes[1])]))
        return np.vstack(limits)

    def score(self, history: History) -> Array:
        twist, scores = self.limits[:3], []
        for (length, span), limits in zip(WINDOWS, self.limits[3:].reshape(len(WINDOWS), 4, -1), strict=True):
            changes = _changes(history, length, span)
            parity, corrected = changes[0], changes[0] - _twisted(changes[1:], twist)
            limit = np.where(np.isnan(corrected), limits[1], limits[0])
            limit += beyond(changes[1], limits[2], limit, STEEPEST) + beyond(
                changes[2], limits[3], limit, STEEPEST
            )
            limit += self._allowance(history, length, span)
            scores.append(np.copysign(np.fmin(abs(parity), abs(corrected)), parity) / limit)
        return np.where(abs(scores[0]) > abs(scores[1]), *scores)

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

    def _allowance(self, history: History, length: float, span: float) -> Array:
        """For accelerations beyond the calibration's: they bend the arm, and outrun a filtered velocity."""
        sensors, count = self.sensors, self.sensors.windows(length)
        both = (0, sensors.windows(span))
        excess = np.add(*(history.moving_means("excess_acceleration", count, back) for back in both))
        change = np.subtract(*(history.moving_means("acceleration", count, back) for back in both))
        filtered = 2 * sensors.filter_error * (abs(change) + sensors.usual_acceleration)
        return np.minimum(2 * sensors.flex * excess, WIND_UP) + TRAPEZOID * sensors.period * excess + filtered


def _changes(history: History, length: float, span: float) -> Array:
    """How parity, position, speed and effort changed between the two means, shape (4, F, J).

    The effort's change is NaN where the latest window has none.
    """
    sensors = history.sensors
    count, back, efforts = sensors.windows(length), sensors.windows(span), sensors.columns("effort")
    parity, speed, readings = (
        history.moving_means(track, count) - history.moving_means(track, count, back)
        for track in ("parity", "speed", "readings")
    )
    effort = readings[:, efforts] + 0 * history.windows["readings"][history.windows.latest, efforts]
    return np.array([parity, readings[:, sensors.columns("position")], speed, effort])


def _twisted(causes: Array, twist: Array) -> Array:
    return causes[0] * twist[0] + causes[1] * twist[1] + causes[2] * twist[2]


def _fit_twist(changes: Array) -> Array:
    """The parity for each unit of position, speed and effort, from one joint's changes (4, F)."""
    parity, *causes = changes[:, np.isfinite(changes).all(axis=0)]
    twist = np.linalg.lstsq(np.column_stack(causes), parity, rcond=RANK_TOLERANCE)[0]
    if abs(twist[0]) < MOST_TWIST:
        return twist
    return np.r_[0, np.linalg.lstsq(np.column_stack(causes[1:]), parity, rcond=RANK_TOLERANCE)[0]]
