"""The pictures of picks that both capillary reports show."""

from collections.abc import Mapping

import numpy as np

from bench.core.exhibits import Animation, Colour, Line, Panel, Plot, Rule, Shape
from bench.core.picks import LABELS, Trial
from bench.core.samples import Array
from bench.core.seeds import stream
from bench.core.units import Label
from bench.picks.paper import AUTHORS, THRESHOLD
from bench.sim.capillary import slide
from bench.sim.capillary.conditions import TUBE_LENGTH, TUBE_RADIUS

COLOURS: dict[str, Colour] = dict(zip(LABELS, ("good", 0, "warning", "bad", "muted"), strict=True))
ALARM = Rule("y", THRESHOLD, f"threshold of {AUTHORS}", "ink")
FRAMES = 40

# The right half of the gripper in section, in millimetres from the centre of its face.
_WALL = np.array([(3.6, 0), (4.1, 0), (4.1, 22), (3.6, 22)])
_JAW = np.array([(1.3, 0.2), (3.2, 0.2), (3.2, 2.2), (1.5, 2.2), (1.5, 11.9), (0.5, 11.9), (0.5, 1.9)])


def words(label: str) -> str:
    """A label as a report shows it."""
    return label.replace("_", " ")


def traces(examples: Mapping[str, Trial]) -> Plot:
    """The force and torque of one pick of each label."""
    shown = [(label, examples[label]) for label in LABELS if label in examples]
    force = [Line(pick.time, pick.wrench[:, 2], words(label), COLOURS[label]) for label, pick in shown]
    torque = [Line(pick.time, np.hypot(*pick.wrench[:, 3:5].T), "", COLOURS[label]) for label, pick in shown]
    panels = [Panel(Label("Fz", "N"), [*force, ALARM]), Panel(Label("Tilting torque", "N·m"), torque)]
    return Plot("One pick of each kind", Label("Time in the window", "s"), panels)


def animation(seed: int) -> Animation:
    """Three simulated picks of the built-in cell side by side, in section."""
    shapes = []
    for place, offset in enumerate((0.0, 2.5, 3.9)):
        rng = stream(seed, place, "capillary/film")
        shapes += _pick(28.0 * place, offset, *slide.film(np.array([offset / 1000, 0]), FRAMES, rng))
    caption = (
        "The built-in cell at offsets of 0, 2.5 and 3.9 mm, five times slower than life. The jaws take "
        "the first tube, the second pushes the sprung collet back, and the third meets the gripper's body."
    )
    return Animation("Three picks", shapes, 2.5, caption)


def _pick(x: float, offset: float, heights: Array, retreats: Array, tube: Array) -> list[Shape]:
    """The shapes of one pick in millimetres, with the tube's foot at ``x``."""
    face = np.column_stack([np.full(FRAMES, x - offset), 1000 * heights])[:, None]
    collet = face + np.outer(1000 * retreats, (0, 1))[:, None]
    rack = np.array([(-12, 0), (12, 0), (12, -3), (-12, -3)]) + np.array([x, -1000 * TUBE_LENGTH])
    # A tube folds in the plane of its bow, so the picture is turned to that plane.
    sideways = tube[..., :2].reshape(-1, 2)
    farthest = sideways[np.linalg.norm(sideways, axis=1).argmax()]
    across = np.copysign(1, farthest[0]) * tube[..., :2] @ farthest / np.linalg.norm(farthest)
    across[:, -1] = tube[:, -1, 0]
    return [
        Shape(np.tile(rack, (FRAMES, 1, 1)), "muted"),
        *(Shape(face + _WALL * (side, 1), "ink") for side in (-1, 1)),
        *(Shape(collet + _JAW * (side, 1), 0) for side in (-1, 1)),
        Shape(np.stack([x + 1000 * across, 1000 * tube[..., 2]], axis=-1), "bad", 2000 * TUBE_RADIUS),
    ]
