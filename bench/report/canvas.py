"""What every picture shares: the palette, the style, and the way into the page."""

import base64
import io
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

from bench.core.display import fit_for_xml
from bench.core.exhibits import Colour

# Red is kept for faults and thresholds.
PALETTE = ("#2563b0", "#e08a1e", "#1b9e77", "#8456b8", "#3bb0d6", "#8c5a3c", "#d66aa8", "#8a9a1b", "#4d5866")
TONES = {"good": "#1a7f45", "bad": "#c62f2f", "warning": "#e0a417", "muted": "#a3acb8", "ink": "#1d2530"}
WIDTH = 5.6
"""Inches: two pictures fit a laptop's screen, and one is legible on a phone."""

_STYLE: Any = {
    "svg.fonttype": "none",
    "svg.hashsalt": "bench",
    "font.size": 10,
    "font.sans-serif": ["DejaVu Sans"],
    "text.parse_math": False,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": TONES["muted"],
    "axes.axisbelow": True,
    "axes.formatter.limits": (-4, 6),
    "axes.formatter.useoffset": False,
    "grid.color": "#e7eaee",
    "xtick.color": "#55606e",
    "ytick.color": "#55606e",
}


@dataclass(frozen=True)
class Picture:
    """An image as a data address, and its legend as label to colour. The page sets the legend as text."""

    address: str
    legend: dict[str, str] = field(default_factory=dict)
    wide: bool = False


def colour_of(colour: Colour, position: int = 0) -> str:
    """The CSS colour of an exhibit's ``colour``; ``position`` picks one where it has none."""
    if isinstance(colour, str):
        return TONES[colour]
    return PALETTE[(position if colour is None else colour) % len(PALETTE)]


@contextmanager
def figure(height: float, width: float = WIDTH, fitted: bool = False) -> Iterator[Any]:
    """A matplotlib figure in the report's style. Fitting margins to the labels doubles the drawing time."""
    from matplotlib import rc_context
    from matplotlib.figure import Figure

    with rc_context(_STYLE), warnings.catch_warnings():
        # The browser supplies glyphs that matplotlib lacks, and empty data is simply not drawn.
        warnings.simplefilter("ignore", UserWarning)
        yield Figure((width, height), layout="constrained" if fitted else None)


def to_address(drawn: Any) -> str:
    """A figure as a data address."""
    svg = io.StringIO()
    drawn.savefig(svg, format="svg", dpi=150, metadata={"Date": None, "Creator": None})
    return svg_address(svg.getvalue())


def svg_address(svg: str) -> str:
    """SVG text as a data address. Inside an ``img`` it can run no script and load nothing."""
    return "data:image/svg+xml;base64," + base64.b64encode(fit_for_xml(svg).encode()).decode()
