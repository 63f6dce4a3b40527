"""The samples of one effort or wrench axis around an alarm, for the faults that show in their pattern."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from bench.core.samples import Array
from bench.diagnosis.evidence.loads import LoadEvidence
from bench.diagnosis.evidence.shapes import noise_in, repeats
from bench.diagnosis.residuals.history import HARD_STOP, STALE_WRENCH

LEAD_SECONDS = 1.0
"""A pattern may begin this long before its alarm, which is more than any detector's window."""
CLEARLY = 12.0
"""One account of the readings is clearly better than another if it explains this much more χ²."""
NOISE_PEAK = 6.0
"""Healthy noise never reaches this many standard deviations."""
SHORTEST_HOLD = 0.03
"""Seconds. Drivers repeat a value for about this long when their clocks beat."""
JUMP = 0.7
"""A reading jumps by a size if one row brings this share of it. A servo's reaction takes several rows."""
CALM_ROWS = 6
"""A jump is judged against this many rows before it."""
HOLD_RATIO = 3
"""A hold stands out if it is this many times as long as those before it, and this many rows more."""


class Pattern(NamedTuple):
    """A fault in the readings. ``first`` and ``last`` index them, and ``last`` is None while it goes on.

    Its ``fit`` is 1 if it accounts for the channel's whole residual, and 0 if for nothing of its mean.
    """

    size: float
    evidence: str
    first: int
    last: int | None = None
    alternatives: tuple[str, ...] = ()
    fit: float = 1.0


@dataclass(frozen=True)
class Readings:
    """One channel's N rows, from before an alarm up to now.

    Attributes:
        values: Shape (N,). A missing one is NaN.
        expected: What the load model predicts, up to a constant; all zero if there is none.
        alarm: The index of the row that raised the alarm.
        first_row: The stream's row of the first value.
        period: Seconds between rows.
        resolution: The smallest change that the channel showed in the calibration.
        usual_noise: The standard deviation of its white noise in the calibration, or else before the alarm.
        excursion: How large an error it takes to raise the alarm.
        jolted: Whether the arm stopped or started hard in each row, which makes an effort spike.
    """

    values: Array
    expected: Array
    alarm: int
    first_row: int
    period: float
    resolution: float
    usual_noise: float
    excursion: float
    jolted: np.ndarray

    @cached_property
    def hold(self) -> tuple[int, int] | None:
        """The first and last index of a repeated value that began before the alarm, if one stands out."""
        firsts, lasts = repeats(self.values)
        lengths = (lasts - firsts) * (firsts < self.alarm)
        if not lengths.any():
            return None
        longest = int(np.argmax(lengths))
        least = max(HOLD_RATIO * (1 + lengths[:longest].max(initial=0)), SHORTEST_HOLD / self.period)
        return (int(firsts[longest]), int(lasts[longest])) if lengths[longest] >= least else None

    def lag_after_hold(self) -> float:
        """By how much χ² the values after the `hold` fit the load better if they are late by its length."""
        assert self.hold is not None
        (first, last), values, expected = self.hold, self.values, self.expected
        offset = np.nanmedian((values - expected)[: first + 1])
        late, timely = (
            np.nansum(np.square(values[last + 1 :] - offset - expected[last + 1 - lag : len(values) - lag]))
            for lag in (last - first, 0)
        )
        variance = max(min(late, timely) / max(len(values) - last - 1, 1), self.usual_noise**2)
        return float((timely - late) / (variance + 1e-30))

    @property
    def freeze(self) -> tuple[int, int] | None:
        """The `hold`, if it is what raised the alarm: the load changed meanwhile, or it is a long one."""
        if self.hold is None:
            return None
        first, last = self.hold
        long = (last - first) * self.period >= STALE_WRENCH
        return self.hold if long or np.ptp(self.expected[first : last + 1]) >= self.excursion / 2 else None


def readings_of(evidence: LoadEvidence, column: int, alarm: int, excursion: float) -> Readings:
    """The readings of one of the evidence's columns around the stream's row ``alarm``."""
    history, sensors, now = evidence.history, evidence.sensors, evidence.now
    rows = history.rows_until(now, now - alarm + sensors.rows(LEAD_SECONDS) + history.delay)["readings"]
    place = sensors.columns("effort").start + column
    values, late = rows[:, place], history.delay * (evidence.signal == "wrench")
    if evidence.signal == "wrench":
        values = np.where(
            _unheard(rows[:, sensors.columns("wrench")], 2 * history.window_rows, sensors.rows(STALE_WRENCH)),
            np.nan,
            values,
        )
    first_row = now + 1 - len(values) - late
    centres = evidence.windows["row"] - history.delay - (history.window_rows - 1) / 2
    expected = np.interp(first_row + np.arange(len(values)), centres, evidence.expected[:, column])
    shaken = evidence.windows["excess_acceleration"].max(axis=1, initial=0) > HARD_STOP
    jolted = np.interp(first_row + np.arange(len(values)), centres, shaken) > 0
    index = max(len(values) - 1 - (now - alarm), 0)
    usual = evidence.loads.ripple[column] or noise_in(values[: max(index // 3, 3)])
    return Readings(
        values,
        expected,
        index,
        first_row,
        sensors.period,
        sensors.resolution[place],
        usual,
        excursion,
        jolted,
    )


def jumps_by(evidence: LoadEvidence, column: int, window: int, size: float) -> bool:
    """Whether a column's reading jumps by ``size`` from one row to the next, near a window's start."""
    history, rows = evidence.history, evidence.history.window_rows
    last = min(evidence.row(window) + rows + history.delay * (evidence.signal == "wrench"), evidence.now)
    values = history.rows_until(last, 2 * rows + 2 + CALM_ROWS)["readings"]
    changes = np.nan_to_num(np.diff(values[:, evidence.sensors.columns("effort").start + column]))
    # A real force jolts the arm, and a stiff servo may then answer within a row.
    jolted = (evidence.windows["excess_acceleration"][max(window - 1, 0) : window + 2] > HARD_STOP).any()
    if len(changes) <= CALM_ROWS or not size or jolted:
        return False
    shares = np.sort((changes - np.median(changes)) / size)
    return bool(shares[-1] > JUMP and max(shares[-2], -shares[0]) < shares[-1] / 2)


def is_erratic(evidence: LoadEvidence, column: int, alarm: int, deviation: float, alone: bool) -> bool:
    """Whether a column has just been frozen, or has jumped by its ``deviation`` from one row to the next.

    Unless it deviates ``alone``, it must have jumped both ways: some drivers send a push as a staircase.
    """
    readings = readings_of(evidence, column, alarm, deviation)
    changes = np.diff(readings.values[max(readings.alarm - 4 * evidence.history.window_rows, 0) :])
    jumps = np.array([(changes > deviation).any(), (changes < -deviation).any()])
    return readings.freeze is not None or bool(jumps.any() if alone else jumps.all())


def _unheard(wrench: Array, fewest: int, most: int) -> np.ndarray:
    """The rows for which no new wrench came: all zeros, or all six axes repeated for a number of rows."""
    unheard = np.asarray(~wrench.any(axis=1))
    changes = np.cumsum(np.diff(wrench, axis=0, prepend=np.nan).any(axis=1), dtype=np.float64)
    for first, last in zip(*repeats(changes), strict=True):
        unheard[first + 1 : last + 1] |= fewest <= last - first <= most + 1
    return unheard
