"""The metrics and the report of a classifier study."""

from collections.abc import Mapping, Sequence

import numpy as np

from bench.classifier.model import joints_of
from bench.core.exhibits import Bars, Folded, Heatmap, Line, Note, Panel, Plot, Rule, Section, Table, Text
from bench.core.outcome import Outcome
from bench.core.uncertainty import standard_error
from bench.core.units import NUMBER, Label
from bench.experiments.classifiers.dataset import Dataset
from bench.experiments.classifiers.settings import FOLDINGS, STUDIES, Study, SvmSettings, metric_name
from bench.experiments.classifiers.training import FoldResult

Results = Mapping[Study, Sequence[FoldResult]]

METHODS = ("knn", "svm")
PUBLISHED = ("Maincer et al. (2023): raw features, shuffled samples", 94.62, 96.95)
FEATURES = {
    "parity": "steps of position against a separately measured velocity",
    "jumps": "steps of position alone, since the velocity is derived from it",
}
ACCURACY = Label("Accuracy", "%")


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
        f"On unseen episodes, k nearest neighbours (KNN) label {metrics['knn_accuracy']:.2%} and a support "
        f"vector machine (SVM) {metrics['svm_accuracy']:.2%} of {samples:,} samples rightly, from "
        f"{FEATURES[dataset.features.residual]}."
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
        Section(
            "Which faults are confused", [*confusions[: len(METHODS)], *_others(confusions[len(METHODS) :])]
        ),
        Section(
            "How the classifiers were tuned",
            [
                Folded("Nearest neighbours", _neighbours(results)),
                Folded("The SVM's particle swarm", _swarm(results)),
            ],
        ),
    ]
    details = {"samples": samples, "episodes": episodes, "classes": _class_names(dataset)}
    return Outcome(
        summary, metrics, sections, details, errors, notes=dict.fromkeys(metrics, Note("", sections[0].title))
    )


def _others(confusions: list[Heatmap]) -> list[Folded]:
    return [Folded("The other studies", confusions)] if confusions else []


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
    panel = Panel(ACCURACY, [*bars, Rule("y", 100 / classes, "Chance", "muted")], y_limits=(0, 105))
    caption = (
        "Residual features are each joint's largest step so far; raw ones are the readings themselves. "
        "With samples shuffled, each test row has its neighbours in time among the training rows, so a "
        "classifier can score by recognising the episode. Only unseen episodes test what it has learnt."
    )
    rows = [*zip(map(_title, results), *percent.values(), strict=True), PUBLISHED]
    return [
        Plot("Features and folds", "", [panel], caption),
        Table("Accuracy", ("Study", Label("KNN", "%"), Label("PSO-SVM", "%")), rows),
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
            Label(", ".join(study), "%"),
            [
                Line(1 + np.arange(len(curve)), 100 * curve, distance, colour)
                for colour, (distance, curve) in enumerate(folds[0].curves.items())
            ],
        )
        for study, folds in results.items()
    ]
    return [
        Table(
            "Each distance",
            ("Study", "Distance", Label("Median k", NUMBER), Label("Test accuracy", "%")),
            rows,
        ),
        Plot("Accuracy on the first fold's inner split", Label("Neighbours, k", NUMBER), panels, log_x=True),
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
        Plot(
            "The swarm's progress",
            Label("Move", NUMBER),
            [Panel(Label("Best inner accuracy", "%"), lines)],
            caption,
        ),
        Table(
            "What it chose",
            ("Study", *(Label(name, NUMBER) for name in ("Median C", "Median γ", "Machines fitted a fold"))),
            rows,
        ),
    ]


def _confusion(dataset: Dataset, results: Results, study: Study, method: str) -> Heatmap:
    counts = np.zeros((max(dataset.classes) + 1,) * 2, int)
    for fold in results[study]:
        np.add.at(counts, (fold.truth, fold.given[method]), 1)
    names, ordered = _class_names(dataset), counts[np.ix_(dataset.classes, dataset.classes)]
    return Heatmap(
        f"{method.upper()}: {_title(study).lower()}",
        ordered,
        names,
        names,
        Label("Samples", NUMBER),
        "True",
        "Given",
    )
