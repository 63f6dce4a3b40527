"""Adds episodes up to a scenario's metrics and report."""

import math
from collections.abc import Iterable
from dataclasses import asdict
from typing import Any

import numpy as np

from bench.core.display import cell_text, counted
from bench.core.outcome import Outcome
from bench.core.uncertainty import share_error
from bench.experiments.motion.exhibits import episodes_section, truth_section
from bench.experiments.motion.results import EpisodeResult, Tracking
from bench.experiments.scoring import Score
from bench.robots import Robot

LISTED_EPISODES = 200
"""How many of the episodes that went well, and of those that did not, are kept for the report."""
MEANS = ("tracking_rmse", "saturation", "mean_detection_delay")
MAXIMA = ("tool_error", "detection_delay")


class Tally:
    """The totals of one or more episodes, in memory that does not grow with their number.

    Attributes:
        shown: The episode that the report draws: the first of those that went worst.
    """

    shown: EpisodeResult

    def __init__(self, results: Iterable[EpisodeResult]) -> None:
        self._episodes, self._score, self._tracking = 0, Score(), Tracking()
        self._sums = {name: np.zeros(3) for name in (*MEANS, *MAXIMA)}  # count, sum and sum of squares
        self._listed: dict[bool, list[EpisodeResult]] = {True: [], False: []}
        worst = -1
        for result in results:
            self._episodes += 1
            self._score += result.score
            self._tracking += result.tracking
            own = result.score.metrics() | result.tracking.metrics()
            for name, sums in self._sums.items():
                if (value := own[name]) is not None:
                    sums += (1, value, value * value)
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
        speed = (
            f" within {cell_text(1000 * score.longest_delay)} ms"
            if score.longest_delay
            else " at the first faulty sample"
        )
        found = f"reported {score.detected:,}{speed}, and isolated {score.isolated:,}"
        return (
            f"{ran} with {counted(score.faults, 'fault')}. "
            f"The monitor {found if score.detected else 'reported none'}. It raised {alarms}."
        )

    def _standard_errors(self) -> dict[str, float]:
        score = self._score
        errors = {"false_alarms": score.false_alarms**0.5}
        if score.seconds:
            errors["false_alarms_per_hour"] = 3600 * errors["false_alarms"] / score.seconds
        for name, share in score.metrics().items():
            if name.endswith("_rate") and share is not None:
                errors[name] = share_error(share, score.faults)
        for name, (count, total, squares) in self._sums.items():
            if count > 1:
                spread = math.sqrt(max(squares - total * total / count, 0.0) / (count - 1))
                # More episodes sharpen a mean, but hardly a maximum.
                errors[name] = spread / math.sqrt(count) if name in MEANS else spread
        return errors


def _details(results: list[EpisodeResult]) -> dict[str, Any]:
    return {
        key: [
            {"episode": result.index, **asdict(item)} for result in results for item in getattr(result, key)
        ]
        for key in ("events", "findings", "problems")
    }
