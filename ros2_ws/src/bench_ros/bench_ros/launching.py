"""What the launch files share. It does not import `bench`, which the Python of ``ros2 launch`` may lack."""

import os
import subprocess
from collections.abc import Mapping, Sequence
from pathlib import Path
from xml.etree import ElementTree

from ament_index_python import PackageNotFoundError, get_package_prefix, get_package_share_path
from launch.action import Action
from launch.actions import (
    EmitEvent,
    LogInfo,
    RegisterEventHandler,
    SetEnvironmentVariable,
    Shutdown,
    UnsetEnvironmentVariable,
)
from launch.event import Event
from launch.event_handler import EventHandler
from launch.event_handlers import OnProcessExit, OnShutdown
from launch.events.process import ProcessExited
from launch.launch_context import LaunchContext
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue

from bench_ros.domain import WIDER_DISCOVERY, reserve_domain

BOOLEAN = ["true", "false", "True", "False"]
FORCE = "Replace files in `out` that no earlier run wrote"
LAST_DOMAIN = 232
"""The ports of a higher domain would be past 65535."""
EXIT_CODES = {
    1: "an expectation failed or a fault was found",
    2: "bad input; see its message above",
    3: "it could not finish; see its message above",
    130: "it was interrupted",
}


def is_set(context: LaunchContext, name: str) -> bool:
    """The value of a launch argument whose choices are `BOOLEAN`."""
    return context.launch_configurations[name].lower() == "true"


def node(
    context: LaunchContext,
    executable: str,
    parameters: Mapping[str, object],
    package: str = "bench_ros",
    remappings: Sequence[tuple[str, str]] = (),
    arguments: Sequence[str] = (),
) -> Node:
    """A node in the launch's namespace that cannot outlive the launch."""
    # Untyped text would be parsed as YAML, which breaks a URDF, a fault or a folder named 2025.
    typed = {
        name: ParameterValue(value, value_type=str) if isinstance(value, str) else value
        for name, value in parameters.items()
        if value != ""
    }
    return Node(
        package=package,
        executable=executable,
        exec_name=executable,  # or its lines would carry the name of the prefix
        namespace=context.launch_configurations["namespace"] or None,
        parameters=[typed],
        remappings=list(remappings),
        arguments=list(arguments),
        output="screen",
        # `ros2 launch` abandons its nodes when it is terminated or killed; the kernel then ends them.
        prefix="setpriv --pdeathsig TERM",
        sigterm_timeout="20",  # a report may be being written
        additional_env={"OPENBLAS_NUM_THREADS": "1"},
    )


def describe(*arguments: str) -> str:
    """What the program ``describe`` prints. If it refuses its input, it says why, and the launch fails."""
    program = Path(get_package_prefix("bench_ros"), "lib", "bench_ros", "describe")
    done = subprocess.run([program, *arguments], stdout=subprocess.PIPE, text=True)
    if done.returncode:
        raise RuntimeError(EXIT_CODES[2])
    return done.stdout.strip()


def choose_domain(context: LaunchContext, watched: bool) -> list[Action]:
    """Keep a run away from robots and from other runs, unless the user must be able to reach it.

    Nodes that a scenario starts may command an arm. So ``ROS_DOMAIN_ID``, which a shell beside a robot has
    set for other reasons, does not count for them: only the argument ``domain`` does.

    Args:
        watched: Whether the launch arguments show that somebody will look at the topics.
    """
    if chosen := context.launch_configurations["domain"]:
        if not (chosen.isdecimal() and int(chosen) <= LAST_DOMAIN):
            raise RuntimeError(f"domain: expected a whole number from 0 to {LAST_DOMAIN}, not {chosen!r}")
        return [SetEnvironmentVariable("ROS_DOMAIN_ID", str(int(chosen)))]
    users = describe("users", f"--scenario={context.launch_configurations['scenario']}").splitlines()[-1]
    if users != "started" and (watched or users == "awaited" or os.environ.get("ROS_DOMAIN_ID")):
        return []
    domain, reservation = reserve_domain()
    context.extend_globals({"domain_reservation": reservation})
    return [
        SetEnvironmentVariable("ROS_DOMAIN_ID", str(domain)),
        SetEnvironmentVariable("ROS_AUTOMATIC_DISCOVERY_RANGE", "LOCALHOST"),
        *map(UnsetEnvironmentVariable, WIDER_DISCOVERY),
        LogInfo(msg=f"running in the private ROS domain {domain}; choose another with domain:=N"),
    ]


class _Failure(Event):
    name = "bench_ros.Failure"

    def __init__(self, reason: str) -> None:
        self.reason = reason


def supervised(judge: Node, helpers: Sequence[Node], *, must_finish: bool) -> list[Action]:
    """Run nodes so that the launch ends with the judge, and fails if the judge fails or a helper dies.

    ``ros2 launch`` exits 0 whatever its nodes do, unless an event handler raises.

    Args:
        must_finish: Whether Ctrl-C is a failure, or the ordinary way to ask the judge for its verdict.
    """
    ended: set[Node] = set()

    def on_exit(event: ProcessExited, context: LaunchContext) -> list[Action]:
        ended.add(event.action)
        if event.returncode == 0:  # a helper only does so on Ctrl-C, which may reach it before the launch
            return [] if context.is_shutdown else [Shutdown(reason=f"{event.process_name} has finished")]
        if event.action is judge or not context.is_shutdown:
            cause = EXIT_CODES.get(event.returncode, "it crashed")
            return [EmitEvent(event=_Failure(f"{event.process_name} exited {event.returncode}: {cause}"))]
        return []

    def on_shutdown(event: Event, context: LaunchContext) -> list[Action]:
        interrupted = must_finish and not ended and not context.is_shutdown
        return [EmitEvent(event=_Failure("interrupted before the verdict"))] if interrupted else []

    nodes = [judge, *helpers]
    handlers = [
        _Raiser(matcher=lambda event: isinstance(event, _Failure)),
        OnShutdown(on_shutdown=on_shutdown),
        *(OnProcessExit(target_action=each, on_exit=on_exit) for each in nodes),
    ]
    return [*map(RegisterEventHandler, handlers), *nodes]


class _Raiser(EventHandler):
    """Raises on an event of its own, so that the handlers that stop the other nodes still run."""

    def handle(self, event: _Failure, context: LaunchContext) -> None:
        raise RuntimeError(event.reason)


def viewer(context: LaunchContext, source: Sequence[str], joint_states: str) -> list[Action]:
    """``robot_state_publisher`` and RViz, where installed. ``source`` is the arguments of ``describe``."""
    try:
        get_package_prefix("robot_state_publisher")
        get_package_prefix("rviz2")
    except PackageNotFoundError:
        return [LogInfo(msg="no RViz: apt install ros-jazzy-robot-state-publisher ros-jazzy-rviz2")]
    if not (urdf := describe("urdf", *source)):
        return [LogInfo(msg="no RViz: there is no arm to show")]
    # A real robot's own description and transforms must not get a second publisher.
    private = [(f"/{name}", f"bench/view/{name}") for name in ("tf", "tf_static")]
    topics = [*private, ("robot_description", "bench/view/robot_description"), ("joint_states", joint_states)]
    view = ["-d", str(get_package_share_path("bench_ros") / "config" / "arm.rviz"), "-f", _root_link(urdf)]
    return [
        node(context, "robot_state_publisher", {"robot_description": urdf}, "robot_state_publisher", topics),
        node(context, "rviz2", {}, "rviz2", private, view),
    ]


def _root_link(urdf: str) -> str:
    robot = ElementTree.fromstring(urdf)
    children = {child.get("link") for child in robot.findall("joint/child")}
    return next(name for link in robot.findall("link") if (name := link.attrib["name"]) not in children)
