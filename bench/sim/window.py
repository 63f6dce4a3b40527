"""Shows an arm in PyBullet's window."""

from collections.abc import Iterator
from contextlib import suppress
from xml.etree import ElementTree

import numpy as np
import pinocchio as pin

from bench.core.samples import Array
from bench.robots import Robot
from bench.robots.spatial import placement
from bench.sim.engine import Engine, pybullet, silenced
from bench.sim.export import Principal, engine_urdf, origin

_COLOURS = ("0.72 0.74 0.78 1", "0.16 0.38 0.66 1")


class Window:
    """A picture of an arm in a world of its own, so that watching neither slows nor changes the physics."""

    def __init__(self, robot: Robot) -> None:
        self._robot = robot
        with silenced():  # the window's thread goes on printing after it has connected
            self._engine = Engine(1.0, gui=True)
            client, length = self._engine.client, _length(robot)
            client.configureDebugVisualizer(client.COV_ENABLE_GUI, 0)
            client.resetDebugVisualizerCamera(1.1 * length, 50, -25, (0, 0, 0.15 * length))
            masses = [Principal.of(body.inertial) for body in robot.bodies[1:]]
            self._body = self._engine.load(engine_urdf(robot, masses, visuals(robot)), useFixedBase=True)

    def show(self, position: Array) -> None:
        """Pose the arm at ``position`` (J,), unless the user has closed the window."""
        moving = self._robot.bodies[1:]
        with suppress(pybullet.error):
            self._engine.client.resetJointStatesMultiDof(
                self._body,
                range(len(moving)),
                [[body.position(position)] for body in moving],
            )

    def close(self) -> None:
        with suppress(pybullet.error):
            self._engine.close()


def visuals(robot: Robot) -> list[str]:
    """Each body's ``<visual>`` elements: its primitive shapes, or else rods between its joints."""
    try:
        links = {link.get("name"): link for link in ElementTree.fromstring(robot.urdf).findall("link")}
    except ElementTree.ParseError:
        links = {}  # a file that only a lenient parser takes is drawn as rods
    drawn = []
    for number, body in enumerate(robot.bodies):
        shapes = [
            shape
            for name, frame in body.frames.items()
            if name in links
            for shape in _primitives(links[name], frame)
        ]
        paint = f'<material name="{number}"><color rgba="{_COLOURS[number % 2]}"/></material>'
        drawn.append(
            "".join(
                f"<visual>{origin(frame)}<geometry>{shape}</geometry>{paint}</visual>"
                for frame, shape in shapes or _rods(robot, number)
            )
        )
    return drawn


def _primitives(link: ElementTree.Element, frame: Array) -> Iterator[tuple[Array, str]]:
    for visual in link.findall("visual"):
        place = {
            key: [float(x) for x in text.split()] for o in visual.findall("origin") for key, text in o.items()
        }
        for shape in visual.findall("geometry/*"):
            if shape.tag in ("box", "cylinder", "sphere"):
                offset = placement(place.get("xyz", (0, 0, 0)), place.get("rpy", (0, 0, 0)))
                yield frame @ offset, ElementTree.tostring(shape, encoding="unicode")


def _rods(robot: Robot, number: int) -> Iterator[tuple[Array, str]]:
    radius = 0.025 * _length(robot)
    yield np.eye(4), f'<sphere radius="{1.4 * radius}"/>'
    ends = [body.placement for body in robot.bodies if body.parent == number]
    for end in ends + [robot.tip_placement] * (number == robot.tip_body):
        if length := np.linalg.norm(end[:3, 3]):
            frame = np.eye(4)
            frame[:3, :3] = pin.Quaternion.FromTwoVectors(
                np.array([0.0, 0.0, 1.0]), end[:3, 3].copy()
            ).matrix()
            frame[:3, 3] = end[:3, 3] / 2
            yield frame, f'<cylinder radius="{radius}" length="{length}"/>'


def _length(robot: Robot) -> float:
    """The length of the stretched arm, in metres."""
    frames = [*(body.placement for body in robot.chain), robot.tip_placement]
    return max(float(sum(np.linalg.norm(frame[:3, 3]) for frame in frames)), 0.3)
