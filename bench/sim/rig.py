"""An arm with its sensors and surroundings: what all of a scenario's episodes share."""

from collections.abc import Sequence

from bench.robots import Robot
from bench.robots.obstacles import Obstacle
from bench.sim.sensor_settings import SensorSettings
from bench.sim.settings import PlantSettings
from bench.sim.specimen import as_built, nominal


class Rig:
    """It can be pickled.

    Attributes:
        robot: The arm as its file describes it.
        rate: Ticks a second.
        sensors: The settings of its sensors.
        nominal: The arm as the controller believes it to be.
        built: The healthy arm as it truly is.
    """

    def __init__(
        self,
        robot: Robot,
        rate: float,
        plant: PlantSettings | None = None,
        sensors: SensorSettings | None = None,
        obstacles: Sequence[Obstacle] = (),
    ) -> None:
        plant = plant or PlantSettings()
        self.robot, self.rate = robot, rate
        self.sensors = sensors or SensorSettings()
        self.nominal = nominal(robot, plant, obstacles)
        self.built = as_built(self.nominal, plant)
