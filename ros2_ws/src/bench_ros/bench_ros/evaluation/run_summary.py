"""What a run over ROS adds to an outcome: its pace, its trajectory goals and the output of users' nodes."""

from collections import Counter
from dataclasses import replace
from typing import get_args

from bench.core.exhibits import Cell, Section, Table, Text
from bench.core.outcome import Outcome
from bench.core.units import NUMBER, Label, Metric
from bench.motion.goals.follower import Status
from bench_ros.episode_report import EpisodeReport

LEAST_REAL_TIME_FACTOR = 0.95
"""In a slower run, a node on the wall clock has had time that a real arm would not have given it."""
LISTED_GOALS = 200
MEANINGS = {
    "real_time_factor": Metric(NUMBER, "Simulated time over the wall time that it took.", "Real-time factor"),
    **{
        f"goals_{status}": Metric(NUMBER, f"Trajectory goals that ended as {status}.")
        for status in get_args(Status)
    },
}


class RunSummary:
    """Adds up the reports of one experiment's episodes.

    Attributes:
        failure: What a user's node did wrong, or None.
    """

    def __init__(self) -> None:
        self.failure: str | None = None
        self._simulated = self._wall = 0.0
        self._slowest: float | None = None
        self._counts: Counter[Status] = Counter()
        self._goals: list[list[Cell]] = []
        self._outputs: list[tuple[str, ...]] = []

    def add(self, index: int, report: EpisodeReport) -> None:
        self.failure, self._outputs = report.failure, list(report.outputs)
        self._counts.update(report.goal_counts)
        self._goals += [[index, each.time, each.status, each.message] for each in report.goals]
        del self._goals[LISTED_GOALS:]
        if report.real_time and report.real_time[0]:
            simulated, wall = report.real_time
            self._simulated, self._wall = self._simulated + simulated, self._wall + wall
            if report.pace_matters:
                self._slowest = min(simulated / wall, self._slowest or 1.0)

    def added_to(self, outcome: Outcome) -> Outcome:
        metrics: dict[str, float | None] = {}
        summary, incomplete = outcome.summary, outcome.incomplete
        if self._counts:
            metrics |= {f"goals_{status}": self._counts[status] for status in get_args(Status)}
            summary += f" Goals: {', '.join(f'{count} {status}' for status, count in self._counts.items())}."
        if self._wall:
            metrics["real_time_factor"] = self._simulated / self._wall
            summary += f" The real-time factor was {self._simulated / self._wall:.2f}."
        if self._slowest is not None and self._slowest < LEAST_REAL_TIME_FACTOR and not self.failure:
            incomplete = incomplete or (
                f"the simulation fell behind real time, to a factor of {self._slowest:.2f} where "
                f"{LEAST_REAL_TIME_FACTOR} is needed, and your nodes' result depends on that pace. "
                "Lower `rate`, free the computer, or leave out realtime:=true"
            )
        sections = [
            *outcome.sections[:1],
            *self._goal_sections(),
            *outcome.sections[1:],
            *self._output_sections(),
        ]
        return replace(
            outcome,
            summary=summary,
            metrics={**outcome.metrics, **metrics},
            meanings={**outcome.meanings, **{name: MEANINGS[name] for name in metrics}},
            sections=sections,
            details={**outcome.details, **({"nodes": self._node_details()} if self._outputs else {})},
            incomplete=incomplete,
        )

    def _goal_sections(self) -> list[Section]:
        columns = ["Episode", Label("Ended at", "s"), "Result", "Because"]
        marked = [row for row, goal in enumerate(self._goals) if goal[2] in ("aborted", "rejected")]
        return [Section("Trajectory goals", [Table("", columns, self._goals, marked=marked)])] * bool(
            self._goals
        )

    def _output_sections(self) -> list[Section]:
        exhibits = [
            exhibit
            for command, output in self._outputs
            for exhibit in (Text(f"The end of the output of: {command}"), Text(output or "(none)", code=True))
        ]
        return [Section("Your nodes", exhibits)] * bool(exhibits)

    def _node_details(self) -> list[dict[str, str]]:
        return [{"command": command, "output": output} for command, output in self._outputs]
