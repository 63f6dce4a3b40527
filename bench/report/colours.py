"""The report's colours. Named ones are CSS variables, so that they follow the light or the dark scheme."""

import numpy as np
from numpy.typing import ArrayLike

from bench.core.exhibits import Colour

PALETTE_SIZE = 9
"""How many ``--c<index>`` variables ``report.css`` defines. None is red, which is kept for faults."""

_YELLOW_TO_BLUE = np.array([(250, 240, 170), (161, 218, 180), (65, 182, 196), (44, 127, 184), (52, 66, 168)])
_LUMA = (0.3, 0.59, 0.11)
SHADES = [
    tuple(round(float(np.interp(at, np.linspace(0, 1, 5), channel))) for channel in _YELLOW_TO_BLUE.T)
    for at in np.linspace(0, 1, 32)
]
"""The steps of a colour scale, as red, green and blue. They darken evenly, so they read in grey too."""
GRADIENT = f"linear-gradient(90deg, {', '.join(f'rgb{SHADES[step]}' for step in (0, 8, 16, 24, 31))})"


def colour_of(colour: Colour, position: int = 0) -> str:
    """The CSS colour of an exhibit's ``colour``; ``position`` picks one where it has none."""
    if isinstance(colour, str):
        return f"var(--{colour})"
    return f"var(--c{(position if colour is None else colour) % PALETTE_SIZE})"


def shade_steps(fractions: ArrayLike) -> np.ndarray:
    """The index into `SHADES` of each fraction of a colour scale, and -1 for NaN."""
    steps = np.rint(np.clip(fractions, 0, 1) * (len(SHADES) - 1))
    return np.nan_to_num(steps, nan=-1).astype(int)


def shade(step: int) -> str:
    """The CSS colour of a step of the scale; grey for no value."""
    return "var(--line)" if step < 0 else f"rgb{SHADES[step]}"


def ink_on(step: int) -> str:
    """The colour of text that is legible on that shade."""
    if step < 0:
        return "var(--ink)"
    return "#fff" if np.dot(SHADES[step], _LUMA) < 128 else "#000"
