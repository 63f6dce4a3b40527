"""A load that the controller does not know of."""

from typing import Literal

import numpy as np

from bench.core.samples import Array
from bench.faults.fault import KINDS
from bench.faults.plant import PlantChange
from bench.robots.parameters import PlantParameters


@KINDS.register("payload")
class Payload(PlantChange):
    """Adds a point mass of `size` kg to the tool."""

    kind: Literal["payload"] = "payload"
    center: tuple[float, float, float] = (0.0, 0.0, 0.0)
    """Where the mass is, in the tip frame (m)."""
    unit = "kg"
    signed = False

    def largest_size(self, arm: PlantParameters) -> float:
        return sum(body.inertial.mass for body in arm.robot.bodies[1:])  # no arm is rated for its own weight

    def change(self, state: PlantParameters, size: Array) -> None:
        total = state.payload_mass + float(size[0])
        if total > 0:
            state.payload_center += (np.array(self.center) - state.payload_center) * size[0] / total
        state.payload_mass = total
