"""An arm's motion and efforts as means over short windows, which is what its dynamics are fitted to."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, fields

import numpy as np

from bench.core.samples import Array, Samples
from bench.identification.friction import dahl_states

WINDOW_SECONDS = 0.04
"""Means over this long keep an arm's dynamics and lose most noise, and their cost is the same at any rate."""
PRESLIDING = np.array([2e-5, 1e-4, 2.5e-4, 5e-4, 1e-3, 2.5e-3])
"""The travels over which friction may reverse, in rad or m: from plain Coulomb friction to a soft gear."""
CREEP = 0.01
"""Below this speed, in rad/s or m/s, friction may point either way."""
LONGEST_WINDOW = 1.6
"""A window that lasts this many times as long as it should has lost rows, and is left out."""
MOST_WINDOWS = 12_000
"""Eight minutes of windows identify a model as well as more would."""
STRETCH_WINDOWS = 250
"""Longer data is thinned out in stretches of this many windows."""


@dataclass(frozen=True)
class Observations:
    """Means over F windows. Arrays have shape (F, J) unless said.

    Attributes:
        effort: NaN where it is missing.
        rest: The share of the window for which the joint was at rest.
        states: Dahl's state for each of `PRESLIDING`, shape (F, J, P).
    """

    position: Array
    speed: Array
    acceleration: Array
    effort: Array
    rest: Array
    states: Array

    def __len__(self) -> int:
        return len(self.position)

    def take(self, windows: slice | np.ndarray) -> "Observations":
        """Some of the windows."""
        return Observations(*(getattr(self, field.name)[windows] for field in fields(self)))

    def thinned(self) -> "Observations":
        """About `MOST_WINDOWS` at most, in stretches that are spread evenly."""
        return self.take(spread_evenly(len(self)))

    def state(self, presliding: Array) -> Array:
        """Dahl's state for the nearest of `PRESLIDING` to each joint's own."""
        nearest = abs(np.log(presliding[:, None] / PRESLIDING)).argmin(axis=1)
        return self.states[:, np.arange(len(presliding)), nearest]


def spread_evenly(count: int) -> np.ndarray:
    """Which of ``count`` windows to keep, so that no more than about `MOST_WINDOWS` are left."""
    return np.arange(count) // STRETCH_WINDOWS % (count // MOST_WINDOWS + 1) == 0


def observe(runs: Sequence[Samples], joints: Sequence[str]) -> Observations:
    """The windows of ``runs`` in which every one of ``joints`` has a position.

    Where a run has no velocity, the position's slope stands in for it.
    """
    empty = [np.zeros((0, len(joints)))] * 5 + [np.zeros((0, len(joints), len(PRESLIDING)))]
    parts = [empty, *(part for run in runs for part in _windows(run, joints))]
    return Observations(*map(np.concatenate, zip(*parts, strict=True)))


def _windows(run: Samples, joints: Sequence[str]) -> Iterator[list[Array]]:
    if run.position is None or len(run) < 3:
        return
    columns = [run.joints.index(joint) for joint in joints]
    position, velocity, effort = (
        np.full((len(run), len(joints)), np.nan) if values is None else values[:, columns]
        for values in (run.position, run.velocity, run.effort)
    )
    kept = np.isfinite(position).all(axis=1) & (np.diff(run.time, prepend=-np.inf) > 0)
    if kept.sum() < 3:
        return
    time, position, velocity = run.time[kept], np.unwrap(position[kept], axis=0), velocity[kept]
    provided = np.isfinite(velocity) & (abs(velocity) > 0).any(axis=0)
    speed = velocity if provided.all() else np.where(provided, velocity, np.gradient(position, time, axis=0))
    period = float(np.median(np.diff(time)))
    size = max(1, round(WINDOW_SECONDS / period))
    edges = np.arange(0, len(time), size)

    def means(values: Array) -> Array:
        return values[1 : edges[-1] + 1].reshape(len(edges) - 1, size, len(joints)).mean(axis=1)

    stamps, ones = np.r_[time[0], time], np.ones(len(joints))
    speed = np.ascontiguousarray(speed)
    states = [means(dahl_states(stamps, speed, travel * ones, 0 * ones)) for travel in PRESLIDING]
    elapsed = np.diff(time[edges])
    acceleration = np.diff(speed[edges], axis=0) / elapsed[:, None]
    rest = means((abs(speed) < 2 * CREEP).astype(float))
    tracks = (means(position), means(speed), acceleration, means(effort[kept]), rest, np.stack(states, -1))
    yield [track[elapsed < LONGEST_WINDOW * size * period] for track in tracks]
