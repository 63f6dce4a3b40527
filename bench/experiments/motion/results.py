"""What an episode leaves behind, as plain data."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from bench.core.exhibits import Section
from bench.core.findings import Event, Finding, Problem
from bench.core.samples import Array
from bench.experiments.scoring import Score, score


@dataclass(frozen=True, eq=False)
class Outline:
    """An episode in at most a thousand points, for the report.

    Attributes:
        time: When each point's stretch begins, shape (N,).
        tool_error: The largest in each stretch, m, shape (N,).
        tool_path: The true tool point, m, shape (N, 3).
        pose: The last planned joint positions, shape (J,).
    """

    time: Array
    tool_error: Array
    tool_path: Array
    pose: Array


@dataclass(frozen=True)
class Tracking:
    """Totals of the true motion against the planned one.

    Attributes:
        readings: Ticks times joints.
        squared_error: The sum of the squared position errors.
        saturated: How many of the readings found their drive at its effort limit.
        tool_error: The largest distance from the planned tool point, m.
    """

    readings: int = 0
    squared_error: float = 0.0
    saturated: int = 0
    tool_error: float = 0.0
    outline: Outline | None = None

    def __add__(self, other: "Tracking") -> "Tracking":
        return Tracking(
            self.readings + other.readings,
            self.squared_error + other.squared_error,
            self.saturated + other.saturated,
            max(self.tool_error, other.tool_error),
        )

    def metrics(self) -> dict[str, float | None]:
        """The figures that `METRICS` describes; None if no tick was run."""
        if not self.readings:
            return dict.fromkeys(METRICS)
        return {
            "tracking_rmse": (self.squared_error / self.readings) ** 0.5,
            "tool_error": self.tool_error,
            "saturation": self.saturated / self.readings,
        }


METRICS = {
    "tracking_rmse": "RMS of true minus planned joint position, over all joints, rad or m",
    "tool_error": "Largest true distance from the planned tool point, m",
    "saturation": "Share of the time that a drive spent at its effort limit, over all joints",
}


@dataclass(frozen=True)
class EpisodeResult:
    """The truth of one episode, and what the monitor said.

    Attributes:
        seconds: How much was simulated.
        failure: Why the simulation cannot be trusted, or None.
        sections: The monitor's part of the report.
    """

    index: int
    seconds: float
    events: Sequence[Event]
    tracking: Tracking
    failure: str | None = None
    findings: Sequence[Finding] = ()
    problems: Sequence[Problem] = ()
    sections: Sequence[Section] = ()

    @property
    def score(self) -> Score:
        return score(self.findings, self.events, self.seconds)

    @property
    def incomplete(self) -> str | None:
        """Why no verdict can rest on this episode, or None."""
        return self.failure or next((problem.message for problem in self.problems if problem.fatal), None)

    @property
    def trouble(self) -> int:
        """2 if it is incomplete, 1 if the monitor erred, and 0 if all went well."""
        own = self.score
        return 2 if self.incomplete else int(own.false_alarms > 0 or own.isolated < own.faults)

    def without_pictures(self) -> "EpisodeResult":
        """The same in a few hundred bytes."""
        return replace(self, tracking=replace(self.tracking, outline=None), sections=())
