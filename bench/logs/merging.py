"""Joins messages that each hold only some of the joints into full rows."""

import numpy as np
from numpy.typing import NDArray

from bench.core.problems import ProblemLog
from bench.core.samples import Array

SHORTEST_SILENCE = 0.05
FIRST_SILENCE = 0.5
"""Seconds after which a joint counts as missing: at least, and until its rate is known."""
_SILENT_PERIODS = 3.5


class Merger:
    """Gives a row once every joint has been heard again, or has been silent for too long and reads NaN.

    A position that came in an earlier message is carried to the row's stamp along its velocity.
    """

    def __init__(self, joints: tuple[str, ...], log: ProblemLog) -> None:
        self._joints = joints
        self._log = log
        self._values = np.full((3, 1, len(joints)), np.nan)
        self._heard = np.full(len(joints), np.nan)
        self._period = np.full(len(joints), np.nan)
        self._start = np.nan
        self._fresh = 0  # a bit for each joint that has been heard since the last row
        self._row_time = np.nan

    @property
    def idle(self) -> bool:
        """Whether no message is waiting for the rest of its row."""
        return not self._fresh

    @np.errstate(invalid="ignore", over="ignore")
    def pass_whole(self, time: Array) -> None:
        """Take note of messages with these stamps that held every joint, and so needed no merging."""
        self._period = time[-1] - (self._heard if len(time) == 1 else np.full(len(self._joints), time[-2]))
        self._heard = np.full(len(self._joints), time[-1])
        self._values = np.full_like(self._values, np.nan)
        self._row_time = time[-1]

    @np.errstate(invalid="ignore", over="ignore")  # corrupt rows pass through, for the guard to name
    def merge(self, time: Array, values: Array, present: NDArray[np.bool_]) -> tuple[Array, Array]:
        """Stamps (R,) and values (3, R, J) of the rows that some more messages complete.

        Args:
            time: The messages' stamps, shape (N,).
            values: Their position, velocity and effort, shape (3, N, J).
            present: The joints that each holds, shape (N, J).
        """
        if not len(time):
            return time, values
        self._start = time[0] if np.isnan(self._start) else self._start
        columns = np.arange(len(self._joints))
        # Row 0 stands for all earlier messages; `latest` is the row in which each joint was last heard.
        latest = np.maximum.accumulate(np.where(present, np.arange(1, len(time) + 1)[:, None], 0))
        heard = np.vstack([self._heard, np.broadcast_to(time[:, None], present.shape)])[latest, columns]
        steps = np.diff(np.vstack([self._heard, heard]), axis=0)
        period = np.vstack([self._period, steps])[latest, columns]
        age = time[:, None] - np.where(np.isnan(heard), self._start, heard)
        patience = np.where(
            np.isnan(period), FIRST_SILENCE, np.maximum(_SILENT_PERIODS * period, SHORTEST_SILENCE)
        )
        silent = np.abs(age) > patience
        rows = self._complete(time, present, silent)

        values = np.concatenate([self._values, values], axis=1)
        self._values, self._heard, self._period = values[:, latest[-1:], columns], heard[-1], period[-1]
        merged = values[:, latest[rows], columns]
        merged[0] += np.where(np.isfinite(merged[1]) & ~present[rows], merged[1] * age[rows], 0.0)
        merged[:, silent[rows]] = np.nan
        self._report(time[rows], silent[rows])
        return time[rows], merged

    def _complete(self, time: Array, present: NDArray[np.bool_], silent: NDArray[np.bool_]) -> list[int]:
        """The messages after which no joint is awaited."""
        everyone = 2 ** len(self._joints) - 1
        rows = []
        for row, (stamp, held, absent) in enumerate(
            zip(time.tolist(), _bits(present), _bits(silent), strict=True)
        ):
            if stamp == self._row_time and held != everyone:
                # The rest of an instant whose row is out: dropping it brings rows in step with instants.
                self._row_time = np.nan
                continue
            self._fresh |= held
            if self._fresh | absent == everyone:
                self._fresh, self._row_time = 0, stamp
                rows.append(row)
        return rows

    def _report(self, time: Array, silent: NDArray[np.bool_]) -> None:
        for column in np.flatnonzero(silent.any(axis=0)):
            rows = np.flatnonzero(silent[:, column])
            cause = "some joints stopped coming while others went on"
            self._log.add("missing_joints", cause, self._joints[column], time=time[rows[0]], count=len(rows))


def _bits(mask: NDArray[np.bool_]) -> list[int]:
    """Each row as an integer with a bit for each column."""
    weights = np.array(
        [1 << bit for bit in range(mask.shape[1])], dtype=int if mask.shape[1] < 63 else object
    )
    return (mask @ weights).tolist()
