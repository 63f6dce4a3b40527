"""``kind: capillary_recovery`` at the evaluation node."""

from bench.core.jsontext import dumps
from bench.core.outcome import Outcome
from bench.core.progress import track
from bench.experiments.base import Context
from bench.experiments.capillary.cell import PlateRun
from bench.experiments.capillary_recovery import CapillaryRecovery
from bench_ros.episode_report import restored
from bench_ros.evaluation.scenario_client import ScenarioClient


def evaluate_capillary(experiment: CapillaryRecovery, context: Context, client: ScenarioClient) -> Outcome:
    """What `CapillaryRecovery.run` does, with the decisions that the diagnosis node publishes."""
    recogniser = experiment.recogniser(context)
    with experiment.open_cell(0) as cell:
        robot = cell.robot
    stroke, recovery = dumps(experiment.stroke), dumps(experiment.fitted(experiment.recovery))
    client.prepare(robot, True, {"recogniser": recogniser}, stroke=stroke, recovery=recovery)
    numbers = track(range(experiment.plates), "Plates", experiment.plates)
    runs = [restored(PlateRun, client.episode(number).truth) for number in numbers]
    return experiment.outcome(runs, recogniser, context)
