"""Checks the stamps of one stream: where they repeat, go back or leave a gap, a new segment starts."""

import numpy as np
from numpy.typing import NDArray

from bench.core.jit import kernel
from bench.core.problems import MOST_PLACES, ProblemLog
from bench.core.samples import Array

Mask = NDArray[np.bool_]

GAP_PERIODS = 5.0
"""A step of more periods than this is a gap."""
LATEST_STAMP = 1e11
"""No stamp in seconds is this large: it is in the year 5138."""
LOST_AFTER = 1.0
"""Seconds without a usable row after which the stream cannot be called healthy, until one comes."""
_LEARNT_FROM = 32
"""The period is learnt from this many steps..."""
_FIRST_GAP, _EARLY_GAP, _EARLY_STEPS = 0.5, 0.1, 8
"""...and a gap is at least so many seconds before the first of them, and within the first few."""
_CAUSES = {
    "zero_stamps": "stamps are zero, so these rows were skipped; the publisher must fill in header.stamp",
    "repeated_stamps": "stamps repeat or are frozen, so these rows were skipped",
    "backward_stamps": "stamps go back (rows out of order, a looping bag or a reset clock)",
    "gap": "stamps leave gaps",
}


class StampCheck:
    """Causal: a row's verdict depends on earlier rows alone.

    Args:
        problems: Where defects are noted.
        stream: ``joint`` or ``wrench``.
    """

    def __init__(self, problems: ProblemLog, stream: str) -> None:
        self._problems = problems
        self._stream = stream
        self._last = np.nan
        self._restart = True
        self._stalled_rows = 0
        self._steps: list[float] = []
        self._longest_step = _FIRST_GAP

    @property
    def stalled_seconds(self) -> float:
        """For how long the stamps have stood still by now, judged by the rate that they had."""
        return self._stalled_rows * self._longest_step / GAP_PERIODS

    def select(self, time: Array, keep: Mask, changed: Mask, broken: Mask) -> Mask:
        """Clear the rows of ``keep`` whose stamps are useless. Returns which of the rest start a segment.

        Args:
            time: Shape (N,). It is finite in the rows that are kept.
            changed: Rows whose values differ from the row before. An exact duplicate breaks nothing.
            broken: Rows that start a segment anyway, for a cause that has been reported.
        """
        regular = _are_regular(time, keep, self._last, self._longest_step)
        if regular and len(time) and len(self._steps) == _LEARNT_FROM and not self._restart:
            self._last, self._stalled_rows = time[-1], 0
            return broken
        rows = keep.copy()
        keep[rows], starts = self._check(time[rows], changed[rows], broken[rows])
        return starts[keep[rows]]

    def _check(self, time: Array, changed: Mask, broken: Mask) -> tuple[Mask, Mask]:
        """Which rows to keep, and which start a segment."""
        if not len(time):
            return broken, broken
        step = time - np.concatenate(([self._last], time[:-1]))
        self._last = time[-1]
        gap = step > self._longest_steps(step)
        stalled = step <= 0
        if not (self._restart or gap.any() or stalled.any()):
            self._stalled_rows = 0
            return ~stalled, broken
        moving = np.flatnonzero(~stalled)
        self._stalled_rows = len(time) - 1 - moving[-1] if len(moving) else self._stalled_rows + len(time)
        zero = stalled & (time == 0)
        repeated, back = (step == 0) & ~zero, (step < 0) & ~zero
        # The row after one that is out of place is no more reliable than that row.
        spoils_next = zero | back | (repeated & (changed | broken))
        spoilt = np.concatenate(([self._restart], spoils_next[:-1]))
        for row in np.flatnonzero(spoilt & repeated):  # a restart is handed on past the skipped rows
            while row < len(time) and repeated[row] and not spoils_next[row]:
                spoils_next[row] = True
                row += 1
        spoilt[1:] = spoils_next[:-1]
        self._restart = bool(spoils_next[-1])
        reported_gap = gap & ~broken & ~spoilt
        self._report(dict(zip(_CAUSES, (zero, repeated, back, reported_gap), strict=True)), time, step)
        return ~(zero | repeated), gap | back | spoilt | broken

    def _longest_steps(self, step: Array) -> Array | float:
        """The longest step that is no gap, at each row. The period is learnt from the first steps."""
        if len(self._steps) == _LEARNT_FROM:
            return self._longest_step
        longest = np.empty(len(step))
        done = 0
        for row in np.flatnonzero(step > 0)[: _LEARNT_FROM - len(self._steps)]:
            longest[done : row + 1], done = self._longest_step, row + 1
            self._steps = sorted([*self._steps, step[row]])
            # Above the median, because stamps that are taken on arrival come in bursts.
            period = self._steps[3 * (len(self._steps) - 1) // 4]
            self._longest_step = max(
                GAP_PERIODS * period, _EARLY_GAP if len(self._steps) < _EARLY_STEPS else 0.0
            )
        longest[done:] = self._longest_step
        return longest

    def _report(self, masks: dict[str, Mask], time: Array, step: Array) -> None:
        found = [(rows, kind) for kind, mask in masks.items() if len(rows := np.flatnonzero(mask))]
        for rows, kind in sorted(found, key=lambda pair: pair[0][0]):
            name, cause = (
                kind if self._stream == "joint" else f"wrench_{kind}",
                f"{self._stream} {_CAUSES[kind]}",
            )
            self._problems.add(name, cause, time=time[rows[0]], count=len(rows))
            _, firsts = np.unique(time[rows], return_index=True)
            for row in rows[np.sort(firsts)[: 2 * MOST_PLACES]] if kind != "zero_stamps" else ():
                jump = f"{abs(step[row]):.3g} s " if step[row] else ""
                self._problems.add(name, cause, f"{jump}at t = {time[row]:.3f} s", count=0)


@kernel(allocates=False)
def _are_regular(time: Array, keep: Mask, last: float, longest_step: float) -> bool:
    """Whether every row is kept, and follows the one before without a gap."""
    for row in range(len(time)):
        if not (keep[row] and 0 < time[row] - last <= longest_step):
            return False
        last = time[row]
    return True
