"""The window of ``--gui``."""

import shutil
import subprocess
import sys

import pytest

from bench.core.errors import InputError
from bench.robots import load_robot
from bench.sim.window import Window

WATCHED = """
from bench.experiments.motion import MotionSetup
from bench.experiments.motion.episode import Episode
stage = MotionSetup(robot="scara").stage(1)
with Episode(stage, 0, 1, gui=True) as episode:
    last = [block.measured for block in episode.blocks(50)][-1]
print((last.effort == stage.simulate(0, 1).effort[50:]).all())
"""


@pytest.mark.skipif(not shutil.which("xvfb-run"), reason="needs xvfb-run for a display")
def test_watching_changes_nothing_and_prints_nothing():
    command = ["xvfb-run", "-a", "-s", "-screen 0 640x480x24 -nolisten tcp", sys.executable, "-c", WATCHED]
    assert subprocess.run(command, capture_output=True, text=True, check=True).stdout == "True\n"


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux can lack a display")
def test_a_window_without_a_display_is_refused(monkeypatch):
    monkeypatch.delenv("DISPLAY", raising=False)
    with pytest.raises(InputError, match="needs a display"):
        Window(load_robot("scara"))
