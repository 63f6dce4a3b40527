"""3×3 matrices as tuples of columns, free of branches and library calls so that loops vectorise."""

import math

import numpy as np

from bench.robots.lanes import (
    Vector,
    add_scaled,
    combine,
    cross,
    dot,
    inlined,
    load,
    polynomial,
    scaled,
    store,
)

Matrix = tuple[Vector, Vector, Vector]

# cos(θ/3) has an infinite slope in cos θ, but is smooth in cos(θ/2): a polynomial matches it to 1e-15.
_FIT = np.polynomial.Chebyshev.interpolate(lambda x: np.cos(2 / 3 * np.arccos((x + 1) / 2)), 17)
_POWERS = _FIT.convert(kind=np.polynomial.Polynomial).coef[::-1].tolist()
_ODD, _EVEN = tuple(_POWERS[0::2]), tuple(_POWERS[1::2])  # the compiler unrolls only short sums


@inlined
def load_matrix(values: np.ndarray, row: int, lane: int) -> Matrix:
    """The matrix held in nine rows from `row`."""
    return load(values, row, lane), load(values, row + 3, lane), load(values, row + 6, lane)


@inlined
def store_matrix(values: np.ndarray, row: int, lane: int, a: Matrix) -> None:
    store(values, row, lane, a[0])
    store(values, row + 3, lane, a[1])
    store(values, row + 6, lane, a[2])


@inlined
def plus(a: Matrix, factor: float, b: Matrix) -> Matrix:
    """A + factor·B."""
    return add_scaled(a[0], factor, b[0]), add_scaled(a[1], factor, b[1]), add_scaled(a[2], factor, b[2])


@inlined
def outer(u: Vector, v: Vector) -> Matrix:
    """u·vᵀ."""
    return scaled(v[0], u), scaled(v[1], u), scaled(v[2], u)


@inlined
def apply(a: Matrix, v: Vector) -> Vector:
    """A·v."""
    return combine(a[0], a[1], a[2], v)


@inlined
def product(a: Matrix, b: Matrix) -> Matrix:
    return apply(a, b[0]), apply(a, b[1]), apply(a, b[2])


@inlined
def transpose(a: Matrix) -> Matrix:
    return (a[0][0], a[1][0], a[2][0]), (a[0][1], a[1][1], a[2][1]), (a[0][2], a[1][2], a[2][2])


@inlined
def determinant(a: Matrix) -> float:
    return dot(a[0], cross(a[1], a[2]))


@inlined
def symmetric_inverse(a: Matrix) -> Matrix:
    factor = 1 / determinant(a)
    return (
        scaled(factor, cross(a[1], a[2])),
        scaled(factor, cross(a[2], a[0])),
        scaled(factor, cross(a[0], a[1])),
    )


@inlined
def eigenvalue_sizes(a: Matrix) -> Vector:
    """The absolute eigenvalues of a symmetric matrix, largest first, from the roots of its cubic."""
    mean = (a[0][0] + a[1][1] + a[2][2]) * (1 / 3)
    x = (a[0][0] - mean, a[0][1], a[0][2])
    y = (a[0][1], a[1][1] - mean, a[1][2])
    z = (a[0][2], a[1][2], a[2][2] - mean)
    spread = math.sqrt((dot(x, x) + dot(y, y) + dot(z, z)) * (1 / 6))
    cosine = min(max(determinant((x, y, z)) / (2 * spread * spread * spread + 1e-300), -1.0), 1.0)
    top, bottom = 2 * spread * _trisect(cosine), -2 * spread * _trisect(-cosine)
    first, second, third = abs(mean + top), abs(mean - top - bottom), abs(mean + bottom)
    high, low = max(first, third), min(first, third)
    return high, max(second, low), min(second, low)


@inlined
def _trisect(cosine: float) -> float:
    """cos(θ/3) from cos θ."""
    x = math.sqrt(2 + 2 * cosine) - 1
    return polynomial(_EVEN, x * x) + x * polynomial(_ODD, x * x)
