"""Expectations, and the checks that they become."""

from collections.abc import Mapping, Sequence

from bench.core.bounds import Bounds
from bench.core.outcome import Check, Metrics, Outcome
from bench.core.units import Quantity, unit_of

NOT_LOST = "the run succeeds"
"""The check that a run fails if it went wrong whatever its metrics say."""


def unmet(expect: Mapping[str, Bounds], metrics: Metrics) -> list[str]:
    """The names of those of the metrics that miss their bounds."""
    return [name for name, bounds in expect.items() if name in metrics and not bounds.admits(metrics[name])]


def meets(expect: Mapping[str, Bounds], metrics: Metrics) -> bool:
    """Whether the metrics meet every expectation."""
    return all(bounds.admits(metrics.get(name)) for name, bounds in expect.items())


def passes(expect: Mapping[str, Bounds], outcome: Outcome) -> bool:
    """Whether a run came to a good end, and met every expectation."""
    return not outcome.incomplete and not outcome.failed and meets(expect, outcome.metrics)


def checks(
    expect: Mapping[str, Bounds], points: Sequence[tuple[str, Outcome]], meanings: Mapping[str, str]
) -> list[Check]:
    """One check for each expectation, which must hold at every labelled point of a sweep."""
    lost = [f"at {label}, {own.failed}" if label else own.failed for label, own in points if own.failed]
    return [
        *(Check(NOT_LOST, False, reason) for reason in lost[:1]),
        *(_check(name, bounds, unit_of(meanings.get(name)), points) for name, bounds in expect.items()),
    ]


def _check(name: str, bounds: Bounds, unit: str, points: Sequence[tuple[str, Outcome]]) -> Check:
    label, worst = max(points, key=lambda point: bounds.excess(point[1].metrics.get(name)))
    failures = sum(not bounds.admits(own.metrics.get(name)) for _, own in points)
    value, note = worst.metrics.get(name), worst.notes.get(name) if failures else None
    reason = note.text if note else ""
    if value is None:
        message = reason or f"{name} could not be measured"
    else:
        message = f"{name} is {Quantity(value, unit)}" + (f" ({reason})" if reason else "")
    if len(points) > 1:
        message += f" at {label}; {failures} of {len(points)} points fail" if failures else " at worst"
    return Check(f"{name} {bounds}", not failures, message, note, name, (bounds.min, bounds.max))
