"""Extremely randomised trees: grown by scikit-learn, kept and evaluated as plain arrays."""

from __future__ import annotations

import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bench.core.jit import kernel
from bench.core.samples import Array

FEATURE_SHARE = 0.2
"""The share of the features that each split may choose from."""


@dataclass(frozen=True, eq=False)
class Forest:
    """Trees whose M nodes lie end to end, each node before its children.

    Attributes:
        scale: Each feature's typical size, shape (D,). Trees see asinh(feature / scale), so that their
            random thresholds are not all spent on a few huge values.
        roots: The first node of each tree.
        splits: Each node's feature, left child and right child, shape (M, 3). A leaf has a negative
            feature, and its class in place of the children.
        thresholds: Values up to this go left, shape (M,).
    """

    scale: Array
    roots: NDArray[np.int32]
    splits: NDArray[np.int32]
    thresholds: Array

    @classmethod
    def fit(cls, values: Array, classes: NDArray, rng: np.random.Generator, trees: int = 200) -> Forest:
        """Learn class numbers (N,) from rows (N, D)."""
        scale = _scale(values)
        grown = _grow(np.arcsinh(values / scale), classes, rng, trees)
        nodes = [estimator.tree_ for estimator in grown.estimators_]
        roots = np.cumsum([0] + [tree.node_count for tree in nodes[:-1]])
        splits = [
            np.where(
                tree.feature[:, None] < 0,
                np.column_stack([tree.feature, *[grown.classes_[tree.value[:, 0].argmax(axis=1)]] * 2]),
                np.column_stack([tree.feature, tree.children_left + root, tree.children_right + root]),
            )
            for tree, root in zip(nodes, roots, strict=True)
        ]
        thresholds = np.concatenate([tree.threshold for tree in nodes])
        return cls(scale, roots.astype(np.int32), np.concatenate(splits).astype(np.int32), thresholds)

    def shares(self, row: Array, classes: int) -> Array:
        """The share of the trees that vote for each class. Features past the forest's own are ignored."""
        scaled = np.arcsinh(row[: len(self.scale)] / self.scale).astype(np.float32)  # as when it was grown
        votes = np.zeros(classes)
        _vote(scaled, self.roots, self.splits, self.thresholds, votes)
        return votes / len(self.roots)

    def check(self, features: int, classes: int) -> None:
        """Raise `ValueError` unless every walk stays inside the arrays and ends: the kernel trusts them."""
        count = len(self.thresholds)
        shaped = (
            self.splits.shape == (count, 3)
            and self.scale.ndim == self.roots.ndim == self.thresholds.ndim == 1
        )
        typed = (
            self.roots.dtype == self.splits.dtype == np.int32
            and self.scale.dtype == self.thresholds.dtype == float
        )
        if not (shaped and typed and len(self.roots) and len(self.scale) <= features):
            raise ValueError("its trees have the wrong shape")
        leaf, targets = self.splits[:, :1] < 0, self.splits[:, 1:]
        lowest = np.where(leaf, 0, np.arange(1, count + 1)[:, None])
        if not (
            np.all((lowest <= targets) & (targets < np.where(leaf, classes, count)))
            and np.all((self.roots >= 0) & (self.roots < count))
            and np.all(self.splits[:, 0] < len(self.scale))
            and np.all(self.scale > 0)
        ):
            raise ValueError("its trees point outside themselves")


def out_of_bag_error(values: Array, classes: NDArray, rng: np.random.Generator) -> float:
    """The error of a small forest on the rows that each of its trees did not see."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", UserWarning)  # about tiny sets, whose estimate is rough anyway
        grown = _grow(np.arcsinh(values / _scale(values)), classes, rng, 40, bootstrap=True, oob_score=True)
    return 1 - float(grown.oob_score_)


def _scale(values: Array) -> Array:
    return 0.3 * np.median(np.abs(values), axis=0) + 1e-9


def _grow(values: Array, classes: NDArray, rng: np.random.Generator, trees: int, **options: bool) -> Any:
    from sklearn.ensemble import ExtraTreesClassifier

    seed = int(rng.integers(2**32))
    return ExtraTreesClassifier(trees, max_features=FEATURE_SHARE, random_state=seed, **options).fit(
        values, classes
    )


@kernel()
def _vote(row: NDArray, roots: NDArray, splits: NDArray, thresholds: Array, votes: Array) -> None:
    for root in roots:
        node = root
        while splits[node, 0] >= 0:
            node = splits[node, 1 if row[splits[node, 0]] <= thresholds[node] else 2]
        votes[splits[node, 1]] += 1
