"""The cell's plant: an arm whose wrist sensor also feels what its gripper touches."""

import numpy as np

from bench.core.samples import Array
from bench.robots.parameters import PlantParameters
from bench.sim.capillary.conditions import RATE
from bench.sim.capillary.contact import PickWorld
from bench.sim.capillary.settings import CellSettings
from bench.sim.plants import BulletPlant


class PickingArm(BulletPlant):
    """The tool's true path carries the gripper through a `PickWorld`. Contact does not push back on the arm.

    That world moves on as the wrench is read, so each state must be read once, and in order.

    Attributes:
        world: The tube that the arm goes for, or None.
        tip: Where that tube's tip is in the cell, shape (3,).
        lowest: The lowest point so far of the gripper's face, from that tip, shape (3,).
    """

    def __init__(self, parameters: PlantParameters, cell: CellSettings) -> None:
        super().__init__(parameters, RATE)
        self._cell = cell
        self.world: PickWorld | None = None
        self.tip, self.lowest = np.zeros(3), np.full(3, np.inf)

    def approach(self, world: PickWorld, tip: Array) -> None:
        """Go for another tube. The plant closes its world."""
        if self.world:
            self.world.close()
        self.world, self.tip = world, tip

    def begin_attempt(self) -> None:
        self.lowest = np.full(3, np.inf)
        if self.world:
            self.world.begin_attempt()

    def wrench(self, states: Array) -> Array:
        carried = super().wrench(states)
        if self.world is None:
            return self._cell.in_sensor_axes(carried)
        position, rotation = self.tool_pose(states)
        face = position - self._cell.parts.height * rotation[..., 2] - self.tip
        self.lowest = min(self.lowest, face[face[:, 2].argmin()], key=lambda point: point[2])
        touched = (self.world.follow(face).reshape(-1, 2, 3) @ rotation).reshape(-1, 6)
        return self._cell.in_sensor_axes(carried + touched)

    def close(self) -> None:
        if self.world:
            self.world.close()
        super().close()
