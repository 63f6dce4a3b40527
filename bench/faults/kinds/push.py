"""A force from outside, such as a person's hand."""

from collections.abc import Collection, Iterator
from dataclasses import replace
from typing import Literal

import numpy as np
from pydantic import Field

from bench.core.errors import InputError, unknown
from bench.core.findings import Event
from bench.core.samples import Array
from bench.faults.fault import KINDS, Place
from bench.faults.plant import PlantChange
from bench.robots import Robot
from bench.robots.parameters import Force, PlantParameters

AXES = ("x", "y", "z")
LARGEST_FORCE = 200.0
"""N. A search pushes no harder than a person who leans on the arm."""


@KINDS.register("push")
class Push(PlantChange):
    """Pushes with `size` N along `axes` of the world, at the tip or at a `link`. Its finding is `contact`."""

    kind: Literal["push"] = "push"
    axes: list[Literal["x", "y", "z"]] = Field(default=["x"], min_length=1)
    """The directions of the force, in the world."""
    link: str | None = None
    """The link that is pushed. Default: the tip. The wrist sensor feels the tip and the links beyond it."""
    point: tuple[float, float, float] | None = None
    """Where, in the link's frame (m). Default: the tip's origin, or another link's centre of mass."""

    unit = "N"

    @property
    def channels(self) -> tuple[str, ...]:
        return tuple(self.axes)

    @classmethod
    def places(cls, arm: PlantParameters, signals: Collection[str]) -> Iterator[Place]:
        return ({"axes": [axis]} for axis in AXES)

    def largest_size(self, arm: PlantParameters) -> float:
        return LARGEST_FORCE

    def check_robot(self, robot: Robot) -> None:
        moving = [link for body in robot.bodies[1:] for link in body.frames]
        if self.link in robot.bodies[0].frames:
            message = f"{self.link!r} is fixed to the ground; the links that move are {', '.join(moving)}"
            raise InputError(message, key=("link",))
        if self.link is not None and self.link not in moving:
            raise InputError(unknown("link", self.link, moving), key=("link",))

    def change(self, state: PlantParameters, size: Array) -> None:
        robot = state.robot
        self.check_robot(robot)
        link = self.link or robot.tip
        usual = np.zeros(3) if link == robot.tip else robot.description.links[link].centre
        vector = np.zeros(3)
        vector[[AXES.index(axis) for axis in self.axes]] = size
        state.forces += (Force(link, usual if self.point is None else np.array(self.point), vector),)

    def event(self, start: float, end: float | None) -> Event:
        return replace(super().event(start, end), kind="contact")
