"""One joint's position and velocity around an alarm, and the forms in which a cause can explain them."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from bench.core.samples import Array, Signal
from bench.diagnosis.evidence.shapes import repeats
from bench.diagnosis.residuals.sensors import BRIEF_SECONDS, SensorModel

AFTERMATH_SECONDS, AFTERMATH_ROWS = 1.0, 30
"""Noise and grids are measured over this long after the alarm, and on at least so many rows."""
DEAD_TRAVEL = 0.05
"""A sensor that stays at one value is dead once the joint has travelled this far, in rad or m."""
CAUSED = 0.4
"""An error that moved the parity by this fraction of its excursion is what raised the alarm."""
PLAUSIBLE = 0.25
"""One that could move it by this fraction may have."""
VELOCITY_REACH = 0.1
"""An error of the velocity adds up in the parity for about this many seconds before it averages out."""
ONE_JUMP = 0.85
"""A change is a jump if one row holds this fraction of it."""


class MotionPattern(NamedTuple):
    """A fault of one joint's position or velocity. ``onset`` and ``end`` index the evidence's rows.

    Attributes:
        fit: The fraction of the parity that it explains. At 1, no fitted signature can take its place.
        lasting: Whether it goes on to disturb the parity.
        error: The standard error of the size; NaN if it is not known.
    """

    signal: Signal
    size: float
    evidence: str
    onset: int
    end: int | None = None
    fit: float = 1.0
    lasting: bool = True
    error: float = np.nan
    alternatives: tuple[str, ...] = ()


class Means(NamedTuple):
    """Means over 10 ms, each of shape (N,).

    Attributes:
        position: As measured.
        travel: The position as the velocity tells it, which a fault of the position leaves alone.
        speed: The mean of the speeds that the two signals show. If one trails, the parity follows this.
        lag: By how many means the velocity trails the position when it is healthy.
    """

    time: Array
    parity: Array
    position: Array
    travel: Array
    speed: Array
    lag: float


class ParitySignature(NamedTuple):
    """What a fault of unit size adds to the parity from its onset on.

    Attributes:
        shape: Shape (N,), over the `Means`.
        smoothness: 0 if the shape appears at once, 1 if it grows from zero, and 2 if its slope does too.
        plain: Whether it wins a near tie. On a joint that hardly moves, the others look just like these.
        bounds: The fitted multiple must lie between these.
        of_measured: Whether the multiple c is of the faulty reading, so that the size is c/(1 − c).
        head_start: A shape that grows from zero begins with the growth of so many means. The parity makes up
            for a velocity's lag τ, so an error e of that velocity moves it by τ·e at once.
    """

    signal: Signal
    shape: Array
    smoothness: int = 0
    plain: bool = False
    bounds: tuple[float, float] = (-np.inf, np.inf)
    of_measured: bool = False
    head_start: float = 0.0


class Pause(NamedTuple):
    """The first and the last row in which a signal held its exact value, and the seconds between them."""

    signal: Signal
    first: int
    last: int
    seconds: float


@dataclass(frozen=True)
class MotionEvidence:
    """One joint's rows, each array of shape (N,). ``alarm`` and ``onset`` index them.

    Attributes:
        velocity: NaN where there is no independent one. ``parity`` then holds the jumps off the course.
        onset: Where the detector thinks that the fault began.
    """

    sensors: SensorModel
    joint: int
    time: Array
    position: Array
    velocity: Array
    speed: Array
    parity: Array
    alarm: int
    onset: int
    has_velocity: bool = True

    @property
    def signals(self) -> tuple[tuple[Signal, Array], ...]:
        return (("position", self.position), ("velocity", self.velocity))

    @property
    def aftermath(self) -> slice:
        """The rows just after the alarm."""
        return slice(self.alarm, self.alarm + max(self.sensors.rows(AFTERMATH_SECONDS), AFTERMATH_ROWS))

    @cached_property
    def excursion(self) -> float:
        """How far the parity had moved when the alarm was isolated."""
        return float(np.ptp(self.parity[: self.alarm + self.sensors.step_rows + 1]))

    def could_alarm(self, signal: Signal, error: float) -> bool:
        """Whether a signal that errs by so much could have moved the parity as far as it went."""
        seconds = 1 if signal == "position" else VELOCITY_REACH + abs(self.sensors.lag[self.joint])
        return error * seconds > PLAUSIBLE * self.excursion

    @cached_property
    def mid_speed(self) -> Array:
        """See `Means.speed`."""
        return (self.speed + np.gradient(_bridged(self.position), self.time)) / 2

    @cached_property
    def pause(self) -> Pause | None:
        """The pause of a signal during which the parity ran away, if there is one."""
        for signal, values in self.signals if self.has_velocity else ():
            firsts, lasts = repeats(values)
            firsts, lasts = firsts[firsts < self.alarm], lasts[firsts < self.alarm]
            parted = abs(
                self.parity[np.minimum(lasts, self.alarm + self.sensors.step_rows)] - self.parity[firsts]
            )
            if not len(parted) or parted.max() < CAUSED * self.excursion:
                continue
            first, last = int(firsts[np.argmax(parted)]), int(lasts[np.argmax(parted)])
            # An arm at rest reports a velocity of exactly zero, however its position drifts.
            at_rest = values[first] == 0 and np.ptp(self.position[first : last + 1]) < DEAD_TRAVEL
            if signal == "position" or not (at_rest or self.is_jump(first, last)):
                return Pause(signal, first, last, float(self.time[last] - self.time[first]))
        return None

    def is_jump(self, first: int, last: int) -> bool:
        """Whether the parity changed in one row between these two, as it does when the position jumps."""
        steps = abs(np.diff(self.parity[first : last + 1]))
        return len(steps) < 2 or bool(steps.max() >= ONE_JUMP * steps.sum())

    @property
    def mean_rows(self) -> int:
        """The rows in each of the `means`, of which at least one must lie before the onset."""
        return min(self.sensors.rows(BRIEF_SECONDS), self.onset)

    @cached_property
    def means(self) -> Means:
        """The first begins ``onset % mean_rows`` rows in, so that the onset falls between two."""
        count, position = self.mean_rows, _bridged(self.position)
        skipped = self.onset % count
        usable = (len(self.time) - skipped) // count * count
        parity = self.parity - self.parity[0]
        time, parity, position, speed = (
            values[skipped : skipped + usable].reshape(-1, count).mean(axis=1)
            for values in (self.time - self.time[0], parity, position, self.speed)
        )
        lag = float(self.sensors.lag[self.joint]) / (count * self.sensors.period)
        return Means(
            time, parity, position, position - parity, (speed + np.gradient(position, time)) / 2, lag
        )


def _bridged(values: Array) -> Array:
    known = np.flatnonzero(np.isfinite(values))
    return np.interp(np.arange(len(values)), known, values[known]) if len(known) else np.zeros(len(values))
