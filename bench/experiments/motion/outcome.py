"""Adds episodes up to a scenario's metrics and report."""

from collections.abc import Iterable
from dataclasses import asdict
from typing import Any

from bench.core.display import cell_text, counted
from bench.core.outcome import Outcome
from bench.experiments.motion.exhibits import episodes_section, truth_section
from bench.experiments.motion.results import EpisodeResult, Tracking
from bench.experiments.scoring import Score
from bench.robots import Robot

LISTED_EPISODES = 200
"""How many of the episodes that went well, and of those that did not, are kept for the report."""


class Tally:
    """The totals of one or more episodes, in memory that does not grow with their number.

    Attributes:
        shown: The episode that the report draws: the first of those that went worst.
    """

    shown: EpisodeResult

    def __init__(self, results: Iterable[EpisodeResult]) -> None:
        self._episodes, self._score, self._tracking = 0, Score(), Tracking()
        self._squared_mean_squares = 0.0
        self._listed: dict[bool, list[EpisodeResult]] = {True: [], False: []}
        worst = -1
        for result in results:
            self._episodes += 1
            self._score += result.score
            self._tracking += result.tracking
            self._squared_mean_squares += (
                result.tracking.squared_error / max(result.tracking.readings, 1)
            ) ** 2
            trouble = result.trouble
            if len(listed := self._listed[trouble > 0]) < LISTED_EPISODES:
                listed.append(result)
            if trouble > worst:
                self.shown, worst = result, trouble

    def outcome(self, robot: Robot) -> Outcome:
        shown, several = self.shown, self._episodes > 1
        listed = [*self._listed[True], *self._listed[False]]
        sections = [episodes_section(listed, self._episodes, shown.index)] if several else []
        return Outcome(
            self._summary(robot),
            self._score.metrics() | self._tracking.metrics(),
            [*sections, truth_section(robot, shown), *shown.sections],
            {"episodes": self._episodes, **_details(sorted(listed, key=lambda result: result.index))},
            self._standard_errors(),
            shown.incomplete and f"{f'in episode {shown.index}, ' * several}{shown.incomplete}",
        )

    def _summary(self, robot: Robot) -> str:
        score, episodes = self._score, f" in {self._episodes:,} episodes" * (self._episodes > 1)
        ran = f"{robot.name} ran for {cell_text(score.seconds)} s{episodes}"
        alarms = counted(score.false_alarms, "false alarm") if score.false_alarms else "no false alarm"
        if not score.faults:
            return f"{ran} without a fault. The monitor raised {alarms}."
        speed = f" within {cell_text(1000 * score.longest_delay)} ms" if score.longest_delay else " at once"
        found = f"reported {score.detected:,}{speed} and isolated {score.isolated:,}"
        return (
            f"{ran} with {counted(score.faults, 'fault')}. "
            f"The monitor {found if score.detected else 'reported none'}, with {alarms}."
        )

    def _standard_errors(self) -> dict[str, float]:
        score, count = self._score, self._episodes
        errors = {"false_alarms": score.false_alarms**0.5}
        if score.seconds:
            errors["false_alarms_per_hour"] = 3600 * errors["false_alarms"] / score.seconds
        for name, share in score.metrics().items():
            if name.endswith("_rate") and share is not None:
                errors[name] = (share * (1 - share) / score.faults) ** 0.5
        if count > 1 and (rmse := self._tracking.metrics()["tracking_rmse"]):
            variance = max(self._squared_mean_squares / count - rmse**4, 0.0)
            errors["tracking_rmse"] = (variance / (count - 1)) ** 0.5 / (2 * rmse)
        return errors


def _details(results: list[EpisodeResult]) -> dict[str, Any]:
    return {
        key: [
            {"episode": result.index, **asdict(item)} for result in results for item in getattr(result, key)
        ]
        for key in ("events", "findings", "problems")
    }
