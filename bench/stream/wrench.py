"""Screens the wrench rows of a stream."""

import numpy as np

from bench.core.jit import kernel
from bench.core.problems import ProblemLog
from bench.core.samples import WRENCH_AXES, Array
from bench.stream.defects import ABSURD
from bench.stream.screening import RowScreen
from bench.stream.stamps import LATEST_STAMP, Mask


class WrenchScreen:
    """Skips corrupt rows, and names the spans of exact zeros that a driver sends when it has no wrench."""

    def __init__(self, problems: ProblemLog) -> None:
        self._problems = problems
        self._last = np.full((1, len(WRENCH_AXES)), np.nan)
        self._kept = True
        self._heard = False

    def screen(self, time: Array, wrench: Array, joints: RowScreen | None) -> tuple[Mask, Mask, Mask]:
        """Which rows to keep, which differ from the row before, and which follow a skipped one.

        A dead row is skipped where the ``joints`` were lost too: one lost connection is not a broken force
        sensor as well.
        """
        before, self._last = self._last, wrench[-1:].copy()
        if self._kept and _are_fresh(time, wrench, before):
            self._heard, keep = True, np.ones(len(time), bool)
            return keep, keep.copy(), ~keep
        channels = np.concatenate((before, wrench)).T.copy()
        changed = (channels[:, 1:] != channels[:, :-1]).any(axis=0)
        sizes = np.fmax.reduce(np.abs(channels), axis=0)
        missing = np.isnan(sizes[1:])
        keep = ((sizes[1:] < ABSURD) | (missing & (joints is not None))) & (np.abs(time) < LATEST_STAMP)
        self._report_corrupt(time[~keep])
        self._report_zeros(time, sizes)
        if joints and len(dead := np.flatnonzero(~changed | missing)):
            keep[dead[joints.in_outage(time[dead])]] = False
        broken = ~np.concatenate(([self._kept], keep[:-1]))
        self._kept = keep[-1]
        return keep, changed, broken

    def _report_corrupt(self, stamps: Array) -> None:
        for stamp in stamps.tolist():
            time = stamp if abs(stamp) < LATEST_STAMP else None
            place = "no stamp" if time is None else f"t = {time:.3f} s"
            self._problems.add(
                "wrench_corrupt_rows", "wrench rows hold NaN or absurd values", place, time=time
            )

    def _report_zeros(self, time: Array, sizes: Array) -> None:
        """``sizes`` begins with that of the row before. Zeros from the start are a wrench not provided."""
        heard = np.logical_or.accumulate(sizes[1:] > 0) | self._heard
        self._heard = bool(heard[-1])
        zero = (sizes[1:] == 0) & heard & (np.abs(time) < LATEST_STAMP)
        if zero.any():
            cause = "the wrench was exactly zero, which means that it was unavailable"
            self._problems.add("wrench_unavailable", cause, time=time[zero][0], count=int(zero.sum()))
            for stamp in time[zero & (sizes[:-1] != 0)].tolist():
                self._problems.add("wrench_unavailable", cause, f"from t = {stamp:.3f} s", count=0)


@kernel(allocates=False)
def _are_fresh(time: Array, wrench: Array, before: Array) -> bool:
    """Whether every row has a stamp and six plausible values, and is neither zeros nor the one before."""
    for row in range(len(time)):
        earlier = wrench[row - 1] if row else before[0]
        plausible, changed, given = abs(time[row]) < LATEST_STAMP, False, False
        for axis in range(len(earlier)):
            plausible &= abs(wrench[row, axis]) < ABSURD
            changed |= wrench[row, axis] != earlier[axis]
            given |= wrench[row, axis] != 0
        if not (plausible and changed and given):
            return False
    return True
