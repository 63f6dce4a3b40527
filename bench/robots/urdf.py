"""Reads the links and joints of a URDF. Meshes are never opened, and nothing is expanded or run."""

import math
import re
from dataclasses import dataclass
from difflib import get_close_matches
from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat

import numpy as np

from bench.core.errors import InputError
from bench.robots.spatial import Inertial, placement, rotations_of

MAX_BYTES = 8 * 2**20
MAX_ELEMENTS = 200_000
MAX_LINKS = 2_000
MAX_MAGNITUDE = 1e9  # of a length, angle, mass or inertia; limits may be larger, to mean "none"

JOINT_TYPES = ("revolute", "continuous", "prismatic", "fixed", "floating", "planar")
NEWEST_VERSION = (1, 2)

# What is read of each element: its attributes, and its children. Files carry many extensions beside these.
_READ = {
    "joint": ("origin", "axis", "limit", "dynamics", "mimic"),
    "link": ("inertial",),
    "inertial": ("origin", "mass", "inertia"),
    "origin": ("xyz", "rpy", "quat_xyzw"),
    "axis": ("xyz",),
    "limit": ("lower", "upper", "effort", "velocity"),
    "dynamics": ("damping", "friction", "armature"),
    "mimic": ("multiplier", "offset"),
    "mass": ("value",),
    "inertia": ("ixx", "ixy", "ixz", "iyy", "iyz", "izz"),
}
_NO_EXTENSIONS = (
    "origin",
    "axis",
    "mass",
)  # another attribute of these can only be meant as geometry or mass

# ROS accepts "--" inside a comment and text before the declaration. A strict XML parser does not.
_COMMENT_OR_DECLARATION = re.compile(r"<!--.*?(?:-->|\Z)|<\?xml\s.*?(?:\?>|\Z)", re.DOTALL)


@dataclass(frozen=True)
class Mimic:
    """A joint's position is `multiplier` times that of `joint`, plus `offset`."""

    joint: str
    multiplier: float
    offset: float


@dataclass(frozen=True, eq=False)
class Joint:
    """A `<joint>`, in SI units. A speed or effort limit that is zero or absent is infinite."""

    name: str
    type: str
    parent: str
    child: str
    origin: np.ndarray  # (4, 4): the child's frame in the parent's, at position 0
    axis: np.ndarray  # (3,): a unit vector in the child's frame
    lower: float  # −π for a continuous joint
    upper: float  # π for a continuous joint
    velocity_limit: float
    effort_limit: float
    damping: float
    friction: float
    armature: float  # rotor inertia seen at the joint, from `<dynamics armature=...>`
    mimic: Mimic | None


@dataclass(frozen=True, eq=False)
class Description:
    """The tree of links and joints in a URDF."""

    name: str  # empty if the file gives none
    root: str
    links: dict[str, Inertial]  # in the link's frame; all zero for a link without `<inertial>`
    joints: dict[str, Joint]  # parents before children
    children: dict[str, list[Joint]]  # by parent link

    def path(self, link: str) -> list[Joint]:
        """The joints from the root to `link`."""
        path = []
        for joint in reversed(self.joints.values()):
            if joint.child == link:
                path.append(joint)
                link = joint.parent
        return path[::-1]

    def leader(self, joint: Joint) -> Mimic:
        """The independent joint that drives `joint`, which is itself unless it mimics another."""
        multiplier, offset = 1.0, 0.0
        for _ in self.joints:
            if joint.mimic is None:
                return Mimic(joint.name, multiplier, offset)
            offset += multiplier * joint.mimic.offset
            multiplier *= joint.mimic.multiplier
            joint = self.joints[joint.mimic.joint]
        raise InputError(f"joint {joint.name!r} mimics itself, directly or through other joints")


def parse_urdf(text: str, source: str = "URDF") -> Description:
    """Parse and check URDF `text`. Errors name `source` and the line."""
    return _Reader(source).read(text)


def origin_in(element: Element, source: str = "URDF") -> np.ndarray:
    """The (4, 4) placement that the `<origin>` of an element from `parse_xml` gives."""
    return _Reader(source).origin(element)


def parse_xml(text: str, source: str = "URDF") -> Element:
    """The elements of a URDF, read as leniently as ROS reads them."""
    return _Reader(source).parse_xml(text)


class _Reader:
    """One pass over one document, which remembers the line of each element."""

    def __init__(self, source: str) -> None:
        self.source = source
        self.lines: dict[Element, int] = {}

    def error(self, element: Element, message: str) -> InputError:
        line = self.lines.get(element)
        return InputError(message, where=f"{self.source}:{line}" if line else self.source)

    def read(self, text: str) -> Description:
        robot = self.parse_xml(text)
        if robot.tag != "robot":
            raise self.error(robot, f"not a URDF: it starts with <{robot.tag}>, not <robot>")
        for element in self.lines:
            if element.tag.startswith("xacro:"):
                raise self.error(
                    element,
                    f"<{element.tag}> needs xacro, which can run code, so only a file named *.xacro "
                    "is expanded: rename the file if you trust it",
                )
        version = re.fullmatch(r"(\d{1,9})\.(\d{1,9})", robot.get("version", ""))
        if version and (int(version[1]), int(version[2])) > NEWEST_VERSION:
            newest = ".".join(map(str, NEWEST_VERSION))
            raise self.error(robot, f"this is URDF version {version[0]}; versions up to {newest} can be read")
        link_elements, joint_elements = self.by_name(robot, "link"), self.by_name(robot, "joint")
        if not 0 < len(link_elements) <= MAX_LINKS:
            raise self.error(robot, f"the robot has {len(link_elements)} links; it needs 1 to {MAX_LINKS}")
        links = {name: self.inertial(element) for name, element in link_elements.items()}
        children: dict[str, list[Joint]] = {name: [] for name in links}
        roots = dict.fromkeys(links)
        for name, element in joint_elements.items():
            joint = self.joint(name, element)
            for link in (joint.parent, joint.child):
                if link not in links:
                    raise self.error(element, f"joint {name!r} names link {link!r}, which is not defined")
            if joint.child not in roots:
                raise self.error(element, f"link {joint.child!r} has two parents; a URDF must be a tree")
            if joint.mimic and joint.mimic.joint not in joint_elements:
                raise self.error(
                    element, f"joint {name!r} mimics {joint.mimic.joint!r}, which is not defined"
                )
            del roots[joint.child]
            children[joint.parent].append(joint)
        if len(roots) > 1:
            raise self.error(robot, f"no joint connects these links: {', '.join(list(roots)[:20])}")
        ordered = [joint for root in roots for joint in children[root]]
        for joint in ordered:
            ordered += children[joint.child]  # the list grows as it is walked: breadth first
        if len(ordered) < len(joint_elements):
            raise self.error(robot, "the joints form a loop; a URDF must be a tree")
        joints = {joint.name: joint for joint in ordered}
        return Description(robot.get("name", ""), next(iter(roots)), links, joints, children)

    def parse_xml(self, text: str) -> Element:
        if len(text) > MAX_BYTES:
            raise InputError(f"a URDF may hold at most {MAX_BYTES // 2**20} MiB", where=self.source)
        # No namespace processing: Gazebo blocks often use prefixes that they never declare.
        parser, builder = expat.ParserCreate(), TreeBuilder()

        def refuse(message: str) -> None:
            raise InputError(message, where=f"{self.source}:{parser.CurrentLineNumber}")

        def start(tag: str, attributes: dict[str, str]) -> None:
            self.lines[builder.start(tag, attributes)] = parser.CurrentLineNumber
            if len(self.lines) > MAX_ELEMENTS:
                refuse(f"a URDF may hold at most {MAX_ELEMENTS:,} elements")

        parser.StartElementHandler = start
        parser.EndElementHandler = builder.end
        parser.CharacterDataHandler = builder.data
        parser.EntityDeclHandler = lambda *_: refuse("XML entities are not allowed in a URDF")
        text = _COMMENT_OR_DECLARATION.sub(lambda match: "\n" * match[0].count("\n"), text)
        try:
            parser.Parse(text.lstrip("\ufeff").rstrip("\x00\x1a"), True)
        except expat.ExpatError as error:
            cause = expat.ErrorString(error.code)
            raise InputError(f"not valid XML: {cause}", where=f"{self.source}:{error.lineno}") from None
        return builder.close()

    def by_name(self, robot: Element, tag: str) -> dict[str, Element]:
        found: dict[str, Element] = {}
        for element in robot.findall(tag):
            name = self.text(element, "name")
            if found.setdefault(name, element) is not element:
                raise self.error(element, f"two {tag}s are named {name!r}")
            self.check_nothing_is_dropped(element)
        return found

    def check_nothing_is_dropped(self, element: Element) -> None:
        """Refuse an unknown name that is a misspelling of one that is read, or that holds geometry."""
        known, given = _READ[element.tag], [*element.attrib, *(child.tag for child in element)]
        absent = [name for name in known if name not in given]
        for name in given:
            if name in known:
                continue
            if meant := get_close_matches(name[:40].lower(), absent, n=1, cutoff=0.8):
                raise self.error(element, f"<{element.tag}> has {name!r}; did you mean {meant[0]!r}?")
            if element.tag in _NO_EXTENSIONS and re.search("[1-9]", element.get(name, "")):
                raise self.error(element, f"<{element.tag}> has {name!r}, but takes only {', '.join(known)}")
        for child in element:
            if child.tag in known and child.tag in _READ:
                self.check_nothing_is_dropped(child)

    def child(self, element: Element, tag: str) -> Element:
        found = element.find(tag)
        if found is None:
            name = f" {element.get('name')!r}" if element.get("name") else ""
            raise self.error(element, f"{element.tag}{name} needs a <{tag}>")
        return found

    def text(self, element: Element, attribute: str) -> str:
        value = element.get(attribute)
        if not value:
            raise self.error(element, f"<{element.tag}> needs the attribute {attribute!r}")
        return value

    def numbers(
        self, element: Element | None, attribute: str, default: list[float], largest: float = MAX_MAGNITUDE
    ) -> list[float]:
        if element is None or attribute not in element.attrib:
            return default
        text = element.attrib[attribute]
        try:
            values = [float(word) for word in text.split()]
        except ValueError:
            values = []
        if len(values) != len(default) or not all(abs(value) <= largest for value in values):
            wanted = "a number" if len(default) == 1 else f"{len(default)} numbers"
            if len(values) == len(default):
                wanted += f" within ±{largest:g}"
            hint = " (is this a xacro file? Name it *.xacro)" if "$" in text else ""
            raise self.error(
                element, f"<{element.tag}> {attribute} must be {wanted}, not {text[:80]!r}{hint}"
            )
        return values

    def number(
        self, element: Element | None, attribute: str, default: float = 0.0, largest: float = MAX_MAGNITUDE
    ) -> float:
        return self.numbers(element, attribute, [default], largest)[0]

    def origin(self, element: Element) -> np.ndarray:
        origin = element.find("origin")
        frame = placement(self.numbers(origin, "xyz", [0, 0, 0]), self.numbers(origin, "rpy", [0, 0, 0]))
        if origin is not None and "quat_xyzw" in origin.attrib:
            quaternion = np.array(self.numbers(origin, "quat_xyzw", [0, 0, 0, 1]))
            if "rpy" in origin.attrib:
                raise self.error(origin, "<origin> has both rpy and quat_xyzw; give one")
            if np.linalg.norm(quaternion) < 1e-9:
                raise self.error(origin, "<origin> quat_xyzw is all zeros, which is no rotation")
            frame[:3, :3] = rotations_of(quaternion)
        return frame

    def inertial(self, link: Element) -> Inertial:
        element = link.find("inertial")
        if element is None:
            return Inertial.none()
        mass = self.number(element.find("mass"), "value")
        if mass < 0:
            raise self.error(element, f"link {link.get('name')!r} has a negative mass")
        names = [("ixx", "ixy", "ixz"), ("ixy", "iyy", "iyz"), ("ixz", "iyz", "izz")]
        inertia = np.array([[self.number(element.find("inertia"), name) for name in row] for row in names])
        return Inertial(mass, np.zeros(3), inertia).moved(self.origin(element))

    def joint(self, name: str, element: Element) -> Joint:
        kind = self.text(element, "type")
        if kind not in JOINT_TYPES:
            raise self.error(
                element, f"joint {name!r} has type {kind!r}; use one of {', '.join(JOINT_TYPES)}"
            )
        moves = kind in ("revolute", "continuous", "prismatic")
        axis = np.array(self.numbers(element.find("axis") if moves else None, "xyz", [1.0, 0.0, 0.0]))
        if np.linalg.norm(axis) < 1e-9:
            raise self.error(element, f"joint {name!r} has a zero axis")
        limit, dynamics = element.find("limit"), element.find("dynamics")
        lower, upper = (-math.pi, math.pi) if kind == "continuous" else (0.0, 0.0)
        if kind in ("revolute", "prismatic"):
            limit = self.child(element, "limit")
            lower, upper = (self.number(limit, side, largest=math.inf) for side in ("lower", "upper"))
        if kind == "revolute" and lower < -1e6 and upper > 1e6:  # how SDF converters write "no limit"
            kind, lower, upper = "continuous", -math.pi, math.pi
        return Joint(
            name=name,
            type=kind,
            parent=self.text(self.child(element, "parent"), "link"),
            child=self.text(self.child(element, "child"), "link"),
            origin=self.origin(element),
            axis=axis / np.linalg.norm(axis),
            lower=lower,
            upper=upper,
            velocity_limit=max(self.number(limit, "velocity", largest=math.inf), 0.0) or math.inf,
            effort_limit=max(self.number(limit, "effort", largest=math.inf), 0.0) or math.inf,
            damping=self.number(dynamics, "damping"),
            friction=self.number(dynamics, "friction"),
            armature=self.number(dynamics, "armature"),
            mimic=self.mimic(element.find("mimic")) if moves else None,
        )

    def mimic(self, element: Element | None) -> Mimic | None:
        if element is None:
            return None
        multiplier, offset = self.number(element, "multiplier", 1.0), self.number(element, "offset")
        return Mimic(self.text(element, "joint"), multiplier, offset)
