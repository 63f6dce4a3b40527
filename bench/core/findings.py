"""What a monitor concludes, what is wrong with a recording, and what truly happened."""

from dataclasses import dataclass

from bench.core.samples import Signal


@dataclass(frozen=True)
class Finding:
    """One event that a monitor raised. Joints that fail together share one.

    Attributes:
        time: The stamp of the sample at which it was raised, in seconds.
        joints: The joints concerned; for the wrench, its axes.
        signal: The signal that shows it.
        kind: A sensor fault, a change to the plant, ``contact`` or ``unknown``.
        size: The estimated size for each of ``joints``, in the unit of that kind; empty if unknown.
        evidence: Why the monitor thinks so, in one sentence.
        number: Counts a monitor's findings. A refinement repeats the number of the finding that it replaces.
        onset: The stamp at which the event began, if that is known. It is never after ``time``.
        end: The stamp at which the event was over, or None while it lasts.
        unit: The unit of ``size``; one for each entry if they differ, separated by commas.
        uncertainty: The standard error of each entry of ``size``; empty if unknown.
        link: The link that was touched, for a ``contact``.
        alternatives: Other kinds that explain the evidence as well as ``kind`` does.
        advice: What to check next, and what would tell the alternatives apart, in one sentence.
    """

    time: float = 0.0
    joints: tuple[str, ...] = ()
    signal: Signal = "position"
    kind: str = "unknown"
    size: tuple[float, ...] = ()
    evidence: str = ""
    number: int = 0
    onset: float | None = None
    end: float | None = None
    unit: str = ""
    uncertainty: tuple[float, ...] = ()
    link: str = ""
    alternatives: tuple[str, ...] = ()
    advice: str = ""


@dataclass(frozen=True)
class Problem:
    """A defect of the recording or its transport, not of the arm.

    Attributes:
        kind: A short name, such as ``gap`` or ``corrupt_rows``.
        message: The place and the cause, in one sentence.
        time: The stamp at which it began, if there is one.
        count: How many rows or messages it covers.
        fatal: Whether it rules out a verdict of healthy, as a frozen stream does.
    """

    kind: str
    message: str
    time: float | None = None
    count: int = 1
    fatal: bool = False


@dataclass(frozen=True)
class Event:
    """Ground truth: a fault that was injected. Only the scorer and the report see it.

    Attributes:
        start: When it began, on the stream's clock.
        end: When it ended, or None if it lasted.
        joints: The joints concerned; for the wrench, its axes; empty if it belongs to no joint.
        signal: The faulty signal, or None for a change to the plant.
        kind: The fault's kind.
    """

    start: float
    end: float | None
    joints: tuple[str, ...]
    signal: Signal | None
    kind: str
