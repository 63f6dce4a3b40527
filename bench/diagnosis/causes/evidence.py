"""The residual of the loads around an alarm, and least-squares fits to it from any onset."""

from dataclasses import dataclass, replace

import numpy as np

from bench.core.samples import Array
from bench.diagnosis.history import History
from bench.diagnosis.tape import Tracks
from bench.diagnosis.verdicts import Alarm

LOUDEST = 600.0
"""When a sensor is weighed against the plant, neither the efforts nor the wrench count for more χ² than this.
Otherwise a small misfit of a huge wrench would drown whether the efforts felt it too."""


@dataclass(frozen=True)
class Evidence:
    """Arrays have shape (F, J + 6). The wrench's zero is unknown, so each axis has its mean taken off.

    Attributes:
        residual: In units of its noise.
        weight: One over the noise; zero where a channel is missing, has no model or is known to be faulty.
        expected: What a healthy sensor would have read.
        onsets: The fault began in one of the first this many frames.
    """

    frames: Tracks
    residual: Array
    weight: Array
    expected: Array
    onsets: int

    @property
    def total(self) -> float:
        """The χ² that there is to explain."""
        return float(np.square(self.residual).sum())

    def volumes(self) -> Array:
        """For each channel, the factor that brings its signal down to `LOUDEST`, shape (J + 6,)."""
        energy = np.square(self.residual).sum(axis=0)
        groups = [
            np.full(len(part), LOUDEST / max(part.sum(), LOUDEST)) for part in (energy[:-6], energy[-6:])
        ]
        return np.sqrt(np.concatenate(groups))

    def tempered(self) -> "Evidence":
        """The same with its `volumes` applied."""
        volumes = self.volumes()
        return replace(self, residual=self.residual * volumes, weight=self.weight * volumes)

    def share(self, explained: float) -> float:
        """How much of the residual above its noise a fit explains."""
        left = self.total - explained - 2 * np.count_nonzero(self.weight) * float(self.volumes().min()) ** 2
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
        # A fault begins within a frame, so the frame before the first full one may hold any share of it.
        explained[1:] += self._partial(effects, sizes[..., 0], residual, weight, levels, free_zero)
        return explained, sizes[..., 0]

    def _partial(
        self, effects: Array, sizes: Array, residual: Array, weight: Array, levels: Array, free_zero: Array
    ) -> Array:
        before = slice(self.onsets - 1)
        zeros = np.einsum("kcp,kp->kc", levels[1:], sizes[1:]) * free_zero
        left = residual[before] + weight[before] * zeros
        effect = np.einsum("kcp,kp->kc", effects[before], sizes[1:])
        overlap, energy = (left * effect).sum(axis=1), np.square(effect).sum(axis=1) + 1e-30
        share = np.clip(overlap / energy, 0, 1)
        return share * (2 * overlap - share * energy)


def gather(history: History, alarm: Alarm, now: int, look_back: float) -> Evidence | None:
    """The frames from ``look_back`` seconds before the alarm up to the row ``now``, if there are any."""
    sensors, loads = history.sensors, history.loads
    assert loads is not None
    frames = history.frames_until(now, (now - alarm.row) // history.frame_rows + sensors.frames(look_back))
    onsets = int(np.count_nonzero(frames["row"] <= alarm.row))
    if not onsets:
        return None
    residual, expected = frames["residual"], frames["predicted"].copy()
    expected[:, -6:] += frames["tare"]
    unknown = [channel not in alarm.known for channel in sensors.channels("effort", "wrench")]
    usable = np.isfinite(residual) & np.r_[loads.gain != 0, sensors.has("wrench")] & unknown
    usable[:, -6:] &= frames["tare"] == frames["tare"][onsets - 1]
    # The slack is three standard deviations of an error that lasts, so over a second it adds up to this.
    noise = np.sqrt(loads.scatter**2 + 3 * frames["slack"] ** 2 + (1e-3 * expected) ** 2 + 1e-12)
    weight, residual = np.where(usable, 1 / noise, 0), np.nan_to_num(residual)
    trust = np.square(weight[:, -6:])
    residual[:, -6:] -= (trust * residual[:, -6:]).sum(axis=0) / (trust.sum(axis=0) + 1e-30)
    return Evidence(frames, residual * weight, weight, np.nan_to_num(expected), onsets)
