"""Single picks on an ideal slide in place of the arm, for training and testing a recogniser."""

import numpy as np

from bench.core.picks import Label
from bench.core.samples import Array, Samples
from bench.sim.capillary.conditions import RATE, Tube
from bench.sim.capillary.contact import PickWorld
from bench.sim.capillary.settings import Physics
from bench.sim.capillary.stroke import TICKS, TIP, stroke
from bench.sim.sensors import wrench_sensor

DEPTH_ERROR = 0.0005
"""The most by which a stroke goes too deep or not deep enough, in metres."""


def pick(offset: Array, occupied: bool, physics: Physics, rng: np.random.Generator) -> tuple[Samples, Label]:
    """Go for a random tube at ``offset`` (x, y) from the gripper; return the signals and the truth."""
    tube, left_over, lift = Tube.draw(rng), Tube.draw(rng, left_over=True), stroke(rng)[0]
    heights = lift - TIP + rng.uniform(-DEPTH_ERROR, DEPTH_ERROR)
    sensor = wrench_sensor(physics, RATE, int(rng.integers(2**63)), 0)
    with PickWorld(tube, left_over if occupied else None, physics.substeps) as world:
        wrench = sensor.read(world.follow(_face(offset, heights)))
        return Samples(np.arange(TICKS) / RATE, ("lift",), lift[:, None], wrench=wrench), world.truth


def film(offset: Array, frames: int, rng: np.random.Generator) -> tuple[Array, Array, Array]:
    """The part of a `pick` near the tube, for a picture.

    Returns:
        For each frame: the height of the face above the tip, the collet's retreat, and the tube's centre
        line, shape (frames, 5, 3).
    """
    tube, heights = Tube.draw(rng), stroke(rng)[0] - TIP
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
