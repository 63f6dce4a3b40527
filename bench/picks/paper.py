"""The published pipeline: a low-pass filter, statistics of Fz and Tx, a plane, and a classifier on it.

From Chen et al. (2012), "Automated Recognition of Robotic Manipulation Failures in High-throughput
Biodosimetry Tool".
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import lru_cache
from itertools import combinations

import numpy as np
from numpy.typing import NDArray

from bench.core.errors import InputError
from bench.core.picks import Trial
from bench.core.samples import Array
from bench.learn.fda import Gaussians, fisher_directions, scatter
from bench.learn.pca import principal_components
from bench.picks.settings import Training

AUTHORS = "Chen et al. (2012)"
THRESHOLD = 14.375
"""A peak Fz above this, in newtons, is a failure: midway between the paper's normal and failing peaks."""
CUTOFF = 100.0
ORDER = 8
COUNT = 14


def low_passed(trial: Trial) -> Array:
    """Fz and Tx through the Butterworth filter, shape (N, 2). A slow recording has nothing to remove."""
    from scipy.signal import sosfilt

    signals = trial.wrench[:, 2:4]
    if (rate := round(trial.rate)) <= 2 * CUTOFF:
        return signals
    return sosfilt(_filter(rate), signals - signals[0], axis=0) + signals[0]


def peak_force(trial: Trial) -> float:
    """The largest filtered Fz, which the paper compares with `THRESHOLD`."""
    return float(low_passed(trial)[:, 0].max())


def features(trial: Trial) -> Array:
    """For Fz and Tx in turn: extreme, range, mean, deviation, energy, kurtosis and duration.

    The paper's sets are the first 12, 10, 8, 6 and 4 of these.
    """
    signals = low_passed(trial)
    extreme = signals[np.abs(signals).argmax(axis=0), (0, 1)]
    mean, deviation = signals.mean(axis=0), signals.std(axis=0)
    kurtosis = (np.square((signals - mean) / (deviation + 1e-12)) ** 2).mean(axis=0)
    energy = np.abs(signals).sum(axis=0) / trial.rate
    duration = (signals * np.sign(extreme) > np.abs(extreme) / np.sqrt(2)).sum(axis=0) / trial.rate
    return np.concatenate([extreme, np.ptp(signals, axis=0), mean, deviation, energy, kurtosis, duration])


@dataclass(frozen=True, eq=False)
class PlaneClassifier:
    """A projection of the features to K ≤ 2 coordinates, and a classifier of C classes there.

    Attributes:
        centre: The mean of the D features in use.
        axes: Shape (D, K).
        priors, means, covariances: The classes as `Gaussians` on the plane.
        lines: For each of the P pairs of classes, weights and a constant that are positive on the side of
            the first, shape (P, K + 1). Empty for the quadratic classifier, which needs the Gaussians only.
    """

    centre: Array
    axes: Array
    priors: Array
    means: Array
    covariances: Array
    lines: Array

    @classmethod
    def fit(cls, values: Array, classes: NDArray, training: Training) -> PlaneClassifier:
        """Learn class numbers (N,), each of 0 to C − 1 present, from rows of `features`."""
        values = values[:, : training.features]
        centre, spread = values.mean(axis=0), values.std(axis=0)
        spread[spread < 1e-12] = np.inf
        scores = (values - centre) / spread
        fisher = training.plane == "fda"
        axes = fisher_directions(scores, classes) if fisher else principal_components(scores).vectors
        directions = axes[:, : training.dimensions]
        if not directions.size:
            raise InputError("Fz and Tx do not differ between the classes; use the default method")
        points = scores @ directions
        size = points.std(axis=0)
        points /= size
        separate = {"svm": _widest_margin, "fld": _fisher_line}.get(training.method)
        lines = [
            separate(points[pair := np.isin(classes, (first, second))], classes[pair] == first)
            for first, second in combinations(range(classes.max() + 1), 2)
            if separate
        ]
        return cls(
            centre,
            directions / spread[:, None] / size,
            **vars(Gaussians.fit(points, classes)),
            lines=np.reshape(lines, (-1, len(size) + 1)),
        )

    @property
    def gaussians(self) -> Gaussians:
        return Gaussians(self.priors, self.means, self.covariances)

    def project(self, values: Array) -> Array:
        """The coordinates on the plane of rows of `features`."""
        return (values[..., : len(self.centre)] - self.centre) @ self.axes

    def classify(self, row: Array) -> tuple[int, float]:
        """The class, and its probability under the Gaussians, which also break a tie of the votes."""
        point = self.project(row)
        log_joint = self.gaussians.log_joint(point[None])[0]
        odds = np.exp(log_joint - log_joint.max())
        votes = odds / 2
        for pair, line in zip(combinations(range(len(odds)), 2), self.lines, strict=len(self.lines) > 0):
            votes[pair[0] if line[:-1] @ point + line[-1] > 0 else pair[1]] += 1
        best = int(votes.argmax())
        return best, float(odds[best] / odds.sum())

    def check(self, features: int, classes: int) -> None:
        """Raise `ValueError` unless the arrays fit each other and these counts."""
        with np.errstate(all="ignore"):
            confidence = self.classify(np.zeros(features))[1]
        if not (self.priors.shape == (classes,) == self.means.shape[:1] and 0 <= confidence <= 1):
            raise ValueError("its classes do not match its labels")


@lru_cache(maxsize=8)
def _filter(rate: int) -> Array:
    from scipy.signal import butter

    return butter(ORDER, CUTOFF, fs=rate, output="sos")


def _widest_margin(points: Array, first: NDArray) -> Array:
    from sklearn.svm import SVC

    machine = SVC(kernel="linear", C=10).fit(points, first)
    return np.append(machine.coef_[0], machine.intercept_)


def _fisher_line(points: Array, first: NDArray) -> Array:
    one, other = points[first].mean(axis=0), points[~first].mean(axis=0)
    weights = np.linalg.solve(scatter(points, first)[0], one - other)
    return np.append(weights, -weights @ (one + other) / 2)
