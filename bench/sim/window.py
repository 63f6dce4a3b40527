"""How an arm looks in PyBullet's window."""

from collections.abc import Iterator
from xml.etree import ElementTree

import numpy as np
import pinocchio as pin

from bench.core.samples import Array
from bench.robots import Robot
from bench.robots.spatial import placement
from bench.sim.engine import Engine
from bench.sim.export import origin

_COLOURS = ("0.72 0.74 0.78 1", "0.16 0.38 0.66 1")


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


def aim_camera(engine: Engine, robot: Robot) -> None:
    """Frame the whole arm, and hide the side panels."""
    engine.client.configureDebugVisualizer(engine.client.COV_ENABLE_GUI, 0)
    engine.client.resetDebugVisualizerCamera(_length(robot), 50, -30, (0, 0, 0.15 * _length(robot)))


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
