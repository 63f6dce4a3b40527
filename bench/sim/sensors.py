"""Healthy sensors: their noise and their resolution."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from bench.core.samples import Array, Signal
from bench.core.seeds import stream
from bench.sim.sensor_settings import JointSensor, SensorSettings, WrenchSensor
from bench.sim.settings import per_joint


@dataclass(frozen=True, eq=False)
class Sensor:
    """The K channels of one signal. ``deviation`` and ``resolution`` have shape (K,)."""

    deviation: Array
    resolution: Array
    rng: np.random.Generator

    def noise(self, rows: int) -> Array:
        """The noise of the next rows, shape (rows, K). It does not depend on how many are drawn at a time."""
        return self.rng.standard_normal((rows, len(self.deviation))) * self.deviation

    def read(self, true: Array) -> Array:
        """The readings of the next rows, shape (N, K)."""
        noisy = true + self.noise(len(true))
        steps = np.where(self.resolution > 0, self.resolution, 1.0)
        return np.where(self.resolution > 0, np.rint(noisy / steps) * steps, noisy)


def wrench_sensor(settings: WrenchSensor, seed: int, episode: int) -> Sensor:
    """The wrist's force/torque sensor in one episode."""
    return Sensor(
        np.repeat([settings.force_noise, settings.torque_noise], 3),
        np.repeat([settings.force_resolution, settings.torque_resolution], 3),
        stream(seed, episode, "noise/wrench"),
    )


def make_sensors(
    settings: SensorSettings, joints: Sequence[str], rated_effort: Array, seed: int, episode: int
) -> dict[Signal, Sensor]:
    """The sensor of each signal that is provided, with a random stream of its own."""

    def sensor(
        signal: Signal, chosen: JointSensor, noise: Array | float, resolution: Array | float
    ) -> Sensor:
        return Sensor(
            per_joint(chosen.noise, joints, noise),
            per_joint(chosen.resolution, joints, resolution),
            stream(seed, episode, f"noise/{signal}"),
        )

    own_noise = 1e-3 if settings.velocity.source == "measured" else 0.0
    sensors: dict[Signal, Sensor] = {
        "position": sensor("position", settings.position, 1e-5, 2e-5),
        "velocity": sensor("velocity", settings.velocity, own_noise, 1e-4),
    }
    if settings.effort:
        sensors["effort"] = sensor("effort", settings.effort, 2e-3 * rated_effort, 2e-4 * rated_effort)
    if settings.wrench:
        sensors["wrench"] = wrench_sensor(settings.wrench, seed, episode)
    return sensors
