"""The closed loop. Each tick reads the sensors, updates the controller, and writes its command."""

import math
import sys
from contextlib import redirect_stdout
from itertools import repeat
from typing import NamedTuple

import numpy as np

from bench.core.samples import Array
from bench.core.usercode import Code, at_time
from bench.faults import Injector
from bench.motion.control import ControlError, Controller, Measured, Setpoint, store_command
from bench.motion.trajectory import Reference, Setpoints
from bench.sim.closable import Closable
from bench.sim.feedback import COMMAND, HANDED, Feedback
from bench.sim.plants import ChangeSchedule, Plant
from bench.sim.record import Page, Readings, Span
from bench.sim.rig import Rig
from bench.sim.sensors import Stamps, make_sensors

PAGE_TICKS = 4096
"""Enough that a page's fixed costs vanish, and few enough that it stays in the processor's cache."""
SETTLING_SECONDS = 0.3
"""The arm holds its first pose for this long before time 0, so that no run opens with a jolt."""
FOREVER = 2**62
"""Ticks."""


class Failure(NamedTuple):
    """Why a loop ended early. ``of_command`` tells an unusable command from a simulation that diverged."""

    message: str
    of_command: bool = False


class Loop(Closable):
    """A plant under a controller, settled at the start of ``reference``. Close it when done.

    Any cutting of its ticks into calls of `advance` gives the same results.

    Args:
        injector: The faults, with origin 0. Call `before_faults_change` before each change to them.
        controller: It holds the first pose while the arm settles. Another may then take its place.
        expected: How many ticks are likely to be run.
        seed: With ``episode``, fixes the sensors' noise.

    Attributes:
        ticks: How many are done. The next falls at ``ticks / rate``.
        code: The user's code behind `controller`, if any, which is blamed for what that raises.
    """

    def __init__(
        self,
        rig: Rig,
        plant: Plant,
        reference: Reference,
        injector: Injector,
        controller: Controller,
        expected: int,
        seed: int,
        episode: int,
    ) -> None:
        self.rig, self.plant, self.injector, self.controller = rig, plant, injector, controller
        self.code: Code | None = None
        self.failure: Failure | None = None
        joints, start = rig.robot.joints, reference(np.zeros(1)).position[0]
        self._sensors = make_sensors(rig.sensors, joints, rig.nominal.rated_effort, rig.rate, seed, episode)
        self._stamps = Stamps(rig.sensors.stamp_jitter, rig.rate, seed, episode)
        self._feedback = Feedback(rig, self._sensors, injector, start)
        self._schedule = ChangeSchedule(injector, rig.built, rig.rate)
        plant.reset(start)
        self._steady_until = self._schedule.apply(plant, 0, FOREVER)

        self.ticks, self.reference = -math.ceil(SETTLING_SECONDS * rig.rate), holding(start)
        self._page = self._new_page(-self.ticks)
        self.advance(-self.ticks)
        self._page.catch_up()
        self.ticks, self.reference, self._expected = 0, reference, expected
        self._page = self._new_page(min(expected, PAGE_TICKS))

    def advance(self, ticks: int) -> Span:
        """Run up to ``ticks``: fewer where a page ends, the plant changes or the loop fails."""
        if self._page.filled == len(self._page.time):
            self._page.catch_up()
            left = self._expected - self.ticks
            self._page = self._new_page(min(left if left > 0 else math.ceil(self.rig.rate), PAGE_TICKS))
        page, start = self._page, self._page.filled
        if self.ticks >= self._steady_until:
            page.catch_up()
            self._steady_until = self.ticks + self._schedule.apply(self.plant, self.ticks, FOREVER)
            page.moved[start] = True
        stop = start + min(ticks, len(page.time) - start, self._steady_until - self.ticks)
        if self.code:
            with redirect_stdout(sys.stderr):
                page.filled = self._run(page, slice(start, stop))
        else:
            page.filled = self._run(page, slice(start, stop))
        self.ticks = page.first + page.filled
        return Span(page, start, page.filled)

    def follow(self, reference: Reference) -> None:
        """Take the setpoints from another plan, from the next tick on."""
        self.reference = reference
        self._plan(self._page)

    def brake(self) -> None:
        """Switch the drives off and the brakes on. Neither a sensor nor the controller has a part in it."""
        self._page.catch_up()
        self.plant.brake()
        self.controller, self.code = _Idle(len(self.rig.robot.joints)), None

    def before_faults_change(self) -> None:
        self._page.catch_up()
        self._steady_until = self.ticks

    def close(self) -> None:
        self._page.catch_up()
        self.plant.close()

    def _new_page(self, rows: int) -> Page:
        time = np.arange(self.ticks, self.ticks + rows) / self.rig.rate
        trace = self._feedback.new_trace(rows)
        page = Page(self.ticks, time, self._stamps(time), trace, self.plant, self._sensors, self.injector)
        self._plan(page)
        return page

    def _plan(self, page: Page) -> None:
        if len(time := page.time[page.filled :]):
            for layer, values in enumerate(self.reference(time)):
                page.planned[layer, page.filled :] = page.handed[layer, page.filled :] = values

    def _run(self, page: Page, rows: slice) -> int:
        """Run these rows of the page, and return the first that was not run."""
        table, state, states, trace = self._feedback.table, self.plant.state, page.states, page.trace
        read, update, step = (
            self._feedback.reader(page.time, trace, rows),
            self.controller.update,
            self.plant.step,
        )
        command, numbers = table[COMMAND], range(rows.start, rows.stop)
        # `tuple.__new__` builds a named tuple without entering Python, which saves a twentieth of a tick.
        readings = map(tuple.__new__, repeat(Readings), zip(*trace[HANDED, :, rows], repeat(page), numbers))
        setpoints = map(tuple.__new__, repeat(Setpoint), zip(*page.handed[:, rows], strict=False))
        ticks = zip(numbers, page.time[rows].tolist(), readings, setpoints, strict=False)
        for row, time, measured, setpoint in ticks:
            if not read(row, state, table, states, trace):
                return self._ended(page, row, diverged=True)
            try:
                store_command(update(time, measured, setpoint), command)  # type: ignore[arg-type]
            except ControlError as error:
                self.failure = Failure(f"the controller failed at {time:.3f} s: {error}", of_command=True)
                return row
            except (Exception, SystemExit) as error:
                if self.code is None:
                    raise
                raise self.code.blame(error, at_time(time)) from error
            step(command)
        return self._ended(page, rows.stop, diverged=False)

    def _ended(self, page: Page, row: int, diverged: bool) -> int:
        """Note any failure before this row, and return the row."""
        tick, rate = page.first + row, self.rig.rate
        if problem := self._feedback.bad_command():
            self.failure = Failure(f"the controller failed at {(tick - 1) / rate:.3f} s: {problem}", True)
        elif diverged:
            where = self._feedback.divergence(self.plant.state)
            self.failure = Failure(f"the simulation diverged at {max(tick, 0) / rate:.3f} s: {where}")
        return row


def holding(position: Array) -> Reference:
    """The plan to stay at ``position`` (J,)."""

    def reference(time: Array) -> Setpoints:
        still = np.zeros((len(time), len(position)))
        return Setpoints(position + still, still, still)

    return reference


class _Idle:
    """The controller of an arm whose drives are off."""

    def __init__(self, joints: int) -> None:
        self._nothing = np.zeros(joints)

    def update(self, time: float, measured: Measured, setpoint: Setpoint) -> Array:
        return self._nothing
