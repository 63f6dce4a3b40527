"""Between ROS messages and the types of `bench`."""

import json
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import fields
from functools import lru_cache
from typing import Any, TypeVar, get_origin

from builtin_interfaces.msg import Time
from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from geometry_msgs.msg import Wrench, WrenchStamped
from rclpy.node import Node
from sensor_msgs.msg import JointState

from bench.core.findings import Event, Finding, Problem
from bench.core.jsontext import plain
from bench.core.samples import JOINT_SIGNALS, Samples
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


def wrench_values(wrench: Wrench) -> tuple[float, ...]:
    """fx to tz."""
    force, torque = wrench.force, wrench.torque
    return force.x, force.y, force.z, torque.x, torque.y, torque.z


def set_wrench(wrench: Wrench, values: list[float]) -> None:
    """``values`` must be Python floats: rclpy corrupts other numbers in silence."""
    force, torque = wrench.force, wrench.torque
    force.x, force.y, force.z, torque.x, torque.y, torque.z = values


def joint_messages(block: Samples, stamps: Iterable[Time]) -> Iterator[JointState]:
    """One message, filled anew for each row."""
    message = JointState(name=list(block.joints))
    signals = [(name, values.tolist()) for name, values in block.signals.items() if name in JOINT_SIGNALS]
    for row, stamp in enumerate(stamps):
        message.header.stamp = stamp
        for name, rows in signals:
            setattr(message, name, rows[row])
        yield message


def wrench_messages(block: Samples, stamps: Iterable[Time], frame: str) -> Iterator[WrenchStamped]:
    """One message, filled anew for each row."""
    message = WrenchStamped()
    message.header.frame_id = frame
    for stamp, values in zip(stamps, block.signals["wrench"].tolist(), strict=True):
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


def records(kind: type[Record], message: DiagnosticArray) -> list[Record]:
    """The dataclasses from which `status` made the message's values."""
    return [_record(kind, {pair.key: pair.value for pair in each.values}) for each in message.status]


def _record(kind: Any, texts: Mapping[str, str]) -> Any:
    values: dict[str, Any] = {}
    for field in fields(kind):
        text = texts[field.name]
        try:
            value = text if field.type is str else json.loads(text)
        except ValueError:
            value = text  # one of a set of names
        values[field.name] = tuple(value) if get_origin(field.type) is tuple else value
    return kind(**values)


def in_words(item: Finding | Event) -> str:
    """Such as ``position bias on shoulder, elbow``."""
    where = f" on {', '.join(item.joints)}" if item.joints else ""
    return f"{item.signal or ''} {item.kind}{where}".strip()


@lru_cache(maxsize=1024)  # each message repeats all the earlier findings
def finding_status(finding: Finding) -> DiagnosticStatus:
    return status(f"finding {finding.number}", ERROR, in_words(finding), finding)


def problem_status(problem: Problem) -> DiagnosticStatus:
    return status(problem.kind, ERROR if problem.fatal else WARN, problem.message, problem)


def decision_status(number: int, decision: Decision) -> DiagnosticStatus:
    level = {"continue": OK, "stop": ERROR}.get(decision.action, WARN)
    return status(f"pick {number}", level, f"{decision.action}: {decision.reason}", decision)


def event_statuses(events: Iterable[Event]) -> list[DiagnosticStatus]:
    return [status(f"fault {number}", WARN, in_words(event), event) for number, event in enumerate(events)]
