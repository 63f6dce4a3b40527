"""Spreads out the stamps of rows that were held up in transit, and then stamped together on arrival."""

from dataclasses import replace

import numpy as np

from bench.core.jit import kernel
from bench.core.problems import ProblemLog
from bench.core.samples import Array, Samples, concatenate

LATE_PERIODS = 1.5
"""A row that comes this many periods after the one before may be the first of a bunch."""
CLOSE_PERIODS = 0.4
"""The rows of a bunch are less than this many periods apart."""
LONGEST_BUNCH = 1000
"""Rows. This bounds what is held back if the stamps stop altogether."""
PERIOD_ROWS = 60
"""`usual_period` averages over this many steps, which spans several bunches."""


def usual_period(time: Array) -> float:
    """The time between rows, unaffected by bunches and by a few gaps; zero if the stamps show none."""
    count = min(PERIOD_ROWS, len(time) // 4)
    spans = time[count:] - time[: len(time) - count]
    return float(np.median(spans[spans > 0])) / count if (spans > 0).any() else 0.0


class Restamper:
    """Holds a late row back until the next rows show whether it begins a bunch. Other rows pass at once.

    Args:
        period: The usual time between rows, s. With zero, nothing is restamped.
    """

    def __init__(self, problems: ProblemLog, period: float, kind: str) -> None:
        self._problems, self._period, self._kind = problems, period, kind
        self._last = np.nan
        self._held: Samples | None = None

    def feed(self, block: Samples) -> Samples:
        """The rows that are settled. Only ``block.time`` is read, and any wrench rows must share it."""
        if not self._period or not len(block):
            return block
        block = concatenate([self._held, block]) if self._held else block
        time = np.array(block.time, float)
        settled, moved, first = _spread(time, self._last, self._period)
        self._last = time[settled - 1] if settled else self._last
        self._held = block.take(slice(settled, None), slice(settled, None)) if settled < len(time) else None
        if moved:
            cause = "rows were stamped in bunches, as on arrival, so their stamps were spread out again"
            self._problems.add(self._kind, f"{cause}: first at t = {first:.3f} s", time=first, count=moved)
            block = replace(block, time=time, wrench_time=None)
        return block.take(slice(settled), slice(settled)) if self._held else block


@kernel(allocates=False)
def _spread(time: Array, last: float, period: float) -> tuple[int, int, float]:
    """Respace each bunch in place. Returns the rows that are settled, those that moved, and the first stamp.

    The rows are spaced evenly up to the next punctual stamp, or else up to the bunch's own last stamp. If
    that leaves room for more rows, some were lost before the bunch, and its rows are one period apart.
    """
    row, moved, first = 0, 0, np.nan
    while row < len(time):
        stop = row + 1
        if time[row] - last > LATE_PERIODS * period:
            while stop < len(time) and 0 <= time[stop] - time[stop - 1] < CLOSE_PERIODS * period:
                stop += 1
                if stop - row == LONGEST_BUNCH:
                    break
            if stop == len(time) and stop - row < LONGEST_BUNCH:
                return row, moved, first
        if stop - row > 1:
            punctual = stop < len(time) and 0 < time[stop] - time[stop - 1] < LATE_PERIODS * period
            anchor = stop if punctual and stop - row < LONGEST_BUNCH else stop - 1
            count, span = anchor - row + 1, time[anchor] - last
            spacing = span / count if span < (count + 1) * period else period
            if spacing > CLOSE_PERIODS * period:
                for index in range(row, anchor):
                    time[index] = time[anchor] - (anchor - index) * spacing
                first = time[row] if moved == 0 else first
                moved += stop - row
        row, last = stop, time[stop - 1]
    return row, moved, first
