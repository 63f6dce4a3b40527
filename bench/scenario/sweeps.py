"""One outcome from the outcomes of a sweep's points."""

from collections.abc import Iterable, Mapping
from dataclasses import replace

from bench.core.bounds import Bounds
from bench.core.exhibits import Note
from bench.core.outcome import Outcome
from bench.scenario.expectations import passes
from bench.scenario.loading import Scenario
from bench.scenario.sweep_exhibits import SweepReport, Trial, brief, point_title

MOST_BRIEFS = 24
"""So many points that passed, and so many that failed, get a short section of their own."""


def combine(scenario: Scenario, outcomes: Iterable[Outcome]) -> tuple[Outcome, list[tuple[str, Outcome]]]:
    """The sweep's outcome, with each metric at its worst; and each point's, under its settings in words.

    The report shows in full the points that a failed check quotes, or else the first.
    """
    trials = _trials(scenario, outcomes)
    own = [trial.outcome for trial in trials]
    meanings = {name: meaning for outcome in own for name, meaning in outcome.meanings.items()}
    names = list(dict.fromkeys(name for outcome in own for name in outcome.metrics))
    worst = {name: _worst(scenario, name, own) for name in names}
    judged = f", of which {sum(trial.passed for trial in trials):,} pass" if scenario.frame.bounds else ""
    records = [
        {
            "values": trial.point.values,
            "passed": trial.passed,
            "metrics": trial.outcome.metrics,
            "standard_errors": trial.outcome.standard_errors,
            **trial.outcome.details,
        }
        for trial in trials
    ]
    unfinished = (
        f"At {trial.settings}: {trial.outcome.incomplete}" for trial in trials if trial.outcome.incomplete
    )
    outcome = Outcome(
        f"A sweep of {len(trials):,} points{judged}. Each metric is its worst point's.",
        {name: outcome.metrics.get(name) for name, outcome in worst.items()},
        SweepReport(scenario, trials, names, {**scenario.experiment.metrics, **meanings}).sections(),
        {"points": records},
        {name: each.standard_errors[name] for name, each in worst.items() if name in each.standard_errors},
        next(unfinished, None),
        meanings=meanings,
    )
    return outcome, [(trial.settings, trial.outcome) for trial in trials]


def _trials(scenario: Scenario, outcomes: Iterable[Outcome]) -> list[Trial]:
    """Every point's outcome. Few keep their plots, so that memory does not grow with the sweep."""
    expect = scenario.frame.bounds
    trials: list[Trial] = []
    briefs = {True: 0, False: 0}
    quoted: dict[str, tuple[float, Trial]] = {}
    for number, (point, outcome) in enumerate(zip(scenario.points, outcomes, strict=True), 1):
        passed = passes(expect, outcome)
        trial = Trial(number, point, replace(outcome, notes=_notes(outcome, expect, number)), passed)
        for reason, badness in {"": float(not passed), **_misses(expect, outcome)}.items():
            if reason not in quoted or badness > quoted[reason][0]:
                quoted[reason] = badness, replace(trial, in_full=True)
        briefs[passed] += 1
        sections = brief(outcome.sections) if briefs[passed] <= MOST_BRIEFS else []
        trials.append(replace(trial, outcome=replace(trial.outcome, sections=sections)))
    for _, trial in quoted.values():
        trials[trial.number - 1] = trial
    return trials


def _misses(expect: Mapping[str, Bounds], outcome: Outcome) -> dict[str, float]:
    """How far each metric that fails lies outside its bounds."""
    values = {name: outcome.metrics.get(name) for name in expect}
    return {
        name: expect[name].excess(value) for name, value in values.items() if not expect[name].admits(value)
    }


def _notes(outcome: Outcome, expect: Mapping[str, Bounds], number: int) -> dict[str, Note]:
    """The notes on the expected metrics, which now lead into the point's own part of the report."""
    return {name: replace(outcome.notes.get(name, Note("")), within=point_title(number)) for name in expect}


def _worst(scenario: Scenario, name: str, outcomes: list[Outcome]) -> Outcome:
    """A user's own metric has no known direction: its expectation tells, or else the largest is worst."""
    experiment, bounds = scenario.experiment, scenario.frame.bounds.get(name)
    is_users = name not in experiment.metrics

    def badness(outcome: Outcome) -> float:
        value = outcome.metrics.get(name)
        if is_users and bounds:
            return bounds.excess(value)
        return float("inf") if value is None else value if is_users or name in experiment.costs else -value

    return max(outcomes, key=badness)
