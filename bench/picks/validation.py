"""How well a recogniser does on trials that it has not seen."""

from __future__ import annotations

import warnings
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from bench.core.exhibits import Heatmap
from bench.core.picks import UNKNOWN, Trial
from bench.core.progress import track
from bench.core.seeds import stream
from bench.core.units import NUMBER, Label
from bench.learn.splits import content_groups, folds
from bench.picks.recogniser import Recogniser, classes_of
from bench.picks.settings import Training

FOLDS = 5


@dataclass(frozen=True, eq=False)
class Confusion:
    """How often a trial of each label (rows) was given each label (columns), or was found ``unknown``."""

    labels: tuple[str, ...]
    counts: NDArray[np.int64]
    unknown: NDArray[np.int64]

    @classmethod
    def of(cls, labels: Sequence[str], truths: Sequence[str], given: Sequence[str]) -> Confusion:
        """Count pairs of a true and a given label."""
        counts = np.zeros((len(labels), len(labels) + 1), dtype=np.int64)
        for truth, label in zip(truths, given, strict=True):
            counts[labels.index(truth), [*labels, UNKNOWN].index(label)] += 1
        return cls(tuple(labels), counts[:, :-1], counts[:, -1])

    @property
    def accuracy(self) -> float:
        return float(np.trace(self.counts) / (self.counts.sum() + self.unknown.sum()))

    @property
    def columns(self) -> tuple[tuple[str, ...], NDArray[np.int64]]:
        """The given labels and their counts, with a column for ``unknown`` if any trial was."""
        if not self.unknown.any():
            return self.labels, self.counts
        return (*self.labels, UNKNOWN), np.column_stack([self.counts, self.unknown])

    def heatmap(self, title: str, caption: str = "") -> Heatmap:
        """The matrix as a report shows it."""
        given, counts = self.columns
        return Heatmap(
            title, counts, self.labels, given, Label("Trials", NUMBER), "True", "Recognised", caption=caption
        )


def cross_validate(
    trials: Sequence[Trial], training: Training | None = None, seed: int = 0
) -> Confusion | None:
    """Label each trial by a model trained without it or any copy of it. None if they are too few."""
    labels, classes = classes_of(trials)
    groups = content_groups(trial.wrench for trial in trials)
    count = min(FOLDS, max(len(set(groups[classes == k])) for k in range(len(labels))))
    if count < 2:
        return None
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", UserWarning)  # a rare class cannot be in every fold
        splits = folds(classes, count, stream(seed, 0, "folds"), groups)
    if any(len(set(classes[known])) < 2 for known, _ in splits):
        return None
    given = [""] * len(trials)
    for known, unseen in track(splits, "Cross-validating", count):
        model = Recogniser.fit([trials[i] for i in known], training, seed)
        for i in unseen:
            given[i] = model.classify(trials[i]).label
    return Confusion.of(labels, [labels[k] for k in classes], given)
