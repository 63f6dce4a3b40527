"""Tests both recognisers on picks that they have not seen, and scores them against what was touched."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from bench.core.picks import OFFSET_LABELS, Trial
from bench.core.samples import Array
from bench.core.seeds import stream
from bench.experiments.capillary.picks import is_chosen, pick_on_slide
from bench.experiments.capillary_recognition import CapillaryRecognition
from bench.faults import Injector
from bench.picks import paper
from bench.picks.offset import from_torque_over_force
from bench.picks.recogniser import Recogniser
from bench.picks.settings import Recovery, Training
from bench.picks.supervisor import Supervisor, tared

OUTWARDS = ("normal", "small_offset", "large_offset", "missed")
"""The classes of an empty gripper, as the offset grows."""


@dataclass(frozen=True)
class Answer:
    """A label, and how far the offset estimate was out in metres: infinite if there was none."""

    label: str
    error: float = np.inf


@dataclass(frozen=True)
class Tested:
    """One unseen pick: the truth, the length of its offset, its peak Fz, and the two answers."""

    truth: str
    distance: float
    peak: float
    ours: Answer
    papers: Answer


def papers_classifier(picks: Sequence[Trial]) -> Recogniser:
    """The paper's choice, trained on its three failure classes."""
    failures = [pick for pick in picks if pick.label in ("occupied", *OFFSET_LABELS)]
    return Recogniser.fit(failures, Training(method="svm"))


def unseen_pick(experiment: CapillaryRecognition, ours: Recogniser, papers: Recogniser, index: int) -> Tested:
    """Simulate one pick, and put it to both recognisers."""
    rng = stream(experiment.seed, index, "capillary/unseen")
    offset = experiment.offset.draw(rng)
    occupied = is_chosen(index, experiment.occupied_share)
    injector = Injector(experiment.faults, (), experiment.seed, index, origin=0.0)
    labelled = pick_on_slide(offset, occupied, experiment.cell, experiment.physics, rng, injector)
    truth, distance = str(labelled.label), float(np.linalg.norm(offset))
    pick = Trial(labelled.name, labelled.time, labelled.wrench)
    seen = Supervisor(ours, experiment.stroke, experiment.fitted(Recovery())).judge(pick)
    if seen.problem:
        return Tested(truth, distance, np.nan, Answer(seen.label), Answer(seen.label))

    def error(estimate: Array | None) -> float:
        return np.inf if estimate is None else float(np.linalg.norm(estimate - offset))

    peak = paper.peak_force(pick := tared(pick))
    theirs = Answer(
        papers.classify(pick).label if peak > paper.THRESHOLD else "normal",
        error(from_torque_over_force(pick) if peak > 0 else None),
    )
    return Tested(truth, distance, peak, Answer(seen.label, error(seen.estimate)), theirs)


def boundaries(tested: Sequence[Tested]) -> dict[tuple[str, str], float]:
    """For each two neighbouring classes, the offset that best divides the picks that truly were either."""
    found = {}
    for inner, outer in pairwise(OUTWARDS):
        pair = sorted((each.distance, each.truth == outer) for each in tested if each.truth in (inner, outer))
        if len({is_outer for _, is_outer in pair}) == 2:
            distances, is_outer = np.array(pair).T
            last = min(int(np.cumsum(2 * is_outer - 1).argmin()), len(pair) - 2)
            found[inner, outer] = float(distances[last : last + 2].mean())
    return found


def error_rate(tested: Sequence[Tested], answers: Sequence[Answer], allowance: float) -> float:
    """The share of wrong labels. Within ``allowance`` of a boundary, its two classes count as one."""
    edges = boundaries(tested)
    wrong = [
        answer.label != each.truth
        and not any(
            {answer.label, each.truth} == set(pair) and abs(each.distance - edge) < allowance
            for pair, edge in edges.items()
        )
        for each, answer in zip(tested, answers, strict=True)
    ]
    return float(np.mean(wrong))


def offset_error(tested: Sequence[Tested], answers: Sequence[Answer]) -> float | None:
    """The 95th percentile over the picks that truly had an offset. No estimate counts as the worst."""
    errors = [
        answer.error for each, answer in zip(tested, answers, strict=True) if each.truth in OFFSET_LABELS
    ]
    error = float(np.percentile(errors, 95, method="higher")) if errors else np.inf
    return error if np.isfinite(error) else None
