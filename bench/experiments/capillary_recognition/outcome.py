"""Runs ``capillary_recognition``: trains, tests on unseen picks, and lays out the report."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from bench.core.exhibits import Band, Exhibit, Note, Panel, Plot, Points, Section
from bench.core.outcome import Outcome
from bench.core.picks import LABELS, OFFSET_LABELS, UNKNOWN
from bench.core.uncertainty import share_error
from bench.core.units import Label
from bench.experiments.base import Context
from bench.experiments.capillary import pictures
from bench.experiments.capillary.picks import each, learn, training_picks
from bench.experiments.capillary_recognition import CapillaryRecognition, unseen
from bench.experiments.capillary_recognition.study import Study
from bench.experiments.capillary_recognition.unseen import Tested, error_rate, offset_error
from bench.logs.trials import write_trials
from bench.picks.paper import AUTHORS
from bench.picks.validation import Confusion

PLOTTED = 3000
UNSEEN = "Unseen picks"


def run(experiment: CapillaryRecognition, context: Context) -> Outcome:
    """Do the experiment."""
    picks = training_picks(experiment, context)
    recogniser = experiment.recogniser() if experiment.model else learn(picks, experiment.seed)
    if experiment.record and context.folder:
        recogniser.save(context.folder / "recogniser.model")
        write_trials(context.folder / "trials.csv", picks)
    test = partial(unseen.unseen_pick, experiment, recogniser, unseen.papers_classifier(picks))
    tested = list(each(context, test, experiment.trials, "Unseen picks"))
    study = Study(experiment.seed, experiment.cell, experiment.physics, experiment.repeats, context)

    ours, papers = [pick.ours for pick in tested], [pick.papers for pick in tested]
    rates = {
        "error_rate": error_rate(tested, ours, experiment.boundary),
        "strict_error_rate": error_rate(tested, ours, 0),
        "unknown_rate": float(np.mean([answer.label == UNKNOWN for answer in ours])),
        "paper_error_rate": error_rate(tested, papers, experiment.boundary),
    }
    metrics = {
        "trials": len(tested),
        **rates,
        "failures_passed": sum(pick.ours.label == "normal" != pick.truth for pick in tested),
        "offset_error": offset_error(tested, ours),
        "paper_offset_error": offset_error(tested, papers),
        **{f"peak_{label}": float(np.median(peaks)) for label, peaks in study.peaks.items()},
    }
    repeated = study.section()
    examples = {str(pick.label): pick for pick in reversed(picks)}
    return Outcome(
        f"{rates['error_rate']:.2%} of {len(tested):,} unseen picks got a wrong label. "
        f"The method of {AUTHORS} mislabelled {rates['paper_error_rate']:.1%} of the same picks.",
        metrics,
        [
            Section(UNSEEN, [*_confusions(tested), _by_offset(tested, experiment.boundary)]),
            Section("The pick", [pictures.traces(examples), pictures.animation(experiment.seed)]),
            repeated,
        ],
        {"boundaries": {" to ".join(pair): edge for pair, edge in unseen.boundaries(tested).items()}},
        {name: share_error(rate, len(tested)) for name, rate in rates.items()},
        notes={name: Note("", repeated.title if name.startswith("peak") else UNSEEN) for name in metrics},
    )


def _confusions(tested: Sequence[Tested]) -> Sequence[Exhibit]:
    truths, ours = [pick.truth for pick in tested], [pick.ours.label for pick in tested]
    labels = list(dict.fromkeys([*LABELS, *(label for label in ours if label != UNKNOWN)]))
    return (
        Confusion.of(labels, truths, ours).heatmap("Our recogniser", "An unknown pick stops the cell."),
        Confusion.of(labels, truths, [pick.papers.label for pick in tested]).heatmap(
            f"The method of {AUTHORS}", "Its threshold takes a pick that touched nothing for a success."
        ),
    )


def _by_offset(tested: Sequence[Tested], allowance: float) -> Plot:
    peaks, errors = [], []
    for label, colour in pictures.COLOURS.items():
        picks = [pick for pick in tested[:PLOTTED] if pick.truth == label]
        peaks.append(
            Points(
                [1000 * pick.distance for pick in picks],
                [pick.peak for pick in picks],
                pictures.words(label),
                colour,
                size=6,
            )
        )
        if label in OFFSET_LABELS:
            picks = [pick for pick in picks if np.isfinite(pick.ours.error)]
            distances, misses = (
                [1000 * pick.distance for pick in picks],
                [1000 * pick.ours.error for pick in picks],
            )
            errors.append(Points(distances, misses, "", colour, size=6))
    bands = [
        Band("x", 1000 * (edge - allowance), 1000 * (edge + allowance), colour="muted")
        for edge in unseen.boundaries(tested).values()
        if allowance
    ]
    panels = [
        Panel(Label("Peak Fz", "N"), [*bands, *peaks, pictures.ALARM]),
        Panel(Label("Estimate's error", "mm"), [*bands, *errors]),
    ]
    return Plot(
        "What each offset does",
        Label("Offset", "mm"),
        panels,
        "In the shaded bands, either neighbour counts." if bands else "",
    )
