"""The settings of the simulated sensors."""

from typing import Annotated, Literal

from pydantic import Field

from bench.core.samples import SIGNALS, Signal
from bench.core.settings import Settings
from bench.core.units import Unit
from bench.sim.settings import Amount, PerJoint

Lag = Annotated[float, Field(ge=0, le=1), Unit("s")]


class Sensor(Settings):
    """The true value is delayed and filtered, white noise is added, and the sum is rounded."""

    delay: Lag = 0.0
    """How old each reading is, in seconds. The controller feels it too."""
    jitter: Lag = 0.0
    """The standard deviation of that age, in seconds. No reading comes from the future."""
    filter: Annotated[PerJoint, Unit("s")] = 0.0
    """The time constant of a first-order low-pass filter, in seconds."""


class JointSensor(Sensor):
    """The sensors of one signal, one on each joint."""

    noise: PerJoint | None = None
    """The standard deviation, in the signal's unit."""
    resolution: PerJoint | None = None
    """The step to which readings are rounded; 0 for none."""


class VelocitySensor(JointSensor):
    """A sensor of its own, or the difference of the position readings."""

    source: Literal["measured", "derived"] = "measured"
    """A derived velocity shares the noise and the faults of the position."""
    smoothing: Annotated[Amount, Unit("s")] = 0.003
    """The time constant of a derived velocity's low-pass filter, in seconds."""


class EffortSensor(JointSensor):
    """The effort that the drives report. Noise and resolution are in the reported unit."""

    unit: Literal["Nm", "A", "other"] = "Nm"
    """Whether the drives report torque (force on a slide), current or else. Commands are always torques."""
    gain: float | dict[str, float] = 1.0
    """The reported value for each N·m or N. It may be negative."""
    offset: float | dict[str, float] = 0.0
    """What they report at no effort."""


class WrenchSensor(Sensor):
    """The force/torque sensor at the tip."""

    filter: Annotated[Amount, Unit("s")] = 0.0
    """The time constant of a first-order low-pass filter, in seconds."""
    force_noise: Annotated[Amount, Unit("N")] = 0.1
    """The standard deviation, N."""
    torque_noise: Annotated[Amount, Unit("N·m")] = 0.005
    """The standard deviation, N·m."""
    force_resolution: Annotated[Amount, Unit("N")] = 0.01
    """The step to which forces are rounded, N."""
    torque_resolution: Annotated[Amount, Unit("N·m")] = 0.0005
    """The step to which torques are rounded, N·m."""


class SensorSettings(Settings):
    """What the arm reports."""

    position: JointSensor = JointSensor()
    """By default, noise of 1e-5 and steps of 2e-5, in rad or m."""
    velocity: VelocitySensor = VelocitySensor()
    """By default measured, with noise of 1e-3 and steps of 1e-4, in rad/s or m/s."""
    effort: EffortSensor | None = EffortSensor()
    """By default, noise of 0.2% and steps of 0.02% of the drive's rated effort. null: not provided."""
    wrench: WrenchSensor | None = WrenchSensor()
    """null: not provided."""
    stamp_jitter: Lag = 0.0
    """The standard deviation of the stamps' error, in seconds. It is cut off short of half a tick."""

    @property
    def signals(self) -> list[Signal]:
        """The signals that are provided."""
        return [signal for signal in SIGNALS if getattr(self, signal) is not None]
