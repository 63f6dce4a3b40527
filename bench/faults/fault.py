"""What every fault has in common: a size and a span of time. Also the registry of kinds."""

from collections.abc import Collection, Iterator, Sequence
from math import inf
from typing import Annotated, Any, ClassVar, NamedTuple, Self

import numpy as np
from pydantic import Field, model_validator

from bench.core.errors import InputError, in_file, under, unknown
from bench.core.findings import Event
from bench.core.registry import Registry
from bench.core.samples import Array
from bench.core.settings import ByKind, Settings, model_of_kind, parse, refusal
from bench.core.units import NUMBER, Unit
from bench.core.yamlfile import MAX_BYTES, parse_yaml
from bench.robots import Robot
from bench.robots.parameters import PlantParameters

STAMP_TOLERANCE = 1e-6
"""Seconds. A stamp this close to a start or an end counts as on it: epoch stamps round by 0.2 µs."""

Size = Annotated[float, Field(strict=True, ge=-1e9, le=1e9)]
Place = dict[str, Any]
"""The keys that say where a fault strikes, such as ``{"signal": "velocity", "joints": ["elbow"]}``."""

SEARCHED_DECADES = 4
"""A search of a fault's size starts this far below the largest that makes sense."""
LINEAR_AXES = ("x", "y", "z", "fx", "fy", "fz")
_LINEAR_UNITS = {"position": "m", "velocity": "m/s", "effort": "N", "wrench": "N"}
_ANGULAR_UNITS = {"position": "rad", "velocity": "rad/s", "effort": "N·m", "wrench": "N·m"}


class Case(NamedTuple):
    """One kind of fault in one place, with the sizes that are worth trying there.

    Attributes:
        keys: The fault's settings, with its kind but without its size and its times.
        signed: Whether the negative sizes are worth trying too.
    """

    keys: Place
    smallest: float
    largest: float
    unit: str
    signed: bool


class Fault(Settings):
    """The settings of one fault. A kind derives from `SensorFault` or `PlantChange`."""

    kind: str
    """One of the kinds that `bench list` shows."""
    size: Size | list[Size]
    """How large it is, in the unit of its kind: one number, or one for each joint or axis."""
    start: Annotated[float, Unit("s")] = Field(default=0.0, ge=0)
    """Seconds after the first sample."""
    end: Annotated[float | None, Unit("s")] = None
    """Seconds after the first sample. Without it, the fault lasts."""
    ramp: Annotated[float, Unit("s")] = Field(default=0.0, ge=0)
    """Seconds over which the fault grows from nothing to its size."""

    unit: ClassVar[str] = NUMBER
    """The unit of `size`. In it, ``{position}`` and ``{effort}`` stand for those of the joint or axis."""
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

    def check_robot(self, robot: Robot) -> None:
        """Raise an `InputError` if the fault names a part that this robot lacks, other than a joint."""

    def size_unit(self, robot: Robot | None = None, effort_unit: str | None = None) -> str:
        """The unit of `size`: one for each channel if they differ, separated by commas.

        Without ``robot``, every joint is taken to turn. ``effort_unit`` is that of the effort sensors.
        """
        units = []
        for channel in self.channels or ("",):
            if robot and channel in self.faulty_joints and channel in robot.joints:
                linear = robot.description.joints[channel].type == "prismatic"
            else:
                linear = channel in LINEAR_AXES and channel not in self.faulty_joints
            names = self._unit_names(_LINEAR_UNITS if linear else _ANGULAR_UNITS, effort_unit)
            units.append(self.unit.format_map(names).replace("/s/s", "/s²"))
        return units[0] if len(set(units)) == 1 else ", ".join(units)

    def _unit_names(self, units: dict[str, str], effort_unit: str | None) -> dict[str, str]:
        return units

    def largest_size(self, arm: PlantParameters) -> float:
        """The largest size worth trying on this arm, in the place where this fault strikes."""
        return 1.0

    @classmethod
    def places(cls, arm: PlantParameters, signals: Collection[str]) -> Iterator[Place]:
        """Each place in which this kind can strike an arm that has these signals."""
        yield {}

    @classmethod
    def cases(
        cls, arm: PlantParameters, signals: Collection[str], effort_unit: str | None = None
    ) -> Iterator[Case]:
        """What a search over this kind should try. A kind that needs settings of its own offers nothing."""
        required = {key for key, field in cls.model_fields.items() if field.is_required()} - {"kind", "size"}
        for place in cls.places(arm, signals):
            if required <= set(place):
                keys = {"kind": next(name for name, kind in KINDS.all().items() if kind is cls), **place}
                fault = cls.model_construct(**keys)
                largest, unit = fault.largest_size(arm), fault.size_unit(arm.robot, effort_unit)
                yield Case(keys, largest / 10**SEARCHED_DECADES, largest, unit, cls.signed)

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
    robot: Robot | None = None,
) -> None:
    """Refuse a fault that could never act on a stream of these joints, seconds and signals, or this robot."""
    for index, fault in enumerate(faults):
        with under("faults", index):
            fault.check(joints, signals)
            if robot:
                fault.check_robot(robot)
            if duration is not None and fault.start >= duration:
                message = f"the fault starts at {fault.start:g} s, but the run ends at {duration:g} s"
                raise InputError(message, key=("start",))
