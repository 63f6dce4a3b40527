"""Guesses the columns of a log of no known kind. Only ``bench init`` acts on it, for a person to check."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from bench.core.errors import InputError
from bench.core.samples import JOINT_SIGNALS, WRENCH_AXES, Array, Signal
from bench.core.tables import BaseTable, name_key
from bench.logs.units import split_unit

_WORDS: dict[Signal, tuple[str, ...]] = {
    "position": ("position", "positions", "pos", "q", "qpos", "angle", "angles", "theta"),
    "velocity": ("velocity", "velocities", "vel", "dq", "qd", "qvel", "qdot", "speed", "dtheta"),
    "effort": ("effort", "efforts", "eff", "tau", "torque", "torques", "trq", "current", "currents", "cur"),
}
"""The words for each signal, the likeliest first: Franka's q is the joint's angle, and theta the motor's."""
_SIGNAL_OF = {word: signal for signal, words in _WORDS.items() for word in words}
_FILLERS = {"j", "joint", "joints", "axis", "a", "actual", "act", "measured", "meas", "msr", "present"}
_OTHER_QUANTITY = {
    *("target", "desired", "des", "d", "command", "commanded", "cmd", "ref", "reference", "set", "setpoint"),
    *("goal", "action", "actions", "ext", "external", "error", "err", "limit", "min", "max"),
    *("tcp", "tool", "ee", "eef", "cartesian", "x", "y", "z"),
}
_TOKEN = re.compile(r"[A-Z]+(?![a-z])|[^\W\d_][^\W\d_A-Z]*|\d+")
_WRENCH_NAMES = (
    WRENCH_AXES,
    ("fx", "fy", "fz", "mx", "my", "mz"),
    tuple(f"{part}_{axis}" for part in ("force", "torque") for axis in "xyz"),
)
_WRENCH_ARRAY = re.compile(r"(.*(?:wrench|force_?torque|(?<![a-z])ft)[^\[]*)\[0\]", re.IGNORECASE)
_MOST_RADIANS, _MOST_DEGREES = 4 * np.pi, 720
"""Two turns, which few joints exceed."""

Found = dict[str, dict[str, int]]
"""The column of each signal, for each joint."""


class _Name(NamedTuple):
    """A column's name, taken apart."""

    column: int
    word: str
    rest: tuple[str, ...]
    """The other words and numbers, without those that say nothing."""


def looks_like_a_signal(name: str) -> bool:
    """Whether a column's name speaks of a measured signal."""
    return _take_apart(0, name) is not None or name.lower().startswith("wrench")


def guess_profile(table: BaseTable, joints: Sequence[str] | None, rate: float | None) -> dict[str, Any]:
    """A profile's keys: by words in the header, or else by which column is whose rate of change.

    Args:
        joints: The arm's joints from base to tip, if they are known.
        rate: Rows a second, if the table has no stamps.
    """
    values = table.read(range(table.column_count)).values
    time = None if rate else _time_column(table, values)
    found, named = _by_words(table.header, joints)
    found = found or _by_numbers(values, time, joints)
    if joints and len(found) != len(joints):
        raise InputError(f"the columns seem to be of {len(found)} joints, not {len(joints)}", table.path)
    chosen = {s: [each.get(s) for each in found.values()] for s in JOINT_SIGNALS}
    chosen = {signal: each for signal, each in chosen.items() if any(at is not None for at in each)}
    if wrench := _wrench(table):
        chosen["wrench"] = wrench
    columns = {} if time is None else {"time": _spelt(table, [time])[0]}
    keys: dict[str, Any] = {"joints": list(joints or found)} if joints or named else {}
    keys["columns"] = columns | {signal: _spelt(table, each) for signal, each in chosen.items()}
    return keys | _units(table, values, time, chosen) | ({"rate": rate} if rate else {})


def _spelt(table: BaseTable, columns: Sequence[int | None]) -> list[str | int | None]:
    """Columns as a profile names them. A whole array goes by its own name."""
    header = table.header
    if header and None not in columns and len(whole := table.names(columns)) == 1 < len(columns):  # type: ignore[arg-type]
        return [*whole]
    return [
        header[at] if header and at is not None and header.count(header[at]) == 1 else at for at in columns
    ]


def _time_column(table: BaseTable, values: Array) -> int:
    with np.errstate(invalid="ignore"):
        rising = np.flatnonzero((np.diff(values, axis=0) > 0).sum(axis=0) > 0.9 * (len(values) - 1)).tolist()
    named = [
        at
        for at, name in enumerate(table.header)
        if re.search(r"time|stamp|date|(?<![a-z])t$", split_unit(name)[0], re.I)
    ]
    likely = [at for at in named if at in rising or table.holds_dates(at)]
    likely += [at for at in rising if not (table.header and _take_apart(at, table.header[at]))]
    if not likely:
        raise InputError("no time column: none keeps rising; give the rows' fixed --rate", table.path)
    return likely[0]


def _units(
    table: BaseTable, values: Array, time: int | None, chosen: dict[Signal, list[int | None]]
) -> dict[str, str]:
    """The units that the names and the sizes of the values suggest, where the header states none."""
    names = table.names() if not table.header else table.header
    units = {}
    if time is not None and len(stamps := values[np.isfinite(values[:, time]), time]) > 1:
        step = np.median(np.diff(stamps))
        if (
            step >= 1
            and np.median(stamps) < 1e11
            and not split_unit(names[time])[1]
            and not table.holds_dates(time)
        ):
            units["time_unit"] = "ms" if step < 500 else "us" if step < 500_000 else "ns"
    if (angles := [at for at in chosen.get("position", ()) if at is not None]) and not split_unit(
        names[angles[0]]
    )[1]:
        largest = np.percentile(np.abs(np.nan_to_num(values[:, angles])), 90, axis=0).max()
        if _MOST_RADIANS < largest <= _MOST_DEGREES:
            units["position_unit"] = "deg"
    for at in [at for at in chosen.get("effort", ()) if at is not None][:1]:
        if (
            (name := _take_apart(at, names[at]))
            and not name.word.startswith("eff")
            and not split_unit(names[at])[1]
        ):
            units["effort_unit"] = "A" if name.word.startswith("cur") else "Nm"
    return units


def _wrench(table: BaseTable) -> list[int | None]:
    bare = [name_key(split_unit(name)[0]).replace(".", "_").removeprefix("wrench_") for name in table.header]
    arrays = [match[1] for name in bare if (match := _WRENCH_ARRAY.fullmatch(name))]
    for names in (*_WRENCH_NAMES, *([f"{array}[{index}]" for index in range(6)] for array in arrays)):
        if set(names) <= set(bare):
            return [bare.index(name) for name in names]
    return []


def _take_apart(column: int, name: str) -> _Name | None:
    tokens = [token.lower() for token in _TOKEN.findall(split_unit(name)[0])]
    words = [token for token in tokens if token in _SIGNAL_OF]
    if not words or _OTHER_QUANTITY.intersection(tokens):
        return None
    word = "qdot" if "dot" in tokens else min(words, key=lambda each: each in ("q", "current"))
    return _Name(column, word, tuple(token for token in tokens if token not in (*words, "dot", *_FILLERS)))


def _by_words(header: Sequence[str], joints: Sequence[str] | None) -> tuple[Found, bool]:
    """The columns, and whether the header names the joints and does not just number them."""
    names = [name for column, text in enumerate(header) if (name := _take_apart(column, text))]
    names.sort(key=lambda name: _WORDS[_SIGNAL_OF[name.word]].index(name.word))
    numbered, plain = _numbered(names, header, len(joints or ()))
    named: Found = defaultdict(dict)
    for name in names:
        bare = re.sub(
            rf"(?<![^\W\d_]){name.word}(?![^\W\d_])", "", split_unit(header[name.column])[0], flags=re.I
        )
        named[re.sub(r"^[\W_]+|[\W_]+$", "", bare) or "joint"].setdefault(_SIGNAL_OF[name.word], name.column)
    by_key = {name_key(joint): columns for joint, columns in named.items()}
    if joints and all(name_key(joint) in by_key for joint in joints):
        return {joint: by_key[name_key(joint)] for joint in joints}, True
    named = {joint: each for joint, each in named.items() if "position" in each} or named
    if numbered and (plain or len(numbered) >= len(named) or len(numbered) == len(joints or ())):
        return numbered, False
    return dict(sorted(named.items(), key=lambda item: min(item[1].values()))), True


def _numbered(names: Sequence[_Name], header: Sequence[str], count: int) -> tuple[Found, bool]:
    """For each signal, the best family of columns that differ in a number alone, such as q0 to q6.

    Also whether the first family is plainly the arm's: an array, or names with no further word.
    """
    families: dict[tuple[str, tuple[str, ...]], dict[int, int]] = defaultdict(dict)
    for name in names:
        if at := [index for index, token in enumerate(name.rest) if token.isdecimal()][-1:]:
            others = name.rest[: at[0]] + name.rest[at[0] + 1 :]
            families[name.word, others].setdefault(int(name.rest[at[0]]), name.column)
    found: Found = defaultdict(dict)
    plain = False
    for signal in JOINT_SIGNALS:
        fitting = [
            key for key, each in families.items() if _SIGNAL_OF[key[0]] == signal and len(each) >= count
        ]
        if fitting:
            best = min(
                fitting,
                key=lambda key: (-len(families[key]) if not count else len(families[key]), len(key[1])),
            )
            columns = [families[best][number] for number in sorted(families[best])]
            if not found:
                count = count or len(columns)
                plain = count > 1 and (not best[1] or header[columns[0]].endswith("[0]"))
            for number, column in enumerate(columns[:count], 1):
                found[f"joint{number}"][signal] = column
    return found, plain


def _by_numbers(values: Array, time: int | None, joints: Sequence[str] | None) -> Found:
    """Takes the columns after the time as all positions, then all velocities, then all efforts."""
    first = 0 if time is None else time + 1
    width, stamps = (
        values.shape[1] - first,
        np.arange(len(values), dtype=float) if time is None else values[:, time],
    )
    count = len(joints) if joints else _velocity_offset(stamps, values[:, first:]) or width
    if not 0 < count <= width:
        raise InputError(f"there are only {width} columns after the time")
    signals = JOINT_SIGNALS[: width // count]
    return {f"joint{j + 1}": {s: first + i * count + j for i, s in enumerate(signals)} for j in range(count)}


def _velocity_offset(time: Array, values: Array) -> int | None:
    """How far to the right of a column its rate of change most often stands."""
    sound = (np.abs(values) < 1e3).all(axis=1) & np.isfinite(time)
    if sound.sum() < 30 or values.shape[1] > 256:
        return None
    time, values = time[sound][:5000], values[sound][:5000]
    with np.errstate(invalid="ignore", divide="ignore"):
        rates = (values[10:] - values[:-10]) / (time[10:] - time[:-10])[:, None]
        rates, middles = (_without_outliers(each) for each in (rates, values[5:-5]))
        likeness = np.corrcoef(rates.T, middles.T)[: values.shape[1], values.shape[1] :]
    offsets = Counter(right - left for left, right in np.argwhere(likeness > 0.9).tolist() if right > left)
    return offsets.most_common(1)[0][0] if offsets else None


def _without_outliers(values: Array) -> Array:
    values = np.nan_to_num(values, posinf=0, neginf=0)
    return np.clip(values, *np.percentile(values, [5, 95], axis=0))
