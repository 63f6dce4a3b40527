"""Screens the joint rows of a stream, and gathers those that it skips into outages."""

import math
from collections import deque
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from bench.core.jit import kernel, subroutine
from bench.core.problems import ProblemLog
from bench.core.samples import JOINT_SIGNALS, Array, Samples, concatenate
from bench.stream.defects import ABSURD, Defect, Memory, classify
from bench.stream.expected import FROZEN_AFTER
from bench.stream.stamps import LATEST_STAMP, LOST_AFTER, Mask

FROZEN_ROWS = 3
"""Fewer identical rows than this are resent, not frozen, however slow the stream is."""
MOST_OUTAGES = 4096
"""So many are remembered, to judge the wrench rows of the same instants."""

_CAUSES = {
    "corrupt_rows": "rows hold NaN, absurd values or garbage, and were skipped",
    "two_publishers": "rows of zeros or of another pose conflict with the real ones, and were skipped; "
    "a second publisher (joint_state_publisher?) sends the same joints",
    "frozen": "every value froze in mid-motion while stamps advanced, as when a driver loses its connection",
    "resent_rows": "the driver sent the same values again under a new stamp while the arm moved",
}
_KINDS = {Defect.CORRUPT: "corrupt_rows", Defect.FOREIGN: "two_publishers", Defect.REPEATED: "frozen"}
_PROGRESS = np.dtype(
    [(name, int) for name in ("seen", "defect", "first_row", "rows", "resent")]
    + [(name, float) for name in ("start", "seconds", "skipped_from", "end", "first_resend")]
)


class Outage(NamedTuple):
    """Consecutive rows with one defect.

    Attributes:
        first_row: Counted from the stream's first row.
        seconds: For how long its rows kept coming.
        skipped_from: The stamp from which its rows were skipped. The first few repeats of a row are kept.
        end: The stamp of the row after it; infinite while it lasts.
    """

    defect: int
    first_row: int
    rows: int
    start: float
    seconds: float
    skipped_from: float
    end: float


class Screened(NamedTuple):
    """The rows that have been decided, with masks of shape (N,).

    Attributes:
        time: The stamps of ``samples``, as an array that kernels take.
        rows: Their positions, velocities and efforts, shape (N, 3, J).
        changed: Whether a row differs from the one before.
        broken: Whether it must start a segment.
        redundant: Whether it is skipped without any loss: it is a copy, or another publisher's.
    """

    samples: Samples
    time: Array
    rows: Array
    keep: Mask
    changed: Mask
    broken: Mask
    redundant: Mask


class RowScreen:
    """Causal, but a doubtful row is held back until the few rows after it have come.

    Args:
        resends: For how many seconds a row that is sent again is kept.
    """

    def __init__(self, problems: ProblemLog, resends: float) -> None:
        self._problems, self._resends = problems, resends
        self._closed: deque[Outage] = deque(maxlen=MOST_OUTAGES)
        self._progress = np.zeros(1, _PROGRESS)
        self._memory: Memory | None = None
        self._held: Samples | None = None
        self._absurd = (-1, "")

    def in_outage(self, time: Array) -> Mask:
        """Whether the joint rows of each instant were lost."""
        inside = np.zeros(len(time), dtype=bool)
        for outage in chain(self._open(), reversed(self._closed)):
            if outage.end < time.min():
                break
            if outage.defect != Defect.FOREIGN:
                inside |= (time >= outage.skipped_from) & (time < outage.end)
        return inside

    def screen(self, block: Samples) -> Screened:
        """Judge the next joint rows."""
        block = concatenate([self._held, block]) if self._held else block
        rows = np.empty((len(block), 3, len(block.joints)))
        for index, signal in enumerate(JOINT_SIGNALS):
            rows[:, index] = np.nan if (values := getattr(block, signal)) is None else values
        self._memory = self._memory or Memory.empty(len(block.joints))
        time, masks = np.array(block.time, float), np.zeros((4, len(rows)), bool)
        ended = np.empty(len(rows), _PROGRESS)
        decided, count = _screen(time, rows, self._resends, self._memory, self._progress, masks, ended)
        self._held = None
        if decided < len(rows):
            self._held = block.take(slice(decided, None), slice(0))
            block, time, rows = block.take(slice(decided), slice(0)), time[:decided], rows[:decided]
        if count or self._progress["defect"][0]:
            self._note_absurd(block, rows, int(self._progress["seen"][0]) - decided)
            for outage in map(_outage, ended[:count]):
                self._closed.append(outage)
                self._report(outage, self._problems)
        return Screened(block, time, rows, *masks[:, :decided])

    def release(self) -> Samples | None:
        """Give up the rows that still wait for later ones to vouch for them."""
        held, self._held = self._held, None
        return held

    def report_rest(self, problems: ProblemLog) -> None:
        """Note what has only been counted so far: the resent rows, and an outage that has not ended."""
        progress = self._progress[0]
        if progress["resent"]:
            first = float(progress["first_resend"])
            place = f"first at t = {first:.3f} s"
            problems.add("resent_rows", _CAUSES["resent_rows"], place, time=first, count=progress["resent"])
        for outage in self._open():
            self._report(outage, problems)

    def _open(self) -> list[Outage]:
        progress = self._progress[0]
        is_open = progress["defect"] and not math.isnan(progress["skipped_from"])
        return [_outage(progress)._replace(end=np.inf)] if is_open else []

    def _note_absurd(self, block: Samples, rows: Array, first_row: int) -> None:
        """Remember which channel was absurd, where it was the only one of its row."""
        absurd = abs(rows) >= ABSURD
        lone = np.flatnonzero(absurd.sum(axis=(1, 2)) == 1)
        if len(lone) and self._absurd[0] < 0:
            signal, joint = np.argwhere(absurd[lone[0]])[0]
            what = f"the {JOINT_SIGNALS[signal]} of {block.joints[joint]}"
            self._absurd = (first_row + int(lone[0]), f"{what} reads {rows[lone[0], signal, joint]:.3g}")

    def _report(self, outage: Outage, problems: ProblemLog) -> None:
        kind = _KINDS[Defect(outage.defect)]
        if kind == "frozen" and not _is_frozen(outage.seconds, outage.rows):
            return
        first, last = outage.first_row + 1, outage.first_row + outage.rows
        time = outage.start if abs(outage.start) < LATEST_STAMP else None
        place = f"row {first}" if first == last else f"rows {first} to {last}"
        place += "" if time is None else f" (t = {time:.3f} s)"
        place += f", where {self._absurd[1]}" if first - 1 <= self._absurd[0] < last else ""
        fatal = kind == "frozen" or (outage.seconds >= LOST_AFTER and outage.end == np.inf)
        problems.add(kind, _CAUSES[kind], place, time=time, count=outage.rows, fatal=fatal)


def _outage(progress: np.void) -> Outage:
    return Outage._make(progress[name].item() for name in Outage._fields)


@kernel(allocates=False)
def _screen(
    time: Array,
    rows: Array,
    resends: float,
    memory: Memory,
    state: np.ndarray,
    masks: Mask,
    ended: np.ndarray,
) -> tuple[int, int]:
    """Fill in the ``masks`` of `Screened`, and put a copy of the ``state`` in ``ended`` as each outage ends.

    Returns how many rows could be decided, and how many outages ended in them.
    """
    keep, changed, broken, redundant = masks[0], masks[1], masks[2], masks[3]
    progress, count = state[0], 0
    for index in range(len(time)):
        now, before = time[index], memory.flags[0].time
        defect, changed[index], leaves_zeros = classify(time, rows, index, memory)
        if defect == Defect.UNDECIDED:
            return index, count
        if progress.defect != defect.value:
            broken[index], progress.end = _close(progress), min(now, LATEST_STAMP)
            if progress.defect and not math.isnan(progress.skipped_from):
                ended[count] = progress
                count += 1
            progress.defect, progress.first_row, progress.rows = defect.value, progress.seen, 0
            progress.start = now if abs(now) < LATEST_STAMP else before
            progress.seconds, progress.skipped_from = 0.0, np.nan
        if 0 < now - before < LOST_AFTER:
            progress.seconds += min(now - before, FROZEN_AFTER / 2)  # a gap is not a freeze
        progress.seen += 1
        progress.rows += 1
        repeated = defect == Defect.REPEATED
        tolerated = progress.seconds <= resends or (resends >= FROZEN_AFTER and progress.rows < FROZEN_ROWS)
        keep[index] = defect == Defect.NONE or (repeated and tolerated)
        broken[index] |= leaves_zeros
        redundant[index] = repeated or defect == Defect.FOREIGN
        if not keep[index] and math.isnan(progress.skipped_from):
            progress.skipped_from = now if repeated else progress.start
    return len(time), count


@subroutine
def _close(progress: Any) -> bool:
    """End the outage in ``progress``, if there is one. Returns whether the stream must restart."""
    repeated = progress.defect == Defect.REPEATED.value
    frozen = repeated and _is_frozen(progress.seconds, progress.rows)
    if repeated and not frozen:
        progress.first_resend = progress.first_resend if progress.resent else progress.start
        progress.resent += progress.rows
    return frozen or progress.defect == Defect.CORRUPT.value


@subroutine
def _is_frozen(seconds: float, rows: int) -> bool:
    return seconds > FROZEN_AFTER and rows >= FROZEN_ROWS
