"""The computed-torque controller: τ = M(q)·(a* + kd·(v* − v) + kp·(q* − q)) + h(q, v) + friction(v*)."""

from typing import NamedTuple

import numpy as np
from pydantic import Field

from bench.core.errors import InputError
from bench.core.samples import Array
from bench.core.settings import Settings
from bench.robots import Robot

SLIP_SPEED = 0.005
"""rad/s or m/s. Coulomb friction is rounded off below this speed."""


class Gains(NamedTuple):
    """Acceleration for each unit of position error (1/s²), and of velocity error (1/s)."""

    position: float
    velocity: float


class ControllerSettings(Settings):
    """How hard the controller corrects an error."""

    bandwidth: float | None = Field(default=None, gt=0)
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


class FrictionModel:
    """The friction that the controller expects. It is taken at the planned velocity, which has no noise."""

    def __init__(self, robot: Robot) -> None:
        self._viscous, self._coulomb = robot.damping, robot.friction

    def __call__(self, velocity: Array) -> Array:
        """The effort that overcomes it at ``velocity`` (N, J)."""
        return velocity * (self._viscous + self._coulomb / np.sqrt(velocity * velocity + SLIP_SPEED**2))
