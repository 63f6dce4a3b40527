"""The contract of a controller, and the settings that choose one."""

from typing import Annotated, Any, Literal, NamedTuple, Protocol

import numpy as np
from pydantic import Field

from bench.core.errors import InputError, RunError
from bench.core.samples import Array
from bench.core.settings import Settings
from bench.core.units import Unit
from bench.core.usercode import PythonName

SLIP_SPEED = 0.005
"""rad/s or m/s. Coulomb friction is rounded off below this speed."""

Command = Literal["effort", "velocity", "position"]


class Setpoint(NamedTuple):
    """Where the joints should be at one tick, in SI units. Each array has shape (J,)."""

    position: Array
    velocity: Array
    acceleration: Array


class Measured(Protocol):
    """What the sensors report at one tick, faults included. A controller may keep or change the arrays."""

    @property
    def position(self) -> Array:
        """rad or m, shape (J,)."""

    @property
    def velocity(self) -> Array:
        """rad/s or m/s, shape (J,)."""

    @property
    def effort(self) -> Array | None:
        """Of the tick that has just ended, shape (J,); None if the arm has no such sensor."""

    @property
    def wrench(self) -> Array | None:
        """What acts on the tool, in the tip frame, shape (6,); None if the arm has no such sensor."""


class Controller(Protocol):
    """Turns readings into a command at every tick. It is built afresh for each episode."""

    def update(self, time: float, measured: Measured, setpoint: Setpoint) -> Any:
        """The command for the tick that begins at ``time`` seconds: J finite numbers."""


class ControlError(RunError):
    """A controller gave no usable command. This fails the scenario, as a lost arm does."""


def store_command(command: Any, into: Array) -> None:
    """Copy a controller's answer into an array of shape (J,), or raise `ControlError` if it does not fit."""
    try:
        if len(command) == len(into):
            into[:] = command
            return
        shape = f"{len(command)} values"
    except (TypeError, ValueError):
        shape = f"an array of shape {command.shape}" if hasattr(command, "shape") else f"{command!r:.40}"
    raise ControlError(f"its command was {shape}, not one number for each of the {len(into)} joints")


class Gains(NamedTuple):
    """Acceleration for each unit of position error (1/s²), and of velocity error (1/s)."""

    position: float
    velocity: float


class ControllerSettings(Settings):
    """The built-in computed-torque controller: how hard it corrects an error."""

    bandwidth: Annotated[float | None, Unit("Hz")] = Field(default=None, gt=0)
    """The natural frequency of the error, in Hz. Default: the least of 0.4·√rate, rate/12 and 6."""
    damping_ratio: float = Field(default=1.0, gt=0, le=2)
    """1 is critical damping."""

    def gains(self, rate: float) -> Gains:
        """The gains at a control ``rate`` in Hz, or an `InputError` if sampling would make them unstable."""
        omega = 2 * np.pi * (self.bandwidth or min(0.4 * rate**0.5, rate / 12, 6.0))
        # A sampled double integrator is stable while kd·dt < 2 and kp·dt < 2·kd. Keep well inside both.
        highest = rate * min(0.65 / self.damping_ratio, 2 * self.damping_ratio)
        if omega > highest:
            raise InputError(
                f"a controller that runs at {rate:g} Hz with this damping is unstable above a bandwidth of "
                f"{highest / (2 * np.pi):.3g} Hz: lower `bandwidth` or raise `rate`",
                key=("bandwidth",),
            )
        return Gains(omega**2, 2 * self.damping_ratio * omega)


class PythonController(ControllerSettings):
    """A class of your own is the controller. The gains are those of the built-in servo beneath it."""

    python: PythonName
    """``FILE.py:NAME`` or ``module:NAME``. It is built for each episode as ``NAME(robot, rate, **args)``."""
    command: Command = "effort"
    """What its ``update`` returns. A position or a velocity goes to the built-in servo."""
    args: dict[str, Any] = Field(default_factory=dict)
    """Further keyword arguments for the class."""
