"""Compliant contact between an arm and fixed obstacles.

A body that has sunk x into an obstacle is pushed out, at its deepest point, by

    f = k·x·(1 + α·x'),    never less than 0    (Hunt and Crossley 1975, with a linear spring),

and held back by Coulomb friction. Distances come from Coal. The engine's own contacts are not used, because
it does not know the rotors: it would accelerate the links up to 3.6 times too much.
"""

import math
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import coal
import numpy as np
import pinocchio as pin

from bench.core.errors import InputError
from bench.core.samples import Array
from bench.core.silence import silenced
from bench.robots import Robot
from bench.robots.obstacles import Obstacle
from bench.robots.shapes import Shape, collision_shapes

CONTACT_PHASE = 0.1
"""rad. Near an obstacle, a step covers at most this much of the contact's oscillation."""
SHORTEST_STEP = 5e-6
"""s. A contact that would need shorter steps is softened instead."""
STABLE_PHASE = 0.5
"""A spring's ω·dt, and a damper's c·dt/m, stay below this: a quarter of what explicit steps allow."""
LOOK_AHEAD = 0.05
"""The depth is taken this fraction of a step ahead. That loses more energy than the integration can gain."""
FASTEST_ACCELERATION = 200.0
"""m/s². No point of an arm approaches an obstacle more abruptly."""
TIP_RADIUS = 1e-6
"""m. The tip itself can always touch, whatever the shapes around it."""
TIE = 1e-7
"""m. A flat tool touches everywhere at once. Within this depth, the force acts at the tip."""


class Touch(NamedTuple):
    """Where a body comes nearest to an obstacle, in the world.

    Attributes:
        gap: m; negative once the body has sunk in.
        normal: The unit vector out of the obstacle.
    """

    body: int
    obstacle: int
    gap: float
    point: Array
    normal: Array


class _Part(NamedTuple):
    geometry: coal.ShapeBase
    placement: pin.SE3


class Contacts:
    """The obstacles around one arm. Its methods read the placements and Jacobians in ``data``."""

    def __init__(self, robot: Robot, obstacles: tuple[Obstacle, ...], data: pin.Data) -> None:
        self.obstacles, self._data = obstacles, data
        self._parts = _parts(robot)
        self._solids = [(_solid(each), coal.Transform3s(pin.SE3(each.frame))) for each in obstacles]
        self._request, self._result = coal.DistanceRequest(), coal.DistanceResult()
        self.pairs = [(body, n) for body, own in self._parts.items() if own for n in range(len(obstacles))]
        self.reach = _reach(robot, self._parts)
        """No point of the arm moves further than this for each unit of a joint's travel, shape (J,)."""

    def touch(self, body: int, obstacle: int) -> Touch:
        """The body's nearest or deepest point."""
        result, nearest = self._result, Touch(body, obstacle, math.inf, np.zeros(3), np.zeros(3))
        pose = self._data.oMi[body]
        for geometry, placement in self._parts[body]:
            result.clear()
            gap = coal.distance(geometry, pose * placement, *self._solids[obstacle], self._request, result)
            if gap < nearest.gap - TIE:
                nearest = Touch(body, obstacle, gap, result.getNearestPoint1().copy(), -result.normal)
        return nearest


def longest_step(obstacle: Obstacle, mobility: float) -> float:
    """The step that resolves a contact. ``mobility`` is 1 over the least mass that the point can show."""
    return max(CONTACT_PHASE / math.sqrt(obstacle.stiffness * mobility + 1e-12), SHORTEST_STEP)


def contact_force(obstacle: Obstacle, touch: Touch, velocity: Array, mobility: float, step: float) -> Array:
    """The force (3,) on a point that moves at ``velocity`` (3,)."""
    approach = -float(velocity @ touch.normal)
    depth = max(LOOK_AHEAD * step * approach - touch.gap, 0.0)
    most_damping = STABLE_PHASE / (mobility * step + 1e-30)
    spring = min(obstacle.stiffness, STABLE_PHASE * most_damping / step) * depth
    pressing = max(spring + min(obstacle.dissipation * spring, most_damping) * approach, 0.0)
    sliding = velocity + approach * touch.normal
    drag = min(obstacle.friction * pressing / (math.sqrt(sliding @ sliding) + 1e-30), most_damping)
    return pressing * touch.normal - drag * sliding


def _parts(robot: Robot) -> dict[int, list[_Part]]:
    """The shapes of the bodies that move."""
    parts = {
        body: [_Part(_geometry(shape), pin.SE3(shape.frame)) for shape in shapes]
        for body, shapes in enumerate(_shapes(robot.urdf, robot.tip, robot.joints, robot.source))
        if body > 0
    }
    parts[robot.tip_body].insert(0, _Part(coal.Sphere(TIP_RADIUS), pin.SE3(robot.tip_placement)))
    return parts


@lru_cache(maxsize=4)
def _shapes(urdf: str, tip: str, joints: tuple[str, ...], source: Path | None) -> list[list[Shape]]:
    """They are those of the URDF, whatever a fault does to the joints between them."""
    return collision_shapes(Robot.from_urdf(urdf, tip, joints).read_from(source))


def _geometry(shape: Shape) -> coal.ShapeBase:
    numbers = [number for values in shape.size.values() for number in values]
    if shape.file:
        return _hull(shape.file, tuple(numbers))
    kinds = {"box": coal.Box, "cylinder": coal.Cylinder, "capsule": coal.Capsule, "sphere": coal.Sphere}
    return kinds[shape.kind](*map(abs, numbers))


@lru_cache(maxsize=64)
def _hull(file: Path, scale: tuple[float, ...]) -> coal.ConvexBase:
    try:
        with silenced():
            corners = coal.StdVec_Vec3s()
            corners.extend(coal.MeshLoader().load(str(file), np.array(scale)).vertices().copy())
            return coal.Convex.convexHull(corners, False, None)
    except (ValueError, RuntimeError):
        raise InputError("this is not a mesh of a solid body", file) from None


def _solid(obstacle: Obstacle) -> coal.ShapeBase:
    if obstacle.size:
        return coal.Box(*obstacle.size)
    return coal.Sphere(obstacle.radius) if obstacle.radius else coal.Halfspace(np.array([0.0, 0.0, 1.0]), 0.0)


def _reach(robot: Robot, parts: dict[int, list[_Part]]) -> Array:
    length = max(_extents(parts))
    for body in robot.bodies:
        length += float(np.linalg.norm(body.placement[:3, 3]))
        if body.joint and body.joint.type == "prismatic":
            length += 2 * max(abs(body.joint.lower), abs(body.joint.upper))
    reach = np.zeros(len(robot.joints))
    for body in robot.bodies:
        if body.joint:
            reach[body.index] += abs(body.multiplier) * (1.0 if body.joint.type == "prismatic" else length)
    return reach


def _extents(parts: dict[int, list[_Part]]) -> Iterator[float]:
    for geometry, placement in (part for own in parts.values() for part in own):
        geometry.computeLocalAABB()
        yield float(np.linalg.norm(placement.act(geometry.aabb_center))) + geometry.aabb_radius
