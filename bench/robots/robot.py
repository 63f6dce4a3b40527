"""A robot arm: the chain of a URDF from its root to one tip link."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from bench.core.errors import InputError, unknown
from bench.core.files import read_text, shipped
from bench.robots.bodies import Body, lump_bodies
from bench.robots.spatial import Inertial
from bench.robots.tip import check_joint_names, choose_tip, free_joints
from bench.robots.twin import TwinSettings, twin_in
from bench.robots.urdf import MAX_BYTES, Description, parse_urdf

if TYPE_CHECKING:
    import pinocchio


@dataclass(frozen=True, eq=False)
class Robot:
    """An arm, in SI units. Arrays have shape (J,), in the order of `joints`.

    Joints off the chain are locked, and a joint that mimics another is no degree of freedom.
    `Robot.from_urdf(robot.urdf, robot.tip, robot.joints)` gives the same robot again.
    """

    name: str
    urdf: str = field(repr=False)  # plain URDF text: xacro is already expanded
    tip: str
    joints: tuple[str, ...]  # independent joints, from base to tip
    description: Description = field(repr=False)  # every link and joint of the file
    bodies: tuple[Body, ...] = field(repr=False)  # the base first, parents before children
    source: Path | None = field(default=None, repr=False)  # the file near which its meshes are looked for
    twin: TwinSettings | None = field(default=None, repr=False)  # what `bench fit` added to the URDF

    @classmethod
    def from_urdf(
        cls, text: str, tip: str | None = None, joints: Sequence[str] | None = None, source: str = "URDF"
    ) -> "Robot":
        """The arm in URDF `text`, which is never expanded as xacro.

        Args:
            text: The URDF.
            tip: The tool link. Needed only where several links could be meant.
            joints: The joints that move, in any order; the chain's others are locked. Default: all.
            source: Where the text is from, for errors. Its stem names a robot that has no name.
        """
        description = parse_urdf(text, source)
        if (twin := twin_in(text, source)) and tip in (None, twin.tip):
            tip, joints = twin.tip, joints or twin.joints
        try:
            check_joint_names(description, joints or ())
            tip = tip or choose_tip(description, joints)
            bodies, ordered = lump_bodies(description, free_joints(description, tip, joints), tip)
        except InputError as error:
            raise InputError(f"{source}: {error.message}", key=error.key) from None
        name = description.name or Path(source).name.partition(".")[0]
        return cls(name, text, tip, tuple(ordered), description, tuple(bodies), twin=twin)

    def read_from(self, source: Path | None) -> "Robot":
        """The same arm, as if it had been read from that file."""
        return replace(self, source=source and source.resolve())

    @property
    def types(self) -> tuple[str, ...]:
        """`revolute`, `continuous` or `prismatic`, for each joint."""
        return tuple(self.description.joints[name].type for name in self.joints)

    @property
    def lower(self) -> np.ndarray:
        """Lower position limits (rad or m); −π for a continuous joint, which may turn past it."""
        return self._per_joint("lower")

    @property
    def upper(self) -> np.ndarray:
        """Upper position limits (rad or m); π for a continuous joint, which may turn past it."""
        return self._per_joint("upper")

    @property
    def velocity_limit(self) -> np.ndarray:
        """Speed limits (rad/s or m/s); infinite where the URDF gives none, or zero."""
        return self._per_joint("velocity_limit")

    @property
    def effort_limit(self) -> np.ndarray:
        """Effort limits (N·m or N); infinite where the URDF gives none, or zero."""
        return self._per_joint("effort_limit")

    @property
    def damping(self) -> np.ndarray:
        """Viscous friction (N·m·s/rad or N·s/m)."""
        return self._per_joint("damping")

    @property
    def friction(self) -> np.ndarray:
        """Coulomb friction (N·m or N)."""
        return self._per_joint("friction")

    @property
    def armature(self) -> np.ndarray:
        """Rotor inertia seen at each joint (kg·m² or kg)."""
        return self._per_joint("armature")

    @property
    def tip_body(self) -> int:
        """The position in `bodies` of the one that carries the tip."""
        return self.body_of(self.tip)

    @property
    def tip_placement(self) -> np.ndarray:
        """The tip's frame in that of its body, (4, 4)."""
        return self.bodies[self.tip_body].frames[self.tip]

    @property
    def chain(self) -> list[Body]:
        """The moving bodies from the base to the tip, those on mimic joints included."""
        chain, number = [], self.tip_body
        while number > 0:
            chain.append(self.bodies[number])
            number = chain[-1].parent
        return chain[::-1]

    @property
    def massless_links(self) -> list[str]:
        """The links that a free joint moves, but that have neither mass nor inertia."""
        return [
            body.joint.child
            for body in self.bodies
            if body.joint and not (body.joint.mimic or body.inertial.mass or body.inertial.inertia.any())
        ]

    def require_mass(self) -> None:
        """Refuse, naming the links, a robot whose dynamics the URDF does not define."""
        if links := self.massless_links:
            raise InputError(
                f"robot {self.name!r} cannot be simulated, because these links have no mass: "
                f"{', '.join(links)}. Give each an <inertial> in the URDF",
                key=("robot",),
            )
        for body in self.bodies:
            least, _, most = np.linalg.eigvalsh(body.inertial.inertia)
            if body.joint and least < -0.05 * abs(most):
                raise InputError(
                    f"robot {self.name!r} cannot be simulated, because the <inertia> of link "
                    f"{body.joint.child!r} is impossible: it has a principal moment of {least:.3g} kg·m²",
                    key=("robot",),
                )

    @property
    def tool_links(self) -> list[str]:
        """The tip and the links beyond it, which hang on the wrist sensor."""
        links = [self.tip]
        for link in links:
            links += [joint.child for joint in self.description.children[link]]
        return links

    def body_of(self, link: str) -> int:
        """The position in `bodies` of the one that `link` is part of."""
        return next(number for number, body in enumerate(self.bodies) if link in body.frames)

    def with_inertials(self, inertials: Mapping[int, Inertial]) -> "Robot":
        """The same arm, but for the masses of these bodies. Its `urdf` is left as it was."""
        bodies = (replace(b, inertial=inertials.get(n, b.inertial)) for n, b in enumerate(self.bodies))
        return replace(self, bodies=tuple(bodies))

    def with_link_masses(self, inertials: Mapping[int, Inertial]) -> "Robot":
        """The same arm, as if the URDF gave these masses to the first link of each of these empty bodies."""
        links = {next(iter(self.bodies[number].frames)): mass for number, mass in inertials.items()}
        description = replace(self.description, links=self.description.links | links)
        return replace(self.with_inertials(inertials), description=description)

    def carrying(self, load: Inertial) -> "Robot":
        """The same arm with `load`, which is given in the tip frame, welded on."""
        last = self.tip_body
        return self.with_inertials({last: self.bodies[last].inertial + load.moved(self.tip_placement)})

    def with_joints(self, **values: np.ndarray) -> "Robot":
        """The same arm with other values, each of shape (J,), for attributes of its joints."""
        joints = dict(self.description.joints)
        for index, name in enumerate(self.joints):
            changes = {key: float(array[index]) for key, array in values.items()}
            joints[name] = replace(joints[name], **changes)  # type: ignore[arg-type]
        bodies = tuple(replace(body, joint=body.joint and joints[body.joint.name]) for body in self.bodies)
        return replace(self, description=replace(self.description, joints=joints), bodies=bodies)

    def pinocchio(self) -> "pinocchio.Model":
        """A new Pinocchio model with `nq == nv == len(joints)`; the tip is `model.getFrameId(tip)`."""
        from bench.robots.dynamics_model import build_model

        return build_model(self)

    def _per_joint(self, attribute: str) -> np.ndarray:
        return np.array([getattr(self.description.joints[name], attribute) for name in self.joints], float)


def builtin_robots() -> dict[str, Path]:
    """The URDF file of each built-in robot, by name."""
    return {path.stem: path for path in sorted(shipped("urdf").glob("*.urdf"))}


def load_robot(
    name_or_path: str | Path,
    tip: str | None = None,
    joints: Sequence[str] | None = None,
    xacro_args: Mapping[str, object] | None = None,
) -> Robot:
    """Load a built-in robot, a URDF, a twin, or a file named `*.xacro`, which can run code.

    `tip` and `joints` are as in `Robot.from_urdf`. `xacro_args` are the values of a xacro file's arguments.

    >>> load_robot("scara").joints
    ('shoulder', 'elbow', 'lift')
    """
    builtin = builtin_robots()
    path = builtin.get(str(name_or_path).lower(), Path(name_or_path))
    if not path.suffix and len(path.parts) <= 1 and not path.is_file():
        raise InputError(unknown("robot", str(name_or_path), [*builtin, "the path of a URDF"]))
    text = read_text(path, MAX_BYTES)
    if ".xacro" in (suffix.lower() for suffix in path.suffixes):
        from bench.robots.xacro_file import expand_xacro

        text = expand_xacro(path, xacro_args or {})
        return Robot.from_urdf(text, tip, joints, f"{path} (expanded)").read_from(path)
    if xacro_args:
        raise InputError(f"{path} is not a xacro file, so it takes no arguments", key=("xacro_args",))
    robot = Robot.from_urdf(text, tip, joints, str(path))
    return robot.read_from(path.parent / robot.twin.meshes if robot.twin and robot.twin.meshes else path)
