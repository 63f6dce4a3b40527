"""Applies faults to a stream: a row at a time in a control loop, or in blocks on a recording or a topic."""

from collections.abc import Collection, Iterable, Sequence
from math import inf

import numpy as np

from bench.core.findings import Event
from bench.core.samples import JOINT_SIGNALS, SIGNALS, WRENCH_AXES, Array, Samples, Signal
from bench.core.seeds import stream
from bench.faults.fault import STAMP_TOLERANCE, Fault
from bench.faults.plant import PlantChange
from bench.faults.sensor import SensorFault
from bench.robots.parameters import PlantParameters


class Injector:
    """The faults of one run. Any cutting of a stream into blocks or rows gives the same output.

    Args:
        faults: The faults known at the outset.
        joints: The names of the stream's columns.
        seed: With ``episode``, fixes the random faults.
        origin: The stamp from which each fault's ``start`` counts; by default, the first one seen.
    """

    def __init__(
        self,
        faults: Iterable[Fault],
        joints: Sequence[str],
        seed: int = 0,
        episode: int = 0,
        origin: float | None = None,
    ) -> None:
        self.joints = tuple(joints)
        self._seed, self._episode, self._origin = seed, episode, origin
        self._scheduled: list[_Scheduled] = []
        self._sensors: dict[Signal, list[_ScheduledSensor]] = {signal: [] for signal in SIGNALS}
        self._changes: list[tuple[PlantChange, _Scheduled]] = []
        for fault in faults:
            self.add(fault)

    @property
    def events(self) -> list[Event]:
        """The ground truth, on the stream's clock. A fault that was cleared before its start is left out."""
        origin = self._origin or 0.0
        return [
            each.fault.event(origin + each.start, None if each.stop == inf else origin + each.stop)
            for each in self._scheduled
            if each.stop > each.start
        ]

    def add(self, fault: Fault, now: float | None = None) -> None:
        """Schedule a fault. Its times count from the stamp ``now``, or else from the origin."""
        fault.check(self.joints)
        shift = 0.0 if now is None else self._elapsed(now)
        if isinstance(fault, SensorFault):
            names = WRENCH_AXES if fault.signal == "wrench" else self.joints
            name = f"fault/{fault.kind}/{fault.signal}/{'/'.join(fault.channels)}/{fault.start + shift:.6f}"
            sensor = _ScheduledSensor(fault, shift, names, stream(self._seed, self._episode, name))
            self._sensors[fault.signal].append(sensor)
            self._scheduled.append(sensor)
        elif isinstance(fault, PlantChange):
            self._scheduled.append(_Scheduled(fault, shift))
            self._changes.append((fault, self._scheduled[-1]))

    def clear(self, now: float) -> None:
        """End every fault at the stamp ``now``, and cancel those still to come."""
        for each in self._scheduled:
            each.stop = min(each.stop, self._elapsed(now))

    def apply(self, block: Samples) -> Samples:
        """The next block as the faulty sensors report it. ``block`` is left unchanged."""
        self._start_clock(block.time)
        self._start_clock(block.stamps("wrench"))
        for signal, values in block.signals.items():
            if self._sensors[signal]:
                faulty = values.astype(float)
                self.corrupt(signal, block.stamps(signal), faulty)
                block = block.with_signal(signal, faulty)
        return block

    def corrupt(self, signal: Signal, time: Array, values: Array) -> None:
        """Change the next rows of one signal in place: ``values`` (N, J), stamped ``time`` (N,)."""
        self._start_clock(time)
        for sensor in self._sensors[signal]:
            sensor.corrupt(time - (self._origin or 0.0), values)

    def corrupt_row(self, signal: Signal, time: float, values: Array) -> None:
        """Change the next row of one signal in place: ``values`` has shape (J,)."""
        for sensor in self._sensors[signal]:
            sensor.corrupt_row(self._elapsed(time), values)

    def is_additive(self, signal: Signal) -> bool:
        """Whether the signal's faults only add to it, so that a loop can `corrupt` its noise in advance."""
        return all(sensor.additive for sensor in self._sensors[signal])

    def next_active(self, time: float, signals: Collection[Signal] = JOINT_SIGNALS) -> float:
        """The stamp before which no row of these signals needs `corrupt_row`; infinite if none ever does."""
        elapsed = self._elapsed(time) + STAMP_TOLERANCE
        sensors = (sensor for signal in signals for sensor in self._sensors[signal])
        start = min((each.start for each in sensors if each.stop > max(elapsed, each.start)), default=inf)
        return (self._origin or 0.0) + start - 2 * STAMP_TOLERANCE

    def changed(self, healthy: PlantParameters, time: float) -> PlantParameters:
        """The arm at this stamp: ``healthy`` itself if no change acts, or else a changed copy."""
        parameters, elapsed = healthy, self._elapsed(time)
        for change, each in self._changes:
            if each.start <= elapsed + STAMP_TOLERANCE < each.stop:
                parameters = healthy.copy() if parameters is healthy else parameters
                change.change(parameters, each.size_at(np.array([[elapsed - each.start]]))[0])
        return parameters

    def next_plant_change(self, time: float) -> float:
        """The stamp before which `changed` stays as it is at ``time``: ``time`` itself during a ramp."""
        elapsed = self._elapsed(time)
        soonest = inf
        for change, each in self._changes:
            if each.start <= elapsed + STAMP_TOLERANCE < each.stop:
                soonest = min(soonest, elapsed if elapsed < each.start + change.ramp else each.stop)
            elif elapsed < each.start < each.stop:
                soonest = min(soonest, each.start)
        return max(time, (self._origin or 0.0) + soonest - STAMP_TOLERANCE)

    def _elapsed(self, stamp: float) -> float:
        if self._origin is None:
            self._origin = stamp
        return stamp - self._origin

    def _start_clock(self, stamps: Array) -> None:
        if self._origin is None and len(usable := stamps[np.isfinite(stamps)]):
            self._origin = float(usable[0])


class _Scheduled:
    """A fault's span in seconds from the origin."""

    def __init__(self, fault: Fault, shift: float) -> None:
        self.fault = fault
        self.start, self.stop = fault.start + shift, fault.stop + shift
        self._ramp, self._size = fault.ramp, fault.sizes()[None]

    def size_at(self, age: Array) -> Array:
        """The size at each ``age`` (N, 1), shape (N, K), or (1, K) without a ramp."""
        if not self._ramp:
            return self._size
        return self._size * np.minimum(np.maximum(age / self._ramp, 0.0), 1.0)


class _ScheduledSensor(_Scheduled):
    """A sensor fault with its columns and its state."""

    def __init__(
        self, fault: SensorFault, shift: float, names: Sequence[str], rng: np.random.Generator
    ) -> None:
        super().__init__(fault, shift)
        self._columns = np.array([names.index(channel) for channel in fault.channels])
        self._corruptor = fault.corruptor(rng)
        self.additive = fault.additive

    def corrupt(self, elapsed: Array, values: Array) -> None:
        nudged = elapsed + STAMP_TOLERANCE
        rows = np.flatnonzero((nudged >= self.start) & (nudged < self.stop))[:, None]
        if len(rows):
            age = np.maximum(elapsed[rows] - self.start, 0.0)
            values[rows, self._columns] = self._corruptor(values[rows, self._columns], age, self.size_at(age))

    def corrupt_row(self, elapsed: float, values: Array) -> None:
        if self.start <= elapsed + STAMP_TOLERANCE < self.stop:
            age = np.array(max(elapsed - self.start, 0.0), ndmin=2)
            values[self._columns] = self._corruptor(values[self._columns][None], age, self.size_at(age))[0]
