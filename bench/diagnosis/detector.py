"""The contract of a detector, and the registry of them."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import ClassVar

import numpy as np

from bench.core.findings import Problem
from bench.core.jit import kernel
from bench.core.registry import Registry
from bench.core.samples import Array, Signal
from bench.diagnosis.isolation.alarms import Alarm, Isolation
from bench.diagnosis.residuals.history import History
from bench.diagnosis.residuals.sensors import SensorModel, checked
from bench.diagnosis.residuals.windows import moving_mean
from bench.diagnosis.settings import MonitorSettings

REVIEWS = (0.15, 0.5, 1.5, 4.0, 9.0)
"""Seconds after an alarm at which its isolation is worked out again."""
LEAST_SPEED, LEAST_ACCELERATION = 0.05, 0.5
"""rad/s and rad/s², or m. Motion is harder than the calibration's only beyond that, and this much more."""
JOLT = 3.0
"""Limits grow by this factor for each multiple of the usual acceleration by which the arm exceeds it."""


class Detector(ABC):
    """Watches one stream. A score is a residual over its limit, so beyond ±1 it raises an alarm.

    A detector must be causal, and must not let the cutting of the stream into blocks show in its scores.

    Attributes:
        signals: Its channels are the joints or axes of these signals.
        limit_rows: How many numbers it learns for each channel.
        on_windows: Whether it scores windows rather than rows.
        title: What its scores are called in a report; empty if they are not plotted.
        headline: Which row of its limits calibration prints, if it has a title.
        quiet: Seconds for which a channel must stay within its limit before it can raise another alarm.
        repeat: Seconds after which a channel that stays beyond its limit raises its alarm again.
        wait: Seconds from an alarm to the first call of `isolate`.
        retry: Seconds between further calls, for as long as it gives no isolation.
        patience: Seconds after which the alarm is dropped.
        memory: For how many seconds a fault that is over can still raise an alarm.
        together: Alarms that are fewer seconds apart than this share one finding.
        proves: The kind of fault that an alarm proves even while another fault shakes the arm, if any.
        abrupt: Whether it looks for steps, which a smooth fault on the same channel does not account for.
        reviews_others: Whether `isolate` itself rules out the echoes of `Alarm.others` that have ended.
        problems: The defects of the stream that it has noticed.
    """

    signals: ClassVar[tuple[Signal, ...]]
    limit_rows: ClassVar[int] = 1
    on_windows: ClassVar[bool] = True
    title: ClassVar[str] = ""
    headline: ClassVar[int] = 0
    quiet: ClassVar[float] = 1.0
    repeat: ClassVar[float] = 1e9
    wait: ClassVar[float] = 0.0
    retry: ClassVar[float] = 0.2
    patience: ClassVar[float] = 0.0
    memory: ClassVar[float] = 1.0
    together: ClassVar[float] = 0.1
    proves: ClassVar[str] = ""
    reviews_others: ClassVar[bool] = False
    abrupt: ClassVar[bool] = False

    def __init__(self, sensors: SensorModel, limits: Array) -> None:
        self.sensors = sensors
        self.channels = sensors.channels(*self.signals)
        self.limits = checked(type(self).__name__, limits, (self.limit_rows, len(self.channels)))
        self.rows, self.scores = np.zeros(0, np.int64), np.zeros((0, len(self.channels)))
        """The latest scores, shape (M, channels), and the stream's row at which each was known."""
        self._earlier = np.zeros(len(self.channels))
        self._last = np.full((2, len(self.channels)), -(2**40))
        self._pauses = sensors.rows(self.quiet), sensors.rows(self.repeat)
        self.problems: list[Problem] = []

    @classmethod
    @abstractmethod
    def calibrate(cls, histories: Sequence[History], settings: MonitorSettings) -> Array | None:
        """Learn the limits, shape (limit_rows, channels), or give None if the signals do not allow it."""

    @abstractmethod
    def score(self, history: History) -> Array | None:
        """Score the history's latest rows or windows, shape (M, channels). None stands for all zeros."""

    @abstractmethod
    def isolate(self, history: History, alarm: Alarm, now: int, last_chance: bool) -> Isolation | None:
        """Say what is faulty, from the rows up to ``now``. None asks for more rows, or drops the alarm."""

    def review(self, history: History, alarm: Alarm, isolation: Isolation, now: int) -> Isolation:
        """Improve an isolation, now that more rows have come."""
        return isolation

    def next_review(self, history: History, alarm: Alarm, isolation: Isolation, now: int) -> int | None:
        """The row at which to call `review` next, if at all."""
        rows = (alarm.row + self.sensors.rows(seconds) for seconds in REVIEWS)
        return next((row for row in rows if row > now), None)

    def tare(self, now: int) -> None:  # noqa: B027
        """Take the wrench after the row ``now`` as the new baseline, if this detector keeps one."""

    def watch(self, history: History) -> list[tuple[int, int, int]]:
        """Score the latest rows. Returns each alarm's row, its channel, and the quiet rows before it."""
        if len(self.rows):
            self._earlier, self.rows = self.scores[-1], self.rows[:0]
        buffer = history.windows if self.on_windows else history.rows
        if buffer.start == buffer.stop or (scores := self.score(history)) is None:
            return []
        self.scores = scores
        if self.on_windows:
            self.rows = buffer["row"][buffer.latest].astype(np.int64)
        else:
            self.rows = np.arange(buffer.start + buffer.offset, buffer.stop + buffer.offset)
        return _alarms(self.rows, scores, self._last, *self._pauses)[1:]

    def score_at(self, row: int) -> Array:
        """Each channel's score as it stood at one of the latest rows."""
        index = int(np.searchsorted(self.rows, row, side="right"))
        return self.scores[index - 1] if index else self._earlier

    def suspects(self, alarm: Alarm, now: int, least: float) -> tuple[Signal, list[int]]:
        """The alarm's signal, and its channels that raised it or now score more than ``least``."""
        signal = self.channels[alarm.channels[0]][0]
        raised = {*alarm.channels, *np.flatnonzero(abs(self.score_at(now)) > least).tolist()}
        return signal, [index for index in sorted(raised) if self.channels[index][0] == signal]

    def names(self, indices: Sequence[int]) -> tuple[str, ...]:
        """The joints or axes of some channels."""
        return tuple(self.channels[index][1] for index in indices)


DETECTORS: Registry[type[Detector]] = Registry("detector", "bench.diagnosis.detectors", "bench.detectors")


def strain(history: History, count: int) -> Array:
    """How many times harder than in the calibration the arm moved over ``count`` windows, shape (F, 1)."""
    sensors, buffer = history.sensors, history.windows
    strains = np.ones((buffer.stop - buffer.start, 1))
    tracks = buffer["speed"], buffer["excess_acceleration"], buffer["age"]
    _strain(*tracks, buffer.start, count, sensors.top_speed, sensors.usual_acceleration, strains)
    return strains


@kernel(allocates=False)
def _strain(
    speed: Array,
    excess: Array,
    age: Array,
    start: int,
    count: int,
    top_speed: Array,
    usual: Array,
    strains: Array,
) -> None:
    hardest = 0.0
    for acceleration in usual:
        hardest = max(hardest, acceleration)
    for index in range(len(strains)):
        for j in range(len(top_speed)):
            pace = abs(moving_mean(speed, j, age, start + index, count, 0)) / (top_speed[j] + LEAST_SPEED)
            jolt = moving_mean(excess, j, age, start + index, count, 0) / (hardest + LEAST_ACCELERATION)
            strains[index, 0] = max(strains[index, 0], max(pace, 1.0) + JOLT * jolt)


@kernel()
def _alarms(
    rows: np.ndarray, scores: Array, last: np.ndarray, quiet: int, repeat: int
) -> list[tuple[int, int, int]]:
    """``last`` (2, channels) holds the rows at which each was last beyond its limit, and last raised."""
    alarms = [(0, 0, 0)]  # tells the compiler what the list holds
    for i in range(len(rows)):
        for channel in range(scores.shape[1]):
            if abs(scores[i, channel]) > 1:
                if rows[i] - last[0, channel] > quiet or rows[i] - last[1, channel] >= repeat:
                    alarms.append((rows[i], channel, rows[i] - last[0, channel]))
                    last[1, channel] = rows[i]
                last[0, channel] = rows[i]
    return alarms
