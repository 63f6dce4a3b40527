"""Writes a copy of a recording with sensor faults added."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from bench.core.samples import WRENCH_AXES, Array, Samples, Signal
from bench.faults import Injector, SensorFault
from bench.logs.batches import Batch
from bench.logs.log import Log
from bench.logs.units import SECONDS_PER, Conversion
from bench.logs.writing import is_csv_name, write_log


def write_with_faults(log: Log, faults: Sequence[SensorFault], out: Path, origin: float, seed: int) -> None:
    """Copy ``log`` to ``out``, so that the log's profile reads the copy too.

    In the log's own format, all else is kept: other topics and columns, and the defects. If the name of
    ``out`` asks for another format, that holds the joints and the wrench alone.

    Args:
        origin: The stamp from which the faults' times count.
    """
    if log.source.copies_to(out):
        log.source.copy(out, _BatchInjector(log, faults, origin, seed))
    else:
        write_log(
            out,
            _faulty_blocks(log, Injector(faults, log.joints, seed, origin=origin), out),
            log.profile.topics,
        )


def _faulty_blocks(log: Log, injector: Injector, out: Path) -> Iterator[Samples]:
    """The faulty samples in the profile's units. A bag's stamps have but one."""
    conversion = Conversion(log.profile)
    second = SECONDS_PER[log.profile.time_unit] if log.profile.time_unit and is_csv_name(out) else 1.0
    for block in map(injector.apply, log.blocks()):
        for signal, values in block.signals.items():
            block = block.with_signal(signal, conversion.from_si(signal, block.channels(signal), values))
        yield replace(block, time=block.time / second, wrench_time=block.stamps("wrench") / second)


class _BatchInjector:
    """Alters messages where they lie. Each channel has its own injector, as it may have its own messages."""

    def __init__(self, log: Log, faults: Sequence[SensorFault], origin: float, seed: int) -> None:
        self._joints, self._conversion = log.joints, Conversion(log.profile, log.source.units)
        self._injectors = {
            (fault.signal, channel): Injector(faults, log.joints, seed, origin=origin)
            for fault in faults
            for channel in fault.channels
        }

    def __call__(self, batches: list[Batch]) -> None:
        changes = []
        for (signal, channel), injector in self._injectors.items():
            if holders := [batch for batch in batches if _holds(batch, signal, channel)]:
                faulty = self._faulty(holders, signal, channel, injector)
                changes += [
                    (batch, signal, channel, part) for batch, part in zip(holders, faulty, strict=True)
                ]
        for batch, signal, channel, part in changes:
            batch.values[signal][:, batch.names.index(channel)] = part

    def _faulty(self, batches: list[Batch], signal: Signal, channel: str, injector: Injector) -> list[Array]:
        """One channel's new values, for each batch."""
        channels = WRENCH_AXES if signal == "wrench" else self._joints
        order = np.argsort(np.concatenate([batch.order for batch in batches]))
        time = np.concatenate([batch.time for batch in batches])[order]
        logged = np.concatenate([_in_columns(batch, signal, channels) for batch in batches])[order]
        clean = self._conversion.to_si(signal, channels, logged)
        values = clean.copy()
        with np.errstate(invalid="ignore", over="ignore"):  # corrupt rows stay corrupt
            injector.corrupt(signal, time, values)
        # A value that no fault touched keeps its bits, which converting there and back would not.
        logged = np.where(values == clean, logged, self._conversion.from_si(signal, channels, values))
        faulty = logged[np.argsort(order), channels.index(channel)]
        return np.split(faulty, np.cumsum([len(batch.time) for batch in batches])[:-1])


def _holds(batch: Batch, signal: Signal, channel: str) -> bool:
    return (
        channel in batch.names
        and signal in batch.values
        and batch.values[signal].shape[1] == len(batch.names)
    )


def _in_columns(batch: Batch, signal: Signal, channels: Sequence[str]) -> Array:
    values = np.full((len(batch.time), len(channels)), np.nan)
    for column, name in enumerate(channels):
        if name in batch.names:
            values[:, column] = batch.values[signal][:, batch.names.index(name)]
    return values
