"""Fault injection, the classifiers and the detectability map."""

import time
from bisect import bisect_left
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVC

from bench.core.samples import Samples
from bench.diagnosis.calibration import calibrate
from bench.experiments.base import Context
from bench.experiments.classifiers import Classifiers
from bench.experiments.classifiers.dataset import Rows, simulate_dataset
from bench.experiments.classifiers.settings import SvmSettings
from bench.experiments.detectability.chart import chart
from bench.experiments.detectability.search import Target, ladder
from bench.experiments.detectability.settings import MapSettings
from bench.experiments.motion import MotionSetup
from bench.faults import Injector, parse_fault
from bench.learn.knn import NearestNeighbours
from bench.learn.pca import standardize
from bench.learn.splits import Split, folds, subsample
from bench.learn.svm import SEARCH_BOX, GaussianSvm, tune_svm
from bench.logs import write_log
from benchmarks.harness import Measure, Row, time_call, time_command


def rows() -> Iterator[Row]:
    yield from _injection()
    yield from _classifiers()
    yield from _detectability()


def _injection() -> Iterator[Row]:
    joints = tuple("abcdef")
    faults = [parse_fault(f"kind: {kind}, joints: [b], size: 0.01") for kind in ("drift", "noise", "delay")]
    for count in (10_000, 1_000_000):
        block = Samples(np.arange(count) / 1000, joints, np.random.default_rng(0).normal(size=(count, 6)))
        taken = time_call(lambda block=block: Injector(faults, joints).apply(block), memory=True)
        yield Row("Inject drift, noise and delay", "Python", f"{count:,} rows, a row", taken.per(count))


def plain_swarm(rows: Rows, split: Split, rng: np.random.Generator, settings: SvmSettings) -> np.ndarray:
    """The textbook swarm, of the same size and in the same box. Returns its best (log₂ C, log₂ γ)."""
    fitted, judged = map(rows.take, split)

    def accuracy(point: np.ndarray) -> float:
        machine = SVC(C=2 ** point[0], gamma=2 ** point[1]).fit(fitted.points, fitted.labels)
        return machine.score(judged.points, judged.labels)

    position = rng.uniform(*SEARCH_BOX, (settings.particles, 2))
    velocity, own_best, own_score = np.zeros_like(position), position.copy(), np.zeros(len(position))
    for _ in range(settings.iterations + 1):
        scores = np.array([accuracy(point) for point in position])
        better = scores > own_score
        own_best[better], own_score[better] = position[better], scores[better]
        own, social = 1.5 * rng.random((2, *position.shape))
        velocity = (
            0.73 * velocity + own * (own_best - position) + social * (own_best[own_score.argmax()] - position)
        )
        position = np.clip(position + velocity, *SEARCH_BOX)
    return own_best[own_score.argmax()]


def swarm_row(features: str, everything: Rows, seed: int = 0) -> Row:
    """Both swarms search on the same 5,000 rows. What they choose is judged on rows that neither saw."""
    rng, settings = np.random.default_rng(seed), SvmSettings()

    def split(rows: Rows) -> Split:
        return folds(rows.labels, 4, rng, rows.episodes if features == "residual" else None)[0]

    known, unseen = map(everything.take, split(everything))
    rows = known.take(subsample(known.labels, 5000, rng))
    inner, search = split(rows), (rng, settings.particles, settings.iterations)

    def timed(find: Callable[[], np.ndarray]) -> tuple[Measure, str]:
        start = time.perf_counter()
        penalty, gamma = 2 ** find()
        taken = Measure(time.perf_counter() - start)
        given = GaussianSvm.fit(rows.points, rows.labels, penalty, gamma).predict(unseen.points)
        return taken, f"{np.mean(given == unseen.labels):.1%} right"

    ours, accuracy = timed(lambda: tune_svm(rows.points, rows.labels, inner, *search).position)
    theirs, plain = timed(lambda: plain_swarm(rows, inner, rng, settings))
    size = f"5,000 rows of {features} features, {accuracy}"
    return Row("PSO-SVM search", "Python", size, ours, f"Plain swarm on SVC, {plain}", theirs, "2×")


def _classifiers() -> Iterator[Row]:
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
    with TemporaryDirectory() as out:
        taken = time_command("run", "scara_classifiers", "--out", out, repeats=1)
    yield Row(
        "scara_classifiers", "command", "63,000 samples, 4 studies of 10 folds", taken, goal="under 5 min"
    )


def _detectability() -> Iterator[Row]:
    setup = MotionSetup(robot="scara")
    runs = [setup.stage(4).simulate(index, 30) for index in range(4)]
    model, settings = (
        calibrate(runs[:3], setup.load_robot()),
        MapSettings(signals=["position"], kinds=["bias"]),
    )

    def bisect_by_replay() -> float:
        """For one joint, bisect the same sizes; each trial feeds a new monitor from 5 s before its fault."""
        starts = np.linspace(5, 25, settings.trials)

        def passes(size: float) -> bool:
            fault = Target("position", "elbow", "bias", size).fault(size)
            found = (
                model.monitor().feed(
                    Injector([fault], model.joints, origin=start).apply(runs[3].between(start - 5, start + 5))
                )
                for start in starts
            )
            return np.mean([bool(each) and each[0].joints == ("elbow",) for each in found]) >= settings.share

        return bisect_left(ladder(1.0), True, key=passes)

    ours = time_call(lambda: chart(model, [("log", runs[3])], settings, 0, Context()), 1).per(3)
    theirs = time_call(bisect_by_replay, 1)
    yield Row("Detectability", "Python", "a cell, 40 trials", ours, "Bisection by replay", theirs)
    with TemporaryDirectory() as folder:
        log, saved = Path(folder, "healthy.csv"), Path(folder, "arm.model")
        write_log(log, runs[3])
        model.save(saved)
        taken = time_command("detectability", log, "--model", saved, "--signal", "position", repeats=1)
    yield Row("Detectability", "command", "27 cells, 30 s log", taken)
