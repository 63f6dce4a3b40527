"""The local indices of many poses: how evenly the tip moves, pushes and accelerates in all directions.

Every index comes from the eigenvalues of a 3×3 matrix. For velocity they are the diagonal blocks of
G = J·Jᵀ. For force and torque, the rows of pinv(Jᵀ), they are the diagonal blocks of
pinv(G) = (G + N)⁻¹ − N, where N projects on the twists that the arm cannot make.
A symmetric 6×6 matrix is held as its blocks [[A, B], [Bᵀ, D]], nine rows each.
"""

import math

import numpy as np

from bench.design.matrices import (
    Matrix,
    apply,
    determinant,
    eigenvalue_sizes,
    load_matrix,
    outer,
    plus,
    product,
    store_matrix,
    symmetric_inverse,
    transpose,
)
from bench.design.mobility import POSITIONING_JOINTS, Mobility
from bench.robots.chain import Chain
from bench.robots.kinematics import curve, differentiate, fill, new_block, place
from bench.robots.lanes import (
    LANES,
    add_scaled,
    buffer,
    compiled,
    dot,
    inlined,
    load,
    rows_from,
    scaled,
    store,
)

A, B, D = 0, 9, 18
_IDENTITY = ((1.0, 0.0, 0.0), (0.0, 1.0, 0.0), (0.0, 0.0, 1.0))
_ZERO = ((0.0, 0.0, 0.0), (0.0, 0.0, 0.0), (0.0, 0.0, 0.0))


def local_indices(chain: Chain, mobility: Mobility, q: np.ndarray, frobenius: bool = False) -> np.ndarray:
    """The indices at poses `q` (N, J), shape (7, N): those of `settings.INDICES`, then manipulability."""
    out = np.empty((7, len(q)))
    _score(chain, np.ascontiguousarray(q), mobility.ranks, mobility.basis, mobility.separable, frobenius, out)
    return out


@compiled
def _score(
    chain: Chain,
    q: np.ndarray,
    ranks: tuple[int, ...],
    basis: np.ndarray,
    separable: bool,
    frobenius: bool,
    out: np.ndarray,
) -> None:
    block = new_block(chain)
    gram, null, layers, statics, squares = buffer(27), buffer(27), buffer(27), buffer(9), buffer(3)
    unused = buffer(1)
    deficient = len(basis) < 6
    for start in range(0, len(q), LANES):
        count = fill(block, q, start)
        place(chain, block, count)
        differentiate(chain, block, count)
        volume = out[6, start:]

        _gram(block.jacobian, chain.size, count, gram)
        for index, own in enumerate((A, D)):
            _gram_spectrum(rows_from(gram, own), count, squares)
            _isotropy(squares, ranks[index], frobenius, count, out[index, start:])
            if own == A and not separable:
                _spanned_volume(squares, ranks[0], count, volume)

        if deficient:
            _null_projector(block.jacobian, basis, count, null)
            _add_rows(gram, 1.0, null)
        for index, own in enumerate((A, D), 2):
            _schur_complement(gram, own, count, statics, volume if separable else unused)
            if deficient:  # otherwise the inverse has the same condition number, and less accuracy
                _invert(statics, count)
                _add_rows(statics, -1.0, rows_from(null, own))
            _gram_spectrum(statics, count, squares)
            _isotropy(squares, ranks[index], frobenius, count, out[index, start:])

        curve(chain, block, count, POSITIONING_JOINTS, layers)
        for axis in range(2):
            _layer_spectrum(rows_from(layers, axis), count, squares)
            _isotropy(squares, ranks[4 + axis], frobenius, count, out[4 + axis, start:])


@compiled
def _gram(jacobian: np.ndarray, size: int, count: int, gram: np.ndarray) -> None:
    _set_diagonal(gram, _ZERO, count)
    for joint in range(size):
        _add_outer(gram, 1.0, rows_from(jacobian, 6 * joint), count)


@compiled
def _null_projector(jacobian: np.ndarray, basis: np.ndarray, count: int, null: np.ndarray) -> None:
    """Gram–Schmidt: take each independent column's direction out of the identity."""
    _set_diagonal(null, _IDENTITY, count)
    direction = buffer(6)
    for joint in basis:
        column = rows_from(jacobian, 6 * joint)
        for lane in range(count):
            linear, angular, b = load(column, 0, lane), load(column, 3, lane), load_matrix(null, B, lane)
            upper = add_scaled(apply(load_matrix(null, A, lane), linear), 1.0, apply(b, angular))
            lower = add_scaled(apply(transpose(b), linear), 1.0, apply(load_matrix(null, D, lane), angular))
            to_unit = 1 / math.sqrt(dot(upper, upper) + dot(lower, lower))
            store(direction, 0, lane, scaled(to_unit, upper))
            store(direction, 3, lane, scaled(to_unit, lower))
        _add_outer(null, -1.0, direction, count)


@compiled
def _schur_complement(matrix: np.ndarray, own: int, count: int, out: np.ndarray, volume: np.ndarray) -> None:
    """The inverse of the block at `own` (A or D) of a 6×6 matrix's inverse, and √det of the whole."""
    own_rows, other_rows = rows_from(matrix, own), rows_from(matrix, A + D - own)
    for lane in range(count):
        b, other = load_matrix(matrix, B, lane), load_matrix(other_rows, 0, lane)
        b = b if own == A else transpose(b)
        shared = product(product(b, symmetric_inverse(other)), transpose(b))
        complement = plus(load_matrix(own_rows, 0, lane), -1.0, shared)
        store_matrix(out, 0, lane, complement)
        volume[lane] = _zero_if_singular(math.sqrt(abs(determinant(other) * determinant(complement))))


@compiled
def _invert(matrix: np.ndarray, count: int) -> None:
    for lane in range(count):
        store_matrix(matrix, 0, lane, symmetric_inverse(load_matrix(matrix, 0, lane)))


@compiled
def _gram_spectrum(matrix: np.ndarray, count: int, squares: np.ndarray) -> None:
    for lane in range(count):
        store(squares, 0, lane, eigenvalue_sizes(load_matrix(matrix, 0, lane)))


@compiled
def _layer_spectrum(layer: np.ndarray, count: int, squares: np.ndarray) -> None:
    """The squared singular values of a Hessian layer, whose entries are in every third row."""
    for lane in range(count):
        xx, xy, xz = layer[lane], layer[3 * LANES + lane], layer[6 * LANES + lane]
        yy, yz, zz = layer[12 * LANES + lane], layer[15 * LANES + lane], layer[24 * LANES + lane]
        high, middle, low = eigenvalue_sizes(((xx, xy, xz), (xy, yy, yz), (xz, yz, zz)))
        store(squares, 0, lane, (high * high, middle * middle, low * low))


@compiled
def _isotropy(squares: np.ndarray, rank: int, frobenius: bool, count: int, out: np.ndarray) -> None:
    """The inverse condition number, from the `rank` largest squared singular values."""
    if rank < 2:
        for lane in range(count):
            out[lane] = 1.0
    elif not frobenius:
        smallest = rows_from(squares, rank - 1)
        for lane in range(count):
            out[lane] = _zero_if_singular(math.sqrt(smallest[lane] / squares[lane]))
    else:
        for lane in range(count):
            high, middle, low = load(squares, 0, lane)
            norm = high + middle + (low if rank == 3 else 0.0)
            inverse_norm = 1 / high + 1 / middle + (1 / low if rank == 3 else 0.0)
            out[lane] = _zero_if_singular(rank / math.sqrt(norm * inverse_norm))


@compiled
def _spanned_volume(squares: np.ndarray, rank: int, count: int, volume: np.ndarray) -> None:
    for lane in range(count):
        high, middle, low = load(squares, 0, lane)
        volume[lane] = math.sqrt(high * (middle if rank > 1 else 1.0) * (low if rank > 2 else 1.0))


@compiled
def _set_diagonal(matrix: np.ndarray, diagonal: Matrix, count: int) -> None:
    for lane in range(count):
        store_matrix(matrix, A, lane, diagonal)
        store_matrix(matrix, B, lane, _ZERO)
        store_matrix(matrix, D, lane, diagonal)


@compiled
def _add_outer(matrix: np.ndarray, factor: float, vector: np.ndarray, count: int) -> None:
    """Add factor·u·uᵀ to a 6×6 matrix, for the vector u held in six rows."""
    for at, left, right in ((A, 0, 0), (B, 0, 3), (D, 3, 3)):
        target, u, v = rows_from(matrix, at), rows_from(vector, left), rows_from(vector, right)
        for lane in range(count):
            term = outer(load(u, 0, lane), load(v, 0, lane))
            store_matrix(target, 0, lane, plus(load_matrix(target, 0, lane), factor, term))


@compiled
def _add_rows(target: np.ndarray, factor: float, source: np.ndarray) -> None:
    for at in range(len(target)):
        target[at] += factor * source[at]


@inlined
def _zero_if_singular(value: float) -> float:
    """An exactly singular pose divides by zero on the way."""
    return value if value < math.inf else 0.0
