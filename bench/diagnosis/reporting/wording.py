"""Findings in words: the same on the page, in the terminal and in ROS messages.

``start`` is the stamp of the stream's first sample. Times are given from it, so that a reader can place them.
"""

from datetime import UTC, datetime

from bench.core.findings import Finding
from bench.core.units import NUMBER, Quantity

UNIX_STAMPS = (946_684_800.0, 4_102_444_800.0)
"""Seconds. Stamps from the year 2000 to 2100 are taken for Unix time; no uptime is that long."""
SAME_MOMENT = 5e-4
"""Seconds. Times are printed to the millisecond, so nearer ones read alike."""
FIRST_TICK = 0.1
"""Seconds. A clock that begins at zero has stamped its first sample by then."""
SENSOR_KINDS = frozenset(
    {"bias", "delay", "drift", "dropout", "gain", "noise", "quantization", "spike", "stuck"}
)
"""The kinds that say little without their signal."""


def moment(stamp: float, start: float = 0.0) -> str:
    """A time from the start, with the stamp or the date beside it if that differs.

    >>> moment(4.0), moment(3052.649, 3040.0)
    ('4.000 s', '12.649 s (stamp 3052.649 s)')
    >>> moment(1700000012.5, 1700000000.0)
    '12.500 s (2023-11-14 22:13:32.500 UTC)'
    """
    origin = origin_of(start)
    return f"{stamp - origin:.3f} s" + (f" ({clock(stamp)})" if origin else "")


def origin_of(start: float) -> float:
    """The stamp from which times are counted: the first sample's, unless the clock itself began at zero."""
    return 0.0 if abs(start) <= FIRST_TICK else start


def clock(stamp: float) -> str:
    """A stamp as a date if it is Unix time, and otherwise as it stands in the log."""
    if UNIX_STAMPS[0] <= stamp < UNIX_STAMPS[1]:
        return f"{datetime.fromtimestamp(stamp + SAME_MOMENT, UTC):%Y-%m-%d %H:%M:%S.%f}"[:-3] + " UTC"
    return f"stamp {stamp:.3f} s"


def fault_name(kind: str, signal: str | None, joints: tuple[str, ...] = ()) -> str:
    """What is wrong and where: ``position bias on elbow``, or ``torque loss on elbow``."""
    what = kind.replace("_", " ")
    if kind == "unknown":
        what = f"unknown {signal} fault" if signal else "unknown fault"
    elif signal and kind in SENSOR_KINDS:
        what = f"{signal} {what}"
    return f"{what} on {', '.join(joints)}" if joints else what


def subject(finding: Finding) -> str:
    """What a finding says is wrong, and where."""
    return fault_name(finding.kind, finding.signal, (finding.link,) if finding.link else finding.joints)


def headline(finding: Finding, start: float = 0.0) -> str:
    """A finding in a few words: ``position bias on elbow at 4.000 s``. The time is that of detection."""
    return f"{subject(finding)} at {moment(finding.time, start)}"


def sizes(finding: Finding) -> list[Quantity]:
    """Each entry of a finding's size, with its unit and standard error."""
    count = len(finding.size)
    units = [unit.strip() for unit in finding.unit.split(",")]
    units = units if len(units) == count else [units[0] if len(units) == 1 else NUMBER] * count
    errors = finding.uncertainty if len(finding.uncertainty) == count else (None,) * count
    return list(map(Quantity, finding.size, units, errors))


def size_text(finding: Finding) -> str:
    """A finding's size: ``0.02 ± 0.0004 rad``. It is empty if the size is unknown."""
    entries = list(map(str, sizes(finding)))
    if len(entries) == len(finding.joints) > 1:
        if len(set(entries)) == 1:
            return f"{entries[0]} on each"
        entries = [f"{entry} on {joint}" for entry, joint in zip(entries, finding.joints, strict=True)]
    return ", ".join(entries)


def facts(finding: Finding, start: float = 0.0) -> dict[str, str]:
    """What is known of a finding, under headings, in reading order."""
    known = {
        "Began": "" if finding.onset is None else moment(finding.onset, start),
        "Detected": moment(finding.time, start),
        "Ended": "" if finding.end is None else moment(finding.end, start),
        "Size": size_text(finding),
        "Evidence": finding.evidence,
        "Could also be": ", ".join(fault_name(kind, finding.signal) for kind in finding.alternatives),
        "Check next": finding.advice,
    }
    return {heading: text for heading, text in known.items() if text}


def finding_lines(finding: Finding, start: float = 0.0) -> list[str]:
    """A finding for the terminal or a log: what is wrong, then an indented line for each fact."""
    return [subject(finding), *(f"  {heading}: {text}" for heading, text in facts(finding, start).items())]
