"""Screens the wrench rows of a stream."""

import numpy as np

from bench.core.problems import ProblemLog
from bench.core.samples import WRENCH_AXES, Array, Samples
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

    def screen(self, block: Samples, joints: RowScreen | None) -> tuple[Mask, Mask, Mask]:
        """Which rows to keep, which differ from the row before, and which follow a skipped one.

        A dead row is skipped where the ``joints`` were lost too: one lost connection is not a broken force
        sensor as well.
        """
        time, channels = block.time, np.concatenate((self._last, block.signals["wrench"])).T.copy()
        self._last = channels.T[-1:].copy()
        changed = (channels[:, 1:] != channels[:, :-1]).any(axis=0)
        sizes = np.fmax.reduce(np.abs(channels), axis=0)
        size = sizes[1:]
        keep = (size < ABSURD) & (np.abs(time) < LATEST_STAMP)
        if not (keep & changed & (size > 0)).all():
            keep |= np.isnan(size) & (np.abs(time) < LATEST_STAMP) & (joints is not None)
            self._report_corrupt(time[~keep])
            self._report_zeros(time, sizes)
            if joints and len(dead := np.flatnonzero(~changed | np.isnan(size))):
                keep[dead[joints.in_outage(time[dead])]] = False
        else:
            self._heard = True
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
