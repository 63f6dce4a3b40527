"""Counts the false alarms on healthy runs, and draws the moments at which faults are tried."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from bench.core.errors import InputError
from bench.core.findings import Finding
from bench.core.progress import track
from bench.core.samples import Array, Samples
from bench.diagnosis.protocol import Model, Monitor
from bench.experiments.detectability.holdout import HeldOut
from bench.experiments.detectability.settings import SETTLE, WITHIN
from bench.faults.fault import STAMP_TOLERANCE
from bench.stream.guard import StreamGuard
from bench.stream.intake import SHORT_GAP

FIRST_LOOK = 0.25
"""Seconds. Most findings come within this time, which spares their trials the rest."""


@dataclass(frozen=True, eq=False)
class Moment:
    """Where a trial begins: at the stamp ``start`` of a segment, with ``within`` seconds to go."""

    model: Model
    segment: Samples
    start: float
    within: float

    @property
    def end(self) -> float:
        return self.start + self.within + STAMP_TOLERANCE

    @property
    def blocks(self) -> tuple[Samples, Samples]:
        """The healthy samples of the trial: a first look, and the rest."""
        middle = self.start + min(FIRST_LOOK, self.within)
        return self.segment.between(self.start, middle), self.segment.between(middle, self.end)

    def warm_monitor(self) -> Monitor:
        """A monitor that has heard what came just before. An older one may hold back after an alarm."""
        monitor = self.model.monitor()
        monitor.feed(self.segment.between(self.start - SETTLE, self.start))
        return monitor

    def is_quiet(self) -> bool:
        """Whether the healthy signals raise no finding here, which a trial would take for its own."""
        return not self.model.monitor().feed(self.segment.between(self.start - SETTLE, self.end))

    def speed(self, joint: str) -> float:
        """How fast the joint moves at first."""
        block = self.blocks[0]
        column = block.joints.index(joint)
        if block.position is not None and len(block) > 1:
            speed = (block.position[-1, column] - block.position[0, column]) / np.ptp(block.time)
        else:
            speed = 0.0 if block.velocity is None else block.velocity[0, column]
        return abs(float(np.nan_to_num(speed)))


@dataclass(frozen=True, eq=False)
class Survey:
    """What the healthy runs showed, in how many seconds. Each false alarm comes with its run's name."""

    moments: list[Moment]
    false_alarms: list[tuple[str, Finding]]
    seconds: float

    @property
    def within(self) -> float:
        return self.moments[0].within


def survey(runs: Sequence[HeldOut], count: int, within: float | None, rng: np.random.Generator) -> Survey:
    """Judge the runs, and draw up to ``count`` moments evenly from all that leave ``within`` seconds."""
    false_alarms = [
        (each.name, finding)
        for each in track(runs, "Judging healthy runs", len(runs))
        for finding in _judge(each)
    ]
    segments = [replace(each, run=segment) for each in runs for segment in _segments(each.run)]
    clocks = [each.run.time if len(each.run) else each.run.stamps("wrench") for each in segments]
    settle, within = _timing([float(np.ptp(clock)) for clock in clocks], within)
    room = [clock[(clock >= clock[0] + settle) & (clock <= clock[-1] - within)] for clock in clocks]
    starts, owners = np.concatenate(room), np.repeat(range(len(room)), list(map(len, room)))
    if not len(starts):
        raise InputError(
            f"a trial needs {settle + within:.3g} s without a gap, and no log that is scored is so long; "
            "give longer logs, or a shorter 'within'",
            runs[0].name,
        )
    chosen = rng.choice(len(starts), min(count, len(starts)), replace=False)
    starts, owners = starts[chosen], owners[chosen]
    kept = {owner: _around(segments[owner].run, starts[owners == owner], within) for owner in set(owners)}
    drawn = (
        Moment(segments[owner].model, kept[owner], float(start), within)
        for owner, start in zip(owners, starts, strict=True)
    )
    if not (moments := [moment for moment in drawn if moment.is_quiet()]):
        message = "the monitor alarms wherever a fault could be tried: check the log with 'bench diagnose'"
        raise InputError(message, runs[0].name)
    return Survey(moments, false_alarms, sum(float(np.ptp(clock)) for clock in clocks))


def _timing(lengths: Sequence[float], within: float | None) -> tuple[float, float]:
    """The seconds before a trial and in it. Short cycles get a quarter and a half of their length."""
    ordered = np.sort(lengths)
    typical = float(ordered[np.searchsorted(ordered.cumsum(), ordered.sum() / 2)])
    return min(SETTLE, typical / 4), within or min(WITHIN, float(f"{typical / 2:.2g}"))


def _judge(held_out: HeldOut) -> list[Finding]:
    monitor = held_out.model.monitor()
    monitor.feed(held_out.run)
    monitor.finish()
    for problem in monitor.problems:
        if problem.fatal:
            raise InputError(f"it cannot serve as a healthy log: {problem.message}", held_out.name)
    return monitor.findings


def _around(segment: Samples, starts: Array, within: float) -> Samples:
    """Only the rows that trials at ``starts`` read, because they travel to each worker."""
    opens, closes = np.sort(starts) - SETTLE, np.sort(starts) + within + STAMP_TOLERANCE
    joint_rows, wrench_rows = (
        opens.searchsorted(stamps, "right") > closes.searchsorted(stamps)
        for stamps in (segment.time, segment.stamps("wrench"))
    )
    return segment.take(joint_rows, wrench_rows)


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
