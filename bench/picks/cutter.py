"""Cuts picks out of a stream by a joint's stroke, since a missed pick has no force to trigger on."""

import numpy as np

from bench.core.errors import InputError, unknown
from bench.core.picks import Trial
from bench.core.samples import Samples
from bench.picks.settings import Stroke

PATIENCE = 2.0
"""How far, in seconds, the joints and the wrench may lag each other."""
_EARLY = 1e-6  # opens a window just before a stamp, so that rounding never decides which side it falls on


class PickCutter:
    """Finds each pick's window as the samples arrive. Any cutting into blocks gives the same ones."""

    def __init__(self, stroke: Stroke) -> None:
        self._stroke = stroke
        self._count = 0
        self._restart()

    def _restart(self) -> None:
        self._rows = np.empty((0, 7))  # a stamp and a wrench each
        self._open: list[tuple[float, float]] = []  # the start and the heading of each unfinished window
        self._was_clear = False
        self._last_start = self._joint_clock = -np.inf

    def feed(self, block: Samples) -> list[Trial]:
        """The picks whose windows end in this block. One whose wrench never came has few rows or none."""
        stamps = block.stamps("wrench")
        if len(block) and block.time[0] < self._joint_clock - PATIENCE:
            self._restart()  # the clock was rewound, as when a bag loops
        if len(block) and block.position is not None:
            self._find_strokes(block)
        if block.wrench is not None:
            self._rows = np.vstack([self._rows, np.column_stack([stamps, block.wrench])])
        now = max(self._rows[-1, 0] if len(self._rows) else -np.inf, self._joint_clock - PATIENCE)
        picks = []
        while self._open and now >= self._open[0][0] + self._stroke.duration:
            picks.append(self._cut(*self._open.pop(0)))
        oldest = self._open[0][0] if self._open else now - self._stroke.lead - PATIENCE
        if len(self._rows) and self._rows[0, 0] < oldest - PATIENCE:
            self._rows = self._rows[self._rows[:, 0] >= oldest]
        return picks

    def _find_strokes(self, block: Samples) -> None:
        stroke, position = self._stroke, block.signals["position"]
        for name in (stroke.joint, *stroke.heading):
            if name not in block.joints:
                raise InputError(unknown("joint", name, block.joints))
        joint, *turning = (block.joints.index(name) for name in (stroke.joint, *stroke.heading))
        self._joint_clock = float(block.time[-1])
        known = np.flatnonzero(np.isfinite(position[:, joint]))
        height = (position[known, joint] - stroke.level) * (1 if stroke.direction == "falling" else -1)
        clear = np.concatenate([[self._was_clear], height > 0])
        self._was_clear = bool(clear[-1])
        for row in known[clear[:-1] & ~clear[1:]]:
            start = float(block.time[row]) - stroke.lead - _EARLY
            # Noise about the level, on the way down or back, is no new pick.
            if start + stroke.lead >= self._last_start + stroke.duration:
                self._last_start = start
                self._open.append((start, float(position[row, turning].sum())))

    def _cut(self, start: float, heading: float) -> Trial:
        stamps = self._rows[:, 0]
        rows = self._rows[(stamps >= start) & (stamps < start + self._stroke.duration)]
        self._count += 1
        return Trial(str(self._count), rows[:, 0], rows[:, 1:], heading=heading)
