"""Tells a step of some joints from an error of the timestamp, which shifts every joint along its speed.

With the steps s, the speeds v, the limits L and the limit D on the timing error δ, the model is
s = v·δ + noise. Joint j is scored against the weighted least-squares estimate of δ from the other joints k:

    δⱼ = Pⱼ·Σ vₖ·sₖ/Lₖ²,    Pⱼ = 1/(1/D² + Σ vₖ²/Lₖ²),    scoreⱼ = (sⱼ − vⱼ·δⱼ)/√(Lⱼ² + vⱼ²·Pⱼ).
"""

import math
from typing import NamedTuple

import numpy as np

from bench.core.buffer import RollingBuffer
from bench.core.jit import kernel, subroutine
from bench.core.samples import Array

HEADROOM = 4.5
"""A limit stays at this many times the residual's recent RMS..."""
MOST_GROWTH = 4.0
"""...but that lifts it by no more than this factor, or noise that sets in slowly would never show."""
SHARP = 0.85
"""A step is sharp if one row holds this fraction of it. A gear's twist takes several rows."""
QUIET_HEADROOM = 7.0
"""The limit on a sharp step falls to this many times the residual's RMS before it."""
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
        with_twist: For each rad/s by which the speed's change differs between windows, up to `WIND_UP`.
    """

    top_speed: Array
    with_speed: Array
    with_bending: Array
    with_acceleration: Array
    with_twist: Array


class StepTest(NamedTuple):
    """The test of the mean of ``window`` rows against that of the rows before them.

    Attributes:
        limits: On each joint's step, shape (J,).
        lowest: What they may fall to for a sharp step, while the joint is quiet.
        timing: The limit on the timing error, s.
        forgetting: The weight of each row in the recent mean squares.
    """

    window: int
    limits: Array
    lowest: Array
    timing: float
    growth: Growth
    forgetting: float


class StepState(NamedTuple):
    """What a test carries from row to row.

    Attributes:
        steps: The difference of the two windows' means, shape (J,).
        recent: The recent mean square of each joint's residual, and last that of the timing error.
        earlier: The joints' ``recent`` in each row of the latest window, by its age, shape (window, J).
    """

    steps: Array
    recent: Array
    earlier: Array

    @classmethod
    def empty(cls, test: StepTest) -> "StepState":
        joints = len(test.limits)
        return cls(np.zeros(joints), np.zeros(joints + 1), np.zeros((test.window, joints)))


def step_scores(tracks: StepTracks, test: StepTest, state: StepState) -> tuple[Array, Array, Array]:
    """Score each joint's step, after taking off the timing error that the other joints suggest.

    Returns the scores (rows, J), the joints' limits in force (rows, J), and the squared timing limit (rows,).
    """
    shape = (tracks.stop - tracks.start, len(test.limits))
    results = np.empty(shape), np.empty(shape), np.empty(shape[0])
    _score(tracks, test, state, *results)
    return results


@kernel(allocates=False)
def _score(
    tracks: StepTracks, test: StepTest, state: StepState, scores: Array, limits: Array, timing: Array
) -> None:
    track, speed, age, window = tracks.track, tracks.speed, tracks.age, test.window
    steps, recent, earlier = state
    for index in range(len(scores)):
        row = tracks.start + index
        timing[index] = _adapted(test.timing**2, recent[-1])
        prior = 1 / (timing[index] + 1e-18)
        information, pull = prior, 0.0
        before, slot = row_before(row, window, age), int(age[row]) % window
        for j in range(len(steps)):
            steps[j] += (track[row, j] - 2 * track[row - window, j] + track[row - 2 * window, j]) * (
                1 / window
            )
            square = _adapted(
                _squared_limit(tracks, row, before, j, test, steps[j], earlier[slot, j]), recent[j]
            )
            limits[index, j], weight = square, 1 / square
            information += weight * speed[before, j] ** 2
            pull += weight * speed[before, j] * steps[j]
        for j in range(len(steps)):
            velocity, square = speed[before, j], limits[index, j]
            own = velocity / square
            doubt = 1 / max(information - own * velocity, prior)
            residual = steps[j] - velocity * (pull - own * steps[j]) * doubt
            score = residual / math.sqrt(square + velocity**2 * doubt)
            scores[index, j], limits[index, j] = score, math.sqrt(square)
            if square < np.inf:
                recent[j] += test.forgetting * (min(score**2, 1.0) * square - recent[j])
            earlier[slot, j] = recent[j]
        recent[-1] += test.forgetting * ((pull / information) ** 2 - recent[-1])


@subroutine
def _squared_limit(
    tracks: StepTracks, row: int, before: int, j: int, test: StepTest, step: float, noise: float
) -> float:
    """One joint's limit on a ``step`` after the row ``before``, when its mean square was ``noise``.

    A sharp step must pass the quiet limit twice: as a mean, and in its first row alone. Any other step must
    pass the calibrated limit, and the twist that the change of acceleration explains.
    """
    speed, growth, excess = tracks.speed, test.growth, tracks.excess_acceleration[row]
    quiet = square = test.limits[j] ** 2
    if test.window > 1:
        if tracks.age[row] * test.forgetting > 2:  # by then the noise is known
            quiet = min(max(QUIET_HEADROOM**2 * noise, test.lowest[j] ** 2), square)
        first = row_before(before, test.window, tracks.age)
        earliest = row_before(first, test.window, tracks.age)
        change = speed[row, j] - speed[before, j]
        bend = max(
            abs(change - speed[before, j] + speed[first, j]),
            abs(change - speed[first, j] + speed[earliest, j]),
        )
        square += min(growth.with_twist[j] * bend, WIND_UP) ** 2
        sharpness = (tracks.track[before + 1, j] - tracks.track[before, j]) * step / (SHARP * step**2 + 1e-30)
        square = min(square, quiet / min(max(sharpness, 0.0), 1.0) ** 2)
    overspeed = abs(speed[before, j]) - growth.top_speed[j]
    if overspeed > 0:
        square = (math.sqrt(square) + growth.with_speed[j] * overspeed) ** 2
    return (
        square + (min(growth.with_bending[j] * excess, WIND_UP) + growth.with_acceleration[j] * excess) ** 2
    )


@subroutine
def row_before(row: int, count: int, age: Array) -> int:
    """The row ``count`` before this one, or the first of its segment that has a speed."""
    return row - int(min(count, max(age[row] - 1, 0)))


@subroutine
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
