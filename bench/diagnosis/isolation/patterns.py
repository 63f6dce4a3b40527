"""Names the faults that show in the pattern of an effort's or a wrench axis's own samples."""

from collections.abc import Mapping

from bench.diagnosis.cause import CAUSES, Cause, cause_of
from bench.diagnosis.evidence.loads import LoadEvidence
from bench.diagnosis.evidence.readings import LEAD_SECONDS, Pattern, Readings, readings_of
from bench.diagnosis.isolation.alarms import Alarm, Isolation
from bench.diagnosis.residuals.history import History


def find_pattern(evidence: LoadEvidence, alarm: int, excursions: Mapping[int, float]) -> Isolation | None:
    """The pattern in the first of some columns, with the others that share it.

    ``excursions`` gives each column's error that would raise the alarm at the stream's row ``alarm``.
    """
    leading, *others = excursions
    readings = readings_of(evidence, leading, alarm, excursions[leading])
    if (found := _first_pattern(readings)) is None:
        return None
    cause, pattern = found
    sizes = {leading: pattern.size}
    for column in others:
        if alike := cause.in_readings(readings_of(evidence, column, alarm, excursions[column])):
            sizes[column] = alike.size
    return Isolation(
        evidence.signal,
        evidence.names(sorted(sizes)),
        cause.kind,
        tuple(sizes[column] for column in sorted(sizes)),
        pattern.evidence,
        onset=readings.first_row + pattern.first,
        end=None if pattern.last is None else readings.first_row + pattern.last,
        lasting=pattern.last is None,
        fit=1.0,
        alternatives=pattern.alternatives,
    )


def is_pattern(isolation: Isolation) -> bool:
    """Whether `find_pattern` gave an isolation."""
    return isolation.fit == 1 and not isolation.removable


def review_pattern(
    history: History, alarm: Alarm, earlier: Isolation, now: int, excursions: Mapping[int, float]
) -> Isolation:
    """The pattern that stands. A longer look may find a more specific one, but only blurs one that ended."""
    windows = history.sensors.windows((now - alarm.row) * history.sensors.period + 2 * LEAD_SECONDS)
    evidence = LoadEvidence(history, earlier.signal, now, windows)
    later = find_pattern(evidence, alarm.row, excursions) if len(evidence) else None
    return (
        later if later and cause_of(later.kind).precedence <= cause_of(earlier.kind).precedence else earlier
    )


def _first_pattern(readings: Readings) -> tuple[type[Cause], Pattern] | None:
    for cause in sorted(CAUSES.all().values(), key=lambda cause: cause.precedence):
        if pattern := cause.in_readings(readings):
            return cause, pattern
    return None
