"""Classification by the nearest neighbours, under four distances."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, get_args

import numpy as np
from numpy.typing import NDArray

from bench.core.samples import Array

Distance = Literal["euclidean", "cityblock", "cosine", "correlation"]
DISTANCES: tuple[Distance, ...] = get_args(Distance)


@dataclass(frozen=True, eq=False)
class NearestNeighbours:
    """The commonest label among the ``count`` nearest of ``points`` (N, D), whose ``labels`` are (N,)."""

    points: Array
    labels: NDArray
    distance: Distance = "euclidean"
    count: int = 1

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, NDArray]) -> NearestNeighbours:
        """Rebuild it from its fields."""
        distance = DISTANCES[DISTANCES.index(arrays["distance"].item())]
        rows = len(arrays["labels"])
        if len(arrays["points"]) != rows or not 1 <= arrays["count"] <= rows:
            raise ValueError("its points, labels and count of neighbours do not agree")
        return cls(arrays["points"], arrays["labels"], distance, int(arrays["count"]))

    def predict(self, points: Array) -> NDArray:
        """The label of each of ``points`` (M, D)."""
        return self.predict_for_each_count(points)[:, -1]

    def predict_for_each_count(self, points: Array) -> NDArray:
        """The labels that 1, 2, … ``count`` neighbours give, from one search: shape (M, count)."""
        power = 1 if self.distance == "cityblock" else 2
        ranks = range(1, min(self.count, len(self.labels)) + 1)
        _, nearest = self._tree.query(self._embed(points), list(ranks), p=power)
        neighbours = self.labels[nearest]
        classes = np.unique(neighbours)
        votes = (neighbours[:, :, None] == classes).cumsum(axis=1, dtype=np.int16)
        return classes[votes.argmax(axis=2)]

    @cached_property
    def _tree(self) -> Any:
        from scipy.spatial import KDTree

        return KDTree(self._embed(self.points), leafsize=32, balanced_tree=False)

    def _embed(self, points: Array) -> Array:
        """On the unit sphere, cosine and correlation rank as Euclidean distance does, which suits a tree."""
        if self.distance == "correlation":
            points = points - points.mean(axis=1, keepdims=True)
        if self.distance in ("cosine", "correlation"):
            points = points / np.maximum(np.linalg.norm(points, axis=1, keepdims=True), 1e-300)
        return points
