"""The Pareto front of many rows, in linear memory."""

import numpy as np

CHUNK = 1024
SLICE = 8192


def dense_ranks(values: np.ndarray) -> np.ndarray:
    """Each value's place among the distinct values of its column, from 0: shape (N, P)."""
    ranks = np.empty(values.shape, dtype=np.int64)
    for column in range(values.shape[1]):
        ranks[:, column] = np.unique(values[:, column], return_inverse=True)[1]
    return ranks


def pareto_front(ranks: np.ndarray) -> np.ndarray:
    """Which rows of `dense_ranks` (N, P) no other row matches in every column and beats in one.

    The rows with the highest sums are taken a chunk at a time, and strike out all that they dominate.
    """
    sums = ranks.sum(axis=1)
    front = np.zeros(len(ranks), dtype=bool)
    remaining = np.argsort(-sums)
    while len(remaining):
        chunk = remaining[:CHUNK]
        # Of rows that are no worse anywhere, those with a higher sum are better somewhere.
        columns = [*ranks.T, sums]
        sets = [_at_least(column[chunk]) for column in columns]
        beaten = []
        for rows in np.split(remaining, range(SLICE, len(remaining), SLICE)):
            levels, members = sets[-1]
            rivals = members[np.searchsorted(levels, sums[rows], side="right")]
            for column, (levels, members) in zip(ranks.T, sets, strict=False):
                rivals &= members[np.searchsorted(levels, column[rows])]
            beaten.append(rivals.any(axis=1))
        alive = ~np.concatenate(beaten)
        front[chunk] = alive[:CHUNK]
        remaining = remaining[CHUNK:][alive[CHUNK:]]
    return front


def _at_least(column: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The column sorted, and for each place in it the set of rows from there on, as bits."""
    order = np.argsort(column)
    bits = np.zeros((len(column) + 1, -(-len(column) // 64)), dtype=np.uint64)
    bits[np.arange(len(column)), order // 64] = np.uint64(1) << (order % 64).astype(np.uint64)
    return column[order], np.bitwise_or.accumulate(bits[::-1])[::-1].copy()
