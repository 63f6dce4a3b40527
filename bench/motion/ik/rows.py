"""Fast operations on arrays of many rows and few columns.

NumPy is several times faster on these when each column is contiguous, and plain indexing undoes that.
"""

from collections.abc import Sequence

import numpy as np


def from_columns(columns: Sequence[np.ndarray]) -> np.ndarray:
    """K columns (N,) as one array (N, K)."""
    return np.array(columns).T


def take(array: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """`array[rows]`."""
    return array.T.take(rows, axis=-1).T


def put(array: np.ndarray, rows: np.ndarray, values: np.ndarray) -> None:
    """`array[rows] = values`."""
    for column, new in zip(array.T, values.T, strict=True):
        column[rows] = new


def lengths(array: np.ndarray) -> np.ndarray:
    """The length of each row, (N,)."""
    return np.sqrt(np.einsum("nk,nk->n", array, array))
