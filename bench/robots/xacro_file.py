"""Expands a xacro file without ROS. Xacro can run code: call this only on a file that the user names."""

import contextlib
import io
import os
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from unittest.mock import patch

import xacro
from xacro import substitution_args

from bench.core.errors import InputError

_PACKAGE_NAME = re.compile(rb"<name>\s*(.*?)\s*</name>")


def expand_xacro(path: Path, arguments: Mapping[str, object]) -> str:
    """The URDF text that `xacro path name:=value ...` would print."""
    mappings = {
        name: str(value).lower() if isinstance(value, bool) else str(value)
        for name, value in arguments.items()
    }
    missing: dict[str, str] = {}

    def find(package: str) -> str:
        folder = next((folder for folder in _candidates(path, package) if _holds(folder, package)), None)
        # Often only a mesh or a Gazebo plugin needs the package, so its absence is no error yet.
        return str(folder) if folder else missing.setdefault(package, f"/missing-package/{package}")

    # xacro has no hook for $(find), and prints its warnings.
    with (
        patch.object(substitution_args, "_eval_find", find),
        patch.dict(substitution_args._eval_dict, find=find),
        contextlib.redirect_stderr(io.StringIO()),
        contextlib.redirect_stdout(io.StringIO()),
    ):
        try:
            return _process(str(path.resolve()), mappings)
        except Exception as error:  # the file's own expressions can raise anything
            raise InputError(_explain(error, missing), where=str(path)) from None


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


def _candidates(path: Path, package: str) -> Iterator[Path]:
    """Folders around the file first, since they match it best; then those of a sourced ROS workspace."""
    for folder in path.resolve().parents:
        yield folder
        yield folder / package
    for variable, below in (("AMENT_PREFIX_PATH", "share"), ("ROS_PACKAGE_PATH", "")):
        for prefix in filter(None, os.environ.get(variable, "").split(os.pathsep)):
            yield Path(prefix, below, package)


def _holds(folder: Path, package: str) -> bool:
    manifest = folder / "package.xml"
    if manifest.is_file() and (name := _PACKAGE_NAME.search(manifest.read_bytes())):
        return name[1] == package.encode()
    return folder.name == package and folder.is_dir()
