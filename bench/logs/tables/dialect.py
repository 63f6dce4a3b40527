"""Where a table keeps what, and in which units."""

import re
from dataclasses import dataclass, field

import numpy as np

from bench.core.display import listed
from bench.core.errors import InputError
from bench.core.samples import JOINT_SIGNALS, WRENCH_AXES, Array, Signal
from bench.core.tables import BaseTable, name_key
from bench.logs.profile import Profile
from bench.logs.units import effort_unit_of, known_units, si_per, split_unit

Clock = list[tuple[int, float | None]]
"""The columns that add up to a stamp, each with its unit in seconds; None if the size of the stamps tells.

It is empty where the rows come at the profile's fixed rate.
"""

_TIME_NAMES = ("time", "timestamp", "time_stamp", "stamp", "t", "timestamps", "datetime", "date_time")
_DAY = 86_400.0
_EXCEL_1970, _EXCEL_2100 = 25_569, 73_051
"""Excel keeps a date as the days since 1900, and writes that number where a cell has lost its format."""
_EXCEL_LONGEST_STEP = 2 / _DAY
"""Read as seconds, stamps that are closer than this would come at over 40 kHz, which no arm's log does."""
_TIME_UNIT_AT_END = re.compile(r"(.+)_(s|sec|ms|us|ns)")


class UnknownColumnsError(InputError):
    """A table needs a profile to say what its columns are."""


@dataclass
class Dialect:
    """Where a table keeps what.

    Attributes:
        format: The program that wrote it, where that shows.
        columns: For each signal, the column of each joint or axis; None where one lacks it.
        sparse: Whether a joint's blank cells mean that another message was exported in that row.
        first_name: The column from which each row lists its own joints, if it does.
        remark: Why a wrench is left out.
        mapped: Whether a profile chose the columns.
        dates: The columns of the clock that hold dates.
        units: The SI value of one logged unit, where the header states it.
        unread: The columns that nothing is read from.
        cut_record: The file's last line, if it stops in the middle of a number.
    """

    format: str | None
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
    mapped: bool = False
    rate: float | None = None
    dates: list[int] = field(default_factory=list)
    units: dict[tuple[Signal, str], float] = field(default_factory=dict)
    unread: list[int] = field(default_factory=list)
    cut_record: str | None = None

    @property
    def clock_columns(self) -> list[int]:
        return [column for column, _ in self.clock + (self.wrench_clock or [])]

    @property
    def used_columns(self) -> list[int]:
        signals = (column for each in self.columns.values() for column in each if column is not None)
        return sorted({*self.clock_columns, *signals})


class Header:
    """A table's column names, apart from the units that follow them."""

    def __init__(self, table: BaseTable) -> None:
        self.table = table
        self.names = [split_unit(name)[0] for name in table.header]
        self._by_key = {name_key(name): column for column, name in reversed(list(enumerate(self.names)))}

    def find(self, name: str) -> int | None:
        column = self.table.find(name)
        return self._by_key.get(name_key(name)) if column is None else column

    def find_all(self, names: list[str]) -> list[int | None] | None:
        """The column of each name, unless none of them has one."""
        found = [self.find(name) for name in names]
        return found if any(column is not None for column in found) else None

    def array(self, name: str) -> list[int | None]:
        """The columns ``name[0]``, ``name[1]`` and so on."""
        columns: list[int | None] = []
        while (column := self.find(f"{name}[{len(columns)}]")) is not None:
            columns.append(column)
        return columns

    def clock(self, profile: Profile) -> Clock:
        """The column that is named as the time; or none, if the profile has a rate."""
        for suffix in ("", "_s", "_sec", "_ms", "_us", "_ns"):
            for name in _TIME_NAMES:
                if (column := self.find(name + suffix)) is not None:
                    return [(column, None)]
        if profile.rate:
            return []
        raise InputError(
            f"no time column: expected 'time' or 'timestamp' among {listed(self.table.header, 6)}; "
            "in a profile, name it as columns.time, or give the rows' fixed `rate`"
        )


def by_signal(found: dict[str, dict[str, int]]) -> dict[Signal, list[int | None]]:
    """From the column of each joint's signals, to each signal's columns."""
    signals = [signal for signal in JOINT_SIGNALS if any(signal in columns for columns in found.values())]
    return {signal: [columns.get(signal) for columns in found.values()] for signal in signals}


def learn_units(table: BaseTable, dialect: Dialect, profile: Profile) -> None:
    """Fill in what the first rows of a table say about the units of the dialect's columns."""
    dialect.rate = profile.rate
    dialect.dates = [column for column in dialect.clock_columns if table.holds_dates(column)]
    for clock in (dialect.clock, dialect.wrench_clock or []):
        clock[:] = [(column, _time_unit(table, column, unit, profile.time_unit)) for column, unit in clock]
    efforts = set()
    for signal, columns in dialect.columns.items():
        for channel, column in zip(
            WRENCH_AXES if signal == "wrench" else dialect.joints, columns, strict=True
        ):
            if column is None or not (unit := _unit(table, column, signal)):
                continue
            factor = si_per(unit, signal)
            if factor:
                dialect.units[signal, channel] = factor
                if signal == "position":  # unless the velocity's own column says otherwise
                    dialect.units.setdefault(("velocity", channel), factor)
            elif dialect.mapped or getattr(profile.scale, signal):
                continue  # The user has looked at this column, whose brackets may hold anything.
            elif signal != "effort":
                cure = f"use one of {', '.join(known_units(signal))}, or set scale.{signal} in a profile"
                raise InputError(f"{table.label(column)} is in the unknown unit {unit!r}; {cure}")
            if signal == "effort":
                efforts.add(effort_unit_of(unit))
    if efforts:
        dialect.effort_unit = efforts.pop() if len(efforts) == 1 else "other"


def read_stamps(table: BaseTable, column: int | str) -> Array:
    """A column of times in seconds, read as a log's stamps are: numbers or dates. A blank cell is NaN."""
    at = table.column(column)
    cells = table.read([at], [at] if table.holds_dates(at) else [])
    for row in np.flatnonzero(cells.text)[:1]:
        raise InputError(f"{table.complaint(row, at)}; {STAMPS_HINT}", table.where(row, at))
    return in_seconds(cells.values[:, 0], _time_unit(table, at, None, None))


STAMPS_HINT = "stamps must be seconds, or dates such as 2026-03-01T12:00:00.25"


def in_seconds(stamps: Array, unit: float | None) -> Array:
    """Stamps in a unit of ``unit`` seconds, or in the unit that their size suggests."""
    if unit is None:
        # Dates since 1970 lie far enough apart in ms, µs and ns to tell which it is.
        sample = np.nan_to_num(stamps[:: 1 + len(stamps) // 1000], posinf=0, neginf=0)
        typical = np.median(sample) if len(sample) else 0
        unit = 1e-9 if typical > 1e17 else 1e-6 if typical > 1e14 else 1e-3 if typical > 1e11 else 1.0
    return (stamps - _EXCEL_1970) * _DAY if unit == _DAY else stamps / round(1 / unit)


def _time_unit(table: BaseTable, column: int, fixed: float | None, profiles: str | None) -> float | None:
    if table.holds_dates(column):
        return 1.0
    suffix = _TIME_UNIT_AT_END.fullmatch(name_key(table.header[column])) if table.header else None
    stated = _unit(table, column, "time") or (suffix[2] if suffix else "")
    if stated and not fixed and si_per(stated, "time") == 1:
        return None  # Loggers write "s" above dates in nanoseconds, too.
    unit = fixed or si_per(stated, "time") or si_per(profiles or "", "time")
    return unit or (_DAY if _holds_excel_dates(table, column) else None)


def _holds_excel_dates(table: BaseTable, column: int) -> bool:
    stamps = table.read([column]).values[:, 0]
    stamps = stamps[(stamps > _EXCEL_1970) & (stamps < _EXCEL_2100)]
    return bool(len(stamps) > max(1, len(table) / 2) and np.median(np.diff(stamps)) < _EXCEL_LONGEST_STEP)


def _unit(table: BaseTable, column: int, quantity: str) -> str:
    """The unit after a column's name, or in a row of units below it."""
    if not table.header:
        return ""
    below = table.first_cell(column).strip("[]()")
    return split_unit(table.header[column])[1] or (below if si_per(below, quantity) else "")
