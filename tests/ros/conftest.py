"""These tests run the nodes as separate processes on real rclpy and DDS: see `make test-ros`."""

import os
import socket
from importlib.util import find_spec

import pytest

from bench.diagnosis.calibration import calibrate
from bench.experiments.motion import MotionSetup

# Without this, an int in a float64 field is corrupted silently.
os.environ["ROS_PYTHON_CHECK_FIELDS"] = "1"


def pytest_configure():
    if not find_spec("rclpy") or not find_spec("bench_ros"):
        raise pytest.UsageError("tests/ros needs rclpy and bench_ros: run `make test-ros`")
    if [name for _, name in socket.if_nameindex()] != ["lo"]:
        raise pytest.UsageError("tests/ros publishes joint states: run it through ros2_ws/isolated")


@pytest.fixture
def graph(tmp_path):
    """A ROS domain of this test's own."""
    from tests.ros.graph import Graph

    with Graph(tmp_path) as graph:
        yield graph


@pytest.fixture(scope="session")
def stage():
    """A simulated SCARA at 100 Hz."""
    return MotionSetup(robot="scara", rate=100).stage(seed=1)


@pytest.fixture(scope="session")
def healthy(stage):
    """Ten minutes of its signals, so that a driver does not run out on a slow machine."""
    return stage.simulate(0, 600)


@pytest.fixture(scope="session")
def model(stage, tmp_path_factory):
    """The file of a monitor that has learnt from other episodes."""
    path = tmp_path_factory.mktemp("model") / "scara.model"
    calibrate([stage.simulate(-index, 25) for index in range(1, 5)], stage.rig.robot).save(path)
    return path
