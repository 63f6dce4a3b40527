"""Names the faults that show in the pattern of an effort's or a wrench axis's own samples."""

from collections.abc import Mapping
from dataclasses import replace

from bench.diagnosis.cause import CAUSES, Cause
from bench.diagnosis.evidence.loads import LoadEvidence
from bench.diagnosis.evidence.readings import Pattern, Readings, readings_of
from bench.diagnosis.isolation.alarms import Isolation


def find_pattern(
    evidence: LoadEvidence, alarm: int, excursions: Mapping[int, float], gains: Mapping[int, float]
) -> Isolation | None:
    """The pattern in the first of some columns, with the others that share it.

    ``excursions`` gives each column's error that would raise the alarm at the stream's row ``alarm``.
    ``gains`` gives the factor by which a known fault amplifies some columns, and their noise with them.
    """

    def read(column: int) -> Readings:
        readings = readings_of(evidence, column, alarm, excursions[column])
        return replace(readings, usual_noise=gains.get(column, 1) * readings.usual_noise)

    leading, *others = excursions
    readings = read(leading)
    if (found := _first_pattern(readings)) is None:
        return None
    cause, pattern = found
    sizes = {leading: pattern.size}
    for column in others:
        if alike := cause.in_readings(read(column)):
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
        fit=pattern.fit,
        certain=True,
        alternatives=pattern.alternatives,
    )


def _first_pattern(readings: Readings) -> tuple[type[Cause], Pattern] | None:
    for cause in sorted(CAUSES.all().values(), key=lambda cause: cause.precedence):
        if pattern := cause.in_readings(readings):
            return cause, pattern
    return None
