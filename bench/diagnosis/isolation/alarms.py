"""What passes between a detector and the tracker."""

from dataclasses import dataclass, field

from bench.core.samples import Array, Signal

Channel = tuple[Signal, str]
"""A signal, and one of its joints or axes."""

MOTION_SIGNALS = ("position", "velocity")
GOOD_FIT = 0.8
"""An isolation that explains this share of its residual can be relied on."""


@dataclass(frozen=True)
class Isolation:
    """What a detector makes of an alarm. The attributes that are not listed are those of a `Finding`.

    Attributes:
        onset: The stream's row at which the fault began, if that is known.
        lasting: Whether the fault goes on to disturb the residuals. A step or a spike does not.
        fit: The share of the residual that it explains. A later one must do about as well to replace it.
        strength: The score when it was isolated, as a multiple of the limit.
        end: The stream's row at which it was over.
        advice: Empty for the cause's own.
        removable: Whether its signature describes it so well that another fault can be found beside it.
        sharp: Whether the reading jumped from one row to the next, as a sensor's can and a load cannot.
        certain: Whether the readings themselves show it, so that it does not rest on the load model.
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
    end: int | None = None
    uncertainty: tuple[float, ...] = ()
    link: str = ""
    alternatives: tuple[str, ...] = ()
    advice: str = ""
    removable: bool = False
    sharp: bool = False
    certain: bool = False


@dataclass
class Alarm:
    """A detector's score passed its limit.

    Attributes:
        row: The stream's row at which it did.
        channels: The indices of the detector's channels that have passed theirs since. A detector that
            empties the list drops the alarm.
        known: The channels that earlier findings already account for.
        others: The other isolations that may still show in the detector's scores.
        urgent: Whether the next review must weigh every cause, though it is out of turn.
        baseline: The residual before the event, for a detector that follows it to its end.
    """

    row: int
    channels: list[int]
    known: frozenset[Channel] = field(default_factory=frozenset)
    others: tuple[Isolation, ...] = ()
    urgent: bool = False
    baseline: Array | None = None
