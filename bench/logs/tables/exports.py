"""Topics exported as CSV by PlotJuggler, ``rostopic echo -p``, ``ros2 topic echo --csv``."""

import itertools
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from bench.core.errors import InputError
from bench.core.problems import ProblemLog
from bench.core.samples import JOINT_SIGNALS, Signal
from bench.core.tables import Table
from bench.core.tables.cells import parse_number
from bench.core.tables.records import Records
from bench.logs.profile import Profile
from bench.logs.tables.dialect import Clock, Dialect, Header, by_signal
from bench.logs.tables.rows import report_row
from bench.logs.topics import choose_topics

_SIGNAL = "|".join(JOINT_SIGNALS)
_ROS_AXES = [f"{part}{{0}}{axis}" for part in ("force", "torque") for axis in "xyz"]
# A joint's name may hold slashes too, so a topic ends at "joint_states" if it can.
_TOPIC = r"(?P<topic>.*?joint_states?(?=/)|.+)"
_JOINT_SERIES = re.compile(rf"{_TOPIC}/(?P<joint>.+)/(?P<signal>{_SIGNAL})")
_OLDER_JOINT_SERIES = re.compile(rf"{_TOPIC}/(?P<signal>{_SIGNAL})[/.\[](?P<joint>[^\]]+)\]?")
_FORCE_SERIES = "/wrench/force/x"
_HEADER_CELLS = 3
"""Seconds, nanoseconds and the frame, with which ``ros2 topic echo`` begins each row."""


def rostopic(header: Header, profile: Profile, joints: tuple[str, ...]) -> Dialect | None:
    table, received = header.table, header.find("%time")
    if received is None or not isinstance(table, Table):
        return None
    stamp = header.find("field.header.stamp")
    clock: Clock = [(received if stamp is None else stamp, 1e-9)]
    if (first_name := header.find("field.name0")) is not None:
        return Dialect("rostopic export", clock, (), {}, first_name=first_name)
    for prefix in ("field.wrench.", "field."):
        if wrench := header.find_all([prefix + axis.format(".") for axis in _ROS_AXES]):
            frame = table.text("field.header.frame_id")[0] if "field.header.frame_id" in table.header else ""
            return Dialect("rostopic export", clock, (), {"wrench": wrench}, wrench_frame=frame)
    raise InputError("this rostopic export is of neither a JointState nor a WrenchStamped topic")


def ros2_echo(header: Header, profile: Profile, joints: tuple[str, ...]) -> Dialect | None:
    """There is no header: each row lists a message's fields, and an empty array takes one blank cell."""
    table = header.table
    if table.header or not isinstance(table, Table) or table.column_count < _HEADER_CELLS + 2:
        return None
    seconds, nanoseconds, frame, *rest = [*table.cells(0), *[""] * _HEADER_CELLS]
    if not (seconds.isdecimal() and nanoseconds.isdecimal() and parse_number(frame) is None):
        return None
    clock: Clock = [(0, 1.0), (1, 1e-9)]
    if parse_number(rest[0]) is None:
        return Dialect("ros2 topic echo export", clock, (), {}, first_name=_HEADER_CELLS)
    if table.column_count != _HEADER_CELLS + len(_ROS_AXES):
        return None
    wrench: list[int | None] = [*range(_HEADER_CELLS, table.column_count)]
    return Dialect("ros2 topic echo export", clock, (), {"wrench": wrench}, wrench_frame=frame)


def plotjuggler(header: Header, profile: Profile, joints: tuple[str, ...]) -> Dialect | None:
    """Its time column is ``__time``, and from version 3.17 ``time``."""
    by_topic: dict[str, dict[str, dict[str, int]]] = defaultdict(lambda: defaultdict(dict))
    for column, name in enumerate(header.names):
        match = _JOINT_SERIES.fullmatch(name) or _OLDER_JOINT_SERIES.fullmatch(name)
        if match and match["joint"] not in ("x", "y", "z"):  # the position of a pose
            by_topic[match["topic"]][match["joint"]][match["signal"]] = column
    wrenches = [name.removesuffix(_FORCE_SERIES) for name in header.names if name.endswith(_FORCE_SERIES)]
    if "__time" not in header.names and not (header.find("time") is not None and (by_topic or wrenches)):
        return None
    topics, remark = choose_topics(list(by_topic), wrenches, profile.topics)
    if not topics:
        raise InputError("this PlotJuggler export has no JointState or WrenchStamped series")
    found = by_topic.get(topics.get("joint_states", ""), {})
    clock = _series_clock(header, next(iter(topics.values())))
    dialect = Dialect("PlotJuggler export", clock, tuple(found), by_signal(found), sparse=True)
    dialect.topics, dialect.remark = topics, remark
    if topic := topics.get("wrench"):
        dialect.columns["wrench"] = [header.find(f"{topic}/wrench/{axis.format('/')}") for axis in _ROS_AXES]
        dialect.wrench_clock = _series_clock(header, topic)
    return dialect


def _series_clock(header: Header, topic: str) -> Clock:
    """A topic's header stamp if it was exported, and else the time at which PlotJuggler got the message."""
    for stamp in (f"{topic}/header/stamp", f"{topic}/header.stamp"):
        if (whole := header.find(stamp)) is not None:
            return [(whole, None)]
        for fraction in ("nanosec", "nsec"):
            seconds, rest = header.find(f"{stamp}/sec"), header.find(f"{stamp}/{fraction}")
            if seconds is not None and rest is not None:
                return [(seconds, 1.0), (rest, 1e-9)]
    return [(header.names.index("__time") if "__time" in header.names else header.find("time") or 0, None)]


def split_by_names(
    table: Table, dialect: Dialect, first: int, problems: ProblemLog
) -> Iterator[tuple[np.ndarray, Table, Dialect]]:
    """Split an export by the joints that its rows name, from column ``first`` on."""
    in_header = [signal for signal in JOINT_SIGNALS if f"field.{signal}0" in table.header]
    count = sum(name.startswith("field.name") for name in table.header)
    for (names, width, blanks), rows in _rows_by_shape(table, first, count).items():
        values = width - first - len(names)
        # rostopic's header fits the first message only, and it leaves no blank for an empty array.
        as_in_header = len(names) == count or values == len(names) * len(in_header)
        signals = in_header if in_header and as_in_header else JOINT_SIGNALS
        columns = _arrays(signals, first + len(names), len(names), width, () if in_header else blanks)
        if not columns or (signals is in_header and len(columns) < len(signals)):
            for row in rows:
                report_row(table, row, f"has {len(names)} names and {max(values, 0)} values", problems)
            continue
        layout = replace(table.layout, header=None, columns=tuple(range(width)), width=width)
        records = table.records
        if len(rows) < len(table):
            records = Records.of((table.lines[row], records[row]) for row in rows)
        yield (
            np.array(rows),
            Table(table.path, layout, records),
            replace(dialect, joints=names, columns=columns),
        )


_Shape = tuple[tuple[str, ...], int, tuple[int, ...]]
"""A row's names, its count of cells, and which of them are blank."""


def _rows_by_shape(table: Table, first: int, count: int) -> dict[_Shape, list[int]]:
    def shape(row: int) -> _Shape:
        cells = table.cells(row)
        if count and len(cells) == table.layout.width and parse_number(cells[first + count - 1]) is None:
            names = tuple(cells[first : first + count])
        else:
            names = tuple(
                itertools.takewhile(lambda cell: cell and parse_number(cell) is None, cells[first:])
            )
        return names, len(cells), tuple(at for at in range(first, len(cells)) if not cells[at])

    usual, separator, data = shape(0), table.layout.separator, table.records.data
    same_names = data.count(separator.join(("", *usual[0], "")).encode()) == len(table)
    if same_names and data.count(separator.encode()) == len(table) * (usual[1] - 1):
        return {usual: list(range(len(table)))}
    shapes: dict[_Shape, list[int]] = defaultdict(list)
    for row in range(len(table)):
        shapes[shape(row)].append(row)
    return shapes


def _arrays(
    signals: Sequence[Signal], at: int, joints: int, width: int, blanks: tuple[int, ...]
) -> dict[Signal, list[int | None]]:
    """The columns of the arrays that start ``at`` a cell; none unless they end where the row does."""
    columns: dict[Signal, list[int | None]] = {}
    for signal in signals:
        if at in blanks:
            at += 1
        elif at < width and joints:
            columns[signal], at = [*range(at, at + joints)], at + joints
    return columns if at <= width and set(range(at, width)) <= set(blanks) else {}
