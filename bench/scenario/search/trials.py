"""Runs a scenario at one value of a setting after another."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from bench.core.errors import InputError
from bench.core.outcome import Result
from bench.core.progress import progress
from bench.experiments.boundary import SCAN_POINTS, Exploration, Interval, explore
from bench.experiments.reproduction import typed_settings
from bench.scenario.campaign import Campaign
from bench.scenario.loading import Scenario, load_scenario
from bench.scenario.overrides import parse_key
from bench.scenario.running import run_scenario

MAX_RUNS = 1000


@dataclass(frozen=True)
class Run:
    """The scenario at one value of the setting.

    Attributes:
        margin: How far inside its tightest expectation it stayed, as a fraction of that bound. It is
            negative for a failure, and None if a metric had no value.
    """

    value: float
    result: Result
    margin: float | None

    @property
    def verdict(self) -> bool:
        """Whether it passed. A run that could not finish did not."""
        return self.result.passed


class SettingSearch:
    """One scenario, one of its settings, and the range in which to try it. Both ends are checked at once."""

    def __init__(
        self, path: Path, key: str, low: float, high: float, tolerance: float, overrides: Mapping[str, Any]
    ) -> None:
        if not (math.isfinite(high - low) and low != high):
            raise InputError(f"give two different finite numbers, not {low:g} and {high:g}", "--range")
        if not 0 < tolerance < 1:
            raise InputError(f"give a fraction above 0 and below 1, not {tolerance:g}", "--tolerance")
        self.path, self.key, self._overrides = path, key, overrides
        low, high = (int(end) if end == int(end) else end for end in sorted((low, high)))
        self.scenario = self._load(low)
        self._load(high)
        if not self.scenario.frame.bounds:
            raise InputError("the scenario has no 'expect', so nothing says when it fails", path)
        self.axis = Interval(low, high, tolerance, whole=self._takes_only_integers(low, high))
        self.unit = self.scenario.experiment.unit_of(parse_key(key))

    def run(self, campaign: Campaign, most_runs: int) -> Exploration[Run]:
        if not SCAN_POINTS <= most_runs <= MAX_RUNS:
            raise InputError(f"give from {SCAN_POINTS} to {MAX_RUNS:,}, not {most_runs}", "--max-runs")
        with progress("Runs", None) as advance:

            def attempt(value: float) -> Run:
                scenario = self._load(value)
                result = run_scenario(scenario, campaign)
                advance(1)
                lean = replace(result, outcome=replace(result.outcome, sections=()))
                return Run(value, lean, _margin(scenario, result))

            return explore(attempt, self.axis, most_runs)

    def keys_of(self, run: Run) -> dict[str, Any]:
        """The scenario of a failed run, as the keys of a file. Of a sweep, it is the first failing point."""
        scenario = self._load(run.value)
        passes = [point["passed"] for point in run.result.outcome.details.get("points", ())]
        point = scenario.points[passes.index(False) if False in passes else 0]
        return {
            "description": f"{scenario.name} fails with {self.key} = {run.value:g}.",
            **typed_settings(point.experiment),
            "expect": {name: typed_settings(bounds) for name, bounds in scenario.frame.bounds.items()},
        }

    def _load(self, value: float) -> Scenario:
        return load_scenario(self.path, {**self._overrides, self.key: value})

    def _takes_only_integers(self, low: float, high: float) -> bool:
        try:
            self._load(low + min(0.5, (high - low) / 2))
        except InputError:
            return isinstance(low, int) and isinstance(high, int)
        return False


def _margin(scenario: Scenario, result: Result) -> float | None:
    """A count or a rate that sits exactly on its bound, as no false alarm does, is passed over."""
    margins = []
    for name, bounds in scenario.frame.bounds.items():
        scale = max(abs(bounds.min or 0), abs(bounds.max or 0)) or 1.0
        margins.append(-bounds.excess(result.metrics.get(name)) / scale)
    tightest = min(filter(None, margins), default=0.0)
    agrees = (tightest >= 0) == result.passed
    return tightest if math.isfinite(tightest) and agrees else None
