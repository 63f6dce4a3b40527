"""What passes between a detector and the tracker."""

from dataclasses import dataclass, field

from bench.core.samples import Signal

Channel = tuple[Signal, str]
"""A signal, and one of its joints or axes."""

MOTION_SIGNALS = ("position", "velocity")
PLANT_KINDS = ("joint_zero", "base", "tool", "payload", "contact")
GOOD_FIT = 0.8
"""An isolation that explains this share of its residual can be relied on."""
MISMATCH = "effort_mismatch"
"""The kind of an isolation that blames the log, whose efforts are in another unit than the model's."""


@dataclass
class Alarm:
    """A detector's score passed its limit.

    Attributes:
        row: The stream's row at which it did.
        channels: The indices of the detector's channels that have passed theirs since.
        known: The channels that earlier findings already account for.
    """

    row: int
    channels: list[int]
    known: frozenset[Channel] = field(default_factory=frozenset)


@dataclass(frozen=True)
class Isolation:
    """What a detector makes of an alarm. The first five attributes are those of a `Finding`.

    Attributes:
        onset: The stream's row at which the fault began, if that is known.
        lasting: Whether the fault goes on to disturb the residuals. A step or a spike does not.
        fit: The share of the residual that it explains. A later isolation must do about as well to replace it.
        strength: The score when it was isolated, as a multiple of the limit.
    """

    signal: Signal
    joints: tuple[str, ...]
    kind: str
    size: tuple[float, ...] = ()
    evidence: str = ""
    onset: int | None = None
    lasting: bool = True
    fit: float = 0.0
    strength: float = 1.0
