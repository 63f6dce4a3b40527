"""Between ROS messages and the types of `bench`."""

import json
from array import array
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import MISSING, fields, replace
from functools import lru_cache
from itertools import islice
from typing import Any, TypeVar, get_origin

from builtin_interfaces.msg import Time
from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from geometry_msgs.msg import Wrench, WrenchStamped
from rclpy.node import Node
from sensor_msgs.msg import JointState

from bench.core.errors import InputError
from bench.core.findings import Event, Finding, Problem
from bench.core.jsontext import plain
from bench.core.samples import JOINT_SIGNALS, Array, Samples
from bench.diagnosis.reporting.wording import fault_name, finding_lines, size_text
from bench.picks.supervisor import Decision

Record = TypeVar("Record")

OK, WARN, ERROR, STALE = (getattr(DiagnosticStatus, level) for level in ("OK", "WARN", "ERROR", "STALE"))
BILLION = 10**9


def nanoseconds(stamp: Time) -> int:
    return stamp.sec * BILLION + stamp.nanosec


def seconds(stamp: Time) -> float:
    """A stamp in seconds, rounded once, as in a bag."""
    return (stamp.sec * BILLION + stamp.nanosec) / BILLION


def stamp_at(time: float, origin: int) -> Time:
    """The stamp ``time`` seconds after the whole second ``origin``."""
    whole, fraction = divmod(round(time * BILLION), BILLION)
    return Time(sec=origin + whole, nanosec=fraction)


def shifted(item: Record, seconds: float) -> Record:
    """A finding, a problem or an event with its moments on a clock that is so much ahead."""
    moments = {name: getattr(item, name, None) for name in ("time", "onset", "start", "end")}
    later = {name: round(stamp + seconds, 9) for name, stamp in moments.items() if stamp is not None}
    return replace(item, **later)  # type: ignore[type-var]


def wrench_values(wrench: Wrench) -> tuple[float, ...]:
    """fx to tz."""
    force, torque = wrench.force, wrench.torque
    return force.x, force.y, force.z, torque.x, torque.y, torque.z


def set_wrench(wrench: Wrench, values: list[float]) -> None:
    """``values`` must be Python floats: rclpy corrupts other numbers in silence."""
    force, torque = wrench.force, wrench.torque
    force.x, force.y, force.z, torque.x, torque.y, torque.z = values


def doubles(values: Array) -> array:
    """A row as the type that a message keeps, so that it is copied whole and not number by number."""
    return array("d", values.astype(float, copy=False).tobytes())


def joint_messages(block: Samples, stamps: Iterable[Time], first: int = 0) -> Iterator[JointState]:
    """One message, filled anew for each row from ``first`` on."""
    message = JointState(name=list(block.joints))
    signals = [(name, values) for name, values in block.signals.items() if name in JOINT_SIGNALS]
    for row, stamp in islice(enumerate(stamps), first, None):
        message.header.stamp = stamp
        for name, rows in signals:
            setattr(message, name, doubles(rows[row]))
        yield message


def wrench_messages(
    block: Samples, stamps: Sequence[Time], frame: str, first: int = 0
) -> Iterator[WrenchStamped]:
    """One message, filled anew for each row from ``first`` on."""
    message = WrenchStamped()
    message.header.frame_id = frame
    for stamp, values in zip(stamps[first:], block.signals["wrench"][first:].tolist(), strict=True):
        message.header.stamp = stamp
        set_wrench(message.wrench, values)
        yield message


def status(name: str, level: bytes, message: str, values: object = None) -> DiagnosticStatus:
    """A status whose ``values``, a dataclass or a mapping, are text as it is and anything else as JSON."""
    pairs = [
        KeyValue(key=key, value=value if isinstance(value, str) else json.dumps(value))
        for key, value in plain(values or {}).items()
    ]
    return DiagnosticStatus(name=name, level=level, message=message, values=pairs)


def status_array(node: Node, statuses: Iterable[DiagnosticStatus]) -> DiagnosticArray:
    """The statuses, stamped with the node's time."""
    message = DiagnosticArray(status=list(statuses))
    message.header.stamp = node.get_clock().now().to_msg()
    return message


def status_values(status: DiagnosticStatus) -> dict[str, str]:
    return {pair.key: pair.value for pair in status.values}


def records(kind: type[Record], message: DiagnosticArray) -> list[Record]:
    """The dataclasses from which `status` made the message's values."""
    return [_record(kind, status_values(each)) for each in message.status]


def _record(kind: Any, texts: Mapping[str, str]) -> Any:
    values: dict[str, Any] = {}
    for field in fields(kind):
        if (text := texts.get(field.name)) is None:
            if field.default is MISSING:
                raise InputError(f"another node sent a {kind.__name__.lower()} without {field.name!r}")
            continue
        try:
            value = text if field.type is str else json.loads(text)
        except ValueError:
            value = text  # one of a set of names
        values[field.name] = tuple(value) if get_origin(field.type) is tuple else value
    return kind(**values)


@lru_cache(maxsize=1024)  # each message repeats earlier findings
def finding_status(finding: Finding, start: float) -> DiagnosticStatus:
    """A finding's fields, with its moments counted from the stamp ``start`` as well, and in words."""
    moments = {"time": finding.time, "onset": finding.onset, "end": finding.end}
    from_start = {
        f"{name}_from_start": None if stamp is None else round(stamp - start, 6)
        for name, stamp in moments.items()
    }
    values = plain(finding) | from_start | {"size_text": size_text(finding)}
    return status(f"finding {finding.number}", ERROR, finding_text(finding, start), values)


def finding_text(finding: Finding, start: float) -> str:
    """A finding on one line: what is wrong, when, how large, and what to check next."""
    return "; ".join(line.strip().rstrip(".") for line in finding_lines(finding, start))


def problem_status(problem: Problem) -> DiagnosticStatus:
    return status(problem.kind, ERROR if problem.fatal else WARN, problem.message, problem)


def decision_status(number: int, decision: Decision) -> DiagnosticStatus:
    level = {"continue": OK, "stop": ERROR}.get(decision.action, WARN)
    return status(f"pick {number}", level, f"{decision.action}: {decision.reason}", decision)


def event_statuses(events: Iterable[Event]) -> list[DiagnosticStatus]:
    return [
        status(f"fault {number}", WARN, fault_name(event.kind, event.signal, event.joints), event)
        for number, event in enumerate(events)
    ]
