"""What every fault has in common: a size and a span of time. Also the registry of kinds."""

from collections.abc import Collection, Sequence
from math import inf
from typing import Annotated, ClassVar, Self

import numpy as np
from pydantic import Field, model_validator

from bench.core.errors import InputError, in_file, under, unknown
from bench.core.findings import Event
from bench.core.registry import Registry
from bench.core.samples import Array
from bench.core.settings import ByKind, Settings, model_of_kind, parse, refusal
from bench.core.yamlfile import MAX_BYTES, parse_yaml

STAMP_TOLERANCE = 1e-6
"""Seconds. A stamp this close to a start or an end counts as on it: epoch stamps round by 0.2 µs."""

Size = Annotated[float, Field(strict=True, ge=-1e9, le=1e9)]


class Fault(Settings):
    """The settings of one fault. A kind derives from `SensorFault` or `PlantChange`."""

    kind: str
    """One of the kinds that `bench list` shows."""
    size: Size | list[Size]
    """How large it is, in the unit of its kind: one number, or one for each joint or axis."""
    start: float = Field(default=0.0, ge=0)
    """Seconds after the first sample."""
    end: float | None = None
    """Seconds after the first sample. Without it, the fault lasts."""
    ramp: float = Field(default=0.0, ge=0)
    """Seconds over which the fault grows from nothing to its size."""

    signed: ClassVar[bool] = True
    """Whether a negative size has a meaning."""

    @model_validator(mode="after")
    def _check_span_and_size(self) -> Self:
        if self.end is not None and self.end <= self.start:
            raise refusal(f"the fault ends at {self.end:g} s, not after its start at {self.start:g} s", "end")
        count = max(len(self.channels), 1)
        if isinstance(self.size, list) and len(self.size) != count:
            raise refusal(f"give one size, or a list of {count}, one for each joint or axis", "size")
        if not self.signed and min(self.sizes()) < 0:
            raise refusal(f"the size of a {self.kind} fault cannot be negative", "size")
        if len(set(self.channels)) < len(self.channels):
            raise refusal(f"a joint or axis is named twice in [{', '.join(self.channels)}]")
        return self

    @property
    def channels(self) -> tuple[str, ...]:
        """The joints or axes that the sizes belong to."""
        return self.faulty_joints

    @property
    def faulty_joints(self) -> tuple[str, ...]:
        """The joints that the fault names, if any."""
        return ()

    @property
    def stop(self) -> float:
        """When the fault stops acting, in seconds after the first sample."""
        return inf if self.end is None else self.end

    def sizes(self) -> Array:
        """The full size on each channel, shape (K,), or (1,) if there are no channels."""
        return np.full(max(len(self.channels), 1), self.size, float)

    def check(self, joints: Sequence[str], signals: Collection[str] | None = None) -> None:
        """Raise an `InputError` if an arm with these joints and signals cannot have this fault."""
        for joint in self.faulty_joints:
            if joint not in joints:
                raise InputError(unknown("joint", joint, joints), key=("joints",))

    def event(self, start: float, end: float | None) -> Event:
        """The ground truth of this fault, had it acted between these stamps."""
        return Event(start, end, self.faulty_joints, None, self.kind)


KINDS: Registry[type[Fault]] = Registry("fault kind", "bench.faults.kinds", "bench.faults")

FaultSpec = Annotated[Fault, ByKind(KINDS)]
"""The type of a settings field that holds a fault of any registered kind."""


def parse_fault(spec: str, where: str = "--fault") -> Fault:
    """Read one fault from inline YAML. ``where`` names its source in errors.

    Example:
        >>> parse_fault("{kind: bias, joints: [elbow], size: 5e-3, start: 4}").size
        0.005
    """
    if len(spec) > MAX_BYTES:
        raise InputError(f"a fault may take up to {MAX_BYTES:,} characters", where)
    complete = spec.strip().startswith("{") or "\n" in spec.strip()
    data = parse_yaml(spec if complete else f"{{{spec}}}", where)
    with in_file(where):
        return parse(model_of_kind(KINDS, data), data)


def check_faults(
    faults: Sequence[Fault],
    joints: Sequence[str],
    duration: float | None = None,
    signals: Collection[str] | None = None,
) -> None:
    """Refuse a fault that could never act on a stream of these joints, seconds and signals."""
    for index, fault in enumerate(faults):
        with under("faults", index):
            fault.check(joints, signals)
            if duration is not None and fault.start >= duration:
                message = f"the fault starts at {fault.start:g} s, but the run ends at {duration:g} s"
                raise InputError(message, key=("start",))
