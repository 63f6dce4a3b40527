"""The evaluation node: scores findings against the truth, writes the reports and gives the verdict."""

from pathlib import Path
from typing import NoReturn

from bench.api import run as scenarios
from bench.core.outcome import Outcome
from bench.core.progress import showing
from bench.experiments.base import Context, Experiment
from bench_ros.conductor import Conductor
from bench_ros.kinds import streamed
from bench_ros.node import BenchNode, Silence, interruptible, run
from bench_ros.rehearsal import Rehearsal
from bench_ros.reporting import announce


class Evaluation(BenchNode):
    def __init__(self) -> None:
        super().__init__("evaluation")
        self._out = self.path_setting("out", "The folder for the reports")
        self._silence: Silence | None = None

    def work(self) -> int:
        scenario = self.path_setting("scenario", "What to run. Without one, a real arm is watched")
        return self._run_scenarios(scenario) if scenario else Rehearsal(self, self._out).run()

    def _run_scenarios(self, scenario: Path) -> int:
        gui = self.setting("gui", False, "Show PyBullet's window")
        self._conductor = Conductor(
            self, self.setting("timeout", 60.0, "Give up on a silent node after so many seconds")
        )
        with interruptible(True), showing():
            done = scenarios.run(
                scenario,
                out=self._out or "results",
                settings=self.seed_setting(),
                gui=gui,
                runner=self._run_experiment,
            )
        for result, report in zip(done.scenarios, done.reports, strict=True):
            announce(result, report)
        return done.exit_code

    def _run_experiment(self, experiment: Experiment, context: Context) -> Outcome:
        self._conductor.point += 1
        if (kind := streamed(experiment)) is None:
            return experiment.run(context)
        if self._silence:  # a node that is lost stays lost, so the rest of a sweep need not wait for it
            raise self._silence
        try:
            return kind.conduct(experiment, context, self._conductor)
        except Silence as silence:
            self._silence = silence
            raise


def main() -> NoReturn:
    run(Evaluation)
