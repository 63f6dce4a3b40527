"""Builds the controller that a scenario names, for each of its episodes."""

from collections.abc import Mapping
from copy import deepcopy
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

from bench.core.usercode import Code
from bench.motion.computed_torque import ComputedTorque, Servo
from bench.motion.control import Command, Controller, Gains
from bench.robots import Robot
from bench.sim.compensation import compensated
from bench.sim.rig import Rig


@dataclass(frozen=True, eq=False)
class Control:
    """The built-in controller's gains, and the user's class if one takes its place. It can be pickled."""

    gains: Gains
    code: Code | None = None
    command: Command = "effort"
    args: Mapping[str, Any] = field(default_factory=dict)

    def robot(self, rig: Rig) -> Robot:
        """What a controller knows of the arm: its nominal model, with the known tool and the drives."""
        return _built_in(rig, self.gains)[0]

    def servo(self, rig: Rig) -> Controller:
        """The built-in controller."""
        return compensated(_built_in(rig, self.gains)[1], rig.nominal, rig.rate)

    def driven(self, rig: Rig, controller: Controller, command: Command) -> Controller:
        """A controller whose commands become efforts."""
        return controller if command == "effort" else Servo(controller, command, self.servo(rig), rig.rate)

    def build(self, rig: Rig) -> Controller:
        """The controller of one episode."""
        if self.code is None:
            return self.servo(rig)
        build, robot = self.code.load("update"), self.robot(rig)
        with self.code.running("while it was built"):
            controller = build(robot, rig.rate, **deepcopy(dict(self.args)))
            _ = controller.update  # a factory function may have returned anything
        return self.driven(rig, controller, self.command)


@lru_cache(maxsize=8)
def _built_in(rig: Rig, gains: Gains) -> tuple[Robot, ComputedTorque]:
    robot = rig.nominal.model()
    return robot, ComputedTorque(robot, gains)
