"""Tunes both classifiers on an inner split, and cross-validates them."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from bench.core.samples import Array
from bench.core.seeds import stream
from bench.experiments.classifiers.dataset import Rows
from bench.experiments.classifiers.settings import Features, Folding, KnnSettings, SvmSettings
from bench.learn.knn import Distance, NearestNeighbours
from bench.learn.pso import SwarmResult
from bench.learn.splits import Split, folds, subsample
from bench.learn.svm import GaussianSvm, tune_svm

INNER_FOLDS = 4


@dataclass(frozen=True, eq=False)
class Trained:
    """Both classifiers, and how they were chosen.

    Attributes:
        neighbours: For each distance, the classifier with its best k.
        curves: For each distance, the inner split's accuracy at k = 1, 2, …
    """

    neighbours: dict[Distance, NearestNeighbours]
    curves: dict[Distance, Array]
    svm: GaussianSvm
    swarm: SwarmResult

    @property
    def distance(self) -> Distance:
        """The distance that did best on the inner split; the first, in a tie."""
        return max(self.curves, key=lambda distance: self.curves[distance].max())


def train(
    rows: Rows, folding: Folding, knn: KnnSettings, svm: SvmSettings, rng: np.random.Generator
) -> Trained:
    """Choose every setting within ``rows``, on a split of the same sort as the test's."""
    fitted, judged = map(rows.take, _inner_split(rows, folding, rng))
    judged = judged.take(subsample(judged.labels, knn.search_rows, rng))
    neighbours, curves = {}, {}
    for distance in knn.distances:
        candidate = NearestNeighbours(fitted.points, fitted.labels, distance, knn.most_neighbours)
        curves[distance] = (judged.labels == candidate.predict_for_each_count(judged.points).T).mean(axis=1)
        neighbours[distance] = NearestNeighbours(
            rows.points, rows.labels, distance, int(curves[distance].argmax()) + 1
        )
    search, final = (
        rows.take(subsample(rows.labels, count, rng)) for count in (svm.search_rows, svm.fit_rows)
    )
    split = _inner_split(search, folding, rng)
    swarm = tune_svm(search.points, search.labels, split, rng, svm.particles, svm.iterations)
    machine = GaussianSvm.fit(final.points, final.labels, *2.0**swarm.position)
    return Trained(neighbours, curves, machine, swarm)


def split_rows(rows: Rows, folding: Folding, count: int, rng: np.random.Generator) -> list[Split]:
    """Folds of whole episodes, or as in the paper of shuffled samples."""
    return folds(rows.labels, count, rng, rows.episodes if folding == "unseen" else None)


def _inner_split(rows: Rows, folding: Folding, rng: np.random.Generator) -> Split:
    return split_rows(rows, folding, INNER_FOLDS, rng)[0]


@dataclass(frozen=True, eq=False)
class Fold:
    """One task of the cross-validation: which rows are held out, of which features."""

    features: Features
    folding: Folding
    number: int
    test: NDArray


@dataclass(frozen=True, eq=False)
class FoldResult:
    """What one fold showed.

    Attributes:
        truth: The test rows' labels.
        given: The labels that they were given: by ``svm``, by ``knn``, and under each distance.
        neighbours: The k chosen for each distance.
    """

    truth: NDArray
    given: dict[str, NDArray]
    neighbours: dict[Distance, int]
    curves: dict[Distance, Array]
    swarm: SwarmResult

    def accuracy(self, name: str) -> float:
        return float(np.mean(self.given[name] == self.truth))


def judge_fold(
    data: dict[Features, Rows], knn: KnnSettings, svm: SvmSettings, seed: int, fold: Fold
) -> FoldResult:
    """Train on everything outside the fold, and label every row in it."""
    rows = data[fold.features]
    known = np.setdiff1d(np.arange(len(rows.labels)), fold.test, assume_unique=True)
    if fold.features == "raw":  # their units differ, whereas the residuals share a scale
        points = rows.points[known]
        rows = replace(
            rows, points=(rows.points - points.mean(axis=0)) / np.maximum(points.std(axis=0), 1e-12)
        )
    rng = stream(seed, fold.number, f"training/{fold.features}/{fold.folding}")
    trained, test = train(rows.take(known), fold.folding, knn, svm, rng), rows.take(fold.test)
    given: dict[str, NDArray] = {name: each.predict(test.points) for name, each in trained.neighbours.items()}
    given |= {"knn": given[trained.distance], "svm": trained.svm.predict(test.points)}
    counts = {distance: each.count for distance, each in trained.neighbours.items()}
    return FoldResult(test.labels, given, counts, trained.curves, trained.swarm)
