"""Turns any blocks of a stream into clean pieces with the monitor's joints, cut where the stream breaks."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from bench.core.errors import InputError
from bench.core.samples import JOINT_SIGNALS, Array, Samples
from bench.stream.expected import Watched
from bench.stream.guard import StreamGuard
from bench.stream.judged import JudgedTime

SHORT_GAP = 0.06
"""A segment carries on across a gap of fewer seconds than this."""


class Piece(NamedTuple):
    """Rows of one segment, with ascending stamps.

    Attributes:
        starts: Whether rows were lost before each joint row, shape (N,).
        restarts: Whether the piece begins a segment.
    """

    samples: Samples
    starts: np.ndarray
    restarts: bool


class Intake:
    """Serves calibration and the monitor alike. With no ``joints``, the wrench's rows stand in for theirs."""

    def __init__(self, joints: Sequence[str], watched: Watched | None = None) -> None:
        self.joints = tuple(joints)
        self.guard = StreamGuard(watched, self.joints)
        self._last_stamp = -np.inf

    @property
    def judged(self) -> JudgedTime:
        """For how long each of the ``watched`` signals has been usable."""
        return self.guard.judged

    def pieces(self, block: Samples) -> Iterator[Piece]:
        """Check the next block. A piece may hold wrench rows alone."""
        samples, starts, wrench_starts = self.guard.feed(self._with_own_joints(block))
        if not self.joints and samples.wrench is not None:
            samples, starts = replace(samples, time=samples.stamps("wrench")), wrench_starts
        previous, time = self._last_stamp, samples.time
        self._last_stamp = time[-1] if len(time) else previous
        if not (np.count_nonzero(starts) or np.count_nonzero(wrench_starts)):
            yield Piece(samples, starts, False)
            return
        steps = np.diff(time, prepend=previous)
        restarts = starts & ~((steps > 0) & (steps < SHORT_GAP))
        # Each rewind of the clock takes the wrench rows up to their own next rewind with it.
        wrench_spans = _spans(np.diff(samples.stamps("wrench"), prepend=-np.inf) <= 0)
        for index, rows in enumerate(_spans(restarts)):
            rewound = index == 0 or steps[rows.start] <= 0
            wrench_rows = wrench_spans.pop(0) if rewound and wrench_spans else slice(0)
            yield Piece(samples.take(rows, wrench_rows), starts[rows], bool(restarts[rows][:1].any()))
        if samples.wrench is not None:
            yield from (Piece(samples.take(slice(0), rows), starts[:0], False) for rows in wrench_spans)

    def _with_own_joints(self, block: Samples) -> Samples:
        if block.joints == self.joints:
            return block
        if not self.joints or not len(block):
            return Samples(block.time[:0], self.joints, wrench=block.wrench, wrench_time=block.wrench_time)
        if missing := [joint for joint in self.joints if joint not in block.joints]:
            raise InputError(
                f"the samples lack {', '.join(missing)}; their joints are {', '.join(block.joints)}"
            )
        order = [block.joints.index(joint) for joint in self.joints]
        signals: dict[str, Array] = {
            name: values[:, order] for name, values in block.signals.items() if name in JOINT_SIGNALS
        }
        return replace(block, joints=self.joints, **signals)


def _spans(begins: np.ndarray) -> list[slice]:
    edges = [0, *(np.flatnonzero(begins[1:]) + 1).tolist(), len(begins)]
    return [slice(*pair) for pair in pairwise(edges)]
