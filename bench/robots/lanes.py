"""Arithmetic for compiled kernels that work on a block of poses at once.

A buffer is a flat array of rows, and each row holds one number for every pose (lane) of the block. Rows
lie a constant distance apart, which lets the compiler turn a loop over lanes into SIMD instructions.
"""

import math

import numpy as np

from bench.core.jit import kernel

LANES = 128

Vector = tuple[float, float, float]

compiled = kernel(fastmath={"contract"})
inlined = kernel(fastmath={"contract"}, forceinline=True)

_SINE = tuple((-1) ** k / math.factorial(2 * k + 1) for k in reversed(range(11)))
_COSINE = tuple((-1) ** k / math.factorial(2 * k) for k in reversed(range(11)))


@inlined
def buffer(rows: int) -> np.ndarray:
    """A buffer of zeros. Row `r` of lane `i` is at `r * LANES + i`."""
    return np.zeros(rows * LANES)


@inlined
def rows_from(values: np.ndarray, row: int) -> np.ndarray:
    """A view of the buffer that begins at `row`."""
    return values[row * LANES :]


@inlined
def load(values: np.ndarray, row: int, lane: int) -> Vector:
    """The vector held in three rows from `row`."""
    at = row * LANES + lane
    return values[at], values[at + LANES], values[at + 2 * LANES]


@inlined
def store(values: np.ndarray, row: int, lane: int, vector: Vector) -> None:
    """Write a vector to three rows from `row`."""
    at = row * LANES + lane
    values[at], values[at + LANES], values[at + 2 * LANES] = vector


@inlined
def scaled(factor: float, a: Vector) -> Vector:
    return factor * a[0], factor * a[1], factor * a[2]


@inlined
def add_scaled(a: Vector, factor: float, b: Vector) -> Vector:
    """a + factor·b."""
    return a[0] + factor * b[0], a[1] + factor * b[1], a[2] + factor * b[2]


@inlined
def combine(x: Vector, y: Vector, z: Vector, weights: Vector) -> Vector:
    """The matrix with columns x, y and z, times `weights`."""
    return add_scaled(add_scaled(scaled(weights[0], x), weights[1], y), weights[2], z)


@inlined
def dot(a: Vector, b: Vector) -> float:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


@inlined
def cross(a: Vector, b: Vector) -> Vector:
    return a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]


@inlined
def polynomial(coefficients: tuple[float, ...], x: float) -> float:
    """Horner's rule, highest power first."""
    total = 0.0
    for coefficient in coefficients:
        total = total * x + coefficient
    return total


@inlined
def sine_cosine(angle: float) -> tuple[float, float]:
    """Both to about 1e-15. A call to the C library would keep the loop around it from vectorising."""
    half_turns = np.rint(angle * (1 / math.pi))
    rest = angle - half_turns * math.pi
    sign = 1.0 - 2.0 * abs(half_turns - 2.0 * np.rint(0.5 * half_turns))
    return sign * rest * polynomial(_SINE, rest * rest), sign * polynomial(_COSINE, rest * rest)
