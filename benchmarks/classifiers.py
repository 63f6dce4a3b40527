"""The classifiers of encoder faults, beside scikit-learn."""

import time
from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVC

from bench.experiments.base import Context
from bench.experiments.classifiers import Classifiers
from bench.experiments.classifiers.dataset import Rows, simulate_dataset
from bench.experiments.classifiers.settings import SvmSettings
from bench.learn.knn import NearestNeighbours
from bench.learn.pca import standardize
from bench.learn.pso import minimize
from bench.learn.splits import Split, folds, subsample
from bench.learn.svm import SEARCH_BOX, GaussianSvm, tune_svm
from benchmarks.harness import Measure, Row, time_call, time_command

SEARCH_ROWS = 2000


def rows() -> Iterator[Row]:
    study = Classifiers(robot="scara", seed=4)
    dataset = simulate_dataset(study.stage(study.seed), study.data, Context())
    raw = replace(dataset.raw, points=standardize(dataset.raw.points))
    yield swarm_row("residual", dataset.residual)
    yield swarm_row("raw", raw)

    known, unseen = map(raw.take, folds(raw.labels, 10, np.random.default_rng(0))[0])
    ours = time_call(
        lambda: NearestNeighbours(known.points, known.labels, "cosine").predict(unseen.points), 1
    )
    plain = KNeighborsClassifier(1, metric="cosine")
    theirs = time_call(lambda: plain.fit(known.points, known.labels).predict(unseen.points[:630]), 1)
    yield Row(
        "KNN, cosine", "Python", "56,700 rows, a query", ours.per(6300), "scikit-learn", theirs.per(630)
    )
    taken = time_command("run", "scara_classifiers", "--set", "compare=false", "--json", repeats=1)
    yield Row("scara_classifiers", "command", "63,000 samples, the headline study", taken)


def plain_swarm(rows: Rows, split: Split, rng: np.random.Generator, settings: SvmSettings) -> np.ndarray:
    """The same swarm on scikit-learn's SVC, with no grid. Returns its best (log₂ C, log₂ γ)."""
    fitted, judged = map(rows.take, split)

    def error_rate(point: np.ndarray) -> float:
        machine = SVC(C=2 ** point[0], gamma=2 ** point[1]).fit(fitted.points, fitted.labels)
        return 1 - machine.score(judged.points, judged.labels)

    return minimize(error_rate, *SEARCH_BOX, rng, settings.particles, settings.iterations).position


def swarm_row(features: str, everything: Rows, seed: int = 0) -> Row:
    """Both swarms make every move on the same rows. What they choose is judged on rows that neither saw."""
    rng, settings = np.random.default_rng(seed), SvmSettings()

    def split(rows: Rows) -> Split:
        return folds(rows.labels, 4, rng, rows.episodes if features == "residual" else None)[0]

    known, unseen = map(everything.take, split(everything))
    rows = known.take(subsample(known.labels, SEARCH_ROWS, rng))
    inner, search = split(rows), (rng, settings.particles, settings.iterations)

    def timed(find: Callable[[], np.ndarray]) -> tuple[Measure, str]:
        start = time.process_time()
        penalty, gamma = 2 ** find()
        taken = Measure(time.process_time() - start)
        given = GaussianSvm.fit(rows.points, rows.labels, penalty, gamma).predict(unseen.points)
        return taken, f"{np.mean(given == unseen.labels):.1%} right"

    ours, accuracy = timed(
        lambda: tune_svm(rows.points, rows.labels, inner, *search, stop_early=False).position
    )
    theirs, plain = timed(lambda: plain_swarm(rows, inner, rng, settings))
    size = f"{SEARCH_ROWS:,} rows of {features} features, no early stop, {accuracy}"
    return Row("PSO-SVM search", "Python", size, ours, f"The same swarm on SVC, {plain}", theirs, "2×")
