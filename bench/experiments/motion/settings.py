"""The keys that describe a moving arm and its monitor."""

from typing import TYPE_CHECKING, Self

from pydantic import Field, model_validator

from bench.core.errors import InputError, under
from bench.core.settings import FilePath, refusal
from bench.diagnosis.protocol import Model, load_model
from bench.diagnosis.settings import MonitorSettings
from bench.motion.control import ControllerSettings
from bench.motion.trajectories.random import RandomMotion
from bench.motion.trajectory import TrajectorySpec
from bench.robots import Robot
from bench.robots.source import RobotSettings
from bench.sim.sensor_settings import SensorSettings
from bench.sim.settings import PlantSettings, check_joint_names

if TYPE_CHECKING:
    from bench.experiments.motion.episode import Stage


class MotionSetup(RobotSettings):
    """An arm in motion, without faults or a monitor, for a scenario kind to inherit."""

    rate: float = Field(default=100.0, ge=1, le=20_000)
    """How often the sensors are read and the controller acts, in Hz."""
    trajectory: TrajectorySpec = RandomMotion()
    """How the arm moves."""
    plant: PlantSettings = PlantSettings()
    """The arm's drives and tool, and how it differs from the controller's model."""
    sensors: SensorSettings = SensorSettings()
    """The noise and resolution of each signal."""
    controller: ControllerSettings = ControllerSettings()
    """The gains of the computed-torque controller."""

    def checked_robot(self) -> Robot:
        """The robot, once every key has been checked against it."""
        robot = self.load_robot()
        robot.require_mass()
        with under("trajectory"):
            self.trajectory.check(robot)
        with under("plant"):
            check_joint_names(self.plant, robot.joints)
        with under("sensors"):
            check_joint_names(self.sensors, robot.joints)
        with under("controller"):
            self.controller.gains(self.rate)
        return robot

    def stage(self, seed: int) -> "Stage":
        """Read the files, and prepare all that episodes share."""
        from bench.experiments.motion.episode import Stage
        from bench.sim.loop import Rig

        robot = self.load_robot()
        with under("trajectory"):
            trajectory = self.trajectory.prepared(robot)
        return Stage(Rig(robot, self.rate, self.plant, self.sensors, self.controller), trajectory, seed)


class MonitorChoice(MonitorSettings):
    """A monitor that calibrates on healthy episodes of the scenario's own, or one from a file."""

    model: FilePath | None = None
    """A calibrated monitor or a trained classifier, to use as it is."""
    episodes: int = Field(default=4, ge=1, le=100)
    """How many healthy episodes to calibrate on."""
    duration: float = Field(default=25.0, ge=10, le=600)
    """The seconds of each."""

    @model_validator(mode="after")
    def _model_stands_alone(self) -> Self:
        for key, value in self:
            if self.model and key != "model" and value != type(self).model_fields[key].default:
                raise refusal(f"{key!r} has no effect on a saved model: remove it, or `model`", key)
        return self

    @property
    def tuning(self) -> MonitorSettings:
        """The part that calibration takes."""
        return MonitorSettings(**{key: getattr(self, key) for key in MonitorSettings.model_fields})

    def saved_model(self, robot: Robot, sensors: SensorSettings) -> Model | None:
        """The model in the file, if one is named and it suits this arm."""
        if self.model is None:
            return None
        with under("monitor", "model"):
            model = load_model(self.model)
            if set(model.joints) != set(robot.joints):
                raise InputError(
                    f"the model is of the joints {', '.join(model.joints)}, "
                    f"but the robot has {', '.join(robot.joints)}"
                )
            if (model.profile or {}).get("effort_unit") == "A" and sensors.effort:
                raise InputError(
                    "the model learnt effort in amperes, but the simulation reports torque: "
                    "set `sensors: {effort: null}`"
                )
        return model
