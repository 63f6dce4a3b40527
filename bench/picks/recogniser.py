"""Learns the classes of force/torque trials, and labels new ones."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from bench.core.errors import InputError
from bench.core.files import PathLike
from bench.core.modelfile import ModelFile, open_model
from bench.core.picks import UNKNOWN, Trial
from bench.core.samples import WRENCH_AXES, Array
from bench.core.seeds import stream
from bench.learn.forest import Forest, out_of_bag_error
from bench.picks import features, paper
from bench.picks.envelope import Envelope
from bench.picks.paper import PlaneClassifier
from bench.picks.settings import Training
from bench.picks.tilt import Tilt

MIN_SAMPLES = 3
MAX_LABELS = 100
MAX_VALUE = 1e12
"""Beyond any sensor in any unit: a larger value is a corrupt one."""
RATE_FACTOR = 3
LENGTH_FACTOR = 5
"""A trial's rate and length may lie this many times outside those of the training trials."""


@dataclass(frozen=True)
class Recognition:
    """A trial's label, and a confidence from 0 to 1: by default, the share of the trees that agree.

    The label is ``unknown`` if the trial is unlike any that was taught, and ``reason`` then says how.
    """

    trial: str
    label: str
    confidence: float
    reason: str = ""


@dataclass(frozen=True, eq=False)
class Recogniser:
    """A trained classifier of trials.

    Attributes:
        labels: The only labels that it returns, besides ``unknown``.
        rates: The lowest and highest rate of its training trials, in Hz.
        lengths: Their shortest and longest duration, in seconds.
        envelope: The range of its training trials. A model of version 1 has none, nor the sharp features.
        tilt: The sensor's `Tilt.slope` in those trials.
    """

    labels: tuple[str, ...]
    rates: tuple[float, float]
    lengths: tuple[float, float]
    classifier: Forest | PlaneClassifier
    envelope: Envelope | None = None
    tilt: Array | None = None

    @classmethod
    def fit(cls, trials: Sequence[Trial], training: Training | None = None, seed: int = 0) -> Recogniser:
        """Learn from labelled trials of at least two classes."""
        training = training or Training()
        labels, classes = classes_of(trials)
        values = np.array([features.features(trial.wrench) for trial in trials])
        if training.method == "default":
            sharp = np.array([features.sharp_features(trial.wrench) for trial in trials])
            classifier: Forest | PlaneClassifier = _grow(
                np.hstack([sharp, values]), classes, training, stream(seed, 0, "forest")
            )
        else:
            classifier = PlaneClassifier.fit(
                np.array([paper.features(trial) for trial in trials]), classes, training
            )
        rates, lengths = [trial.rate for trial in trials], [trial.length for trial in trials]
        tilt = Tilt()
        for trial in trials:
            tilt.learn(trial, trial.label)
        spans = (min(rates), max(rates)), (min(lengths), max(lengths))
        return cls(labels, *spans, classifier, Envelope.fit(values, classes, labels), tilt.slope)

    @property
    def ignores_direction(self) -> bool:
        """Whether its labels stay the same when the sensor is turned about z or its zero moves."""
        return isinstance(self.classifier, Forest) and len(self.classifier.scale) < features.COUNT

    def recognize(self, trial: Trial) -> Recognition:
        """Label one trial. One that is incomplete, or of an unfamiliar rate or length, is refused."""
        check_readable(trial)
        _check_near(trial, "is sampled at", trial.rate, self.rates, "Hz", RATE_FACTOR)
        _check_near(trial, "lasts", trial.length, self.lengths, "s", LENGTH_FACTOR)
        return self.classify(trial)

    def classify(self, trial: Trial) -> Recognition:
        """Label a trial that is known to be readable, whatever its rate and length."""
        row = features.features(trial.wrench)
        if isinstance(self.classifier, Forest):
            sharp = features.sharp_features(trial.wrench) if self.envelope else ()
            shares = self.classifier.shares(np.concatenate([sharp, row]), len(self.labels))
            best, confidence = int(shares.argmax()), float(shares.max())
        else:
            best, confidence = self.classifier.classify(paper.features(trial))
        if reason := self.envelope and self.envelope.objection(row, best, self.labels[best]):
            return Recognition(trial.name, UNKNOWN, 0.0, reason)
        return Recognition(trial.name, self.labels[best], confidence)

    def save(self, path: PathLike) -> None:
        """Write the model as JSON and plain arrays."""
        kind = "forest" if isinstance(self.classifier, Forest) else "plane"
        meta = {"labels": self.labels, "rates": self.rates, "lengths": self.lengths, "classifier": kind}
        arrays = dict(vars(self.classifier))
        if self.envelope:
            arrays |= {f"envelope/{name}": array for name, array in vars(self.envelope).items()} | {
                "tilt": self.tilt
            }
        ModelFile("recogniser", meta, arrays, version=2 if self.envelope else 1).save(Path(path))

    @classmethod
    def load(cls, path: PathLike) -> Recogniser:
        """Read a model that `save` wrote."""
        with open_model(Path(path), "recogniser", newest=2) as model:
            labels = tuple(map(str, model.meta["labels"]))
            kind = {"forest": Forest, "plane": PlaneClassifier}[model.meta["classifier"]]
            classifier = kind(*(model.arrays[field.name] for field in fields(kind)))
            count = features.COUNT + (features.SHARP if model.version > 1 else 0)
            classifier.check(count if kind is Forest else paper.COUNT, len(labels))
            (slowest, fastest), (shortest, longest) = (
                map(float, model.meta[key]) for key in ("rates", "lengths")
            )
            known = cls(labels, (slowest, fastest), (shortest, longest), classifier)
            if model.version == 1:
                return known
            envelope = Envelope(**model.group("envelope/"))
            envelope.check(len(labels))
            return replace(known, envelope=envelope, tilt=model.arrays["tilt"].astype(float).reshape(2))


def classes_of(trials: Sequence[Trial]) -> tuple[tuple[str, ...], NDArray]:
    """The sorted labels of trials that are fit to train on, and each trial's index into them."""
    for trial in trials:
        check_readable(trial)
        if not trial.label:
            raise InputError(f"trial {trial.name!r} has no label; training needs one for every trial")
    labels = sorted({str(trial.label) for trial in trials})
    if len(labels) < 2:
        found = f"every trial is labelled {labels[0]!r}" if labels else "there are no trials"
        raise InputError(f"training needs at least two classes, but {found}")
    if len(labels) > MAX_LABELS:
        raise InputError(f"there are {len(labels):,} different labels; the limit is {MAX_LABELS}")
    return tuple(labels), np.array([labels.index(str(trial.label)) for trial in trials])


def _grow(values: Array, classes: NDArray, training: Training, rng: np.random.Generator) -> Forest:
    symmetric = values[:, : features.SHARP + features.SYMMETRIC]
    ignore = training.direction == "ignore"
    if training.direction == "auto":
        # Where neither set does well, the estimates are too rough to justify dropping anything.
        error = out_of_bag_error(symmetric, classes, rng)
        ignore = error <= 0.05 and error <= out_of_bag_error(values, classes, rng) + 0.01
    return Forest.fit(symmetric if ignore else values, classes, rng)


def check_readable(trial: Trial) -> None:
    """Raise `InputError` unless the trial has six finite axes over a stretch of time."""
    wrench = trial.wrench
    if wrench.shape != (len(trial.time), 6):
        raise InputError(f"trial {trial.name!r} needs the six axes {', '.join(WRENCH_AXES)} at every stamp")
    if len(wrench) < MIN_SAMPLES:
        raise InputError(f"trial {trial.name!r} has too few samples ({len(wrench)}); it needs {MIN_SAMPLES}")
    if not np.abs(wrench).max() < MAX_VALUE:
        row, axis = np.argwhere(~(np.abs(wrench) < MAX_VALUE))[0]
        place = f"{WRENCH_AXES[axis]} = {wrench[row, axis]:g} at {trial.time[row]:g} s"
        raise InputError(f"trial {trial.name!r} has {place}, which is not a measurement")
    if not 0 < trial.length < MAX_VALUE or trial.rate > MAX_VALUE:
        raise InputError(f"the stamps of trial {trial.name!r} must ascend, in seconds")


def _check_near(
    trial: Trial, verb: str, value: float, known: tuple[float, float], unit: str, factor: int
) -> None:
    if not known[0] / factor <= value <= known[1] * factor:
        span = " to ".join(dict.fromkeys(f"{bound:.4g}" for bound in known))
        raise InputError(
            f"trial {trial.name!r} {verb} {value:.4g} {unit}, far from the model's {span} {unit}; "
            "check that time is in seconds, or train on trials of this rate and length"
        )
