"""The settings of a motion scenario, and the steps that run it."""

from dataclasses import replace
from typing import TYPE_CHECKING, Annotated, Literal

from pydantic import ConfigDict, Field

from bench.core.errors import InputError, Key, under
from bench.core.outcome import Outcome
from bench.core.units import Unit
from bench.diagnosis.protocol import Model
from bench.experiments import scoring
from bench.experiments.base import KINDS, SCENARIO_LAUNCH, Context, Experiment
from bench.experiments.motion.results import ALL_METRICS
from bench.experiments.motion.ros_settings import NodeSpec, RosFindings
from bench.experiments.motion.settings import (
    AnyController,
    AnyMonitor,
    MonitorChoice,
    MotionSetup,
    PythonMetrics,
    read_code,
)
from bench.faults import FaultSpec, check_faults
from bench.motion.control import ControllerSettings
from bench.robots import Robot

if TYPE_CHECKING:
    from bench.experiments.motion.episode import Stage
    from bench.experiments.motion.monitoring import Watch

MODEL_FILE = "monitor.model"
MAX_CALIBRATION_TICKS = 2_000_000
"""Calibration holds all its samples in memory."""
MAX_MEASURED_TICKS = 5_000_000
"""So does an episode whose truth goes to the user's metrics: about 2 kB a tick for six joints."""


@KINDS.register("motion")
class Motion(MotionSetup, Experiment):
    """An arm follows a trajectory, faults strike, and a controller and a monitor are put to the test."""

    model_config = ConfigDict(serialize_by_alias=True)

    metrics = ALL_METRICS
    costs = frozenset(name for name in metrics if not name.endswith("_rate"))

    kind: Literal["motion"] = "motion"
    duration: Annotated[float, Unit("s")] = Field(default=10.0, gt=0, le=1e7)
    """The seconds of each episode."""
    episodes: int = Field(default=1, ge=1, le=10**8)
    """How many to run. Each has noise of its own and, if the trajectory is random, its own motion."""
    faults: list[FaultSpec] = Field(default_factory=list)
    """Sensor faults and changes to the plant. Each episode has them all."""
    controller: AnyController = ControllerSettings()  # type: ignore[assignment]
    """The gains of the built-in computed-torque controller, or your own class or ROS node."""
    monitor: AnyMonitor | None = MonitorChoice.model_validate({})
    """How the built-in monitor is calibrated, a saved model, or your own class or ROS node. null: none."""
    on_finding: Literal["continue", "stop"] = "continue"
    """Whether the first finding brakes the arm, which ends the episode at standstill."""
    within: Annotated[float, Unit("s")] = Field(default=scoring.DEADLINE, gt=0)
    """The seconds after a fault's start in which it must be reported to count."""
    user_metrics: PythonMetrics | None = Field(default=None, alias="metrics")
    """A function of your own that gives further metrics for `expect`."""
    nodes: list[NodeSpec] = Field(default_factory=list)
    """Command lines of your ROS nodes, which start and end with the scenario. No shell runs them."""
    record: bool = False
    """Whether to save each episode as a bag beside the report, with the monitor's model."""

    @property
    def writes_files(self) -> bool:
        return self.record

    @property
    def open_metrics(self) -> bool:
        return self.user_metrics is not None or self.needs_ros

    @property
    def needs_ros(self) -> bool:
        return bool(self.nodes) or hasattr(self.controller, "ros") or hasattr(self.monitor, "ros")

    def unit_of(self, key: Key) -> str:
        match key:
            case ("faults", int(index), "size", *_) if index < len(self.faults):
                effort = self.sensors_of(robot := self.load_robot()).effort
                return self.faults[index].size_unit(robot, effort.unit if effort else None)
        return super().unit_of(key)

    def check(self, robot: Robot | None = None) -> None:
        robot = self.checked_robot(robot)
        if (ticks := round(self.duration * self.rate)) < 2:
            raise InputError(f"at {self.rate:g} Hz, this is fewer than two samples", key=("duration",))
        if self.user_metrics and ticks > MAX_MEASURED_TICKS:
            message = f"`metrics` would get {ticks:,} ticks at once; the limit is {MAX_MEASURED_TICKS:,}"
            raise InputError(message, key=("duration",))
        sensors = self.sensors_of(robot)
        check_faults(self.faults, robot.joints, self.duration, sensors.signals, robot=robot)
        with under("metrics"):
            read_code(self.user_metrics)
        if self.monitor is None and self.on_finding == "stop":
            raise InputError("without a monitor, no finding can stop the arm", key=("on_finding",))
        if self.monitor and not isinstance(self.monitor, RosFindings):
            if (
                ticks := round(self.monitor.episodes * self.monitor.duration * self.rate)
            ) > MAX_CALIBRATION_TICKS:
                message = f"calibration would take {ticks:,} samples; the limit is {MAX_CALIBRATION_TICKS:,}"
                raise InputError(message, key=("monitor",))
            self.monitor.check(robot, sensors)

    def calibrate(self, stage: "Stage") -> Model:
        """The scenario's monitor. It follows from the settings alone, so any process gets the same one."""
        from bench.experiments.motion.monitoring import monitor_model

        if self.monitor is None or isinstance(self.monitor, RosFindings):
            raise InputError("this scenario has no monitor that the bench could calibrate", key=("monitor",))
        return monitor_model(stage, self.monitor)

    def watch(self, stage: "Stage | None" = None) -> "Watch":
        """What runs this scenario's episodes, with its monitor calibrated."""
        from bench.experiments.motion.monitoring import Watch

        stage = stage or self.stage(self.seed)
        has_model = self.monitor and not isinstance(self.monitor, RosFindings)
        return Watch(
            stage,
            self.calibrate(stage) if has_model else None,
            self.duration,
            self.faults,
            period=self.monitor.period if self.monitor else None,
            on_finding=self.on_finding,
            metrics=read_code(self.user_metrics),
            within=self.within,
        )

    def run(self, context: Context) -> Outcome:
        from bench.experiments.motion.outcome import Tally

        if self.needs_ros:
            raise InputError(
                "this scenario has ROS nodes in the loop: "
                f"run it with `{' '.join(SCENARIO_LAUNCH)} scenario:=FILE`"
            )
        bags = context.folder if self.record else None
        watch = replace(self.watch(), bags=bags, gui=context.gui)
        if bags and watch.model and isinstance(self.monitor, MonitorChoice):
            watch.model.save(bags / MODEL_FILE)
        if self.episodes == 1:  # outside `map`, it shows its own progress
            tally = Tally([watch(0)], context.unmet)
        else:
            tally = Tally(
                context.map(watch, range(self.episodes), "Episodes", local=self.record), context.unmet
            )
        if tally.shown.index:
            # Only the pictures are taken from the second run, which a user's code need not repeat exactly.
            again = replace(watch, bags=None, gui=False).run(tally.shown.index, pictures=True)
            tracking = replace(tally.shown.tracking, outline=again.tracking.outline)
            tally.shown = replace(tally.shown, tracking=tracking, sections=again.sections)
        return tally.outcome(watch.stage.rig.robot, self.obstacles, monitored=self.monitor is not None)
