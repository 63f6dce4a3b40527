"""Profiles: how a user's robot and its logs are laid out."""

from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, Field, StrictInt, model_validator

from bench.core.errors import InputError, unknown
from bench.core.files import PathLike
from bench.core.samples import JOINT_SIGNALS
from bench.core.settings import Settings, parse, refusal
from bench.core.yamlfile import read_document
from bench.robots import Robot
from bench.robots.source import RobotSource, XacroArguments, load_from_settings

_BUILT_IN = Path(__file__).with_name("profiles")
_TORQUE_SPELLINGS = ("N·m", "N.m", "N*m", "N m", "N-m", "nm", "N")
MAX_JOINTS = 256
SECONDS_PER = {"s": 1.0, "ms": 1e-3, "us": 1e-6, "ns": 1e-9}


def _distinct(items: list[Any]) -> list[Any]:
    for index, item in enumerate(items):
        if item is not None and item in items[:index]:
            raise refusal(f"{item!r} is listed twice", index)
    return items


Column = Annotated[StrictInt, Field(ge=0)] | Annotated[str, Field(min_length=1)]
ColumnList = Annotated[list[Column | None], Field(min_length=1), AfterValidator(_distinct)]


class Columns(Settings):
    """Where a CSV file keeps each signal: header names, or positions counted from 0."""

    time: Column
    """The stamps."""
    time_unit: Literal["s", "ms", "us", "ns"] | None = None
    """Default: seconds, unless the stamps are dates since 1970 in a finer unit."""
    position: ColumnList | None = None
    """One column for each joint, in the order of `joints`; null for a joint that lacks the signal."""
    velocity: ColumnList | None = None
    """As for position."""
    effort: ColumnList | None = None
    """As for position."""
    wrench: Annotated[ColumnList, Field(min_length=6, max_length=6)] | None = None
    """The columns of fx, fy, fz, tx, ty and tz."""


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

    version: Literal[1] = 1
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
    """The joints to watch; others in the log are ignored. Default: the robot's, or else the log's."""
    effort_unit: Literal["Nm", "A", "other"] | None = None
    """Nm for torque (N on a prismatic joint), A for motor current, or other. A model refuses another unit."""
    topics: Topics = Topics()
    """For bags, their exports and live nodes."""
    wrench: Wrench = Wrench()
    """The force/torque sensor's conventions."""
    columns: Columns | None = None
    """For CSV files whose header is not one of the known kinds."""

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
        lists = {signal: listed for signal in JOINT_SIGNALS if (listed := getattr(self.columns, signal))}
        if not lists and not self.columns.wrench:
            raise refusal("give the columns of position, velocity, effort or wrench", "columns")
        if lists and not (self.joints or self.robot):
            raise refusal("name the joints that these columns belong to, with `joints` or `robot`", "columns")
        for signal, listed in lists.items():
            if self.joints and len(listed) != len(self.joints):
                raise refusal(f"{len(listed)} columns for {len(self.joints)} joints", "columns", signal)
        return self

    def load_robot(self) -> Robot | None:
        """Read the robot's file, if the profile names one."""
        return load_from_settings(self.robot, self.tip, self.joints, self.xacro_args) if self.robot else None

    def portable(self) -> dict[str, Any]:
        """The profile as JSON, without the robot's file: for a model to keep, and for `load_profile`."""
        return self.model_dump(mode="json", exclude={"robot", "xacro_args"}, exclude_defaults=True)


def builtin_profiles() -> list[str]:
    """The names that `load_profile` takes in place of a path."""
    return sorted(path.stem for path in _BUILT_IN.glob("*.yaml"))


def load_profile(source: Profile | PathLike | dict[str, Any] | None) -> Profile:
    """A profile from a file, a built-in name or plain data. Where it has a robot, it has `joints`."""
    if source is None or isinstance(source, dict):
        return _with_joints(parse(Profile, source or {}))
    if isinstance(source, Profile):
        return source if source.joints else _with_joints(source)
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
    if robot is None or profile.joints:
        return profile
    return parse(Profile, {**profile.model_dump(), "joints": list(robot.joints)})
