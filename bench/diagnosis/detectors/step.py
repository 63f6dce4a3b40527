"""Position jumps away from the integral of velocity."""

from collections.abc import Sequence
from dataclasses import replace
from typing import ClassVar

import numpy as np

from bench.core.samples import Array
from bench.diagnosis.causes.bias import Bias
from bench.diagnosis.detector import DETECTORS, Detector
from bench.diagnosis.evidence.shapes import velocity_made_jump
from bench.diagnosis.fitting.coverage import shortfall
from bench.diagnosis.fitting.steps import largest_steps
from bench.diagnosis.isolation.alarms import Alarm, Isolation
from bench.diagnosis.isolation.motion import earlier_faults, is_echo, review_motion
from bench.diagnosis.residuals.history import History
from bench.diagnosis.residuals.sensors import STEP_SECONDS, SensorModel
from bench.diagnosis.residuals.timing import (
    STANDS_OUT,
    Growth,
    StepState,
    StepTest,
    StepTracks,
    row_before,
    step_scores,
    without_timing,
)
from bench.diagnosis.settings import MonitorSettings
from bench.identification.observations import CREEP

SUDDEN, SUDDEN_FACTOR = 20.0, 8.0
"""No filter may turn a change of acceleration into an alarm, up to so many rad/s² or times the usual..."""
LONGEST_LEAD = 0.01
"""...unless the limit would have to exceed this many rad."""
HIGHER_ORDER = 0.1
"""A velocity's filter is of higher order once its `filter_error` is this fraction of the lag squared."""
LAG_DOUBT, MOST_LAG_DOUBT = 0.02, 1e-3
"""The limit allows for the lag on a change of speed of this many rad/s, up to the second, in rad."""
RESOLUTION_STEPS, MOST_FLOOR = 2.5, 10.0
"""A limit is at least so many counts of the encoder, but for that reason no more than so many floors."""
GLITCH_SECONDS = 0.01
"""Unless the stamps are exact, one may be wrong by a period and this much more."""
CLEARLY_IN, CLEARLY_OUT = 1.5, 0.4
"""One row settles an alarm if a score is above the first, and none lies between the second and 1."""
NOT_FAR_BEHIND = 0.45
"""A joint within its own limit shares in an alarm only with this fraction of the worst score."""
MOST_SPEED_GROWTH = 2e-3
"""Beyond the calibration's top speed, a limit grows by at most this many rad for each rad/s."""
TRAPEZOID, FILTER_SHARE, UNKNOWN_LAG = 0.0025, 0.2, 1e-3
"""For each rad/s² of excess acceleration, a limit grows by so many seconds times the period, by this fraction
of the `filter_error`, and by so many s² more if the arm never moved in the calibration."""
SPEED_AGE = 0.02
"""The speed along which jitter is taken off is one window and this many seconds old."""
MOST_FORGETTING = 0.035
"""However slow the log, one row has no more weight than this in the residual's recent RMS."""
LOOK_BACK = 0.6
"""A review begins this many seconds before the alarm."""
ALONE = 2.5
"""Beside another fault, a step must be this many times any other change of one row."""
UNDONE = 0.35
"""It ends that fault if it brings the parity back to within this fraction of itself from zero."""
RECENT_SECONDS = 0.3
"""The limits follow the residual's RMS over about this long."""
ENOUGH_SECONDS = 20.0
"""A shorter calibration has not shown the worst of the stamps, so its limits are widened."""
QUIET_SHARE, QUIET_SECONDS = 0.7, 180.0
"""On a quiet joint, the limit on a sharp step falls to this fraction of the joints' median limit. A
shorter calibration has not shown its worst, so the fraction grows with the fourth root of the ratio."""


@DETECTORS.register("step")
class Step(Detector):
    """Position jumps away from integrated velocity, in one row or over 25 ms.

    Its limits are, for each of the two windows, those on the joints' steps and that on the timing error. The
    last is the lowest on a sharp step over the longer window.
    """

    signals = ("position",)
    limit_rows = 5
    on_windows = False
    title = "Step in position against velocity"
    headline = 2
    quiet = 0.05
    retry = 0.0
    patience = STEP_SECONDS
    abrupt = True
    track: ClassVar[str] = "parity"
    speed: ClassVar[str] = "speed"

    def __init__(self, sensors: SensorModel, limits: Array) -> None:
        if len(limits) == self.limit_rows - 1:  # the limits in a model of version 1 never fall
            limits = np.vstack([limits, limits[self.headline]])
        super().__init__(sensors, limits)
        self._windows = (1, sensors.step_rows)
        quick, quick_timing, slow, slow_timing, lowest = self.limits
        self._tests = (
            _test(sensors, 1, quick, quick, quick_timing[0]),
            _test(sensors, sensors.step_rows, slow, lowest, slow_timing[0]),
        )
        self._states = [StepState.empty(test) for test in self._tests]
        self._glitch = 0.0 if sensors.exact_stamps else sensors.period + GLITCH_SECONDS
        self._in_force: list[list[Array]] = []

    @classmethod
    def watched(cls, sensors: SensorModel) -> np.ndarray:
        """Which joints it can judge."""
        return sensors.has("position") & sensors.has("velocity")

    @classmethod
    def least(cls, histories: Sequence[History]) -> Array:
        """The lowest safe limits. A filtered velocity tells of a sudden acceleration too late."""
        sensors = histories[0].sensors
        sudden = min(SUDDEN_FACTOR * sensors.usual_acceleration.max(), SUDDEN)
        higher_order = np.minimum(sensors.filter_error / (HIGHER_ORDER * sensors.lag**2 + 1e-13), 1)
        late = np.minimum(sudden * higher_order * sensors.filter_error, LONGEST_LEAD)
        return late + np.minimum(LAG_DOUBT * abs(sensors.lag), MOST_LAG_DOUBT)

    @classmethod
    def calibrate(cls, histories: Sequence[History], settings: MonitorSettings) -> Array | None:
        sensors, limits = histories[0].sensors, []
        if not (watched := cls.watched(sensors)).any():
            return None
        resolution, least = sensors.resolution[sensors.columns("position")], cls.least(histories)
        runs = [StepTracks.of(history.rows, cls.track, cls.speed) for history in histories]
        margin = settings.margin * shortfall(histories, ENOUGH_SECONDS)
        for window in (1, sensors.step_rows):
            floor = np.clip(
                RESOLUTION_STEPS * resolution / np.sqrt(window),
                settings.position_floor,
                MOST_FLOOR * settings.position_floor,
            )
            steps, timing = largest_steps(runs, sensors, window, floor / margin)
            # Joints are built alike, and one that was idle in the calibration is no better than the rest.
            usual = margin * np.median(steps[watched])
            steps = np.maximum(np.maximum(margin * steps, usual), least)
            limits += [np.where(watched, steps, np.inf), np.full(len(steps), margin * timing)]
        quiet = QUIET_SHARE * shortfall(histories, QUIET_SECONDS) * usual
        lowest = np.clip(np.maximum(quiet, QUIET_SHARE**2 * limits[2]), np.maximum(floor, least), limits[2])
        return np.array([*limits, lowest])

    def score(self, history: History) -> Array | None:
        stream = StepTracks.of(history.rows, self.track, self.speed)
        quick, *quick_limits = step_scores(stream, self._tests[0], self._states[0])
        slow, *slow_limits = step_scores(stream, self._tests[1], self._states[1])
        self._in_force = [quick_limits, slow_limits]
        return np.where(abs(quick) > abs(slow), quick, slow)

    def isolate(self, history: History, alarm: Alarm, now: int, last_chance: bool) -> Isolation | None:
        step = self._step(history, alarm, now, last_chance)
        if step is None:
            return None
        joints, rows = list(map(self.sensors.joints.index, step.joints)), 3 * self._windows[1]
        if is_echo(history, alarm, joints, np.array(step.size), now, rows):
            return None
        lasting = [each for each in earlier_faults(alarm, step.joints) if each.lasting]
        if lasting and (step := self._beside(history, alarm, step, lasting[-1], now)) is None:
            alarm.channels.clear()
        return step

    def _step(self, history: History, alarm: Alarm, now: int, last_chance: bool) -> Isolation | None:
        window, buffer = self._windows[1], history.rows
        index = now - buffer.offset
        track = buffer[self.track][index + 1 - 2 * window : index + 1]
        if now == alarm.row:
            steps, scores = self._judge(history, alarm, index, track[-1] - track[-2], 1, scale=0)
            # Only when every joint is clearly in or clearly out does one row settle it.
            if scores.max() > CLEARLY_IN and not ((scores > CLEARLY_OUT) & (scores < 1)).any():
                return self._isolation(steps, scores, now)
        after, steps = _likeliest_step(
            track, self._in_force[1][0][index - buffer.start], least=now - alarm.row + 1
        )
        if after < window and not last_chance:
            return None
        steps, scores = self._judge(history, alarm, index, steps, after, scale=1)
        if scores.max() > STANDS_OUT:
            return self._isolation(steps, scores, now + 1 - after)
        # It has passed already, as a spike does.
        first = alarm.row - buffer.offset
        spike = buffer[self.track][first] - buffer[self.track][first - 1]
        steps, scores = self._judge(history, alarm, index, spike, index - first + 1, scale=0)
        return self._isolation(steps, scores, alarm.row) if scores.max() > STANDS_OUT else None

    def review(self, history: History, alarm: Alarm, isolation: Isolation, now: int) -> Isolation:
        later = review_motion(
            history, alarm, isolation, now, LOOK_BACK, has_velocity=self.track == Step.track
        )
        # A seeming spike may be the first row of a grid or of noise. Nothing less certain takes its place.
        return isolation if _is_one_row(isolation) and not (later.lasting and later.fit == 1) else later

    def next_review(self, history: History, alarm: Alarm, isolation: Isolation, now: int) -> int | None:
        """A fault of one row is settled soon. A step or a pause may yet turn out to be a delay."""
        if _is_one_row(isolation) and now - alarm.row >= self.sensors.rows(self.memory):
            return None
        return super().next_review(history, alarm, isolation, now)

    def _beside(
        self, history: History, alarm: Alarm, step: Isolation, earlier: Isolation, now: int
    ) -> Isolation | None:
        """What a step beside a smooth fault of the same joint is: nothing, that fault's end, or a second."""
        rows = history.rows_until(now, now - alarm.row + self.sensors.rows(LOOK_BACK))
        joints = [self.sensors.joints.index(joint) for joint in step.joints]
        track = rows[self.track][:, joints]
        changes = np.diff(track, axis=0)
        if len(changes) <= 2 * self._windows[1]:
            return None
        row = len(changes) - 1 - int(np.argmax(abs(changes[: -2 * self._windows[1] - 1 : -1]).sum(axis=1)))
        jump = changes[row] - np.median(changes[-4 * self._windows[1] :], axis=0)
        if (abs(jump) < ALONE * np.partition(abs(changes), -2, axis=0)[-2]).any():
            return None
        onset = now + 1 - len(changes) + row
        if (abs(track[row + 1]) < UNDONE * abs(jump)).all():
            return Isolation(
                earlier.signal, earlier.joints, earlier.kind, onset=onset, end=onset, lasting=False
            )
        velocity, lag = rows["readings"][:, self.sensors.columns("velocity")], self.sensors.lag
        if earlier.signal == "velocity" and all(
            velocity_made_jump(velocity[:, j], row + 1, lag[j], size)
            for j, size in zip(joints, jump, strict=True)
        ):
            return None
        return replace(step, size=tuple(jump), onset=onset)

    def _judge(
        self, history: History, alarm: Alarm, index: int, steps: Array, after: int, scale: int
    ) -> tuple[Array, Array]:
        """The steps without the timing error, and their sizes as multiples of the limits."""
        limits, timing = (values[index - history.rows.start] for values in self._in_force[scale])
        known = np.array([channel in alarm.known for channel in self.channels])
        speed = history.rows[self.speed][row_before(index, after, history.rows["age"])]
        steps = without_timing(steps, speed, limits, timing, known, self._glitch)
        return steps, abs(steps) / limits * ~known

    def _isolation(self, steps: Array, scores: Array, onset: int) -> Isolation:
        faulty = np.flatnonzero(scores > np.clip(NOT_FAR_BEHIND * scores.max(), STANDS_OUT, 1)).tolist()
        evidence = f"Position jumped by {scores.max():.1f} times its limit."
        return Isolation(
            "position", self.names(faulty), Bias.kind, tuple(steps[faulty]), evidence, onset, lasting=False
        )


def _is_one_row(isolation: Isolation) -> bool:
    return isolation.end is not None and isolation.end == isolation.onset


def _test(sensors: SensorModel, window: int, limits: Array, lowest: Array, timing: float) -> StepTest:
    """The test over a window, with the growth of its limits on motion that the calibration did not cover."""
    with_speed = np.minimum(limits / (sensors.top_speed + 1e-9), MOST_SPEED_GROWTH)
    # The trapezoid rule errs, a filter is more than a lag, and an arm that never moved has shown no lag.
    with_excess_acceleration = (
        TRAPEZOID * sensors.period
        + FILTER_SHARE * sensors.filter_error
        + UNKNOWN_LAG * (sensors.top_speed.max() < 2 * CREEP)
    )
    stale = window * sensors.period + SPEED_AGE
    with_bending, with_twist = 2 * sensors.flex + timing * stale, sensors.flex / (window * sensors.period)
    growth = Growth(sensors.top_speed, with_speed, with_bending, with_excess_acceleration, with_twist)
    return StepTest(
        window, limits, lowest, timing, growth, min(sensors.period / RECENT_SECONDS, MOST_FORGETTING)
    )


def _likeliest_step(track: Array, limits: Array, least: int) -> tuple[int, Array]:
    """How many of the last rows of ``track`` (2 W, J) follow a step, ``least`` or more, and its size."""
    window = len(track) // 2
    after = np.arange(min(least, window), window + 1)
    totals = np.cumsum(track[::-1] - track[0], axis=0)
    steps = totals[after - 1] / after[:, None] - (totals[after + window - 1] - totals[after - 1]) / window
    best = np.argmax(np.square(steps / limits).sum(axis=1) / (1 / after + 1 / window))
    return int(after[best]), steps[best]
