"""One pass over the healthy runs: counts false alarms, and keeps the monitor's state at random moments."""

from collections.abc import Sequence
from copy import deepcopy
from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np

from bench.core.errors import InputError
from bench.core.findings import Finding, Problem
from bench.core.progress import track
from bench.core.samples import Array, Samples
from bench.diagnosis.intake import SHORT_GAP
from bench.diagnosis.protocol import Monitor
from bench.diagnosis.stream import StreamGuard
from bench.experiments.detectability.holdout import HeldOut
from bench.experiments.detectability.settings import SETTLE
from bench.faults.fault import STAMP_TOLERANCE

FIRST_LOOK = 0.25
"""Seconds. Most findings come within this time, which spares their trials the rest."""


@dataclass(frozen=True, eq=False)
class Moment:
    """Where a trial begins.

    Attributes:
        start: The stamp at which the fault starts.
        monitor: The monitor as it was just before. A trial works on a copy.
        blocks: The healthy samples that follow, for as long as the monitor is given.
        speeds: How fast each joint moves at first, shape (J,).
    """

    start: float
    monitor: Monitor
    blocks: tuple[Samples, ...]
    speeds: Array


@dataclass
class Survey:
    """What the healthy runs showed."""

    moments: list[Moment] = field(default_factory=list)
    false_alarms: list[tuple[str, Finding]] = field(default_factory=list)
    seconds: float = 0.0


def survey(runs: Sequence[HeldOut], count: int, within: float, rng: np.random.Generator) -> Survey:
    """Judge the runs, and keep ``count`` moments, drawn evenly from all that leave ``within`` seconds."""
    segments = [_segments(each) for each in runs]
    room = [
        (index, segment, _clock(segment)[_can_start(_clock(segment), within)])
        for index, pieces in enumerate(segments)
        for segment in pieces
    ]
    edges = np.cumsum([0, *(len(starts) for *_, starts in room)])
    if not edges[-1]:
        raise InputError(
            f"a trial needs {SETTLE + within:g} s without a gap, and nothing that can be scored is so long; "
            "give longer logs, or a shorter 'within'",
            runs[0].name,
        )
    chosen = np.sort(rng.choice(edges[-1], min(count, edges[-1]), replace=False))
    result = Survey(seconds=sum(float(np.ptp(_clock(segment))) for _, segment, _ in room))
    for index, each in enumerate(track(runs, "Judging healthy runs", len(runs))):
        monitor = each.model.monitor()
        for place, (owner, segment, starts) in enumerate(room):
            if owner == index:
                own = chosen[(chosen >= edges[place]) & (chosen < edges[place + 1])] - edges[place]
                result.moments += _play(monitor, segment, starts[own], within)
        monitor.finish()
        _refuse_fatal(monitor.problems, each.name)
        result.false_alarms += [(each.name, finding) for finding in monitor.findings]
    rng.shuffle(result.moments)  # type: ignore[arg-type]
    return result


def _segments(held_out: HeldOut) -> list[Samples]:
    """The run's usable rows, cut where the stream breaks, so that stamps ascend in each piece."""
    guard = StreamGuard()
    run, starts, wrench_starts = guard.feed(held_out.run)
    guard.finish()
    _refuse_fatal(guard.problems, held_out.name)
    if not len(run):
        edges = [*np.flatnonzero(wrench_starts), None]
        return [run.take(slice(0), slice(*span)) for span in pairwise(edges)]
    steps = np.diff(run.time, prepend=-np.inf)
    restarts = starts & ((steps <= 0) | (steps >= SHORT_GAP))
    pieces = []
    wrench_time = run.stamps("wrench")
    for span in pairwise([*np.flatnonzero(restarts), None]):
        time = run.time[slice(*span)]
        inside = np.flatnonzero((wrench_time >= time[0]) & (wrench_time <= time[-1]))
        # In a log that loops, several laps match: keep each stamp once, in order.
        pieces.append(run.take(slice(*span), inside[np.unique(wrench_time[inside], return_index=True)[1]]))
    return pieces


def _refuse_fatal(problems: Sequence[Problem], name: str) -> None:
    for problem in problems:
        if problem.fatal:
            raise InputError(f"it cannot serve as a healthy log: {problem.message}", name)


def _clock(segment: Samples) -> Array:
    return segment.time if len(segment) else segment.stamps("wrench")


def _can_start(clock: Array, within: float) -> np.ndarray:
    return (clock >= clock[0] + SETTLE) & (clock <= clock[-1] - within)


def _play(monitor: Monitor, segment: Samples, starts: Array, within: float) -> list[Moment]:
    """Feed a segment, stopping at each start. A moment that a false alarm follows is dropped."""
    moments = []
    for previous, start in pairwise([-np.inf, *starts.tolist()]):
        monitor.feed(segment.between(previous, start))
        middle, end = start + min(FIRST_LOOK, within), start + within + STAMP_TOLERANCE
        blocks = (segment.between(start, middle), segment.between(middle, end))
        moments.append(Moment(start, deepcopy(monitor), blocks, _speeds(blocks[0])))
    monitor.feed(segment.between(starts[-1] if len(starts) else -np.inf))
    alarms = [finding.time for finding in monitor.findings]
    return [each for each in moments if not any(0 <= time - each.start <= within for time in alarms)]


def _speeds(block: Samples) -> Array:
    if block.position is not None and len(block) > 1:
        return np.nan_to_num(np.abs(block.position[-1] - block.position[0]) / np.ptp(block.time))
    if block.velocity is not None and len(block):
        return np.nan_to_num(np.abs(block.velocity.mean(axis=0)))
    return np.zeros(len(block.joints))
