"""The settings of a motion scenario, and the steps that run it."""

from dataclasses import replace
from typing import TYPE_CHECKING, Literal

from pydantic import Field

from bench.core.errors import InputError
from bench.core.outcome import Outcome
from bench.diagnosis.protocol import Model
from bench.experiments import scoring
from bench.experiments.base import KINDS, Context, Experiment
from bench.experiments.motion import results
from bench.experiments.motion.settings import MonitorChoice, MotionSetup
from bench.faults import FaultSpec, check_faults

if TYPE_CHECKING:
    from bench.experiments.motion.episode import Stage

MODEL_FILE = "monitor.model"
MAX_CALIBRATION_TICKS = 2_000_000
"""Calibration holds all its samples in memory."""


@KINDS.register("motion")
class Motion(MotionSetup, Experiment):
    """An arm follows a trajectory, faults strike, and a monitor is scored on finding them."""

    metrics = {**scoring.METRICS, **results.METRICS}  # noqa: RUF012
    costs = frozenset(name for name in metrics if not name.endswith("_rate"))

    kind: Literal["motion"] = "motion"
    duration: float = Field(default=10.0, gt=0, le=1e7)
    """The seconds of each episode."""
    episodes: int = Field(default=1, ge=1, le=10**8)
    """How many to run. Each has noise of its own and, if the trajectory is random, its own motion."""
    faults: list[FaultSpec] = Field(default_factory=list)
    """Sensor faults and changes to the plant. Each episode has them all."""
    monitor: MonitorChoice = MonitorChoice.model_validate({})
    """How the monitor is calibrated, or the file that holds it."""
    record: bool = False
    """Whether to save each episode as a bag beside the report, with the monitor's model."""

    @property
    def writes_files(self) -> bool:
        return self.record

    def check(self) -> None:
        robot = self.checked_robot()
        if round(self.duration * self.rate) < 2:
            raise InputError(f"at {self.rate:g} Hz, this is fewer than two samples", key=("duration",))
        if (ticks := self.monitor.episodes * self.monitor.duration * self.rate) > MAX_CALIBRATION_TICKS:
            message = f"calibration would take {ticks:,.0f} samples; the limit is {MAX_CALIBRATION_TICKS:,}"
            raise InputError(message, key=("monitor",))
        check_faults(self.faults, robot.joints, self.duration, self.sensors.signals)
        self.monitor.saved_model(robot, self.sensors)

    def calibrate(self, stage: "Stage") -> Model:
        """The scenario's monitor. It follows from the settings alone, so any process gets the same one."""
        from bench.experiments.motion.monitoring import calibrated

        return self.monitor.saved_model(stage.rig.robot, self.sensors) or calibrated(stage, self.monitor)

    def run(self, context: Context) -> Outcome:
        from bench.experiments.motion.monitoring import Watch
        from bench.experiments.motion.outcome import Tally

        stage = self.stage(self.seed)
        model = self.calibrate(stage)
        bags = context.folder if self.record else None
        if bags:
            model.save(bags / MODEL_FILE)
        watch = Watch(stage, model, self.duration, self.faults, bags, context.gui)
        if self.episodes == 1:  # outside `map`, it shows its own progress
            return Tally([watch(0)]).outcome(stage.rig.robot)
        tally = Tally(context.map(watch, range(self.episodes), "Episodes", local=self.record))
        if tally.shown.index:
            tally.shown = replace(watch, bags=None, gui=False).run(tally.shown.index, pictures=True)
        return tally.outcome(stage.rig.robot)
