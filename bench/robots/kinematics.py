"""Batched forward kinematics, Jacobians and Hessians of a serial chain, all in base axes.

`forward`, `jacobian` and `hessian` take joint positions of shape (..., J). Other compiled kernels call
`place`, `differentiate` and `curve` on one block of poses, so that nothing leaves the processor's cache.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from bench.robots.chain import Chain
from bench.robots.lanes import (
    LANES,
    Vector,
    add_scaled,
    buffer,
    combine,
    compiled,
    cross,
    inlined,
    load,
    rows_from,
    scaled,
    sine_cosine,
    store,
)

POSITION = 9
"""The first of the three rows of `Block.pose` that hold the tip's position."""


class Block(NamedTuple):
    """Buffers for `LANES` poses of a chain with J independent and M moving joints."""

    q: np.ndarray
    """J rows: the joint positions."""
    pose: np.ndarray
    """12 rows: the tip's x, y and z axes, then its position."""
    twists: np.ndarray
    """6 rows for each moving joint: its position and axis, which `differentiate` turns into its twist."""
    jacobian: np.ndarray
    """6 rows for each independent joint: the tip's linear, then angular, velocity."""


def forward(chain: Chain, q: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
    """The tip's position (..., 3) in metres and its rotation (..., 3, 3)."""
    pose = _evaluate(chain, q, 0, (4, 3))
    return pose[..., 3, :], pose[..., :3, :].swapaxes(-1, -2)


def jacobian(chain: Chain, q: ArrayLike) -> np.ndarray:
    """The tip Jacobian (..., 6, J): three rows of linear velocity, then three of angular."""
    return _evaluate(chain, q, 1, (chain.size, 6)).swapaxes(-1, -2)


def hessian(chain: Chain, q: ArrayLike) -> np.ndarray:
    """Second derivatives of the tip's position (..., 3, J, J): one symmetric layer for x, y and z."""
    return np.moveaxis(_evaluate(chain, q, 2, (chain.size, chain.size, 3)), -1, -3)


def _evaluate(chain: Chain, q: ArrayLike, order: int, shape: tuple[int, ...]) -> np.ndarray:
    q = np.asarray(q, dtype=float)
    if q.shape[-1:] != (chain.size,):
        raise ValueError(f"expected {chain.size} joint positions for each pose, not the shape {q.shape}")
    poses = np.require(q.reshape(-1, chain.size), requirements=("C", "W"))
    out = np.empty((len(poses), int(np.prod(shape))))
    _derivatives(chain, poses, order, out)
    return out.reshape(q.shape[:-1] + shape)


@compiled
def _derivatives(chain: Chain, q: np.ndarray, order: int, out: np.ndarray) -> None:
    block = new_block(chain)
    layers = buffer(out.shape[1] if order == 2 else 0)
    result = (block.pose, block.jacobian, layers)[order]
    for start in range(0, len(q), LANES):
        count = fill(block, q, start)
        place(chain, block, count)
        if order > 0:
            differentiate(chain, block, count)
        if order > 1:
            curve(chain, block, count, chain.size, layers)
        for lane in range(count):
            for row in range(out.shape[1]):
                out[start + lane, row] = result[row * LANES + lane]


@compiled
def new_block(chain: Chain) -> Block:
    return Block(buffer(chain.size), buffer(12), buffer(6 * len(chain.drivers)), buffer(6 * chain.size))


@compiled
def fill(block: Block, q: np.ndarray, start: int) -> int:
    """Copy poses from row `start` of `q` (N, J) into the block, and return how many lanes they fill."""
    poses = q[start : start + LANES]
    for joint in range(q.shape[1]):
        row = rows_from(block.q, joint)
        for lane in range(len(poses)):
            row[lane] = poses[lane, joint]
    return len(poses)


@compiled
def place(chain: Chain, block: Block, count: int) -> None:
    """Compute `block.pose` from `block.q`, in the first `count` lanes."""
    pose = block.pose
    for row in range(12):
        values, value = rows_from(pose, row), chain.frames[0, row // 3, row % 3]
        for lane in range(count):
            values[lane] = value
    for joint in range(len(chain.drivers)):
        q, twist = rows_from(block.q, chain.drivers[joint]), rows_from(block.twists, 6 * joint)
        turn = 0.0 if chain.prismatic[joint] else chain.gears[joint]
        slide = chain.gears[joint] - turn
        next_x, next_y, next_z, next_origin = _columns(chain.frames[joint + 1])
        for lane in range(count):
            x, y, z = load(pose, 0, lane), load(pose, 3, lane), load(pose, 6, lane)
            origin = add_scaled(load(pose, POSITION, lane), slide * q[lane], z)
            sine, cosine = sine_cosine(turn * q[lane])
            x, y = add_scaled(scaled(cosine, x), sine, y), add_scaled(scaled(cosine, y), -sine, x)
            store(twist, 0, lane, origin)
            store(twist, 3, lane, z)
            store(pose, 0, lane, combine(x, y, z, next_x))
            store(pose, 3, lane, combine(x, y, z, next_y))
            store(pose, 6, lane, combine(x, y, z, next_z))
            store(pose, POSITION, lane, add_scaled(origin, 1.0, combine(x, y, z, next_origin)))


@compiled
def differentiate(chain: Chain, block: Block, count: int) -> None:
    """Compute `block.jacobian`, once after each `place`."""
    pose = block.pose
    _clear(block.jacobian, 6 * chain.size, count)
    for joint in range(len(chain.drivers)):
        twist, column = (
            rows_from(block.twists, 6 * joint),
            rows_from(block.jacobian, 6 * chain.drivers[joint]),
        )
        turn = 0.0 if chain.prismatic[joint] else chain.gears[joint]
        slide = chain.gears[joint] - turn
        for lane in range(count):
            axis = load(twist, 3, lane)
            lever = add_scaled(load(pose, POSITION, lane), -1.0, load(twist, 0, lane))
            angular = scaled(turn, axis)
            linear = add_scaled(cross(angular, lever), slide, axis)
            store(twist, 0, lane, linear)
            store(twist, 3, lane, angular)
            store(column, 0, lane, add_scaled(load(column, 0, lane), 1.0, linear))
            store(column, 3, lane, add_scaled(load(column, 3, lane), 1.0, angular))


@compiled
def curve(chain: Chain, block: Block, count: int, size: int, layers: np.ndarray) -> None:
    """Compute the position Hessian of the first `size` joints, after `differentiate`.

    The vector ∂²p/∂qᵢ∂qⱼ goes to the three rows of `layers` from 3·(i·size + j).
    """
    _clear(layers, 3 * size * size, count)
    for first, i in enumerate(chain.drivers):
        for second, j in enumerate(chain.drivers):
            if i >= size or j >= size:
                continue
            inner = rows_from(block.twists, 6 * min(first, second))
            outer = rows_from(block.twists, 6 * max(first, second))
            entry = rows_from(layers, 3 * (i * size + j))
            for lane in range(count):
                term = cross(load(inner, 3, lane), load(outer, 0, lane))
                store(entry, 0, lane, add_scaled(load(entry, 0, lane), 1.0, term))


@inlined
def _clear(values: np.ndarray, rows: int, count: int) -> None:
    for row in range(rows):
        lanes = rows_from(values, row)
        for lane in range(count):
            lanes[lane] = 0.0


@inlined
def _columns(frame: np.ndarray) -> tuple[Vector, Vector, Vector, Vector]:
    """A frame as plain numbers, which the compiler can keep in registers."""
    return (
        (frame[0, 0], frame[0, 1], frame[0, 2]),
        (frame[1, 0], frame[1, 1], frame[1, 2]),
        (frame[2, 0], frame[2, 1], frame[2, 2]),
        (frame[3, 0], frame[3, 1], frame[3, 2]),
    )
