"""Adds episodes up to a scenario's metrics and report."""

import math
import sys
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from bench.core.display import cell_text, counted
from bench.core.exhibits import Note
from bench.core.outcome import Metrics, Outcome
from bench.core.uncertainty import share_error
from bench.core.units import NUMBER, Metric
from bench.experiments.motion.exhibits import episodes_section, truth_section
from bench.experiments.motion.results import STOP_METRICS, TRACKING_METRICS, EpisodeResult, Tracking
from bench.experiments.scoring import Score, match
from bench.robots import Robot
from bench.robots.obstacles import Obstacle

LISTED_EPISODES = 200
"""How many of the episodes that went well, and of those that did not, are kept for the report."""
MEANS = ("tracking_rmse", "saturation", "mean_detection_delay")
MAXIMA = ("tool_error", "tool_speed", "contact_force", "detection_delay", "stop_time", "stop_distance")
OWN_METRIC = Metric(
    NUMBER, "Your own metric. Of several episodes, the worst value for `expect`, or the largest."
)


@dataclass
class _Spread:
    """The values that one metric has taken in the episodes that have one."""

    count: int = 0
    total: float = 0.0
    squares: float = 0.0
    least: float = math.inf
    greatest: float = -math.inf

    def add(self, value: float | None) -> None:
        if value is not None:
            self.count, self.total, self.squares = (
                self.count + 1,
                self.total + value,
                self.squares + value * value,
            )
            self.least, self.greatest = min(self.least, value), max(self.greatest, value)

    @property
    def deviation(self) -> float:
        return math.sqrt(max(self.squares - self.total * self.total / self.count, 0.0) / (self.count - 1))


class Tally:
    """The totals of one or more episodes, in memory that does not grow with their number.

    Args:
        unmet: Names those of some metrics that miss the scenario's expectations.

    Attributes:
        shown: The episode that the report draws: the first of those that went worst.
    """

    shown: EpisodeResult

    def __init__(
        self, results: Iterable[EpisodeResult], unmet: Callable[[Metrics], list[str]] = lambda metrics: []
    ) -> None:
        self._episodes, self._score, self._tracking, self._unmet = 0, Score(), Tracking(), unmet
        self._stops = self._false_stops = self._unstopped = 0
        self._spreads = {name: _Spread() for name in (*MEANS, *MAXIMA)}
        self._own: dict[str, _Spread] = defaultdict(_Spread)
        self._listed: dict[bool, list[EpisodeResult]] = {True: [], False: []}
        worst: tuple[int, int, list[float], int] = (-1, 0, [], -1)
        for result in results:
            metrics, trouble = result.metrics(), result.trouble
            self._add(result, metrics)
            # A broken run comes first, then a missed expectation, then an error of the monitor.
            missed = self._missed(metrics)
            sizes = [
                math.inf if (size := metrics[name]) is None else size for name in missed if name in MAXIMA
            ]
            rank = (trouble if trouble > 1 else 0, len(missed), sizes, trouble)
            if len(listed := self._listed[any(rank)]) < LISTED_EPISODES:
                listed.append(result)
            if rank > worst:
                self.shown, worst = result, rank

    def outcome(self, robot: Robot, obstacles: Sequence[Obstacle] = (), monitored: bool = True) -> Outcome:
        shown, several = self.shown, self._episodes > 1
        listed = [*self._listed[True], *self._listed[False]]
        sections = [episodes_section(listed, self._episodes, shown.index, self._unmet)] if several else []
        truth, where = (
            truth_section(robot, shown, obstacles, monitored),
            f"in episode {shown.index}, " * several,
        )
        scores = self._score.metrics() if monitored else dict.fromkeys(self._score.metrics())
        unwatched = {} if monitored else dict.fromkeys(scores, Note("no monitor watched the arm"))
        missed = self._missed(shown.metrics())
        return Outcome(
            self._summary(robot, monitored),
            scores | self._tracking.metrics() | self._stop_metrics() | self._own_metrics(),
            [*sections, truth, *shown.sections],
            {"episodes": self._episodes, **_details(sorted(listed, key=lambda result: result.index))},
            {name: error for name, error in self._standard_errors().items() if name not in unwatched},
            incomplete=shown.incomplete and where + shown.incomplete,
            failed=shown.failed and where + shown.failed,
            notes={name: _note(name, shown, truth.title, several) for name in missed} | unwatched,
            meanings=dict.fromkeys(self._own, OWN_METRIC) | _rmse_in_its_unit(robot),
        )

    def _missed(self, metrics: Metrics) -> list[str]:
        return [name for name in self._unmet(metrics) if name in metrics]

    def _add(self, result: EpisodeResult, metrics: Metrics) -> None:
        self._episodes += 1
        self._score += result.score
        self._tracking += result.tracking
        self._stops += result.stop is not None
        self._false_stops += int(metrics["false_stops"] or 0)
        self._unstopped += bool(result.events or result.stop) and metrics["stop_distance"] is None
        for name, spread in self._spreads.items():
            spread.add(metrics[name])
        for name, value in result.own.items():
            self._own[name].add(value)

    def _stop_metrics(self) -> dict[str, float | None]:
        """One episode in which the arm ran on leaves the longest stop unknown, and fails any bound."""
        spreads = {name: self._spreads[name] for name in ("stop_time", "stop_distance")}
        longest = {
            name: each.greatest if each.count and not self._unstopped else None
            for name, each in spreads.items()
        }
        return longest | {"false_stops": self._false_stops}

    def _own_metrics(self) -> dict[str, float | None]:
        """A user's metric must meet its bounds in every episode, so each is given by its worst value."""

        def is_unmet(name: str, value: float) -> bool:
            return name in self._unmet({name: value})

        metrics: dict[str, float | None] = {}
        for name, spread in self._own.items():
            more_is_better = is_unmet(name, -sys.float_info.max) and not is_unmet(name, sys.float_info.max)
            too_low = is_unmet(name, spread.least) and not is_unmet(name, spread.greatest)
            worst = spread.least if more_is_better or too_low else spread.greatest
            metrics[name] = worst if spread.count == self._episodes else None
        return metrics

    def _summary(self, robot: Robot, monitored: bool) -> str:
        score, episodes = self._score, f" in {self._episodes:,} episodes" * (self._episodes > 1)
        ran = f"{robot.name} ran for {cell_text(score.seconds)} s{episodes}"
        if not monitored:
            faults = f"with {counted(score.faults, 'fault')}" if score.faults else "without a fault"
            return f"{ran} {faults}. No monitor watched it.{self._summary_of_stops()}"
        alarms = counted(score.false_alarms, "false alarm") if score.false_alarms else "no false alarm"
        if not score.faults:
            return f"{ran} without a fault. The monitor raised {alarms}.{self._summary_of_stops()}"
        speed = (
            f" within {cell_text(1000 * score.longest_delay)} ms"
            if score.longest_delay
            else " at the first faulty sample"
        )
        found = f"reported {score.detected:,}{speed}, and isolated {score.isolated:,}"
        return (
            f"{ran} with {counted(score.faults, 'fault')}. "
            f"The monitor {found if score.detected else 'reported none'}. It raised {alarms}."
            f"{self._summary_of_stops()}"
        )

    def _summary_of_stops(self) -> str:
        if not self._stops:
            return ""
        stopped = f" The arm was stopped{f' in {self._stops:,} of them' * (self._episodes > 1)}"
        if (time := self._spreads["stop_time"]).count:
            stopped += f", and stood still within {cell_text(1000 * time.greatest)} ms of the fault"
        return f"{stopped}."

    def _standard_errors(self) -> dict[str, float]:
        score = self._score
        errors = {"false_alarms": score.false_alarms**0.5}
        if score.seconds:
            errors["false_alarms_per_hour"] = 3600 * errors["false_alarms"] / score.seconds
        for name, share in score.metrics().items():
            if name.endswith("_rate") and share is not None:
                errors[name] = share_error(share, score.faults)
        for name, spread in (self._spreads | self._own).items():
            if spread.count > 1:
                # More episodes sharpen a mean, but hardly a maximum.
                errors[name] = spread.deviation / math.sqrt(spread.count if name in MEANS else 1)
        return errors


def _rmse_in_its_unit(robot: Robot) -> dict[str, Metric]:
    """An arm whose joints are all alike gives its tracking error one unit."""
    units = {"m" if kind == "prismatic" else "rad" for kind in robot.types}
    mixed = TRACKING_METRICS["tracking_rmse"]
    return {"tracking_rmse": Metric(units.pop(), mixed, mixed.heading)} if len(units) == 1 else {}


def _note(name: str, shown: EpisodeResult, section: str, several: bool) -> Note:
    """Why the episode that is shown misses the expectation on a metric, and when."""
    where, outline = f" in episode {shown.index}" * several, shown.tracking.outline
    moment, score = min((event.start for event in shown.events), default=None), shown.score
    why = ""
    if name in shown.own or name in TRACKING_METRICS:
        why, moment = "it could not be measured" * (shown.metrics()[name] is None), None
        if not why and outline and name in ("tool_error", "tool_speed", "contact_force"):
            moment = float(outline.time[np.nanargmax(getattr(outline, name))])
    elif name.startswith("false_"):
        alarms = match(shown.findings, shown.events, shown.within).false_alarms
        moment = alarms[0].time if alarms else None
    elif not shown.events and not shown.stop:
        why = "no fault began"
    elif name in STOP_METRICS:
        why = "the arm was not brought to a stop" * (not shown.stop or shown.stop.standstill is None)
    elif score.detected < score.faults:
        why = "the fault was missed" if score.reported < score.faults else "the fault was reported too late"
    elif name.endswith("_rate") and score.identified < score.faults:
        why = "the fault was reported " + (
            "on other joints" if score.isolated < score.faults else "as another kind"
        )
    return Note((why + where).strip(), section, moment)


def _details(results: list[EpisodeResult]) -> dict[str, Any]:
    details = {
        key: [
            {"episode": result.index, **asdict(item)} for result in results for item in getattr(result, key)
        ]
        for key in ("events", "findings", "problems")
    }
    return details | {
        "stops": [{"episode": each.index, **asdict(each.stop)} for each in results if each.stop]
    }
