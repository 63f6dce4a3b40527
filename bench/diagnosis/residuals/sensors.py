"""How an arm's healthy sensors behave: which exist, how they relate, and what motion they have seen."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields
from itertools import compress

import numpy as np

from bench.core.samples import SIGNALS, WRENCH_AXES, Array, Signal
from bench.identification.observations import CREEP
from bench.stream.expected import Watched

SOFTEST = 3e-4
"""The largest `SensorModel.flex`: that of an arm that rings at 9 Hz."""
BRIEF_SECONDS = 0.01
"""Noise and accelerations are taken over this long, so that they do not depend on the rate."""
STEP_SECONDS = 0.025
"""A step is reported within this long."""
LOST_PERIODS, JITTER_SIGMAS = 1.6, 4.0
"""Rows were lost in a step of more than so many periods, plus so many standard deviations."""
PERIODS = (1e-5, 1e3)
"""The shortest and the longest period that a model can have, s."""
WINDOW_SECONDS = 0.04
"""Slow residuals are computed on means over this long, so their cost does not grow with the rate."""
EXACT_JITTER = 0.005
"""Stamps whose steps scatter by less than this fraction of the period are exact."""
IDLE_SPEED = 5 * CREEP
"""A joint that never went faster has shown neither its friction, nor its ripple, nor how it bends."""
FIRST_SCATTER = 5e-5
"""The parity's noise until it has been fitted, rad: that of a usual encoder."""
DEFAULT_HOLDS, DEFAULT_RESENDS = (np.inf, np.inf, 1.0, 1.0), 0.03
"""Seconds, for a model file of version 1, which holds neither."""
STORED_NAMES = {"filter_error": "curl"}
"""The fields that have another name in a model file."""


@dataclass(frozen=True, eq=False)
class SensorModel:
    """A row of readings has C = 3J + 6 columns: positions, velocities, efforts and the wrench.

    Attributes:
        joints: The J joint names.
        period: The usual time between rows, s.
        stamp_scatter: The standard deviation of that time, s.
        provided: Whether each column carries a signal, shape (C,).
        resolution: The smallest change that each column showed, shape (C,).
        wraps: Whether a jump of 2π is a wrap and no fault, shape (J,), as are the rest.
        gain: The position's change for each unit of integrated velocity.
        lag: How long the velocity trails the position, s.
        filter_error: How far a lag fails to describe the velocity's filter, per unit of acceleration, s².
        derived: Whether the velocity is absent or computed from the position, and so no second witness.
        top_speed: The highest speed in the calibration.
        usual_acceleration: The acceleration that the calibration rarely exceeded.
        flex: How far position and velocity disagree for each unit of acceleration, s².
        scatter: The parity's noise over 10 ms, after whitening.
        memory: The coefficient of that whitening: 1 for white parity noise, 0 for a random walk.
        holds: For each of the four signals, for how long it may keep its exact values, s.
        pace: The wrench's period, or zero if it is unknown, and for how long a row may be resent, s.
    """

    joints: tuple[str, ...]
    period: float
    stamp_scatter: float
    provided: Array
    resolution: Array
    wraps: Array
    gain: Array
    lag: Array
    filter_error: Array
    derived: Array
    top_speed: Array
    usual_acceleration: Array
    flex: Array
    scatter: Array
    memory: Array
    holds: Array = field(default_factory=lambda: np.array(DEFAULT_HOLDS))
    pace: Array = field(default_factory=lambda: np.array([0.0, DEFAULT_RESENDS]))

    def __post_init__(self) -> None:
        # Compiled kernels index these arrays unchecked, and a model file may be damaged.
        if not PERIODS[0] <= self.period <= PERIODS[1]:
            raise ValueError(f"a sample period of {self.period:g} s is out of range")
        widths = {"provided": self.width, "resolution": self.width, "holds": len(SIGNALS), "pace": 2}
        for name in self._array_fields():
            width = widths.get(name, len(self.joints))
            object.__setattr__(self, name, checked(name, getattr(self, name), (width,)))

    @classmethod
    def ideal(cls, joints: Sequence[str], period: float, stamp_scatter: float, wraps: Array) -> "SensorModel":
        """Sensors that agree exactly: the starting point of calibration."""
        ones, columns = np.ones(len(joints)), np.ones(3 * len(joints) + 6)
        zeros = dict.fromkeys(
            ("lag", "filter_error", "derived", "top_speed", "usual_acceleration", "flex"), 0 * ones
        )
        units = {"gain": ones, "scatter": FIRST_SCATTER * ones, "memory": ones}
        return cls(tuple(joints), period, stamp_scatter, columns, 0 * columns, wraps, **zeros, **units)

    @classmethod
    def restore(
        cls, joints: Sequence[str], timing: Sequence[float], arrays: Mapping[str, Array]
    ) -> "SensorModel":
        """The sensors that had this `period` and `stamp_scatter`, and these `arrays`."""
        period, stamp_scatter = map(float, timing)
        stored = {name: STORED_NAMES.get(name, name) for name in cls._array_fields()}
        named = {
            name: arrays[key]
            for name, key in stored.items()
            if key in arrays or name not in ("holds", "pace")
        }
        return cls(tuple(map(str, joints)), period, stamp_scatter, **named)

    def arrays(self) -> dict[str, Array]:
        """Every array, by its name in a model file."""
        return {STORED_NAMES.get(name, name): getattr(self, name) for name in self._array_fields()}

    @classmethod
    def _array_fields(cls) -> list[str]:
        return [each.name for each in fields(cls)[3:]]

    @property
    def width(self) -> int:
        """The number of columns in a row of readings."""
        return 3 * len(self.joints) + 6

    def columns(self, signal: Signal) -> slice:
        """Where a signal is in a row of readings."""
        first = SIGNALS.index(signal) * len(self.joints)
        return slice(first, first + len(self.names(signal)))

    def names(self, signal: Signal) -> tuple[str, ...]:
        """The joints, or the wrench's axes."""
        return WRENCH_AXES if signal == "wrench" else self.joints

    def channels(self, *signals: Signal) -> list[tuple[Signal, str]]:
        """The signal and the name of each column of ``signals``."""
        return [(signal, name) for signal in signals for name in self.names(signal)]

    def has(self, signal: Signal) -> np.ndarray:
        """Whether each column of a signal is provided."""
        return self.provided[self.columns(signal)] > 0

    @property
    def watched(self) -> Watched:
        """What a stream must hold to be judged."""
        channels = {signal: tuple(compress(self.names(signal), self.has(signal))) for signal in SIGNALS}
        holds, (wrench_period, resends) = (
            dict(zip(SIGNALS, self.holds.tolist(), strict=True)),
            self.pace.tolist(),
        )
        return Watched(channels, self.period, self.stamp_scatter, wrench_period, holds, resends)

    def rows(self, seconds: float) -> int:
        """How many rows span ``seconds``: at least one."""
        return max(1, round(seconds / self.period))

    def windows(self, seconds: float) -> int:
        """How many windows span ``seconds``: at least one."""
        return max(1, round(seconds / self.period / self.rows(WINDOW_SECONDS)))

    @property
    def idle(self) -> np.ndarray:
        """Whether each joint did no more than creep in the calibration, shape (J,)."""
        return self.top_speed < IDLE_SPEED

    @property
    def exact_stamps(self) -> bool:
        """Whether the stamps come from the clock that takes the samples."""
        return self.stamp_scatter < EXACT_JITTER * self.period

    @property
    def longest_step(self) -> float:
        """A longer time between two rows means that some were lost, s."""
        return LOST_PERIODS * self.period + JITTER_SIGMAS * self.stamp_scatter

    @property
    def row_noise(self) -> Array:
        """The standard deviation of the white noise in one row of the parity, shape (J,)."""
        return self.scatter * np.sqrt(abs(self.memory) * self.rows(BRIEF_SECONDS))

    @property
    def step_rows(self) -> int:
        """The rows on each side of a suspected step: as many as let it be reported within 25 ms."""
        return math.ceil(round(STEP_SECONDS / self.period, 2))


def checked(name: str, values: Array, shape: tuple[int, ...]) -> Array:
    """``values`` as floats, or a `ValueError` if they hold NaN or have another shape."""
    values = np.array(values, dtype=float, order="C")
    if values.shape != shape or np.isnan(values).any():
        raise ValueError(f"{name} does not fit the rest of the model")
    return values
