"""The keys that describe a moving arm and its monitor."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Annotated, Any, Self

from pydantic import Discriminator, Field, Tag, model_validator

from bench.core.errors import InputError, under
from bench.core.settings import FilePath, Settings, refusal
from bench.core.units import Unit
from bench.core.usercode import Code, PythonName
from bench.diagnosis.custom import DEFAULT_PERIOD
from bench.diagnosis.protocol import Model, load_model
from bench.diagnosis.settings import MonitorSettings
from bench.experiments.motion.ros_settings import RosCommands, RosFindings, RosTrajectories
from bench.motion.control import ControllerSettings, PythonController
from bench.motion.trajectories.random import RandomMotion
from bench.motion.trajectory import TrajectorySpec
from bench.robots import Robot
from bench.robots.obstacles import Obstacle
from bench.robots.source import RobotSettings
from bench.sim.sensor_settings import SensorSettings
from bench.sim.settings import PlantSettings, check_joint_names

if TYPE_CHECKING:
    from bench.experiments.motion.episode import Stage


def _author(settings: Any) -> str:
    """Which sort of controller or monitor some keys describe. No tag may be spelt like a key."""
    keys = settings if isinstance(settings, Mapping) else getattr(settings, "__dict__", {})
    if "ros" in keys:
        return "ROS goals" if str(keys["ros"]).lower() == "trajectories" else "ROS node"
    return "Python class" if "python" in keys else "built in"


def _author_without_ros(settings: Any) -> str:
    return "Python class" if _author(settings) == "Python class" else "built in"


_BuiltInController = Annotated[ControllerSettings, Tag("built in")]
_PythonController = Annotated[PythonController, Tag("Python class")]
ControllerSpec = Annotated[_BuiltInController | _PythonController, Discriminator(_author_without_ros)]
"""The type of a settings field that holds the built-in controller or a user's class."""
AnyController = Annotated[
    _BuiltInController
    | _PythonController
    | Annotated[RosCommands, Tag("ROS node")]
    | Annotated[RosTrajectories, Tag("ROS goals")],
    Discriminator(_author),
]


class MotionSetup(RobotSettings):
    """An arm in motion, without faults or a monitor, for a scenario kind to inherit."""

    rate: Annotated[float, Unit("Hz")] = Field(default=100.0, ge=1, le=20_000)
    """How often the sensors are read and the controller acts, in Hz."""
    trajectory: TrajectorySpec = RandomMotion()
    """How the arm moves."""
    plant: PlantSettings = PlantSettings()
    """The arm's drives and tool, and how it differs from the controller's model."""
    sensors: SensorSettings = SensorSettings()
    """The noise and resolution of each signal."""
    controller: ControllerSpec = ControllerSettings()
    """The gains of the built-in computed-torque controller, or your own controller."""
    obstacles: list[Obstacle] = Field(default_factory=list)
    """Boxes, spheres and planes that the arm can touch."""

    def checked_robot(self, robot: Robot | None = None) -> Robot:
        """The robot, or one that takes its place, once every key has been checked against it."""
        robot = robot or self.load_robot()
        robot.require_mass()
        with under("trajectory"):
            self.trajectory.check(robot)
        with under("plant"):
            check_joint_names(self.plant, robot.joints)
        with under("sensors"):
            check_joint_names(self.sensors, robot.joints)
        with under("controller"):
            self._servo.gains(self.rate)
            read_code(self.controller)
        return robot

    def sensors_of(self, robot: Robot) -> SensorSettings:
        """The sensors in force: a twin supplies every key that the scenario does not give."""
        if robot.twin is None:
            return self.sensors
        from bench.sim.rig import with_twin

        return with_twin(robot, self.plant, self.sensors)[1]

    def stage(self, seed: int, robot: Robot | None = None) -> "Stage":
        """Read the files, and prepare all that episodes share."""
        from bench.experiments.motion.control import Control
        from bench.experiments.motion.episode import Stage
        from bench.sim.rig import Rig

        robot = robot or self.load_robot()
        with under("trajectory"):
            trajectory = self.trajectory.prepared(robot)
        with under("controller"):
            control = Control(self._servo.gains(self.rate))
            if isinstance(own := self.controller, PythonController):
                control = Control(control.gains, read_code(own), own.command, own.args)
        return Stage(
            Rig(robot, self.rate, self.plant, self.sensors, self.obstacles), trajectory, seed, control
        )

    @property
    def _servo(self) -> ControllerSettings:
        """Beneath a ROS node, the built-in controller has its default gains."""
        return self.controller if isinstance(self.controller, ControllerSettings) else ControllerSettings()


def read_code(settings: Settings | None) -> Code | None:
    """The code that the key ``python`` names, if these settings have one. None of it is run."""
    if (reference := getattr(settings, "python", None)) is None:
        return None
    with under("python"):
        return Code.read(reference)


class PythonMetrics(Settings):
    """A function of your own that measures each episode."""

    python: PythonName
    """``FILE.py:NAME`` or ``module:NAME``. It takes the episode's truth, and returns ``{name: number}``."""


class PythonMonitor(Settings):
    """A class of your own is the monitor."""

    python: PythonName
    """``FILE.py:NAME`` or ``module:NAME``. It is built for each episode as ``NAME(robot, rate, **args)``."""
    args: dict[str, Any] = Field(default_factory=dict)
    """Further keyword arguments for the class."""
    period: Annotated[float, Unit("s")] = Field(default=DEFAULT_PERIOD, gt=0, le=600)
    """The simulated seconds between the calls of its ``feed``, rounded to whole ticks."""
    episodes: int = Field(default=4, ge=1, le=100)
    """How many healthy episodes its ``calibrate`` gets, if it has one."""
    duration: Annotated[float, Unit("s")] = Field(default=25.0, gt=0, le=600)
    """The seconds of each."""

    def check(self, robot: Robot, sensors: SensorSettings) -> None:
        """Refuse a file that cannot be read or parsed."""
        with under("monitor"):
            read_code(self)


class MonitorChoice(MonitorSettings):
    """A monitor that calibrates on healthy episodes of the scenario's own, or one from a file."""

    model: FilePath | None = None
    """A calibrated monitor or a trained classifier, to use as it is."""
    episodes: int = Field(default=4, ge=1, le=100)
    """How many healthy episodes to calibrate on."""
    duration: Annotated[float, Unit("s")] = Field(default=25.0, ge=10, le=600)
    """The seconds of each."""
    period: Annotated[float | None, Unit("s")] = Field(default=None, gt=0, le=600)
    """The simulated seconds between its verdicts. Default: one tick, or 0.01 s with `on_finding: stop`."""

    @model_validator(mode="after")
    def _model_stands_alone(self) -> Self:
        for key, value in self:
            if (
                self.model
                and key not in ("model", "period")
                and value != type(self).model_fields[key].default
            ):
                raise refusal(f"{key!r} has no effect on a saved model: remove it, or `model`", key)
        return self

    @property
    def tuning(self) -> MonitorSettings:
        """The part that calibration takes."""
        return MonitorSettings(**{key: getattr(self, key) for key in MonitorSettings.model_fields})

    def check(self, robot: Robot, sensors: SensorSettings) -> None:
        """Refuse a saved model that does not suit this arm."""
        self.saved_model(robot, sensors)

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
            learnt_current = (model.profile or {}).get("effort_unit") == "A"
            if learnt_current and sensors.effort and sensors.effort.unit != "A":
                raise InputError(
                    "the model learnt effort in amperes, but the simulation reports torque: "
                    "set `sensors: {effort: null}`"
                )
        return model


_BuiltInMonitor = Annotated[MonitorChoice, Tag("built in")]
_PythonMonitor = Annotated[PythonMonitor, Tag("Python class")]
MonitorSpec = Annotated[_BuiltInMonitor | _PythonMonitor, Discriminator(_author_without_ros)]
"""The type of a settings field that holds the built-in monitor, a saved model or a user's class."""
AnyMonitor = Annotated[
    _BuiltInMonitor | _PythonMonitor | Annotated[RosFindings, Tag("ROS node")],
    Discriminator(lambda settings: _author(settings).replace("goals", "node")),
]
