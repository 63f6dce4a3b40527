"""The settings of the simulated cell. Nothing heavy is imported here."""

from typing import Self

import numpy as np
from pydantic import Field, model_validator

from bench.core.samples import Array
from bench.core.settings import Settings
from bench.sim.capillary.conditions import any_direction
from bench.sim.sensor_settings import WrenchSensor
from bench.sim.settings import Amount

COLUMNS = 12


class Physics(WrenchSensor):
    """The contact model's step, and the gripper's force/torque sensor, which is a fine one of small range."""

    substeps: int = Field(default=1, ge=1, le=16)
    """Physics steps in each millisecond. The forces are calibrated for 1."""
    force_noise: Amount = 0.02
    """The standard deviation, N."""
    torque_noise: Amount = 0.0005
    """The standard deviation, N·m."""


class Distance(Settings):
    """A horizontal offset in any direction, whose length in metres is uniform between two bounds."""

    min: float = Field(default=0.0, ge=0, le=0.02)
    """The shortest."""
    max: float = Field(ge=0, le=0.02)
    """The longest."""

    @model_validator(mode="after")
    def _ascend(self) -> Self:
        if self.min > self.max:
            raise ValueError(f"min ({self.min:g}) is above max ({self.max:g})")
        return self

    def draw(self, rng: np.random.Generator) -> Array:
        """One offset, as (x, y)."""
        return np.array(any_direction(rng, rng.uniform(self.min, self.max)))


class Plate(Settings):
    """A rack of tubes, twelve to a row, and what is wrong with it."""

    tubes: int = Field(default=96, ge=1, le=96)
    """How many tubes it holds."""
    rack_offset: Distance = Distance(max=0.002)
    """How far the whole rack stands from where the arm was taught."""
    stray_share: float = Field(default=0.6, ge=0, le=1)
    """The chance that a tube stands out of its place in the rack."""
    stray_offset: Distance = Distance(min=0.001, max=0.004)
    """By how much."""
    occupied: int = Field(default=2, ge=0, le=96)
    """Before this many of its tubes, the last tube is still in the gripper."""

    def draw(self, rng: np.random.Generator) -> tuple[Array, set[int]]:
        """Where each tube stands from its taught place, shape (tubes, 2), and the occupied wells."""
        rack = self.rack_offset.draw(rng)
        strays = [self.stray_offset.draw(rng) * (rng.random() < self.stray_share) for _ in range(self.tubes)]
        return rack + np.array(strays), set(rng.permutation(self.tubes)[: self.occupied].tolist())
