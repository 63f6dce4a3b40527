"""Tells a step of some joints from an error of the timestamp, which shifts every joint along its speed.

With the steps s, the speeds v, the limits L and the limit D on the timing error δ, the model is
s = v·δ + noise. Joint j is scored against the weighted least-squares estimate of δ from the other joints k:

    δⱼ = Pⱼ·Σ vₖ·sₖ/Lₖ²,    Pⱼ = 1/(1/D² + Σ vₖ²/Lₖ²),    scoreⱼ = (sⱼ − vⱼ·δⱼ)/√(Lⱼ² + vⱼ²·Pⱼ).
"""

import math
from typing import NamedTuple

import numpy as np

from bench.core.buffer import RollingBuffer
from bench.core.jit import kernel
from bench.core.samples import Array

HEADROOM = 4.5
"""A limit stays at this many times the residual's recent RMS..."""
MOST_GROWTH = 4.0
"""...but that lifts it by no more than this factor, or noise that sets in slowly would never show."""
WIND_UP = 3e-3
"""The most that a gear twists in a hard stop, rad."""
STANDS_OUT = 0.7
"""A joint shares in an alarm if its residual exceeds this share of its limit."""
GLITCH_PRICE = 1.2
"""A glitch of the stamp costs this many faulty joints, so it wins only if it explains two."""


class StepTracks(NamedTuple):
    """A buffer's tracks, of which the rows from ``start`` up to ``stop`` are to be scored."""

    track: Array
    speed: Array
    excess_acceleration: Array
    age: Array
    start: int
    stop: int

    @classmethod
    def of(cls, rows: RollingBuffer, track: str, speed: str) -> "StepTracks":
        return cls(rows[track], rows[speed], rows["excess_acceleration"], rows["age"], rows.start, rows.stop)


class Growth(NamedTuple):
    """By how much each joint's limit grows, each of shape (J,).

    Attributes:
        with_speed: For each rad/s above ``top_speed``.
        with_bending: For each rad/s² of excess acceleration, up to `WIND_UP`.
        with_acceleration: For each rad/s² of excess acceleration, without bound.
    """

    top_speed: Array
    with_speed: Array
    with_bending: Array
    with_acceleration: Array


class StepTest(NamedTuple):
    """The test of the mean of ``window`` rows against that of the rows before them.

    Attributes:
        limits: On each joint's step, shape (J,).
        timing: The limit on the timing error, s.
        forgetting: The weight of each row in the recent mean squares.
    """

    window: int
    limits: Array
    timing: float
    growth: Growth
    forgetting: float


@kernel()
def step_scores(tracks: StepTracks, test: StepTest, state: Array) -> tuple[Array, Array, Array]:
    """Score each joint's step, after taking off the timing error that the other joints suggest.

    Args:
        state: The running difference of the windows, and the recent mean squares of the residuals and (in its
            first column) of the timing error, shape (3, J).

    Returns:
        The scores (rows, J), the joints' limits in force (rows, J), and the squared timing limit (rows,).
    """
    track, speed, excess_acceleration, age, start, stop = tracks
    window, growth, forgetting, joints = test.window, test.growth, test.forgetting, track.shape[1]
    scores, in_force = np.empty((stop - start, joints)), np.empty((stop - start, joints))
    timing, weights = np.empty(stop - start), np.empty(joints)
    for row in range(start, stop):
        timing[row - start] = _adapted(test.timing**2, state[2, 0])
        prior = 1 / (timing[row - start] + 1e-18)
        information, pull, before = prior, 0.0, row_before(row, window, age)
        for j in range(joints):
            state[0, j] += (track[row, j] - 2 * track[row - window, j] + track[row - 2 * window, j]) * (
                1 / window
            )
            velocity = speed[before, j]
            base = test.limits[j] + growth.with_speed[j] * max(abs(velocity) - growth.top_speed[j], 0.0)
            allowance = (
                min(growth.with_bending[j] * excess_acceleration[row], WIND_UP)
                + growth.with_acceleration[j] * excess_acceleration[row]
            )
            square = _adapted(base**2 + allowance**2, state[1, j])
            in_force[row - start, j], weights[j] = math.sqrt(square), 1 / square
            information += weights[j] * velocity**2
            pull += weights[j] * velocity * state[0, j]
        for j in range(joints):
            velocity, limit = speed[before, j], in_force[row - start, j]
            doubt = 1 / max(information - weights[j] * velocity**2, prior)
            residual = state[0, j] - velocity * (pull - weights[j] * velocity * state[0, j]) * doubt
            score = residual / math.sqrt(limit**2 + velocity**2 * doubt)
            scores[row - start, j] = score
            if limit < np.inf:
                state[1, j] += forgetting * (min(score**2, 1.0) * limit**2 - state[1, j])
        state[2, 0] += forgetting * ((pull / information) ** 2 - state[2, 0])
    return scores, in_force, timing


@kernel()
def row_before(row: int, count: int, age: Array) -> int:
    """The row ``count`` before this one, or the first of its segment that has a speed."""
    return row - int(min(count, max(age[row] - 1, 0)))


@kernel()
def _adapted(square: float, recent: float) -> float:
    return max(square, min(HEADROOM**2 * recent, MOST_GROWTH**2 * square))


def without_timing(
    steps: Array, speed: Array, limits: Array, timing: float, known: np.ndarray, glitch: float
) -> Array:
    """The steps less the timing error that leaves the fewest joints to blame. All arrays have shape (J,).

    This is a penalised likelihood: each joint costs its squared score, but never more than the price of
    calling it faulty. A joint that is ``known`` to be faulty costs nothing. ``timing`` is the squared limit.
    A ``glitch`` of up to so many seconds costs `GLITCH_PRICE` joints in place of its square.
    """
    weights, price = ~known / limits**2, STANDS_OUT**2
    priors = np.repeat([1 / (timing + 1e-18), 1e-9], len(steps) + 1)
    errors = np.tile(np.append(steps * speed / (speed**2 + 1e-12), 0), 2)
    for _ in range(2):
        healthy = weights * (abs(steps - errors[:, None] * speed) < STANDS_OUT * limits)
        errors = healthy @ (steps * speed) / (healthy @ speed**2 + priors)
    costs = np.minimum(weights * (steps - errors[:, None] * speed) ** 2, price).sum(axis=1)
    costs += np.minimum(priors[0] * errors**2, np.where(abs(errors) < glitch, GLITCH_PRICE * price, np.inf))
    return steps - errors[np.argmin(costs)] * speed
