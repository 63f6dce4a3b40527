"""The settings of the simulated sensors."""

from typing import Literal

from bench.core.samples import SIGNALS, Signal
from bench.core.settings import Settings
from bench.sim.settings import Amount, PerJoint


class JointSensor(Settings):
    """White noise is added to the true value, and the sum is rounded."""

    noise: PerJoint | None = None
    """The standard deviation, in the signal's unit."""
    resolution: PerJoint | None = None
    """The step to which readings are rounded; 0 for none."""


class VelocitySensor(JointSensor):
    """A sensor of its own, or the difference of the position readings."""

    source: Literal["measured", "derived"] = "measured"
    """A derived velocity shares the noise and the faults of the position."""
    smoothing: Amount = 0.003
    """The time constant of a derived velocity's low-pass filter, in seconds."""


class WrenchSensor(Settings):
    """The force/torque sensor at the tip."""

    force_noise: Amount = 0.1
    """The standard deviation, N."""
    torque_noise: Amount = 0.005
    """The standard deviation, N·m."""
    force_resolution: Amount = 0.01
    """The step to which forces are rounded, N."""
    torque_resolution: Amount = 0.0005
    """The step to which torques are rounded, N·m."""


class SensorSettings(Settings):
    """What the arm reports."""

    position: JointSensor = JointSensor()
    """By default, noise of 1e-5 and steps of 2e-5, in rad or m."""
    velocity: VelocitySensor = VelocitySensor()
    """By default measured, with noise of 1e-3 and steps of 1e-4, in rad/s or m/s."""
    effort: JointSensor | None = JointSensor()
    """By default, noise of 0.2% and steps of 0.02% of the drive's rated effort. null: not provided."""
    wrench: WrenchSensor | None = WrenchSensor()
    """null: not provided."""

    @property
    def signals(self) -> list[Signal]:
        """The signals that are provided."""
        return [signal for signal in SIGNALS if getattr(self, signal) is not None]
