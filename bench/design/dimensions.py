"""The dimensions of a URDF that a study varies, and the arms and files that follow from their values."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Annotated, Literal

import numpy as np
from pydantic import Field, model_validator

from bench.core.errors import InputError, unknown
from bench.core.settings import Settings
from bench.robots import Robot
from bench.robots.bodies import lump_bodies
from bench.robots.spatial import placement
from bench.robots.urdf import MAX_MAGNITUDE
from bench.robots.urdf_text import Origin, origin_tags, with_origins

Value = Annotated[float, Field(gt=-MAX_MAGNITUDE, lt=MAX_MAGNITUDE)]

_PARTS = ("x", "y", "z", "roll", "pitch", "yaw")
_SETS = {"length": ["x", "y", "z"], "twist": ["roll", "pitch", "yaw"]}


class Dimension(Settings):
    """One number in a joint's `<origin>`, which is where the link before that joint ends."""

    joint: str
    """The joint, moving or fixed, that the dimension places."""
    along: Literal["length", "twist", "x", "y", "z", "roll", "pitch", "yaw"] = "length"
    """The part of the origin to set. `length` scales x, y and z together. `twist` is the α of modified
    Denavit–Hartenberg frames: it sets roll, and turns y and z with it."""
    range: tuple[Value, Value] | None = None
    """The first and the last value (m or rad), with the grid's number of values from one to the other."""
    values: list[Value] | None = Field(default=None, min_length=1)
    """The values to try, in place of a range."""

    @model_validator(mode="after")
    def _has_values(self) -> "Dimension":
        if (self.range is None) == (self.values is None):
            raise ValueError("give either range or values")
        if self.along == "length" and min(self.range or self.values or ()) < 0:
            raise ValueError("a length cannot be negative; set along to x, y or z for a signed offset")
        return self

    @property
    def unit(self) -> str:
        return "m" if self.along in ("length", *_SETS["length"]) else "rad"

    def choices(self, count: int) -> list[float]:
        """The distinct values to try; `count` of them if there is a range."""
        spaced = np.linspace(*self.range, count).round(12).tolist() if self.range else []
        return list(dict.fromkeys(self.values or spaced))


class Template:
    """A robot with named dimensions that can be set. Only joints move: masses and meshes stay as they are."""

    def __init__(self, robot: Robot, dimensions: Mapping[str, Dimension]) -> None:
        self.robot = robot
        self._dimensions = list(dimensions.values())
        self._tags = origin_tags(robot.urdf)
        taken: set[tuple[str, str]] = set()
        on_chain = [joint.name for joint in robot.description.path(robot.tip)]
        for name, dimension in dimensions.items():
            if dimension.joint not in on_chain:
                problem = unknown(f"joint between the base and {robot.tip}:", dimension.joint, on_chain)
                raise InputError(problem, key=(name, "joint"))
            parts = {(dimension.joint, part) for part in _SETS.get(dimension.along, [dimension.along])}
            if parts & taken:
                raise InputError(
                    "another dimension already sets this part of the joint's origin", key=(name,)
                )
            taken |= parts
            origin = self._tags[dimension.joint].origin
            if dimension.along == "twist" and any(origin[4:]):
                problem = (
                    f"the origin of joint {dimension.joint!r} has pitch or yaw, so it has no twist; use roll"
                )
                raise InputError(problem, key=(name,))
            if dimension.along == "length" and not any(origin[:3]):
                problem = f"joint {dimension.joint!r} has no offset to scale; set along to x, y or z"
                raise InputError(problem, key=(name,))

    def arm(self, values: Sequence[float]) -> Robot:
        """The robot with these values, for kinematics. It parses nothing, so its `urdf` is the original's."""
        robot, description = self.robot, self.robot.description
        joints = description.joints | {
            name: replace(description.joints[name], origin=placement(origin[:3], origin[3:]))
            for name, origin in self._origins(values).items()
        }
        children = {link: [joints[joint.name] for joint in own] for link, own in description.children.items()}
        description = replace(description, joints=joints, children=children)
        bodies, _ = lump_bodies(description, list(robot.joints), robot.tip)
        return replace(robot, description=description, bodies=tuple(bodies))

    def urdf(self, values: Sequence[float]) -> str:
        """The robot's URDF with these values, and every other character as it was."""
        return with_origins(self.robot.urdf, self._origins(values))

    def _origins(self, values: Sequence[float]) -> dict[str, Origin]:
        origins = {
            dimension.joint: list(self._tags[dimension.joint].origin) for dimension in self._dimensions
        }
        for dimension, value in zip(self._dimensions, values, strict=True):
            origin = origins[dimension.joint]
            if dimension.along == "length":
                length = math.hypot(*origin[:3])
                origin[:3] = [part / length * value for part in origin[:3]]
            elif dimension.along == "twist":
                turn = placement(rpy=(value - origin[3], 0, 0))[:3, :3]
                origin[:4] = [*(turn @ origin[:3]).tolist(), value]
            else:
                origin[_PARTS.index(dimension.along)] = value
        return origins
