"""Guesses the columns of a CSV log of no known kind. Only ``bench init`` uses it, for a person to check."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence

import numpy as np

from bench.core.errors import InputError
from bench.core.samples import JOINT_SIGNALS, WRENCH_AXES, Array
from bench.core.tables import Table, name_key

_WORDS = {
    "position": ("position", "positions", "pos", "q", "angle", "theta"),
    "velocity": ("velocity", "velocities", "vel", "qd", "dq", "qdot", "speed"),
    "effort": ("effort", "efforts", "eff", "tau", "torque", "torques", "current", "currents"),
}
_SIGNAL_OF = {word: signal for signal, words in _WORDS.items() for word in words}
_WORD = re.compile(rf"(?<![a-z])({'|'.join(_SIGNAL_OF)})(?![a-z])", re.IGNORECASE)
_OTHER_COLUMN = re.compile(r"target|desired|command|cmd|ref|tcp|(?<![a-z])[xyz](?![a-z])", re.IGNORECASE)


def guess_columns(table: Table, joints: Sequence[str] | None = None) -> tuple[list[str], dict[str, object]]:
    """The joints, and a profile's ``columns``: by words in the header, or else by which column is whose rate.

    Args:
        joints: The arm's joints from base to tip, if they are known.
    """
    values = table.read(range(len(table.layout.columns))).values
    time = _time_column(table, values)
    found = _by_words(table.header, joints) or _by_numbers(values, time, joints)
    if joints and len(found) != len(joints):
        raise InputError(f"the columns seem to be of {len(found)} joints, not {len(joints)}", table.path)

    def spelt(column: int | None) -> str | int | None:
        name = table.header[column] if table.header and column is not None else ""
        return name if name and table.header.count(name) == 1 else column

    columns: dict[str, object] = {"time": spelt(time)}
    for signal in JOINT_SIGNALS:
        if any(signal in each for each in found.values()):
            columns[signal] = [spelt(each.get(signal)) for each in found.values()]
    if None not in (wrench := [table.find(axis) for axis in WRENCH_AXES]):
        columns["wrench"] = [spelt(column) for column in wrench]
    return list(joints or found), columns


def _time_column(table: Table, values: Array) -> int:
    with np.errstate(invalid="ignore"):
        rising = np.flatnonzero((np.diff(values, axis=0) > 0).sum(axis=0) > 0.9 * (len(values) - 1)).tolist()
    if not rising:
        raise InputError("no time column: none holds numbers that keep rising", table.path)
    named = (
        c for c in rising if table.header and re.search("time|stamp|^t$", table.header[c], re.IGNORECASE)
    )
    return next(named, rising[0])


def _by_words(header: Sequence[str], joints: Sequence[str] | None) -> dict[str, dict[str, int]]:
    found: dict[str, dict[str, int]] = defaultdict(dict)
    for column, name in enumerate(header):
        bare = re.sub(r"\s*[(\[][^\d]*[)\]]$", "", name)  # without its unit
        if (word := _WORD.search(bare)) and not _OTHER_COLUMN.search(bare):
            rest = re.sub(r"^[\W_]+|[\W_]+$", "", bare[: word.start()] + bare[word.end() :])
            joint = f"joint{rest}" if rest.isdigit() or not rest else rest
            found[joint].setdefault(_SIGNAL_OF[word[0].lower()], column)
    by_key = {name_key(joint): columns for joint, columns in found.items()}
    if joints and all(name_key(joint) in by_key for joint in joints):
        return {joint: by_key[name_key(joint)] for joint in joints}
    return found


def _by_numbers(values: Array, time: int, joints: Sequence[str] | None) -> dict[str, dict[str, int]]:
    """Takes the columns after the time as all positions, then all velocities, then all efforts."""
    first, width = time + 1, values.shape[1] - time - 1
    count = len(joints) if joints else _velocity_offset(values[:, time], values[:, first:]) or width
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
