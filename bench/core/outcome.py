"""What an experiment measured, and the verdict on it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from bench.core.exhibits import Note, Section
from bench.core.units import Quantity, unit_of

Metrics = Mapping[str, float | None]
TEST_WORDS = ("Passed", "Failed")
UNCHECKED = "Ran; nothing was checked"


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
        failed: Why the scenario fails whatever its metrics say, such as a controller that lost the arm.
        notes: For a metric, where its value arose, or why it has none. A failed check quotes and links it.
        meanings: The meanings of metrics that are known only after the run, such as a user's own.
    """

    summary: str
    metrics: Metrics = field(default_factory=dict)
    sections: Sequence[Section] = ()
    details: Mapping[str, Any] = field(default_factory=dict)
    standard_errors: Mapping[str, float] = field(default_factory=dict)
    incomplete: str | None = None
    failed: str | None = None
    notes: Mapping[str, Note] = field(default_factory=dict)
    meanings: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Check:
    """One line of a verdict, and one test case in JUnit.

    Attributes:
        note: Where the report shows why it failed.
        metric: The metric that it bounds, if it is an expectation.
        bounds: The least and the greatest value that pass; None for an open end.
    """

    name: str
    passed: bool
    message: str
    note: Note | None = None
    metric: str = ""
    bounds: tuple[float | None, float | None] = (None, None)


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
        meanings: What each metric means. A `Metric` gives its unit too.
    """

    name: str
    outcome: Outcome
    checks: Sequence[Check] = ()
    command: Sequence[str] = ()
    seed: int | None = None
    settings: Mapping[str, Any] = field(default_factory=dict)
    words: tuple[str, str] = TEST_WORDS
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
    def quantities(self) -> dict[str, Quantity]:
        """Each metric with its unit and standard error."""
        return {
            name: Quantity(value, unit_of(self.meanings.get(name)), self.outcome.standard_errors.get(name))
            for name, value in self.metrics.items()
        }

    @property
    def unchecked(self) -> bool:
        """Whether it is a test that ran to its end and judged nothing. It exits 0, but is no pass."""
        return self.words == TEST_WORDS and not self.checks and not self.outcome.incomplete

    @property
    def verdict(self) -> str:
        """The exit code in words."""
        if self.unchecked:
            return UNCHECKED
        return "Could not finish" if self.outcome.incomplete else self.words[self.exit_code]

    @property
    def failures(self) -> list[str]:
        """Why it did not pass, a line for each reason."""
        unmet = [
            f"expected {check.metric} {self.bounds_text(check)}, but {check.message}"
            if check.metric
            else f"{check.name}: {check.message}"
            for check in self.checks
            if not check.passed
        ]
        return [self.outcome.incomplete] if self.outcome.incomplete else unmet

    def bounds_text(self, check: Check, signs: tuple[str, str] = (">=", "<=")) -> str:
        """What a check expects of its metric, with the unit: ``<= 0.03 s``."""
        unit = unit_of(self.meanings.get(check.metric))
        ends = zip(signs, check.bounds, strict=True)
        return " and ".join(f"{sign} {Quantity(end, unit)}" for sign, end in ends if end is not None)
