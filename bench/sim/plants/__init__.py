"""The simulated arm: the `Plant` contract, and its implementation on PyBullet."""

from bench.sim.plants.bullet import BulletPlant
from bench.sim.plants.contract import Plant, Snapshot
from bench.sim.plants.schedule import ChangeSchedule

__all__ = ["BulletPlant", "ChangeSchedule", "Plant", "Snapshot"]
