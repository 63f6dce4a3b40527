"""Recognises a CSV log by its header: ours, a profile's, UR RTDE, PlotJuggler or ``rostopic echo -p``."""

import re
from collections import defaultdict
from dataclasses import dataclass, field

from bench.core.display import listed
from bench.core.errors import InputError
from bench.core.samples import JOINT_SIGNALS, SIGNALS, WRENCH_AXES, Signal
from bench.core.tables import Table, name_key
from bench.logs.profile import Columns, Profile, load_profile
from bench.logs.topics import choose_topics
from bench.logs.units import SECONDS_PER

Clock = list[tuple[int, float | None]]
"""The columns that add up to a stamp, each with its unit in seconds; None if the size of the stamps tells."""

_TIME_NAMES = ("time", "time (s)", "time [s]", "time_s", "timestamp", "stamp", "t")
_SIGNAL = "|".join(JOINT_SIGNALS)
_ROS_AXES = [f"{part}{{0}}{axis}" for part in ("force", "torque") for axis in "xyz"]
_RTDE: dict[Signal, str] = {
    "position": "actual_q",
    "velocity": "actual_qd",
    "effort": "actual_current",
    "wrench": "actual_TCP_force",
}


class UnknownColumnsError(InputError):
    """A table needs a profile to say what its columns are."""


@dataclass
class Dialect:
    """Where a table keeps what.

    Attributes:
        columns: For each signal, the column of each joint or axis; None where one lacks it.
        sparse: Whether a joint's blank cells mean that another message was exported in that row.
        first_name: The column from which each row lists its own joints, if it does.
        remark: Why a wrench is left out.
        cut_record: The file's last line, if it stops in the middle of a number.
    """

    format: str
    clock: Clock
    joints: tuple[str, ...]
    columns: dict[Signal, list[int | None]]
    wrench_clock: Clock | None = None
    sparse: bool = False
    first_name: int | None = None
    effort_unit: str | None = None
    wrench_frame: str = ""
    topics: dict[str, str] = field(default_factory=dict)
    remark: str = ""
    cut_record: str | None = None

    @property
    def clock_columns(self) -> list[int]:
        return [column for column, _ in self.clock + (self.wrench_clock or [])]

    @property
    def used_columns(self) -> list[int]:
        signals = (column for each in self.columns.values() for column in each if column is not None)
        return sorted({*self.clock_columns, *signals})


def find_dialect(table: Table, profile: Profile, joints: tuple[str, ...]) -> Dialect:
    """The profile's columns where they fit this file, or else what its header says of itself."""
    if profile.columns and (not table.header or _named_in(table, profile.columns)):
        return _from_profile(table, profile, profile.columns)
    for recognise in (_rostopic, _plotjuggler, _rtde, _ours):
        if dialect := recognise(table, profile, joints):
            return dialect
    if profile.columns:
        return _from_profile(table, profile, profile.columns)
    cause = (
        f"no column is named like <joint>.position or wrench.fx, among {listed(table.header, 6)}"
        if table.header
        else "the file has no header"
    )
    remedy = "give a --profile that maps its columns ('bench init' drafts one)"
    raise UnknownColumnsError(f"{cause}; {remedy}", table.path)


def _named_in(table: Table, columns: Columns) -> bool:
    lists = (columns.position, columns.velocity, columns.effort, columns.wrench)
    return any(
        isinstance(name, str) and table.find(name) is not None for names in lists for name in names or ()
    )


def _from_profile(table: Table, profile: Profile, given: Columns) -> Dialect:
    columns: dict[Signal, list[int | None]] = {
        signal: [None if column is None else table.column(column) for column in getattr(given, signal)]
        for signal in SIGNALS
        if getattr(given, signal)
    }
    clock = [(table.column(given.time), SECONDS_PER[given.time_unit] if given.time_unit else None)]
    return Dialect("CSV", clock, tuple(profile.joints or ()) if set(columns) - {"wrench"} else (), columns)


def _clock(table: Table) -> Clock:
    for name in _TIME_NAMES:
        if (column := table.find(name)) is not None:
            return [(column, None)]
    raise InputError(f"no time column: expected 'time' or 'timestamp' among {listed(table.header, 6)}")


def _find_all(table: Table, names: list[str]) -> list[int | None] | None:
    found = [table.find(name) for name in names]
    return found if any(column is not None for column in found) else None


def _by_joint(found: dict[str, dict[str, int]]) -> dict[Signal, list[int | None]]:
    """From the column of each joint's signals, to each signal's columns."""
    signals = [signal for signal in JOINT_SIGNALS if any(signal in columns for columns in found.values())]
    return {signal: [columns.get(signal) for columns in found.values()] for signal in signals}


def _ours(table: Table, profile: Profile, joints: tuple[str, ...]) -> Dialect | None:
    spelling = {name_key(joint): joint for joint in joints}
    found: dict[str, dict[str, int]] = defaultdict(dict)
    for column, name in enumerate(table.header):
        if match := re.fullmatch(rf"(.+)\.({_SIGNAL})", name, re.IGNORECASE):
            joint = match[1] if match[1] in joints else spelling.get(name_key(match[1]), match[1])
            if found[joint].setdefault(match[2].lower(), column) != column:
                raise InputError(f"two columns are named {name!r}")
    columns = _by_joint(found)
    if wrench := _find_all(table, [f"wrench.{axis}" for axis in WRENCH_AXES]):
        columns["wrench"] = wrench
    return Dialect("CSV", _clock(table), tuple(found), columns) if columns else None


def _rtde(table: Table, profile: Profile, joints: tuple[str, ...]) -> Dialect | None:
    found = {signal: _find_all(table, [f"{name}_{i}" for i in range(6)]) for signal, name in _RTDE.items()}
    columns = {signal: places for signal, places in found.items() if places}
    if not columns:
        return None
    usual = tuple(load_profile("ur").joints or ())
    # RTDE numbers the joints from the base, as a list of six names that are not the usual ones is taken to.
    names = joints if len(joints) == 6 and set(joints) != set(usual) else usual
    names = names if set(columns) - {"wrench"} else ()
    return Dialect("UR RTDE", _clock(table), names, columns, effort_unit="A", wrench_frame="base")


def _rostopic(table: Table, profile: Profile, joints: tuple[str, ...]) -> Dialect | None:
    received = table.find("%time")
    if received is None:
        return None
    stamp = table.find("field.header.stamp")
    clock: Clock = [(received if stamp is None else stamp, 1e-9)]
    if (first_name := table.find("field.name0")) is not None:
        return Dialect("rostopic export", clock, (), {}, first_name=first_name)
    for prefix in ("field.wrench.", "field."):
        if wrench := _find_all(table, [prefix + axis.format(".") for axis in _ROS_AXES]):
            frame = table.text("field.header.frame_id")[0] if "field.header.frame_id" in table.header else ""
            return Dialect("rostopic export", clock, (), {"wrench": wrench}, wrench_frame=frame)
    raise InputError("this rostopic export is of neither a JointState nor a WrenchStamped topic")


def _plotjuggler(table: Table, profile: Profile, joints: tuple[str, ...]) -> Dialect | None:
    if "__time" not in table.header:
        return None
    series = [_JOINT_SERIES.fullmatch(name) or _OLDER_JOINT_SERIES.fullmatch(name) for name in table.header]
    by_topic: dict[str, dict[str, dict[str, int]]] = defaultdict(lambda: defaultdict(dict))
    for column, match in enumerate(series):
        if match and match["joint"] not in ("x", "y", "z"):  # the position of a pose
            by_topic[match["topic"]][match["joint"]][match["signal"]] = column
    wrenches = [name.removesuffix(_FORCE_SERIES) for name in table.header if name.endswith(_FORCE_SERIES)]
    topics, remark = choose_topics(list(by_topic), wrenches, profile.topics)
    if not topics:
        raise InputError("this PlotJuggler export has no JointState or WrenchStamped series")
    found = by_topic.get(topics.get("joint_states", ""), {})
    clock = _series_clock(table, next(iter(topics.values())))
    dialect = Dialect("PlotJuggler export", clock, tuple(found), _by_joint(found), sparse=True)
    dialect.topics, dialect.remark = topics, remark
    if topic := topics.get("wrench"):
        dialect.columns["wrench"] = [table.find(f"{topic}/wrench/{axis.format('/')}") for axis in _ROS_AXES]
        dialect.wrench_clock = _series_clock(table, topic)
    return dialect


# A joint's name may hold slashes too, so a topic ends at "joint_states" if it can.
_TOPIC = r"(?P<topic>.*?joint_states?(?=/)|.+)"
_JOINT_SERIES = re.compile(rf"{_TOPIC}/(?P<joint>.+)/(?P<signal>{_SIGNAL})")
_OLDER_JOINT_SERIES = re.compile(rf"{_TOPIC}/(?P<signal>{_SIGNAL})[/.\[](?P<joint>[^\]]+)\]?")
_FORCE_SERIES = "/wrench/force/x"


def _series_clock(table: Table, topic: str) -> Clock:
    """A topic's header stamp if it was exported, and else the time at which PlotJuggler got the message."""
    for stamp in (f"{topic}/header/stamp", f"{topic}/header.stamp"):
        if (whole := table.find(stamp)) is not None:
            return [(whole, None)]
        for fraction in ("nanosec", "nsec"):
            seconds, rest = table.find(f"{stamp}/sec"), table.find(f"{stamp}/{fraction}")
            if seconds is not None and rest is not None:
                return [(seconds, 1.0), (rest, 1e-9)]
    return [(table.column("__time"), None)]
