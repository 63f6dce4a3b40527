"""Accounts for the judged time of each signal, row by row, for logs and live topics alike.

A signal is judged between two usable readings that are close in time. A reading is usable if the guard kept
its row, every watched channel is there, and it is neither a placeholder of zeros nor a stale copy.
"""

import heapq
import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from bench.core.jit import kernel, subroutine
from bench.core.samples import JOINT_SIGNALS, WRENCH_AXES, Array, Signal
from bench.stream.expected import Watched
from bench.stream.judged import Hole, JudgedTime
from bench.stream.stamps import GAP_PERIODS, LATEST_STAMP, LOST_AFTER, Mask

WRENCH_REACH = 0.25
"""A wrench serves the joint rows of this many seconds after it."""
REST_TRAVEL = 0.01
"""Velocities or efforts of exactly zero are credible until a joint has moved this far, in rad or m."""
SHORTEST_RUN = 10
"""A gap after fewer rows than this is no pause in the recording, but a stream too sparse to judge."""
OTHER_CLOCK = 3600.0
"""A first stamp that is this many seconds from the second is an unset one, and begins nothing."""
MOST_HOLES = 10_000
"""The longest this many pauses are remembered. Shorter ones count as time in which rows arrived."""

_ARRIVAL = -1
_SPAN = np.dtype([("track", int), ("start", float), ("end", float)])
_CLOCK = np.dtype([(name, float) for name in ("first", "last", "arrived", "unstamped_rows", "run_rows")])
_SIGNAL = np.dtype(
    [(name, float) for name in ("judged", "usable_at", "changed_at", "judged_then", "zero_rows", "lost")]
)


class _Rules(NamedTuple):
    """`Watched` for one stream of S signals with C channels each.

    Attributes:
        watched: Shape (S, C).
        holds: Shape (S,).
        reach: A longer time between two rows is a gap, s.
        has_position: Whether the first signal is the position.
    """

    watched: Mask
    holds: Array
    period: float
    reach: float
    has_position: bool


class _State(NamedTuple):
    """What `_account` carries from block to block.

    Attributes:
        clock: One record of `_CLOCK`.
        signals: A record of `_SIGNAL` for each signal.
        previous: The last row that was kept, shape (S, C).
        resting: For each signal, the positions at which it last turned to zeros, shape (S, C).
        missing: How often each channel was missing, shape (S, C).
    """

    clock: np.ndarray
    signals: np.ndarray
    previous: Array
    resting: Array
    missing: Array


class Coverage:
    """Keeps the account of a stream. It is causal, and the cutting into blocks does not show in it.

    Attributes:
        joints: Takes the joint rows.
        wrench: Takes the wrench rows.
    """

    def __init__(self, joints: Sequence[str], watched: Watched) -> None:
        reach = GAP_PERIODS * (watched.period + watched.jitter)
        self.joints = Ledger(JOINT_SIGNALS, joints, watched, reach)
        wrench_reach = max(reach, GAP_PERIODS * watched.wrench_period, WRENCH_REACH)
        self.wrench = Ledger(("wrench",), WRENCH_AXES, watched, wrench_reach)

    @property
    def judged(self) -> JudgedTime:
        """The account so far."""
        ledgers = [ledger for ledger in (self.joints, self.wrench) if ledger.signals]
        heard = [ledger for ledger in ledgers if not math.isnan(ledger.span[0])]
        start = min((ledger.span[0] for ledger in heard), default=0.0)
        end = max((ledger.span[1] for ledger in heard), default=0.0)
        # Where the clock was rewound, a stream's own sum is more than its spans cover.
        covered = _length([span for ledger in heard for span in ledger.arrivals()])
        arrived = max(covered, 0.0, *(ledger.arrived for ledger in heard))
        return JudgedTime(
            {signal: seconds for ledger in ledgers for signal, seconds in ledger.judged().items()},
            arrived,
            max(arrived, end - start),
            {signal: hole for ledger in ledgers for signal, hole in ledger.holes(start, end).items()},
            (start, end),
        )


class Ledger:
    """The account of signals that share their stamps."""

    def __init__(self, signals: Sequence[Signal], names: Sequence[str], watched: Watched, reach: float):
        self._names = names
        self.signals = {signal: i for i, signal in enumerate(signals) if watched.channels.get(signal)}
        mask = np.array(
            [[name in watched.channels.get(each, ()) for name in names] for each in signals], bool
        )
        holds = np.array([max(watched.holds.get(signal, np.inf), reach) for signal in signals])
        self._rules = _Rules(mask, holds, watched.period, reach, signals[0] == "position")
        self._state = _State(
            np.array([(np.nan, np.nan, 0, 0, SHORTEST_RUN)], _CLOCK),
            np.array([(0, np.nan, np.nan, 0, 0, 0)] * len(signals), _SIGNAL),
            np.full(mask.shape, np.nan),
            np.full(mask.shape, np.nan),
            np.zeros(mask.shape),
        )
        self._pauses: list[tuple[float, float, float]] = []
        self._holes: dict[int, Hole] = {}
        self._first_usable: dict[int, float] = {}

    def add(self, time: Array, rows: Array, kept: Mask, redundant: Mask) -> None:
        """Account for ``rows`` (N, S, C) as they came. Those neither ``kept`` nor ``redundant`` are lost."""
        if not self.signals:
            return
        spans = np.empty(len(rows) * (rows.shape[1] + 1), _SPAN)
        count = _account(time, rows, kept, redundant, self._rules, self._state, spans)
        for track, start, end in spans[:count].tolist() if count else ():
            if track == _ARRIVAL:
                keep = heapq.heappush if len(self._pauses) < MOST_HOLES else heapq.heappushpop
                keep(self._pauses, (end - start, start, end))
            elif math.isnan(start):
                self._first_usable[track] = end
            elif end - start > self._holes.get(track, Hole(0, 0)).seconds:
                self._holes[track] = Hole(start, end)

    @property
    def span(self) -> tuple[float, float]:
        """The first stamp and the last."""
        return float(self._state.clock["first"][0]), float(self._state.clock["last"][0])

    @property
    def arrived(self) -> float:
        clock = self._state.clock[0]
        return float(clock["arrived"] + _lost_seconds(clock["unstamped_rows"] * self._rules.period))

    def arrivals(self) -> list[tuple[float, float]]:
        """The spans between the pauses."""
        (start, last), spans = self.span, []
        for pause_start, pause_end in sorted(pause[1:] for pause in self._pauses):
            spans.append((start, min(pause_start, last)))
            start = max(start, pause_end)
        return [*spans, (start, last)]

    def judged(self) -> dict[Signal, float]:
        return {signal: float(self._state.signals["judged"][i]) for signal, i in self.signals.items()}

    def holes(self, start: float, end: float) -> dict[Signal, Hole]:
        """Each signal's longest hole in a stream that lasted from ``start`` to ``end``."""
        holes = {}
        for signal, i in self.signals.items():
            last = np.nan_to_num(self._state.signals["usable_at"][i], nan=start)
            ends = (Hole(start, self._first_usable.get(i, end)), Hole(float(last), end))
            longest = max(*ends, self._holes.get(i, ends[0]), key=lambda hole: hole.seconds)
            missing = self._state.missing[i]
            names = tuple(name for name, n in zip(self._names, missing, strict=True) if n > missing.max() / 2)
            if longest.seconds > self._rules.reach:
                some = len(names) < self._rules.watched[i].sum()
                holes[signal] = longest._replace(channels=names if some else ())
        return holes


def _length(spans: list[tuple[float, float]]) -> float:
    """The time that at least one of the spans covers."""
    total, reached = 0.0, -math.inf
    for start, end in sorted(spans):
        total += max(end - max(start, reached), 0.0)
        reached = max(reached, end)
    return total


@kernel(allocates=False)
def _account(
    time: Array, rows: Array, kept: Mask, redundant: Mask, rules: _Rules, state: _State, spans: np.ndarray
) -> int:
    """Advance the state over ``rows``. Puts each pause or hole that ends in ``spans``, and counts them."""
    clock, count = state.clock[0], 0
    for row in range(len(time)):
        now, step = time[row], time[row] - clock.last
        if not abs(now) < LATEST_STAMP or step == 0 or (now == 0 and step < 0):
            clock.unstamped_rows += 1
            continue
        if math.isnan(step) or (clock.last == clock.first and abs(step) > OTHER_CLOCK):
            clock.first = now
            for index in range(len(state.signals)):
                state.signals[index].usable_at = np.nan
        elif step > rules.reach * (1 + clock.unstamped_rows):
            counted = min(step, max(LOST_AFTER, 2 * rules.reach)) if clock.run_rows < SHORTEST_RUN else 0.0
            count = _note(spans, count, _ARRIVAL, clock.last + counted, now)
            clock.arrived += counted
            clock.run_rows = 0
        else:
            clock.arrived += max(step, 0.0) + _lost_seconds(clock.unstamped_rows * rules.period - abs(step))
        clock.last, clock.unstamped_rows = now, 0
        clock.run_rows += 1
        if kept[row]:
            _note_changes(rows[row], now, rules, state)
        for index in range(rows.shape[1] if kept[row] or not redundant[row] else 0):
            signal = state.signals[index]
            if abs(now - signal.changed_at) > rules.holds[index]:
                # It has been stale since it last changed.
                signal.judged, signal.usable_at = signal.judged_then, min(signal.usable_at, signal.changed_at)
            elif kept[row] and _is_usable(rows[row], index, rules, state):
                since = now - signal.usable_at
                if 0 < since <= rules.reach:
                    signal.judged += min(since, step) if signal.lost else since
                elif not since <= 0:
                    count = _note(spans, count, index, signal.usable_at, now)
                signal.judged_then = signal.judged if signal.changed_at == now else signal.judged_then
                signal.usable_at, signal.lost = now, False
                continue
            signal.lost = True
    return count


@subroutine
def _note(spans: np.ndarray, count: int, track: int, start: float, end: float) -> int:
    spans[count].track, spans[count].start, spans[count].end = track, start, end
    return count + 1


@subroutine
def _note_changes(row: Array, now: float, rules: _Rules, state: _State) -> None:
    """Note when each signal last changed. For position and velocity, a change of any signal counts."""
    for index in range(len(row)):
        for channel in range(row.shape[1]):
            value = row[index, channel]
            if not math.isnan(value) and value != state.previous[index, channel]:
                state.previous[index, channel], state.signals[index].changed_at = value, now
        if rules.has_position and state.signals[index].changed_at == now:
            state.signals[0].changed_at = state.signals[1].changed_at = now


@subroutine
def _is_usable(row: Array, index: int, rules: _Rules, state: _State) -> bool:
    """Whether every watched channel is there, and any zeros are credible. A wrench of zeros never is."""
    signal = state.signals[index]
    whole, zero, travel = True, True, 0.0
    for channel in range(row.shape[1]):
        if rules.watched[index, channel]:
            missing = math.isnan(row[index, channel])
            state.missing[index, channel] += missing
            whole &= not missing
            zero &= row[index, channel] == 0
    signal.zero_rows = signal.zero_rows + 1 if zero else 0
    for channel in range(row.shape[1] if zero else 0):
        if signal.zero_rows == 1:
            state.resting[index, channel] = row[0, channel]
        travel = max(travel, abs(row[0, channel] - state.resting[index, channel]))
    return whole and (not zero or (rules.has_position and not travel > REST_TRAVEL))


@subroutine
def _lost_seconds(unstamped: float) -> float:
    """Rows without stamps count as lost time only in long runs, because duplicates of rows are harmless."""
    return unstamped if unstamped > LOST_AFTER else 0.0
