"""The bench beside a sourced ROS whose own Pinocchio cannot be used."""

import os
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest

from bench.core.wheel_libraries import MODULES, WHEEL_FOLDER

WHEEL = Path(find_spec("pinocchio").origin).parents[3]
pytestmark = pytest.mark.skipif(WHEEL_FOLDER not in WHEEL.parts, reason="Pinocchio is not pip's wheel")


def test_neither_the_modules_nor_the_libraries_of_ros_are_used(tmp_path):
    for name in MODULES:
        (tmp_path / f"{name}.py").write_text("raise ImportError('built for NumPy 1')")
    for name in ("eigenpy", "coal", "octomap", "urdfdom", "pinocchio"):
        for library in WHEEL.glob(f"lib{name}*.so*"):
            (tmp_path / library.name).write_bytes(b"another build")

    def run(code, **paths):
        return subprocess.run(
            [sys.executable, "-c", code], env=os.environ | paths, capture_output=True, text=True
        )

    assert "NumPy 1" in run("import pinocchio", PYTHONPATH=str(tmp_path)).stderr
    assert str(tmp_path) in run("import pinocchio", LD_LIBRARY_PATH=str(tmp_path)).stderr
    code = "import bench, coal, pinocchio; print(pinocchio.buildSampleModelManipulator().nq)"
    done = run(code, PYTHONPATH=str(tmp_path), LD_LIBRARY_PATH=str(tmp_path))
    assert done.stdout == "6\n", done.stderr
