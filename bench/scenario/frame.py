"""The keys that every scenario has, whatever its kind."""

import math
from collections.abc import Collection
from typing import Any

from pydantic import Field, field_validator

from bench.core.bounds import Bounds
from bench.core.errors import InputError, under, unknown
from bench.core.settings import Settings, refusal
from bench.experiments.base import Experiment
from bench.scenario.ranking import SweepRanking

MAX_POINTS = 10_000


class Frame(Settings):
    """What is said about an experiment, rather than in it."""

    name: str | None = Field(default=None, min_length=1)
    """The name in reports. By default, the file's name without its ending."""
    description: str = ""
    """What the scenario is for. It is shown under the verdict."""
    expect: dict[str, Bounds | None] = Field(default_factory=dict)
    """Bounds on metrics. They must hold at every point of a sweep; null, written out, sets none."""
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

    def check(self, experiment: Experiment) -> None:
        """Refuse what can be known to be wrong before the experiment runs."""
        if self.rank and not self.sweep:
            raise InputError("there is nothing to rank without a 'sweep'", key=("rank",))
        if not experiment.open_metrics:
            self.check_names(experiment.metrics)

    def check_names(self, metrics: Collection[str]) -> None:
        """Refuse an expectation or a ranking on a name that is not among the ``metrics``."""
        for name in self.expect:
            if name not in metrics:
                raise InputError(unknown("metric", name, metrics), key=("expect", name))
        if self.rank:
            with under("rank"):
                self.rank.check_names(metrics)
