"""What a calibrated model expects of a stream."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from bench.core.samples import Signal

FROZEN_AFTER = 0.15
"""Seconds of identical rows in mid-motion that make a frozen stream. Healthy drivers repeat a few rows."""


@dataclass(frozen=True)
class Watched:
    """The signals that are watched, and the timing of their healthy stream.

    Attributes:
        channels: For each signal, the joints or axes.
        period: The usual time between joint rows, s.
        jitter: The standard deviation of that time, s.
        wrench_period: The usual time between wrench rows, s; zero if it is not known.
        holds: For how long a signal may keep its exact values, s. Default: for ever. Position and velocity
            hold only while every joint signal does, because an effort that changes shows a live stream.
        resends: For how long the driver may send one row again while the arm moves, s.
    """

    channels: Mapping[Signal, Sequence[str]]
    period: float
    jitter: float = 0.0
    wrench_period: float = 0.0
    holds: Mapping[Signal, float] = field(default_factory=dict)
    resends: float = FROZEN_AFTER
