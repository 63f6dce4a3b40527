"""Sums up a recording: what it holds, and what is wrong with it."""

from dataclasses import dataclass

import numpy as np

from bench.core.findings import Problem
from bench.core.problems import ProblemLog
from bench.core.samples import SIGNALS, Samples, Signal
from bench.logs import Log
from bench.stream.guard import Checked, StreamGuard

_SLOWEST_RATE = 2.0


@dataclass(frozen=True)
class LogSummary:
    """What a log holds, and what is wrong with it.

    Attributes:
        topics: The topics of ``joint_states`` and ``wrench``, where the format has topics.
        samples: Rows or messages of the joints (of the wrench if there are none), before cleaning.
        start: The first stamp in seconds, or None if no row has a sound one.
        duration: Seconds from ``start`` to the latest stamp.
        rate: Rows a second, not counting gaps.
        signals: The signals that hold values.
        not_provided: The channels of those signals that are zero or missing throughout.
        unread: The columns, arrays or topics that were not read.
        usable: Whether a monitor could call it healthy.
    """

    format: str
    topics: dict[str, str]
    joints: tuple[str, ...]
    samples: int
    start: float | None
    duration: float
    rate: float | None
    signals: list[Signal]
    not_provided: list[str]
    unread: list[str]
    effort_unit: str | None
    wrench_frame: str | None
    problems: list[Problem]
    usable: bool

    @property
    def exit_code(self) -> int:
        """0 if it is usable, 2 if it has next to no sound rows, and 3 if its stream froze or was lost."""
        fatal = {problem.kind for problem in self.problems if problem.fatal}
        return 0 if not fatal else 2 if "no_data" in fatal and "frozen" not in fatal else 3


def summarise(log: Log) -> LogSummary:
    """Read the whole log through a stream guard."""
    guard, census = StreamGuard(), _Census()
    for block in log.blocks():
        census.count(guard.feed(block))
    if rest := guard.release():
        census.count(rest)
    guard.finish()
    rate = guard.usable / census.seconds if census.seconds else None
    if rate and rate < _SLOWEST_RATE:
        cause = f"there are only {rate:.3g} rows a second; if stamps are not seconds, set time_unit"
        census.problems.add("low_rate", cause)
    problems = log.problems + guard.problems + census.problems.problems()
    signals = [signal for signal in SIGNALS if signal in census.heard and census.heard[signal].any()]
    return LogSummary(
        format=log.source.format,
        topics=log.source.topics,
        joints=log.joints,
        samples=log.source.rows,
        start=census.start,
        duration=0.0 if census.start is None else census.latest - census.start,
        rate=rate,
        signals=signals,
        not_provided=[
            name for signal in signals for name, alive in census.alive[signal].items() if not alive
        ],
        unread=log.source.unread,
        effort_unit=log.effort_unit if "effort" in signals else None,
        wrench_frame=log.wrench_frame if "wrench" in signals else None,
        problems=problems,
        usable=not any(problem.fatal for problem in problems),
    )


class _Census:
    """Counts what the clean rows of a log hold."""

    def __init__(self) -> None:
        self.start: float | None = None
        self.latest = self._last = -np.inf
        self.seconds = 0.0
        self.heard: dict[Signal, np.ndarray] = {}
        self.alive: dict[Signal, dict[str, bool]] = {}
        self.problems = ProblemLog()

    def count(self, checked: Checked) -> None:
        block = checked.samples
        time, starts = (
            (block.time, checked.starts) if block.joints else (block.stamps("wrench"), checked.wrench_starts)
        )
        if len(time):
            self.start = float(time[0]) if self.start is None else self.start
            self.seconds += float(np.diff(time, prepend=self._last)[~starts].sum())
            self.latest, self._last = max(self.latest, float(time.max())), time[-1]
        for signal, values in block.signals.items():
            if len(values):
                self._count_signal(block, signal)

    def _count_signal(self, block: Samples, signal: Signal) -> None:
        values = block.signals[signal]
        names = block.labels(signal)
        there = ~np.isnan(values)
        heard = np.logical_or.accumulate(there) | self.heard.get(signal, False)
        self.heard[signal] = heard[-1]
        alive = self.alive.setdefault(signal, {})
        # A joint can rest at exactly zero, so only its velocity and effort show that they are not provided.
        telling = there if signal == "position" else np.abs(values) > 0
        for column, name in enumerate(names):
            alive[name] = alive.get(name, False) or bool(telling[:, column].any())
        missing = heard & ~there
        for column in np.flatnonzero(missing.any(axis=0)).tolist():
            stamps = block.stamps(signal)[missing[:, column]]
            cause = "channels lack values, which 'bench diagnose' judges as a dropout"
            self.problems.add("missing_values", cause, names[column], time=stamps[0], count=len(stamps))
