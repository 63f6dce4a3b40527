"""The evaluation node: scores findings against the truth, writes the reports and gives the verdict."""

from pathlib import Path
from typing import NoReturn

from bench.api import run as scenarios
from bench.core.outcome import Outcome
from bench.core.progress import showing
from bench.experiments.base import Context, Experiment
from bench.experiments.capillary_recovery import CapillaryRecovery
from bench.experiments.motion import Motion
from bench_ros.evaluation.capillary import evaluate_capillary
from bench_ros.evaluation.hardware import HardwareEvaluation
from bench_ros.evaluation.motion import evaluate_motion
from bench_ros.evaluation.scenario_client import ScenarioClient
from bench_ros.node import BenchNode, NodeFailure, NodeTimeout, interruptible, run
from bench_ros.reporting import ReportOutput, announce


class Evaluation(BenchNode):
    def __init__(self) -> None:
        super().__init__("evaluation")
        self._output = ReportOutput(self)
        self._lost: NodeTimeout | None = None

    def work(self) -> int:
        scenario = self.path_setting("scenario", "What to run. Without one, a real arm is watched")
        return self._run_scenarios(scenario) if scenario else HardwareEvaluation(self, self._output).run()

    def _run_scenarios(self, scenario: Path) -> int:
        gui = self.setting("gui", False, "Show PyBullet's window")
        launched_with = self.setting(
            "launched_with", "", "Further launch arguments, for the report's command"
        )
        self._client = ScenarioClient(
            self, self.setting("timeout", 60.0, "Give up on a silent node after so many seconds")
        )
        with interruptible(True), showing():
            done = scenarios.run(
                scenario,
                out=self._output.path or "results",
                settings=self.seed_setting(),
                gui=gui,
                force=self._output.force,
                runner=self._run_experiment,
                launch_arguments=launched_with.split(),
            )
        for result, report in zip(done.scenarios, done.reports, strict=True):
            announce(result, report)
        return done.exit_code

    def _run_experiment(self, experiment: Experiment, context: Context) -> Outcome:
        client = self._client
        client.next_experiment()
        if not isinstance(experiment, Motion | CapillaryRecovery):
            return experiment.run(context)
        if self._lost:  # a node that is lost stays lost, so the rest of a sweep need not wait for it
            raise self._lost
        try:
            if isinstance(experiment, Motion):
                outcome = evaluate_motion(experiment, context, client)
            else:
                outcome = evaluate_capillary(experiment, context, client)
        except NodeTimeout as timeout:
            self._lost = timeout
            raise
        except NodeFailure as failure:
            outcome = Outcome("One of your nodes failed, so no metric was measured.", failed=str(failure))
        return client.summary.added_to(outcome)


def main() -> NoReturn:
    run(Evaluation)
