"""A trained classifier with its features, and its file."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, get_args

import numpy as np

from bench.classifier.features import Residual, StepFeatures
from bench.core.modelfile import ModelFile
from bench.diagnosis.protocol import Unobservable
from bench.diagnosis.residuals.sensors import SensorModel, checked
from bench.learn.knn import NearestNeighbours
from bench.learn.svm import GaussianSvm

if TYPE_CHECKING:
    from bench.classifier.monitor import ClassifierMonitor

Classifier = NearestNeighbours | GaussianSvm
METHODS: dict[str, type[Classifier]] = {"knn": NearestNeighbours, "svm": GaussianSvm}
VERSION = 2
"""Version 2 names the residual and the joints' units. Version 1 always used the parity."""


def joints_of(label: int, joints: Sequence[str]) -> tuple[str, ...]:
    """The faulty joints of a class: bit j of its label stands for joint j, so 0 is healthy."""
    return tuple(joint for bit, joint in enumerate(joints) if label >> bit & 1)


@dataclass(frozen=True, eq=False)
class ClassifierModel:
    """Names the joints whose position has jumped. It is a `bench.diagnosis.protocol.Model`.

    Attributes:
        watched: The joints whose faults it was trained on, in the order of its labels' bits.
        units: The unit of each of their positions.
    """

    features: StepFeatures
    classifier: Classifier
    watched: tuple[str, ...]
    units: tuple[str, ...]

    @property
    def joints(self) -> tuple[str, ...]:
        return self.features.sensors.joints

    @property
    def columns(self) -> list[int]:
        """Where the watched joints are among the joints."""
        return [self.joints.index(joint) for joint in self.watched]

    @property
    def profile(self) -> Mapping[str, Any] | None:
        return None

    @property
    def unobservable(self) -> list[Unobservable]:
        only_steps = "The classifier was trained on steps of position alone, and calls any jump a bias."
        blind = [
            Unobservable(signal, (), (), only_steps) for signal in ("velocity", "effort", "wrench", None)
        ]
        blind.append(Unobservable("position", ("drift", "dropout"), (), only_steps))
        blind.append(
            Unobservable("position", ("bias",), (), "It sees a step, not an offset.", from_start=True)
        )
        if others := tuple(joint for joint in self.joints if joint not in self.watched):
            blind.append(Unobservable("position", (), others, "It was trained on no fault of these joints."))
        return blind

    def monitor(self, trace: bool = False) -> ClassifierMonitor:
        from bench.classifier.monitor import ClassifierMonitor

        return ClassifierMonitor(self)

    def save(self, path: Path) -> None:
        sensors = self.features.sensors
        meta = {
            "method": next(name for name, method in METHODS.items() if isinstance(self.classifier, method)),
            "joints": self.joints,
            "watched": self.watched,
            "units": self.units,
            "residual": self.features.residual,
            "timing": (sensors.period, sensors.stamp_scatter),
        }
        arrays = {"healthy_step": self.features.healthy_step}
        arrays |= {f"sensors/{name}": values for name, values in sensors.arrays().items()}
        arrays |= {f"classifier/{name}": np.asarray(value) for name, value in asdict(self.classifier).items()}
        ModelFile("classifier", meta, arrays, VERSION).save(Path(path))


def from_file(file: ModelFile) -> ClassifierModel:
    """The model that `ClassifierModel.save` wrote."""
    sensors = SensorModel.restore(file.meta["joints"], file.meta["timing"], file.group("sensors/"))
    healthy_step = checked("healthy_step", file.arrays["healthy_step"], (len(sensors.joints),))
    classifier = METHODS[file.meta["method"]].from_arrays(file.group("classifier/"))
    watched = tuple(file.meta["watched"])
    meta: dict[str, Any] = {"residual": "parity", "units": ["rad or m"] * len(watched)}
    if file.version > 1:
        meta = dict(file.meta)
    if meta["residual"] not in get_args(Residual) or len(meta["units"]) != len(watched):
        raise ValueError("its residual or its units are unknown")
    features = StepFeatures(sensors, healthy_step, meta["residual"])
    model = ClassifierModel(features, classifier, watched, tuple(map(str, meta["units"])))
    # Arrays that do not fit each other fail here, where that is reported as a damaged file.
    joints_of(classifier.predict(np.ones((1, len(model.columns))))[0], model.watched)
    return model
