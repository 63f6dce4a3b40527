"""Recognises a table's columns: by a profile, or by names that are ours, UR's RTDE, LeRobot's or ROS's."""

import re
from collections import defaultdict

from bench.core.display import listed
from bench.core.errors import InputError
from bench.core.samples import JOINT_SIGNALS, SIGNALS, WRENCH_AXES, Signal
from bench.core.tables import BaseTable, name_key
from bench.logs.profile import ARRAY_PART, Column, Columns, Profile, load_profile
from bench.logs.tables import exports
from bench.logs.tables.dialect import Dialect, Header, UnknownColumnsError, by_signal, learn_units
from bench.logs.units import SECONDS_PER

_OURS = re.compile(rf"(.+)\.({'|'.join(JOINT_SIGNALS)})", re.IGNORECASE)
_RTDE: dict[Signal, str] = {
    "position": "actual_q",
    "velocity": "actual_qd",
    "effort": "actual_current",
    "wrench": "actual_TCP_force",
}
_LEROBOT: dict[Signal, str] = {
    "position": "observation.state",
    "velocity": "observation.velocity",
    "effort": "observation.effort",
}
_LEROBOT_ENDINGS = {"pos": "position", "vel": "velocity", "torque": "effort"}


def find_dialect(table: BaseTable, profile: Profile, joints: tuple[str, ...]) -> Dialect:
    """The profile's columns where they fit this file, or else what the file says of itself."""
    dialect = _recognise(Header(table), profile, joints)
    learn_units(table, dialect, profile)
    listed_by_row = range(dialect.first_name or table.column_count, table.column_count)
    dialect.unread = sorted(set(range(table.column_count)) - {*dialect.used_columns, *listed_by_row})
    return dialect


def numbered_joints(count: int) -> tuple[str, ...]:
    """Names for joints that nothing names."""
    return tuple(f"joint{number}" for number in range(1, count + 1))


def _recognise(header: Header, profile: Profile, joints: tuple[str, ...]) -> Dialect:
    table = header.table
    if profile.columns and (not table.header or _named_in(header, profile.columns)):
        return _from_profile(header, profile, profile.columns, joints)
    for recognise in (
        exports.rostopic,
        exports.ros2_echo,
        _rtde,
        _ours,
        _lerobot,
        _arrays,
        exports.plotjuggler,
    ):
        if dialect := recognise(header, profile, joints):
            return dialect
    if profile.columns:
        return _from_profile(header, profile, profile.columns, joints)
    cause = (
        f"no column is named like <joint>.position or wrench.fx, among {listed(table.names(), 6)}"
        if table.header
        else "the file has no header"
    )
    remedy = "give a --profile that maps its columns ('bench init' drafts one)"
    raise UnknownColumnsError(f"{cause}; {remedy}", table.path)


def _named_in(header: Header, columns: Columns) -> bool:
    names = (name for signal in SIGNALS for name in getattr(columns, signal) or () if isinstance(name, str))
    return any(header.find(name) is not None or _array_part(header, name) for name in names)


def _array_part(header: Header, name: str) -> list[int | None]:
    part = ARRAY_PART.fullmatch(name)
    if part is None:
        return header.array(name)
    return header.array(part[1])[int(part[2] or 0) : int(part[3]) if part[3] else None]


def _mapped(header: Header, column: Column | None) -> list[int | None]:
    """The column, or the columns of the array, that one entry of a profile names."""
    if column is None:
        return [None]
    if isinstance(column, str) and (found := header.find_all([column]) or _array_part(header, column)):
        return found
    return [header.table.column(column)]


def _from_profile(header: Header, profile: Profile, given: Columns, wanted: tuple[str, ...]) -> Dialect:
    columns: dict[Signal, list[int | None]] = {
        signal: [column for entry in entries for column in _mapped(header, entry)]
        for signal in SIGNALS
        if (entries := getattr(given, signal))
    }
    joints = tuple(profile.joints or ()) if set(columns) - {"wrench"} else ()
    joints = joints or _unnamed_joints(header, columns, wanted)
    for signal, found in columns.items():
        count, noun = (len(WRENCH_AXES), "axes") if signal == "wrench" else (len(joints), "joints")
        if len(found) != count:
            entry = getattr(given, signal)[0]
            cure = f"; take a part of an array as {entry}[0:{count}]" if len(found) > count else ""
            raise InputError(f"columns.{signal} names {len(found)} columns for {count} {noun}{cure}")
    if given.time is None:
        return Dialect(None, [], joints, columns, mapped=True)
    time = header.find(given.time) if isinstance(given.time, str) else None
    clock = [
        (header.table.column(given.time) if time is None else time, SECONDS_PER.get(given.time_unit or ""))
    ]
    return Dialect(None, clock, joints, columns, mapped=True)


def _unnamed_joints(
    header: Header, columns: dict[Signal, list[int | None]], wanted: tuple[str, ...]
) -> tuple[str, ...]:
    """Names for the columns of arrays: the file's own list, or else the caller's, if it is as long."""
    count = next((len(columns[signal]) for signal in JOINT_SIGNALS if signal in columns), 0)
    candidates = (header.table.labels("joints"), wanted, numbered_joints(count))
    return next(tuple(names) for names in candidates if len(set(names)) == len(names) == count)


def _ours(header: Header, profile: Profile, joints: tuple[str, ...]) -> Dialect | None:
    spelling = {name_key(joint): joint for joint in joints}
    found: dict[str, dict[str, int]] = defaultdict(dict)
    for column, name in enumerate(header.names):
        if match := _OURS.fullmatch(name):
            joint = match[1] if match[1] in joints else spelling.get(name_key(match[1]), match[1])
            if found[joint].setdefault(match[2].lower(), column) != column:
                raise InputError(f"two columns are named {name!r}")
    columns = by_signal(found)
    if wrench := header.find_all([f"wrench.{axis}" for axis in WRENCH_AXES]):
        columns["wrench"] = wrench
    if not columns or "__time" in header.names:
        return None
    return Dialect(None, header.clock(profile), tuple(found), columns)


def _arrays(header: Header, profile: Profile, joints: tuple[str, ...]) -> Dialect | None:
    """Arrays that are named as the fields of `Samples` are."""
    there = [signal for signal in SIGNALS if header.array(signal) or signal in header.table.left_out()]
    given = {signal: [signal] for signal in there}
    if not given:
        return None
    dialect = _from_profile(header, Profile(), Columns.model_validate(given), joints)
    dialect.clock, dialect.mapped = header.clock(profile), False
    return dialect


def _lerobot(header: Header, profile: Profile, joints: tuple[str, ...]) -> Dialect | None:
    found: dict[str, dict[str, int]] = defaultdict(dict)
    for signal, array in _LEROBOT.items():
        columns, names = header.array(array), header.table.labels(array)
        if len(set(names)) != len(columns):
            names = _unnamed_joints(header, {signal: columns}, tuple(found) or joints)
        for name, column in zip(names, columns, strict=False):
            joint, _, ending = name.rpartition(".")
            named = _LEROBOT_ENDINGS.get(ending)
            found[joint if named else name][named or signal] = column or 0
    return Dialect("LeRobot", header.clock(profile), tuple(found), by_signal(found)) if found else None


def _rtde(header: Header, profile: Profile, joints: tuple[str, ...]) -> Dialect | None:
    found = {
        signal: header.find_all([f"{name}_{i}" for i in range(6)]) or header.array(name)
        for signal, name in _RTDE.items()
    }
    columns = {signal: places for signal, places in found.items() if len(places) == 6}
    if not columns:
        return None
    usual = tuple(load_profile("ur").joints or ())
    # RTDE numbers the joints from the base, as a list of six names that are not the usual ones is taken to.
    names = joints if len(joints) == 6 and set(joints) != set(usual) else usual
    names = names if set(columns) - {"wrench"} else ()
    return Dialect("UR RTDE", header.clock(profile), names, columns, effort_unit="A", wrench_frame="base")
