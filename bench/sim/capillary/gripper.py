"""A gripper's URDF: what the cell needs to know of it, and its text at the scale of the contact model."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path
from xml.etree import ElementTree

import numpy as np

from bench.core.errors import InputError, in_file
from bench.core.files import read_text, shipped
from bench.robots.spatial import placement

SCALE = 1000.0
"""World units in a metre, and so in a newton too. A torque or an inertia takes its square.

Bullet's tolerances suit things of about a metre, and a 1.5 mm tube jams at true scale."""
ARM_MASS = 1e6
"""The arm does not yield to the pick, so the sensor that it holds is as good as immovable."""
MAX_BYTES = 1_000_000
BODY, COLLET = "body", "collet"
"""The links that a gripper must have. The body's origin is the centre of the gripper's face."""

_POWER_OF_LENGTH = dict.fromkeys(("xyz", "size", "radius", "length", "lower", "upper"), 1) | dict.fromkeys(
    ("ixx", "iyy", "izz", "ixy", "ixz", "iyz"), 2
)


@dataclass(frozen=True)
class Spring:
    """The spring of the sliding joint that carries ``link``, in world units."""

    link: str
    stiffness: float
    preload: float
    damping: float


@dataclass(frozen=True)
class Gripper:
    """A sensor, as the root link with z up, and what hangs on it.

    Attributes:
        urdf: The text for PyBullet, in world units.
        height: From the face up to the sensor's origin, m.
        mass: Of all the links below the sensor, kg.
        centre: Their centre of mass in the sensor's frame, m.
    """

    urdf: str
    springs: tuple[Spring, ...]
    height: float
    mass: float
    centre: tuple[float, float, float]


@cache
def built_in_gripper() -> Gripper:
    return read_gripper(shipped("urdf") / "capillary_gripper.urdf")


def read_gripper(path: Path) -> Gripper:
    """The gripper in a file, or an `InputError` that says what it lacks."""
    with in_file(path):
        try:
            return _gripper(ElementTree.fromstring(read_text(path, MAX_BYTES)))
        except (ElementTree.ParseError, ValueError, KeyError, AttributeError) as error:
            raise InputError(f"not a gripper's URDF: {error!r:.100}") from None


def _gripper(robot: ElementTree.Element) -> Gripper:
    links = {link.attrib["name"]: link for link in robot.findall("link")}
    joints = {_of(joint, "child", "link"): joint for joint in robot.findall("joint")}
    roots = [name for name in links if name not in joints]
    if len(roots) != 1 or not {BODY, COLLET} <= joints.keys() <= links.keys():
        raise InputError(f"a gripper needs one root link, the sensor, with links named {BODY} and {COLLET}")
    if robot.find(".//collision//mesh") is not None:
        raise InputError("a gripper's collision shapes must be boxes, cylinders, spheres or capsules")
    frames = {roots[0]: np.eye(4)}
    for _ in links:
        frames |= {
            name: frames[parent] @ _origin(joint)
            for name, joint in joints.items()
            if (parent := _of(joint, "parent", "link")) in frames
        }
    x, y, z = frames[BODY][:3, 3]
    if z >= 0 or np.hypot(x, y) > 1e-6:
        raise InputError(f"the origin of {BODY!r}, the gripper's face, must lie straight below the sensor's")
    for name in [name for name, link in links.items() if link.find("inertial") is None]:
        if (
            len(links[name])
            or name == roots[0]
            or any(_of(j, "parent", "link") == name for j in joints.values())
        ):
            raise InputError(f"the link {name!r} needs an <inertial>")
        robot.remove(links.pop(name))  # a mere frame, to which PyBullet would give 1 kg
        robot.remove(joints.pop(name))
    masses = np.array([float(_of(links[name], "inertial/mass", "value")) for name in joints])
    centres = [(frames[name] @ _origin(links[name].find("inertial")))[:3, 3] for name in joints]
    springs = tuple(_spring(name, joint) for name, joint in joints.items() if joint.get("type") != "fixed")
    if COLLET not in (spring.link for spring in springs):
        raise InputError(f"the link {COLLET!r} must be on a sprung prismatic joint")
    _rescale(robot, links[roots[0]])
    x, y, centre_z = np.average(centres, axis=0, weights=masses).tolist()
    return Gripper(
        ElementTree.tostring(robot, encoding="unicode"), springs, -z, masses.sum(), (x, y, centre_z)
    )


def _of(element: ElementTree.Element, child: str, attribute: str) -> str:
    if (found := element.find(child)) is None or attribute not in found.attrib:
        raise InputError(f"the {element.tag} {element.get('name')!r} needs <{child} {attribute}=...>")
    return found.attrib[attribute]


def _origin(element: ElementTree.Element | None) -> np.ndarray:
    origin = None if element is None else element.find("origin")
    xyz, rpy = (({} if origin is None else origin.attrib).get(key, "0 0 0").split() for key in ("xyz", "rpy"))
    return placement(list(map(float, xyz)), list(map(float, rpy)))


def _spring(link: str, joint: ElementTree.Element) -> Spring:
    """Take the spring out of a joint, so that PyBullet adds no damping of its own."""
    if joint.get("type") != "prismatic":
        raise InputError(f"the joint {joint.get('name')!r} must be fixed or prismatic")
    stiffness, dynamics = float(_of(joint, "dynamics", "stiffness")), joint.findall("dynamics")[0]
    joint.remove(dynamics)
    return Spring(
        link, stiffness, float(dynamics.get("preload", 0)) * SCALE, float(dynamics.get("damping", 0))
    )


def _rescale(robot: ElementTree.Element, sensor: ElementTree.Element) -> None:
    for link in robot.iter("link"):
        for visual in link.findall("visual"):
            link.remove(visual)
    for element in robot.iter():
        for name, power in _POWER_OF_LENGTH.items():
            if name in element.attrib and element.tag != "axis":
                values = (float(value) * SCALE**power for value in element.attrib[name].split())
                element.set(name, " ".join(map(str, values)))
    # PyBullet places a body by its centre of mass, which must therefore be the sensor's origin.
    sensor.remove(sensor.findall("inertial")[0])
    sensor.append(ElementTree.fromstring(inertial(ARM_MASS, 0, ARM_MASS)))


def inertial(mass: float, height: float, inertia: float) -> str:
    """The ``<inertial>`` of a mass at ``height`` world units, with ``inertia`` in kg·m² about every axis."""
    moment = inertia * SCALE**2
    return f"""<inertial>
      <origin xyz="0 0 {height}"/><mass value="{mass}"/>
      <inertia ixx="{moment}" iyy="{moment}" izz="{moment}" ixy="0" ixz="0" iyz="0"/>
    </inertial>"""
