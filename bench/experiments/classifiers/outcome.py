"""The metrics and the report of a classifier study."""

from collections.abc import Mapping, Sequence

import numpy as np

from bench.classifier.model import joints_of
from bench.core.exhibits import Bars, Heatmap, Line, Panel, Plot, Rule, Section, Table, Text
from bench.core.outcome import Outcome
from bench.core.uncertainty import standard_error
from bench.experiments.classifiers.dataset import Dataset
from bench.experiments.classifiers.settings import FOLDINGS, STUDIES, Study, SvmSettings, metric_name
from bench.experiments.classifiers.training import FoldResult

Results = Mapping[Study, Sequence[FoldResult]]

METHODS = ("knn", "svm")
PAPER = ("The paper (raw features, shuffled samples)", 94.62, 96.95)


def outcome(dataset: Dataset, results: Results, svm: SvmSettings) -> Outcome:
    """Pool the folds, in which every row was tested once."""
    metrics: dict[str, float | None] = {}
    errors = {}
    for study in STUDIES:
        for method in METHODS:
            name = metric_name(method, *study)
            metrics[name] = _accuracy(results[study], method) if study in results else None
            if study in results:
                by_fold = [fold.accuracy(method) for fold in results[study]]
                errors[name] = float(standard_error(by_fold))
    samples, episodes = len(dataset.raw.labels), len(np.unique(dataset.raw.episodes))
    summary = (
        f"On unseen episodes, KNN labels {metrics['knn_accuracy']:.2%} and the SVM "
        f"{metrics['svm_accuracy']:.2%} of {samples:,} samples rightly, from residual features."
    )
    method_text = Text(
        f"{len(dataset.classes)} classes, {episodes} episodes and {len(results[STUDIES[0]])} folds. "
        f"Every setting is chosen on an inner split of the training rows. The swarm searches on up to "
        f"{svm.search_rows:,} of them and the SVM learns from up to {svm.fit_rows:,}. KNN keeps them all, "
        "and every test row is scored."
    )
    confusions = [_confusion(dataset, results, study, method) for study in results for method in METHODS]
    sections = [
        Section("Accuracy", [*_comparison(results, len(dataset.classes)), method_text]),
        Section("Nearest neighbours", _neighbours(results)),
        Section("The swarm", _swarm(results)),
        Section("Confusion matrices", confusions),
    ]
    details = {"samples": samples, "episodes": episodes, "classes": _class_names(dataset)}
    return Outcome(summary, metrics, sections, details, errors)


def _accuracy(folds: Sequence[FoldResult], name: str) -> float:
    return float(np.mean(np.concatenate([fold.given[name] == fold.truth for fold in folds])))


def _title(study: Study) -> str:
    features, folding = study
    return f"{features.capitalize()} features, {FOLDINGS[folding]}"


def _class_names(dataset: Dataset) -> list[str]:
    return [" + ".join(joints_of(label, dataset.joints)) for label in dataset.classes]


def _comparison(results: Results, classes: int) -> list[Plot | Table]:
    percent = {method: [100 * _accuracy(folds, method) for folds in results.values()] for method in METHODS}
    bars = [
        Bars([", ".join(study) for study in results], percent[method], method.upper()) for method in METHODS
    ]
    panel = Panel("Accuracy (%)", [*bars, Rule("y", 100 / classes, "Chance", "muted")], y_limits=(0, 105))
    caption = (
        "With samples shuffled, each test row has its neighbours in time among the training rows, so a "
        "classifier can score by recognising the episode. Only unseen episodes test what it has learnt."
    )
    rows = [*zip(map(_title, results), *percent.values(), strict=True), PAPER]
    return [
        Plot("Features and folds", "", [panel], caption),
        Table("Accuracy (%)", ("Study", "KNN", "PSO-SVM"), rows),
    ]


def _neighbours(results: Results) -> list[Plot | Table]:
    rows = [
        (
            _title(study),
            distance,
            float(np.median([fold.neighbours[distance] for fold in folds])),
            100 * _accuracy(folds, distance),
        )
        for study, folds in results.items()
        for distance in folds[0].curves
    ]
    panels = [
        Panel(
            ", ".join(study),
            [
                Line(1 + np.arange(len(curve)), 100 * curve, distance, colour)
                for colour, (distance, curve) in enumerate(folds[0].curves.items())
            ],
        )
        for study, folds in results.items()
    ]
    return [
        Table("Each distance", ("Study", "Distance", "Median k", "Test accuracy (%)"), rows),
        Plot("Accuracy (%) on the first fold's inner split", "Neighbours, k", panels, log_x=True),
    ]


def _swarm(results: Results) -> list[Plot | Table]:
    lines, rows = [], []
    for study, folds in results.items():
        swarms = [fold.swarm for fold in folds]
        length = max(len(swarm.history) for swarm in swarms)
        errors = [np.pad(swarm.history, (0, length - len(swarm.history)), "edge") for swarm in swarms]
        lines.append(
            Line(np.arange(length), 100 * (1 - np.mean(errors, axis=0)), _title(study), markers=True)
        )
        penalty, gamma = 2 ** np.median([swarm.position for swarm in swarms], axis=0)
        rows.append((_title(study), penalty, gamma, float(np.mean([swarm.evaluations for swarm in swarms]))))
    caption = "The mean over the folds. A swarm stops at a perfect score, or after three moves without gain."
    return [
        Plot("The swarm's progress", "Iteration", [Panel("Best inner accuracy (%)", lines)], caption),
        Table("What it chose", ("Study", "Median C", "Median γ", "Machines fitted a fold"), rows),
    ]


def _confusion(dataset: Dataset, results: Results, study: Study, method: str) -> Heatmap:
    counts = np.zeros((max(dataset.classes) + 1,) * 2, int)
    for fold in results[study]:
        np.add.at(counts, (fold.truth, fold.given[method]), 1)
    names, ordered = _class_names(dataset), counts[np.ix_(dataset.classes, dataset.classes)]
    return Heatmap(
        f"{method.upper()}: {_title(study).lower()}", ordered, names, names, "Samples", "True", "Given"
    )
