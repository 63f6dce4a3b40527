"""Drafting a scenario for a user's robot, or a profile for a user's log."""

import json
import os
import re
import shlex
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from bench.core.display import listed
from bench.core.errors import InputError, in_file
from bench.core.files import PathLike, write_text
from bench.core.outputs import check_output
from bench.logs import open_log
from bench.logs.log import table_of
from bench.logs.profile import Profile
from bench.logs.tables.dialect import UnknownColumnsError
from bench.logs.tables.guessing import guess_profile
from bench.logs.tables.known import numbered_joints
from bench.robots import Robot, builtin_robots, load_robot

__all__ = ["init"]

_NO_ROBOT = "# robot: arm.urdf # relative to this file; effort is then checked against dynamics"
_GUESSING_ROWS = 5000
_UNITS = (
    ("position_unit", "deg", "if positions are not in rad or m; for encoder counts, use `scale`"),
    ("time_unit", "ms", "if the stamps are not in seconds"),
)
_SCENARIO = """\
# One encoder jumps by {size} while the arm moves: is it named, and how soon?
# Run it with: {command}
version: 1
kind: motion
{robot}
seed: 1
duration: 10 # seconds of each episode
rate: 500 # Hz, of the controller and the sensors
episodes: 1 # each has its own motion and noise
trajectory: {{kind: random}} # or waypoints, cartesian, recorded
record: false # true saves each episode as a ROS 2 bag

# The joints are {joints}.
# 'bench list' shows every kind of fault. The signals are position, velocity, effort and wrench.
faults:
  - {{kind: bias, signal: position, joints: [{joint}], size: 5e-3, start: 4}}

# The run exits 1 unless all of these hold.
expect:
  isolation_rate: {{min: 1}} # the share of faults first reported on exactly their joints
  detection_delay: {{max: 0.05}} # seconds
  false_alarms: {{max: 0}}

# To repeat the run for several values of any key:
# sweep:
#   faults.0.size: [2e-3, 5e-3, 2e-2]
"""


@dataclass(frozen=True)
class Draft:
    """A file that `init` wrote: a ``scenario`` or a ``profile``, and the command that uses it."""

    kind: str
    path: Path
    command: str


def init(
    source: PathLike,
    out: PathLike | None = None,
    robot: PathLike | None = None,
    tip: str | None = None,
    xacro_args: Mapping[str, str] | None = None,
    rate: float | None = None,
    force: bool = False,
) -> Draft:
    """Write a commented scenario for a robot, or a commented profile for a log.

    Args:
        source: A URDF or xacro file, a built-in robot, or a log.
        out: Default: ``NAME.yaml`` or ``NAME.profile.yaml`` in the current folder.
        robot: The robot that a log is of.
        tip: The robot's tool link, where several could be meant.
        rate: Rows a second, for a log without stamps.
        force: Replace ``out`` if it exists.
    """
    is_robot = str(source).lower() in builtin_robots() or Path(source).suffix.lower() in (
        ".urdf",
        ".xacro",
        ".xml",
    )
    name = Path(source).resolve().name.partition(".")[0] or "arm"
    path = Path(out or f"{name}{'' if is_robot else '.profile'}.yaml")
    check_output(path, [source, robot], force)
    if is_robot and robot:
        raise InputError("the source is a robot already; this option is for a log", "--robot")
    robot = source if is_robot else robot
    arm = load_robot(str(robot), tip, None, xacro_args) if robot else None
    robot_lines = _robot_lines(robot, arm, xacro_args, path) if robot and arm else _NO_ROBOT
    if is_robot and arm:
        try:
            arm.require_mass()
        except InputError as error:
            raise InputError(error.message, source) from None
        draft = Draft("scenario", path, shlex.join(["bench", "run", str(path)]))
        write_text(path, _scenario(arm, robot_lines, draft.command))
    else:
        draft = Draft("profile", path, shlex.join(["bench", "check", str(source), "--profile", str(path)]))
        write_text(path, _profile(Path(source), arm, robot_lines, draft.command, rate))
    return draft


def _robot_lines(source: PathLike, arm: Robot, xacro_args: Mapping[str, str] | None, out: Path) -> str:
    if str(source).lower() in builtin_robots():
        lines = [f"robot: {source} # built in; or the path of a URDF or xacro file"]
    else:
        relative = os.path.relpath(Path(source).resolve(), out.parent.resolve())
        lines = [f"robot: {_yaml(relative)} # relative to this file"]
    lines.append(f"tip: {_yaml(arm.tip)} # the tool link")
    return "\n".join(lines + [f"xacro_args: {_yaml(dict(xacro_args or {}))}"] * bool(xacro_args))


def _scenario(arm: Robot, robot_lines: str, command: str) -> str:
    middle = (len(arm.joints) - 1) // 2
    return _SCENARIO.format(
        size="5 mm" if arm.types[middle] == "prismatic" else "5 mrad",
        command=_one_line(command),
        robot=robot_lines,
        joints=", ".join(map(_yaml, arm.joints)),
        joint=_yaml(arm.joints[middle]),
    )


def _profile(path: Path, arm: Robot | None, robot_lines: str, command: str, rate: float | None) -> str:
    joints, guessed = list(arm.joints) if arm else None, {}
    try:
        log = open_log(path, {"joints": joints, "rate": rate})
    except UnknownColumnsError:
        with in_file(path):
            guessed = guess_profile(next(table_of(path, Profile())[0]()).head(_GUESSING_ROWS), joints, rate)
        log = open_log(path, guessed)
    first = next(log.blocks(), None)
    signals = first.signals if first is not None else {}
    lines = ["# How to read logs like this one. Try it with:", f"#   {_one_line(command)}"]
    lines += ["version: 2", robot_lines]
    if log.joints and not arm and log.joints == numbered_joints(len(log.joints)) and not log.source.topics:
        lines.append(
            f"# joints: {_yaml(list(log.joints))} # the default; with a robot, its joints from base to tip"
        )
    elif log.joints:
        lines.append(f"joints: {_yaml(list(log.joints))} # others are ignored")
    if "effort" in signals:
        unit = f"effort_unit: {log.effort_unit}" if log.effort_unit else "# effort_unit: Nm"
        lines.append(f"{unit} # Nm, A (motor current) or other; a model then refuses logs in another unit")
    for key, example, meaning in _UNITS if guessed else ():
        lines.append(
            f"{key}: {guessed[key]} # GUESSED from the values"
            if key in guessed
            else f"# {key}: {example} # {meaning}"
        )
    if rate:
        lines.append(f"rate: {rate:g} # rows a second, where there are no stamps")
    if log.source.topics:
        lines += ["topics:", *(f"  {stream}: {_yaml(topic)}" for stream, topic in log.source.topics.items())]
    if "wrench" in signals or "wrench" in log.source.topics:
        lines.append("wrench:")
        lines.append("  sign: 1 # 1: what the environment applies to the tool; -1: what the tool applies")
        lines.append(
            f"  # frame: {_yaml(log.wrench_frame or 'tool0')} # overrides the frame that the log names"
        )
    if guessed:
        lines.append(
            "columns: # GUESSED, so check them: names of columns or arrays, or positions counted from 0"
        )
        lines += [f"  {key}: {_yaml(columns)}" for key, columns in guessed["columns"].items()]
    if log.source.unread:
        lines.append(f"# Not read: {_one_line(listed(log.source.unread))}")
    return "\n".join(lines) + "\n"


def _yaml(value: Any) -> str:
    """A value on one line, quoted only where YAML would read it otherwise."""
    if isinstance(value, list):
        return f"[{', '.join(map(_yaml, value))}]"
    word = isinstance(value, str) and re.fullmatch(r"(\.\./|/|[^\W\d])[\w./-]*", value)
    return value if word and value.lower() not in ("true", "false", "null") else json.dumps(value)


def _one_line(text: str) -> str:
    return "".join(character if character.isprintable() else " " for character in text)
