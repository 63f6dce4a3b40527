"""``kind: motion`` at the evaluation node."""

from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import replace
from functools import partial

from bench.core.exhibits import Section
from bench.core.outcome import Outcome
from bench.core.progress import track
from bench.core.samples import Samples
from bench.diagnosis.protocol import Model, Monitor
from bench.diagnosis.reporting.exhibits import finding_sections
from bench.experiments.base import Context
from bench.experiments.motion import Motion
from bench.experiments.motion.experiment import MODEL_FILE
from bench.experiments.motion.outcome import Tally
from bench.experiments.motion.results import EpisodeResult
from bench.experiments.motion.settings import MonitorChoice
from bench.logs.recorder import Recorder
from bench.robots import Robot
from bench_ros.episode_report import restored
from bench_ros.evaluation.scenario_client import BlockListener, ScenarioClient
from bench_ros.monitor_placement import runs_in_diagnosis_node


def evaluate_motion(experiment: Motion, context: Context, client: ScenarioClient) -> Outcome:
    """What `Motion.run` does, with the episodes that the simulator plays."""
    stage = experiment.stage(experiment.seed)
    robot = stage.rig.robot
    model = experiment.calibrate(stage) if isinstance(experiment.monitor, MonitorChoice) else None
    models = {"model": model} if model and runs_in_diagnosis_node(experiment) else {}
    client.prepare(robot, stage.rig.sensors.wrench is not None, models)
    if model and experiment.record and context.folder:
        model.save(context.folder / MODEL_FILE)
    tally = Tally(_results(experiment, context, client, model, robot), context.unmet)
    return tally.outcome(robot, experiment.obstacles, monitored=experiment.monitor is not None)


def _results(
    experiment: Motion, context: Context, client: ScenarioClient, model: Model | None, robot: Robot
) -> Iterator[EpisodeResult]:
    seen: set[tuple[int, bool]] = set()
    for index in track(range(experiment.episodes), "Episodes", experiment.episodes):
        # This monitor only draws the report's residuals. What it finds is not scored.
        plotter = model.monitor(trace=True) if model else None
        with ExitStack() as stack:
            listeners: list[BlockListener] = [partial(_plot, plotter)] if plotter else []
            if experiment.record and context.folder:
                folder = context.folder / (f"bag-{index}" if index else "bag")
                bag = stack.enter_context(Recorder(folder, robot.urdf, wrench_frame=robot.tip))
                listeners.append(bag.write)
            result = restored(EpisodeResult, client.episode(index, listeners).truth)
        if runs_in_diagnosis_node(experiment):
            result = _with_diagnosis(result, client, experiment.rate)
        # The report shows the first episode of the worst sort, so a later one of any sort needs no pictures.
        metrics = result.metrics()
        if (sort := (result.trouble, any(name in metrics for name in context.unmet(metrics)))) not in seen:
            seen.add(sort)
            yield replace(result, sections=_sections(result, plotter))
        else:
            yield result.without_pictures()


def _plot(plotter: Monitor, measured: Samples, true: Samples) -> None:
    plotter.feed(measured)


def _with_diagnosis(result: EpisodeResult, client: ScenarioClient, rate: float) -> EpisodeResult:
    """The result with what the diagnosis node said, until any stop. A stamp may jitter about its tick."""
    findings = [replace(each, time=round(each.time * rate) / rate) for each in client.findings]
    return replace(
        result, findings=[each for each in findings if each.time < result.seconds], problems=client.problems
    )


def _sections(result: EpisodeResult, plotter: Monitor | None) -> list[Section]:
    scored = finding_sections(result.findings, result.problems, ())
    if not plotter:
        return scored
    plotter.finish()
    return [scored[0], *plotter.sections(result.events)[1:]]
