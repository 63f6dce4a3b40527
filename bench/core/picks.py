"""The words that the capillary cell and its supervisor share, and a window of force and torque."""

from dataclasses import dataclass
from typing import Literal, get_args

import numpy as np
from numpy.typing import ArrayLike

from bench.core.samples import Array

Label = Literal["normal", "occupied", "small_offset", "large_offset", "missed"]
Action = Literal["continue", "stop", "retry", "skip"]

LABELS: tuple[Label, ...] = get_args(Label)
UNKNOWN = "unknown"
"""The label of a trial that cannot be read, or is unlike any that was taught."""
OFFSET_LABELS: tuple[Label, ...] = ("small_offset", "large_offset")


@dataclass(frozen=True, eq=False)
class Trial:
    """The wrench during one attempt at a task.

    Attributes:
        name: What the trial is called in its file.
        time: Ascending stamps in seconds, shape (N,).
        wrench: In the order of `WRENCH_AXES`, shape (N, 6).
        label: Its class, if that is known.
        heading: The sensor's turn about z in the cell, in radians.
    """

    name: str
    time: Array
    wrench: Array
    label: str | None = None
    heading: float = 0.0

    @property
    def length(self) -> float:
        """The seconds from its first stamp to its last."""
        return float(self.time[-1] - self.time[0])

    @property
    def rate(self) -> float:
        """The mean number of samples a second."""
        return (len(self.time) - 1) / self.length


def turned(vectors: ArrayLike, angle: float) -> Array:
    """Horizontal vectors (..., 2), turned about z."""
    cos, sin = np.cos(angle), np.sin(angle)
    return np.asarray(vectors) @ np.array([[cos, sin], [-sin, cos]])
