"""Interpolates a goal's points: linearly, cubically or quintically, by the derivatives that they give.

With s = (t − t0)/T on a segment of length T, the position is Σ cₖ·sᵏ. The coefficients are those of the
Hermite polynomial through (q0, T·v0, T²·a0) and (q1, T·v1, T²·a1), as far as both ends give them.
"""

from collections.abc import Sequence

import numpy as np

from bench.core.samples import Array
from bench.motion.goals.goal import Point
from bench.motion.trajectory import Setpoints

_ZEROS = [0, 0, 0, 0, 0, 0]
HERMITE = np.array(
    [  # For 0, 1 and 2 derivatives: row k gives cₖ from (q0, T·v0, T²·a0, q1, T·v1, T²·a1).
        [[1, 0, 0, 0, 0, 0], [-1, 0, 0, 1, 0, 0], _ZEROS, _ZEROS, _ZEROS, _ZEROS],
        [[1, 0, 0, 0, 0, 0], [0, 1, 0, 0, 0, 0], [-3, -2, 0, 3, -1, 0], [2, 1, 0, -2, 1, 0], _ZEROS, _ZEROS],
        [
            [1, 0, 0, 0, 0, 0],
            [0, 1, 0, 0, 0, 0],
            [0, 0, 0.5, 0, 0, 0],
            [-10, -6, -1.5, 10, -4, 0.5],
            [15, 8, 1.5, -15, 7, -1],
            [-6, -3, -0.5, 6, -3, 0.5],
        ],
    ]
)
POWERS = np.arange(6)


class Spline:
    """A `Reference` through points whose times increase. It rests at the last one from its time on.

    Attributes:
        end: The time of the last point.
    """

    def __init__(self, points: Sequence[Point]) -> None:
        self._times = np.array([point.time_from_start for point in points])
        self.end = float(self._times[-1])
        states = np.zeros((len(points), 3, len(points[0].positions)))
        for state, point in zip(states, points, strict=True):
            for row, values in enumerate((point.positions, point.velocities, point.accelerations)):
                state[row] = values if len(values) else 0.0
        given = np.array([_derivatives(point) for point in points])
        # The rest after the last point is one more segment, of any length, from that point to itself.
        self._lengths = np.append(np.diff(self._times), 1.0)
        derivatives = np.append(np.minimum(given[:-1], given[1:]), 0)
        scale = self._lengths[:, None, None] ** np.arange(3)[:, None]
        ends = np.concatenate([states * scale, np.concatenate([states[1:], states[-1:]]) * scale], axis=1)
        position = HERMITE[derivatives] @ ends
        velocity = np.roll(position * POWERS[:, None], -1, axis=1) / self._lengths[:, None, None]
        acceleration = np.roll(velocity * POWERS[:, None], -1, axis=1) / self._lengths[:, None, None]
        self._coefficients = np.stack([position, velocity, acceleration])

    def __call__(self, time: Array) -> Setpoints:
        segment = np.maximum(self._times.searchsorted(time, side="right") - 1, 0)
        done = np.clip((time - self._times[segment]) / self._lengths[segment], 0.0, 1.0)
        terms = self._coefficients[:, segment] * (done[:, None] ** POWERS)[:, :, None]
        return Setpoints(*terms.sum(axis=2))


def _derivatives(point: Point) -> int:
    """How many derivatives a point fixes. Accelerations count only beside velocities."""
    return 0 if not len(point.velocities) else 2 if len(point.accelerations) else 1
