"""The contract of a sensor fault."""

from abc import abstractmethod
from collections.abc import Callable, Collection, Iterator, Sequence
from typing import ClassVar, Literal, Self

import numpy as np
from pydantic import Field, model_validator

from bench.core.errors import InputError
from bench.core.findings import Event
from bench.core.samples import SIGNALS, WRENCH_AXES, Array, Signal
from bench.core.settings import refusal
from bench.faults.fault import LINEAR_AXES, Fault, Place
from bench.robots.parameters import PlantParameters

Corruptor = Callable[[Array, Array, Array], Array]
"""Turns ``(values, age, size)`` into the faulty readings, shape (N, K), and leaves its arguments unchanged.

``values`` (N, K) are the next readings of the faulty channels, ``age`` (N, 1) is the time since the fault's
start in seconds, and ``size`` (N, K) or (1, K) is the fault's size with the ramp applied. It is called only
while the fault is active, in order and with N ≥ 1. Its output must not depend on how rows are cut into calls.
"""

LARGEST_FORCE, LARGEST_TORQUE = 200.0, 20.0
"""N and N·m: the range of a usual wrist sensor."""
LARGEST_MOTION = {"rad": 1.0, "rad/s": 4.0, "m": 0.2, "m/s": 1.0}
"""An error of position or velocity that is as large as a brisk move itself."""


class SensorFault(Fault):
    """A fault that changes what a sensor reports."""

    signal: Signal = "position"
    """The faulty signal."""
    joints: list[str] = Field(default_factory=list)
    """The joints whose sensors fail. Required, except on the wrench."""
    axes: list[Literal["fx", "fy", "fz", "tx", "ty", "tz"]] = Field(default_factory=list)
    """The axes of the wrench that fail; all six by default."""

    unit: ClassVar[str] = "{signal}"
    """The unit of `size`, in which ``{signal}`` stands for the signal's own."""
    additive: ClassVar[bool] = False
    """Whether it adds something that does not depend on the reading, which a simulator can do faster."""

    @model_validator(mode="after")
    def _check_channels(self) -> Self:
        if self.signal == "wrench" and self.joints:
            raise refusal("the wrench has no joints: name its axes, as in 'axes: [fz]'", "joints")
        if self.signal != "wrench" and self.axes:
            raise refusal(f"only the wrench has axes: name the joints whose {self.signal} fails", "axes")
        if not self.channels:
            raise refusal(f"name the joints whose {self.signal} fails, as in 'joints: [elbow]'", "joints")
        return self

    @abstractmethod
    def corruptor(self, rng: np.random.Generator) -> Corruptor:
        """A new corruptor, which holds the state of one run and draws only from ``rng``."""

    @property
    def faulty_joints(self) -> tuple[str, ...]:
        return tuple(self.joints)

    @property
    def channels(self) -> tuple[str, ...]:
        return (tuple(self.axes) or WRENCH_AXES) if self.signal == "wrench" else self.faulty_joints

    def check(self, joints: Sequence[str], signals: Collection[str] | None = None) -> None:
        if signals is not None and self.signal not in signals:
            present = ", ".join(signals) or "nothing"
            raise InputError(f"there is no {self.signal} signal, only {present}", key=("signal",))
        super().check(joints)

    def _unit_names(self, units: dict[str, str], effort_unit: str | None) -> dict[str, str]:
        in_amperes = self.signal == "effort" and effort_unit == "A"
        return {**units, "signal": "A" if in_amperes else units[self.signal]}

    def largest_size(self, arm: PlantParameters) -> float:
        """About the signal's full scale, or else 1: a second, or all of the reading."""
        if "{signal}" not in self.unit:
            return 1.0
        if self.signal == "wrench":
            return LARGEST_FORCE if self.channels[0] in LINEAR_AXES else LARGEST_TORQUE
        column = arm.joints.index(self.joints[0])
        if self.signal == "effort":
            return float(arm.rated_effort[column])
        travel = "m" if arm.robot.types[column] == "prismatic" else "rad"
        return LARGEST_MOTION[travel if self.signal == "position" else f"{travel}/s"]

    @classmethod
    def places(cls, arm: PlantParameters, signals: Collection[str]) -> Iterator[Place]:
        for signal in (each for each in SIGNALS if each in signals):
            key, channels = ("axes", WRENCH_AXES) if signal == "wrench" else ("joints", arm.joints)
            yield from ({"signal": signal, key: [channel]} for channel in channels)

    def event(self, start: float, end: float | None) -> Event:
        return Event(start, end, self.channels, self.signal, self.kind)


class Outage(SensorFault):
    """A fault whose size is a duration. Its corruptor's ``size`` is the ramp alone, from 0 to 1."""

    size: float | None = Field(default=None, gt=0, strict=True)  # type: ignore[assignment]
    """Seconds that it lasts, unless `end` comes first. Without either, the fault lasts."""

    unit = "s"
    signed = False

    @property
    def stop(self) -> float:
        return super().stop if self.size is None else min(super().stop, self.start + self.size)

    def sizes(self) -> Array:
        return np.ones(max(len(self.channels), 1))
