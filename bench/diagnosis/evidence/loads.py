"""The efforts and the wrench around an alarm, and what a change to the arm would do to them."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from bench.core.buffer import Tracks
from bench.core.samples import Array, Signal
from bench.diagnosis.residuals.history import History
from bench.diagnosis.residuals.loads import WRENCH, LoadModel
from bench.diagnosis.residuals.sensors import SensorModel
from bench.identification.regression import zero_nan

NUDGE = 1e-4
"""The step of the finite differences, in rad or m."""
STRIDE = 4
"""Misalignments and forces change the loads smoothly, so they are worked out on every this many windows."""
SLACK_VARIANCE = 3.0
"""The slack is three standard deviations of an error that lasts. Over the 25 windows of a second, it adds up
as a noise of 25/9 times its square would."""
LARGEST_MISALIGNMENT = 0.35
"""An angle beyond this many radians is no misalignment, but a poor fit of something else."""
ROUGHER = 1.5
"""White noise beyond this many times the calibration's strongest makes a window count for less."""
PRECISION = 1e-3
"""No load is known to better than this share of itself."""


def first(sizes: Array, age: float) -> float:
    """The size of a fault whose first unknown is its size."""
    return float(sizes[0])


class Signature(NamedTuple):
    """What a cause adds to the residual, as a linear function of P unknowns.

    Attributes:
        effect: The residual for one unit of each unknown, shape (F, J + 6, P).
        evidence: The finding's sentence, in which ``{size}`` and ``{signal}`` are filled in.
        unknowns: What it must pay for its freedom: about P, less for a common cause and more for a rare one.
        size: The finding's size, from the unknowns and the seconds since the onset. NaN rules the fit out.
        by_channel: Whether each channel can be hit alone. Its column of ``effect`` is then fitted alone.
        joints: Otherwise, the joints or axes that the finding names.
        silent: Where it does not say what the residual is, shape (F, J + 6).
    """

    effect: Array
    evidence: str
    unknowns: float = 1.0
    size: Callable[[Array, float], float] = first
    by_channel: bool = False
    joints: tuple[str, ...] = ()
    silent: np.ndarray | None = None


def load_weights(windows: Tracks, loads: LoadModel, sensors: SensorModel) -> Array:
    """One over the noise of each residual in ``windows``; zero where a channel is missing or has no model."""
    usable = np.isfinite(windows["residual"]) & np.concatenate([loads.gain != 0, sensors.has("wrench")])
    variance = (
        loads.scatter**2 + SLACK_VARIANCE * windows["slack"] ** 2 + (PRECISION * windows["predicted"]) ** 2
    )
    return np.where(usable, 1 / np.sqrt(variance + 1e-12), 0)


class LoadEvidence:
    """The windows up to the row ``now``. Arrays have shape (F, J + 6): the efforts, then the wrench.

    Attributes:
        signal: The signal that raised the alarm.
        windows: The tracks that `History` describes.
        residual: The readings less the prediction. The wrench's still holds its unknown zero.
        weight: As `load_weights` gives it, and zero for a wrench from before the latest tare.
    """

    def __init__(self, history: History, signal: Signal, now: int, count: int) -> None:
        assert history.loads is not None
        self.history, self.sensors, self.loads = history, history.sensors, history.loads
        self.signal, self.now = signal, now
        self.windows: Tracks = history.windows_until(now, count)
        windows, sensors = self.windows, self.sensors
        self.weight = load_weights(windows, self.loads, sensors)
        self.weight[:, WRENCH] *= windows["tare"] == windows["tare"][-1:]
        self.residual = np.where(self.weight > 0, windows["residual"], 0)

    def __len__(self) -> int:
        return len(self.windows["row"])

    @cached_property
    def time(self) -> Array:
        """Seconds up to the last window, so never above zero, shape (F,)."""
        return np.linspace(1 - len(self), 0, len(self)) * self.history.window_rows * self.sensors.period

    @cached_property
    def expected(self) -> Array:
        """What a healthy sensor would have read."""
        expected = zero_nan(self.windows["predicted"])
        expected[:, WRENCH] += self.windows["tare"]
        return expected

    @cached_property
    def measured(self) -> Array:
        """The readings, with the prediction where there is none."""
        return zero_nan(self.windows["predicted"]) + self.residual

    @cached_property
    def resting(self) -> np.ndarray:
        """Whether each effort's joint rests for some of a window, and so holds an unknown friction."""
        return self.on_efforts(self.windows["rest"])[..., 0] > 0

    def age(self, row: int) -> float:
        """The seconds since one of the stream's rows."""
        return (self.now - row) * self.sensors.period

    @property
    def columns(self) -> range:
        """The columns of the signal that raised the alarm."""
        joints = len(self.sensors.joints)
        return range(joints, joints + 6) if self.signal == "wrench" else range(joints)

    @cached_property
    def limits(self) -> Array:
        """The lowest recent limit on a sudden change of each column; infinite where there is none."""
        limits = self.windows["limit"]
        return np.where(limits > 0, limits, np.inf).min(axis=0, initial=np.inf)

    def weight_as_found(self) -> Array:
        """The `weight`, less where a channel is noisier than it was in the calibration."""
        roughness = zero_nan(self.windows["roughness"])
        if not (roughness > 2 * ROUGHER * self.loads.ripple).any():
            return self.weight.copy()
        padded = np.pad(roughness, ((2, 2), (0, 0)), mode="symmetric")
        # The median over five windows passes over a step. White noise's second difference is twice its size.
        noise = np.sort(sliding_window_view(padded, 5, axis=0))[..., 2] / 2
        added = np.maximum(noise - ROUGHER * self.loads.ripple, 0) ** 2 / self.history.window_rows
        return self.weight / np.sqrt(1 + added * self.weight**2)

    def names(self, columns: Sequence[int]) -> tuple[str, ...]:
        """The joints or axes of some columns."""
        channels = self.sensors.channels("effort", "wrench")
        return tuple(channels[column][1] for column in columns)

    def row(self, window: int) -> int:
        """The stream's row at which a window begins."""
        return int(self.windows["row"][window]) - self.history.delay - self.history.window_rows + 1

    def window(self, row: int) -> int:
        """The window that holds one of the stream's rows: 0 if it is before them, and F if after."""
        return int(self.windows["row"].searchsorted(row + self.history.delay))

    def on_efforts(self, shape: Array) -> Array:
        """The effect that has ``shape`` (F, J) on the efforts, and none on the wrench."""
        return np.concatenate([zero_nan(shape), np.zeros((len(shape), 6))], axis=1)[..., None]

    def growing(self, effect: Array) -> Array:
        """The effects of a change that still grows: those of its latest size, then those of its growth."""
        return np.concatenate([effect, effect * self.time[:, None, None]], axis=-1)

    @property
    def has_dynamics(self) -> bool:
        """Whether the effects below are known, which takes a URDF."""
        return self.loads.robot is not None

    @cached_property
    def motion(self) -> Array:
        """The position, speed and acceleration, shape (3, F, J)."""
        return zero_nan(np.array(self.loads.motion(self.windows)))

    @cached_property
    def payload(self) -> Array:
        """The effects of a mass at the tip, its three moments and its six inertias, shape (F, J + 6, 10).

        The history keeps them, since a payload that lasts is fitted to the same windows many times.
        """
        windows = self.windows
        if len(new := np.flatnonzero(windows["payload_row"] != windows["row"])):
            terms = self.loads.dynamics.terms(*self.motion[:, new])
            windows["payload"][new] = self.loads.payload_effects(terms)
            windows["payload_row"][new] = windows["row"][new]
        return windows["payload"].copy()

    @cached_property
    def misalignment(self) -> Array:
        """The effects of the base's roll and pitch, then of each joint's zero, shape (F, J + 6, 2 + J)."""
        loads, dynamics = self.loads, self.loads.dynamics
        position, speed, acceleration = self.motion[:, self._picked]
        nominal = loads.rigid(dynamics.terms(position, speed, acceleration))[..., 0]
        tilts, shifts = NUDGE * np.eye(3)[:2], NUDGE * np.eye(len(loads.gain))
        nudged = [dynamics.tilted(tilt).terms(position, speed, acceleration) for tilt in tilts]
        nudged += [dynamics.terms(position + shift, speed, acceleration) for shift in shifts]
        return self._spread(np.stack([(loads.rigid(each)[..., 0] - nominal) / NUDGE for each in nudged], -1))

    @cached_property
    def forces(self) -> Array:
        """The effects of a force in base axes on each of `Dynamics.points`, shape (F, J + 6, points, 3)."""
        torques, wrench = self.loads.dynamics.force_response(self.motion[0, self._picked])
        return self._spread(np.concatenate([self.loads.gain[:, None, None] * torques, wrench], axis=1))

    @cached_property
    def _picked(self) -> np.ndarray:
        return np.unique(np.r_[0 : len(self) : STRIDE, len(self) - 1])

    @cached_property
    def _shares(self) -> Array:
        """The weights of the `_picked` windows in a linear interpolation to all, shape (F, picked)."""
        places = np.interp(np.arange(len(self)), self._picked, np.arange(len(self._picked)))
        return np.maximum(1 - abs(places[:, None] - np.arange(len(self._picked))), 0)

    def _spread(self, values: Array) -> Array:
        """Values on the `_picked` windows, interpolated to all."""
        return np.tensordot(self._shares, values, axes=1)
