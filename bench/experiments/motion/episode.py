"""One episode: the closed loop on its trajectory, under a monitor whose findings may stop it."""

import math
from collections.abc import Iterator, Sequence
from copy import deepcopy
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from bench.core.errors import RunError
from bench.core.exhibits import Section
from bench.core.findings import Event, Finding, Problem
from bench.core.samples import Samples, concatenate
from bench.core.seeds import stream
from bench.core.usercode import Code
from bench.diagnosis.protocol import Monitor
from bench.experiments.motion.control import Control
from bench.experiments.motion.results import EpisodeResult
from bench.experiments.motion.stamping import StampedMonitor
from bench.experiments.motion.tracking import Tracker
from bench.experiments.motion.truth import measure
from bench.experiments.scoring import DEADLINE
from bench.faults import Fault, Injector
from bench.faults.fault import STAMP_TOLERANCE
from bench.motion.control import Command, Controller, Setpoint
from bench.motion.trajectory import Reference, Trajectory
from bench.sim.closable import Closable
from bench.sim.loop import FOREVER, PAGE_TICKS, Loop
from bench.sim.plants import BulletPlant, Plant
from bench.sim.record import Block, Span, joined
from bench.sim.rig import Rig
from bench.sim.window import Window

BLOCK_TICKS = PAGE_TICKS
STANDSTILL_SECONDS = 0.25
"""A braked arm counts as stopped, and its episode ends, once it has stood still for this long."""
LONGEST_STOP = 5.0
"""Seconds. An episode ends this long after a stop even if the arm still moves."""
SHORTEST_LOOK, LONGEST_LOOK = 16, 256
"""Ticks in a block of `Episode.look_ahead`. Those past the finding are wasted, and most come soon."""


@dataclass(frozen=True, eq=False)
class Stage:
    """What a scenario's episodes share. It can be pickled, and reads no file."""

    rig: Rig
    trajectory: Trajectory
    seed: int
    control: Control

    def plan(self, index: int) -> Reference:
        """The planned motion of one episode."""
        return self.trajectory.plan(self.rig.robot, stream(self.seed, index, "trajectory"))

    def simulate(self, index: int, duration: float, faults: Sequence[Fault] = ()) -> Samples:
        """All that the sensors report in one episode.

        Raises:
            RunError: If the simulation diverges, or the healthy arm cannot follow its trajectory.
        """
        with Episode(self, index, duration, faults) as episode:
            blocks = [block.measured for block in episode.blocks()]
        if episode.failure:
            raise RunError(episode.failure)
        return concatenate(blocks)


class Episode(Closable):
    """One run of a stage, at its user's pace. Blocks of any length give the same results. Close it when done.

    Args:
        index: Picks the episode's random streams. Calibration takes the negative numbers.
        duration: Seconds. A stop ends the episode at standstill instead, be that sooner or later.
        faults: Those known at the outset.
        gui: Whether to open a window.
        controller: Takes the place of the stage's, from time 0. It returns a ``command``.
        knows_plan: False for a controller with a plan of its own, which is not lost by leaving the stage's.
        reference: Takes the place of the stage's trajectory.
        plant: Takes the place of the rig's arm in PyBullet. The episode closes it.
        monitor: It is fed every ``period`` seconds, until the end or a stop. Without a period, it is fed in
            long blocks and its own stamps stand, which suits only a causal monitor to which nothing reacts.
        metrics: The user's function of the episode's `Truth`.
        within: The seconds in which a fault must be reported to count.

    Attributes:
        ticks: How many ticks the duration holds.
        stopped_at: When the brakes came on, or None.
    """

    def __init__(
        self,
        stage: Stage,
        index: int,
        duration: float,
        faults: Sequence[Fault] = (),
        gui: bool = False,
        *,
        controller: Controller | None = None,
        command: Command = "effort",
        knows_plan: bool = True,
        reference: Reference | None = None,
        plant: Plant | None = None,
        monitor: Monitor | None = None,
        period: float | None = None,
        on_finding: Literal["continue", "stop"] = "continue",
        metrics: Code | None = None,
        within: float = DEADLINE,
    ) -> None:
        rig, control = stage.rig, stage.control
        self.stage, self.rig, self.index, self.ticks = stage, rig, index, round(duration * rig.rate)
        self.stopped_at: float | None = None
        self._is_custom = bool(controller or control.code)
        self._is_built_in = not (self._is_custom or plant)
        self._faults: tuple[Fault, ...] | None = tuple(faults)  # None once they have been changed by hand
        code = None if controller else control.code
        controller = control.driven(rig, controller, command) if controller else control.build(rig)
        injector = Injector(faults, rig.robot.joints, stage.seed, index, origin=0.0)
        self._window = Window(rig.robot, rig.built.obstacles) if gui else None
        self._loop = Loop(
            rig,
            plant or BulletPlant(rig.built, rig.rate),
            reference or stage.plan(index),
            injector,
            control.servo(rig),
            self.ticks,
            stage.seed,
            index,
        )
        self._loop.controller, self._loop.code = controller, code
        self._tracker = Tracker(rig, self.ticks, self._is_custom, knows_plan)
        self._stops_on_finding, self._metrics, self._within = on_finding == "stop", metrics, within
        self._monitor = monitor and StampedMonitor(monitor, rig.rate, period, self._stops_on_finding)
        self._end, self._next_check = self.ticks, self._monitor.period_ticks if self._monitor else FOREVER
        self._tracked = Span(self._loop.page, 0, 0)
        self._whole: list[Span] = []

    @property
    def time(self) -> float:
        """The stamp of the next tick, in seconds from the episode's start."""
        return self._loop.ticks / self.rig.rate

    @property
    def ticks_left(self) -> int:
        """At most this many ticks are still to run, unless a stop begins."""
        return 0 if self._loop.failure else self._end - self._loop.ticks

    @property
    def done(self) -> bool:
        """Whether the time is up, a stop is complete, or the loop has failed."""
        return self._loop.ticks >= self._end or self._loop.failure is not None

    @property
    def monitor(self) -> Monitor | None:
        return self._monitor.monitor if self._monitor else None

    @property
    def setpoint(self) -> Setpoint:
        """The plan for the next tick."""
        return Setpoint(*(values[0] for values in self._loop.reference(np.array([self.time]))))

    @property
    def events(self) -> list[Event]:
        """The ground truth of every fault, those still to come included, and of a collision."""
        if self.rig.built.obstacles:
            self._track()
        touched = self._tracker.first_contact
        contacts = [] if touched is None else [Event(touched, None, (), None, "contact")]
        return self._loop.injector.events + contacts

    @property
    def failure(self) -> str | None:
        """Why the episode says nothing about the monitor, or None."""
        self._track()
        return self._loop.failure.message if self._loop.failure else self._tracker.lost

    def advance(self, ticks: int = BLOCK_TICKS) -> Block:
        """Run this many ticks, or as many as are left. The episode must not be `done`."""
        loop, monitor, spans = self._loop, self._monitor, []
        while ticks > 0 and loop.ticks < self._end and not loop.failure:
            span = loop.advance(min(ticks, self._end - loop.ticks, self._next_check - loop.ticks))
            ticks -= span.stop - span.start
            spans.append(span)
            if span.page is not self._tracked.page:
                self._track()
                self._tracked = Span(span.page, 0, 0)
                if monitor:
                    monitor.limit_backlog()
            if monitor:
                monitor.add(span)
            if loop.ticks == self._next_check:
                self._check()
        if not spans:
            raise ValueError("there is no tick to run")
        if monitor and self.done:
            monitor.finish()
        block = Block(spans if len(spans) == 1 else joined(spans))
        if self._window and len(block):
            self._window.show(block.true.signals["position"][-1])
        return block

    def blocks(self, ticks: int = BLOCK_TICKS) -> Iterator[Block]:
        """Run to the end."""
        while not self.done:
            yield self.advance(ticks)

    def run(self) -> EpisodeResult:
        """Run to the end, and return the `result`."""
        self.look_ahead()
        while not self.done:
            self.advance()
        return self.result()

    def look_ahead(self) -> None:
        """Promise to change neither the faults nor the plan any more. It saves time, and changes no result.

        One call of the built-in monitor costs as much as tens of ticks. So a copy runs ahead in long blocks
        to find the first finding, and this episode feeds its monitor every period only from just before it.
        """
        monitor, faults = self._monitor, self._faults
        if not (monitor and monitor.can_skip and self._is_built_in and self.stopped_at is None):
            return
        if faults is None or not self._precedes(faults) or self.done:
            return
        with self._copy(faults) as scout:
            scout._next_check, scout._metrics, ticks = FOREVER, None, SHORTEST_LOOK
            assert scout._monitor
            while not (scout.done or scout._monitor.monitor.findings):
                scout.advance(ticks)
                scout._monitor.feed()
                ticks = min(2 * ticks, LONGEST_LOOK)
        first = min((finding.time for finding in scout._monitor.monitor.findings), default=scout.time)
        quiet = round(first * self.rig.rate) // monitor.period_ticks * monitor.period_ticks
        self._next_check = max(self._next_check, quiet)

    def inject(self, fault: Fault) -> None:
        """Add a fault whose ``start`` and ``end`` count from now. Raises `InputError` if it cannot act."""
        fault.check(self.rig.robot.joints, self.rig.sensors.signals)
        fault.check_robot(self.rig.robot)
        self._loop.before_faults_change()
        self._loop.injector.add(fault, self.time)
        self._faults = None

    def clear_faults(self) -> None:
        """End every fault now, and cancel those still to come."""
        self._loop.before_faults_change()
        self._loop.injector.clear(self.time)
        self._faults = None

    def follow(self, reference: Reference) -> None:
        """Take the setpoints from another plan, on the episode's clock, from the next tick on."""
        self._loop.follow(reference)

    def stop(self) -> None:
        """Brake the arm from the next tick on. The monitor's watch ends here. A second call does nothing."""
        if self.stopped_at is None:
            self._track()
            self.stopped_at = self._tracker.stopped_at = self.time
            self._loop.brake()
            if self._monitor:
                self._monitor.finish()
            self._end = self._loop.ticks + math.ceil(LONGEST_STOP * self.rig.rate)
            self._next_check = self._loop.ticks + math.ceil(STANDSTILL_SECONDS * self.rig.rate)

    def branch(self, faults: Sequence[Fault], duration: float | None = None) -> "Episode":
        """An independent copy that goes on with ``faults``, exactly as if it had had them from time 0.

        This episode must have run a tick and have no fault, and none of ``faults`` may have begun yet.
        ``duration`` may shorten the copy. The controller and the monitor are copied with `copy.deepcopy`.
        A closed episode can still branch, so it serves as a snapshot that holds no world.
        """
        if self._faults != () or not self._loop.ticks or not self._precedes(faults):
            raise ValueError("only a healthy episode that has begun can branch, and only into later faults")
        twin = self._copy(faults)
        if duration is not None and self.stopped_at is None:
            twin.ticks = twin._end = min(self.ticks, round(duration * self.rig.rate))
        return twin

    def result(
        self,
        findings: Sequence[Finding] | None = None,
        problems: Sequence[Problem] | None = None,
        sections: Sequence[Section] = (),
    ) -> EpisodeResult:
        """The truth so far, beside what a monitor made of it: by default, the episode's own."""
        failure, monitor = self.failure, self._monitor
        watched = self.time if self.stopped_at is None else self.stopped_at
        last = self.ticks / self.rig.rate if self.stopped_at is None else self.stopped_at
        events = [event for event in self.events if event.start < last]
        if findings is None:
            findings = monitor.findings if monitor else []
        if problems is None:
            problems = monitor.monitor.problems if monitor else []
        own = {}
        if self._metrics and self._whole and not self._loop.failure:
            own = measure(self._metrics, Block(joined(self._whole)), events, findings, self.stopped_at)
        blamed = bool(failure) and self._is_custom
        blamed |= bool(self._loop.failure and self._loop.failure.of_command)
        tracking, stop = self._tracker.summary(), self._tracker.stop(STANDSTILL_SECONDS)
        said = findings, problems, sections
        return EpisodeResult(
            self.index, watched, events, tracking, failure, *said, blamed, stop, own, self._within
        )

    def close(self) -> None:
        self._loop.close()
        if self._window:
            self._window.close()

    def _precedes(self, faults: Sequence[Fault]) -> bool:
        return all(fault.start >= self.time - STAMP_TOLERANCE for fault in faults)

    def _copy(self, faults: Sequence[Fault]) -> "Episode":
        """A copy with other faults. Neither its own nor these may have begun."""
        loop, rig = self._loop, self.rig
        self._track()
        if self._monitor:
            self._monitor.catch_up()
        loop.before_faults_change()
        plant = BulletPlant(rig.built, rig.rate)
        plant.restore(loop.plant.save())
        injector = Injector(faults, rig.robot.joints, self.stage.seed, self.index, origin=0.0)
        shared = self.stage, rig, rig.built, self.stage.control.robot(rig), loop.reference, loop.code
        memo: dict[int, Any] = {id(each): each for each in (*shared, self._metrics)}
        memo |= {id(loop.plant): plant, id(loop.injector): injector, id(self._window): None}
        if loop.code:
            with loop.code.running("while it was copied for a trial, which takes copy.deepcopy"):
                deepcopy(loop.controller, memo)
        twin = deepcopy(self, memo)
        twin._faults = tuple(faults)
        return twin

    def _check(self) -> None:
        """What happens on a fixed grid of ticks, so that it does not depend on where blocks are cut."""
        ticks, rate = self._loop.ticks, self.rig.rate
        if self.stopped_at is not None:
            self._track()
            proven_at = self._tracker.still_since + STANDSTILL_SECONDS
            self._next_check = ticks + round((proven_at - self.time) * rate)
            if self._next_check <= ticks:
                self._end = ticks
        elif self._monitor:
            self._next_check += self._monitor.period_ticks
            if self._monitor.feed() and self._stops_on_finding:
                self.stop()

    def _track(self) -> None:
        """Bring the metrics up to date with the page whose first rows they already cover."""
        page, _, start = self._tracked
        if page.filled > start:
            self._tracked = span = Span(page, start, page.filled)
            starts = (event.start for event in self._loop.injector.events)
            self._tracker.add(Block([span]), healthy_until=min(starts, default=math.inf))
            if self._metrics:
                self._whole.append(span)
