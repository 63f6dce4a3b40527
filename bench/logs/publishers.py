"""Finds where a recording mixes two moving publishers of the same joints, such as a driver and a simulator.

A ROS 2 bag does not say who sent a message, so the rows must tell. A publisher whose pose stands still is
left to the `StreamGuard`, which can skip its rows alone.
"""

from dataclasses import replace

import numpy as np

from bench.core.problems import ProblemLog
from bench.core.samples import JOINT_SIGNALS, Array, Samples

LEAST_DETOUR = 1e-3
"""rad or m, by which a row must leave its neighbours and come back. An encoder's own noise is smaller."""
DETOUR_RATIO = 1.5
"""The way out and the way back must each be this many times the way from one neighbour to the other."""
LEAST_DETOURS = 8
"""Fewer than this in a block of rows are glitches."""
TELLING_SHARE = 0.9
"""Of the detours, those that a second publisher explains. Noise on every joint reaches about 0.6."""
EXTRA_ROW = 1.25
"""A row is an extra one if its neighbours are no more than this many periods apart."""
MARGIN = 1.0
"""Seconds on either side of a conflict, in which the two poses may be too close to tell apart."""


class PublisherCheck:
    """Blanks the joint rows of a conflict. Nothing says which publisher is the arm, so neither is judged."""

    def __init__(self, problems: ProblemLog) -> None:
        self._problems = problems
        self._until = -np.inf

    @np.errstate(invalid="ignore", over="ignore")
    def clean(self, block: Samples) -> Samples:
        """The block, with NaN in the rows of a conflict."""
        if block.position is None or len(block.joints) < 2 or len(block) < 3:
            return block
        going_on = self._until - 2 * MARGIN < block.time[0] < self._until
        rows = _conflict(block.time, block.position, 1 if going_on else LEAST_DETOURS)
        if not len(rows):
            return block
        start, self._until = block.time[rows].min() - MARGIN, block.time[rows].max() + MARGIN
        mixed = ((block.time >= start) | going_on) & (block.time <= self._until)
        cause = "two publishers send the same joints, each in its own motion, so neither was judged meanwhile"
        self._problems.add("two_publishers", cause, time=block.time[rows[0]], count=int(mixed.sum()))
        signals = {name: values for name, values in block.signals.items() if name in JOINT_SIGNALS}
        blanked = {name: np.where(mixed[:, None], np.nan, values) for name, values in signals.items()}
        return replace(block, **blanked)  # type: ignore[arg-type]


def _conflict(time: Array, position: Array, least: int) -> np.ndarray:
    """The rows in which most joints make a detour, if a second publisher explains them; else none.

    A faulty encoder changes the values of rows that were due anyway. A publisher adds rows: they crowd in
    between two others or, at about the same rate, take turns with them.
    """
    steps = np.diff(position, axis=0)
    near = np.unique(np.flatnonzero(steps[:-1] * steps[1:] < -(LEAST_DETOUR**2)) // position.shape[1])
    out, back = steps[near], steps[near + 1]
    detour = np.minimum(abs(out), abs(back)) > np.maximum(LEAST_DETOUR, DETOUR_RATIO * abs(out + back))
    rows = 1 + near[2 * detour.sum(axis=1) > position.shape[1]]
    if len(rows) < least:
        return rows[:0]
    repeats = np.unique(position[rows], axis=0, return_counts=True)[1].max()
    if repeats > max(len(rows) / 3, 1):
        return rows[:0]
    period = np.nanpercentile(np.diff(time), 75)
    extra = time[rows + 1] - time[rows - 1] < EXTRA_ROW * period
    in_turn = np.isin(rows + 1, rows) | np.isin(rows - 1, rows)
    return rows if (extra | in_turn).mean() >= TELLING_SHARE else rows[:0]
