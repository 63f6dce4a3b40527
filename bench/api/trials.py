"""Learning force/torque classes from labelled trials, and labelling new ones."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from bench.api.command import command_line
from bench.core.display import counted
from bench.core.errors import in_file
from bench.core.exhibits import Exhibit, Line, Panel, Plot, Section, Table, Text
from bench.core.files import PathLike
from bench.core.outcome import Outcome, Result
from bench.core.outputs import check_output, model_of_kind
from bench.core.picks import Trial
from bench.core.settings import parse
from bench.core.units import FRACTION, Label, Metric
from bench.logs.trials import read_trials
from bench.picks.recogniser import Recogniser, Recognition
from bench.picks.settings import Training
from bench.picks.validation import Confusion, cross_validate
from bench.report import report_folder

__all__ = ["recognize", "train"]


@dataclass(frozen=True)
class Trained:
    """A new recogniser, and how it did on trials that it was not trained on.

    Attributes:
        counts: The number of trials of each label.
        confusion: From cross-validation; None if it was not asked for or the trials are too few.
    """

    recogniser: Recogniser
    counts: dict[str, int]
    confusion: Confusion | None

    @property
    def accuracy(self) -> float | None:
        """The cross-validated share of right labels."""
        return self.confusion.accuracy if self.confusion else None

    @property
    def summary(self) -> str:
        learned = f"Learned {len(self.counts)} labels from {counted(sum(self.counts.values()), 'trial')}."
        if self.accuracy is None:
            return f"{learned} Not cross-validated."
        return f"{learned} Cross-validated accuracy: {self.accuracy:.1%}."


def train(
    trials: PathLike,
    model: PathLike,
    *,
    seed: int = 0,
    validate: bool = True,
    out: PathLike | None = None,
    force: bool = False,
    **settings: object,
) -> Trained:
    """Learn the classes of a file of labelled trials, and save the recogniser as ``model``.

    Args:
        validate: Whether to cross-validate, which takes five more fits.
        out: A folder for the report.
        force: Whether to replace files that are not an earlier recogniser or report of this command.
        settings: ``method``, ``direction``, ``features``, ``plane`` and ``dimensions``; see `Training`.
    """
    source, training = Path(trials), parse(Training, settings)
    check_output(model, [source], force, model_of_kind("recogniser"))
    with report_folder(out, "bench train", [source, Path(model)], force) as report:
        examples = read_trials(source, labelled=True)
        with in_file(source):
            recogniser = Recogniser.fit(examples, training, seed)
            confusion = cross_validate(examples, training, seed) if validate else None
        counts = Counter(trial.label for trial in examples)
        trained = Trained(recogniser, {label: counts[label] for label in recogniser.labels}, confusion)
        recogniser.save(model)
        if out:
            changed = training.model_dump(exclude_defaults=True)
            command = command_line("train", trials, model=model, seed=seed, **changed)
            outcome, words = _outcome(trained, examples), ("Trained", "Failed")
            report.write(
                Result(
                    source.stem,
                    outcome,
                    (),
                    command,
                    seed,
                    training.model_dump(),
                    words,
                    meanings=outcome.meanings,
                )
            )
    return trained


def recognize(trials: PathLike, model: PathLike) -> list[Recognition]:
    """Label each trial. One unlike any that was taught is ``unknown``. Its own label plays no part."""
    recogniser = Recogniser.load(model)
    unlabelled = read_trials(trials)
    with in_file(Path(trials)):
        return [recogniser.recognize(trial) for trial in unlabelled]


def _outcome(trained: Trained, trials: Sequence[Trial]) -> Outcome:
    exhibits: list[Exhibit] = []
    recall = [None] * len(trained.counts)
    if confusion := trained.confusion:
        caption = "Each trial was labelled by a model trained without it and without any copy of it."
        exhibits.append(confusion.heatmap("Cross-validation", caption))
        recall = (confusion.counts.diagonal() / confusion.columns[1].sum(axis=1)).tolist()
    rows = [(*count, share) for count, share in zip(trained.counts.items(), recall, strict=True)]
    exhibits.append(Table("Classes", ("Label", "Trials", Label("Recognised", FRACTION)), rows))
    heeds = "depend on neither" if trained.recogniser.ignores_direction else "may depend on"
    joiner = "nor" if trained.recogniser.ignores_direction else "and"
    exhibits.append(Text(f"Its labels {heeds} the direction of a push about z {joiner} the sensor's zero."))
    sections = [Section("Recognition", exhibits), Section("Trials", [_examples(trials)])]
    return Outcome(
        trained.summary,
        {"accuracy": trained.accuracy},
        sections,
        {"labels": trained.counts},
        meanings={"accuracy": Metric(FRACTION, "Trials labelled rightly in cross-validation.")},
    )


def _examples(trials: Sequence[Trial]) -> Plot:
    first = {str(trial.label): trial for trial in reversed(trials)}
    panels = [
        Panel(
            title,
            [
                Line(trial.time - trial.time[0], np.linalg.norm(trial.wrench[:, axes], axis=1), label)
                for label, trial in sorted(first.items())
            ],
        )
        for title, axes in ((Label("Force", "N"), slice(3)), (Label("Torque", "N·m"), slice(3, 6)))
    ]
    return Plot("The first trial of each label", Label("Time", "s"), panels)
