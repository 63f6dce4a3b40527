"""The simulated arm: the `Plant` contract, and its implementation on PyBullet."""

from bench.sim.plants.bullet import BulletPlant
from bench.sim.plants.contract import Plant, Snapshot
from bench.sim.plants.schedule import ChangeSchedule
from bench.sim.plants.specimen import as_built, nominal

__all__ = ["BulletPlant", "ChangeSchedule", "Plant", "Snapshot", "as_built", "nominal"]
