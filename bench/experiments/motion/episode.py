"""One episode of motion, which its user advances at their own pace."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from bench.core.errors import RunError
from bench.core.exhibits import Section
from bench.core.findings import Event, Finding, Problem
from bench.core.samples import Samples, concatenate
from bench.core.seeds import stream
from bench.experiments.motion.results import EpisodeResult
from bench.experiments.motion.tracking import Tracker
from bench.faults import Fault, Injector
from bench.motion.trajectory import Trajectory
from bench.sim.closable import Closable
from bench.sim.loop import Block, Rig, Simulation

BLOCK_TICKS = 4096
"""Enough that a block's fixed costs vanish, and few enough that it stays in the processor's cache."""


@dataclass(frozen=True, eq=False)
class Stage:
    """What a scenario's episodes share. It can be pickled, and reads no file."""

    rig: Rig
    trajectory: Trajectory
    seed: int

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
    """A simulation on its trajectory. Blocks of any length give the same results. Close it when done.

    Args:
        stage: The arm, its trajectory and the seed.
        index: Picks the episode's random streams. Calibration takes the negative numbers.
        duration: Seconds.
        faults: Those known at the outset.
        gui: Whether to open a window.
    """

    def __init__(
        self, stage: Stage, index: int, duration: float, faults: Sequence[Fault] = (), gui: bool = False
    ) -> None:
        robot = stage.rig.robot
        self.index, self.rig, self.ticks = index, stage.rig, round(duration * stage.rig.rate)
        self._reference = stage.trajectory.plan(robot, stream(stage.seed, index, "trajectory"))
        self._injector = Injector(faults, robot.joints, stage.seed, index, origin=0.0)
        start = self._reference(np.zeros(1)).position[0]
        self._simulation = Simulation(stage.rig, start, self._injector, stage.seed, index, gui)
        self._tracker = Tracker(stage.rig.nominal.robot, self.ticks, stage.rig.rate)

    @property
    def time(self) -> float:
        """The stamp of the next tick, in seconds from the episode's start."""
        return self._simulation.time

    @property
    def ticks_left(self) -> int:
        return 0 if self._simulation.divergence else self.ticks - self._simulation.ticks

    @property
    def done(self) -> bool:
        """Whether the time is up or the simulation has diverged."""
        return self.ticks_left == 0

    @property
    def events(self) -> list[Event]:
        """The ground truth of every fault, those still to come included."""
        return self._injector.events

    @property
    def failure(self) -> str | None:
        """Why the episode says nothing about the monitor, or None."""
        return self._simulation.divergence or self._tracker.lost

    def advance(self, ticks: int = BLOCK_TICKS) -> Block:
        """Run this many ticks, or as many as are left. The episode must not be `done`."""
        if (count := min(ticks, self.ticks_left)) < 1:
            raise ValueError("there is no tick to run")
        first = self._simulation.ticks
        block = self._simulation.advance(self._reference(np.arange(first, first + count) / self.rig.rate))
        self._tracker.add(block, healthy_until=min((event.start for event in self.events), default=np.inf))
        return block

    def blocks(self, ticks: int = BLOCK_TICKS) -> Iterator[Block]:
        """Run to the end."""
        while not self.done:
            yield self.advance(ticks)

    def inject(self, fault: Fault) -> None:
        """Add a fault whose ``start`` and ``end`` count from now. Raises `InputError` if it cannot act."""
        fault.check(self.rig.robot.joints, self.rig.sensors.signals)
        self._injector.add(fault, self.time)

    def clear_faults(self) -> None:
        """End every fault now, and cancel those still to come."""
        self._injector.clear(self.time)

    def result(
        self,
        findings: Sequence[Finding] = (),
        problems: Sequence[Problem] = (),
        sections: Sequence[Section] = (),
    ) -> EpisodeResult:
        """The truth so far, beside what a monitor made of it."""
        events = [event for event in self.events if event.start < self.ticks / self.rig.rate]
        tracking = self._tracker.summary()
        return EpisodeResult(
            self.index, self.time, events, tracking, self.failure, findings, problems, sections
        )

    def close(self) -> None:
        self._simulation.close()
