"""Screens the joint rows of a stream for what no arm can have measured."""

from collections import deque
from dataclasses import dataclass

import numpy as np

from bench.core.problems import ProblemLog
from bench.core.samples import JOINT_SIGNALS, Array, Samples
from bench.stream.stamps import LATEST_STAMP, LOST_AFTER, Mask

ABSURD = 1e7
"""No signal is this large in any unit."""
FROZEN_AFTER = 0.15
"""Seconds of identical rows in mid-motion that make a frozen stream. Healthy drivers repeat a few rows."""

_HISTORY = 8
_CAUSES = {
    "corrupt_rows": "rows hold NaN, absurd values or garbage, and were skipped",
    "two_publishers": "rows of zeros conflict with the real ones, and were skipped; "
    "a second publisher (joint_state_publisher?) sends the same joints",
    "frozen": "every value froze in mid-motion while stamps advanced, as when a driver loses its connection",
}


@dataclass
class Outage:
    """Consecutive rows that are skipped for one cause, or that repeat and may turn out to be frozen."""

    kind: str
    first_row: int
    start: float
    rows: int = 0
    seconds: float = 0.0
    end: float = np.inf


class RowScreen:
    """Causal. Rows are looked at one by one only from where something is odd until all is well again."""

    def __init__(self, problems: ProblemLog) -> None:
        self.outages: deque[Outage] = deque(maxlen=4096)
        """The latest ones, for judging the wrench rows of the same instants."""
        self._problems = problems
        self._rows = 0
        self._history = np.empty((0, 0))
        self._good: Array | None = None
        self._outage: Outage | None = None
        self._garbled = False
        self._steady_rows = 0
        self._conflict = False

    def screen(self, block: Samples) -> tuple[Mask, Mask, Mask]:
        """Which rows to keep, which differ from the row before, and which must start a segment."""
        columns = self._with_history(block)
        values = columns[1:, _HISTORY - 2 :]
        bits = values.view(np.int64)  # so that NaN equals NaN
        changes = (bits[:, 1:] != bits[:, :-1]).any(axis=0)
        size = np.fmax.reduce(np.abs(values[:, 1:]), axis=0)
        position = values[: len(block.joints), 1:]
        with np.errstate(invalid="ignore", over="ignore"):
            leaps = np.fmax.reduce(np.abs(position[:, 1:] - position[:, :-1]), axis=0) > 1
            changed, zero = changes[1:], size == 0
            odd = ~(size[1:] < ABSURD) | ~(np.abs(block.time) < LATEST_STAMP) | leaps
            odd |= (zero[1:] != zero[:-1]) | (changes[:-1] & ~changed)
            keep, broken = np.ones(len(block), dtype=bool), np.zeros(len(block), dtype=bool)
            row = self._inspect(columns, 0, keep, broken) if self._outage else 0
            for first in np.flatnonzero(odd).tolist():
                if first >= row:
                    row = self._inspect(columns, first, keep, broken)
        self._rows += len(block)
        return keep, changed, broken

    def report_open_outage(self, problems: ProblemLog) -> None:
        """Note the outage that has not ended yet, if there is one."""
        if self._outage:
            _report(self._outage, problems)

    def _with_history(self, block: Samples) -> Array:
        """The stamp and every channel as rows, with a column for each sample after the last few."""
        count = len(block.joints)
        columns = np.empty((1 + 3 * count, _HISTORY + len(block)))
        columns[:, :_HISTORY] = self._history if len(self._history) == len(columns) else np.nan
        columns[0, _HISTORY:] = block.time
        for index, signal in enumerate(JOINT_SIGNALS):
            values = getattr(block, signal)
            columns[1 + index * count : 1 + (index + 1) * count, _HISTORY:] = (
                np.nan if values is None else values.T
            )
        self._history = columns[:, -_HISTORY:].copy()
        return columns

    def _inspect(self, columns: Array, first: int, keep: Mask, broken: Mask) -> int:
        """Judge rows from ``first`` until no outage is open. Returns the next row to judge."""
        for row in range(first, len(keep)):
            recent = columns[:, row : row + _HISTORY + 1]
            now, before = recent[:, -1], recent[:, -2]
            if not self._outage:
                self._good = before.copy() if np.isfinite(before[0]) else None
            kind = self._defect(recent)
            if self._outage and self._outage.kind != kind:
                broken[row] = self._close(self._outage, now[0])
            if kind is None:
                broken[row] |= (
                    self._good is not None and _is_zero(self._good) and _far_from_zero(now, self._good)
                )
                return row + 1
            keep[row] = not self._extend(kind, self._rows + row, now[0], before[0])
        return len(keep)

    def _defect(self, recent: Array) -> str | None:
        now, before = recent[:, -1], recent[:, -2]
        size = np.fmax.reduce(np.abs(now[1:]))
        if np.isnan(size) or not abs(now[0]) < LATEST_STAMP:
            return "corrupt_rows"
        if size >= ABSURD or (size > 0 and not self._garbled and _is_garbage(now, self._good)):
            self._garbled, self._steady_rows = True, 0
            return "corrupt_rows"
        if self._garbled:
            # A misframed packet leaves plausible numbers too, so trust must be earned again.
            self._steady_rows = self._steady_rows + 1 if _is_near(now, before) else 0
            self._garbled = self._steady_rows < 3 and not _is_near(now, self._good)
            return "corrupt_rows" if self._garbled else None
        if size == 0:
            self._conflict |= self._good is not None and _far_from_zero(self._good, now)
            return "two_publishers" if self._conflict else None
        if now[1:].tobytes() != before[1:].tobytes():
            return None
        return "frozen" if (self._outage and self._outage.kind == "frozen") or _was_moving(recent) else None

    def _extend(self, kind: str, row: int, time: float, time_before: float) -> bool:
        """Add a row to the outage. Returns whether it is skipped."""
        if not self._outage:
            self._outage = Outage(kind, row, time if abs(time) < LATEST_STAMP else time_before)
            self.outages.append(self._outage)
        elif 0 < time - time_before < LOST_AFTER:
            self._outage.seconds += min(time - time_before, FROZEN_AFTER / 2)  # a gap is not a freeze
        self._outage.rows += 1
        return _counts(self._outage)

    def _close(self, outage: Outage, time: float) -> bool:
        """Returns whether the stream must restart."""
        self._outage, outage.end = None, min(time, LATEST_STAMP)
        _report(outage, self._problems)
        return _counts(outage) and outage.kind != "two_publishers"


def _counts(outage: Outage) -> bool:
    return outage.kind != "frozen" or outage.seconds >= FROZEN_AFTER


def _report(outage: Outage, problems: ProblemLog) -> None:
    if _counts(outage):
        first, last = outage.first_row + 1, outage.first_row + outage.rows
        time = outage.start if abs(outage.start) < LATEST_STAMP else None
        place = f"row {first}" if first == last else f"rows {first} to {last}"
        place += "" if time is None else f" (t = {time:.3f} s)"
        fatal = outage.kind == "frozen" or (outage.seconds >= LOST_AFTER and outage.end == np.inf)
        problems.add(outage.kind, _CAUSES[outage.kind], place, time=time, count=outage.rows, fatal=fatal)


def _signals(sample: Array) -> Array:
    """Position, velocity and effort of a column of `RowScreen._with_history`."""
    return sample[1:].reshape(3, -1)


def _largest(values: Array) -> float:
    """The largest magnitude, or NaN if no value is there."""
    return np.fmax.reduce(np.abs(values))


def _distances(one: Array, other: Array) -> Array:
    """How far apart each joint is, not counting the one or two turns by which a joint may wrap."""
    apart = _signals(one)[0] - _signals(other)[0]
    return np.abs(apart - 2 * np.pi * np.clip(np.round(apart / (2 * np.pi)), -2, 2))


def _is_near(now: Array, earlier: Array | None) -> bool:
    if earlier is None:
        return False
    return not _largest(_distances(now, earlier)) > 0.2 + 4 * min(abs(now[0] - earlier[0]), 0.25)


def _is_garbage(now: Array, good: Array | None) -> bool:
    """Whether most joints leap at once. An encoder fault, however large, leaves the velocity alone."""
    if good is None or not 0 < now[0] - good[0] < 0.1 or _is_zero(good):
        return False
    distances = _distances(now, good)
    velocity_leaps = _largest(_signals(now)[1] - _signals(good)[1]) > 1
    return int(np.sum(distances > 1)) >= max(2, len(distances) / 2) and (
        velocity_leaps or _largest(distances) > 10
    )


def _is_zero(sample: Array) -> bool:
    return _largest(sample[1:]) == 0


def _far_from_zero(real: Array, zero: Array) -> bool:
    """Whether an arm cannot have moved between this sample and the pose of all zeros."""
    position, velocity, _ = _signals(real)
    speed = np.nan_to_num(_largest(velocity), nan=4.0)
    return _largest(position) > 1e-3 + 2 * speed * min(abs(real[0] - zero[0]), 0.02)


def _was_moving(recent: Array) -> bool:
    """Whether the arm was in mid-motion just before the last of some samples."""
    position, velocity, _ = recent[1:, :-1].reshape(3, -1, _HISTORY)
    steps = np.diff(position)
    if _largest(velocity.ravel()) > 0:
        # Some drives report one count of velocity at rest, so the position has to agree, where it is known.
        agreeing = ~(steps * velocity[:, -1:] <= 0)
        return bool(((np.abs(velocity[:, -1]) > 5e-3) & (agreeing.sum(axis=1) >= 2)).any())
    speeds = steps / np.maximum(np.diff(recent[0, :-1]), 1e-4)
    return bool(((speeds > 0.05).all(axis=1) | (speeds < -0.05).all(axis=1)).any())
