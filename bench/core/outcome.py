"""What an experiment measured, and the verdict on it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from bench.core.exhibits import Section

Metrics = Mapping[str, float | None]


@dataclass(frozen=True)
class Outcome:
    """What one run of an experiment measured.

    Attributes:
        summary: The result in one or two sentences, for the top of the report.
        metrics: None stands for "could not be measured", and fails any expectation.
        sections: The body of the report.
        details: Further keys for ``result.json``, such as ``findings``. Dataclasses and arrays are fine.
        standard_errors: The sampling error of the metrics that have one, for ``bench compare``.
        incomplete: Why the run cannot pass whatever its metrics say, such as a diverged simulation.
    """

    summary: str
    metrics: Metrics = field(default_factory=dict)
    sections: Sequence[Section] = ()
    details: Mapping[str, Any] = field(default_factory=dict)
    standard_errors: Mapping[str, float] = field(default_factory=dict)
    incomplete: str | None = None


@dataclass(frozen=True)
class Check:
    """One line of a verdict, and one test case in JUnit."""

    name: str
    passed: bool
    message: str


@dataclass(frozen=True)
class Result:
    """An outcome with its verdict: all that a report needs.

    Attributes:
        name: The scenario's or the log's name.
        checks: What was judged. A command that judges nothing has none.
        command: The command that reproduces it, a word an item.
        seed: The seed, if chance plays a part.
        settings: Every setting in force, defaults included.
        words: What passing and failing are called, such as ``("Healthy", "Fault found")``.
        description: What the scenario is for, in its author's words.
        meanings: What each metric means.
    """

    name: str
    outcome: Outcome
    checks: Sequence[Check] = ()
    command: Sequence[str] = ()
    seed: int | None = None
    settings: Mapping[str, Any] = field(default_factory=dict)
    words: tuple[str, str] = ("Passed", "Failed")
    description: str = ""
    meanings: Mapping[str, str] = field(default_factory=dict)

    @property
    def exit_code(self) -> int:
        """0 if it passed, 1 if a check failed, and 3 if it could not finish."""
        if self.outcome.incomplete:
            return 3
        return 0 if all(check.passed for check in self.checks) else 1

    @property
    def passed(self) -> bool:
        return self.exit_code == 0

    @property
    def metrics(self) -> Metrics:
        return self.outcome.metrics

    @property
    def verdict(self) -> str:
        """The exit code in words."""
        return "Could not finish" if self.outcome.incomplete else self.words[self.exit_code]

    @property
    def failures(self) -> list[str]:
        """Why it did not pass, a line for each reason."""
        unmet = [f"expected {check.name}, but {check.message}" for check in self.checks if not check.passed]
        return [self.outcome.incomplete] if self.outcome.incomplete else unmet
