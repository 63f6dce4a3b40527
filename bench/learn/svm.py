"""A support vector machine with a Gaussian kernel, as plain arrays, and its tuning by a swarm."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import combinations

import numpy as np
from numpy.typing import NDArray

from bench.core.samples import Array
from bench.learn.pso import SwarmResult, minimize
from bench.learn.splits import Split

SEARCH_BOX = ((-1.0, -7.0), (9.0, 3.0))
"""The lower and upper corner of the search, in (log₂ C, log₂ γ), for standardised features."""

SEARCH_TOLERANCE = 0.1
"""A rough fit takes half the time, and its accuracy differs by about a thousandth."""

_ROWS_AT_ONCE = 256
"""Keeps the kernel matrix in the processor's cache."""


@dataclass(frozen=True, eq=False)
class GaussianSvm:
    """One machine for each of the P pairs of K classes; the class with the most wins is the answer.

    Attributes:
        classes: The labels, shape (K,).
        vectors: The support vectors, shape (S, D).
        weights: Their signed weight in each pair's machine, shape (S, P).
        offsets: Each machine's constant, shape (P,).
        gamma: The kernel is exp(−γ‖x − y‖²).
    """

    classes: NDArray
    vectors: Array
    weights: Array
    offsets: Array
    gamma: float

    @classmethod
    def fit(
        cls, points: Array, labels: NDArray, penalty: float, gamma: float, tolerance: float = 1e-3
    ) -> GaussianSvm:
        """Learn from ``points`` (N, D) and ``labels`` (N,), with the penalty C and the solver's tolerance."""
        from sklearn.svm import SVC

        machine = SVC(C=penalty, gamma=gamma, tol=tolerance).fit(points, labels)
        owner = np.repeat(np.arange(len(machine.classes_)), machine.n_support_)
        dual = machine.dual_coef_
        weights = np.column_stack(
            [
                dual[second - 1] * (owner == first) + dual[first] * (owner == second)
                for first, second in combinations(range(len(machine.classes_)), 2)
            ]
        )
        sign = -1 if len(machine.classes_) == 2 else 1  # scikit-learn negates libsvm's two-class machine
        return cls(
            machine.classes_, machine.support_vectors_, sign * weights, sign * machine.intercept_, gamma
        )

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, NDArray]) -> GaussianSvm:
        """Rebuild it from its fields."""
        gamma = float(arrays["gamma"])
        return cls(arrays["classes"], arrays["vectors"], arrays["weights"], arrays["offsets"], gamma)

    def predict(self, points: Array) -> NDArray:
        """The label of each of ``points`` (N, D), by matrix products, which are faster than libsvm."""
        first, second = np.eye(len(self.classes))[np.array(np.triu_indices(len(self.classes), 1))]
        scaled = 2 * self.gamma * self.vectors.T
        constant = self.gamma * (self.vectors**2).sum(axis=1)
        winners = np.empty(len(points), int)
        for row in range(0, len(points), _ROWS_AT_ONCE):
            chunk = points[row : row + _ROWS_AT_ONCE]
            exponent = chunk @ scaled - constant - self.gamma * (chunk**2).sum(axis=1, keepdims=True)
            # Far below this, exp gives subnormal numbers, which are slow and change nothing.
            wins = (
                np.exp(np.maximum(exponent, -100, out=exponent), out=exponent) @ self.weights > -self.offsets
            )
            winners[row : row + _ROWS_AT_ONCE] = (wins @ first + ~wins @ second).argmax(axis=1)
        return self.classes[winners]


def tune_svm(
    points: Array,
    labels: NDArray,
    split: Split,
    rng: np.random.Generator,
    particles: int,
    iterations: int,
    stop_early: bool = True,
) -> SwarmResult:
    """Find the (log₂ C, log₂ γ) whose machine, fitted on one part of ``split``, errs least on the other.

    With ``stop_early``, the swarm ends at a perfect score, or after three moves without gain.
    """
    fitted, judged = split

    def error_rate(position: Array) -> float:
        penalty, gamma = 2.0**position
        machine = GaussianSvm.fit(points[fitted], labels[fitted], penalty, gamma, SEARCH_TOLERANCE)
        return float(np.mean(machine.predict(points[judged]) != labels[judged]))

    # Accuracy changes slowly with both settings: a finer grid than factors of two only fits noise.
    patience, floor = (3, 0.0) if stop_early else (None, -np.inf)
    return minimize(error_rate, *SEARCH_BOX, rng, particles, iterations, patience, resolution=1, floor=floor)
