"""Expands a xacro file without ROS. Xacro can run code: call this only on a file that the user names."""

import contextlib
import io
import re
from collections.abc import Mapping
from pathlib import Path
from unittest.mock import patch
from xml.sax.saxutils import escape

import xacro
from xacro import substitution_args

from bench.core.errors import InputError
from bench.robots.packages import find_package


def expand_xacro(path: Path, arguments: Mapping[str, object]) -> str:
    """The URDF text that `xacro path name:=value ...` would print."""
    mappings = {
        name: str(value).lower() if isinstance(value, bool) else str(value)
        for name, value in arguments.items()
    }
    missing: dict[str, str] = {}

    found: dict[str, str] = {}

    def find(package: str) -> str:
        folder = find_package(path, package)
        # Often only a mesh or a Gazebo plugin needs the package, so its absence is no error yet.
        found[package] = str(folder) if folder else missing.setdefault(package, f"/missing-package/{package}")
        return found[package]

    # xacro has no hook for $(find), and prints its warnings.
    with (
        patch.object(substitution_args, "_eval_find", find),
        patch.dict(substitution_args._eval_dict, find=find),
        contextlib.redirect_stderr(io.StringIO()),
        contextlib.redirect_stdout(io.StringIO()),
    ):
        try:
            text = _process(str(path.resolve()), mappings)
        except Exception as error:  # the file's own expressions can raise anything
            raise InputError(_explain(error, missing), where=str(path)) from None
    # The text goes into models and reports, which must not tell where this machine keeps its files.
    for package, folder in sorted(found.items(), key=lambda item: -len(item[1])):
        text = re.sub(rf"(file://)?{re.escape(escape(folder))}(?![\w.-])", f"package://{package}", text)
    return text


def _process(filename: str, mappings: dict[str, str]) -> str:
    xacro.init_stacks(filename)
    document = xacro.parse(None, filename)
    robot = document.documentElement
    # Universal Robots' files use an argument in the robot's name before they give its default.
    # Expanding the name last, in an element of its own, lets the default count.
    holder = robot.appendChild(document.createElement("name"))
    holder.setAttribute("value", robot.getAttribute("name"))
    robot.setAttribute("name", "")
    xacro.process_doc(document, mappings)
    robot.setAttribute("name", robot.removeChild(holder).getAttribute("value"))
    return str(robot.toprettyxml(indent="  "))


def _explain(error: Exception, missing: dict[str, str]) -> str:
    cause = " ".join(str(error).split()) or type(error).__name__
    for package, placeholder in missing.items():
        if f"{placeholder}/" in cause:
            return (
                f"xacro needs the package {package!r}: put its folder beside this package, "
                "or source the workspace that holds it"
            )
    return f"xacro failed: {cause} (its arguments go in `xacro_args`, or in --xacro-arg NAME=VALUE)"
