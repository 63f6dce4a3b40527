"""The contract of a cause, and the registry of them."""

from collections.abc import Iterable
from typing import ClassVar

from bench.core.registry import Registry
from bench.diagnosis.evidence.loads import LoadEvidence, Signature
from bench.diagnosis.evidence.motion import Means, MotionEvidence, MotionPattern, ParitySignature
from bench.diagnosis.evidence.readings import Pattern, Readings


class Cause:
    """One kind of finding: what it does to the signals, and what a user should do about it.

    A cause overrides the methods for the signals in which it shows. The rest of the monitor knows a cause
    only by these attributes, so a new one needs no change elsewhere.

    Attributes:
        kind: Its name in findings, and in `CAUSES`.
        unit: The unit of its size. ``{signal}`` stands for the unit of the faulty channel, and
            ``{position}`` for that of its joint's position.
        advice: What to check next, in one sentence.
        telling: What would show that it is this cause and not another that fits as well, as a clause.
        of_plant: Whether the arm has changed, and no sensor.
        on_one_effort: Whether that change shows only in the efforts of the joints that it names.
        settles: Whether the controller settles under it, if it is a fault of position or velocity.
        recurs: Whether it comes in single moments, so that another on the same channel is the same event.
        refuses: Whether it blames the log's set-up. It is then a fatal problem, and no finding.
        precedence: Of two patterns in the same readings, the one with the lower number is named.
        motion_precedence: The same for the patterns in a position or a velocity.
        scales: Whether it is a wrong factor, which between two sensors alone could be either one's.
    """

    kind: ClassVar[str]
    unit: ClassVar[str] = "{signal}"
    advice: ClassVar[str] = ""
    telling: ClassVar[str] = ""
    of_plant: ClassVar[bool] = False
    on_one_effort: ClassVar[bool] = False
    settles: ClassVar[bool] = False
    recurs: ClassVar[bool] = False
    refuses: ClassVar[bool] = False
    precedence: ClassVar[int] = 0
    motion_precedence: ClassVar[int] = 0
    scales: ClassVar[bool] = False

    @classmethod
    def in_setup(cls, evidence: LoadEvidence) -> str | None:
        """What is wrong with the log and how to cure it, if the loads show this mistake."""
        return None

    @classmethod
    def in_readings(cls, readings: Readings) -> Pattern | None:
        """The pattern that it leaves in the samples of one effort or wrench axis, if they show it."""
        return None

    @classmethod
    def in_loads(cls, evidence: LoadEvidence) -> Iterable[Signature]:
        """What it would add to the residuals of the efforts and the wrench: each form, the widest last."""
        return ()

    @classmethod
    def in_motion(cls, evidence: MotionEvidence) -> MotionPattern | None:
        """The pattern that it leaves in the samples of one joint's position or velocity, if they show it."""
        return None

    @classmethod
    def in_parity(cls, means: Means) -> Iterable[ParitySignature]:
        """What it would add to a joint's parity, for each signal that it can hit."""
        return ()

    @classmethod
    def behind_fit(cls, evidence: MotionEvidence, kind: str, fitted: MotionPattern) -> MotionPattern | None:
        """Its own account of a signature of ``kind`` that fitted best, if the rows say more."""
        return None


CAUSES: Registry[type[Cause]] = Registry("cause", "bench.diagnosis.causes", "bench.causes")


def cause_of(kind: str) -> type[Cause]:
    """The cause of that name. A detector may name a kind that has no module, which then has no traits."""
    return CAUSES.all().get(kind, Cause)
