"""Counts the false alarms on healthy runs, and prepares a monitor at random moments of them."""

from collections.abc import Sequence
from copy import deepcopy
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from bench.core.errors import InputError
from bench.core.findings import Finding
from bench.core.progress import track
from bench.core.samples import Array, Samples
from bench.diagnosis.intake import SHORT_GAP
from bench.diagnosis.protocol import Monitor
from bench.diagnosis.stream import StreamGuard
from bench.experiments.detectability.holdout import HeldOut
from bench.experiments.detectability.settings import SETTLE
from bench.faults.fault import STAMP_TOLERANCE

WARM_UP = 12.0
"""The most seconds that a monitor is fed before a trial: longer than any of its windows."""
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


@dataclass(frozen=True, eq=False)
class Survey:
    """What the healthy runs showed, in how many seconds. Each false alarm comes with its run's name."""

    moments: list[Moment]
    false_alarms: list[tuple[str, Finding]]
    seconds: float


def survey(runs: Sequence[HeldOut], count: int, within: float, rng: np.random.Generator) -> Survey:
    """Judge the runs, and draw up to ``count`` moments evenly from all that leave ``within`` seconds."""
    false_alarms = [
        (each.name, finding)
        for each in track(runs, "Judging healthy runs", len(runs))
        for finding in _judge(each)
    ]
    segments = [replace(each, run=segment) for each in runs for segment in _segments(each.run)]
    clocks = [each.run.time if len(each.run) else each.run.stamps("wrench") for each in segments]
    room = [clock[(clock >= clock[0] + SETTLE) & (clock <= clock[-1] - within)] for clock in clocks]
    starts, owners = np.concatenate(room), np.repeat(range(len(room)), list(map(len, room)))
    if not len(starts):
        raise InputError(
            f"a trial needs {SETTLE + within:g} s without a gap, and nothing that can be scored is so long; "
            "give longer logs, or a shorter 'within'",
            runs[0].name,
        )
    chosen = rng.choice(len(starts), min(count, len(starts)), replace=False)
    moments = [_moment(segments[owners[index]], float(starts[index]), within) for index in chosen]
    if not any(moments):
        message = "the monitor alarms wherever a fault could be tried: check the log with 'bench diagnose'"
        raise InputError(message, runs[0].name)
    return Survey(list(filter(None, moments)), false_alarms, sum(float(np.ptp(clock)) for clock in clocks))


def _judge(held_out: HeldOut) -> list[Finding]:
    monitor = held_out.model.monitor()
    monitor.feed(held_out.run)
    monitor.finish()
    for problem in monitor.problems:
        if problem.fatal:
            raise InputError(f"it cannot serve as a healthy log: {problem.message}", held_out.name)
    return monitor.findings


def _moment(held_out: HeldOut, start: float, within: float) -> Moment | None:
    """None if the healthy signals raise a finding here, which a trial would take for its own.

    The monitor is new, because one that has alarmed earlier holds back further findings on those joints.
    """
    segment, monitor = held_out.run, held_out.model.monitor()
    middle, end = start + min(FIRST_LOOK, within), start + within + STAMP_TOLERANCE
    if monitor.feed(segment.between(start - WARM_UP, start)) or deepcopy(monitor).feed(
        segment.between(start, end)
    ):
        return None
    blocks = (segment.between(start, middle), segment.between(middle, end))
    return Moment(start, monitor, blocks, _speeds(blocks[0]))


def _segments(recorded: Samples) -> list[Samples]:
    """The run's usable rows, cut where the stream breaks, so that stamps ascend in each piece."""
    run, starts, wrench_starts = StreamGuard().feed(recorded)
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


def _speeds(block: Samples) -> Array:
    if block.position is not None and len(block) > 1:
        return np.nan_to_num(np.abs(block.position[-1] - block.position[0]) / np.ptp(block.time))
    if block.velocity is not None and len(block):
        return np.nan_to_num(np.abs(block.velocity.mean(axis=0)))
    return np.zeros(len(block.joints))
