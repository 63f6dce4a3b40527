"""The solid shape of each of an arm's bodies: from the URDF where it has one, and capsules where not."""

from collections.abc import Iterator
from pathlib import Path
from typing import Literal, NamedTuple
from xml.etree.ElementTree import Element

import numpy as np

from bench.core.errors import InputError
from bench.core.samples import Array
from bench.robots.obstacles import facing
from bench.robots.packages import find_package
from bench.robots.robot import Robot
from bench.robots.urdf import origin_in, parse_xml

CAPSULE_RADIUS = 0.035
"""As a fraction of the arm's stretched length. For a UR5 that makes 42 mm, as on its forearm."""
SHORTEST_ARM = 0.3
"""m. An arm whose joints all lie in one point still gets a shape."""

_ROUND = ("radius", "length")
_DIMENSIONS = {"box": ("size",), "sphere": ("radius",), "cylinder": _ROUND, "capsule": _ROUND}


class Shape(NamedTuple):
    """One convex part of a body.

    Attributes:
        kind: The URDF's name for it. Cylinders and capsules lie along their z axis.
        size: The URDF's attributes for it, such as ``radius``, in metres; for a mesh, its ``scale``.
        frame: Its (4, 4) placement in the body.
        file: A mesh's file, or None if it is not on this machine.
    """

    kind: str
    size: dict[str, list[float]]
    frame: Array
    file: Path | None = None


def collision_shapes(robot: Robot) -> list[list[Shape]]:
    """For each body, what can touch an obstacle. A URDF without any ``<collision>`` lends its visuals."""
    shapes = _declared(robot, "collision")
    if not any(shapes):
        return visual_shapes(robot)
    return [own if _complete(own) else _capsules(robot, number) for number, own in enumerate(shapes)]


def visual_shapes(robot: Robot) -> list[list[Shape]]:
    """For each body, what to draw."""
    shapes = _declared(robot, "visual")
    return [own if own and _complete(own) else _capsules(robot, number) for number, own in enumerate(shapes)]


def stretched_length(robot: Robot) -> float:
    """The distance from the base to the tip along the joints, in metres."""
    frames = [*(body.placement for body in robot.chain), robot.tip_placement]
    return max(float(sum(np.linalg.norm(frame[:3, 3]) for frame in frames)), SHORTEST_ARM)


def _complete(shapes: list[Shape]) -> bool:
    return all(shape.file for shape in shapes if shape.kind == "mesh")


def _declared(robot: Robot, purpose: Literal["visual", "collision"]) -> list[list[Shape]]:
    links = {link.get("name"): link for link in parse_xml(robot.urdf).findall("link")}
    return [
        [
            shape
            for name, frame in body.frames.items()
            for element in links[name].findall(purpose)
            for shape in _read(element, frame, name, robot.source)
        ]
        for body in robot.bodies
    ]


def _read(element: Element, frame: Array, link: str, source: Path | None) -> Iterator[Shape]:
    def numbers(owner: Element, key: str, count: int, default: str = "") -> list[float]:
        text = owner.get(key, default)
        try:
            values = np.array(text.split(), float).reshape(count)
        except ValueError:
            values = np.full(count, np.nan)
        if not np.isfinite(values).all():
            message = f"link {link!r}: the {key!r} of a <{element.tag}> needs {count} number(s), not {text!r}"
            raise InputError(message, source)
        return list(values.tolist())

    frame = frame @ origin_in(element, f"link {link!r}")
    for shape in element.findall("geometry/*"):
        if shape.tag == "mesh":
            file = _mesh_file(shape.get("filename", ""), source)
            yield Shape("mesh", {"scale": numbers(shape, "scale", 3, "1 1 1")}, frame, file)
        elif shape.tag in _DIMENSIONS:
            size = {key: numbers(shape, key, 3 if key == "size" else 1) for key in _DIMENSIONS[shape.tag]}
            yield Shape(shape.tag, size, frame)


def _mesh_file(address: str, source: Path | None) -> Path | None:
    source = source or Path("robot.urdf")
    if address.startswith("package://"):
        package, _, inside = address.removeprefix("package://").partition("/")
        folder = find_package(source, package)
        file = folder / inside if folder else None
    else:
        file = source.parent / address.removeprefix("file://")
    return file if file and file.is_file() else None


def _capsules(robot: Robot, number: int) -> list[Shape]:
    """Capsules from a body's joint to each that follows. None reaches past the tip, or below the base."""
    radius, body = CAPSULE_RADIUS * stretched_length(robot), robot.bodies[number]
    tip = robot.tip_placement[:3, 3]
    if number == robot.tip_body:
        # Where the tip lies at the last joint, its capsule points back along the link before.
        backs = [-tip, np.linalg.inv(body.placement)[:3, 3] - tip, -robot.tip_placement[:3, 2]]
        back = next((each for each in backs if np.linalg.norm(each) > radius), backs[-1])
        direction = back / np.linalg.norm(back)
        return [
            _capsule(tip + radius * direction, tip + max(np.linalg.norm(tip), radius) * direction, radius)
        ]

    to_tip, distances = float(np.linalg.norm(tip)), {}
    for link in reversed(robot.chain):
        distances[link] = to_tip
        to_tip += float(np.linalg.norm(link.placement[:3, 3]))
    shapes = []
    for child in (each for each in robot.bodies if each.parent == number):
        end = child.placement[:3, 3]
        length = float(np.linalg.norm(end))
        first = radius if body.parent <= 0 else 0.0
        last = length - max(2 * radius - distances.get(child, np.inf), 0.0)
        if last > first:
            shapes.append(_capsule(end * first / length, end * last / length, radius))
    return shapes


def _capsule(start: Array, end: Array, radius: float) -> Shape:
    size = {"radius": [radius], "length": [float(np.linalg.norm(end - start))]}
    return Shape("capsule", size, facing((start + end) / 2, end - start))
