"""What a user may tune in the monitor."""

from pydantic import Field

from bench.core.settings import Settings


class MonitorSettings(Settings):
    """How healthy logs become limits. The defaults would rather miss a small fault than cry wolf."""

    margin: float = Field(default=2.0, ge=1, le=1000)
    """Each limit is this many times the largest healthy residual."""
    detectors: list[str] | None = Field(default=None, min_length=1)
    """The detectors to run, by name. Default: every one that the signals allow."""
    position_floor: float = Field(default=2e-4, gt=0)
    """No limit on a position step is lower, in rad or m. Limits on drift stay above five times this."""
    effort_floor: float = Field(default=0.03, gt=0)
    """No limit on an effort is lower than this share of the joint's RMS effort."""
    force_floor: float = Field(default=1.0, gt=0)
    """No limit on a force is lower, in N."""
    torque_floor: float = Field(default=0.1, gt=0)
    """No limit on a torque of the wrench is lower, in N·m."""
