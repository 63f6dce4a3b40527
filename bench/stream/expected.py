"""What a model expects of a stream, and how that is learnt from healthy samples."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from bench.core.samples import JOINT_SIGNALS, Array, Samples, Signal
from bench.robots import Robot

FROZEN_AFTER = 0.15
"""Seconds of identical rows in mid-motion that make a frozen stream. Healthy drivers repeat a few rows."""
HOLD_MARGIN = 4.0
"""A signal may keep its values this many times longer than it did while healthy, and for `SHORTEST_HOLD`."""
SHORTEST_HOLD = 0.5
QUIET_HOLD = 3.0
"""A signal that held for this many seconds while healthy has no noise at rest, and may hold for ever."""
RESEND_MARGIN = 2.0
"""A row may be resent for this many times longer than it was while healthy."""


class Span(NamedTuple):
    """Where a joint can be.

    Attributes:
        type: As in a URDF; empty without one.
        lower: rad or m, as is ``upper``. Both are infinite if the joint has no limits.
    """

    type: str = ""
    lower: float = -np.inf
    upper: float = np.inf


@dataclass(frozen=True)
class Watched:
    """The signals that are watched, and what their healthy stream is like.

    Attributes:
        channels: For each signal, the joints or axes.
        period: The usual time between joint rows, s; zero if it is not known.
        jitter: The standard deviation of that time, s.
        wrench_period: The usual time between wrench rows, s; zero if it is not known.
        holds: For how long a signal may keep its exact values, s. Default: for ever. Position and velocity
            hold only while every joint signal does, because an effort that changes shows a live stream.
        resends: For how long the driver may send one row again while the arm moves, s.
        spans: For each joint whose readings must be in SI units, where it can be.
    """

    channels: Mapping[Signal, Sequence[str]]
    period: float
    jitter: float = 0.0
    wrench_period: float = 0.0
    holds: Mapping[Signal, float] = field(default_factory=dict)
    resends: float = FROZEN_AFTER
    spans: Mapping[str, Span] = field(default_factory=dict)


def spans_of(
    joints: Sequence[str], robot: Robot | None, profile: Mapping[str, object] | None
) -> dict[str, Span]:
    """The joints' spans. Without a robot, a profile that states the position's unit is taken at its word."""
    if robot is None:
        return {} if {"position_unit", "scale"} & set(profile or ()) else dict.fromkeys(joints, Span())
    limits = zip(robot.joints, robot.types, robot.lower.tolist(), robot.upper.tolist(), strict=True)
    return {
        joint: Span(type, lower, upper) if type != "continuous" and lower < upper else Span(type)
        for joint, type, lower, upper in limits
    }


def learn_holds(runs: Sequence[Samples]) -> tuple[dict[Signal, float], float]:
    """`Watched.holds` and `Watched.resends`, from healthy runs."""
    rows = np.concatenate([_holds(run, JOINT_SIGNALS) for run in runs])
    longest: dict[Signal, float] = {"position": rows.max(), "velocity": rows.max()}
    for signal in ("effort", "wrench"):
        longest[signal] = max(_holds(run, (signal,)).max() for run in runs)
    holds = {
        signal: float(max(HOLD_MARGIN * seconds, SHORTEST_HOLD)) if seconds < QUIET_HOLD else np.inf
        for signal, seconds in longest.items()
    }
    return holds, float(min(RESEND_MARGIN * rows.max(), FROZEN_AFTER))


def _holds(run: Samples, signals: Sequence[Signal]) -> Array:
    """The seconds from each change of any of the signals to the last row that repeats it, and a zero.

    Signals that never change have shown nothing, and a wrench of zeros is unavailable.
    """
    given = [values for signal, values in run.signals.items() if signal in signals and len(values)]
    if not given:
        return np.zeros(1)
    time, values = run.stamps(signals[0]), np.nan_to_num(np.hstack(given))
    firsts = np.flatnonzero(np.r_[True, (values[1:] != values[:-1]).any(axis=1)])
    seconds = time[np.r_[firsts[1:], len(time)] - 1] - time[firsts]
    counted = (values[firsts].any(axis=1) | (signals[0] != "wrench")) & (len(firsts) > 1)
    return np.r_[seconds[counted & np.isfinite(seconds)], 0.0]
