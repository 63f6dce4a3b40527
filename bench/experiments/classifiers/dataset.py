"""Simulates the labelled samples."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from itertools import combinations

import numpy as np
from numpy.typing import NDArray

from bench.classifier.features import StepFeatures
from bench.classifier.model import joints_of
from bench.core.samples import JOINT_SIGNALS, Array
from bench.core.seeds import stream
from bench.experiments.base import Context
from bench.experiments.classifiers.settings import DataSettings
from bench.experiments.motion.episode import Stage
from bench.faults.kinds.bias import Bias

LEAD_IN = 1.0
"""Seconds of healthy motion before each step."""
HEALTHY_EPISODES, HEALTHY_SECONDS = 10, 10.0
"""The runs that calibrate the residual, and show a saved classifier what healthy looks like."""


@dataclass(frozen=True, eq=False)
class Rows:
    """Labelled samples: ``points`` (N, D), and each one's label and episode, (N,)."""

    points: Array
    labels: NDArray
    episodes: NDArray

    @classmethod
    def of(cls, blocks: Sequence[Array], labels: Sequence[int]) -> "Rows":
        """Join episodes, each with one label."""
        lengths = [len(block) for block in blocks]
        return cls(np.concatenate(blocks), np.repeat(labels, lengths), np.repeat(range(len(blocks)), lengths))

    def take(self, rows: NDArray) -> "Rows":
        return Rows(self.points[rows], self.labels[rows], self.episodes[rows])


@dataclass(frozen=True, eq=False)
class Dataset:
    """The same faulty samples under both sets of features.

    Attributes:
        classes: The labels, single joints first.
        raw: Each joint's position, velocity and effort.
        residual: What ``features`` makes of them, for each joint that may fail.
        with_healthy: ``residual`` and healthy episodes, labelled 0, from the row at which a step shows.
    """

    joints: tuple[str, ...]
    classes: list[int]
    features: StepFeatures
    raw: Rows
    residual: Rows
    with_healthy: Rows


def simulate_dataset(
    stage: Stage, settings: DataSettings, context: Context, derived: bool = False
) -> Dataset:
    """Run one closed-loop episode for each fault of each class, whose velocity may be `derived`."""
    joints = tuple(settings.largest_faults)
    bits = [2**index for index in range(len(joints))]
    classes = [sum(chosen) for count in range(len(bits)) for chosen in combinations(bits, count + 1)]
    labels = np.repeat(classes, settings.faults_per_class).tolist()

    run_healthy = partial(stage.simulate, duration=HEALTHY_SECONDS)
    healthy = list(context.map(run_healthy, range(-HEALTHY_EPISODES, 0), "Healthy episodes"))
    features = StepFeatures.fit(healthy, stage.rig.robot, derived)
    faults = [fault for label in classes for fault in _faults(label, settings, stage.seed)]
    run_faulty = partial(_faulty_episode, stage, features, settings.samples_per_fault)
    raw, residual = zip(*context.map(run_faulty, list(enumerate(faults)), "Faulty episodes"), strict=True)

    columns = [stage.rig.robot.joints.index(joint) for joint in joints]
    watched = [block[:, columns] for block in (*residual, *map(features.of_episode, healthy))]
    with_healthy = Rows.of([block[features.delay :] for block in watched], labels + [0] * len(healthy))
    return Dataset(
        joints, classes, features, Rows.of(raw, labels), Rows.of(watched[: len(raw)], labels), with_healthy
    )


def _faults(label: int, settings: DataSettings, seed: int) -> list[Bias]:
    """Each joint takes every size once, in its own order, so small steps meet large ones too."""
    joints, count = joints_of(label, tuple(settings.largest_faults)), settings.faults_per_class
    rng = stream(seed, label, "fault sizes")
    sizes = [settings.largest_faults[joint] * (1 + rng.permutation(count)) / count for joint in joints]
    return [Bias(joints=list(joints), size=size, start=LEAD_IN) for size in np.transpose(sizes).tolist()]


def _faulty_episode(
    stage: Stage, features: StepFeatures, samples: int, task: tuple[int, Bias]
) -> tuple[Array, Array]:
    index, fault = task
    ticks = np.ceil(LEAD_IN * stage.rig.rate) + samples
    run = stage.simulate(index, ticks / stage.rig.rate, [fault])
    raw = np.hstack([run.signals[signal] for signal in JOINT_SIGNALS if signal in run.signals])
    return raw[-samples:], features.of_episode(run)[-samples:]
