"""Running a scenario's points, and judging them."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial

from bench.core.errors import RunError, under
from bench.core.jsontext import plain
from bench.core.outcome import Outcome, Result
from bench.core.progress import showing, track
from bench.experiments.base import Context, Experiment
from bench.scenario import sweeps
from bench.scenario.campaign import Campaign
from bench.scenario.expectations import checks, unmet
from bench.scenario.loading import Scenario
from bench.scenario.workers import Workers

Runner = Callable[[Experiment, Context], Outcome]
"""Stands in for `Experiment.run`, as the ROS evaluation node does to take its findings from topics."""


def run_scenario(
    scenario: Scenario, campaign: Campaign, command: Sequence[str] = (), runner: Runner | None = None
) -> Result:
    """Run every point, and judge the scenario's expectations."""
    experiment, frame = scenario.experiment, scenario.frame
    campaign = replace(campaign, unmet=partial(unmet, frame.bounds))
    with scenario.document.locating_errors():
        if scenario.points[0].values:
            outcome, points = sweeps.combine(scenario, _sweep(scenario, campaign, runner))
        else:
            outcome = _attempt(experiment, campaign, runner)
            points = [("", outcome)]
        # A run that ended early may not have come to report a user's own metrics.
        if experiment.open_metrics and not any(own.incomplete or own.failed for _, own in points):
            frame.check_names([*experiment.metrics, *outcome.metrics])
        if frame.rank and scenario.points[0].values:
            labelled = [(point.label, own) for point, (_, own) in zip(scenario.points, points, strict=True)]
            with under("rank"):
                outcome = frame.rank.added_to(outcome, labelled, experiment.costs)
    meanings = {**experiment.metrics, **outcome.meanings}
    return Result(
        scenario.name,
        outcome,
        checks(frame.bounds, points, meanings),
        command,
        experiment.seed,
        plain(experiment) | plain(frame),
        description=frame.description,
        meanings=meanings,
    )


def _attempt(experiment: Experiment, context: Context, runner: Runner | None = None) -> Outcome:
    """An experiment that cannot finish still gets a report that says so."""
    try:
        return runner(experiment, context) if runner else experiment.run(context)
    except RunError as error:
        return Outcome("No metric was measured.", incomplete=str(error))


def _sweep(scenario: Scenario, campaign: Campaign, runner: Runner | None) -> Iterator[Outcome]:
    experiments = [point.experiment for point in scenario.points]
    # An experiment reads its own input files, which a cluster's workers may not see.
    must_stay = runner or campaign.gui or campaign.workers.client
    if not must_stay and len(experiments) > 3 and not any(each.writes_files for each in experiments):
        alone = partial(
            _quietly, Campaign(workers=Workers(1), journal=campaign.journal, unmet=campaign.unmet)
        )
        yield from track(campaign.workers.map(alone, experiments), scenario.name, len(experiments))
        return
    for number, experiment in enumerate(track(experiments, scenario.name, len(experiments)), 1):
        folder = campaign.folder and campaign.folder / f"point-{number}"
        if folder:
            folder.mkdir()
        home = campaign.home and campaign.home / f"point-{number}"
        yield _attempt(experiment, replace(campaign, folder=folder, home=home), runner)
        if folder and not any(folder.iterdir()):
            folder.rmdir()


def _quietly(context: Context, experiment: Experiment) -> Outcome:
    with showing(False):
        return _attempt(experiment, context)
