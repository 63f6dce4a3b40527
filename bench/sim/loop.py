"""The closed loop. Each tick reads the sensors, updates the controller, and writes its command."""

import math
import sys
from collections.abc import Iterator
from contextlib import redirect_stdout
from itertools import islice, repeat
from typing import Any, NamedTuple

import numpy as np

from bench.core.samples import Array
from bench.core.usercode import Code, at_time
from bench.faults import Injector
from bench.motion.control import ControlError, Controller, Measured, Setpoint, store_command
from bench.motion.trajectory import Reference, Setpoints
from bench.sim.closable import Closable
from bench.sim.feedback import COMMAND, HANDED, Feedback, Read, read_unfaulted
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

Inputs = tuple[int, float, Measured, Setpoint]
"""A tick's row in its page, and the arguments of `Controller.update`."""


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
        page: The log of the latest ticks.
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
        self._expected = expected
        self._turn_page(-self.ticks)
        self.advance(-self.ticks)
        self.page.catch_up()
        self.ticks, self.reference = 0, reference
        self._turn_page(min(max(expected, 1), PAGE_TICKS))

    def advance(self, ticks: int) -> Span:
        """Run up to ``ticks``: fewer where a page ends, the plant changes or the loop fails."""
        page, start = self.page, self.page.filled
        if start == len(page.time):
            page.catch_up()
            left = self._expected - self.ticks
            self._turn_page(min(left if left > 0 else math.ceil(self.rig.rate), PAGE_TICKS))
            page, start = self.page, 0
        if self.ticks >= self._steady_until:
            page.catch_up()
            page.faults_changed()
            before = self.plant.parameters
            self._steady_until = self.ticks + self._schedule.apply(self.plant, self.ticks, FOREVER)
            page.moved[start] = self.plant.parameters is not before
        stop = start + min(ticks, len(page.time) - start, self._steady_until - self.ticks)
        if self.code:
            with redirect_stdout(sys.stderr):
                page.filled = self._run(page, start, stop)
        else:
            page.filled = self._run(page, start, stop)
        self.ticks = page.first + page.filled
        if self.ticks == self._expected and not self.failure:
            self._check(self.ticks, diverged=False)  # no further tick may come to check the last command
        return Span(page, start, page.filled)

    def follow(self, reference: Reference) -> None:
        """Take the setpoints from another plan, from the next tick on."""
        self.reference = reference
        self._plan(self.page)

    def brake(self) -> None:
        """Switch the drives off and the brakes on. Neither a sensor nor the controller has a part in it."""
        self.page.catch_up()
        self.plant.brake()
        self.controller, self.code = _Idle(len(self.rig.robot.joints)), None

    def before_faults_change(self) -> None:
        self.page.catch_up()
        self._steady_until = self.ticks

    def close(self) -> None:
        self.page.catch_up()
        self.plant.close()

    def __getstate__(self) -> dict[str, Any]:
        """A copy makes its own iterator."""
        return vars(self) | {"_inputs": None}

    def _turn_page(self, rows: int) -> None:
        time = np.arange(self.ticks, self.ticks + rows) / self.rig.rate
        trace = self._feedback.new_trace(rows)
        self.page = Page(
            self.ticks, time, self._stamps(time), trace, self.plant, self._sensors, self.injector
        )
        self._inputs: Iterator[Inputs] | None = None
        self._plan(self.page)

    def _plan(self, page: Page) -> None:
        if len(time := page.time[page.filled :]):
            for layer, values in enumerate(self.reference(time)):
                page.planned[layer, page.filled :] = page.handed[layer, page.filled :] = values

    def _run(self, page: Page, start: int, stop: int) -> int:
        """Run these rows of the page, and return the first that was not run."""
        table, state, states, trace = self._feedback.table, self.plant.state, page.states, page.trace
        command, update, step = table[COMMAND], self.controller.update, self.plant.step
        read: Read = read_unfaulted
        if page.time.item(stop - 1) >= page.quiet_until:
            read = self._feedback.reader(page.time, trace, slice(start, stop))
        self._inputs = inputs = self._inputs or _inputs(page)
        for row, time, measured, setpoint in islice(inputs, stop - start):
            if not read(row, state, table, states, trace):
                self._check(page.first + row, diverged=True)
                return row
            try:
                store_command(update(time, measured, setpoint), command)
            except ControlError as error:
                self.failure = Failure(f"the controller failed at {time:.3f} s: {error}", of_command=True)
                return row
            except (Exception, SystemExit) as error:
                if self.code is None:
                    raise
                raise self.code.blame(error, at_time(time)) from error
            step(command)
        return stop

    def _check(self, tick: int, diverged: bool) -> None:
        """Note why the loop cannot go on at this tick."""
        rate = self.rig.rate
        if problem := self._feedback.bad_command():
            self.failure = Failure(f"the controller failed at {(tick - 1) / rate:.3f} s: {problem}", True)
        elif diverged:
            where = self._feedback.divergence(self.plant.state)
            self.failure = Failure(f"the simulation diverged at {max(tick, 0) / rate:.3f} s: {where}")


def _inputs(page: Page) -> Iterator[Inputs]:
    """Views of each row that is still to run. They show what is written into the page later."""
    rows = range(page.filled, len(page.time))
    # `tuple.__new__` builds a named tuple without entering Python, which saves a twentieth of a tick.
    readings = map(
        tuple.__new__, repeat(Readings), zip(*page.trace[HANDED, :, rows.start :], repeat(page), rows)
    )
    setpoints = map(tuple.__new__, repeat(Setpoint), zip(*page.handed[:, rows.start :], strict=True))
    return zip(rows, page.time[rows.start :].tolist(), readings, setpoints, strict=False)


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
