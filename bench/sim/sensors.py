"""Healthy sensors. A reading is the true value, delayed, filtered, scaled, with noise added, and rounded."""

import math
from collections.abc import Sequence

import numpy as np

from bench.core.jit import kernel, subroutine
from bench.core.samples import WRENCH_AXES, Array, Signal
from bench.core.seeds import stream
from bench.sim import sensor_settings
from bench.sim.sensor_settings import JointSensor, SensorSettings, WrenchSensor
from bench.sim.settings import per_joint

JITTER_CUTOFF = 4.0
"""Standard deviations. It bounds the history that a sensor keeps."""
LARGEST_STAMP_ERROR = 0.45
"""Ticks. Stamps keep their order, and each still names its tick."""

# The rows of a sensor's table, which has a column for each channel: its constants, ...
RESOLUTION, FILTER_MEMORY, GAIN, OFFSET = range(4)
# ... and its state. The rows from HISTORY on are a ring of past true values, if it has a delay.
COUNT, FILTERED, HISTORY = range(4, 7)


@subroutine
def reading(table: Array, channel: int, value: float, noise: float, lag: float) -> float:
    """The next reading of one channel, which is ``lag`` ticks old."""
    count, kept = int(table[COUNT, channel]), len(table) - HISTORY
    table[COUNT, channel] += 1
    if kept:
        table[HISTORY + count % kept, channel] = value
        lag = min(lag, count)
        newer = table[HISTORY + (count - int(lag)) % kept, channel]
        older = table[HISTORY + (count - int(lag) - 1) % kept, channel]
        value = newer + (lag - int(lag)) * (older - newer)
    # Backward Euler for τ·y' = x − y, whose delay is τ at any rate.
    if count and table[FILTER_MEMORY, channel] > 0:
        value += table[FILTER_MEMORY, channel] * (table[FILTERED, channel] - value)
    table[FILTERED, channel] = value
    value, step = value * table[GAIN, channel] + table[OFFSET, channel] + noise, table[RESOLUTION, channel]
    return np.rint(value / step) * step if step > 0 else value


@kernel()
def read_rows(table: Array, true: Array, lags: Array, noisy: Array) -> None:
    """Turn the noise of the next rows (N, K) into their readings. ``lags`` has shape (N,)."""
    for row in range(len(true)):
        for channel in range(true.shape[1]):
            noisy[row, channel] = reading(table, channel, true[row, channel], noisy[row, channel], lags[row])


class Sensor:
    """The K channels of one signal in one episode. Results do not depend on how many rows are read at a time.

    Args:
        deviation: Of the noise, shape (K,).
        resolution: Shape (K,).
        seed: The seed, the episode and the signal, which name its random streams.
    """

    def __init__(
        self,
        settings: sensor_settings.Sensor,
        channels: Sequence[str],
        deviation: Array,
        resolution: Array,
        rate: float,
        seed: tuple[int, int, Signal],
    ) -> None:
        self._deviation, self._delay, self._jitter = deviation, settings.delay * rate, settings.jitter * rate
        self._noise_rng = stream(*seed[:2], f"noise/{seed[2]}")
        self._jitter_rng = stream(*seed[:2], f"jitter/{seed[2]}") if self._jitter else None
        longest = self._delay + JITTER_CUTOFF * self._jitter
        self.table = np.zeros((HISTORY + (math.ceil(longest) + 2 if longest else 0), len(channels)))
        filter_ticks = per_joint(settings.filter, channels, 0.0) * rate
        self.table[RESOLUTION], self.table[FILTER_MEMORY] = resolution, filter_ticks / (1 + filter_ticks)
        self.table[GAIN] = per_joint(getattr(settings, "gain", None), channels, 1.0)
        self.table[OFFSET] = per_joint(getattr(settings, "offset", None), channels, 0.0)

    def noise(self, rows: int) -> Array:
        """The noise of the next rows, shape (rows, K)."""
        return self._noise_rng.standard_normal((rows, len(self._deviation))) * self._deviation

    def lags(self, rows: int) -> Array:
        """The age of the next readings in ticks, shape (rows,)."""
        if self._jitter_rng is None:
            return np.array([self._delay]).repeat(rows)
        scatter = self._jitter_rng.standard_normal(rows).clip(-JITTER_CUTOFF, JITTER_CUTOFF)
        return np.maximum(self._delay + self._jitter * scatter, 0.0)

    def read(self, true: Array) -> Array:
        """The readings of the next rows, shape (N, K)."""
        readings = self.noise(len(true))
        read_rows(self.table, true, self.lags(len(true)), readings)
        return readings


def wrench_sensor(settings: WrenchSensor, rate: float, seed: int, episode: int) -> Sensor:
    """The wrist's force/torque sensor in one episode."""
    deviation = np.repeat([settings.force_noise, settings.torque_noise], 3)
    resolution = np.repeat([settings.force_resolution, settings.torque_resolution], 3)
    return Sensor(settings, WRENCH_AXES, deviation, resolution, rate, (seed, episode, "wrench"))


def make_sensors(
    settings: SensorSettings, joints: Sequence[str], rated_effort: Array, rate: float, seed: int, episode: int
) -> dict[Signal, Sensor]:
    """The sensor of each signal that is provided, with random streams of its own."""

    def sensor(signal: Signal, chosen: JointSensor, noise: Array | float, step: Array | float) -> Sensor:
        deviation, resolution = (
            per_joint(chosen.noise, joints, noise),
            per_joint(chosen.resolution, joints, step),
        )
        return Sensor(chosen, joints, deviation, resolution, rate, (seed, episode, signal))

    own_noise = 1e-3 if settings.velocity.source == "measured" else 0.0
    sensors: dict[Signal, Sensor] = {
        "position": sensor("position", settings.position, 1e-5, 2e-5),
        "velocity": sensor("velocity", settings.velocity, own_noise, 1e-4),
    }
    if settings.effort:
        rated = rated_effort * np.abs(per_joint(settings.effort.gain, joints, 1.0))
        sensors["effort"] = sensor("effort", settings.effort, 2e-3 * rated, 2e-4 * rated)
    if settings.wrench:
        sensors["wrench"] = wrench_sensor(settings.wrench, rate, seed, episode)
    return sensors


class Stamps:
    """The clock that stamps the samples."""

    def __init__(self, jitter: float, rate: float, seed: int, episode: int) -> None:
        self._jitter, self._bound = jitter, LARGEST_STAMP_ERROR / rate
        self._rng = stream(seed, episode, "jitter/stamps") if jitter else None

    def __call__(self, time: Array) -> Array:
        """The stamps of the next ticks, which truly fall at ``time``."""
        if self._rng is None:
            return time
        return time + (self._jitter * self._rng.standard_normal(len(time))).clip(-self._bound, self._bound)
