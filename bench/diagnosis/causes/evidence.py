"""The residual of the loads around an alarm, and least-squares fits to it from any onset."""

from dataclasses import dataclass, replace

import numpy as np

from bench.core.buffer import Tracks
from bench.core.samples import Array
from bench.diagnosis.isolation.alarms import Alarm
from bench.diagnosis.residuals.history import History

MAX_CHI2 = 600.0
"""The most χ² that the efforts, or the wrench, count for when a sensor is weighed against the plant.
Otherwise a small misfit of a huge wrench would drown whether the efforts felt it too."""


@dataclass(frozen=True)
class Evidence:
    """Arrays have shape (F, J + 6). The wrench's zero is unknown, so each axis has its mean taken off.

    Attributes:
        residual: In units of its noise.
        weight: One over the noise; zero where a channel is missing, has no model or is known to be faulty.
        expected: What a healthy sensor would have read.
        onsets: The fault began in one of the first this many windows.
        noise: The χ² that noise alone would give each channel, shape (J + 6,).
    """

    windows: Tracks
    residual: Array
    weight: Array
    expected: Array
    onsets: int
    noise: Array

    @property
    def total(self) -> float:
        """The χ² that there is to explain."""
        return float(np.square(self.residual).sum())

    def volumes(self) -> Array:
        """For each channel, the factor that brings its signal down to `MAX_CHI2`, shape (J + 6,)."""
        energy = np.square(self.residual).sum(axis=0)
        groups = [
            np.full(len(part), MAX_CHI2 / max(part.sum(), MAX_CHI2)) for part in (energy[:-6], energy[-6:])
        ]
        return np.sqrt(np.concatenate(groups))

    def tempered(self) -> "Evidence":
        """The same with its `volumes` applied."""
        volumes = self.volumes()
        return replace(
            self,
            residual=self.residual * volumes,
            weight=self.weight * volumes,
            noise=self.noise * volumes**2,
        )

    def share(self, explained: float) -> float:
        """How much of the residual above its noise a fit explains."""
        left = self.total - explained - 2 * self.noise.sum()
        return float(explained / (explained + max(left, 0) + 1e-12))

    def fit(self, effects: Array, columns: np.ndarray | slice = slice(None)) -> tuple[Array, Array]:
        """Fit the residual's ``columns`` on ``effects`` (F, columns, P), from each possible onset on.

        Returns the χ² explained, shape (onsets,), and the sizes, shape (onsets, P).
        """
        residual, weight = self.residual[:, columns], self.weight[:, columns]
        effects = effects * weight[..., None]
        across = effects.swapaxes(1, 2)
        gram, moment, levels = (
            np.cumsum(products[::-1], axis=0)[::-1][: self.onsets]
            for products in (across @ effects, across @ residual[..., None], effects * weight[..., None])
        )
        is_wrench = (np.arange(self.weight.shape[1]) >= self.weight.shape[1] - 6)[columns]
        free_zero = is_wrench / (np.square(weight).sum(axis=0) + 1e-30)
        ridge = 1e-7 * np.trace(gram, axis1=1, axis2=2)[:, None, None] + 1e-12
        gram = gram - levels.swapaxes(1, 2) @ (levels * free_zero[:, None]) + ridge * np.eye(gram.shape[-1])
        sizes = np.linalg.solve(gram, moment)
        explained = (sizes * moment).sum(axis=(1, 2))
        # A fault begins within a window, so the window before the first full one may hold any share of it.
        before, sizes = slice(self.onsets - 1), sizes[..., 0]
        left = residual[before] + weight[before] * np.einsum("kcp,kp->kc", levels[1:], sizes[1:]) * free_zero
        explained[1:] += _explained_in_part(left, np.einsum("kcp,kp->kc", effects[before], sizes[1:]))
        return explained, sizes


def _explained_in_part(residual: Array, effect: Array) -> Array:
    """The χ² of each row of ``residual`` that the best share, from 0 to 1, of that of ``effect`` explains."""
    overlap, energy = (residual * effect).sum(axis=1), np.square(effect).sum(axis=1) + 1e-30
    share = np.clip(overlap / energy, 0, 1)
    return share * (2 * overlap - share * energy)


def gather(history: History, alarm: Alarm, now: int, look_back: float) -> Evidence | None:
    """The windows from ``look_back`` seconds before the alarm up to the row ``now``, if there are any."""
    sensors, loads = history.sensors, history.loads
    assert loads is not None
    windows = history.windows_until(
        now, (now - alarm.row) // history.window_rows + sensors.windows(look_back)
    )
    onsets = int(np.count_nonzero(windows["row"] <= alarm.row))
    if not onsets:
        return None
    residual, expected = windows["residual"], windows["predicted"].copy()
    expected[:, -6:] += windows["tare"]
    unknown = [channel not in alarm.known for channel in sensors.channels("effort", "wrench")]
    usable = np.isfinite(residual) & np.r_[loads.gain != 0, sensors.has("wrench")] & unknown
    usable[:, -6:] &= windows["tare"] == windows["tare"][onsets - 1]
    # The slack is three standard deviations of an error that lasts, so over a second it adds up to this.
    noise = np.sqrt(loads.scatter**2 + 3 * windows["slack"] ** 2 + (1e-3 * expected) ** 2 + 1e-12)
    weight, residual = np.where(usable, 1 / noise, 0), np.nan_to_num(residual)
    trust = np.square(weight[:, -6:])
    residual[:, -6:] -= (trust * residual[:, -6:]).sum(axis=0) / (trust.sum(axis=0) + 1e-30)
    return Evidence(windows, residual * weight, weight, np.nan_to_num(expected), onsets, usable.sum(axis=0))
