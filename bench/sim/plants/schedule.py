"""Keeps a plant's parameters in step with the faults that change it."""

import math

import numpy as np

from bench.faults import Injector
from bench.robots.parameters import PlantParameters
from bench.sim.plants.contract import Plant

RAMP_SECONDS = 0.02
"""How often a ramp is followed."""
RAMP_STEP = 1e-5
"""m, rad or 100 kg. A ramp of geometry or mass reloads the arm, so it waits until it has moved this far."""


class ChangeSchedule:
    """The changes of one run. It holds no plant, so it can be copied together with its injector."""

    def __init__(self, injector: Injector, healthy: PlantParameters, rate: float) -> None:
        self._injector, self._healthy, self._rate = injector, healthy, rate
        self._ramping = False

    def apply(self, plant: Plant, tick: int, ticks: int) -> int:
        """Configure ``plant`` for this tick, and return how many of ``ticks`` it then stays as it is."""
        now, stride = tick / self._rate, math.ceil(RAMP_SECONDS * self._rate)
        ticks_to_change = (self._injector.next_plant_change(now) - now) * self._rate
        # A ramp is followed to its end on a fixed grid, or results would depend on where blocks are cut.
        if not self._ramping or tick % stride == 0:
            self._ramping = ticks_to_change <= 0
            wanted, present = self._injector.changed(self._healthy, now), plant.parameters
            if self._ramping and np.abs(wanted.set_up() - present.set_up()).max() < RAMP_STEP:
                wanted = wanted.set_up_as(present)
            if not wanted.same_as(present):
                plant.configure(wanted)
        return math.ceil(min(ticks, stride - tick % stride if self._ramping else ticks_to_change))
