"""What an episode leaves behind, as plain data."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from bench.core.exhibits import Section
from bench.core.findings import Event, Finding, Problem
from bench.core.samples import Array
from bench.core.units import FRACTION, NUMBER, Metric
from bench.experiments import scoring
from bench.experiments.scoring import Score, score

STOP_GRACE = 1.0
"""Seconds after its end for which a fault still explains a stop."""

TRACKING_METRICS = {
    "tracking_rmse": Metric(
        "rad or m", "RMS of true minus planned joint position, over all joints.", "Tracking error (RMS)"
    ),
    "tool_error": Metric("m", "Largest true distance from the planned tool point, until a stop begins."),
    "tool_speed": Metric("m/s", "Highest true speed of the tool point."),
    "contact_force": Metric("N", "Largest force between the arm and an obstacle."),
    "saturation": Metric(FRACTION, "Time that a drive spent at its effort limit, over all joints."),
}
STOP_METRICS = {
    "stop_time": Metric("s", "Longest time from a fault's start to standstill; none if one was not stopped."),
    "stop_distance": Metric("m", "Longest true travel of the tool while braking; likewise."),
    "false_stops": Metric(NUMBER, "Stops without a fault."),
}
ALL_METRICS = {**scoring.METRICS, **TRACKING_METRICS, **STOP_METRICS}


@dataclass(frozen=True, eq=False)
class Outline:
    """An episode in about a thousand points, for the report.

    Attributes:
        time: When each point's stretch begins, shape (N,).
        tool_error: The largest in each stretch, m, shape (N,); NaN once a stop has begun.
        tool_path: The true tool point, m, shape (N, 3).
        pose: The last planned joint positions, shape (J,).
        tool_speed: The highest in each stretch, m/s, shape (N,).
        contact_force: Likewise, N.
    """

    time: Array
    tool_error: Array
    tool_path: Array
    pose: Array
    tool_speed: Array
    contact_force: Array


@dataclass(frozen=True)
class Tracking:
    """Totals of the true motion against the planned one. `TRACKING_METRICS` describes the maxima.

    Attributes:
        readings: Ticks times joints, until a stop begins.
        squared_error: The sum of the squared position errors.
        saturated: How many of the readings found their drive at its effort limit.
    """

    readings: int = 0
    squared_error: float = 0.0
    saturated: int = 0
    tool_error: float = 0.0
    tool_speed: float = 0.0
    contact_force: float = 0.0
    outline: Outline | None = None

    def __add__(self, other: "Tracking") -> "Tracking":
        return Tracking(
            self.readings + other.readings,
            self.squared_error + other.squared_error,
            self.saturated + other.saturated,
            max(self.tool_error, other.tool_error),
            max(self.tool_speed, other.tool_speed),
            max(self.contact_force, other.contact_force),
        )

    def metrics(self) -> dict[str, float | None]:
        """The figures that `TRACKING_METRICS` describes; None if no tick was run."""
        if not self.readings:
            return dict.fromkeys(TRACKING_METRICS)
        return {
            "tracking_rmse": (self.squared_error / self.readings) ** 0.5,
            "tool_error": self.tool_error,
            "tool_speed": self.tool_speed,
            "contact_force": self.contact_force,
            "saturation": self.saturated / self.readings,
        }


@dataclass(frozen=True)
class Stop:
    """How the arm was braked.

    Attributes:
        began: When the brakes came on, s.
        standstill: When it came to rest, s; None if it did not.
        distance: The tool's true travel in between, m.
    """

    began: float
    standstill: float | None
    distance: float


@dataclass(frozen=True)
class EpisodeResult:
    """The truth of one episode, and what the monitor said.

    Attributes:
        seconds: How much was simulated, until a stop began.
        failure: Why the arm was lost or the simulation cannot be trusted, or None.
        sections: The monitor's part of the report.
        blamed: Whether the failure is the doing of the user's controller.
        own: The user's metrics.
        within: The seconds in which a fault must be reported.
    """

    index: int
    seconds: float
    events: Sequence[Event]
    tracking: Tracking
    failure: str | None = None
    findings: Sequence[Finding] = ()
    problems: Sequence[Problem] = ()
    sections: Sequence[Section] = ()
    blamed: bool = False
    stop: Stop | None = None
    own: dict[str, float | None] = field(default_factory=dict)
    within: float = scoring.DEADLINE

    @property
    def score(self) -> Score:
        return score(self.findings, self.events, self.seconds, self.within)

    @property
    def failed(self) -> str | None:
        """Why the controller under test has failed, or None."""
        return self.failure if self.blamed else None

    @property
    def incomplete(self) -> str | None:
        """Why no verdict can rest on this episode, or None. A stream that was cut short is no reason."""
        if self.failure or self.stop:
            return None if self.blamed else self.failure
        return next((problem.message for problem in self.problems if problem.fatal), None)

    @property
    def cause_of_stop(self) -> Event | None:
        """The earliest fault that was acting, or had only just ended, when the brakes came on."""
        acting = [each for each in self.events if each.end is None or each.end + STOP_GRACE >= self.seconds]
        return min(acting, key=lambda event: event.start) if self.stop and acting else None

    @property
    def trouble(self) -> int:
        """3 if the controller failed, 2 if it is incomplete, 1 if the monitor erred, and otherwise 0."""
        if self.failed or self.incomplete:
            return 3 if self.failed else 2
        own = self.score
        return int(own.false_alarms > 0 or own.isolated < own.faults)

    def metrics(self) -> dict[str, float | None]:
        """Every metric of this episode alone, the user's included."""
        stop, cause = self.stop, self.cause_of_stop
        rest = stop.standstill if stop else None
        stopping = {
            "stop_time": round(rest - cause.start, 6) if cause and rest is not None else None,
            "stop_distance": stop.distance if stop and rest is not None else None,
            "false_stops": int(stop is not None and cause is None),
        }
        return self.score.metrics() | self.tracking.metrics() | stopping | self.own

    def without_pictures(self) -> "EpisodeResult":
        """The same in a few hundred bytes."""
        return replace(self, tracking=replace(self.tracking, outline=None), sections=())
