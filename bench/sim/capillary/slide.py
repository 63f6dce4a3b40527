"""Single picks on an ideal slide in place of the arm, for training and testing a recogniser."""

import numpy as np

from bench.core.picks import Label
from bench.core.samples import Array, Samples
from bench.sim.capillary.conditions import RATE, any_direction
from bench.sim.capillary.contact import PickWorld
from bench.sim.capillary.settings import TIP, CellSettings, Physics, draw
from bench.sim.capillary.stroke import TRAVEL, move, stroke
from bench.sim.engine import GRAVITY
from bench.sim.sensors import wrench_sensor

DEPTH_ERROR = 0.0005
"""The most by which a stroke goes too deep or not deep enough, in metres."""
LONGEST_TRAVEL = 0.015
"""The longest move to the next tube, m. The sensor feels its inertia, as it does on an arm."""
VIBRATION = 0.3
"""The largest standard deviation of the acceleration that a servo's noise adds on each axis, m/s²."""


def pick(
    offset: Array, occupied: bool, cell: CellSettings, physics: Physics, rng: np.random.Generator
) -> tuple[Samples, Label]:
    """Go for a random tube at ``offset`` (x, y) from the gripper; return the signals and the truth."""
    tube, left_over = cell.tube.draw(rng), cell.tube.draw(rng, left_over=True)
    lift, _, acceleration = stroke(cell, rng)
    heights = lift - TIP + rng.uniform(-DEPTH_ERROR, DEPTH_ERROR)
    sensor = wrench_sensor(physics, RATE, int(rng.integers(2**63)), 0)
    travel = np.array(any_direction(rng, rng.uniform(0, LONGEST_TRAVEL)))
    motion = np.column_stack([move(cell, travel, 0.0, TRAVEL * cell.window)[2], acceleration + GRAVITY])
    motion += rng.normal(size=motion.shape) * rng.uniform(0, VIBRATION, 3)
    weight = -draw(cell.mass, rng) * motion
    carried = np.hstack([weight, np.cross(cell.parts.centre, weight)])
    with PickWorld(tube, left_over if occupied else None, physics.substeps, cell.parts) as world:
        wrench = sensor.read(cell.in_sensor_axes(carried + world.follow(_face(offset, heights))))
        return Samples(np.arange(len(lift)) / RATE, ("lift",), lift[:, None], wrench=wrench), world.truth


def film(offset: Array, frames: int, rng: np.random.Generator) -> tuple[Array, Array, Array]:
    """The part of a `pick` near the tube in the built-in cell, for a picture.

    Returns:
        For each frame: the height of the face above the tip, the collet's retreat, and the tube's centre
        line, shape (frames, 5, 3).
    """
    cell = CellSettings()
    tube, heights = cell.tube.draw(rng), stroke(cell, rng)[0] - TIP
    parts = np.array_split(heights[heights < 0.0009], frames)
    with PickWorld(tube) as world:
        poses = []
        for part in parts:
            world.follow(_face(offset, part))
            poses.append(world.pose())
    lines, retreats = zip(*poses, strict=True)
    return np.array([part[-1] for part in parts]), np.array(retreats), np.array(lines)


def _face(offset: Array, heights: Array) -> Array:
    return np.column_stack([np.tile(-offset, (len(heights), 1)), heights])
