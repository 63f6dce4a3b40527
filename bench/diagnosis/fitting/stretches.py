"""Turns healthy runs into the clean, unbroken stretches that calibration learns from."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from bench.core.errors import InputError
from bench.core.findings import Problem
from bench.core.samples import Samples, concatenate
from bench.robots import Robot
from bench.stream.bunches import usual_period
from bench.stream.expected import Watched, spans_of
from bench.stream.intake import Intake, Piece
from bench.stream.judged import refusal

FEWEST_ROWS = 60
SHORTEST_SECONDS = 0.4
"""A segment with fewer rows, or a shorter one, is left out."""
MOST_ROWS = 400_000
"""Of longer data, stretches that are spread evenly over it are used, up to this many rows."""
STRETCH_ROWS = 25_000
OPENING_ROWS = 500
"""A run's period is estimated from its first blocks, once they hold this many rows."""
LONGEST_PERIOD = 0.9
"""Seconds. Stamps that are further apart are taken for milliseconds, unless the profile gives their unit."""


class Stretch(NamedTuple):
    """Part of one segment.

    Attributes:
        starts: For each joint row, whether rows were lost before it.
        run: The index of the run that it is from.
    """

    samples: Samples
    starts: np.ndarray
    run: int = 0

    def part(self, rows: slice) -> "Stretch":
        """Some of its joint rows, with the wrench rows of the same time."""
        time, stamps = self.samples.time[rows], self.samples.stamps("wrench")
        wrench_rows = slice(np.searchsorted(stamps, time[0]), np.searchsorted(stamps, time[-1], side="right"))
        return Stretch(self.samples.take(rows, wrench_rows), np.r_[True, self.starts[rows][1:]], self.run)

    @property
    def is_long_enough(self) -> bool:
        time = self.samples.time
        return len(time) >= FEWEST_ROWS and time[-1] - time[0] >= SHORTEST_SECONDS


def gather_stretches(
    runs: Iterable[Samples | Iterable[Samples]], robot: Robot | None, profile: Mapping[str, Any]
) -> tuple[list[Stretch], list[list[Problem]]]:
    """As many stretches as `MOST_ROWS` allows, evenly spread, and each run's problems."""
    problems: list[list[Problem]] = []
    kept: list[Stretch] = []
    stride = 1
    for index, stretch in enumerate(_stretches(runs, robot, profile, problems)):
        if index % stride == 0:
            kept.append(stretch)
        if sum(len(each.samples) for each in kept) > MOST_ROWS:
            kept, stride = kept[::2], 2 * stride
    if not kept:
        causes = "".join(f"; {each.message}" for each in chain(*problems) if each.fatal)
        raise InputError(
            f"too little to calibrate on: no unbroken stretch has {FEWEST_ROWS} usable rows and lasts "
            f"{SHORTEST_SECONDS:g} s{causes}"
        )
    return kept, problems


def opening_of(blocks: Iterator[Samples]) -> list[Samples]:
    """The first blocks of a stream, which hold `OPENING_ROWS` rows if it is that long."""
    opening, rows = [], 0
    for block in blocks:
        opening.append(block)
        if (rows := rows + len(block.stamps("position" if block.joints else "wrench"))) >= OPENING_ROWS:
            break
    return opening


def timing_of(opening: Samples, profile: Mapping[str, Any]) -> Watched:
    """The periods of a stream that begins so."""
    wrench_period = 0.0 if opening.wrench is None else usual_period(opening.stamps("wrench"))
    period = usual_period(opening.time) if opening.joints else wrench_period
    stated = "time_unit" in profile or "time_unit" in (profile.get("columns") or ()) or "rate" in profile
    if period > LONGEST_PERIOD and not stated:
        raise InputError(
            f"the stamps are {period:.4g} s apart; if they are in milliseconds, put `time_unit: ms` in the "
            "profile, and if the log is that slow, `time_unit: s`"
        )
    return Watched({}, period, wrench_period=wrench_period)


def _stretches(
    runs: Iterable[Samples | Iterable[Samples]],
    robot: Robot | None,
    profile: Mapping[str, Any],
    problems: list[list[Problem]],
) -> Iterator[Stretch]:
    """The runs' unbroken segments, cut into stretches of about `STRETCH_ROWS`. Adds to ``problems``."""
    joints: Sequence[str] | None = None
    for index, run in enumerate(runs):
        blocks = iter([run] if isinstance(run, Samples) else run)
        if not (opening := opening_of(blocks)):
            problems.append([])
            continue
        first = concatenate(opening)
        if joints is None:
            joints = robot.joints if robot and first.joints else first.joints
        intake = Intake(joints, replace(timing_of(first, profile), spans=spans_of(joints, robot, profile)))
        pieces: list[Piece] = []
        count = 0
        for piece in (piece for block in chain(opening, blocks) for piece in intake.pieces(block)):
            if piece.restarts or count >= 2 * STRETCH_ROWS:
                yield from _cut(pieces, index)
                pieces, count = [piece for piece in pieces[-1:] if not len(piece.samples)], 0
            pieces.append(piece)
            count += len(piece.samples)
        yield from _cut(pieces, index)
        problems.append(intake.guard.problems)
        out_of_range = (each for each in problems[-1] if each.kind == "out_of_range")
        if wrong := refusal(problems[-1]) or next(out_of_range, None):
            raise InputError(wrong.message)


def _cut(pieces: Sequence[Piece], run: int) -> Iterator[Stretch]:
    if not pieces:
        return
    samples = concatenate([piece.samples for piece in pieces])
    if samples.wrench is not None:
        order = np.argsort(samples.stamps("wrench"), kind="stable")
        samples = replace(samples, wrench=samples.wrench[order], wrench_time=samples.stamps("wrench")[order])
    whole = Stretch(samples, np.concatenate([piece.starts for piece in pieces]), run)
    if whole.is_long_enough:
        for rows in np.array_split(np.arange(len(samples)), max(1, len(samples) // STRETCH_ROWS)):
            yield whole.part(slice(rows[0], rows[-1] + 1))
