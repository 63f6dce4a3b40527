"""Keeps the defects of a recording away from the detectors, and names them."""

from collections.abc import Sequence
from copy import deepcopy
from typing import NamedTuple

import numpy as np

from bench.core.findings import Problem
from bench.core.problems import ProblemLog
from bench.core.samples import Samples
from bench.stream.bunches import Restamper
from bench.stream.coverage import Coverage
from bench.stream.expected import Watched
from bench.stream.judged import JudgedTime
from bench.stream.screening import RowScreen
from bench.stream.stamps import LOST_AFTER, Mask, StampCheck
from bench.stream.units import UnitCheck
from bench.stream.wrench import WrenchScreen

PATIENCE_ROWS = 100
LEAST_USABLE = 0.1
"""A stream holds no data if, after `PATIENCE_ROWS` rows, no more than this fraction of them can be judged."""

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
        watched: What a model expects of these ``joints``. Without it, bunched stamps stay as they are, units
            are not checked and no time is accounted.

    Attributes:
        usable: The rows so far that continue a segment: joint rows, or wrench rows if there are no joints.
    """

    def __init__(self, watched: Watched | None = None, joints: Sequence[str] = ()) -> None:
        watched = watched or Watched({}, period=0.0)
        self.usable = 0
        self._seen = 0
        self._finished = self._has_joints = False
        self._log = ProblemLog()
        self._coverage = Coverage(joints, watched)
        self._units = UnitCheck(joints, watched)
        self._restamper = Restamper(self._log, watched.period, "bunched_stamps")
        self._screen = RowScreen(self._log, watched.resends)
        self._stamps = StampCheck(self._log, "joint")
        self._wrench_restamper = Restamper(self._log, watched.wrench_period, "wrench_bunched_stamps")
        self._wrench_screen = WrenchScreen(self._log)
        self._wrench_stamps = StampCheck(self._log, "wrench")

    def feed(self, block: Samples) -> Checked:
        """Check the next block. A few doubtful rows may be held back until the next."""
        self._has_joints = bool(block.joints)
        joints, starts = self._check_joints(
            Samples(block.time, block.joints, block.position, block.velocity, block.effort)
        )
        wrench, wrench_time, wrench_starts = block.wrench, block.wrench_time, _NO_ROWS
        if wrench is not None and len(wrench):
            rows, wrench_starts = self._check_wrench(Samples(block.stamps("wrench"), (), wrench=wrench))
            wrench, wrench_time = rows.wrench, rows.time
        counted = starts if block.joints else wrench_starts
        self._seen += len(block.stamps("position" if block.joints else "wrench"))
        self.usable += len(counted) - int(np.count_nonzero(counted))
        samples = Samples(
            joints.time, block.joints, joints.position, joints.velocity, joints.effort, wrench, wrench_time
        )
        return Checked(samples, starts, wrench_starts)

    @property
    def judged(self) -> JudgedTime:
        """For how long each watched signal has been usable."""
        return self._coverage.judged

    def release(self) -> Checked | None:
        """The joint rows that are still held back at the end of a log. Only their stamps are checked."""
        if not (held := self._screen.release()):
            return None
        keep = np.ones(len(held), bool)
        starts = self._stamps.select(np.array(held.time, float), keep, keep.copy(), ~keep)
        self.usable += len(starts) - int(np.count_nonzero(starts))
        return Checked(held.take(keep, slice(0)), starts, _NO_ROWS)

    def finish(self) -> None:
        """Mark the end of the stream, after which too little data is a problem too."""
        self._finished = True

    @property
    def problems(self) -> list[Problem]:
        """One for each kind of defect so far."""
        log = deepcopy(self._log)
        self._screen.report_rest(log)
        if (self._finished or self._seen >= PATIENCE_ROWS) and self.usable <= LEAST_USABLE * self._seen:
            cause = (
                f"only {self.usable:,} of {self._seen:,} rows can be judged" if self._seen else "no rows came"
            )
            log.add("no_data", cause, count=self._seen - self.usable, fatal=True)
        elif (self._stamps if self._has_joints else self._wrench_stamps).stalled_seconds >= LOST_AFTER:
            log.add(
                "no_clock", "the stamps have stopped, so the rows since then cannot be judged", fatal=True
            )
        problems = self._units.problems + log.problems()
        return [problem for problem in problems if not any(_echoes(problem, other) for other in problems)]

    def _check_joints(self, block: Samples) -> tuple[Samples, Mask]:
        if not block.joints or not len(block := self._restamper.feed(block)):
            return block.take(slice(0), slice(0)), _NO_ROWS
        block, time, rows, keep, changed, broken, redundant = self._screen.screen(block)
        starts = self._stamps.select(time, keep, changed, broken)
        self._coverage.joints.add(time, rows, keep, redundant)
        if len(starts) < len(time):
            block, time, rows = block.take(keep, slice(0)), time[keep], rows[keep]
        self._units.add(time, rows)
        return block, starts

    def _check_wrench(self, block: Samples) -> tuple[Samples, Mask]:
        if not len(block := self._wrench_restamper.feed(block)):
            return block, _NO_ROWS
        time, wrench = np.array(block.time, float), np.array(block.wrench, float, order="C")
        joints = self._screen if self._has_joints else None
        keep, changed, broken = self._wrench_screen.screen(time, wrench, joints)
        starts = self._wrench_stamps.select(time, keep, changed, broken)
        self._coverage.wrench.add(time, wrench[:, None], keep, keep)
        return (block if len(starts) == len(time) else block.take(keep, keep)), starts


def _echoes(wrench: Problem, joints: Problem) -> bool:
    """Whether two problems are one: where joints and wrench share their rows, they share the defects."""
    return wrench.kind == f"wrench_{joints.kind}" and (
        wrench.time == joints.time or wrench.count == joints.count
    )
