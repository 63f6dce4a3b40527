"""The settings of a classifier study, and the steps that run it."""

from functools import partial
from itertools import islice
from typing import TYPE_CHECKING, Literal

from pydantic import Field

from bench.core.errors import InputError, unknown
from bench.core.outcome import Outcome
from bench.core.seeds import stream
from bench.core.units import FRACTION, Metric
from bench.experiments.base import KINDS, Context, Experiment
from bench.experiments.classifiers.settings import (
    FOLDINGS,
    STUDIES,
    DataSettings,
    KnnSettings,
    SvmSettings,
    metric_name,
)
from bench.experiments.motion import MotionSetup
from bench.motion.ik.arm import joint_unit

if TYPE_CHECKING:
    from pathlib import Path

    from bench.experiments.classifiers.dataset import Dataset


@KINDS.register("classifiers")
class Classifiers(MotionSetup, Experiment):
    """KNN and a swarm-tuned SVM learn which encoders have jumped, and are cross-validated."""

    metrics = {  # noqa: RUF012
        metric_name(method, features, folding): Metric(
            FRACTION,
            f"The samples that the {method.upper()} labels rightly, from {features} features and "
            f"{FOLDINGS[folding]}.",
            f"{method.upper()} accuracy" + f", {features}, {folding}" * ((features, folding) != STUDIES[0]),
        )
        for features, folding in STUDIES
        for method in ("knn", "svm")
    }

    kind: Literal["classifiers"] = "classifiers"
    data: DataSettings = DataSettings()
    """The faults to simulate."""
    folds: int = Field(default=10, ge=2)
    """The folds of the cross-validation."""
    knn: KnnSettings = KnnSettings()
    """The search for a distance and a number of neighbours."""
    svm: SvmSettings = SvmSettings()
    """The search for C and γ."""
    compare: bool = True
    """Whether to try raw features and shuffled samples too, which takes most of the time."""

    def check(self) -> None:
        robot = self.checked_robot()
        for joint in self.data.largest_faults:
            if joint not in robot.joints:
                raise InputError(unknown("joint", joint, robot.joints), key=("data", "largest_faults", joint))
        if self.folds > self.data.faults_per_class:
            message = (
                f"each fold needs an episode of each class, so give at most {self.data.faults_per_class}"
            )
            raise InputError(message, key=("folds",))

    def run(self, context: Context) -> Outcome:
        from bench.experiments.classifiers.dataset import simulate_dataset
        from bench.experiments.classifiers.outcome import outcome
        from bench.experiments.classifiers.training import Fold, judge_fold, split_rows

        derived = self.sensors.velocity.source == "derived"
        dataset = simulate_dataset(self.stage(self.seed), self.data, context, derived)
        studies = STUDIES if self.compare else STUDIES[:1]
        # Both sets of features get the same folds.
        tasks = [
            Fold(features, folding, number, test)
            for features, folding in studies
            for number, (_, test) in enumerate(
                split_rows(dataset.raw, folding, self.folds, stream(self.seed, 0, "folds"))
            )
        ]
        judge = partial(
            judge_fold, {"raw": dataset.raw, "residual": dataset.residual}, self.knn, self.svm, self.seed
        )
        results = iter(list(context.map(judge, tasks, "Cross-validating")))
        if context.folder:
            self._save_monitors(dataset, context.folder)
        return outcome(dataset, {study: list(islice(results, self.folds)) for study in studies}, self.svm)

    def _save_monitors(self, dataset: "Dataset", folder: "Path") -> None:
        """Train on every episode, healthy ones too, for use as a monitor."""
        from bench.classifier import ClassifierModel
        from bench.experiments.classifiers.training import train

        robot = self.checked_robot()
        units = tuple(joint_unit(robot, joint) for joint in dataset.joints)
        # Cosine and correlation see only a direction, in which noise on one joint looks like its fault.
        sized = [name for name in self.knn.distances if name in ("euclidean", "cityblock")] or ["euclidean"]
        knn = self.knn.model_copy(update={"distances": sized})
        trained = train(dataset.with_healthy, "unseen", knn, self.svm, stream(self.seed, 0, "monitors"))
        for name, classifier in (("knn", trained.neighbours[trained.distance]), ("svm", trained.svm)):
            ClassifierModel(dataset.features, classifier, dataset.joints, units).save(
                folder / f"{name}.model"
            )
