"""How scenario and profile files name a robot."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator, Field, ValidationInfo

from bench.core.errors import InputError
from bench.core.settings import Settings, resolve
from bench.robots.robot import Robot, builtin_robots, load_robot


def _resolve_unless_a_name(value: str, info: ValidationInfo) -> str:
    if value.lower() in builtin_robots():
        return value.lower()
    path = resolve(Path(value), info)
    # A bare word that is no file is a misspelt name, and `load_robot` will offer the right ones.
    return value if value.isidentifier() and not path.is_file() else str(path)


RobotSource = Annotated[str, Field(min_length=1), AfterValidator(_resolve_unless_a_name)]
"""A built-in robot's name, or the path of a URDF, xacro or twin file, relative to the file that names it."""

XacroArguments = dict[str, str | bool | int | float]


def parse_xacro_arguments(words: Sequence[str]) -> dict[str, str]:
    """The values of a command's `--xacro-arg NAME=VALUE` options. ROS's `NAME:=VALUE` works too."""
    arguments = {}
    for word in words:
        name, equals, value = word.partition("=")
        if not equals:
            raise InputError(f"--xacro-arg needs the form NAME=VALUE, not {word!r}")
        arguments[name.removesuffix(":")] = value
    return arguments


def load_from_settings(
    robot: str,
    tip: str | None = None,
    joints: Sequence[str] | None = None,
    xacro_args: Mapping[str, object] | None = None,
) -> Robot:
    """`load_robot` for a file with these keys: every error is attributed to one of them."""
    try:
        return load_robot(robot, tip, joints, xacro_args)
    except InputError as error:
        if error.key:
            raise
        raise InputError(str(error), key=("robot",)) from None


class RobotSettings(Settings):
    """The keys that choose an arm, for a scenario kind to inherit."""

    robot: RobotSource
    """A built-in robot, or the path of a URDF, xacro or twin file."""
    tip: str | None = None
    """The tool link. Needed only where several links could be meant."""
    joints: list[str] | None = None
    """The joints that move; others are locked. Default: all between the base and the tip."""
    xacro_args: XacroArguments = Field(default_factory=dict)
    """Values for the arguments of a xacro file."""

    def load_robot(self) -> Robot:
        """Read the robot's file."""
        return load_from_settings(self.robot, self.tip, self.joints, self.xacro_args)
