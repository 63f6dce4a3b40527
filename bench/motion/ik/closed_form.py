"""The closed-form inverse of the shapes in `shapes.py`, as compiled code. Each is two links in a plane.

Points in a plane are complex numbers, so that a rotation is a product. Angles are left unwrapped, to be
smooth functions of the features.
"""

import cmath
import math

import numpy as np

from bench.motion.ik.descent import Pose, inlined, scalar
from bench.motion.ik.shapes import Geometry
from bench.robots.lanes import Vector, add_scaled, combine, dot


@scalar
def closed_form(shape: Geometry, goal: Pose, branch: int, features: np.ndarray, q: np.ndarray) -> None:
    """Write the target in polar form to `features` (4,), and joint positions, whatever the limits, to `q`.

    The arm points at a target that is out of reach.
    """
    point = add_scaled(goal.position, 1.0, shape.fixed)
    if shape.waist >= 0:
        _elbow_arm(shape, point, branch, features, q)
        return
    tool, height = complex(goal.axes[0][0], goal.axes[0][1]), dot(point, shape.plane[2])
    features[0], features[1], turned = _two_links(
        shape, _flatten(shape, point) - shape.hand * tool, (1, -1)[branch], q
    )
    features[2] = features[3] = height
    if shape.wrist >= 0:
        features[2] = cmath.phase(tool)
        q[shape.wrist] = shape.signs[shape.wrist] * (features[2] - shape.rest_phi - turned)
    if shape.slide >= 0:
        q[shape.slide] = shape.signs[shape.slide] * (height - shape.rest_height)


@inlined
def _elbow_arm(shape: Geometry, point: Vector, branch: int, features: np.ndarray, q: np.ndarray) -> None:
    """Turn the waist until the links' plane holds the point, and solve the links in that plane."""
    (front, left, up), normal = shape.turret, shape.plane[2]
    point = add_scaled(point, -1.0, shape.origin)
    x, y, height = dot(front, point), dot(left, point), dot(up, point)
    aside = (shape.rest_height - height * dot(up, normal)) / dot(left, normal)  # from the waist's axis
    reach = math.sqrt(max(x * x + y * y - aside * aside, 0.0))
    lag, ahead = math.atan2(aside, reach), branch < 2
    features[0], features[1] = reach, math.atan2(y, x)
    q[shape.waist] = shape.signs[shape.waist] * (features[1] - (lag if ahead else math.pi - lag))
    turned_back = combine(front, left, up, (reach if ahead else -reach, aside, height))
    features[2], features[3], _ = _two_links(
        shape, _flatten(shape, add_scaled(turned_back, 1.0, shape.origin)), (-1, 1, 1, -1)[branch], q
    )


@inlined
def _two_links(shape: Geometry, point: complex, side: int, q: np.ndarray) -> tuple[float, float, float]:
    """Set the shoulder and the elbow by the law of cosines, with the elbow bent by `side` about the normal.

    Returns the point's distance and direction from the shoulder, and how far both joints turn in all.
    """
    (inner, inner_angle), (outer, outer_angle), offset = shape.inner, shape.outer, point - shape.pivot
    radius, angle = math.sqrt(offset.real**2 + offset.imag**2), math.atan2(offset.imag, offset.real)
    cosine = min(max((radius**2 - inner**2 - outer**2) / (2 * inner * outer), -1.0), 1.0)
    lag = side * math.atan2(outer * math.sqrt(1 - cosine**2), inner + outer * cosine)
    first, second = angle - lag - inner_angle, side * math.acos(cosine) - outer_angle
    q[shape.shoulder], q[shape.elbow] = shape.signs[shape.shoulder] * first, shape.signs[shape.elbow] * second
    return radius, angle, first + second


@inlined
def _flatten(shape: Geometry, point: Vector) -> complex:
    return complex(dot(point, shape.plane[0]), dot(point, shape.plane[1]))
