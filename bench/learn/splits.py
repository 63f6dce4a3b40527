"""Splits of labelled rows that keep related rows together, so that a test measures more than memory."""

import hashlib
from collections.abc import Iterable

import numpy as np
from numpy.typing import ArrayLike

from bench.core.errors import InputError

Split = tuple[np.ndarray, np.ndarray]
"""The indices of the training rows, and of the test rows."""


def folds(
    labels: ArrayLike, count: int, rng: np.random.Generator, groups: ArrayLike | None = None
) -> list[Split]:
    """Split rows into `count` stratified folds, each row a test row once.

    Args:
        labels: The class of each row, shape (N,).
        groups: Rows of one group (an episode, or copies of one window) stay in one fold. Without groups,
            rows are shuffled.
    """
    # Imported here because scikit-learn takes a second to load.
    from sklearn.model_selection import StratifiedGroupKFold, StratifiedKFold

    classes = np.asarray(labels)
    available = len(classes) if groups is None else len(np.unique(np.asarray(groups)))
    if not 2 <= count <= available:
        raise InputError(f"cannot make {count} folds from {available} independent examples")
    splitter = StratifiedKFold if groups is None else StratifiedGroupKFold
    seed = int(rng.integers(2**32))
    return list(splitter(count, shuffle=True, random_state=seed).split(classes, classes, groups))


def content_groups(examples: Iterable[np.ndarray]) -> np.ndarray:
    """Number examples so that identical ones share a number, for the `groups` of `folds`."""
    numbers: dict[bytes, int] = {}
    digests = (hashlib.sha256(np.asarray(example, float).tobytes()).digest() for example in examples)
    return np.array([numbers.setdefault(digest, len(numbers)) for digest in digests], int)


def subsample(labels: ArrayLike, count: int, rng: np.random.Generator) -> np.ndarray:
    """The sorted indices of at most `count` random rows, shared as evenly as can be between the labels."""
    classes = np.asarray(labels)
    order = rng.permutation(len(classes))
    turn = np.empty(len(classes), int)
    for label in np.unique(classes):
        rows = classes[order] == label
        turn[rows] = np.arange(rows.sum())
    return np.sort(order[np.argsort(turn, kind="stable")[:count]])
