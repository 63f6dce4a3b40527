"""The sensor's tilt, from the gripper's inertia on the way down, which acts exactly along the stroke.

A tilt θ turns a part of the axial force sideways, and so moves an offset estimate by θ times the sensor's
height: 1 mm for 1° at 60 mm. Unlike the gripper's weight, its inertia needs no true zero of the sensor.
"""

from dataclasses import replace

import numpy as np

from bench.core.picks import OFFSET_LABELS, Trial
from bench.core.samples import Array

FREE_LABELS = ("normal", "missed", *OFFSET_LABELS)
"""In these picks, nothing is touched during the first `FREE_SHARE` of the window."""
FREE_SHARE = 0.25
MARGIN_SHARE = 0.1
"""Of the window, before the force doubles. Contact may have begun there."""
PRIOR_DEVIATION = 0.005
"""rad. How far the tilt is expected to be from what is already known, before any pick has shown it."""


class Tilt:
    """The regression of the sideways force on the axial one in free motion, shrunk towards ``known`` (2,)."""

    def __init__(self, known: Array | None = None) -> None:
        self._known = np.zeros(2) if known is None else known
        self._products, self._rows = np.zeros((3, 3)), 0

    @property
    def slope(self) -> Array:
        """The sideways force (x, y) that each newton along the stroke shows."""
        axial, mixed = self._products[2, 2], self._products[:2, 2]
        if not axial > 0:
            return self._known
        noise = max(np.trace(self._products[:2, :2]) - mixed @ mixed / axial, 0.0) / (2 * self._rows)
        weight = noise / PRIOR_DEVIATION**2
        return (mixed + weight * self._known) / (axial + weight)

    def learn(self, pick: Trial, label: str | None) -> None:
        if label not in FREE_LABELS or (free := int(FREE_SHARE * len(pick.time))) < 2:
            return
        force = pick.wrench[:, :3]
        size = np.abs(force - force[:free].mean(axis=0)).max(axis=1)
        if (touching := size > 2 * size[:free].max()).any():
            free = max(free, int(touching.argmax()) - int(MARGIN_SHARE * len(force)))
        # Until the descent is well under way, the arm may still be travelling sideways.
        axial = np.abs(force[:free, 2] - force[0, 2])
        descent = force[int((axial >= axial.max() / 2).argmax()) : free]
        centred = descent - descent.mean(axis=0)
        self._products += centred.T @ centred
        self._rows += len(descent)

    def levelled(self, pick: Trial) -> Trial:
        """A tared pick as an upright sensor would have felt it, to first order."""
        wrench = pick.wrench.copy()
        wrench[:, :2] -= np.outer(wrench[:, 2], self.slope)
        return replace(pick, wrench=wrench)
