"""What a detectability map covers, and how strictly it judges."""

from typing import Annotated

from pydantic import AfterValidator, Field

from bench.core.errors import unknown
from bench.core.samples import SIGNALS, Signal
from bench.core.settings import Settings
from bench.core.units import FRACTION, NUMBER, Metric, Unit
from bench.faults import KINDS, SensorFault

SETTLE = 5.0
"""Seconds of unbroken stream before a trial, in which the monitor's windows fill."""
WITHIN = 5.0
"""Seconds that the monitor has by default."""

HEADLINE_CELLS = {
    "smallest_position_bias": ("position", "bias"),
    "smallest_position_drift": ("position", "drift"),
    "smallest_effort_bias": ("effort", "bias"),
}
_HEADLINE_UNITS = {("position", "bias"): "rad or m", ("position", "drift"): "rad/s or m/s"}
METRICS = {
    "coverage": Metric(FRACTION, "Cells of the map in which some size is isolated."),
    **{
        name: Metric(
            _HEADLINE_UNITS.get((signal, kind), "N·m, N or A"),
            f"The smallest {kind} of {signal} that is isolated on every joint; none if a joint has none.",
        )
        for name, (signal, kind) in HEADLINE_CELLS.items()
    },
    "detection_delay": Metric("s", "Longest time to a finding at any cell's smallest size."),
    "false_alarms": Metric(NUMBER, "Findings on the healthy data."),
    "false_alarms_per_hour": Metric("/h", "The same, for each hour of it.", "False alarm rate"),
    "false_alarms_per_hour_bound": Metric(
        "/h", "The 95% upper confidence bound of that rate.", "False alarm rate, at most"
    ),
}

_ENOUGH_TO_BUILD = {"kind", "size", "signal", "joints", "axes"}


def mappable_kinds() -> dict[str, type[SensorFault]]:
    """The sensor faults, a plugin's included, that need no setting but their size."""
    return {
        name: kind
        for name, kind in KINDS.all().items()
        if issubclass(kind, SensorFault)
        and all(
            key in _ENOUGH_TO_BUILD or not field.is_required() for key, field in kind.model_fields.items()
        )
    }


def _mappable(name: str) -> str:
    if name not in mappable_kinds():
        raise ValueError(unknown("sensor fault", name, mappable_kinds()))
    return name


class MapSettings(Settings):
    """The cells of the map, and what counts as noticing a fault."""

    signals: list[Signal] = Field(default=list(SIGNALS), min_length=1)
    """The signals to try faults on, of those that the logs hold."""
    kinds: list[Annotated[str, AfterValidator(_mappable)]] | None = Field(default=None, min_length=1)
    """The sensor faults to try. Default: all."""
    trials: int = Field(default=40, ge=1, le=1000)
    """At how many moments each size is tried."""
    share: float = Field(default=0.95, gt=0, le=1)
    """The share of the trials in which the fault must be isolated."""
    within: Annotated[float | None, Unit("s")] = Field(default=None, ge=0.01, le=600)
    """Seconds that the monitor has to raise its finding. Default: 5, or half a run if runs are short."""
