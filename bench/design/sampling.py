"""Poses spread over the joint limits, in independent replicates whose scatter gives the sampling error."""

from collections.abc import Iterator

import numpy as np
from scipy.stats import qmc

from bench.core.seeds import stream

REPLICATES = 8
BLOCK = 2**14


def replicate_size(samples: int) -> int:
    return -(-samples // REPLICATES)


def sobol_blocks(
    lower: np.ndarray, upper: np.ndarray, count: int, rng: np.random.Generator
) -> Iterator[np.ndarray]:
    """`count` scrambled Sobol points in a box, as blocks (N, D)."""
    engine = qmc.Sobol(len(lower), rng=rng)
    size = min(BLOCK, 1 << (count - 1).bit_length())  # SciPy warns of any size but a power of two
    for start in range(0, count, size):
        points = engine.random(size)[: count - start]
        points *= upper - lower
        points += lower
        yield points


def replicate_blocks(
    lower: np.ndarray, upper: np.ndarray, samples: int, seed: int
) -> Iterator[tuple[int, np.ndarray]]:
    """About `samples` points in all, as blocks with their replicate's number. Only `seed` changes them."""
    for replicate in range(REPLICATES):
        rng = stream(seed, replicate, "poses")
        for points in sobol_blocks(lower, upper, replicate_size(samples), rng):
            yield replicate, points


def replicate_points(lower: np.ndarray, upper: np.ndarray, samples: int, seed: int) -> np.ndarray:
    """The points of `replicate_blocks` at once, shape (REPLICATES, N, D)."""
    blocks = [points for _, points in replicate_blocks(lower, upper, samples, seed)]
    return np.concatenate(blocks).reshape(REPLICATES, -1, len(lower))
