"""Keeps a sourced ROS from replacing the Pinocchio that pip installed with the bench.

ROS's setup puts its folders on ``PYTHONPATH`` and ``LD_LIBRARY_PATH``, which outrank a virtual environment.
``ros-jazzy-pinocchio`` is built for NumPy 1, and its libraries have the same names as the wheel's. Either its
modules or its libraries then crash the import.
"""

import os
import sys
from collections.abc import Sequence
from contextlib import suppress
from importlib.machinery import ModuleSpec, PathFinder
from pathlib import Path

MODULES = ("pinocchio", "eigenpy", "coal", "hppfcl")
LIBRARIES = (
    "boost_",
    "console_bridge",
    "tinyxml",
    "urdfdom",
    "assimp",
    "qhull",
    "octomath",
    "octomap",
    "eigenpy",
    "coal",
    "pinocchio_default",
    "pinocchio_",
)
"""How the names of the wheels' libraries begin. Each comes after those that it links to."""
WHEEL_FOLDER = "cmeel.prefix"
"""These wheels install into one such folder, whose modules are last on `sys.path`."""


class _WheelFinder:
    """An import hook that finds `MODULES` in the wheels, if those are installed."""

    def find_spec(self, name: str, path: Sequence[str] | None, target: object = None) -> ModuleSpec | None:
        if name not in MODULES:
            return None
        for folder in (entry for entry in sys.path if WHEEL_FOLDER in Path(entry).parts):
            if _is_installed(Path(folder)) and (spec := PathFinder.find_spec(name, [folder])):
                _load_shadowed_libraries(Path(folder).parents[1])
                return spec
        return None


def prefer_wheels() -> None:
    """Make later imports of Pinocchio take the wheel. One that a program has already imported stays."""
    if not any(name in sys.modules for name in MODULES):
        sys.meta_path.insert(0, _WheelFinder())


def _is_installed(folder: Path) -> bool:
    """Whether the folder belongs to this environment, and not to one that ``PYTHONPATH`` names."""
    return str(folder) not in os.environ.get("PYTHONPATH", "").split(os.pathsep)


def _load_shadowed_libraries(folder: Path) -> None:
    """Load by path each library that would be found elsewhere. The linker then reuses it by its name."""
    import ctypes

    searched = [Path(entry) for entry in os.environ.get("LD_LIBRARY_PATH", "").split(os.pathsep) if entry]
    for start in LIBRARIES if searched else ():
        for library in sorted(folder.glob(f"lib{start}*.so*")):
            if any(os.access(other / library.name, os.R_OK) for other in searched):
                with suppress(OSError):  # if it is needed, the import that follows says why it failed
                    ctypes.CDLL(str(library))
