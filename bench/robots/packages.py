"""Finds a ROS package without ROS."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

_PACKAGE_NAME = re.compile(rb"<name>\s*(.*?)\s*</name>")


def find_package(path: Path, package: str) -> Path | None:
    """The folder of the package that the file at `path` names, if there is one."""
    return next((folder for folder in _candidates(path, package) if _holds(folder, package)), None)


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
