"""The paper's experiment again: its four conditions, its three tables, and its three classifiers."""

import time
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from bench.core.exhibits import Cell, Exhibit, Folded, Panel, Plot, Points, Section, Table
from bench.core.picks import Trial
from bench.core.seeds import stream
from bench.core.units import NUMBER, Label
from bench.experiments.base import Context
from bench.experiments.capillary.picks import each, pick_on_slide
from bench.experiments.capillary.pictures import COLOURS, words
from bench.learn.fda import separability
from bench.picks import paper
from bench.picks.recogniser import Recogniser, classes_of
from bench.picks.settings import Training
from bench.picks.supervisor import tared
from bench.picks.validation import Confusion
from bench.sim.capillary.settings import CellSettings, Physics

OFFSETS = {"normal": 0.0, "occupied": 0.0, "small_offset": 0.0025, "large_offset": 0.0041}
"""Along y, where the paper's Tx shows them."""
REPEATABILITY = 5e-5
"""The standard deviation of a tube's place about its condition, in metres."""

# As published.
PEAKS = {
    "normal": (5.43, 6.13),
    "occupied": (23.15, 47.88),
    "small_offset": (22.62, 26.51),
    "large_offset": (35.08, 42.16),
}
SEPARABILITY = {
    12: (1226.7, 177510.0),
    10: (949.7801, 91086.0),
    8: (839.2027, 36334.0),
    6: (796.868, 12555.0),
    4: (1050.4, 8764.5),
}
ESTIMATED_ERROR = {
    12: (2.5467, 0.0056),
    10: (3.0456, 0.085),
    8: (3.1267, 1.0154),
    6: (3.2281, 2.2281),
    4: (2.819, 2.3349),
}
TEST_ERROR = {"svm": 1.1, "fld": 4.4, "qda": 0.0}
SECONDS = {
    ("plane", "fda"): (0.0680, 0.0618),
    ("plane", "pca"): (0.0750, 0.0722),
    ("method", "svm"): (0.0698, 0.0642),
    ("method", "fld"): (0.1216, 0.1136),
    ("method", "qda"): (0.1330, 0.1303),
}
"""The time of each step in two dimensions, and in one."""


class Study:
    """Picks at the paper's conditions, each labelled with its condition as the paper's were."""

    def __init__(
        self, seed: int, cell: CellSettings, physics: Physics, repeats: int, context: Context
    ) -> None:
        count = 2 * repeats * len(OFFSETS)
        picks = list(each(context, partial(_pick, seed, cell, physics), count, "Published conditions"))
        self.peaks = {
            label: np.array([paper.peak_force(pick) for pick in picks if pick.label == label])
            for label in OFFSETS
        }
        failures = [pick for pick in picks if pick.label != "normal"]
        self._training, self._test = failures[: len(failures) // 2], failures[len(failures) // 2 :]
        self._labels, self._classes = classes_of(self._training)
        self._features = np.array([paper.features(pick) for pick in self._training])

    def section(self) -> Section:
        """The paper's figures beside ours."""
        planes = [self._plane_plot(plane) for plane in ("pca", "fda")]
        details = Folded("Its three tables and two planes", [*self._tables(), self._dimensions(), *planes])
        return Section(f"The experiment of {paper.AUTHORS}", [self._peaks(), *self._classifiers(), details])

    def _fit(self, **settings: object) -> paper.PlaneClassifier:
        training = Training.model_validate({"method": "qda", **settings})
        return paper.PlaneClassifier.fit(self._features, self._classes, training)

    def _peaks(self) -> Table:
        rows = [
            (words(label), *np.percentile(peaks, (0, 50, 100)), *PEAKS[label])
            for label, peaks in self.peaks.items()
        ]
        return Table(
            "Peak Fz",
            (
                "Condition",
                *_labels("N", "Lowest", "Median", "Highest", "Published lowest", "Published highest"),
            ),
            rows,
            "The contact model is calibrated to the published bands; it does not predict them.",
        )

    def _tables(self) -> Sequence[Table]:
        indices, errors = [], []
        for count, published in SEPARABILITY.items():
            planes = [self._fit(features=count, plane=plane) for plane in ("pca", "fda")]
            ours = [separability(plane.project(self._features), self._classes) for plane in planes]
            indices.append((count, *ours, *published))
            errors.append(
                (count, *(100 * plane.gaussians.bayes_error() for plane in planes), *ESTIMATED_ERROR[count])
            )
        count_label, columns = Label("Features", NUMBER), ("PCA", "FDA", "Published PCA", "Published FDA")
        return (
            Table(
                "Separability on the plane",
                (count_label, *_labels(NUMBER, *columns)),
                indices,
                "The ratio |Sb| / |Sw|.",
            ),
            Table(
                "Estimated error",
                (count_label, *_labels("%", *columns)),
                errors,
                "The overlap of Gaussians fitted on the plane.",
            ),
        )

    def _dimensions(self) -> Table:
        """The published table gives only times, so the errors that decide the choice stand beside them."""
        truths = [self._labels.index(str(pick.label)) for pick in self._test]
        rows: list[Sequence[Cell]] = []
        for (key, name), published in SECONDS.items():
            errors, times = [], []
            for dimensions in (2, 1):
                fitted, began = (
                    self._fit(**{"method": "svm", key: name}, dimensions=dimensions),
                    time.process_time(),
                )
                given = [fitted.classify(paper.features(pick))[0] for pick in self._test]
                times.append(1000 * (time.process_time() - began) / len(given))
                errors.append(100 * float(np.mean(np.not_equal(given, truths))))
            rows.append((name.upper(), *errors, *times, *(1000 * seconds for seconds in published)))
        columns = (
            "Method",
            *_labels("%", "Error, 2D", "Error, 1D"),
            *_labels("ms", "Time, 2D", "Time, 1D", "Published, 2D", "Published, 1D"),
        )
        caption = (
            "Each projection is followed by SVM, and each classifier follows FDA. Times are for one pick."
        )
        return Table("Two dimensions or one", columns, rows, caption)

    def _plane_plot(self, plane: str) -> Plot:
        points = self._fit(plane=plane).project(self._features)
        layers = [
            Points(points[self._classes == k, 0], points[self._classes == k, 1], words(label), COLOURS[label])
            for k, label in enumerate(self._labels)
        ]
        return Plot(
            f"The {plane.upper()} plane of twelve features",
            Label("First axis", NUMBER),
            [Panel(Label("Second axis", NUMBER), layers)],
        )

    def _classifiers(self) -> Sequence[Exhibit]:
        confusions = {}
        for method in (*TEST_ERROR, "default"):
            recogniser = Recogniser.fit(self._training, Training.model_validate({"method": method}))
            given = [recogniser.classify(pick).label for pick in self._test]
            confusions[method] = Confusion.of(self._labels, [str(pick.label) for pick in self._test], given)
        rows = [
            (method, 100 * (1 - each.accuracy), TEST_ERROR.get(method)) for method, each in confusions.items()
        ]
        caption = f"Trained on {len(self._training)} failures and tested on as many others. "
        caption += "The published errors are from real hardware, whose picks vary more than simulated ones."
        return (
            Table(
                "Test error of each classifier",
                ("Method", *_labels("%", "Simulated", "Published")),
                rows,
                caption,
            ),
            confusions["svm"].heatmap("FDA and SVM at the published conditions"),
        )


def _labels(unit: str, *names: str) -> list[Label]:
    return [Label(name, unit) for name in names]


def _pick(seed: int, cell: CellSettings, physics: Physics, index: int) -> Trial:
    rng = stream(seed, index, "capillary/conditions")
    label, offset = list(OFFSETS.items())[index % len(OFFSETS)]
    place = rng.normal((0, offset), REPEATABILITY)
    return replace(tared(pick_on_slide(place, label == "occupied", cell, physics, rng)), label=label)
