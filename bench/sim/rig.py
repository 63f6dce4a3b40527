"""An arm with its sensors and surroundings: what all of a scenario's episodes share."""

from collections.abc import Sequence
from typing import Any

from bench.core.errors import InputError
from bench.core.settings import parse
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
        self.robot, self.rate = robot, rate
        plant, self.sensors = with_twin(robot, plant or PlantSettings(), sensors or SensorSettings())
        self.nominal = nominal(robot, plant, obstacles)
        self.built = as_built(self.nominal, plant)


def with_twin(
    robot: Robot, plant: PlantSettings, sensors: SensorSettings
) -> tuple[PlantSettings, SensorSettings]:
    """The settings in force: those that were given, and a twin's own for every other key."""
    if robot.twin is None:
        return plant, sensors
    locked = set(robot.twin.joints) - set(robot.joints)
    given = [each.model_dump(exclude_unset=True, exclude_none=True) for each in (plant, sensors)]
    given[1] |= {signal: None for signal, sensor in sensors if sensor is None}
    try:
        fitted = parse(SensorSettings, robot.twin.sensors)
        own = dict(robot.twin.sensors)
        if (
            fitted.effort
            and (given[1].get("effort") or {}).get("unit", fitted.effort.unit) != fitted.effort.unit
        ):
            del own["effort"]  # its gain and its noise are in the other unit
        return (
            parse(PlantSettings, _merged(robot.twin.plant, given[0], locked)),
            parse(SensorSettings, _merged(own, given[1], locked)),
        )
    except InputError as error:
        raise InputError(f"the twin's settings are damaged: {error}", key=("robot",)) from None


def _merged(fitted: Any, given: Any, locked: set[str]) -> Any:
    if not (isinstance(fitted, dict) and isinstance(given, dict)):
        return given
    keys = (key for key in fitted | given if key not in locked)
    return {
        key: _merged(
            fitted.get(key),
            given.get(key, {} if isinstance(fitted.get(key), dict) else fitted.get(key)),
            locked,
        )
        for key in keys
    }
