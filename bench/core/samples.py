"""Blocks of sensor samples: the one form in which signals travel."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]
Signal = Literal["position", "velocity", "effort", "wrench"]

JOINT_SIGNALS: tuple[Signal, ...] = ("position", "velocity", "effort")
SIGNALS: tuple[Signal, ...] = (*JOINT_SIGNALS, "wrench")
WRENCH_AXES = ("fx", "fy", "fz", "tx", "ty", "tz")


@dataclass(frozen=True, slots=True, eq=False)
class Samples:
    """A stretch of a stream, in SI units. A signal that is not provided is None; a missing value is NaN.

    The wrench keeps its own stamps, because its sensor often runs at another rate. A block may hold
    joint rows alone or wrench rows alone.

    Attributes:
        time: Stamps of the joint rows in seconds, shape (N,).
        joints: The names of the J columns.
        position: rad or m, shape (N, J).
        velocity: rad/s or m/s, shape (N, J).
        effort: N·m, N or the profile's unit, shape (N, J).
        wrench: What the environment applies to the tool, in the order of `WRENCH_AXES`, shape (M, 6).
        wrench_time: Stamps of the wrench rows, shape (M,). Defaults to ``time``.
    """

    time: Array
    joints: tuple[str, ...]
    position: Array | None = None
    velocity: Array | None = None
    effort: Array | None = None
    wrench: Array | None = None
    wrench_time: Array | None = None

    def __post_init__(self) -> None:
        if self.wrench is not None and self.wrench_time is None:
            object.__setattr__(self, "wrench_time", self.time)

    def __len__(self) -> int:
        """The number of joint rows."""
        return len(self.time)

    @property
    def signals(self) -> dict[Signal, Array]:
        """The signals that are provided, by name."""
        return {name: values for name in SIGNALS if (values := getattr(self, name)) is not None}

    def channels(self, signal: Signal) -> tuple[str, ...]:
        """The names of a signal's columns."""
        return WRENCH_AXES if signal == "wrench" else self.joints

    def labels(self, signal: Signal) -> list[str]:
        """A signal's columns as logs and messages name them: ``elbow.position``, ``wrench.fx``."""
        return [
            f"wrench.{name}" if signal == "wrench" else f"{name}.{signal}" for name in self.channels(signal)
        ]

    def stamps(self, signal: Signal) -> Array:
        """The stamps of a signal's rows."""
        return self.wrench_time if signal == "wrench" and self.wrench_time is not None else self.time

    def take(self, rows: slice | NDArray, wrench_rows: slice | NDArray) -> Samples:
        """Select joint rows and wrench rows."""
        picked: dict[str, Array] = {
            name: values[wrench_rows if name == "wrench" else rows] for name, values in self.signals.items()
        }
        wrench_time = None if self.wrench_time is None else self.wrench_time[wrench_rows]
        return Samples(self.time[rows], self.joints, wrench_time=wrench_time, **picked)

    def between(self, start: float = -np.inf, end: float = np.inf) -> Samples:
        """The rows stamped from ``start`` up to, but not including, ``end``. Stamps must ascend."""
        spans = (
            slice(*np.searchsorted(self.stamps(signal), (start, end))) for signal in ("position", "wrench")
        )
        return self.take(*spans)

    def split(self, cuts: Sequence[int]) -> Iterator[Samples]:
        """Cut before each of the ascending joint rows ``cuts``. Wrench rows go with their share of them."""
        scale = len(self.stamps("wrench")) / max(len(self), 1)
        edges = [0, *cuts, None]
        wrench_edges = [None if edge is None else round(edge * scale) for edge in edges]
        for i in range(len(cuts) + 1):
            yield self.take(slice(*edges[i : i + 2]), slice(*wrench_edges[i : i + 2]))

    def with_signal(self, signal: Signal, values: Array | None) -> Samples:
        """The same block with one signal replaced."""
        return replace(self, **{signal: values})  # type: ignore[arg-type]


def concatenate(blocks: Sequence[Samples]) -> Samples:
    """Join blocks of one stream. Where a block lacks a joint signal that another has, it reads NaN."""
    joints = max((block.joints for block in blocks), key=len)
    joined: dict[str, Array] = {}
    for name in JOINT_SIGNALS:
        parts = [(block.signals.get(name), len(block)) for block in blocks]
        if any(values is not None for values, _ in parts):
            joined[name] = np.concatenate(
                [np.full((rows, len(joints)), np.nan) if values is None else values for values, rows in parts]
            )
    if with_wrench := [block for block in blocks if block.wrench is not None]:
        joined["wrench"] = np.concatenate([block.signals["wrench"] for block in with_wrench])
        joined["wrench_time"] = np.concatenate([block.stamps("wrench") for block in with_wrench])
    return Samples(np.concatenate([block.time for block in blocks]), joints, **joined)
