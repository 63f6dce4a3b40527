"""What a loop has logged. The effort, the wrench and the tool's path are computed only when they are read."""

from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from itertools import groupby
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from bench.core.samples import JOINT_SIGNALS, SIGNALS, Array, Samples, Signal, concatenate
from bench.faults import Injector
from bench.sim.feedback import FED_BACK, READING
from bench.sim.plants import Plant
from bench.sim.sensors import Sensor, read_rows


class Page:
    """The log of up to N consecutive ticks. Arrays have N rows, of which the first `filled` have been run.

    Attributes:
        first: The number of its first tick.
        time: When each tick falls; ``stamps`` is when the sensors say that it does.
        planned: Position, velocity and acceleration, shape (3, N, J); ``handed`` is the controller's copy.
        states: The plant's state at each tick, from which all that is true follows.
        trace: See `bench.sim.feedback`.
        readings: The effort and the wrench, which hold only their noise until they are `read`.
        moved: Whether the plant was changed just before each tick, so that its tool may have jumped.
    """

    def __init__(
        self,
        first: int,
        time: Array,
        stamps: Array,
        trace: Array,
        plant: Plant,
        sensors: Mapping[Signal, Sensor],
        injector: Injector,
    ) -> None:
        self.first, self.time, self.stamps, self.trace, self.filled = first, time, stamps, trace, 0
        self.joints, self._plant, self._sensors, self._injector = injector.joints, plant, sensors, injector
        rows, joints = len(time), len(self.joints)
        self.planned, self.handed = np.empty((2, 3, rows, joints))
        self.states, self.moved = np.empty((rows, len(plant.state))), np.zeros(rows, bool)
        shapes = {
            "position": (joints,),
            "tool_position": (3,),
            "tool_rotation": (3, 3),
            "contact_force": (),
            "wrench": (6,),
        }
        self._true = {name: np.empty((rows, *shape)) for name, shape in shapes.items()}
        self._late: dict[Signal, Array] = {
            name: sensor.lags(rows) for name, sensor in sensors.items() if name not in FED_BACK
        }
        self.readings = {name: sensors[name].noise(rows) for name in self._late}
        self._done = dict.fromkeys(("motion", "true wrench", *self._late), 0)
        self.faults_changed()

    def faults_changed(self) -> None:
        """Note from when a fault may act on any signal. Until then the injector is not asked."""
        self.quiet_until = self._injector.next_active(self.time.item(0), SIGNALS)

    def read(self, signal: Signal, until: int) -> None:
        """Make the effort's or the wrench's `readings` valid before the row ``until``."""
        if rows := self._due(signal, until):
            values, true = self.readings[signal][rows], self.true(signal, until)[rows]
            read_rows(self._sensors[signal].table, true, self._late[signal][rows], values)
            if self.time.item(until - 1) >= self.quiet_until:
                self._injector.corrupt(signal, self.time[rows], values)

    def measured(self, start: int, stop: int) -> Samples:
        """A copy of some rows of every sensor's readings."""
        for signal in self._late:
            self.read(signal, stop)
        position, velocity = self.trace[READING, :, start:stop].copy()
        late: dict[str, Array] = {name: values[start:stop].copy() for name, values in self.readings.items()}
        return Samples(self.stamps[start:stop].copy(), self.joints, position, velocity, **late)

    def true(self, name: str, until: int) -> Array:
        """A true signal, or a field of `Block`, which is valid before the row ``until``."""
        true, plant, joints = self._true, self._plant, len(self.joints)
        if name in JOINT_SIGNALS[1:]:
            first = JOINT_SIGNALS.index(name) * joints
            return self.states[:, first : first + joints]
        if name == "wrench":
            if rows := self._due("true wrench", until):
                true["wrench"][rows] = plant.wrench(self.states[rows])
        elif rows := self._due("motion", until):
            states = self.states[rows]
            true["position"][rows] = plant.link_position(states)
            true["tool_position"][rows], true["tool_rotation"][rows] = plant.tool_pose(states)
            true["contact_force"][rows] = plant.contact_force(states)
        return true[name]

    def catch_up(self) -> None:
        """Compute all that has not been read, because the plant or the faults are about to change."""
        for signal in self._late:
            self.read(signal, self.filled)
        self.true("wrench", self.filled)
        self.true("position", self.filled)

    def _due(self, what: str, until: int) -> slice | None:
        """The rows before ``until`` that are still to be computed. They count as done from now on."""
        if (done := self._done[what]) >= until:
            return None
        self._done[what] = until
        return slice(done, until)


class Readings(NamedTuple):
    """One tick's `bench.motion.control.Measured`."""

    position: Array
    velocity: Array
    page: Page
    row: int

    @property
    def effort(self) -> Array | None:
        return self._late("effort")

    @property
    def wrench(self) -> Array | None:
        return self._late("wrench")

    def __deepcopy__(self, memo: object) -> "Readings":
        """A controller that keeps a reading does not take the whole plant along."""
        self.page.catch_up()
        return Readings(self.position.copy(), self.velocity.copy(), self.page, self.row)

    def _late(self, signal: Signal) -> Array | None:
        if signal not in self.page.readings:
            return None
        self.page.read(signal, self.row + 1)
        return self.page.readings[signal][self.row].copy()


class Span(NamedTuple):
    """Some rows of a page."""

    page: Page
    start: int
    stop: int


class Block:
    """N consecutive ticks. Effort and wrench are those of the tick that ends at each stamp."""

    def __init__(self, spans: Sequence[Span]) -> None:
        self.spans = spans
        self._measured: Samples | None = None

    def __len__(self) -> int:
        return sum(span.stop - span.start for span in self.spans)

    @property
    def measured(self) -> Samples:
        """What the sensors report, faults included. A monitor may see nothing else."""
        if self._measured is None:
            parts = [page.measured(start, stop) for page, start, stop in self.spans]
            self._measured = parts[0] if len(parts) == 1 else concatenate(parts)
        return self._measured

    @cached_property
    def true(self) -> Samples:
        """The same signals without noise or faults, at the true times. Effort is in N·m or N."""
        signals = map(self._true, ("position", "velocity", "effort", "wrench"))
        return Samples(self._rows(lambda page, stop: page.time), self.spans[0].page.joints, *signals)

    @property
    def planned(self) -> Array:
        """The joint positions that were asked for, shape (N, J)."""
        return self._rows(lambda page, stop: page.planned[0])

    @property
    def tool_position(self) -> Array:
        """Where the tool truly is in the world, m, shape (N, 3)."""
        return self._true("tool_position")

    @property
    def tool_rotation(self) -> Array:
        """Its axes, shape (N, 3, 3)."""
        return self._true("tool_rotation")

    @property
    def contact_force(self) -> Array:
        """The largest force on an obstacle within each tick, N, shape (N,)."""
        return self._true("contact_force")

    @property
    def moved(self) -> NDArray:
        """Whether a fault changed the plant just before each tick, shape (N,)."""
        return self._rows(lambda page, stop: page.moved)

    def _true(self, name: str) -> Array:
        return self._rows(lambda page, stop: page.true(name, stop))

    def _rows(self, column: Callable[[Page, int], Array]) -> Array:
        """A copy, so that no reader can change the log."""
        if len(self.spans) == 1:
            page, start, stop = self.spans[0]
            return column(page, stop)[start:stop].copy()
        return np.concatenate([column(page, stop)[start:stop] for page, start, stop in self.spans])


def joined(spans: Sequence[Span]) -> list[Span]:
    """Consecutive spans, as one for each page."""
    runs = (list(run) for _, run in groupby(spans, lambda span: span.page))
    return [Span(run[0].page, run[0].start, run[-1].stop) for run in runs]
