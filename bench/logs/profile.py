"""Profiles: how a user's robot and its logs are laid out."""

import re
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, Field, StrictInt, model_validator

from bench.core.errors import InputError, unknown
from bench.core.files import PathLike
from bench.core.samples import SIGNALS, WRENCH_AXES, Signal
from bench.core.settings import Settings, parse, refusal
from bench.core.units import Unit
from bench.core.yamlfile import read_document
from bench.logs.units import METRES_PER
from bench.robots import Robot
from bench.robots.source import RobotSource, XacroArguments, load_from_settings

_BUILT_IN = Path(__file__).with_name("profiles")
_TORQUE_SPELLINGS = ("N·m", "N.m", "N*m", "N m", "N-m", "nm", "N")
MAX_JOINTS = 256
ARRAY_PART = re.compile(r"(.+)\[(\d*):(\d*)\]")
"""Some columns of an array, as in ``q[0:6]``. As in Python, the second number is the first one left out."""


def _distinct(items: list[Any]) -> list[Any]:
    for index, item in enumerate(items):
        if item is not None and item in items[:index]:
            raise refusal(f"{item!r} is listed twice", index)
    return items


Column = Annotated[StrictInt, Field(ge=0)] | Annotated[str, Field(min_length=1)]
ColumnList = Annotated[list[Column | None], Field(min_length=1), AfterValidator(_distinct)]


TimeUnit = Literal["s", "ms", "us", "ns"]
PositionUnit = Literal["rad", "mrad", "deg", "rev", "m", "cm", "mm"]


class Columns(Settings):
    """Where a file keeps each signal: names of columns or arrays, or positions counted from 0."""

    time: Column | None = None
    """The stamps. Without them, give the profile's `rate`."""
    time_unit: TimeUnit | None = None
    """As the profile's own `time_unit`, but it outranks a unit in the header."""
    position: ColumnList | None = None
    """A column for each of `joints`, null where one lacks the signal; or an array, such as q or q[0:6]."""
    velocity: ColumnList | None = None
    """As for position."""
    effort: ColumnList | None = None
    """As for position."""
    wrench: ColumnList | None = None
    """The columns of fx, fy, fz, tx, ty and tz; or their array."""


class PerSignal(Settings):
    """A number for each signal: one for all its channels, or a list with one for each."""

    position: float | list[float] | None = None
    """A list is in the order of `joints`."""
    velocity: float | list[float] | None = None
    """As for position, from which it does not follow."""
    effort: float | list[float] | None = None
    """As for position."""
    wrench: float | list[float] | None = None
    """A list is in the order fx, fy, fz, tx, ty, tz."""


class Topics(Settings):
    """The topics to read. In a bag, a relative name also matches inside a namespace."""

    joint_states: str | None = None
    """A sensor_msgs/JointState topic. Default: joint_states, or a bag's only topic of measured joints."""
    wrench: str | None = None
    """A geometry_msgs/WrenchStamped topic. Default: wrench, or a bag's only topic of that type."""


class Wrench(Settings):
    """How the force/torque sensor reports."""

    frame: str | None = None
    """The link in whose axes it is given. It overrides the messages' frame_id."""
    sign: Literal[1, -1] = 1
    """1 if it is what the environment applies to the tool, -1 if it is what the tool applies."""


class Profile(Settings):
    """A robot and its logs. Every key is optional."""

    version: Literal[1, 2] = 2
    """The version of this file format."""
    robot: RobotSource | None = None
    """A built-in robot, or the path of a URDF or xacro file. The dynamics checks need it."""
    tip: str | None = None
    """The tool link. Needed only where several links could be meant."""
    xacro_args: XacroArguments = Field(default_factory=dict)
    """Values for the arguments of a xacro file."""
    joints: (
        Annotated[list[str], Field(min_length=1, max_length=MAX_JOINTS), AfterValidator(_distinct)] | None
    ) = None
    """The joints to watch; others in the log are ignored. Default: the robot's, the log's, or joint1 on."""
    effort_unit: Literal["Nm", "A", "other"] | None = None
    """Nm for torque (N on a prismatic joint), A for motor current, or other. A model refuses another unit."""
    position_unit: PositionUnit | list[PositionUnit] | None = None
    """The unit of positions, and per second of velocities: one, or one for each joint. Default: rad and m."""
    scale: PerSignal = PerSignal()
    """Multiplies the logged values: for encoder counts, a gear ratio, or -1 for a reversed joint."""
    offset: PerSignal = PerSignal()
    """Is added after scaling, in SI units: for an encoder whose zero is not the URDF's."""
    time_unit: TimeUnit | None = None
    """The unit of a table's stamps. Default: its header's, or seconds unless they are dates since 1970."""
    rate: Annotated[float | None, Field(ge=1e-3, le=1e6), Unit("Hz")] = None
    """Rows a second, for a table or arrays without stamps."""
    ignore: list[Signal] = Field(default_factory=list)
    """Signals to leave out on purpose."""
    topics: Topics = Topics()
    """For bags, their exports and live nodes."""
    wrench: Wrench = Wrench()
    """The force/torque sensor's conventions."""
    columns: Columns | None = None
    """For tables and arrays whose names are not of a known kind."""

    @model_validator(mode="before")
    @classmethod
    def _spell_torque_one_way(cls, data: Any) -> Any:
        if isinstance(data, dict) and data.get("effort_unit") in _TORQUE_SPELLINGS:
            return {**data, "effort_unit": "Nm"}
        return data

    @model_validator(mode="after")
    def _match_columns_to_joints(self) -> Self:
        if self.columns is None:
            return self
        if not any(getattr(self.columns, signal) for signal in SIGNALS):
            raise refusal("give the columns of position, velocity, effort or wrench", "columns")
        if self.columns.time is None and self.rate is None:
            raise refusal("the key 'time' is required, unless the profile gives a `rate`", "columns")
        for signal in SIGNALS:
            listed = getattr(self.columns, signal)
            # Only the file can tell how many columns an array has.
            if listed and not _may_name_arrays(listed) and (self.joints or signal == "wrench"):
                self._check_count(listed, signal, "columns", "columns", signal)
        return self

    @model_validator(mode="after")
    def _match_conversions_to_joints(self) -> Self:
        self._check_count(self.position_unit, "position", "units", "position_unit")
        for signal in SIGNALS:
            scale = getattr(self.scale, signal)
            if scale == 0 or (isinstance(scale, list) and 0 in scale):
                raise refusal("a scale cannot be 0; to leave a signal out, use `ignore`", "scale", signal)
            self._check_count(scale, signal, "numbers", "scale", signal)
            self._check_count(getattr(self.offset, signal), signal, "numbers", "offset", signal)
        return self

    def _check_count(self, listed: object, signal: Signal, what: str, *key: str) -> None:
        if not isinstance(listed, list):
            return
        channels, noun = (WRENCH_AXES, "axes") if signal == "wrench" else (self.joints, "joints")
        if not channels and not self.robot:
            raise refusal(f"name the joints that these {what} belong to, with `joints` or `robot`", key[0])
        if channels and len(listed) != len(channels):
            raise refusal(f"{len(listed)} {what} for {len(channels)} {noun}", *key)

    def load_robot(self) -> Robot | None:
        """Read the robot's file, if the profile names one."""
        return load_from_settings(self.robot, self.tip, self.joints, self.xacro_args) if self.robot else None

    def portable(self) -> dict[str, Any]:
        """The profile as JSON, without the robot's file: for a model to keep, and for `load_profile`."""
        return self.model_dump(mode="json", exclude={"robot", "xacro_args"}, exclude_defaults=True)


def _may_name_arrays(columns: list[Column | None]) -> bool:
    names = [column for column in columns if isinstance(column, str)]
    return len(names) == len(columns) == 1 or any(ARRAY_PART.fullmatch(name) for name in names)


def builtin_profiles() -> list[str]:
    """The names that `load_profile` takes in place of a path."""
    return sorted(path.stem for path in _BUILT_IN.glob("*.yaml"))


def load_profile(source: Profile | PathLike | dict[str, Any] | None) -> Profile:
    """A profile from a file, a built-in name or plain data. Where it has a robot, it has `joints`."""
    if source is None or isinstance(source, dict):
        return _with_joints(parse(Profile, source or {}))
    if isinstance(source, Profile):
        return source if source.joints and not isinstance(source.position_unit, str) else _with_joints(source)
    path = Path(source)
    if str(source) in builtin_profiles():
        path = _BUILT_IN / f"{source}.yaml"
    elif str(source).isidentifier() and not path.exists():
        raise InputError(f"{unknown('profile', str(source), builtin_profiles())}, or give a file's path")
    document = read_document(path)
    with document.locating_errors():
        return _with_joints(parse(Profile, document.data, path.parent))


def _with_joints(profile: Profile) -> Profile:
    robot = profile.load_robot()
    if robot is None:
        return profile
    filled: dict[str, Any] = {"joints": profile.joints or list(robot.joints)}
    if isinstance(unit := profile.position_unit, str):
        # Degrees say nothing of a slide, nor millimetres of a hinge. A model keeps no robot to tell by.
        slides = [robot.types[robot.joints.index(joint)] == "prismatic" for joint in filled["joints"]]
        filled["position_unit"] = [
            unit if slide == (unit in METRES_PER) else "m" if slide else "rad" for slide in slides
        ]
    return parse(Profile, profile.model_dump() | filled)
