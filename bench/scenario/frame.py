"""The keys that every scenario has, whatever its kind."""

import math
from typing import Any

from pydantic import Field, field_validator

from bench.core.settings import Settings, refusal
from bench.scenario.expectations import Bounds
from bench.scenario.ranking import SweepRanking

MAX_POINTS = 10_000


class Frame(Settings):
    """What is said about an experiment, rather than in it."""

    name: str | None = Field(default=None, min_length=1)
    """The name in reports. By default, the file's name without its ending."""
    description: str = ""
    """What the scenario is for. It is shown under the verdict."""
    expect: dict[str, Bounds | None] = Field(default_factory=dict)
    """Bounds on metrics. They must hold at every point of a sweep; null sets none."""
    sweep: dict[str, list[Any]] = Field(default_factory=dict)
    """Values to try for dotted keys, such as faults.0.size. Every combination is run."""
    rank: SweepRanking | None = None
    """Ranks the sweep's points on their metrics."""

    @field_validator("sweep")
    @classmethod
    def _within_limits(cls, sweep: dict[str, list[Any]]) -> dict[str, list[Any]]:
        for key, values in sweep.items():
            if not values:
                raise refusal("give at least one value", key)
        if (points := math.prod(map(len, sweep.values()))) > MAX_POINTS:
            raise ValueError(f"the sweep has {points:,} points; the limit is {MAX_POINTS:,}")
        return sweep

    @property
    def bounds(self) -> dict[str, Bounds]:
        """The expectations that are set."""
        return {name: bounds for name, bounds in self.expect.items() if bounds}
