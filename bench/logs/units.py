"""The units in which logs come, and their conversion to SI."""

import math
import re
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from bench.core.samples import WRENCH_AXES, Array, Signal

if TYPE_CHECKING:
    from bench.logs.profile import Profile

SECONDS_PER = {"s": 1.0, "ms": 1e-3, "us": 1e-6, "ns": 1e-9}
RADIANS_PER = {"rad": 1.0, "mrad": 1e-3, "deg": math.pi / 180, "rev": math.tau}
METRES_PER = {"m": 1.0, "cm": 1e-2, "mm": 1e-3}
_POSITION = RADIANS_PER | METRES_PER
_FORCE_OR_TORQUE = {
    "n": 1.0,
    "kn": 1e3,
    "nm": 1.0,
    "mnm": 1e-3,
    "nmm": 1e-3,
    "ncm": 1e-2,
    "lbf": 4.4482216152605,
}
_AMPERES_PER = {"a": 1.0, "ma": 1e-3}
_SI_PER: dict[str, dict[str, float]] = {
    "time": SECONDS_PER,
    "position": _POSITION,
    "velocity": {f"{unit}/s": factor for unit, factor in _POSITION.items()}
    | {"rpm": math.tau / 60}
    | RADIANS_PER,
    "effort": _FORCE_OR_TORQUE | _AMPERES_PER,
    "wrench": _FORCE_OR_TORQUE,
}
_SPELLINGS = {
    r"[\s·⋅.*_-]": "",
    r"°|degrees?": "deg",
    r"radians?": "rad",
    r"amp(ere)?s?": "a",
    r"met(re|er)s?": "m",
    r"sec(ond)?s?": "s",
    r"^milli": "m",
    r"^(micro|µ|μ)": "u",
    r"^nano": "n",
}
_BRACKETED = re.compile(r"(.+?)\s*[(\[]\s*([^\d\s()\[\]][^()\[\]]*)[)\]]")
_ANGLE_AT_END = re.compile(r"(.+)_(deg|rad)", re.IGNORECASE)
_FULL_WIDTH = str.maketrans("（）［］", "()[]")

Stated = Mapping[tuple[Signal, str], float]
"""The SI value of one logged unit, for each signal and channel whose unit the file itself states."""


def split_unit(name: str) -> tuple[str, str]:
    """A column's name without the unit at its end, and that unit or "".

    >>> split_unit("elbow.position [deg]"), split_unit("q[0]")
    (('elbow.position', 'deg'), ('q[0]', ''))
    """
    match = _BRACKETED.fullmatch(name.translate(_FULL_WIDTH)) or _ANGLE_AT_END.fullmatch(name)
    return (match[1], match[2].strip()) if match else (name, "")


def si_per(unit: str, quantity: str) -> float | None:
    """The SI value of one ``unit`` of time or of a signal, or None if it is no such unit."""
    return _SI_PER[quantity].get(_spelt_plainly(unit))


def known_units(quantity: str) -> list[str]:
    """The units that `si_per` knows."""
    return list(_SI_PER[quantity])


def effort_unit_of(unit: str) -> str:
    """A profile's ``effort_unit`` for effort in this unit, once it is converted."""
    unit = _spelt_plainly(unit)
    return "A" if unit in _AMPERES_PER else "Nm" if unit in _FORCE_OR_TORQUE else "other"


def _spelt_plainly(unit: str) -> str:
    unit = unit.lower()
    for spelling, plain in _SPELLINGS.items():
        unit = re.sub(spelling, plain, unit)
    return unit


class Conversion:
    """SI value = logged value × unit × scale + offset. A unit that the file states outranks the profile's."""

    def __init__(self, profile: "Profile", stated: Stated | None = None) -> None:
        self._profile, self._stated = profile, stated or {}
        said = profile.position_unit or any(value for _, value in (*profile.scale, *profile.offset))
        self.is_identity = not (said or self._stated or profile.wrench.sign != 1)
        self._lines: dict[tuple[Signal, tuple[str, ...]], tuple[Array, Array] | None] = {}

    def to_si(self, signal: Signal, channels: tuple[str, ...], values: Array) -> Array:
        """Logged values (N, channels) in SI units. They are not copied if they are in SI units already."""
        line = self._line(signal, channels)
        with np.errstate(over="ignore", invalid="ignore"):  # Corrupt rows stay corrupt.
            return values if line is None else values * line[0] + line[1]

    def from_si(self, signal: Signal, channels: tuple[str, ...], values: Array) -> Array:
        """The inverse of `to_si`."""
        line = self._line(signal, channels)
        with np.errstate(over="ignore", invalid="ignore"):
            return values if line is None else (values - line[1]) / line[0]

    def _line(self, signal: Signal, channels: tuple[str, ...]) -> tuple[Array, Array] | None:
        if (key := (signal, channels)) not in self._lines:
            slope = np.array([self._slope(signal, channel) for channel in channels])
            offsets = getattr(self._profile.offset, signal)
            offset = np.array([self._pick(offsets, signal, channel, 0.0) for channel in channels])
            self._lines[key] = (slope, offset) if (slope != 1).any() or offset.any() else None
        return self._lines[key]

    def _slope(self, signal: Signal, channel: str) -> float:
        profile, unit = self._profile, 1.0
        if signal in ("position", "velocity"):
            unit = _POSITION[self._pick(profile.position_unit, signal, channel, "rad")]
        scale = self._pick(getattr(profile.scale, signal), signal, channel, 1.0)
        sign = profile.wrench.sign if signal == "wrench" else 1
        return self._stated.get((signal, channel), unit) * scale * sign

    def _pick(self, setting: Any, signal: Signal, channel: str, default: Any) -> Any:
        """One channel's value of a setting that holds one value for all, or a list with one for each."""
        if not isinstance(setting, list):
            return default if setting is None else setting
        names: Sequence[str] = WRENCH_AXES if signal == "wrench" else self._profile.joints or ()
        return setting[names.index(channel)] if channel in names else default
