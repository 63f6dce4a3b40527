"""Keeps the defects of a recording away from the detectors, and names them."""

from copy import deepcopy
from typing import NamedTuple

import numpy as np

from bench.core.findings import Problem
from bench.core.problems import ProblemLog
from bench.core.samples import Array, Samples
from bench.stream.coverage import Coverage
from bench.stream.screening import ABSURD, RowScreen
from bench.stream.stamps import LATEST_STAMP, LOST_AFTER, Mask, StampCheck

_NO_ROWS = np.zeros(0, dtype=bool)


class Checked(NamedTuple):
    """A block without its unusable rows.

    Attributes:
        starts: The joint rows that do not continue the row before, shape (N,).
        wrench_starts: The same for the wrench rows, shape (M,).
    """

    samples: Samples
    starts: Mask
    wrench_starts: Mask


class StreamGuard:
    """Drops corrupt, frozen and conflicting rows, and cuts a stream into segments at broken stamps.

    It is causal, and any cutting into blocks gives the same rows. A single missing channel passes: that is
    a sensor's fault, not the recording's.

    Args:
        coverage: Is told which rows were kept.

    Attributes:
        usable: The rows so far that continue a segment: joint rows, or wrench rows if there are no joints.
    """

    def __init__(self, coverage: Coverage | None = None) -> None:
        self.usable = 0
        self._coverage = coverage
        self._seen = 0
        self._finished = self._has_joints = False
        self._log = ProblemLog()
        self._screen = RowScreen(self._log)
        self._stamps = StampCheck(self._log, "joint")
        self._wrench_stamps = StampCheck(self._log, "wrench")
        self._last_wrench = np.full((1, 6), np.nan)
        self._kept_wrench = True

    def feed(self, block: Samples) -> Checked:
        """Check the next block."""
        rows: slice | Mask = slice(0)
        wrench_rows: slice | Mask = slice(0)
        starts = wrench_starts = _NO_ROWS
        if len(block) and block.joints:
            rows, starts = _select(self._stamps, block.time, *self._screen.screen(block))
        if block.wrench is not None and len(block.wrench):
            time = block.stamps("wrench")
            screened = self._screen_wrench(time, block.wrench, alone=not block.joints)
            wrench_rows, wrench_starts = _select(self._wrench_stamps, time, *screened)
        if self._coverage:
            self._coverage.add(block, rows, wrench_rows)
        self._has_joints = bool(block.joints)
        counted = starts if block.joints else wrench_starts
        self._seen += len(block.stamps("position" if block.joints else "wrench"))
        self.usable += len(counted) - int(np.count_nonzero(counted))
        return Checked(block.take(rows, wrench_rows), starts, wrench_starts)

    def finish(self) -> None:
        """Mark the end of the stream, after which too little data is a problem too."""
        self._finished = True

    @property
    def problems(self) -> list[Problem]:
        """One for each kind of defect so far."""
        log = deepcopy(self._log)
        self._screen.report_open_outage(log)
        if (self._finished or self._seen >= 100) and self.usable <= self._seen / 10:
            cause = (
                f"only {self.usable:,} of {self._seen:,} rows can be judged" if self._seen else "no rows came"
            )
            log.add("no_data", cause, count=self._seen - self.usable, fatal=True)
        elif (self._stamps if self._has_joints else self._wrench_stamps).stalled_seconds >= LOST_AFTER:
            log.add(
                "no_clock", "the stamps have stopped, so the rows since then cannot be judged", fatal=True
            )
        problems = log.problems()
        return [problem for problem in problems if not any(_echoes(problem, other) for other in problems)]

    def _screen_wrench(self, time: Array, wrench: Array, alone: bool) -> tuple[Mask, Mask, Mask]:
        """Which rows to keep, which differ from the row before, and which follow a skipped one."""
        channels = np.concatenate((self._last_wrench, wrench)).T.copy()
        self._last_wrench = wrench[-1:].copy()
        changed = (channels[:, 1:] != channels[:, :-1]).any(axis=0)
        size = np.fmax.reduce(np.abs(channels[:, 1:]), axis=0)
        corrupt = (size >= ABSURD) | ~(np.abs(time) < LATEST_STAMP)
        if alone:
            corrupt |= np.isnan(size)
        for row in np.flatnonzero(corrupt).tolist():
            stamp = time[row] if abs(time[row]) < LATEST_STAMP else None
            place = "no stamp" if stamp is None else f"t = {stamp:.3f} s"
            self._log.add("wrench_corrupt_rows", "wrench rows hold NaN or absurd values", place, time=stamp)
        keep = ~corrupt
        if self._screen.outages and len(dead := np.flatnonzero(~changed | np.isnan(size))):
            keep[dead[self._in_outage(time[dead])]] = False
        broken = ~np.concatenate(([self._kept_wrench], keep[:-1]))
        self._kept_wrench = keep[-1]
        return keep, changed, broken

    def _in_outage(self, time: Array) -> Mask:
        """Where the joints were lost too: one lost connection is not a broken force sensor as well."""
        inside = np.zeros(len(time), dtype=bool)
        earliest = time.min()
        for outage in reversed(self._screen.outages):
            if outage.end < earliest:
                break
            if outage.kind != "two_publishers":
                inside |= (time >= outage.start) & (time < outage.end)
        return inside


def _echoes(wrench: Problem, joints: Problem) -> bool:
    """Whether two problems are one: where joints and wrench share their rows, they share the defects."""
    return wrench.kind == f"wrench_{joints.kind}" and (
        wrench.time == joints.time or wrench.count == joints.count
    )


def _select(
    stamps: StampCheck, time: Array, keep: Mask, changed: Mask, broken: Mask
) -> tuple[slice | Mask, Mask]:
    """Check the stamps of the rows in ``keep``. Returns the rows that remain, and their segment starts."""
    rows = slice(None) if keep.all() else keep
    in_order, starts = stamps.check(time[rows], changed[rows], broken[rows])
    if in_order.all():
        return rows, starts
    keep[rows] = in_order
    return keep, starts[in_order]
