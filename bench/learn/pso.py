"""Particle swarm optimisation (Kennedy and Eberhart, 1995) over a box."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

# Clerc's constriction values, under which a swarm contracts without a speed limit.
INERTIA = 0.7298
ATTRACTION = 1.49618


@dataclass(frozen=True)
class SwarmResult:
    """The best point that a swarm found."""

    position: np.ndarray
    cost: float
    history: tuple[float, ...]
    """The best cost so far, after the first placement and after each iteration."""
    evaluations: int
    """How many times the cost function ran."""


def minimize(
    cost: Callable[[np.ndarray], float],
    lower: ArrayLike,
    upper: ArrayLike,
    rng: np.random.Generator,
    particles: int = 12,
    iterations: int = 20,
    patience: int | None = None,
    resolution: float | None = None,
    floor: float = -np.inf,
) -> SwarmResult:
    """Find the point of lowest `cost` between `lower` and `upper`, both of shape (D,).

    Args:
        cost: Takes a point of shape (D,). NaN counts as the worst cost.
        rng: The only source of randomness.
        patience: Stop after this many iterations without improvement.
        resolution: Evaluate on a grid of this pitch, each grid point once. A contracting swarm returns to
            the same few points, so this saves much of the time of a costly function.
        floor: Stop at once on reaching this cost, which nothing can beat (an error rate of 0, say).

    Example:
        >>> best = minimize(lambda x: (x[0] - 1) ** 2, [-5], [5], np.random.default_rng(0))
        >>> round(float(best.position[0]), 1)
        1.0
    """
    low, high = np.atleast_1d(np.asarray(lower, float)), np.atleast_1d(np.asarray(upper, float))
    objective = _Objective(cost, low, high, resolution, floor)
    position = low + (high - low) * _latin_hypercube(particles, len(low), rng)
    velocity = (rng.uniform(low, high, position.shape) - position) / 2
    own_best, own_cost = position.copy(), objective(position)
    history = [float(own_cost.min())]

    while len(history) <= iterations and history[-1] > floor and not _stalled(history, patience):
        own_pull, swarm_pull = ATTRACTION * rng.random((2, *position.shape))
        leader = own_best[own_cost.argmin()]
        velocity = INERTIA * velocity + own_pull * (own_best - position) + swarm_pull * (leader - position)
        unbounded = position + velocity
        position = np.clip(unbounded, low, high)
        velocity[position != unbounded] *= -0.5  # bounce, or the swarm collects on the walls
        costs = objective(position)
        better = costs < own_cost
        own_best[better], own_cost[better] = position[better], costs[better]
        history.append(float(own_cost.min()))

    best = objective.snap(own_best[own_cost.argmin()])
    return SwarmResult(best, history[-1], tuple(history), len(objective.known))


class _Objective:
    """The cost of each particle, with no point evaluated twice."""

    def __init__(
        self,
        cost: Callable[[np.ndarray], float],
        low: np.ndarray,
        high: np.ndarray,
        resolution: float | None,
        floor: float,
    ) -> None:
        self.cost, self.low, self.high, self.resolution, self.floor = cost, low, high, resolution, floor
        self.known: dict[bytes, float] = {}

    def snap(self, points: np.ndarray) -> np.ndarray:
        if self.resolution is None:
            return points.copy()
        steps = np.round((points - self.low) / self.resolution)
        return np.minimum(self.low + steps * self.resolution, self.high)

    def __call__(self, points: np.ndarray) -> np.ndarray:
        costs = np.full(len(points), np.inf)
        for index, point in enumerate(self.snap(points)):
            key = point.tobytes()
            if key not in self.known:
                value = float(self.cost(point))
                self.known[key] = np.inf if np.isnan(value) else value
            costs[index] = self.known[key]
            if costs[index] <= self.floor:
                break
        return costs


def _latin_hypercube(count: int, dimensions: int, rng: np.random.Generator) -> np.ndarray:
    """Points in the unit box, one in each of `count` slices of every axis: a small swarm leaves no hole."""
    slices = rng.permuted(np.tile(np.arange(count), (dimensions, 1)), axis=1).T
    return (slices + rng.random((count, dimensions))) / count


def _stalled(history: list[float], patience: int | None) -> bool:
    return patience is not None and len(history) > patience and history[-1] >= history[-1 - patience]
