"""Which metrics moved between two sets of results."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel

from bench.core.errors import InputError, in_file
from bench.core.jsontext import dumps
from bench.core.settings import parse
from bench.core.units import NUMBER, Quantity
from bench.report.folder import RECORD
from bench.report.record import read_record

SIGMAS = 3.0
"""A metric has moved if it differs by more than this many standard errors of the difference."""

Status = Literal["same", "within noise", "moved", "added", "removed"]


@dataclass(frozen=True)
class Change:
    """One metric of one scenario, or of one point of its sweep, before and after.

    Attributes:
        noise: The difference that chance can explain, or None if the metric has no standard error.
        unit: That of all three values. Results of format version 1 state none.
    """

    scenario: str
    metric: str
    old: float | None
    new: float | None
    noise: float | None
    status: Status
    unit: str = NUMBER


class _Measured(BaseModel):
    passed: bool
    metrics: dict[str, float | None]
    standard_errors: dict[str, float | None] = {}


class _Point(_Measured):
    values: dict[str, Any]


class _Stored(_Measured):
    name: str
    units: dict[str, str] = {}
    points: list[_Point] = []


Readings = Mapping[tuple[str, str], Quantity]
_ABSENT = Quantity(None, NUMBER)


def read_metrics(source: Path) -> Readings:
    """Each (scenario, metric)'s value and standard error, from a ``result.json`` or a folder of results."""
    files = [*source.glob(RECORD), *sorted(source.glob(f"*/{RECORD}"))] if source.is_dir() else [source]
    if not files:
        raise InputError(f"the folder holds no {RECORD}", source)
    stored = [_read(path) for path in files]
    names = [result.name for result in stored]
    readings: dict[tuple[str, str], Quantity] = {}
    for path, result in zip(files, stored, strict=True):
        name = result.name if names.count(result.name) == 1 else path.parent.name
        parts = {f"{name} {dumps(point.values)}": point for point in result.points}
        for label, part in {name: result, **parts}.items():
            for metric, value in {"passed": float(part.passed), **part.metrics}.items():
                unit = result.units.get(metric, NUMBER)
                readings[label, metric] = Quantity(value, unit, part.standard_errors.get(metric))
    return readings


def changes(old: Readings, new: Readings, tolerance: float) -> Iterator[Change]:
    """Compare every metric. A relative difference up to ``tolerance`` counts as noise too."""
    for key in {**old, **new}:
        earlier, later = old.get(key, _ABSENT), new.get(key, _ABSENT)
        before, after = earlier.value, later.value
        errors = [each.error for each in (earlier, later) if each.error is not None]
        noise = SIGMAS * math.hypot(*errors) if errors else None
        status: Status
        if key not in old or key not in new:
            status = "added" if key in new else "removed"
        elif before == after:
            status = "same"
        elif before is None or after is None:
            status = "moved"
        else:
            status = (
                "within noise"
                if math.isclose(before, after, rel_tol=tolerance, abs_tol=noise or 0)
                else "moved"
            )
        yield Change(*key, before, after, noise, status, later.unit or earlier.unit)


def _read(path: Path) -> _Stored:
    document = read_record(path)
    with in_file(path):
        return parse(_Stored, document)
